"""Which texts count as alike, among honest answers that share stock phrases."""

import random

import pytest

from autograder.grading.copying import (
    FEWEST_OWN_PHRASES,
    Likeness,
    alike_groups,
    phrases_of,
    words_of,
)
from tests.support.essays import honest_essay, reworded

OWN_WORDS = (
    "My grandmother's surgery in the hills has one nurse and one old cuff, so I would expect its "
    "readings to drift together. Counting each of its patients as fresh evidence flatters the "
    "comparison, and I would tell the authority to visit more surgeries before moving a penny."
)


def groups(texts, provided=""):
    fewest = FEWEST_OWN_PHRASES[Likeness.WRITTEN]
    return list(alike_groups(texts, fewest, lambda: phrases_of(words_of(provided))))


def honest_class(size, seed):
    draw = random.Random(seed)
    return [honest_essay(draw) for _ in range(size)]


@pytest.mark.parametrize("size", [30, 300])
@pytest.mark.parametrize("seed", range(10))
def test_an_honest_class_gives_no_row(size, seed):
    assert groups(honest_class(size, seed)) == []


@pytest.mark.parametrize(
    "copy",
    [
        OWN_WORDS,
        OWN_WORDS.upper().replace(",", ";"),
        " ".join(reversed(OWN_WORDS.split(". "))),
        reworded(OWN_WORDS, every=8),
        f"{OWN_WORDS} {honest_class(1, 99)[0]}",
    ],
    ids=["exact", "case and punctuation", "sentences moved", "words changed", "padded"],
)
def test_a_disguised_copy_is_found(copy):
    assert groups([OWN_WORDS, *honest_class(298, 0), copy]) == [[0, 299]]


def test_a_ring_of_copies_is_one_row():
    assert groups([OWN_WORDS] * 8 + honest_class(22, 0)) == [list(range(8))]


def test_what_the_course_provides_or_half_the_class_wrote_is_no_copy():
    assert groups([OWN_WORDS] * 2 + honest_class(30, 0), provided=OWN_WORDS) == []
    assert groups([OWN_WORDS] * 150 + honest_class(150, 0)) == []


def test_short_and_empty_answers_are_no_copies():
    assert groups(["", "", "No idea.", "No idea."] + ["The interval includes zero."] * 2) == []
