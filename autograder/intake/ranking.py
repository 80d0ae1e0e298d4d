"""Which of a student's notebooks for one activity to prefer within one download, and why."""

import re
from collections import defaultdict
from dataclasses import replace
from typing import Any, NamedTuple

from autograder.course.labels import label
from autograder.intake.records import Attempt

COPY_NUMBER = re.compile(r"\s*\((\d{1,3})\)$|[-_ ]v?(\d\d?)$")
OLD_COPY = re.compile(r"(?<![a-z])(old|backup|bak|draft|checkpoint)(?![a-z])", re.I)
UNSURE = "which was handed in last cannot be told"


class Candidate(NamedTuple):
    """An attempt, with what is known of its file only while the download is open."""

    attempt: Attempt
    own_name: str  # The part of its path that the learner chose.
    order: float  # As in `Upload.order`.
    is_script: bool
    answers: int
    modified: float


def ranked(candidates: list[Candidate]) -> list[Candidate]:
    """The candidates with the best last. Each other attempt says why it is set aside."""
    last_copy: dict[object, int] = defaultdict(int)
    for series, number in map(_copy_of, candidates):
        last_copy[series] = max(last_copy[series], number)

    def merits(each: Candidate) -> dict[str, Any]:
        """Files are compared on these, in this order. Each key says why a file loses on it."""
        series, number = _copy_of(each)
        return {
            "it holds few answers or none": each.attempt.completeness,
            "it was handed in earlier": each.order,
            "it is a script": not each.is_script,
            "it is named as an old copy": not OLD_COPY.search(each.own_name),
            "its name marks it as the earlier copy": number == last_copy[series],
            f"it has fewer answers, and {UNSURE}": each.answers,
            f"its file is older, and {UNSURE}": each.modified,
            f"it comes first by name, and {UNSURE}": each.attempt.file,
        }

    *others, best = sorted(candidates, key=lambda each: [*merits(each).values()])
    losers, highest = [], merits(best)
    for each in others:
        losses = (why for why, merit in merits(each).items() if merit != highest[why])
        why = next(losses, f"it has the same name, and {UNSURE}")
        losers.append(each._replace(attempt=replace(each.attempt, set_aside=why)))
    return [*losers, best]


def _copy_of(candidate: Candidate) -> tuple[object, int]:
    """'work (2).ipynb' and 'work-2.ipynb' are copy 2 of 'work', if they came in one upload."""
    stem = re.sub(r"(\.[a-z]+)+$", "", candidate.own_name.lower())
    stem = label(candidate.attempt.activity).sub("", stem.rpartition("/")[2], count=1)
    number = 0
    while found := COPY_NUMBER.search(stem):
        stem, number = stem[: found.start()], number + int(found[1] or found[2])
    return (candidate.attempt.completeness, candidate.order, stem), number
