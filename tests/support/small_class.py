"""A small class on a course with one tiny activity: 3 points for doubling and 5 for squaring."""

import itertools
import json
import re
import shutil
from contextlib import contextmanager
from pathlib import Path

from nbgrader.api import Gradebook

from autograder import api
from autograder.course import Course
from autograder.course.progress import Progress
from autograder.grading.results import Cause
from tests.support.commandline import grades

SUMS = Path(__file__).parents[1] / "term" / "data" / "sums.md"
WRONG = {"squared": "x"}


def edit(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), "utf-8")


class Heard(Progress):
    """Keeps what a command says and counts."""

    def __init__(self):
        self.counts, self.said = [], []

    def count(self, label, done, total):
        self.counts.append((done, total))

    def say(self, message):
        self.said.append(message)


class Class:
    def __init__(self, template, folder):
        self.folder, self._numbers = folder, itertools.count()
        self.course = Course(folder / "my course (été)")
        if template:
            shutil.copytree(template, self.course.root)
        self.solution = self.course.solutions / "sums.md"

    def work(self, activity="sums", doubled="2 * x", squared="x * x", written="", last=""):
        """The released notebook, filled in."""
        notebook = json.loads(self.course.release(activity).read_bytes())
        for cell in notebook["cells"]:
            cell["source"] = "".join(cell["source"])
            name = cell["metadata"].get("nbgrader", {}).get("grade_id")
            if body := {"doubled": doubled, "squared": squared}.get(name):
                cell["source"] = f"def {name}(x):\n    return {body}"
            if name == "written" and written:
                cell["source"] = written
        if last:
            notebook["cells"].append({"cell_type": "code", "metadata": {}, "source": last})
        return json.dumps(notebook)

    def download(self, files, name=None):
        folder = self.folder / (name or f"download{next(self._numbers)}")
        for path, content in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(content, "utf-8")
        return folder

    def grade(self, files=None, **options):
        self.graded = api.grade(self.course, self.download(files) if files else None, **options)
        return self.scores()

    def dated(self, student, time, **answers):
        stamp = {f"{student}/timestamp.txt": f"{time} UTC"}
        return stamp | {f"{student}/sums.ipynb": self.work(**answers)}

    def scores(self, activity="sums", file="grades.csv"):
        return grades(self.course.root, activity, file)

    def result(self, student, activity="sums"):
        return self.graded.results.results[student, activity]

    @property
    def rows(self):
        """But for identical files, which most of these students hand in."""
        return [row for row in self.graded.results.attention if row.cause is not Cause.ALIKE]

    @property
    def causes(self):
        return [(row.student, row.cause) for row in self.rows]

    def feedback(self, student):
        return self.course.feedback(student, "sums").read_text("utf-8")

    def settings(self, text):
        self.course.settings.write_text(text, "utf-8")

    def follow(self, row):
        """Paste what a row's remedy says into settings.toml."""
        line, heading = re.findall("`(.*?)`", row.remedy)
        self.settings(f"{self.course.settings.read_text('utf-8')}\n{heading}\n{line}\n")

    def essay_points(self, points):
        text = re.sub(r'"points": \d+', f'"points": {points}', self.solution.read_text())
        self.solution.write_text(text)

    @contextmanager
    def gradebook(self):
        with Gradebook(self.course.db_url) as book:
            yield book
            book.db.commit()

    def mark(self, student, cell, points, extra=None):
        """As formgrader saves a mark."""
        with self.gradebook() as book:
            grade = book.find_grade(cell, "sums", "sums", student)
            grade.manual_score, grade.extra_credit = points, extra
            grade.needs_manual_grade = points is None and grade.auto_score is None

    def comment(self, student, cell, text):
        with self.gradebook() as book:
            book.find_comment(cell, "sums", "sums", student).manual_comment = text

    def nbgrader(self):
        """What formgrader's buttons call."""
        from nbgrader.apps import NbGraderAPI

        from autograder.course.through_nbgrader import load_config

        return NbGraderAPI(config=load_config(self.course))
