"""From each platform's zip, through the real grader, to the files that go back."""

import csv
import re
import shutil
import subprocess
import sys
import zipfile

import pytest

from autograder import cli
from autograder.course import Course
from autograder.demo import Classroom, canvas
from autograder.demo.__main__ import main as demo
from autograder.demo.classroom import saved
from autograder.demo.mishaps import zipped
from tests.intake.downloads import ABSENT, ONE, PLATFORMS, THREE, TWO, as_csv, grade_rows

FIRST = "activity_5_1"
TAKEN_BACK = {
    "Canvas": r"onestudent_101_10101_[^/]+\.html",
    "Moodle": r"Student One_101_assignsubmission_file_/[^/]+\.html",
    "Brightspace": r"101-80551 - Student One - Mar 9, 2026 905 PM - [^/]+\.html",
    "Blackboard": r"Lab_5_s_101_attempt_2026-03-09-21-05-00_[^/]+\.html",
}


@pytest.fixture
def root(course, tmp_path):
    return shutil.copytree(course, tmp_path / "course")


def run(*words):
    assert cli.main([str(word) for word in words]) == 0


def grade(root, files):
    (root.parent / "download.zip").write_bytes(zipped(files))
    run("grade", root, root.parent / "download.zip")


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def right_and_blank(root):
    room = Classroom(Course(root))
    return saved(room.notebook(FIRST, room.right_answers(FIRST))), saved(room.notebook(FIRST, {}))


@pytest.mark.parametrize("platform", PLATFORMS)
def test_from_zip_to_grade_file(root, tmp_path, capsys, platform):
    (right, blank), name = right_and_blank(root), PLATFORMS[platform]
    grade(root, name(ONE, "a", right) | name(TWO, "a", blank) | name(THREE, "a", right[:-99]))
    content = as_csv(grade_rows(platform, [ONE, TWO, THREE, ABSENT])).encode()
    (tmp_path / "mine.csv").write_bytes(content)
    run("export", root, tmp_path / "mine.csv")

    rows = rows_of(root / "export" / f"{platform.lower()}_grades.csv")[-4:]
    [column] = [title for title in rows[0] if title.startswith("Activity") or title == "Grade"]
    assert [row[column] for row in rows] == ["20", "0", "", ""]
    assert re.search("Three.*cut off", capsys.readouterr().out)
    assert (tmp_path / "mine.csv").read_bytes() == content
    with zipfile.ZipFile(root / "export" / "feedback.zip") as archive:
        assert len(archive.namelist()) == 2
        assert any(re.fullmatch(TAKEN_BACK[platform], page) for page in archive.namelist())

    run("export", root)
    assert f"For a file that {platform} imports" in capsys.readouterr().out
    plain = {
        row["platform_id"][-3:]: row[FIRST] for row in rows_of(root / "export/plain_grades.csv")
    }
    assert float(plain["101"]) > 0 and (plain["102"], plain["103"]) == ("0", "")


def test_grades_csv_is_inert_blank_where_ungraded_and_what_nbgrader_exports(root, tmp_path):
    right, blank = right_and_blank(root)
    grade(root, {"=1+1/a.ipynb": right, "Student, Jr./a.ipynb": blank, "s3/a.ipynb": b""})
    rows = rows_of(root / "grades.csv")
    assert len(rows) == 3 * len(Course(root).activities())
    scores = {row["last_name"]: row["score"] for row in rows if row["assignment"] == FIRST}
    assert scores == {"'=1+1": rows[0]["max_score"], "Student, Jr.": "0.0", "s3": ""}

    export = [sys.executable, "-m", "nbgrader", "export", "--to"]
    subprocess.run([*export, tmp_path / "ours.csv"], cwd=root, check=True)
    assert rows_of(tmp_path / "ours.csv") == rows
    stock = "--exporter=nbgrader.plugins.CsvExportPlugin"
    subprocess.run([*export, tmp_path / "stock.csv", stock], cwd=root, check=True)
    assert rows_of(tmp_path / "stock.csv")[0].keys() - {None} == rows[0].keys()


def test_the_demo_class_earns_what_its_answers_deserve(tmp_path):
    demo([str(tmp_path)])
    course = Course(tmp_path / "course")
    room, blank = Classroom(course), set()
    rows = rows_of(course.root / "grades.csv")
    assert len(rows) == canvas.CLASS_SIZE * len(room.tasks)
    for row in rows:
        number, activity = int(row["student_id"][-2:]), row["assignment"]
        answers = canvas.answers_of(room, number, activity)
        deserved = sum(
            task.points
            for task in room.tasks[activity]
            if answers.get(task.name) in [route.source for route in (task.reference, *task.right)]
        )
        if row["score"]:
            assert float(row["score"]) == deserved, row
        else:
            blank.add(number)
    assert blank == {5, 6, 7}  # Cut off, a PDF, and not handed in.


def test_the_demo_leaves_other_folders_alone(tmp_path):
    (tmp_path / "course").mkdir()
    with pytest.raises(SystemExit):
        demo([str(tmp_path)])
    assert [path.name for path in tmp_path.iterdir()] == ["course"]
