"""The one comparison behind the self-check, the nbgrader test and the grader."""

import math
from dataclasses import dataclass, replace
from enum import StrEnum, auto
from typing import Any

from depdata.checks import hints
from depdata.checks.answers import ShapeError, differences, in_words, read
from depdata.checks.keys import Answer, Key
from depdata.checks.observing import UNDEFINED

ROUNDED_TOO_FAR = "Your result is rounded too far. Return it as it is computed, with no rounding."
ONE_FIGURE = "Your result has only one significant figure, and the task needs more."
NEAR = 10  # tolerances


class Outcome(StrEnum):
    """How an answer did."""

    RIGHT = auto()
    MISTAKE = auto()  # wrong in a way whose cause is known
    WRONG = auto()
    SHAPE = auto()  # not the form of result that the task asks for
    ERROR = auto()
    UNANSWERED = auto()
    # Only a grader gives these three. After the last two, the points are not known.
    STOPPED = auto()
    MACHINE_FAILED = auto()
    OTHER_VERSION = auto()


@dataclass(frozen=True)
class Verdict:
    """How an answer did, and what to tell the learner."""

    kind: Outcome
    message: str

    @property
    def passed(self) -> bool:
        return self.kind is Outcome.RIGHT


def judge(key: Key, observations: Any) -> Verdict:
    """Decide on what `observe` reported for each of the key's cases.

    The observations may be any JSON at all. The message repeats nothing from them but the name of
    a well-known exception, and holds no value from the key.
    """
    if not (
        isinstance(observations, list)
        and len(observations) == len(key.arguments)
        and all(isinstance(seen, dict) for seen in observations)
    ):
        return Verdict(Outcome.ERROR, "Your function gave no result.")
    for seen in observations:
        if "error" in seen:
            return _failure(key, seen)
    try:
        answers = [
            read(seen.get("value"), like)
            for seen, like in zip(observations, key.expected[0], strict=True)
        ]
    except ShapeError as error:
        return Verdict(Outcome.SHAPE, str(error))

    if any(agree(answers, values, key) for values in key.expected):
        return Verdict(Outcome.RIGHT, "Right.")
    # A lone 0.5 may be 0.46 rounded, or may come from a model that cannot be estimated.
    is_one_figure = (
        len(answers) == 1 and isinstance(answers[0], float) and _is_one_figure(answers[0])
    )
    if is_rounded(answers, key) and not is_one_figure:  # first: it can land on a mistake by chance
        return Verdict(Outcome.MISTAKE, ROUNDED_TOO_FAR)
    for mistake in key.mistakes:
        if agree(answers, mistake.values, key):
            return Verdict(Outcome.MISTAKE, mistake.hint)
    if is_rounded(answers, key):
        return Verdict(Outcome.WRONG, ONE_FIGURE)
    return Verdict(Outcome.WRONG, _what_is_wrong(answers, key))


def agree(answers: list[Answer], values: list[Answer], key: Key, margin: float = 1) -> bool:
    """Whether every case is within `margin` tolerances."""
    pairs = zip(answers, values, strict=True)
    return not any(differences(answer, value, key, margin) for answer, value in pairs)


def _failure(key: Key, seen: dict[str, Any]) -> Verdict:
    if seen["error"] == UNDEFINED:
        return Verdict(
            Outcome.UNANSWERED,
            f"There is no function named `{key.name}`. Its cell must keep that name, and run "
            "without an error.",
        )
    if seen["error"] == "NotImplementedError" and "cause" not in seen:
        return Verdict(
            Outcome.UNANSWERED,
            "Your code goes in place of the line `raise NotImplementedError()`.",
        )
    return Verdict(Outcome.ERROR, hints.explain(seen, isinstance(key.expected[0][0], str)))


def is_rounded(answers: list[Answer], key: Key) -> bool:
    """Whether the answers are what the right ones would be, if rounded to a decimal or more."""
    return agree(answers, key.expected[0], replace(key, decimals=1))


def _is_one_figure(number: float) -> bool:
    return math.isclose(number, float(f"{number:.0e}"), rel_tol=1e-7)


def _what_is_wrong(answers: list[Answer], key: Key) -> str:
    advice = "Compare your code with the task, one step at a time."
    like = key.expected[0][0]
    if isinstance(like, str):
        return "That is not the answer, or not one of the options."
    if agree(answers, key.expected[0], key, NEAR):
        advice = (
            "It is close, so look for a number rounded part-way through, or for a small difference "
            "from the task in the rows, the predictors or the method."
        )
    if isinstance(like, dict):
        pairs = zip(answers, key.expected[0], strict=True)
        wrong = {part for answer, value in pairs for part in differences(answer, value, key)}
        if right := [part for part in like if part not in wrong]:
            others = [part for part in like if part in wrong]
            return f"You have {in_words(right)} right, but not {in_words(others, 'or')}. {advice}"
    return f"Your function runs, but its result is not the one that the task asks for. {advice}"
