"""Of several notebooks the latest counts, and nothing lesser displaces real work."""

import pytest

from autograder.demo.classroom import saved
from tests.intake.platform_downloads import ONE, PLATFORMS, blackboard, canvas, preferred, text_of

FIRST = "activity_5_1"
DATED = ["Canvas", "Brightspace", "Blackboard"]


def taken(intake):
    [attempt] = preferred(intake)
    return text_of(intake, attempt)


@pytest.mark.parametrize("platform", DATED)
def test_the_latest_attempt_counts_even_if_it_is_worse(take, work, room, platform):
    name = PLATFORMS[platform]
    worse = {"design_effect": "def design_effect(icc, mean_size):\n    return 'tag-new'"}
    files = name(ONE, "a.ipynb", saved(room.notebook(FIRST, worse)), attempt=2)
    intake = take(files | name(ONE, "z (3).ipynb", work(), attempt=1))
    assert "tag-new" in taken(intake)
    assert "handed in earlier" in intake.attempts[0].set_aside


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
    intake = take(files, as_zip=False)
    assert "tag-new" in taken(intake)
    assert [each.file for each in intake.attempts] == [f"s1/{old}", f"s1/{new}"]


def test_a_choice_that_cannot_be_told_is_said(take, work):
    other, _ = take({"s1/a.ipynb": work("a"), "s1/b.ipynb": work("b")}).attempts
    assert "cannot be told" in other.set_aside


def test_untouched_copies_beside_work_displace_nothing(take, work, room):
    files = canvas(ONE, "a.ipynb", work("tag-work"))
    for attempt, activity in enumerate(room.tasks, 2):
        files |= canvas(ONE, f"{activity} (1).ipynb", saved(room.notebook(activity, {})), attempt)
    assert "tag-work" in taken(take(files))


def test_an_unreadable_latest_attempt_gives_the_older_one_and_a_problem(take, work):
    intake = take(canvas(ONE, "a.ipynb", work("tag-old")) | canvas(ONE, "a.ipynb", work()[:-9], 2))
    assert "tag-old" in taken(intake)
    assert [problem.activity for problem in intake.problems] == [FIRST]


def test_an_unreadable_older_attempt_needs_no_attention(take, work):
    files = canvas(ONE, "a.ipynb", work()[:-9]) | canvas(ONE, "a.ipynb", work(), attempt=2)
    assert take(files).problems == []


@pytest.mark.parametrize("has_older_work", [False, True])
def test_a_receipt_with_no_notebook_is_listed(take, work, has_older_work):
    files = {k: v for k, v in blackboard(ONE, "a", b"", attempt=2).items() if k.endswith(".txt")}
    intake = take(files | (blackboard(ONE, "a.ipynb", work()) if has_older_work else {}))
    [problem] = intake.problems
    assert (problem.student, len(intake.attempts)) == ("s_101", has_older_work)
    assert "no notebook" in problem.cause.lower()
