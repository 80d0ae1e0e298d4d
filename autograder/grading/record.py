"""All that a course knows of its class, read once: who, which attempts count, how they marked."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from functools import cache
from pathlib import Path

import depdata
from autograder.course import Course
from autograder.course.files import code_digest, digest, read_json
from autograder.course.gradebook import Gradebook
from autograder.course.labels import meant_exactly_by
from autograder.course.roster import Register, Roster, Student
from autograder.course.rubric import Rubric
from autograder.course.settings import Settings
from autograder.course.store import Store
from autograder.errors import CourseError
from autograder.grading.marks import MARKING_VERSION, Concern, ConcernKind, Marking, Outcome
from autograder.intake import attempt_history
from autograder.intake.attempt_history import History
from autograder.intake.records import Attempt

Key = tuple[str, str]  # a student and an activity


@cache
def grader_digest() -> str:
    """Of the code that marks, its limits included, so that an upgrade marks everything again."""
    here = Path(__file__).parent
    checks = Path(depdata.__file__).with_name("checks")
    return digest(MARKING_VERSION, code_digest(here, here.with_name("sandbox"), checks))


class Record:
    """The students, their attempts and the stored markings, as they were when this was made."""

    def __init__(self, course: Course, store: Store, settings: Settings, book: Gradebook) -> None:
        self.course, self.store, self.settings = course, store, settings
        self.about = {
            name: read_json(course.release(name))["metadata"].get("depdata", {})
            for name in course.activities()
            if name in book.assignments
        }
        self.exams = store.all("exam")
        self.exam_of = {name: exam for exam, e in self.exams.items() for name in e["versions"]}
        for entry in settings.students.values():  # a slip is named before its student hands in
            for text in *entry.extension, *entry.excused, *entry.attempt, *entry.handed_in:
                self.named(text)
        self.attempts = [
            a for a in attempt_history.stored_attempts(store) if a.activity in self.about
        ]
        self.problems = list(attempt_history.stored_problems(store).values())
        self.roster = self._read_roster(book)

        own: dict[Key, list[Attempt]] = defaultdict(list)
        times = store.all("time")
        for attempt in self.attempts:
            if owner := self.roster.owner(attempt.student, attempt.activity):
                if time := times.get(str(attempt.number)):
                    attempt = replace(attempt, time=datetime.fromisoformat(time))
                earlier = own[owner.id, attempt.activity]
                if attempt.is_mended and attempt.prefix and not attempt.time:  # as from Moodle
                    same = [a for a in earlier if a.prefix == attempt.prefix] or [attempt]
                    mended = attempt_history.history_of(same, settings.aware).counted
                    attempt = replace(attempt, time=mended.time)
                earlier.append(attempt)
        self.histories = {key: self._history(key, attempts) for key, attempts in own.items()}
        self._rubrics: dict[str, Rubric] = {}
        self._markings = store.all("marking")

    def rubric(self, activity: str) -> Rubric:
        if activity not in self._rubrics:
            self._rubrics[activity] = Rubric.load(self.course, activity)
        return self._rubrics[activity]

    def marking(self, attempt: Attempt) -> Marking | None:
        """The one rule for "out of date": None unless this work was marked as it would be now."""
        kept = self._markings.get(attempt.marking_name)
        if not kept or kept["by"] != [grader_digest(), self.rubric(attempt.activity).digest]:
            return None
        if "decoded" not in kept:  # each is asked for several times in a run
            kept["decoded"] = Marking.from_data(kept["marking"])
        marking: Marking = kept["decoded"]
        if self.settings.timeout == kept["seconds"]:
            return marking
        # More time changes nothing for work that is right, or wrong for a plain reason.
        had_time = not marking.concerns and all(t.outcome != Outcome.STOPPED for t in marking.tasks)
        return marking if had_time and self.settings.timeout > kept["seconds"] else None

    def keep_markings(self, markings: list[tuple[Attempt, Marking]]) -> None:
        with self.store.transaction():
            new = {
                attempt.marking_name: {
                    "by": [grader_digest(), self.rubric(attempt.activity).digest],
                    "seconds": self.settings.timeout,
                    "marking": self._with_losses(attempt.marking_name, marking).to_data(),
                }
                for attempt, marking in markings
            }
            self.store.put_all("marking", new)
        self._markings |= new

    def _with_losses(self, name: str, marking: Marking) -> Marking:
        """An upgrade brings newer libraries, which may refuse an answer that was right."""
        right = set(self.store.get("right before", name, []))
        if (old := self._markings.get(name)) and old["by"][0] != grader_digest():
            right |= {t["test"] for t in old["marking"]["tasks"] if t["outcome"] == Outcome.RIGHT}
        if not right:
            return marking
        lost = [t for t in marking.tasks if t.test in right and t.outcome is not Outcome.RIGHT]
        if not lost:
            self.store.delete("right before", name)
            return marking
        self.store.put("right before", name, [task.test for task in lost])
        scored = [task for task in lost if task.points is not None]  # the rest have their reasons
        what = "was marked right before the grader was upgraded, and now is not."
        kind = ConcernKind.RIGHT_BEFORE_UPGRADE
        added = [Concern(kind, t.test, f"{t.answer or t.test} {what}") for t in scored]
        return replace(marking, concerns=[*marking.concerns, *added])

    def named(self, text: str) -> list[str]:
        """The activities that a name in settings.toml means: 5.1, activity_5_1, or an exam's."""
        if text in self.exams:
            return list(self.exams[text]["versions"])
        found = [a for a in self.about if a.casefold() == text.casefold()]
        if found := found or meant_exactly_by(text, self.about):
            return found
        raise CourseError(
            f'{self.course.settings} names "{text}", which is not an activity of this course. '
            f"They are: {', '.join(self.about)}."
        )

    def by_activity[Value](self, table: Mapping[str, Value]) -> dict[str, Value]:
        """A line for one paper or activity overrides a line for its exam or range."""
        broadest_first = sorted(table, key=lambda text: -len(self.named(text)))
        return {name: table[text] for text in broadest_first for name in self.named(text)}

    def personal(self, student: Student, setting: str) -> dict:
        """One of a student's own settings, by activity."""
        tables = (getattr(entry, setting) for entry in self.roster.settings_of(student))
        found: dict = {}
        for table in tables:
            own: dict = self.by_activity(dict.fromkeys(table) if isinstance(table, list) else table)
            if setting == "extension":  # a merged student may have two
                own = {a: max(d, found.get(a, d), key=self.settings.aware) for a, d in own.items()}
            found |= own
        return found

    def note_times_given(self, last_known: int) -> None:
        """Remember the work that each new `handed_in` is about, since the line does not say.

        That is not known if the work came in this run, after attempt number `last_known`.
        """
        stored = self.store.all("handed in")
        for (id, _), history in self.histories.items():
            name = self._time_given(self.roster.students[id], history)
            if name and stored.pop(name, None) is None:
                work = history.counted.work
                is_known = any(a.work == work and a.number <= last_known for a in history.attempts)
                self.store.put("handed in", name, work if is_known else "")
        # A line that was in doubt and has been deleted can be written again.
        self.store.delete("handed in", *(name for name, work in stored.items() if not work))

    def work_given_time(self, student: Student, history: History) -> str:
        """The work that counted when its `handed_in` was written. Empty if that is not known."""
        return self.store.get("handed in", self._time_given(student, history), "")

    def _time_given(self, student: Student, history: History) -> str:
        """A `handed_in`'s name in the store. An attempt's number outlasts a change of name."""
        time = self.personal(student, "handed_in").get(history.counted.activity)
        return f"{history.attempts[0].number}/{time}" if time else ""

    def _read_roster(self, book: Gradebook) -> Roster:
        handed_in: dict[str, dict[str | None, bool]] = defaultdict(dict)
        for attempt in sorted(self.attempts, key=lambda each: not each.is_stray):
            handed_in[attempt.student][attempt.activity] = not attempt.is_stray
        for problem in self.problems:
            handed_in[problem.student or ""].setdefault(problem.activity, bool(problem.activity))
        students = list(self._students(book))
        roster = Roster(students, handed_in, self.settings.students)
        # A wrongly named student's right name may be one that has handed nothing in.
        targets = [entry.same_as for entry in self.settings.students.values() if entry.same_as]
        if new := [name for name in targets if not roster.find(name)]:
            register = Register(students)
            attempt_history.keep_students(
                self.store, [register.enrol(name, "", name) for name in new]
            )
            self.store.put_all("renamed", {register.enrol(n, "", n).id: True for n in new})
            roster = Roster(self._students(book), handed_in, self.settings.students)
        # Once the line that named them is gone, such a student is gone too.
        meant = {person for name in targets for person in roster.find(name)}
        roster.remove(self.store.all("renamed").keys() - meant - handed_in.keys())
        return roster

    def _students(self, book: Gradebook) -> Iterator[Student]:
        """Those who have handed something in, and any class list that nbgrader was given."""
        ours = {student.id: student for student in attempt_history.stored_students(self.store)}
        for id in [*ours, *sorted(book.students.keys() - ours.keys())]:
            student = ours.get(id, Student(id, id, key=id))
            row = book.students.get(id, {"last_name": student.name})
            first, last, email = (row.get(c) or "" for c in ("first_name", "last_name", "email"))
            name = student.name if student.platform else f"{first} {last}".strip() or student.name
            yield replace(student, name=name, first_name=first, last_name=last, email=email)

    def _history(self, key: Key, attempts: list[Attempt]) -> History:
        student, activity = self.roster.students[key[0]], key[1]
        number = self.personal(student, "attempt").get(activity)
        chosen = next((attempt for attempt in attempts if attempt.number == number), None)
        if number is not None and chosen is None:
            listed = ", ".join(f"{attempt.number} ({attempt.file})" for attempt in attempts)
            raise CourseError(
                f"{self.course.settings} chooses attempt {number} for {student.name}, whose "
                f"attempts at {activity} are: {listed}."
            )
        found = attempt_history.history_of(attempts, self.settings.aware, chosen)
        if time := self.personal(student, "handed_in").get(activity):
            return replace(found, counted=replace(found.counted, time=time))
        return found
