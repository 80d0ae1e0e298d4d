"""An activity's rubric: its tests and written questions, from its source and release notebooks."""

import hashlib
import re
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from autograder.course import Course
from autograder.course.files import NotebookNode, digest, read_json
from autograder.course.first_release import FIRST_RELEASE_IDS
from autograder.errors import CourseError
from depdata.checks import Key
from depdata.checks.inputs import with_tables
from depdata.checks.keys import unpack
from depdata.checks.statements import split

_HIDDEN_CALL = re.compile(r'^hidden_test\(globals\(\), "([^"]*)"\)$', re.MULTILINE)


@dataclass(frozen=True)
class Test:
    """A test cell: one of our tasks, or an ordinary nbgrader test."""

    name: str  # the test cell's grade_id
    answer: str | None  # the grade_id of the answer cell that it tests
    points: float
    code: str
    key: Key | None  # None for an ordinary nbgrader test that the instructor wrote


@dataclass(frozen=True, eq=False)
class Rubric:
    """What an activity is marked by."""

    source: NotebookNode
    release: NotebookNode
    files: list[Path]  # released beside the notebook

    @classmethod
    def load(cls, course: Course, activity: str) -> Rubric:
        release = course.release(activity)
        files = sorted(path for path in release.parent.iterdir() if path != release)
        return cls(read_notebook(course.source(activity)), read_notebook(release), files)

    @cached_property
    def digest(self) -> str:
        """Changes with the cells' text and points, and with any file that is released."""
        paths = [path for top in self.files for path in [top, *sorted(top.rglob("*"))]]
        files = [(p.name, hashlib.sha256(p.read_bytes()).hexdigest()) for p in paths if p.is_file()]
        return digest(cells_digest(self.source), files)

    @cached_property
    def tests(self) -> list[Test]:
        """The cells whose points the grader gives."""
        tests, answer = [], None
        for cell in self.source.cells:
            if cell.cell_type == "code" and is_answer(cell):
                answer = grade_id(cell)
            elif cell.cell_type == "code" and role(cell).get("grade"):
                key, points = hidden_key(cell, self.setup), float(role(cell)["points"])
                tested = key.name if key else answer
                tests.append(Test(grade_id(cell), tested, points, cell.source, key))
        return tests

    @cached_property
    def written(self) -> dict[str, float]:
        """The points of each cell that a person marks, by grade_id."""
        cells = [cell for cell in self.source.cells if has_points(cell)]
        tested = {test.name for test in self.tests}
        return {grade_id(c): float(role(c)["points"]) for c in cells if grade_id(c) not in tested}

    @cached_property
    def setup(self) -> str:
        return "\n".join(cell.source for cell in self.release.cells if grade_id(cell) == "setup")

    @cached_property
    def given_cells(self) -> dict[str, int]:
        """The position of each released cell, by its text."""
        return {cell.source.strip(): place for place, cell in enumerate(self.release.cells)}

    def is_untouched(self, cell: NotebookNode) -> bool:
        """Whether a learner's cell is as we gave it, in this release or an earlier one."""
        if cell.source.strip() in self.given_cells:
            return True
        unlinked = re.sub(r"\]\([^)\s]*?/book/", "](book/", cell.source)
        text_id = id_from_text(unlinked)
        return text_id == cell.get("id") or text_id in FIRST_RELEASE_IDS

    @cached_property
    def given_statements(self) -> set[str]:
        cells = [cell for cell in self.release.cells if cell.cell_type == "code"]
        return {statement.code for cell in cells for statement in split(cell.source)}


def hidden_key(cell: Mapping[str, Any], setup: str = "") -> Key | None:
    """The key in a source notebook's test cell, or None if the cell is not one of ours.

    Given the text of the setup cell, the key also holds the instructor's tables that it names.
    """
    call = _HIDDEN_CALL.search(cell["source"])
    if call is None:
        return None
    try:
        return with_tables(Key.from_data(unpack(call[1])), setup)
    except (ValueError, zlib.error) as error:
        raise CourseError(
            f"The hidden test in cell {cell.get('id')} is damaged, or from another version of "
            "dependent-data. Make the source notebook again from its solution file."
        ) from error


def self_check_keys(code: str) -> list[str]:
    """The packed keys in a notebook's setup cell. They tell which release it came from."""
    return re.findall(r"""SelfCheck\(\s*globals\(\),\s*["']([^"']+)["']""", code)


def id_from_text(text: str, repeat: int = 1) -> str:
    """The id of a released cell that has no grade_id, before its links get the book's address.

    It stays the same when other cells come and go, and tells an untouched cell of any release.
    """
    return hashlib.sha256(f"{repeat} {text}".encode(errors="replace")).hexdigest()[:12]


def read_notebook(path: Path) -> NotebookNode:
    """One of the course's own notebooks, without nbformat's slow validation."""
    notebook = read_json(path)
    for cell in notebook.cells:
        cell["source"] = "".join(cell.source)
    return notebook


def role(cell: NotebookNode) -> dict[str, Any]:
    """A cell's nbgrader metadata, or nothing if it is absent or damaged."""
    found = cell.get("metadata", {}).get("nbgrader")
    return found if isinstance(found, dict) else {}


def grade_id(cell: NotebookNode) -> str:
    """nbgrader's name for a cell, or empty text."""
    return str(role(cell).get("grade_id", ""))


def is_answer(cell: NotebookNode) -> bool:
    """Whether the learner is meant to write in this cell."""
    return bool(role(cell).get("solution"))


def has_points(cell: NotebookNode) -> bool:
    """Whether a cell is marked, by a test or by a person."""
    return bool(role(cell).get("grade") or role(cell).get("task"))


def cells_digest(notebook: Mapping[str, Any]) -> str:
    """Changes with the cells' text and points, not when a notebook is only run and saved."""
    return digest(
        [(c.cell_type, c.source, grade_id(c), role(c).get("points")) for c in notebook["cells"]]
    )
