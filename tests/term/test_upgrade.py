"""A course folder that release 847787b made opens whole."""

import json
import shutil
import zipfile

import pytest

from autograder import api, migration
from autograder.course.rubric import Rubric
from autograder.errors import CourseError
from autograder.grading.results import Cause
from tests.support.commandline import run
from tests.support.small_class import SUMS, WRONG, Class, edit


@pytest.fixture
def released(tmp_path):
    term = Class(None, tmp_path)
    with zipfile.ZipFile(SUMS.with_name("released_course.zip")) as archive:
        archive.extractall(term.course.root)
    term.before = {name: term.scores(name) for name in term.course.activities()}
    assert term.before["sums"] == {
        **{"one_101": 11, "two_102": 8, "three_103": 5.5, "four_104": None},
        **{"early": 9, "tardy": 0, "extended": 8, "direct": 3},
    }
    return term


@pytest.fixture
def small(released):
    """Without Activity 5.1, which takes seconds to build."""
    for path in list(released.course.root.rglob("activity_5_1*")):
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
    return released


def hidden_data(course):
    tests = (test for name in course.activities() for test in Rubric.load(course, name).tests)
    return [(test.name, test.key.arguments, test.key.expected) for test in tests]


def test_marks_hidden_data_comments_problems_and_dates_stay(released):
    course, hidden = released.course, hidden_data(released.course)
    roster = (course.root / "roster.json").read_bytes()
    api.export(course)
    assert {name: released.scores(name) for name in course.activities()} == released.before
    assert hidden_data(course) == hidden
    released.grade()
    assert released.graded.count == 0
    assert [cause for cause in released.causes if cause[0]] == [("four_104", Cause.UNREADABLE)]
    assert "Say why." in released.feedback("one_101")
    assert released.result("three_103").attempt.late
    assert released.result("two_102").attempt.prefix == "two_102_9003_"
    assert course.config.read_text().count("RefusePending") == 1
    assert not (course.root / "records").exists()
    assert zipfile.ZipFile(course.backups / "before-upgrade.zip").read("roster.json") == roster


def test_an_answer_that_the_release_passed_and_that_now_fails_is_listed(small):
    edit(small.course.root / "records/work/sums/early.ipynb", "x * x", "x * np.row_stack(x)")
    edit(small.course.submitted("early", "sums"), "x * x", "x * np.row_stack(x)")
    small.grade()
    listed = [row for row in small.graded.results.attention if "upgraded" in row.what]
    assert [(row.student, row.task) for row in listed] == [("early", "test_squared")]


def test_the_first_download_still_does_not_undo_late_work(small):
    filed = json.loads(small.course.submitted("three_103", "sums").read_bytes())
    assert f'return {WRONG["squared"]}"' in json.dumps(filed)  # as two_102 first handed in
    assert small.grade({"two_102_9003_a.ipynb": json.dumps(filed)})["two_102"] == 8
    assert small.grade({"two_102_9009_a.ipynb": json.dumps(filed)})["two_102"] == 3


def test_a_stopped_upgrade_is_finished_by_the_next_run(small, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(migration, "save_mark_sheets", lambda *_: 1 / 0)
        small.grade()
    assert small.grade() == small.before["sums"]


def test_following_the_advice_on_a_damaged_roster_loses_no_mark(small):
    (small.course.root / "roster.json").write_text("{")
    with pytest.raises(CourseError, match="roster.json is damaged.*move it out"):
        small.grade()
    (small.course.root / "roster.json").unlink()
    assert small.grade() == small.before["sums"]
    assert small.grade({"two_102_9003_a.ipynb": small.work(**WRONG)}) == small.before["sums"]
    assert small.result("two_102").student.platform == "Canvas"


@pytest.mark.parametrize(
    "words", [["export"], ["autograde", "sums", "--force", "--student=direct"]], ids=lambda w: w[0]
)
def test_nbgraders_commands_work_straight_after_the_upgrade(small, words):
    (small.course.root / "grades.csv").unlink()
    run("nbgrader", *words, cwd=small.course.root)
    assert small.scores() == small.before["sums"]


def test_a_records_folder_of_the_instructors_own_is_left_alone(term):
    own = term.download({"records/attendance.txt": "ann"}, term.course.root) / "records"
    term.grade()
    assert (own / "attendance.txt").exists()


def test_a_hand_mark_that_the_release_asked_about_stays_in_doubt(small):
    with small.gradebook() as book:  # as the release left a mark after a resubmission
        book.find_grade("written", "sums", "sums", "one_101").needs_manual_grade = True
        book.find_grade("test_doubled", "sums", "sums", "early").needs_manual_grade = True
    assert small.grade() == small.before["sums"] | {"one_101": None}
    assert "Say why." not in small.feedback("one_101")
    small.mark("one_101", "written", 3)  # Resolve
    assert small.grade() == small.before["sums"]


@pytest.mark.parametrize(
    ("counted", "points"), [("two_102/a.ipynb", 8), ("two_102_assignsubmission_file/a.ipynb", 3)]
)
def test_a_new_moodle_download_does_not_undo_a_late_folder(small, counted, points):
    path = small.course.root / "roster.json"
    roster = json.loads(path.read_bytes())
    [two] = [student for student in roster["students"] if student["id"] == "two_102"]
    two["platform"] = "Moodle"
    prefix = "two_102_assignsubmission_file_/"
    two["hand_ins"][0] |= {"prefix": prefix, "source": f"/term/download/{counted}"}
    path.write_text(json.dumps(roster))
    path = small.course.root / "records/work/sums/two_102.ipynb"
    notebook = json.loads(path.read_bytes())
    notebook["metadata"]["receipt"]["file"] = counted
    path.write_text(json.dumps(notebook))
    scores = small.grade({"two_102_assignsubmission_file/a.ipynb": small.work(**WRONG)})
    assert scores["two_102"] == points
    assert (("two_102", Cause.IGNORED_ATTEMPT) in small.causes) == (points == 8)
