"""A class's results as plain objects. The report, feedback and grade files show only these."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from autograder.course.files import digest
from autograder.course.labels import short_label
from autograder.course.roster import Student
from autograder.grading.marks import Marking, TaskMark
from autograder.intake.records import Attempt


class Cause(StrEnum):
    """Why a mark is pending, or why a row asks for attention."""

    OUT_OF_DATE = "out of date"
    UNMARKED = "written answer to mark"
    ABOVE_MAXIMUM = "hand mark out of range"
    STALE_HAND_MARK = "hand mark to confirm"
    HELD = "mark in doubt"
    OTHER_VERSION = "another version of the task"
    MACHINE_FAILED = "the machine failed"
    UNREADABLE = "unreadable file"
    WHOSE = "whose work is it"
    LATE = "late"
    STRAY = "in another assignment"
    STALE_COMMENT = "comment on earlier work"
    IGNORED_ATTEMPT = "attempt ignored"
    WRONG_PAPER = "another exam paper"
    ABSENT = "no exam paper"
    MARKING = "lost points to look at"
    ALIKE = "work that is alike"
    SETTINGS = "settings"


@dataclass(frozen=True)
class Attention:
    """Something for the instructor to look at, and the way to settle it."""

    cause: Cause
    student: str | None
    activity: str | None
    what: str
    remedy: str
    task: str | None = None  # a cell's grade_id
    pending: bool = False  # whether the student's total waits for it
    about: str = ""  # the work that it concerns, so that new work brings a checked row back

    @property
    def code(self) -> str:
        """Under `checked` in settings.toml, this clears a row that holds no mark back."""
        if self.cause is Cause.UNREADABLE:
            return self.about  # the file's own code, whichever results it bears on
        return digest(self.cause, self.student, self.activity, self.what, self.about)[:6]


class Status(StrEnum):
    """Only a result that is MARKED has points."""

    MARKED = "marked"
    PENDING = "pending"
    EXCUSED = "excused"
    MISSING = "missing"


@dataclass(frozen=True)
class Part:
    """One cell that earns points or takes a comment: a task's test, or a written answer."""

    name: str  # its grade_id
    title: str
    out_of: float
    points: float | None  # without extra credit; None while it is pending
    automatic: float | None = None
    by_hand: float | None = None  # as entered, even if it is held back
    extra_credit: float = 0
    comment: str = ""  # on this task or its answer cell, and only if made on this answer
    task: TaskMark | None = field(default=None, repr=False)  # the grader's verdict, unless written
    text: str = ""  # a written answer's prose
    answer_digest: str = ""

    @property
    def is_written(self) -> bool:
        return self.task is None


@dataclass(frozen=True)
class Lateness:
    """How late some work came, and what that costs."""

    due: datetime | None  # with any extension, on the same clock as `Result.handed_in`
    seconds: float | None  # None where the platform says "late" and gives no time
    penalty: float = 0  # the points taken off; 0 while the total is pending
    days: int = 0  # that were begun, where the time is known
    lacks_due: bool = False  # the platform says "late", and the time has no date to be set against


@dataclass(frozen=True)
class Result:
    """One student's result in one activity. `points` is a number only if all of it is known."""

    student: Student
    activity: str
    status: Status
    out_of: float
    points: float | None = None  # after the penalty; None unless the status is MARKED
    raw_points: float | None = None  # before it
    parts: tuple[Part, ...] = ()
    marking: Marking | None = None  # None if there is no work, or its marking is out of date
    attempt: Attempt | None = None  # the one that counts
    other_attempts: tuple[Attempt, ...] = ()  # different work that does not count, oldest first
    handed_in: datetime | None = None
    last_upload: datetime | None = None  # the latest time of any attempt, on the same clock
    late: Lateness | None = None
    is_awaited: bool = False  # it is missing, but the student's due date has not passed
    notes: tuple[str, ...] = ()  # for student and instructor: which file counted, any penalty
    attention: tuple[Attention, ...] = ()

    @property
    def reasons(self) -> list[Attention]:
        """Why it is pending."""
        return [row for row in self.attention if row.pending]


@dataclass(frozen=True)
class Activity:
    """One notebook that the course offers."""

    name: str
    title: str
    section: str | None  # of the book
    out_of: float
    due: datetime | None
    is_set: bool  # if not, it lowers no total and nobody is missing from it
    exam: str | None = None  # the exam of which it is one version


@dataclass(frozen=True)
class Assessment:
    """What gets one mark in a gradebook: an activity, or an exam in all its versions."""

    name: str
    versions: tuple[Activity, ...]

    @property
    def title(self) -> str:
        """A heading for its column, such as "Activity 5.1"."""
        short = short_label(self.name)
        return self.name if short == self.name else f"Activity {short}"

    @property
    def activities(self) -> set[str]:
        return {version.name for version in self.versions}

    @property
    def out_of(self) -> float:
        return max(version.out_of for version in self.versions)

    @property
    def is_set(self) -> bool:
        return any(version.is_set for version in self.versions)

    def counting(self, results: Iterable[Result]) -> list[Result]:
        """Of one person's results, the one that stands. Two are a doubt, and none is no work."""
        activities = self.activities
        own = [result for result in results if result.activity in activities]
        work = [result for result in own if result.status in (Status.MARKED, Status.PENDING)]
        return work or [result for result in own if result.status is Status.EXCUSED][:1]


@dataclass(frozen=True)
class ClassResults:
    """Everything that is known of a class. Removed and merged students are not in it."""

    students: dict[str, Student]  # by id, in order of name
    activities: dict[str, Activity]
    # By student and activity. There is none where nothing was expected and nothing came.
    results: dict[tuple[str, str], Result]
    attention: list[Attention] = field(default_factory=list)  # every result's rows, and the rest

    @property
    def assessments(self) -> dict[str, Assessment]:
        """By name, in order."""
        versions = defaultdict(list)
        for activity in self.activities.values():
            versions[activity.exam or activity.name].append(activity)
        return {name: Assessment(name, tuple(each)) for name, each in versions.items()}


@dataclass(frozen=True)
class Graded:
    """What `grade` did, and how the class now stands."""

    count: int  # of notebooks that were new or out of date
    results: ClassResults
