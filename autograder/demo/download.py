"""A messy class as Canvas would give it: the zip of submissions and the grade file."""

import itertools
import random
from pathlib import Path

from autograder.course.labels import short_label
from autograder.demo.classroom import Classroom, saved
from autograder.demo.mishaps import mishaps, zipped
from autograder.outputs.saving import csv_bytes

CLASS_SIZE = 12


def answers_of(classroom: Classroom, number: int, activity: str) -> dict[str, str]:
    """Student 01 has everything right, and Student 02 hands in the first notebook untouched."""
    if (number, activity) == (2, min(classroom.tasks)):
        return {}
    skill = 1 if number == 1 else random.Random(number).uniform(0.5, 1)
    written = f"A placeholder answer by Student {number:02}."
    return classroom.drawn_answers(activity, number, skill) | {"written": written}


def write_download(classroom: Classroom, path: Path) -> None:
    """Students 01 and 02 hand in tidy files. The others take turns at each mishap."""
    file_ids, files = itertools.count(700_001), {}
    activities, numbers = list(classroom.tasks), range(1, CLASS_SIZE + 1)
    unused = list(mishaps("", classroom.notebook(activities[0], {})))
    for turn, number in itertools.product(range(len(activities)), numbers):
        activity = activities[(number + turn) % len(activities)]
        notebook = classroom.notebook(activity, answers_of(classroom, number, activity))
        uploads = {f"{activity}.ipynb": saved(notebook)}
        if number > 2 and unused:
            uploads = mishaps(activity, notebook)[unused.pop(0)]
        late = "_LATE" if (number, activity) == (CLASS_SIZE, activities[0]) else ""
        for name, data in uploads.items():
            files[f"student{number:02}{late}_{1000 + number}_{next(file_ids)}_{name}"] = data
    files["no name.ipynb"] = saved(classroom.notebook(activities[0], {"written": "Whose is this?"}))
    path.write_bytes(zipped(files))


def write_grade_file(classroom: Classroom, path: Path) -> None:
    """It lists one student more than the download has."""
    titles = [
        f"Activity {short_label(name)} ({9001 + n})" for n, name in enumerate(classroom.tasks)
    ]
    rows = [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", *titles],
        ["    Points Possible", "", "", "", "", *["10.00" for _ in titles]],
    ]
    for number in range(1, CLASS_SIZE + 2):
        ids = [f"Student {number:02}", str(1000 + number), "", f"student{number:02}", "Demo"]
        rows.append(ids + ["" for _ in titles])
    path.write_bytes(csv_bytes(rows))
