"""Changed tasks, lost files and broken databases give neither an untrue mark nor a lost one."""

import shutil
import sqlite3
from contextlib import closing
from datetime import datetime

import nbformat
import pytest

from autograder import api
from autograder.course import store
from autograder.course.rubric import grade_id
from autograder.errors import CourseError
from autograder.grading import record
from autograder.grading.results import Cause
from tests.support.small_class import WRONG, edit

SCORES = {"leeann_101": 8, "bob": 5}


@pytest.fixture
def graded(term):
    term.grade({"leeann_101_9001_a.ipynb": term.work(**WRONG), "bob/a.ipynb": term.work(**WRONG)})
    term.mark("bob", "test_squared", 2)
    term.comment("bob", "squared", "Nearly.")
    with term.gradebook() as book:
        book.update_or_create_assignment("sums", duedate=datetime(2027, 3, 2))
    assert term.grade({"leeann_101/late.ipynb": term.work()}) == SCORES
    return term


def is_whole(term):
    assert term.grade() == SCORES
    assert "Nearly." in term.feedback("bob")
    assert term.graded.results.activities["sums"].due == datetime(2027, 3, 2)
    assert (
        term.course.submitted("bob", "sums").exists()
        and term.course.autograded("bob", "sums").exists()
    )
    return len(term.result("leeann_101").other_attempts) == 1


@pytest.mark.parametrize(
    "name",
    ["submitted", "autograded", "feedback", "release", "backups", "gradebook.db", "course.db"],
)
def test_what_is_deleted_comes_back(graded, name):
    path = graded.course.root / name
    shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert is_whole(graded)
    assert graded.graded.count == 0


@pytest.mark.parametrize("name", ["gradebook.db", "course.db"])
@pytest.mark.parametrize(("kept", "cause"), [(0, "is empty"), (50, "damaged"), (5000, "damaged")])
def test_following_the_advice_on_a_damaged_database_loses_nothing(graded, name, kept, cause):
    path = graded.course.root / name
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(CourseError, match=f"{name}.*{cause}.*Move it out"):
        graded.grade()
    path.rename(graded.folder / name)
    assert is_whole(graded)


def test_with_no_store_and_no_copy_submitted_and_the_gradebook_still_give_the_marks(graded):
    graded.course.store.unlink()
    shutil.rmtree(graded.course.backups)
    assert graded.grade() == SCORES


@pytest.mark.parametrize("name", ["gradebook.db", "course.db"])
def test_a_locked_database_is_not_called_damaged(graded, name, monkeypatch):
    monkeypatch.setattr(store, "WAIT_SECONDS", 0.01)
    with closing(sqlite3.connect(graded.course.root / name, isolation_level=None)) as rival:
        rival.execute("BEGIN EXCLUSIVE")
        with pytest.raises(CourseError, match=f"{name}.*locked.*Nothing is lost"):
            graded.grade()
    assert is_whole(graded)


def test_a_full_disk_is_named_and_keeps_none_of_the_download(graded):
    files = {f"s{n}/a.ipynb": graded.work(last=f"n = {n}") for n in range(20)}
    with pytest.raises(CourseError, match="full.*disk has room"), api.opened(graded.course) as term:
        term.store.connection.execute("PRAGMA max_page_count = 1")
        term.take_in(graded.download(files))
    assert is_whole(graded)


def test_an_empty_secret_and_a_newer_store_are_refused(term):
    with closing(sqlite3.connect(term.course.store)) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(CourseError, match="newer autograder"):
        term.grade()
    term.course.secret.write_text("\n")
    with pytest.raises(CourseError, match="secret.txt is empty"):
        term.grade()


def test_rows_that_nbgrader_wrote_go_out_of_date_too(term):
    term.download({"ann/sums/sums.ipynb": term.work()}, term.course.collected)
    assert term.nbgrader().autograde("sums", "ann")["success"]
    assert api.results(term.course).results["ann", "sums"].points == 8
    edit(term.solution, "points: 3", "points: 6")
    with pytest.raises(CourseError, match="grade COURSE` first"):
        api.export(term.course)
    assert [row.cause for row in api.results(term.course).attention] == [Cause.OUT_OF_DATE]
    assert term.grade() == {"ann": 11}


def test_a_score_that_no_marking_gave_is_put_right(graded):
    with graded.gradebook() as book:
        book.find_grade("test_doubled", "sums", "sums", "bob").auto_score = 0
        book.add_student("ghost")
        book.add_submission("sums", "ghost")
        book.find_grade("test_doubled", "sums", "sums", "ghost").auto_score = 3
    assert graded.grade() == SCORES | {"ghost": None}
    assert ("ghost", Cause.OUT_OF_DATE) in graded.causes
    with graded.gradebook() as book:
        assert book.find_submission("sums", "bob").score == 5


def test_a_data_file_and_an_upgrade_each_regrade(term, monkeypatch):
    table = term.course.source("sums").with_name("factor.TSV")
    table.write_text("2")
    work = term.work(doubled="x * int(open('factor.TSV').read())")
    assert term.grade({"ann/a.ipynb": work}) == {"ann": 8}
    table.write_text("3")
    assert term.grade() == {"ann": 5}
    monkeypatch.setattr(record, "grader_digest", lambda: "a later version")
    assert [api.grade(term.course).count for _ in range(2)] == [1, 0]


def test_an_answer_that_an_upgrade_fails_is_listed_until_it_is_right_again(term, monkeypatch):
    def listed():
        return [row.student for row in term.graded.results.attention if "upgraded" in row.what]

    table = term.course.source("sums").with_name("factor.txt")  # stands in for a library
    table.write_text("2")
    work = term.work(doubled="x * int(open('factor.txt').read())")
    term.grade({"ann/a.ipynb": work, "bob/a.ipynb": term.work(**WRONG)})
    table.write_text("3")
    monkeypatch.setattr(record, "grader_digest", lambda: "a later version")
    assert term.grade()["ann"] == 5 and listed() == ["ann"]
    assert term.grade(force=True)["ann"] == 5 and listed() == ["ann"]
    for factor, points in ("2", 8), ("3", 5):  # the second loss is no upgrade's
        table.write_text(factor)
        assert term.grade()["ann"] == points and not listed()


def test_the_time_limit_is_remembered(term):
    edit(term.course.settings, "timeout = 20", "timeout = 0.5")
    slow = term.work(squared="x * x + 0 * len(str(__import__('time').sleep(0.6)))")
    assert term.grade({"ann/a.ipynb": slow}) == {"ann": 3}
    assert term.grade(timeout=600) == {"ann": 8}
    edit(term.solution, "Double a number.", "Double any number.")
    assert term.grade() == {"ann": 8}
    assert "# The seconds that" in term.course.settings.read_text()
    term.grade(timeout=900)
    assert term.graded.count == 0


def test_points_and_ordinary_tests_can_be_edited_in_the_source_notebook(term):
    term.grade({"ann/a.ipynb": term.work(), "bob/a.ipynb": term.work(**WRONG)})
    source = nbformat.read(term.course.source("sums"), 4)
    role = next(c.metadata.nbgrader for c in source.cells if grade_id(c) == "test_doubled")
    role.points = 4
    extra = {"nbgrader": dict(role) | {"grade_id": "extra", "points": 10}}
    source.cells.append(nbformat.v4.new_code_cell("assert squared(3) == 9", metadata=extra))
    nbformat.write(source, term.course.source("sums"))
    assert term.grade() == {"ann": 19, "bob": 4}


def test_an_activity_goes_with_its_solution_file_unless_it_has_marks(graded):
    spare = graded.solution.with_stem("other")
    spare.write_text(graded.solution.read_text().replace("doubled", "twice"))
    graded.solution.unlink()
    assert graded.grade() == SCORES
    spare.rename(spare.with_stem("renamed"))
    assert graded.grade() == SCORES
    assert list(graded.graded.results.activities) == ["renamed", "sums"]


def test_nbgraders_own_feedback_page_never_reaches_the_export(graded):
    ours = graded.feedback("bob")
    assert graded.nbgrader().generate_feedback("sums", "bob")["success"]
    assert graded.feedback("bob") != ours
    api.export(graded.course)
    assert graded.feedback("bob") == ours
