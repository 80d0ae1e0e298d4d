"""Which activities does a notebook answer? Told from its functions and its text alone."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from enum import IntEnum
from typing import Any, NamedTuple

from autograder.errors import CourseError
from autograder.intake.notebooks import Cell, cells_of

# A function with its indented body, or a name that is given a lambda.
DEFINITION = re.compile(
    r"^(?:[ \t]*def[ \t]+(\w+)[ \t]*\(|(\w+)[ \t]*=[ \t]*lambda\b).*(?:\n(?:[ \t#)].*)?$)*", re.M
)


class Standing(IntEnum):
    """How much of a hand-in a notebook is. A lower one never displaces a higher, even if later."""

    UNTOUCHED = 0
    ASIDE = 1  # A function or two within work on another activity: perhaps only a helper.
    FRAGMENT = 2  # An answer or two in a notebook of their own.
    WORK = 3


class Match(NamedTuple):
    standing: Standing
    answers: int


class Recogniser:
    def __init__(self, releases: Mapping[str, Any]) -> None:
        cells = {activity: cells_of(notebook) for activity, notebook in releases.items()}
        lines = {activity: _lines(c.source for c in cells[activity]) for activity in cells}
        self._tasks = {
            activity: set(_definitions(cells[activity])) & {c.grade_id for c in cells[activity]}
            for activity in cells
        }
        self._given = set().union(*lines.values())
        self._own_lines = _unshared(lines)
        self._own_tasks = _unshared(self._tasks)
        if alike := [a for a in cells if not self._own_lines[a] and not self._own_tasks[a]]:
            raise CourseError(
                f"No text or task tells {' and '.join(alike)} from the other activities. If a "
                "file in solutions/ is a copy of another, change it or move it out."
            )

    def activities(self, cells: list[Cell]) -> dict[str, Match]:
        defined = _definitions(cells)
        answered = {name for name, bodies in defined.items() if any(map(self._is_answer, bodies))}
        lines = _lines(cell.source for cell in cells)
        likeness = {
            activity: max(_share(self._own_lines[activity], lines), _share(tasks, set(defined)))
            for activity, tasks in self._own_tasks.items()
        }
        answers = {activity: len(tasks & answered) for activity, tasks in self._tasks.items()}
        found = {
            activity: Match(Standing.WORK if count else Standing.UNTOUCHED, count)
            for activity, count in answers.items()
            if likeness[activity] >= 0.5
        }
        has_work = any(match.answers for match in found.values())
        for activity, tasks in self._own_tasks.items():
            if activity not in found and tasks & answered:
                standing = Standing.ASIDE if has_work else Standing.FRAGMENT
                found[activity] = Match(standing, answers[activity])
        return found

    def mentioned(self, text: str) -> list[str]:
        """The activities whose functions appear in text that may not be a whole notebook."""
        names = set(re.findall(r"def (\w+)\(", text))
        counts = {activity: len(tasks & names) for activity, tasks in self._tasks.items()}
        return sorted((a for a in counts if counts[a]), key=lambda activity: -counts[activity])

    def _is_answer(self, body: str) -> bool:
        if "NotImplementedError" in body and not re.search(r"^[ \t]*return\b", body, re.M):
            return False
        return any(not line.startswith("#") for line in _lines([body]) - self._given)


def _definitions(cells: list[Cell]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for cell in cells:
        if cell.type == "code":
            for definition in DEFINITION.finditer(cell.source):
                found.setdefault(definition[1] or definition[2], []).append(definition[0])
    return found


def _lines(sources: Iterable[str]) -> set[str]:
    return {line.strip() for source in sources for line in source.splitlines()} - {""}


def _unshared(sets: dict[str, set[str]]) -> dict[str, set[str]]:
    uses = Counter(member for members in sets.values() for member in members)
    return {key: {member for member in sets[key] if uses[member] == 1} for key in sets}


def _share(wanted: set[str], present: set[str]) -> float:
    return len(wanted & present) / len(wanted) if wanted else 0
