"""When work was due, how late it came, and what that costs."""

import math
import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import cached_property

from autograder.course.gradebook import Gradebook
from autograder.course.roster import Student
from autograder.grading.record import Record
from autograder.grading.results import Lateness
from autograder.intake.records import Attempt
lazy from autograder.course.through_nbgrader import late_plugin


class Deadlines:
    """Where settings.toml is silent, formgrader's dates and nbgrader's rule hold."""

    def __init__(self, record: Record, book: Gradebook) -> None:
        self._record, self._book = record, book
        self._settings = record.settings
        self._rule = record.settings.late
        self.dates = record.by_activity(record.settings.due)
        self.has_own_rule = bool(self._rule.percent or self._rule.percent_a_day)
        config = record.course.config.read_text("utf-8", "replace")
        self._has_plugin = bool(re.search(r"^[^#\n]*(Late|load_subconfig)", config, re.M))
        self.has_rule = self.has_own_rule or self._has_plugin

    def due(self, activity: str) -> datetime | None:
        """The class's due date, if it has one."""
        return self.dates.get(activity) or self._book.assignments[activity].due

    def due_for(self, student: Student, activity: str, in_utc: bool = False) -> datetime | None:
        """The later of the class's date and the student's extension, which it may have passed.

        formgrader keeps no zone: its date is on the course's clock, unless `in_utc`.
        """
        own = self._record.personal(student, "extension").get(activity)
        dates = [own, self.dates.get(activity)]
        submission = self._book.submissions.get((student.id, activity))
        granted = submission.extension if submission else timedelta()
        if (due := self._book.assignments[activity].due) and (
            granted or activity not in self.dates
        ):
            dates.append((due + granted).replace(tzinfo=UTC if in_utc else None))
        return max((self._settings.aware(due) for due in dates if due), default=None)

    def is_extended(self, student: Student, activity: str) -> bool:
        """Whether the student has longer than the class."""
        own, due = self.due_for(student, activity), self.due(activity)
        return own is not None and (due is None or own > self._settings.aware(due))

    def is_ahead(self, due: datetime | None) -> bool:
        """Whether there is a due date, and it has yet to pass."""
        return due is not None and self._settings.aware(due) > datetime.now(UTC)

    def lateness(self, student: Student, attempt: Attempt) -> Lateness | None:
        """None if the work was on time, or if nothing says that it was not."""
        activity, time = attempt.activity, attempt.time
        if time is None:
            is_late = attempt.late and not self.is_extended(student, activity)
            return Lateness(self.due(activity), None) if is_late else None
        if (due := self.due_for(student, activity, in_utc=bool(time.tzinfo))) is None:
            return Lateness(None, None, lacks_due=True) if attempt.late and self.has_rule else None
        seconds = self._settings.aware(time).timestamp() - due.timestamp()
        is_late = seconds > 60 * self._rule.grace_minutes
        # By the clock on the wall, so that the end of summer time adds no day.
        days = max(1, math.ceil((self.on_clock(time) - self.on_clock(due)) / timedelta(days=1)))
        return Lateness(self.on_clock(due), seconds, days=days) if is_late else None

    def penalty(
        self, student: Student, late: Lateness, points: float, out_of: float
    ) -> float | None:
        """The points to take off. None if that depends on a time that nobody has given."""
        if late.lacks_due:
            return None
        if self.has_own_rule:
            if late.seconds is None and self._rule.percent_a_day:
                return None
            penalty = out_of * (self._rule.percent + late.days * self._rule.percent_a_day) / 100
        elif self._has_plugin and late.seconds:
            penalty = self._plugin(student.id, points, late.seconds) or 0
        else:
            return 0
        return round(max(0.0, min(penalty, points)), 6)

    def on_clock(self, time: datetime) -> datetime:
        """As the class's own clock showed it."""
        return self._settings.aware(time).astimezone(self._settings.zone).replace(tzinfo=None)

    @cached_property
    def _plugin(self) -> Callable[[str, float, float], float | None]:
        return late_plugin(self._record.course)
