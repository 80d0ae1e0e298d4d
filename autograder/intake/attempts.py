"""Which of a student's notebooks for one activity counts, and why."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from autograder.intake.platforms import Upload
from autograder.intake.recognise import Match
from autograder.intake.text import label

COPY_NUMBER = re.compile(r"\s*\((\d{1,3})\)$|[-_ ]v?(\d\d?)$")
SET_ASIDE = re.compile(r"(?<![a-z])(old|backup|bak|draft|checkpoint)(?![a-z])", re.I)


@dataclass(frozen=True, slots=True)
class Attempt:
    upload: Upload
    file: str
    modified: float
    match: Match
    is_script: bool
    path: Path  # Named by its content, so equal notebooks have equal paths.


class Rank(NamedTuple):
    """Attempts are compared on these, in this order."""

    standing: int
    order: float
    is_notebook: bool
    is_current: bool
    is_last_copy: bool
    answers: int
    modified: float
    file: str


REASONS = Rank._make(
    [
        "the others hold few answers or none",
        "it was handed in last",
        "the others are scripts",
        "the others are named as old copies",
        "its name marks it as the later copy",
        "it has the most answers (which is the latest cannot be told)",
        "its file is the newest (which was handed in last cannot be told)",
        "it comes last by name (which is the latest cannot be told)",
    ]
)


def choose(attempts: list[Attempt], activity: str) -> tuple[Attempt, str]:
    """The attempt that counts, and a note on the choice if there was one to make."""
    if len(attempts) == 1:
        return attempts[0], ""
    copies = [_copy_of(attempt, activity) for attempt in attempts]
    series = [
        (attempt.match.standing, attempt.upload.order, name)
        for attempt, (name, _) in zip(attempts, copies, strict=True)
    ]
    last: dict[Any, int] = dict(
        sorted(zip(series, (number for _, number in copies), strict=True), key=lambda p: p[1])
    )
    ranked = sorted(
        (
            (_rank(attempt, number == last[key]), attempt)
            for attempt, key, (_, number) in zip(attempts, series, copies, strict=True)
        ),
        key=lambda pair: pair[0],
        reverse=True,
    )
    best, taken = ranked[0]
    rivals = [(rank, attempt) for rank, attempt in ranked if attempt.path != taken.path]
    if not rivals:
        return taken, ""
    differences = zip(REASONS, best, rivals[0][0], strict=True)
    reason = next((reason for reason, a, b in differences if a != b), REASONS.file)
    left = ", ".join(attempt.file for _, attempt in rivals[:5])
    return taken, f"Took {taken.file} of {len(rivals) + 1} attempts, as {reason}. Left: {left}."


def own_name(upload: Upload, file: str) -> str:
    """The part of a file's path that the learner chose."""
    return upload.file + file.removeprefix(upload.item.path)


def _copy_of(attempt: Attempt, activity: str) -> tuple[str, int]:
    """'work (2).ipynb' and 'work-2.ipynb' are copy 2 of 'work'."""
    stem = re.sub(r"(\.[a-z]+)+$", "", own_name(attempt.upload, attempt.file).lower())
    stem = label(activity).sub("", stem.rpartition("/")[2], count=1)
    number = 0
    while found := COPY_NUMBER.search(stem):
        stem, number = stem[: found.start()], number + int(found[1] or found[2])
    return stem, number


def _rank(attempt: Attempt, is_last_copy: bool) -> Rank:
    return Rank(
        attempt.match.standing,
        attempt.upload.order or 0,
        not attempt.is_script,
        not SET_ASIDE.search(own_name(attempt.upload, attempt.file)),
        is_last_copy,
        attempt.match.answers,
        attempt.modified,
        attempt.file,
    )
