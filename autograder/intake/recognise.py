"""Which activities does a notebook answer? Told from its functions and its text."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from autograder.course.labels import named_in
from autograder.errors import CourseError
from autograder.intake.cells import Cell, cells_of
from autograder.intake.records import Completeness, Unreadable
from depdata.checks.statements import functions

Family = tuple[str, ...]  # Activities with the same tasks, such as the versions of an exam.
_functions = lru_cache(4096)(functions)  # Most cells are ours, and the same in every notebook.


class Match(NamedTuple):
    """How much of one activity a notebook answers."""

    completeness: Completeness
    answers: int


class Recogniser:
    """Knows each activity by the tasks and the lines of text that no other has."""

    def __init__(self, releases: Mapping[str, Any]) -> None:
        cells = {activity: cells_of(notebook) for activity, notebook in releases.items()}
        self._lines = {activity: _lines(cells[activity]) for activity in cells}
        self._given = {cell.source for activity in cells for cell in cells[activity]}
        members = defaultdict(list)
        for activity, its in cells.items():
            answer_cells = [cell for cell in its if cell.type == "code" and cell.grade_id]
            tasks = {c.grade_id for c in answer_cells if c.grade_id in _functions(c.source)}
            members[frozenset(tasks), "" if tasks else activity].append(activity)
        self._tasks = {tuple(family): set(tasks) for (tasks, _), family in members.items()}
        self._own_tasks = _unshared(self._tasks)
        shared = {f: set.intersection(*(self._lines[a] for a in f)) for f in self._tasks}
        self._own_lines = _unshared(shared)
        self._version_lines = {a: self._lines[a] - shared[f] for f in self._tasks for a in f}
        self.names = list(releases)
        self.papers = {
            a for a in releases if releases[a]["metadata"].get("depdata", {}).get("exam")
        }
        self._exams = [family for family in self._tasks if family[0] in self.papers]
        copies = Counter(frozenset(lines) for lines in self._lines.values())
        if alike := [a for a, lines in self._lines.items() if copies[frozenset(lines)] > 1]:
            raise CourseError(
                f"No text or task tells {' from '.join(alike)}. If a file in solutions/ is a copy "
                "of another, change it or move it out. If you renamed one that has work, give it "
                "its old name back."
            )

    def activities(self, cells: list[Cell], file: str) -> dict[str, Match]:
        """The activities that a notebook answers. Its file's name only breaks a tie."""
        defined, answered = set(), set()
        for cell in cells:
            for name, is_blank in _functions(cell.source).items() if cell.type == "code" else ():
                defined.add(name)
                if not is_blank and cell.source not in self._given:
                    answered.add(name)
        lines = _lines(cells)
        answers = {family: len(tasks & answered) for family, tasks in self._tasks.items()}
        # Code that is pasted into an exam paper does not make it work on another activity.
        exams = [family for family in self._exams if _share(self._own_lines[family], lines) >= 0.5]
        possible = {family: self._own_tasks[family] for family in exams} or self._own_tasks
        found = {
            family: Completeness.WORK if answers[family] else Completeness.UNTOUCHED
            for family, tasks in possible.items()
            if max(_share(self._own_lines[family], lines), _share(tasks, defined)) >= 0.5
        }
        has_work = Completeness.WORK in found.values()
        for family, tasks in possible.items():
            if family not in found and tasks & answered and not (has_work and family[1:]):
                found[family] = Completeness.ASIDE if has_work else Completeness.FRAGMENT
        return {self._version(f, lines, file): Match(found[f], answers[f]) for f in found}

    def mentioned(self, text: str) -> list[Family]:
        """The families whose functions appear in text that may not be a whole notebook."""
        names = set(re.findall(r"def (\w+)\(", text))
        counts = {family: len(tasks & names) for family, tasks in self._tasks.items()}
        return sorted((f for f in counts if counts[f]), key=lambda family: -counts[family])

    def _version(self, family: Family, lines: set[str], file: str) -> str:
        """The text decides. A stray line or two does not, as an answer may hold one by chance."""
        if len(family) == 1:
            return family[0]
        found = {a: self._version_lines[a] & lines for a in family}
        best = max(family, key=lambda a: (len(found[a]), _share(self._version_lines[a], lines)))
        leads = (sum(map(len, found[best] - found[other])) for other in family if other != best)
        if min(leads) >= 200 or (
            _share(self._version_lines[best], lines) >= 0.5
            and all(found[best] - found[other] for other in family if other != best)
        ):
            return best
        if len(named := named_in(file, family)) == 1:
            return named[0]
        raise Unreadable(
            f"Nothing in it tells whether it answers {' or '.join(family)}. "
            "Put the right one in the file's name."
        )


def _lines(cells: Iterable[Cell]) -> set[str]:
    return {line.strip() for cell in cells for line in cell.source.splitlines()} - {""}


def _unshared(sets: dict[Family, set[str]]) -> dict[Family, set[str]]:
    uses = Counter(member for members in sets.values() for member in members)
    return {key: {member for member in sets[key] if uses[member] == 1} for key in sets}


def _share(wanted: set[str], present: set[str]) -> float:
    return len(wanted & present) / len(wanted) if wanted else 0
