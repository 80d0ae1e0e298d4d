"""What intake hands on to the rest of the grader."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from enum import IntEnum

from autograder.course.files import digest
from autograder.course.roster import Student


class Completeness(IntEnum):
    """How much of a hand-in a notebook is. A lower one never displaces a higher, even if later."""

    UNTOUCHED = 0
    ASIDE = 1  # A function or two within work on another activity: perhaps only a helper.
    FRAGMENT = 2  # An answer or two in a notebook of their own.
    WORK = 3


@dataclass(frozen=True)
class Attempt:
    """One notebook that a student handed in for one activity. None is ever discarded."""

    number: int  # Rises through the course. settings.toml chooses an attempt by it.
    student: str  # The id that it came under, before any merging.
    activity: str
    work: str  # A digest of its cells, without their output.
    file: str  # Its name as submitted.
    file_digest: str = ""  # SHA-256 of the file as submitted.
    copy: str = ""  # The name under which the store holds the notebook.
    source: str = ""  # Where the file was.
    prefix: str = ""  # The platform takes feedback back under a name that starts like this.
    time: datetime | None = None  # With a zone from nbgrader; without, on the platform's clock.
    upload: float | None = None  # Canvas gives no time, but an id that rises with each upload.
    late: bool = False  # As the platform says.
    completeness: int = Completeness.WORK
    set_aside: str = ""  # Why another file of the same download was preferred.
    is_stray: bool = False  # It came in the platform's download for another activity.
    is_mended: bool = False  # The instructor edited it in submitted/.
    replaced: tuple[str, ...] = ()  # Digests of attempts that release 847787b did not keep.

    @property
    def marking_name(self) -> str:
        """What the store calls its marking. Equal notebooks share one."""
        return f"{self.activity}/{self.copy}"


@dataclass(frozen=True)
class Problem:
    """A file that could not be used, and may have cost a student marks."""

    student: str | None
    activity: str | None
    file: str
    cause: str
    file_digest: str = ""
    source: str = ""  # The download.
    batch: tuple[str, ...] = ()  # The activities of that download.
    after: int = 0  # An attempt with a higher number settles it.

    @property
    def activities(self) -> tuple[str, ...]:
        """Those that it may have been meant for. Empty if it could be any."""
        return (self.activity,) if self.activity else self.batch

    @property
    def code(self) -> str:
        """Under `checked` in settings.toml, this says that no readable copy will come."""
        return digest(self.file, self.cause, self.file_digest)[:6]


@dataclass
class Intake:
    """What one download holds. Its attempts have no numbers until they are kept."""

    source: str
    attempts: list[Attempt] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    students: dict[str, Student] = field(default_factory=dict)
    notebooks: dict[str, bytes] = field(default_factory=dict)  # compressed, by `Attempt.copy`
    folders: Collection[str] = ()  # If only some of submitted/ was read: each STUDENT/ACTIVITY.


class Unreadable(Exception):
    """One file cannot be used. The message is the cause, as the instructor will read it."""
