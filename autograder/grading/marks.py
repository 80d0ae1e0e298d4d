"""What marking one notebook gives, as plain data that can be stored as JSON."""

from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Any

from depdata.checks import Outcome

__all__ = [
    "MARKING_VERSION",
    "Concern",
    "ConcernKind",
    "Marking",
    "OtherCell",
    "Outcome",
    "TaskMark",
]

# Raise this when the same work could earn other points, so that every course grades again.
MARKING_VERSION = 2


class ConcernKind(StrEnum):
    """Why a mark may not be fair."""

    MACHINE_FAILED = auto()
    OTHER_VERSION = auto()
    SAVED_PASS = auto()
    STOPPED = auto()
    MISSING_PACKAGE_OR_FILE = auto()
    SYNTAX_ERROR = auto()
    REDEFINED = auto()
    EQUALS_EVERYTHING = auto()
    NOTHING_ANSWERED = auto()
    RIGHT_BEFORE_UPGRADE = auto()


@dataclass(frozen=True)
class Concern:
    """A reason for the instructor to look: points lost to something other than a wrong method."""

    kind: ConcernKind
    test: str | None  # the grade_id of the cell whose points it bears on; None for all
    message: str


@dataclass(frozen=True)
class TaskMark:
    """The result of one test cell. Its message is written for the learner."""

    test: str  # the test cell's grade_id
    answer: str | None  # the answer cell's grade_id, which for our tasks is the function's name
    title: str
    points: float | None  # None when the outcome is MACHINE_FAILED or OTHER_VERSION
    out_of: float
    outcome: Outcome
    message: str
    code: str = ""  # the learner's cells that hold the answer
    errors: str = ""  # what those cells raised


@dataclass(frozen=True)
class OtherCell:
    """A cell that the learner added or changed. It has output only if an answer needed it."""

    kind: str  # "code" or "markdown"
    source: str
    printed: str = ""
    error: str = ""


@dataclass(frozen=True)
class Marking:
    """One notebook's marks, its text for a person to mark, and any reasons to look at it."""

    tasks: list[TaskMark]
    written: dict[str, str]  # by grade_id; empty text only if the learner wrote none anywhere
    concerns: list[Concern]
    other_cells: list[OtherCell]

    @property
    def machine_failed(self) -> bool:
        return any(task.outcome is Outcome.MACHINE_FAILED for task in self.tasks)

    def to_data(self) -> dict[str, Any]:
        lists = ["tasks", "concerns", "other_cells"]  # dataclasses.asdict is slow
        data = {name: [dict(vars(item)) for item in getattr(self, name)] for name in lists}
        return data | {"written": dict(self.written)}

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Marking:
        return cls(
            [TaskMark(**task | {"outcome": Outcome(task["outcome"])}) for task in data["tasks"]],
            dict(data["written"]),
            [Concern(**each | {"kind": ConcernKind(each["kind"])}) for each in data["concerns"]],
            [OtherCell(**cell) for cell in data["other_cells"]],
        )
