"""Making submissions for Activity 5.1, running the commands, and reading what they wrote."""

import json
import shutil

from autograder.demo.classroom import Classroom, saved

ACTIVITY = "activity_5_1"
ROOM = Classroom()
RIGHT = ROOM.right_answers(ACTIVITY)
POINTS = {task.name: task.points for task in ROOM.tasks[ACTIVITY]}
FULL = sum(POINTS.values())


def small_course(course, folder):
    """A copy of the course with Activity 5.1 alone, which keeps rebuilding quick."""
    others = shutil.ignore_patterns("activity_5_[2-9]*")
    return shutil.copytree(course, folder, ignore=others)


def code(source):
    cell = {"cell_type": "code", "metadata": {}, "source": source}
    return cell | {"outputs": [], "execution_count": None}


def notebook(first=None, last=None, **answers):
    """Right work, but for the answers given, with a cell of the learner's at either end."""
    work = ROOM.notebook(ACTIVITY, RIGHT | answers)
    work["cells"][2:2] = [code(first)] if first else []
    work["cells"] += [code(last)] if last else []
    return work


def answer(name, *lines):
    return {name: "\n    ".join([RIGHT[name].splitlines()[0], *lines])}


def hand_in(folder, **students):
    for student, work in students.items():
        files = work if "cells" not in work else {f"{ACTIVITY}.ipynb": saved(work)}
        for name, content in files.items():
            (folder / student / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / student / name).write_bytes(content)
    return folder


def marked(course, student):
    return json.loads(
        (course / "autograded" / student / ACTIVITY / f"{ACTIVITY}.ipynb").read_text()
    )
