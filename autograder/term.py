"""A course while one command works on it. Every command takes these same steps."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from autograder import migration
from autograder.course import Course
from autograder.course.files import digest, read_json, write_whole
from autograder.course.gradebook import open_gradebook
from autograder.course.progress import Progress
from autograder.course.roster import Student
from autograder.course.settings import TEMPLATE, load_settings, remember_timeout
from autograder.course.store import Store, back_up, open_store
from autograder.errors import CourseError
from autograder.grading.gradebook_sync import copy_entries, update_gradebook
from autograder.grading.hand_marks import Entry
from autograder.grading.record import Key, Record, grader_digest
from autograder.grading.results import ClassResults
from autograder.intake import attempt_history
from autograder.intake.collecting import collect
from autograder.intake.records import Attempt
from autograder.intake.submitted import take_in_submitted
from autograder.sandbox.hosts import Host
lazy from autograder.authoring.rebuild import Rebuilder
lazy from autograder.course.through_nbgrader import load_config
lazy from autograder.exams.worked_solutions import write_worked_solutions
lazy from autograder.grading.batch import mark_all
lazy from autograder.outputs.class_files import write_class_files


class Term:
    """An open course: rebuilt if its tasks changed, and with submitted/ taken in."""

    def __init__(self, course: Course, store: Store, progress: Progress) -> None:
        self.course, self.store, self.progress = course, store, progress
        self.settings = load_settings(course)
        self._last_known = len(store.all("attempt"))  # before this run takes any in
        self.built = self.rebuild()
        take_in_submitted(
            course, store, lambda items: collect(course.collected, *self._known(), items)
        )

    @cached_property
    def record(self) -> Record:
        """Read on first use, and again after any step that changes the tasks or the attempts."""
        with open_gradebook(self.course) as book:
            pass  # formgrader waits while it is open, and the rows that Record needs are read
        record = Record(self.course, self.store, self.settings, book)
        record.note_times_given(self._last_known)
        return record

    def rebuild(self) -> list[str]:
        """Rebuild the activities that changed, and return their names."""
        copy_entries(self.course, self.store, self.progress)
        built = Rebuilder(self.course, self.store, self.progress).run(self.settings.book)
        self._check_config()
        if built:
            copy_entries(self.course, self.store, self.progress)
        self._write_worked_solutions(built)
        self._forget_record()
        return built

    def take_in(self, download: Path) -> None:
        """Keep every attempt in a platform's zip or a folder, or none if that is stopped."""
        if not download.resolve().is_relative_to(self.course.collected.resolve()):
            attempt_history.keep(self.store, collect(download, *self._known()))
            self._forget_record()

    def set_times(self, times: dict[Key, datetime]) -> bool:
        """Keep the times that Moodle's worksheet gives, and say whether any was new.

        Each is the time of the last upload, which need not be the attempt that counts.
        """
        new: dict[str, datetime] = {}
        for key, time in times.items():
            uploads = self.record.histories[key].moodle_uploads
            if uploads and (found := self._time_of_last(uploads, time)):
                new[str(uploads[-1].number)] = found
        self.store.put_all("time", new)
        self._forget_record()
        return bool(new)

    def out_of_date(self) -> list[Attempt]:
        counted = (each.counted for each in self.record.histories.values())
        return [attempt for attempt in counted if self.record.marking(attempt) is None]

    @property
    def is_newly_upgraded(self) -> bool:
        return self.store.get("course", "graded by", grader_digest()) != grader_digest()

    def mark(self, host: Host, force: bool = False) -> int:
        """Mark what is out of date or the machine failed on, and return how many notebooks."""
        record = self.record
        waiting = [
            each.counted
            for each in record.histories.values()
            if force or (known := record.marking(each.counted)) is None or known.machine_failed
        ]
        if waiting:
            import autograder.outputs.class_files  # noqa: F401  (while the workers' libraries load)

            host.check()
            mark_all(record, waiting, host, self.progress)
        self.store.put("course", "graded by", grader_digest())
        return len(waiting)

    def results(self) -> ClassResults:
        """The class's results as they stand. The gradebook is brought into step with them."""
        return update_gradebook(self.record, [])

    def enter(self, entries: list[Entry]) -> ClassResults:
        """Set hand marks and comments on work that is graded, and give the results after."""
        return update_gradebook(self.record, entries)

    def write_outputs(self) -> ClassResults:
        """Write the feedback that changed, the report and grades.csv."""
        results = self.results()
        write_class_files(self.course, self.store, results, self.settings.checked, self.progress)
        return results

    def _time_of_last(self, uploads: list[Attempt], time: datetime) -> datetime | None:
        """The time that the last of these lacks, given a worksheet that may be older or newer."""
        last, aware = uploads[-1], self.settings.aware
        if last.time:
            return None  # A later time is that of an upload that has not been graded.
        downloaded_before = takewhile(lambda each: each.work == last.work, reversed(uploads))
        if known := next((each.time for each in downloaded_before if each.time), None):
            return known
        is_new = all(aware(each.time) < aware(time) for each in uploads if each.time)
        return time if is_new else None

    def _write_worked_solutions(self, built: list[str]) -> None:
        for exam, record in self.store.all("exam").items():
            for paper in record["versions"]:
                is_stale = (
                    paper in built or not (self.course.exams / exam / f"{paper}.html").exists()
                )
                if is_stale and (self.course.solutions / f"{paper}.md").exists():
                    write_worked_solutions(self.course, exam, paper)

    def _check_config(self) -> None:
        """nbgrader takes seconds to read its settings, so only a changed file is checked."""
        state = digest(self.course.config.read_bytes().hex())
        if self.store.get("course", "config") != state:
            load_config(self.course)
            self.store.put("course", "config", state)

    def _known(self) -> tuple[dict[str, Any], list[Student]]:
        releases = {name: read_json(self.course.release(name)) for name in self.course.activities()}
        return releases, attempt_history.stored_students(self.store)

    def _forget_record(self) -> None:
        self.__dict__.pop("record", None)


@contextmanager
def open_term(course: Course, progress: Progress, timeout: float | None = None) -> Iterator[Term]:
    """Open a course for one command, which has it alone. `timeout` is kept in its settings."""
    _check(course)
    lock = FileLock(course.root / ".lock")
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        progress.say("Another run is using this course. Waiting for it to finish ...")
        held = lock.acquire()
    with held:
        for path in course.store, course.settings:
            if not path.exists() and (copy := course.backups / path.name).exists():
                write_whole(path, copy.read_bytes())
                progress.say(f"{path.name} was missing, so its copy in backups/ is put back.")
        if not course.settings.exists():
            write_whole(course.settings, TEMPLATE.read_bytes())
        if timeout is not None and timeout != load_settings(course).timeout:
            remember_timeout(course, timeout)
        with open_store(course) as store:
            migration.migrate(course, store, progress)
            try:
                term = Term(course, store, progress)
                write_whole(course.backups / course.settings.name, course.settings.read_bytes())
                yield term
            finally:
                back_up(course, store)


def _check(course: Course) -> None:
    if not course.secret.is_file():
        raise CourseError(
            f"{course.root} is not a course: it has no {course.secret.name}. The course's folder "
            "comes first in each command, and `autograder new FOLDER` makes one."
        )
    if not course.secret.read_bytes().strip():
        raise CourseError(
            f"{course.secret} is empty, so anyone could work out the hidden tests. Put back your "
            "copy. If you have none, type a long random text in it: all work is then graded again "
            "on new hidden data, and your hand marks stay."
        )
    course.check_path()
