"""nbgrader's gradebook, read whole in a few queries and written only where it differs.

This is plain SQL on nbgrader's tables. Its own models take seconds to import, and a query a mark.
"""

import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from autograder.course import Course
from autograder.course.store import GRADEBOOK_IF_DAMAGED, connect
from autograder.errors import CourseError
lazy from autograder.course.through_nbgrader import create_gradebook

Row = dict[str, Any]  # by column; its "table" says where it is from
_EPOCH = datetime(1970, 1, 1)  # SQLAlchemy keeps an interval as that long after this moment


@dataclass
class Assignment:
    """An activity's row in the gradebook, and its cells that take marks or comments."""

    row: Row
    notebook_id: str
    graded: dict[str, tuple[str, float]] = field(default_factory=dict)  # name: id and maximum
    commented: dict[str, str] = field(default_factory=dict)  # name: id

    @property
    def due(self) -> datetime | None:
        return datetime.fromisoformat(self.row["duedate"]) if self.row["duedate"] else None

    @property
    def maxima(self) -> dict[str, float]:
        return {name: maximum for name, (_, maximum) in self.graded.items()}


@dataclass
class Submission:
    """The rows of one student's work on one activity."""

    row: Row
    notebook: Row
    grades: dict[str, Row] = field(default_factory=dict)
    comments: dict[str, Row] = field(default_factory=dict)

    @property
    def extension(self) -> timedelta:
        return datetime.fromisoformat(self.row["extension"] or str(_EPOCH)) - _EPOCH


class Gradebook:
    """What the gradebook held when it was opened, kept in step with what is written through it."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self.students = self._rows("student")
        by_id, by_notebook = self._rows("assignment"), {}
        for id, notebook in self._rows("notebook").items():
            if (row := by_id.get(notebook["assignment_id"])) and row["name"] == notebook["name"]:
                by_notebook[id] = Assignment(row, id)
        self.assignments = {each.row["name"]: each for each in by_notebook.values()}

        maxima = self._rows("grade_cells") | self._rows("task_cells")
        for id, cell in self._rows("base_cell").items():
            if assignment := by_notebook.get(cell["notebook_id"]):
                if id in maxima:
                    assignment.graded[cell["name"]] = (id, maxima[id]["max_score"])
                if cell["type"] != "GradeCell":
                    assignment.commented[cell["name"]] = id

    @cached_property
    def submissions(self) -> dict[tuple[str, str], Submission]:
        """By student and activity. They are read on first use, which must be while it is open."""
        by_notebook = {each.notebook_id: each for each in self.assignments.values()}
        cells, handed_in = self._rows("base_cell"), self._rows("submitted_assignment")
        found, by_row = {}, {}
        for id, notebook in self._rows("submitted_notebook").items():
            row = handed_in.get(notebook["assignment_id"])
            if row and (assignment := by_notebook.get(notebook["notebook_id"])):
                by_row[id] = Submission(row, notebook)
                found[row["student_id"], assignment.row["name"]] = by_row[id]
        for table in "grade", "comment":
            for row in self._rows(table).values():
                if (submission := by_row.get(row["notebook_id"])) and row["cell_id"] in cells:
                    getattr(submission, f"{table}s")[cells[row["cell_id"]]["name"]] = row
        return found

    @property
    def revision(self) -> int:
        """A number that each run raises, so an older copy of the file has a lower one."""
        return self._connection.execute("PRAGMA user_version").fetchone()[0]

    @revision.setter
    def revision(self, number: int) -> None:
        self._connection.execute(f"PRAGMA user_version = {number:d}")

    def change(self, row: Row, **values: object) -> None:
        """Write only what differs, so that what formgrader saves in other columns is safe."""
        if changed := {column: value for column, value in values.items() if row[column] != value}:
            columns = ", ".join(f"{column} = ?" for column in changed)
            query = f"UPDATE {row['table']} SET {columns} WHERE id = ?"
            self._connection.execute(query, (*changed.values(), row["id"]))
            row |= changed

    def submission(self, student: str, name: str, activity: str) -> Submission:
        """The rows of a student's work, with any that are lacking added."""
        assignment = self.assignments[activity]
        if student not in self.students:
            self.students[student] = self._add(
                "student", id=student, last_name=name, first_name="", email=None
            )
        if (found := self.submissions.get((student, activity))) is None:
            keys = {"assignment_id": assignment.row["id"], "student_id": student}
            row = self._add("submitted_assignment", **keys, timestamp=None, extension=None)
            keys = {"assignment_id": row["id"], "notebook_id": assignment.notebook_id}
            notebook = self._add(
                "submitted_notebook", **keys, flagged=0, late_submission_penalty=None
            )
            found = self.submissions[student, activity] = Submission(row, notebook)
        for cell in assignment.graded.keys() - found.grades.keys():
            keys = {"notebook_id": found.notebook["id"], "cell_id": assignment.graded[cell][0]}
            scores = dict.fromkeys(["auto_score", "manual_score", "extra_credit"])
            found.grades[cell] = self._add("grade", **keys, **scores, needs_manual_grade=1)
        for cell in assignment.commented.keys() - found.comments.keys():
            keys = {"notebook_id": found.notebook["id"], "cell_id": assignment.commented[cell]}
            found.comments[cell] = self._add(
                "comment", **keys, auto_comment=None, manual_comment=None
            )
        return found

    def remove_submission(self, student: str, activity: str) -> None:
        if found := self.submissions.pop((student, activity), None):
            for row in *found.grades.values(), *found.comments.values(), found.notebook, found.row:
                self._remove(row)

    def remove_student(self, student: str) -> None:
        """Unless some work of theirs is left, perhaps for an assignment that is not ours."""
        query = "SELECT 1 FROM submitted_assignment WHERE student_id = ?"
        if student in self.students and not self._connection.execute(query, (student,)).fetchone():
            self._remove(self.students.pop(student))

    def _rows(self, table: str) -> dict[str, Row]:
        cursor = self._connection.execute(f"SELECT *, '{table}' AS 'table' FROM {table}")
        columns = [column[0] for column in cursor.description]
        rows = (dict(zip(columns, values, strict=True)) for values in cursor)
        return {row["id"]: row for row in rows}

    def _add(self, table: str, **values: object) -> Row:
        row: Row = {"id": uuid.uuid4().hex} | values
        query = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
        self._connection.execute(query, tuple(row.values()))
        return row | {"table": table}

    def _remove(self, row: Row) -> None:
        self._connection.execute(f"DELETE FROM {row['table']} WHERE id = ?", (row["id"],))


@contextmanager
def open_gradebook(course: Course) -> Iterator[Gradebook]:
    """The gradebook for one transaction. formgrader's saves wait for it, so keep it short."""
    if not course.gradebook.exists():
        create_gradebook(course)
    if not course.gradebook.stat().st_size:
        raise CourseError(
            f"{course.gradebook} is empty: a copy may have failed. {GRADEBOOK_IF_DAMAGED}"
        )
    with connect(course.gradebook, GRADEBOOK_IF_DAMAGED) as connection:
        connection.execute("BEGIN IMMEDIATE")
        yield Gradebook(connection)
        connection.execute("COMMIT")


def points_on_offer(course: Course) -> dict[str, dict[str, float]]:
    """By activity and cell."""
    with open_gradebook(course) as book:
        return {name: assignment.maxima for name, assignment in book.assignments.items()}


def stored_time(moment: datetime | None) -> str | None:
    """As SQLAlchemy writes it. nbgrader compares these as text."""
    return moment.isoformat(" ", "microseconds") if moment else None
