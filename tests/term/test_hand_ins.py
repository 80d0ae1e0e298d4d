"""Every attempt is kept, and the right one counts, in whatever order work comes."""

import shutil

import pytest

from autograder import api
from autograder.course.store import Store
from autograder.errors import CourseError
from autograder.grading.results import Cause, Status
from tests.support.small_class import WRONG, edit

DATED = {
    "Canvas": "leeann_101_900{}_a.ipynb",
    "Brightspace": "101-7 - Ann Lee - Mar {}, 2027 905 PM - a.ipynb",
    "Blackboard": "Sums_alee_attempt_2027-03-0{}-09-00-00_a.ipynb",
}
NAMES = DATED | {"Moodle": "Ann Lee_101_assignsubmission_file/a.ipynb", "folder": "ann/a.ipynb"}


def only(scores):
    [score] = scores.values()
    return score


@pytest.mark.parametrize("name", DATED.values(), ids=DATED)
def test_an_older_download_undoes_nothing(term, name):
    assert only(term.grade({name.format(2): term.work(**WRONG)})) == 3
    assert only(term.grade({name.format(1): term.work()})) == 3
    [result] = term.graded.results.results.values()
    assert "handed in earlier" in " ".join(result.notes)
    assert term.rows == []


@pytest.mark.parametrize("name", NAMES.values(), ids=NAMES)
def test_grading_a_download_again_does_not_undo_late_work(term, name):
    files = {name.format(1): term.work(**WRONG)}
    first = term.download(files)
    api.grade(term.course, first)
    [id] = term.scores()
    assert term.grade({f"{id}/late.ipynb": term.work()}) == {id: 8}
    assert api.grade(term.course, first).results.attention == []
    assert term.grade(files) == {id: 8}  # saved under another name
    assert "late.ipynb" in term.feedback(id)


def test_a_newer_canvas_upload_follows_a_dated_folder(term):
    term.grade({"leeann_101_9001_a.ipynb": term.work(doubled="x", **WRONG)})
    assert only(term.grade(term.dated("leeann_101", "2027-03-01 09:00:00", **WRONG))) == 3
    assert term.result("leeann_101").attempt.prefix == "leeann_101_9001_"
    assert only(term.grade({"leeann_101_9002_a.ipynb": term.work()})) == 8
    assert len(term.result("leeann_101").other_attempts) == 2


def test_a_file_saved_over_itself_always_counts(term):
    blank = term.course.release("sums").read_text("utf-8")
    for work, score in [(term.work(), 8), (term.work(**WRONG), 3), (term.work(), 8), (blank, 0)]:
        api.grade(term.course, term.download({"ann/a.ipynb": work}, "class"))
        assert term.scores() == {"ann": score}


def test_an_untouched_copy_displaces_nothing_unless_it_is_chosen(term):
    term.grade({"ann/a.ipynb": term.work()})
    assert term.grade({"ann/b.ipynb": term.course.release("sums").read_text("utf-8")}) == {"ann": 8}
    [row] = term.rows
    assert row.cause == Cause.IGNORED_ATTEMPT
    term.follow(row)
    assert term.grade() == {"ann": 0}
    term.settings("[students.ann]\nattempt.sums = 9")
    with pytest.raises(CourseError, match=r"1 \(ann/a.ipynb\), 2"):
        term.grade()


def test_an_unreadable_file_is_pending_until_work_comes(term):
    cut = term.work()[:-99]
    first = term.download({f"{id}/a.ipynb": cut for id in ("ann", "bob")})
    assert [row.pending for row in api.grade(term.course, first).results.attention] == [True, True]
    assert term.grade({"ann/b.ipynb": term.work()}) == {"ann": 8, "bob": None}
    [row] = api.grade(term.course, first).results.attention
    assert row.student == "bob"
    term.settings(f"checked = {row.remedy.split('add ')[1].split()[0]}")
    term.grade()
    assert (term.rows, term.result("bob").status) == ([], Status.MISSING)


def test_a_cut_off_resubmission_leaves_the_earlier_work_and_says_so(term):
    term.grade({"ann/first.ipynb": term.work()})
    assert term.grade({"ann/second.ipynb": term.work(**WRONG)[:-99]}) == {"ann": 8}
    assert term.causes == [("ann", Cause.UNREADABLE)]
    assert all(text in term.feedback("ann") for text in ("first.ipynb", "second.ipynb", "cut off"))


def test_a_file_with_no_owner_clears_when_it_comes_with_one(term):
    term.grade({"a.ipynb": term.work()})
    assert term.causes == [(None, Cause.UNREADABLE)]
    assert (term.grade({"ann/a.ipynb": term.work()}), term.rows) == ({"ann": 8}, [])


def test_work_mended_or_added_in_submitted_is_graded(term):
    term.grade({"leeann_LATE_101_9001_a.ipynb": term.work(squared="x * y")})
    edit(term.course.submitted("leeann_101", "sums"), "x * y", "x * x")
    term.download({"bob/sums/mine.ipynb": term.work(**WRONG)}, term.course.collected)
    assert term.grade() == {"leeann_101": 8, "bob": 3}
    assert term.result("leeann_101").attempt.late
    assert (
        term.grade({"leeann_LATE_101_9001_a.ipynb": term.work(squared="x * y")})["leeann_101"] == 8
    )

    assert term.grade({"bob/again.ipynb": term.work()})["bob"] == 8
    assert [path.name for path in term.course.replaced.rglob("*.ipynb")] == ["mine.ipynb"]


def test_a_copied_course_has_nothing_new(term):
    term.grade(term.dated("ann", "2027-03-01 09:00:00") | {"bob/a.ipynb": term.work(**WRONG)})
    copy = shutil.copytree(term.course.root, term.folder / "copy", copy_function=shutil.copyfile)
    graded = api.grade(copy)
    assert (graded.count, graded.results) == (0, term.graded.results)


def test_intake_is_all_or_nothing(term, monkeypatch):
    files = {f"s{n}/a.ipynb": term.work(last=f"n = {n}") for n in range(3)}
    put_all = Store.put_all

    def stopped(store, kind, values):
        if kind == "problem":  # the last that intake writes
            raise KeyboardInterrupt
        put_all(store, kind, values)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Store, "put_all", stopped)
        term.grade(files)
    assert api.results(term.course).students == {}
    assert term.grade(files) == {"s0": 8, "s1": 8, "s2": 8}


def test_a_collected_problem_stays_while_other_work_is_collected(term):
    collected = term.course.collected
    term.download({"ann/sums/sums.ipynb": term.work()[:-99]}, collected)
    term.grade()
    term.download({"bob/sums/sums.ipynb": term.work(), "ann/other/notes.txt": ""}, collected)
    assert term.grade() == {"ann": None, "bob": 8}
    assert term.result("ann").status == Status.PENDING


def test_an_untouched_copy_beside_unreadable_work_is_not_a_zero(term):
    blank = term.course.release("sums").read_text("utf-8")
    assert term.grade({"ann/sums.ipynb": blank, "ann/mine.ipynb": term.work()[:-99]}) == {
        "ann": None
    }


@pytest.fixture
def resubmitted(term):
    """Ann's notebook in submitted/, where her second attempt has replaced her first."""
    term.grade({"ann/a.ipynb": term.work(**WRONG)})
    term.grade({"ann/a.ipynb": term.work()})
    return term.course.submitted("ann", "sums")


@pytest.mark.parametrize("end", [" (Jo's conflicted copy)", "-LAPTOP", " (1)", " 2", ".sync-1"])
def test_a_synced_drives_copy_of_earlier_work_changes_nothing(term, resubmitted, end):
    resubmitted.with_stem(f"sums{end}").write_text(term.work(**WRONG))
    assert (term.grade(), term.rows) == ({"ann": 8}, [])
    edit(resubmitted, "2 * x", "x")
    assert (term.grade(), term.rows) == ({"ann": 5}, [])
    term.grade({"ann/b.ipynb": term.work(last="n = 1")})
    assert f"sums{end}" in [path.stem for path in term.course.replaced.rglob("*.ipynb")]


@pytest.mark.parametrize(("doubled", "score"), [("2 * x", 8), ("x", 5)])
def test_new_work_beside_the_graded_notebook_is_listed(term, resubmitted, doubled, score):
    resubmitted.with_stem("sums-LAPTOP").write_text(term.work(squared="0"))
    resubmitted.write_text(term.work(doubled=doubled))
    assert (term.grade(), term.causes) == ({"ann": score}, [("ann", Cause.IGNORED_ATTEMPT)])
    term.follow(term.rows[0])
    assert (term.grade(), term.rows) == ({"ann": 3}, [])


def test_a_duplicate_of_a_mend_does_not_stop_the_next_mend(term, resubmitted):
    for path in resubmitted, resubmitted.with_stem("sums-Copy1"):
        path.write_text(term.work(doubled="x"))
    assert term.grade() == {"ann": 5}
    resubmitted.write_text(term.work(last="n = 1"))
    assert term.grade() == {"ann": 8}


def test_real_work_beside_an_untouched_notebook_counts(term):
    term.grade({"ann/a.ipynb": term.course.release("sums").read_text("utf-8")})
    term.course.submitted("ann", "sums").with_stem("emailed").write_text(term.work())
    assert term.grade() == {"ann": 8}


def test_an_edit_in_an_unzipped_download_can_be_undone(term, tmp_path):
    (folder := tmp_path / "unzipped").mkdir()
    for answers, score in ({}, 8), (WRONG, 3), ({}, 8):
        (folder / "leeann_101_9001_a.ipynb").write_text(term.work(**answers))
        api.grade(term.course, folder)
        assert term.scores() == {"leeann_101": score}


def test_earlier_work_put_back_over_the_graded_notebook_is_listed(term, resubmitted):
    resubmitted.rename(resubmitted.with_stem("sums-LAPTOP"))
    resubmitted.write_text(term.work(**WRONG))
    assert (term.grade(), term.causes) == ({"ann": 3}, [("ann", Cause.IGNORED_ATTEMPT)])
    term.follow(term.rows[0])
    assert (term.grade(), term.rows) == ({"ann": 8}, [])


def test_a_mend_may_take_the_graded_notebooks_place_under_any_name_and_be_undone(term, resubmitted):
    resubmitted.unlink()
    for doubled, score in ("x", 5), ("2 * x", 8):
        resubmitted.with_stem("mended").write_text(term.work(doubled=doubled))
        assert (term.grade(), term.rows) == ({"ann": score}, [])


def test_a_collected_notebook_that_was_passed_over_does_not_become_a_mend(term):
    term.grade({"ann/a.ipynb": term.work(doubled="x")})
    files = {"sums.ipynb": term.work(**WRONG), "sums v2.ipynb": term.work()}
    folder = term.course.submitted("ann", "sums").parent
    term.download(files | {"timestamp.txt": "2027-03-01 09:00:00 UTC"}, folder)
    assert term.grade() == {"ann": 8}
    term.download({"notes.txt": "Seen."}, folder)
    assert (term.grade(), term.rows) == ({"ann": 8}, [])
