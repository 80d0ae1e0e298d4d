"""Marks and comments by hand count only for the answer and the points that they were about."""

import pytest

from autograder import api
from autograder.grading import gradebook_sync
from autograder.grading.hand_marks import Entry
from autograder.grading.results import Cause
from tests.support.small_class import WRONG, edit


@pytest.fixture
def essays(term):
    term.essay_points(4)
    work = {f"{id}/a.ipynb": term.work(written=f"The square, says {id}.") for id in ("ann", "bob")}
    assert term.grade(work | {"cy/a.ipynb": term.work()}) == {"ann": None, "bob": None, "cy": 8}
    return term


def test_an_unmarked_essay_is_pending_and_its_cell_is_left_as_it_was(essays):
    essays.mark("ann", "written", 3)
    assert essays.grade() == {"ann": 11, "bob": None, "cy": 8}
    assert essays.causes == [("bob", Cause.UNMARKED)]
    sheet = essays.download({"class.csv": "id,sums\nann,1\nbob,7\ncy,\n"}) / "class.csv"
    exported = api.export(essays.course, sheet, id_column="id")
    assert exported.files[0].read_text("utf-8-sig").split()[1:] == ["ann,11", "bob,7", "cy,8"]
    assert any("bob" in line for line in exported.lines)


def test_full_credit_at_no_points_is_no_mark(term):
    assert term.grade({"ann/a.ipynb": term.work(written="The square.")}) == {"ann": 8}
    term.mark("ann", "written", 0, extra=0)
    term.essay_points(4)
    api.update(term.course)
    assert term.grade() == {"ann": None}
    assert term.causes == [("ann", Cause.UNMARKED)]
    term.mark("ann", "written", 0)
    assert term.grade() == {"ann": 8}


def test_a_mark_waits_when_its_maximum_changes(essays):
    essays.mark("ann", "written", 3)
    essays.mark("bob", "written", 1)
    essays.essay_points(2)
    assert essays.grade() == {"ann": None, "bob": None, "cy": 8}
    assert essays.causes == [("ann", Cause.ABOVE_MAXIMUM), ("bob", Cause.STALE_HAND_MARK)]
    essays.mark("ann", "written", 3)  # Resolve
    essays.mark("bob", "written", 1)
    assert essays.grade() == {"ann": None, "bob": 9, "cy": 8}
    essays.mark("ann", "written", 2, extra=1)
    assert essays.grade() == {"ann": 11, "bob": 9, "cy": 8}
    assert essays.rows == []


def test_only_entries_on_a_changed_answer_are_queried(essays, monkeypatch):
    for id in "ann", "bob":
        essays.mark(id, "written", 3)
        essays.comment(id, "written", "Say when.")
    again = {
        "ann/b.ipynb": essays.work(written="The square, says ann.", **WRONG),
        "bob/b.ipynb": essays.work(written="The square, above two."),
    }
    assert essays.grade(again) == {"ann": 6, "bob": None, "cy": 8}
    assert essays.causes == [("bob", Cause.STALE_HAND_MARK), ("bob", Cause.STALE_COMMENT)]
    assert {row.task for row in essays.rows} == {"written"}
    assert ["Say when." in essays.feedback(id) for id in ("ann", "bob")] == [True, False]

    essays.mark("bob", "written", 3)
    essays.comment("bob", "written", "Better.")
    assert essays.grade(force=True) == {"ann": 6, "bob": 11, "cy": 8}
    assert essays.rows == []
    assert "Better." in essays.feedback("bob")

    essays.mark("bob", "written", 1)
    essays.settings("[students.bob]\nattempt.sums = 2")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(gradebook_sync, "_write_autograded", lambda *_: 1 / 0)  # between two saves
        essays.grade()
    assert essays.grade()["bob"] == 11 and "Say when." in essays.feedback("bob")
    essays.mark("bob", "written", None)
    essays.settings("")
    assert essays.grade()["bob"] == 9 and "Better." in essays.feedback("bob")
    essays.settings("[students.bob]\nattempt.sums = 2")
    assert essays.grade()["bob"] is None and essays.causes == [("bob", Cause.UNMARKED)]


def test_a_mark_on_a_test_gives_way_when_the_answer_is_corrected(term):
    term.grade({"ann/a.ipynb": term.work(**WRONG)})
    term.mark("ann", "test_squared", 2)
    edit(term.solution, "Double a number.", "Double any number.")
    assert (term.grade(), term.rows) == ({"ann": 5}, [])
    assert term.grade({"ann/b.ipynb": term.work()}) == {"ann": None}
    term.mark("ann", "test_squared", None)
    assert (term.grade(), term.rows) == ({"ann": 8}, [])


@pytest.mark.parametrize("merged", ["", '[students.ann]\nsame_as = "anna"'], ids=["own", "merged"])
def test_entries_deleted_beside_a_later_answer_stay_deleted(term, merged):
    term.grade({"ann/a.ipynb": term.work(**WRONG)})
    term.mark("ann", "test_squared", 2)
    term.comment("ann", "squared", "Nearly.")
    term.settings(merged)
    id = "anna" if merged else "ann"
    assert term.grade() == {id: 5}
    assert term.grade({f"{id}/b.ipynb": term.work()}) == {id: None}
    term.mark(id, "test_squared", None)
    term.comment(id, "squared", None)
    assert term.grade() == {id: 8}
    assert term.grade({f"{id}/c.ipynb": term.work(**WRONG, last="again = 1")}) == {id: 3}
    assert "Nearly." not in term.feedback(id)
    term.settings("")
    assert term.grade()["ann"] == 3 and "Nearly." not in term.feedback("ann")


def test_a_row_about_lost_points_clears_by_a_mark_or_by_its_code(term):
    crash = term.work(squared="__import__('os')._exit(1)")
    assert term.grade({"ann/a.ipynb": crash, "bob/a.ipynb": crash}) == {"ann": 3, "bob": 3}
    assert set(term.causes) == {("ann", Cause.MARKING), ("bob", Cause.MARKING)}
    term.mark("ann", "test_squared", 0)
    term.settings(f"checked = {[row.code for row in term.result('bob').attention]}")
    assert (term.grade(force=True), term.rows) == ({"ann": 3, "bob": 3}, [])


def test_a_held_answer_waits_for_a_mark(essays):
    with api.opened(essays.course) as opened:
        opened.enter([Entry("ann", "sums", "written", 2, "Fine.")])
        opened.enter(
            [Entry(id, "sums", "written", hold="markers differ.") for id in ("ann", "bob")]
        )
    assert essays.grade() == {"ann": None, "bob": None, "cy": 8}
    assert essays.causes == [("ann", Cause.HELD), ("bob", Cause.HELD)]
    essays.settings('[students.ann]\nsame_as = "anna"')
    assert essays.grade()["anna"] is None
    essays.settings("")
    essays.grade()
    essays.mark("ann", "written", 2)
    with api.opened(essays.course) as opened:
        opened.enter([Entry("bob", "sums", "written", 4)])
    assert essays.grade() == {"ann": 10, "bob": 12, "cy": 8}
    assert "Fine." in essays.feedback("ann")


def test_entries_return_with_a_task_that_was_taken_out(term):
    term.grade({"ann/a.ipynb": term.work(**WRONG)})
    term.mark("ann", "test_squared", 2)
    edit(term.solution, "def squared(", "def square(")
    assert term.grade() == {"ann": None}
    assert term.causes == [("ann", Cause.OTHER_VERSION)]
    edit(term.solution, "def square(", "def squared(")
    assert term.grade() == {"ann": 5}


def test_an_older_gradebook_loses_no_later_entry_and_revives_no_earlier_one(essays):
    essays.mark("ann", "written", 1)
    essays.mark("cy", "test_squared", 2)
    essays.grade()
    older = essays.course.gradebook.read_bytes()
    essays.mark("ann", "written", 4)
    essays.mark("bob", "written", 3)
    essays.comment("bob", "written", "Say when.")
    essays.mark("cy", "test_squared", None)
    assert essays.grade() == {"ann": 12, "bob": 11, "cy": 8}

    essays.course.gradebook.write_bytes(older)
    for _ in range(2):
        assert essays.grade() == {"ann": None, "bob": 11, "cy": None}
    assert "gives 1, but it was 4" in essays.result("ann").reasons[0].what
    assert "Say when." in essays.feedback("bob")
    essays.mark("ann", "written", 4)  # Resolve
    essays.mark("cy", "test_squared", 5)
    essays.mark("bob", "written", None)
    assert essays.grade() == {"ann": 12, "bob": None, "cy": 8}


def test_an_older_gradebook_confirms_no_mark_on_a_changed_answer(essays):
    essays.mark("ann", "written", 3)
    essays.grade()
    older = essays.course.gradebook.read_bytes()
    essays.grade({"ann/b.ipynb": essays.work(written="I do not know.")})
    essays.course.gradebook.write_bytes(older)
    assert essays.grade()["ann"] is None


def test_nbgrader_makes_no_feedback_page_with_a_pending_total(essays):
    assert "has no total" in str(essays.nbgrader().generate_feedback("sums", "ann"))
    essays.mark("ann", "written", 3)
    assert essays.nbgrader().generate_feedback("sums", "ann")["success"]
    assert "11.0 / 12.0" in essays.feedback("ann")
