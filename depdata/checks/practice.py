"""A task's public keys, as packed in a notebook's setup cell, and checking an answer by them."""

import re
import textwrap
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

from depdata.checks import hints, inputs
from depdata.checks.answers import read
from depdata.checks.judging import NEAR, ROUNDED_TOO_FAR, Outcome, Verdict, agree, is_rounded, judge
from depdata.checks.keys import Key, unpack
from depdata.checks.observing import OTHER, observe

IGNORES_ARGUMENTS = (
    "Your function gives the same result whatever it is given. The result has to come from its "
    "arguments: look for a number typed in, for data or a fitted model from another cell, and for "
    "a model that cannot estimate what you take from it."
)
SAME_FOR_OTHER_INPUTS = (
    "Warning: it gives the same result for other inputs, and it will be marked on other inputs. "
    "Make sure that it uses its arguments, and no data or fitted model from another cell."
)
ONLY_THE_EXAMPLE = (
    "Your function is right for the example, but not for other inputs. Look for a number typed "
    "in, such as a count of rows or clusters, or for a variable from another cell."
)
CLOSE_FOR_OTHER_INPUTS = (
    "Your function is right for the example, and close for other inputs. Your method may differ a "
    "little from those that the check knows, so compare it with the task and its hints. If it is "
    "the same, look for a number typed in, or for a variable from another cell."
)


@dataclass(frozen=True)
class PublicTask:
    """A task as the self-check knows it, with none of the hidden data."""

    points: float
    parameters: list[str]
    version: str | None  # changes with what the task asks; version 0.1 wrote none
    drawn_from: str  # changes with all that its keys are computed from
    example: Key  # the lesson's own data or numbers
    practice: Key | None  # None if only the form is checked: the example then holds no answer

    def check(self, function: Any) -> tuple[Verdict, list[str]]:
        """The verdict on a function, and lines that say what it gave or raised."""
        if self.practice is None:
            return self._check_form(function)
        practice = observe_cases(function, self.practice)
        verdict = judge(self.practice, practice)
        if verdict.kind is Outcome.ERROR:
            return verdict, self._error_details(practice)
        if not self.parameters or verdict.kind is Outcome.UNANSWERED:
            return verdict, []
        [example] = observe_cases(function, self.example)
        on_example = judge(self.example, [example])
        # Seeing the result for the example too can explain a failure that practice alone cannot.
        if verdict.kind in (Outcome.RIGHT, Outcome.WRONG) and all(s == example for s in practice):
            verdict = Verdict(Outcome.MISTAKE, IGNORES_ARGUMENTS)
        elif verdict.kind is Outcome.WRONG and on_example.passed:
            is_close = _is_close(practice, self.practice)
            message = CLOSE_FOR_OTHER_INPUTS if is_close else ONLY_THE_EXAMPLE
            verdict = Verdict(Outcome.MISTAKE, message)
        elif verdict.kind in (Outcome.WRONG, Outcome.MISTAKE) and self._are_both_rounded(
            practice, example
        ):
            verdict = Verdict(Outcome.MISTAKE, ROUNDED_TOO_FAR)
        elif verdict.passed:  # a wrong method can hit the practice result by chance
            verdict = on_example
        elif verdict.kind is on_example.kind is Outcome.WRONG:
            # The example's numbers are shown, so a part is right or close only if it is on both.
            verdict = judge(_joined(self.practice, self.example), [*practice, example])
        if "value" not in example:
            return verdict, self._error_details([example])
        if example["value"] in (None, OTHER, [], {}):
            return verdict, []
        line = self._gives(example["value"], on_example)
        if verdict.kind is Outcome.WRONG:
            line += f" It should give {as_text(self.example.expected[0][0])}."
        elif on_example.passed and not verdict.passed:
            line += " That is right, but your function is judged on other inputs too."
        return verdict, [line]

    def changed_tables(self, function: Any, namespace: dict[str, Any]) -> list[str]:
        """The notebook's tables that the function needs as other cells have changed them."""
        loaded = {name: inputs.build(argument) for name, argument in self._example_arguments()}
        changed = {
            name: theirs
            for name, table in loaded.items()
            if hasattr(table, "equals")
            and isinstance(theirs := namespace.get(name), type(table))
            and not table.equals(theirs)
        }

        def is_right(given: dict[str, Any]) -> bool:
            seen = observe(function, deepcopy(list(given.values())))
            return judge(self.example, [seen]).passed

        is_needed = changed and is_right(loaded | changed) and not is_right(loaded)
        return list(changed) if is_needed else []

    def asks_the_same(self, other: "PublicTask") -> bool:
        if self.version and other.version:
            return self.version == other.version
        ours, theirs = self.example.expected[0], other.example.expected[0]
        try:
            return len(self.parameters) == len(other.parameters) and agree(
                ours, theirs, other.example
            )
        except (AttributeError, KeyError, TypeError):  # another form of answer
            return False

    def _are_both_rounded(self, practice: list[dict[str, Any]], example: dict[str, Any]) -> bool:
        values: list[Any] = [seen.get("value") for seen in [example, *practice]]
        if not (self.practice and all(isinstance(value, float) for value in values)):
            return False
        return is_rounded(values[:1], self.example) and is_rounded(values[1:], self.practice)

    def _check_form(self, function: Any) -> tuple[Verdict, list[str]]:
        seen = observe_cases(function, self.example)
        verdict = judge(self.example, seen)
        if verdict.kind is Outcome.ERROR:
            return verdict, self._error_details(seen)
        if verdict.kind is Outcome.UNANSWERED:
            return verdict, []
        details = [self._gives(seen[0]["value"], verdict)]
        if seen[1:] and all(each == seen[0] for each in seen):
            details.append(SAME_FOR_OTHER_INPUTS)
        return verdict if verdict.kind is Outcome.SHAPE else Verdict(Outcome.RIGHT, ""), details

    def _error_details(self, observations: list[dict[str, Any]]) -> list[str]:
        seen = next((seen for seen in observations if "error" in seen), {})
        details = []
        if seen.get("message"):
            details.append(f"Python says: {seen['error']}: {seen['message'].splitlines()[0]}")
        if seen.get("line"):
            details.append(f"In your line: {seen['line']}")
        if seen.get("labels"):
            details.append(seen["labels"])
        elif details and re.search(hints.ABSENT_COLUMN, f"{seen['error']}: {seen['message']}"):
            details += [
                f"The columns of `{parameter}` are: {', '.join(inputs.build(argument))}."
                for parameter, argument in self._example_arguments()
                if isinstance(argument, dict)
            ]
        return details

    def _example_arguments(self) -> list[tuple[str, Any]]:
        return list(zip(self.parameters, self.example.arguments[0], strict=True))

    def _gives(self, value: Any, verdict: Verdict) -> str:
        shown = [
            parameter if isinstance(argument, dict) else str(argument)
            for parameter, argument in self._example_arguments()
        ]
        if verdict.kind is not Outcome.SHAPE:
            value = read(value, self.example.expected[0][0])
        result = textwrap.shorten(as_text(value), 300)
        return f"{self.example.name}({', '.join(shown)}) gives {result}."


def public_tasks(packed: str) -> dict[str, PublicTask]:
    """The tasks in a setup cell's long line, by the name of their function."""
    tasks = [
        PublicTask(
            entry["points"],
            entry["parameters"],
            entry.get("version"),
            entry.get("drawn_from", ""),
            Key.from_data(entry.get("form") or entry["example"]),
            None if "form" in entry else Key.from_data(entry["practice"]),
        )
        for entry in unpack(packed)
    ]
    return {task.example.name: task for task in tasks}


def observe_cases(function: Any, key: Key) -> list[dict[str, Any]]:
    """What the function gives or raises for each of the key's cases."""
    return [observe(function, case) for case in key.arguments]


def _is_close(observations: list[dict[str, Any]], key: Key) -> bool:
    answers = [read(seen["value"], key.expected[0][0]) for seen in observations]
    return any(agree(answers, values, key, NEAR) for values in key.expected)


def _joined(first: Key, second: Key) -> Key:
    """One key with the cases of both, which knows the reference solution alone."""
    expected = [first.expected[0] + second.expected[0]]
    arguments = first.arguments + second.arguments
    return replace(first, arguments=arguments, expected=expected, mistakes=[])


def as_text(value: Any) -> str:
    """A result as a person would write it, with its numbers to four figures."""
    if isinstance(value, dict):
        return ", ".join(
            f"{name} = ({as_text(item)})"
            if isinstance(item, dict | list)
            else f"{name} = {as_text(item)}"
            for name, item in value.items()
        )
    if isinstance(value, list):
        return ", ".join(map(as_text, value))
    if isinstance(value, float):
        return f"{value:.4g}" if abs(value) < 1000 else f"{value:.0f}"
    return str(value)
