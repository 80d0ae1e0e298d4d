"""The class's results: each total, or why there is none yet."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import product

from autograder.course.gradebook import Gradebook
from autograder.course.names import plain_id, plain_name
from autograder.course.roster import Student
from autograder.grading import attention
from autograder.grading.lateness import Deadlines
from autograder.grading.record import Key, Record
from autograder.grading.results import (
    Activity,
    Assessment,
    Attention,
    ClassResults,
    Part,
    Result,
    Status,
)
from autograder.intake.attempt_history import History
from autograder.intake.collecting import commonly_begun
from autograder.intake.records import Completeness
from autograder.platforms import PLATFORMS

Marked = Mapping[Key, tuple[list[Part], list[Attention]]]


def class_results(record: Record, book: Gradebook, marked: Marked) -> ClassResults:
    """`marked` holds the parts of all work whose marking is up to date."""
    return _Totals(record, book, marked).results()


class _Totals:
    def __init__(self, record: Record, book: Gradebook, marked: Marked) -> None:
        self.record, self.book, self.marked = record, book, marked
        self.students = record.roster.members()
        self.papers: dict[tuple[str | None, str], str] = {}  # by person and exam
        self.absent = {exam: self._read_class_list(exam) for exam in record.exams}
        self.deadlines = Deadlines(record, book)
        self.problems = attention.open_problems(record)
        # An anonymous download gives new ids each time, so nobody is missing under one of those.
        self.people = {
            s.person
            for s in self.students.values()
            if s.platform in ("", "Moodle") or PLATFORMS[s.platform].lasting(s.key)
        }
        self.activities = dict(self._activities())

    def results(self) -> ClassResults:
        whole = ClassResults(self.students, self.activities, {})
        done: dict[Key, list[Key]] = defaultdict(list)  # by person and assessment
        for key in dict.fromkeys([*self.record.histories, *self._rows_with_no_work()]):
            done[self.students[key[0]].person, self.record.exam_of.get(key[1], key[1])].append(key)
        found: list[Result] = []
        people = dict.fromkeys(student.person for student in self.students.values())
        for person, (name, assessment) in product(people, whole.assessments.items()):
            paper = self.papers.get((person, name))
            if keys := done.get((person, name)):
                found += self._handed_in(keys, assessment, paper)
            else:
                found += self._not_handed_in(person, assessment, paper)

        checked = set(self.record.settings.checked)
        rows = [row for result in found for row in result.attention]
        rows += attention.class_rows(self.record, self.deadlines, self.problems, found)
        sat = {name for _, name in done}
        rows += [attention.absent_row(e, who) for e, who in self.absent.items() if who and e in sat]

        def is_shown(row: Attention) -> bool:
            return row.pending or row.code not in checked

        for each in found:
            shown = tuple(filter(is_shown, each.attention))
            whole.results[each.student.id, each.activity] = replace(each, attention=shown)
        whole.attention.extend(filter(is_shown, rows))
        return whole

    def _read_class_list(self, exam: str) -> list[str]:
        """Note who sits which paper, name students' folders, and return who else is on the list."""
        roster, seats, absent = self.record.roster, self.record.exams[exam].get("seats", []), []
        folders = {plain_id(s.key): s.id for s in roster.students.values() if not s.platform}
        namesakes = Counter(plain_name(name) for _, name, *_ in seats)
        for id, name, logins, paper in seats:
            ids = [folders.get(plain_id(each), each) for each in (id, *logins)] + [plain_id(id)]
            for student in filter(None, map(self.students.get, ids)):
                if student.is_folder:
                    self.students[student.id] = replace(student, name=name or student.name)
            by_id, by_name = next(filter(None, map(roster.find, ids)), []), roster.find(name)
            if not (by_id or by_name):
                absent.append(f"{name} ({id})" if name not in ("", id) else id)
            elif len(by_id or by_name) == 1 and (by_id or namesakes[plain_name(name)] == 1):
                self.papers[roster.person((by_id or by_name)[0]), exam] = paper
        return absent

    def _activities(self) -> Iterator[tuple[str, Activity]]:
        record = self.record
        listed = {name for text in record.settings.activities for name in record.named(text)}
        begun = Counter(
            record.exam_of.get(activity, activity)
            for (_, activity), history in record.histories.items()
            if history.counted.completeness >= Completeness.FRAGMENT
        )
        common = commonly_begun(begun, len(self.people))
        for name, about in record.about.items():
            due, exam = self.deadlines.due(name), record.exam_of.get(name)
            is_past_due = due is not None and not self.deadlines.is_ahead(due)
            is_set = name in listed if listed else (exam or name) in common or is_past_due
            out_of = sum(self.book.assignments[name].maxima.values())
            title, section = about.get("title", name), about.get("section")
            yield name, Activity(name, title, section, out_of, due, is_set, exam)

    def _rows_with_no_work(self) -> Iterator[Key]:
        """Marks that nbgrader gave to a notebook that had gone before we could take it in."""
        for key, submission in self.book.submissions.items():
            scores = (
                g[c] for g in submission.grades.values() for c in ("auto_score", "manual_score")
            )
            if key[0] in self.students and key[1] in self.activities and any(scores):
                yield key

    def _handed_in(self, keys: list[Key], of: Assessment, paper: str | None) -> list[Result]:
        results = [self._result(self.students[id], activity, of) for id, activity in keys]
        results = [each for each in results if each.status != Status.EXCUSED] or results[:1]
        return [_totalled(each, [*attention.paper_rows(each, results, paper)]) for each in results]

    def _not_handed_in(self, person: str, of: Assessment, paper: str | None) -> Iterator[Result]:
        names, activity = of.activities, self.activities.get(paper or "", of.versions[0])
        student = self.record.roster.id_for(person, names)
        result = Result(self.students[student.id], activity.name, Status.MISSING, activity.out_of)
        unread = [
            attention.problem_row(self.record, problem, activity.name, pending=True)
            for problem in self.problems.get(person, [])
            if problem.activity in names
            or (activity.is_set and names & set(problem.activities or names))
        ]
        if self.record.personal(student, "excused").keys() & names:
            yield replace(result, status=Status.EXCUSED)
        elif unread:
            yield replace(result, status=Status.PENDING, attention=tuple(unread))
        elif activity.is_set and person in self.people:
            due = self.deadlines.due_for(student, activity.name)
            yield replace(result, is_awaited=self.deadlines.is_ahead(due))

    def _result(self, student: Student, name: str, of: Assessment) -> Result:
        record, activity = self.record, self.activities[name]
        result = Result(student, name, Status.PENDING, activity.out_of)
        if history := record.histories.get((student.id, name)):
            result = self._with_work(result, history)
        theirs = self.problems.get(student.person, [])
        problems = [p for p in theirs if p.activities and of.activities.issuperset(p.activities)]
        notes = tuple(attention.notes(result, history, problems))
        if name in record.personal(student, "excused"):
            return replace(
                result, status=Status.EXCUSED, raw_points=None, notes=notes, attention=()
            )
        rows = (
            *result.attention,
            *attention.result_rows(record, result, activity, problems),
            *attention.on_time_rows(record, self.deadlines, result),
            *attention.no_time_rows(self.deadlines, result),
        )
        return replace(result, notes=notes, attention=rows)

    def _with_work(self, result: Result, history: History) -> Result:
        """The result with the attempt that counts, its parts, and any penalty."""
        student, attempt = result.student, history.counted
        parts, rows = self.marked.get((student.id, result.activity), ([], []))
        late = self.deadlines.lateness(student, attempt)
        raw = None
        if (student.id, result.activity) in self.marked and not any(row.pending for row in rows):
            raw = round(sum((part.points or 0) + part.extra_credit for part in parts), 6)
        if late and raw is not None:
            if (penalty := self.deadlines.penalty(student, late, raw, result.out_of)) is None:
                rows = [*rows, attention.unknown_penalty_row(result, late)]
            late = replace(late, penalty=penalty or 0)
        times = (each.time for each in (attempt, *history.attempts) if each.time)
        return replace(
            result,
            raw_points=raw,
            parts=tuple(parts),
            marking=self.record.marking(attempt),
            attempt=attempt,
            other_attempts=tuple(history.others),
            handed_in=attempt.time and self.deadlines.on_clock(attempt.time),
            last_upload=max(map(self.deadlines.on_clock, times), default=None),
            late=late,
            attention=tuple(rows),
        )


def _totalled(result: Result, more: list[Attention]) -> Result:
    """The one place where a total becomes a number."""
    if result.status == Status.EXCUSED:
        return result
    result = replace(result, attention=(*result.attention, *more))
    if result.reasons or result.raw_points is None:
        return replace(result, raw_points=None)
    points = max(0.0, result.raw_points - (result.late.penalty if result.late else 0))
    return replace(result, status=Status.MARKED, points=round(points, 6))
