"""`autograder grade` beside stock nbgrader and otter-grader, on the same notebooks.

The class is new on each run: its seed, like the course's secret, is drawn at random. nbgrader
grades all of it, since a few notebooks give a ratio that can be a tenth too high. otter-grader
starts afresh for each notebook, so it is timed on one student's.
"""

import argparse
import json
import secrets
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

from autograder.course import Course
from autograder.course.rubric import Rubric
from autograder.sandbox.hosts import cores
from benchmarks.sample_classes import floor, write_class
from tests.support.commandline import SCRIPTS, scores, timed

OTTER_TEST = """from otter.test_files import test_case
OK_FORMAT = False
name = {test.name!r}
points = {test.points}

@test_case()
def test(env):
    exec({hidden!r}, env)
"""
Scores = Mapping[tuple[str, str], float | None]


def main(count: int = 100, students: int | None = None) -> None:
    """For a quick, rough run, `students` limits nbgrader to the notebooks of so many."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        course, work, sample = Course(folder / "course"), folder / "class", folder / "sample"
        timed("autograder", "new", course.root)
        write_class(course, work, count, seed=secrets.randbits(32))
        for student in sorted(work.iterdir())[:students]:
            shutil.copytree(student, sample / student.name)
        sampled = sorted(sample.glob("*/*/*.ipynb"))
        stock, no_fork = (Course(shutil.copytree(course.root, folder / copy)) for copy in "ab")

        ours = timed("autograder", "grade", course.root, work)
        marks = scores(course.root / "grades.csv")
        print(f"{count} notebooks across {len(course.activities())} activities, {cores()} cores")
        print(f"{'':44}{'notebooks':>10}{'seconds':>9}{'each':>7}{'to ours':>9}  scores")

        def show(label: str, size: int, seconds: float, theirs: Scores | None = None) -> float:
            equal = sum(points == marks[key] for key, points in (theirs or {}).items())
            agreement = f"{equal} of {size} equal" if theirs is not None else ""
            each = seconds / size
            ratio = each / (ours / count)
            print(f"{label:44}{size:10}{seconds:9.1f}{each:7.3f}{ratio:8.1f}x  {agreement}")
            return each

        show("autograder grade, confined", count, ours)
        answers = floor(course, sorted(work.glob("*/*/*.ipynb")))
        show("the floor: the answers' CPU, over the cores", count, answers / cores())
        some = folder / "some"
        write_class(course, some, size := min(count, 24), seed=secrets.randbits(32))
        unconfined = timed("autograder", "grade", no_fork.root, some, "--unconfined")
        no_fork_each = show("autograder grade --unconfined, with no fork", size, unconfined)
        label = "nbgrader autograde + generate_feedback"
        stock_each = show(label, len(sampled), *_stock(stock, sample, count))
        if (SCRIPTS / "otter").exists():
            first = sampled[: len(course.activities())]
            show("otter run", len(first), *_otter(course, first, folder / "otter"))
        else:
            print("Not installed: otter-grader")
        print(f"With no fork, nbgrader takes {stock_each / no_fork_each:.1f} times as long.")


def _stock(course: Course, sample: Path, count: int) -> tuple[float, Scores]:
    """The sample's part of the time for `count` notebooks, which start each command only once."""
    course.config.unlink()
    shutil.copytree(sample, course.root / "submitted", dirs_exist_ok=True)
    steps = ["autograde", "generate_feedback"]
    start = min(timed("nbgrader", "--help") for _ in range(2)) * len(steps)
    seconds = sum(timed("nbgrader", step, "activity_*", cwd=course.root) for step in steps)
    timed("nbgrader", "export", cwd=course.root)
    marks = scores(course.root / "grades.csv")
    return seconds - start + start * len(list(sample.glob("*/*"))) / count, marks


def _otter(course: Course, notebooks: list[Path], folder: Path) -> tuple[float, Scores]:
    for activity in course.activities():
        (folder / activity / "tests").mkdir(parents=True)
        for test in Rubric.load(course, activity).tests:
            hidden = test.code.partition("BEGIN HIDDEN TESTS")[2]
            text = OTTER_TEST.format(test=test, hidden=hidden)
            (folder / activity / "tests" / f"{test.name}.py").write_text(text)
        timed("otter", "generate", cwd=folder / activity)
    seconds, marks = 0.0, {}
    for path in notebooks:
        seconds += timed("otter", "run", path, cwd=folder / path.stem)
        tests = json.loads((folder / path.stem / "results.json").read_text())["tests"]
        marks[path.parts[-3], path.stem] = sum(test.get("score", 0) for test in tests)
    return seconds, marks


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--students", type=int, help="whose notebooks nbgrader grades")
    main(**vars(parser.parse_args()))
