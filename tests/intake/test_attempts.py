"""Of several notebooks the latest counts, and nothing lesser displaces real work."""

import pytest

from autograder.demo.classroom import saved
from autograder.demo.mishaps import zipped
from autograder.intake import collect
from tests.intake.downloads import ONE, PLATFORMS, TWO, blackboard, canvas

FIRST, SECOND = "activity_5_1", "activity_5_2"
DATED = ["Canvas", "Brightspace", "Blackboard"]


def taken(intake, activity=FIRST):
    [submission] = [each for each in intake.submissions if each.activity == activity]
    return submission


def holds(submission, tag):
    return tag in submission.path.read_text("utf-8")


@pytest.mark.parametrize("platform", DATED)
def test_the_latest_attempt_counts_even_if_it_is_worse(take, work, room, platform):
    name = PLATFORMS[platform]
    worse = {"design_effect": "def design_effect(icc, mean_size):\n    return 'tag-new'"}
    files = name(ONE, "a.ipynb", saved(room.notebook(FIRST, worse)), attempt=2)
    submission = taken(take(files | name(ONE, "z (3).ipynb", work(), attempt=1)))
    assert holds(submission, "tag-new")
    assert "handed in last" in submission.notes[0]


@pytest.mark.parametrize("platform", DATED)
def test_order_holds_across_downloads(take, work, platform):
    new = take(PLATFORMS[platform](ONE, "a.ipynb", work(), attempt=2))
    old = take(PLATFORMS[platform](ONE, "a.ipynb", work(), attempt=1), new.students)
    assert taken(old).order < taken(new).order
    assert old.students == new.students


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("activity_5_1.ipynb", "activity_5_1 (1).ipynb"),
        ("activity_5_1.ipynb", "activity_5_1-1.ipynb"),
        ("activity-5-1.ipynb", "activity-5-1(1).ipynb"),
        ("work (9).ipynb", "work (10).ipynb"),
        ("work_v1.ipynb", "work_v2.ipynb"),
        ("z_old.ipynb", "a.ipynb"),
        ("work-checkpoint.ipynb", "work.ipynb"),
    ],
)
def test_a_corrected_copy_counts(take, work, old, new):
    files = {f"s1/{new}": work("tag-new"), f"s1/{old}": work("tag-old")}
    submission = taken(take(files, as_zip=False))
    assert holds(submission, "tag-new")
    assert new in submission.notes[0] and old in submission.notes[0]


def test_a_choice_that_cannot_be_told_is_said(take, work):
    [note] = taken(take({"s1/a.ipynb": work("a"), "s1/b.ipynb": work("b")})).notes
    assert "cannot be told" in note


def test_equal_copies_need_no_note(take, work):
    assert taken(take({"s1/a.ipynb": work(), "s1/b.ipynb": work()})).notes == ()


def test_untouched_copies_beside_work_displace_nothing(take, work, room):
    files = canvas(ONE, "a.ipynb", work("tag-work"))
    for attempt, activity in enumerate(room.tasks, 2):
        files |= canvas(ONE, f"{activity} (1).ipynb", saved(room.notebook(activity, {})), attempt)
    [submission] = take(files).submissions
    assert holds(submission, "tag-work")


def test_an_untouched_copy_in_a_later_download_displaces_nothing(take, work, room):
    known = take(canvas(ONE, "a.ipynb", work())).students
    untouched = canvas(ONE, "a.ipynb", saved(room.notebook(FIRST, {})), attempt=2)
    beside = untouched | canvas(ONE, "b.ipynb", work(activity=SECOND), attempt=3)
    later = take(beside | canvas(TWO, "a.ipynb", work()), known)
    assert [each.activity for each in later.submissions if each.student.key == "101"] == [SECOND]
    alone = take(untouched, known)
    assert alone.submissions == []
    assert "still counts" in alone.problems[0].cause


@pytest.mark.parametrize("platform", PLATFORMS)
def test_grading_a_download_again_does_not_undo_late_work(tmp_path, releases, take, work, platform):
    path = tmp_path / "first.zip"
    path.write_bytes(zipped(PLATFORMS[platform](ONE, "a.ipynb", work("tag-old"))))
    known = collect(path, releases, {}, tmp_path / "scratch").students
    known = take({f"{min(known)}/late.ipynb": work("tag-late")}, known).students
    again = collect(path, releases, known, tmp_path / "scratch")
    assert again.submissions == []
    assert "replaced" in again.problems[0].cause


def test_a_file_saved_over_itself_always_counts(tmp_path, releases, work, room):
    path, known = tmp_path / "class/s1/a.ipynb", {}
    path.parent.mkdir(parents=True)
    for data in work("a"), work("b"), work("a"), saved(room.notebook(FIRST, {})):
        path.write_bytes(data)
        intake = collect(tmp_path / "class", releases, known, tmp_path / "scratch")
        assert (len(intake.submissions), intake.problems) == (1, [])
        known = intake.students


def test_an_unreadable_latest_attempt_gives_the_older_one_and_a_problem(take, work):
    intake = take(canvas(ONE, "a.ipynb", work("tag-old")) | canvas(ONE, "a.ipynb", work()[:-9], 2))
    assert holds(taken(intake), "tag-old")
    assert [problem.activity for problem in intake.problems] == [FIRST]


def test_an_unreadable_older_attempt_needs_no_attention(take, work):
    files = canvas(ONE, "a.ipynb", work()[:-9]) | canvas(ONE, "a.ipynb", work(), attempt=2)
    assert take(files).problems == []


@pytest.mark.parametrize("has_older_work", [False, True])
def test_a_receipt_with_no_notebook_is_listed(take, work, has_older_work):
    files = {k: v for k, v in blackboard(ONE, "a", b"", attempt=2).items() if k.endswith(".txt")}
    intake = take(files | (blackboard(ONE, "a.ipynb", work()) if has_older_work else {}))
    [problem] = intake.problems
    assert (problem.student.id, len(intake.submissions)) == ("s_101", has_older_work)
    assert "no notebook" in problem.cause.lower()
