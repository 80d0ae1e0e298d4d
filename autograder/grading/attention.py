"""What to tell the instructor and the student about attempts, files, dates and names.

No row is stored. Each follows from the record as it stands, so it goes once its cause has.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from pathlib import Path

from autograder.course.roster import Student
from autograder.grading.lateness import Deadlines
from autograder.grading.record import Record
from autograder.grading.results import Activity, Attention, Cause, Lateness, Result, Status
from autograder.intake.attempt_history import History, Objection
from autograder.intake.records import Attempt, Completeness, Problem
from autograder.platforms.moodle import is_moodles

_NAMES_SHOWN = 10
_TIME = "%H:%M on %d %b %Y"


def open_problems(record: Record) -> dict[str | None, list[Problem]]:
    """By person, those that neither later work nor the instructor has settled."""
    later: dict[str, list[Attempt]] = defaultdict(list)
    for (id, _), history in record.histories.items():
        later[record.roster.students[id].person] += history.attempts
    files = {attempt.file_digest for attempt in record.attempts if attempt.file_digest}
    found: dict[str | None, list[Problem]] = defaultdict(list)
    for problem in record.problems:
        owner = record.roster.owner(problem.student) if problem.student else None
        person = owner.person if owner else None
        is_settled = (
            (problem.student and not owner)
            or problem.file_digest in files
            or problem.code in record.settings.checked
            or any(
                attempt.number > problem.after
                and attempt.activity in (problem.activities or [attempt.activity])
                for attempt in later.get(person or "", [])
            )
        )
        if not is_settled:
            found[person].append(problem)
    return found


def problem_row(record: Record, problem: Problem, activity: str | None, pending: bool) -> Attention:
    """The row for a file that could not be used."""
    owner = record.roster.owner(problem.student, activity) if problem.student else None
    what, id = f"{problem.file}: {problem.cause}", owner.id if owner else None
    remedy = (
        f"Put a readable copy in late/{id or 'STUDENT_ID'}/, and grade the folder late. "
        f'If none will come, add "{problem.code}" to `checked` in settings.toml.'
    )
    return Attention(Cause.UNREADABLE, id, activity, what, remedy, None, pending, problem.code)


def notes(result: Result, history: History | None, problems: list[Problem]) -> Iterator[str]:
    """Which file counted, and any penalty. The student reads these too."""
    if history is None:
        return
    counted, late = history.counted, result.late
    if history.others or problems:
        chosen = ", as the instructor chose" if history.is_chosen else ""
        yield f"Attempt {_attempt(counted)} counts{chosen}."
    for other in history.others:
        why = other.set_aside or history.objections.get(other.number)
        fate = f"does not count, as {why}" if why else "was replaced"
        yield f"Attempt {_attempt(other)} {'does not count' if history.is_chosen else fate}."
    for problem in problems:
        yield f"{problem.file} could not be used. {problem.cause}"
    if counted.is_mended:
        yield "The instructor mended the notebook before it was graded."
    for alias in result.student.aliases:
        if alias.id == counted.student:
            how = "under the name" if alias.platform else "in a folder named"
            yield f"It was handed in {how} {alias.name}."
    if late:
        when = "The platform marks it as late"
        if late.seconds and result.handed_in and late.due:
            when = f"It came late, at {result.handed_in:{_TIME}}. It was due at {late.due:{_TIME}}"
        yield f"{when}."
        if late.penalty:
            yield f"The penalty takes off {late.penalty:g} of its {result.raw_points:g} points."


def _attempt(attempt: Attempt) -> str:
    return f"{attempt.number} ({attempt.file})"


def result_rows(
    record: Record, result: Result, activity: Activity, problems: list[Problem]
) -> Iterator[Attention]:
    """The rows on whether this result's work is graded, whose it is, and which file counted."""
    student, name = result.student, activity.name
    row = partial(Attention, student=student.id, activity=name)
    if (history := record.histories.get((student.id, name))) is None:
        what = "The gradebook has marks for it, but there is no notebook to check them against."
        remedy = f"Put the notebook in submitted/{student.id}/{name}/, and grade again."
        yield row(Cause.OUT_OF_DATE, what=what, remedy=remedy, pending=True)
        return
    counted = history.counted
    if result.marking is None:
        what = "The work is new, or it or its tasks have changed since it was graded."
        remedy = "Run `autograder grade COURSE`."
        yield row(Cause.OUT_OF_DATE, what=what, remedy=remedy, pending=True)
    for id, people in record.roster.doubts.items():
        if (id, name) in record.histories and student.person in (id, *people):
            folder = record.roster.students[id].key
            what = f"The folder {folder} could be the work of {' or '.join(people)}."
            remedy = f"To say whose it is, {to_merge(id, people[0])}"
            yield row(Cause.WHOSE, what=what, remedy=remedy, pending=True)
    for problem in problems:
        # An untouched copy beside a file that cannot be read is no evidence of a zero.
        found = problem_row(record, problem, name, counted.completeness < Completeness.FRAGMENT)
        yield replace(found, what=f"{found.what} {counted.file} was graded instead.")
    if history.is_chosen:
        return
    if rivals := _may_have_given_time(record, student, history):
        what = f"Your handed_in may be meant for attempt {_attempt(rivals[-1])}, and not for "
        what += f"attempt {_attempt(counted)}, which replaced it."
        remedy = f"If it is for the later one, say so. {_choose(student, counted)} "
        remedy += "If not, choose the earlier one in that way, or delete handed_in."
        yield row(Cause.LATE, what=what, remedy=remedy, pending=True)
    if counted.is_stray and not counted.time and (activity.is_set or history.others):
        what = "It came in the download of another assignment, so it may be late."
        remedy = _choose(student, history.others[-1]) if history.others else _give_time(result)
        yield row(Cause.STRAY, what=what, remedy=remedy, about=counted.work)
    for other in history.undone[-1:]:  # as a synced drive may do
        what = f"Earlier work was put back in submitted/, in place of attempt {_attempt(other)}."
        yield row(Cause.IGNORED_ATTEMPT, what=what, remedy=_choose(student, other))
    back = history.gone_back_to
    for other in (back if back and back.work == each.work else each for each in history.others):
        why = history.objections.get(other.number)
        if why and why != Objection.OLDER and other.number > counted.number:
            what = f"Attempt {_attempt(other)} came later, but {why}. So the work before it counts."
            yield row(Cause.IGNORED_ATTEMPT, what=what, remedy=_choose(student, other))


def _may_have_given_time(record: Record, student: Student, history: History) -> list[Attempt]:
    """The replaced attempts that a `handed_in` could be about, since it does not say which."""
    counted, aware = history.counted, record.settings.aware
    if not (given := record.personal(student, "handed_in").get(counted.activity)):
        return []
    own = next(each for each in history.attempts if each.number == counted.number)
    same = history.same_hand_in
    if record.work_given_time(student, history) in same:
        return []

    def needs_it(other: Attempt) -> bool:
        if other.work in same or other.is_mended:
            return False
        if other.time:
            return other.time != own.time and aware(other.time) > aware(given)
        return not other.set_aside and (other.late or not other.upload)

    return [a for a in history.others if a.completeness >= counted.completeness and needs_it(a)]


def on_time_rows(record: Record, deadlines: Deadlines, result: Result) -> Iterator[Attention]:
    """The row for late work that has replaced work which was on time, and may be penalised."""
    student, late, counted = result.student, result.late, result.attempt
    if not (late and counted):
        return
    if (history := record.histories[student.id, result.activity]).is_chosen:
        return
    on_time = [
        other
        for other in history.others
        if other.work not in history.same_hand_in
        and other.completeness >= counted.completeness
        and not deadlines.lateness(student, other)
    ]
    if on_time and (late.penalty or deadlines.has_rule and result.raw_points is None):
        earned = ""
        if marking := record.marking(on_time[-1]):
            earned = f", and its tests earned {sum(t.points or 0 for t in marking.tasks):g}"
        cost = f"a penalty of {late.penalty:g}" if late.penalty else "its penalty"
        what = f"The late attempt {_attempt(counted)} counts, with {cost}. "
        when = "was on time" if on_time[-1].time or on_time[-1].upload else "has no hand-in time"
        what += f"Attempt {_attempt(on_time[-1])} {when}{earned}."
        remedy = _choose(student, on_time[-1])
        yield Attention(Cause.LATE, student.id, result.activity, what, remedy)


def no_time_rows(deadlines: Deadlines, result: Result) -> Iterator[Attention]:
    """The rows for work that has no time and no penalty, although something says it is late."""
    student, counted = result.student, result.attempt
    if not (counted and deadlines.has_rule) or counted.time:
        return
    row = partial(Attention, Cause.LATE, student.id, result.activity, about=counted.work)
    if counted.late and deadlines.is_extended(student, result.activity):
        what = "The platform marks it as late but gives no time. No penalty was taken, "
        what += "as the student has an extension, but the work may have come after that too."
        yield row(what, _give_time(result))
    earlier = [a for a in result.other_attempts if a.number < counted.number and is_moodles(a.file)]
    if is_moodles(counted.file) and any(deadlines.lateness(student, each) for each in earlier):
        what = "It replaces work that was late, and has no time of its own yet."
        remedy = "Export with a new grading worksheet, which may have it. If that is no later than "
        remedy += f"the one that you last used, read the time in it. {_give_time(result)}"
        yield row(what, remedy, pending=True)


def unknown_penalty_row(result: Result, late: Lateness) -> Attention:
    """The row for work whose penalty cannot be worked out."""
    what = "The platform marks it as late but gives no time, and your penalty is by the day."
    remedy = _give_time(result)
    give_due = f"Give {result.activity} a due date under [due] in settings.toml."
    if late.lacks_due:
        what, remedy = "The platform marks it as late, but there is no due date.", give_due
    elif not late.due:
        remedy = f"{give_due} {remedy}"
    return Attention(Cause.LATE, result.student.id, result.activity, what, remedy, pending=True)


def to_merge(student: str, other: str) -> str:
    """How to make one student's work another's, as the end of a sentence."""
    return _to_settle(student, f'same_as = "{other}"')


def _choose(student: Student, attempt: Attempt) -> str:
    line = f'attempt = {{ "{attempt.activity}" = {attempt.number} }}'
    return f"To count attempt {attempt.number}, {_to_settle(student.id, line)}"


def _give_time(result: Result) -> str:
    line = f'handed_in = {{ "{result.activity}" = "YYYY-MM-DD HH:MM" }}'
    return f"To give the time, {_to_settle(result.student.id, line)}"


def _to_settle(student: str, line: str) -> str:
    return f'put `{line}` under `[students."{student}"]` in settings.toml.'


def paper_rows(result: Result, sat: list[Result], assigned: str | None) -> Iterator[Attention]:
    """`sat` holds this student's results in all the versions of one exam."""
    row = partial(Attention, Cause.WRONG_PAPER, result.student.id, result.activity)
    if len(sat) > 1:
        what = f"More than one version was handed in: {', '.join(each.activity for each in sat)}."
        how = _to_settle(result.student.id, f'excused = ["{result.activity}"]')
        yield row(what, f"To leave this one out, {how}", pending=True)
    elif assigned and assigned != result.activity:
        what = f"The student was assigned {assigned}, and handed in {result.activity}."
        yield row(what, "The version that was handed in is marked. Ask the student why.")


def absent_row(exam: str, names: list[str]) -> Attention:
    """The row for those on an exam's class list of whom the course knows nothing."""
    what = f"On the class list of {exam}, but nothing has come from: {_first_few(names)}."
    remedy = "Ask for their work. If it came under another name, give that name a `same_as`."
    return Attention(Cause.ABSENT, None, None, what, remedy)


def _first_few(names: list[str]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN} more" if names[_NAMES_SHOWN:] else ""
    return ", ".join(names[:_NAMES_SHOWN]) + more


def class_rows(
    record: Record,
    deadlines: Deadlines,
    problems: dict[str | None, list[Problem]],
    results: list[Result],
) -> Iterator[Attention]:
    """The rows that belong to no one result."""
    told = {(row.student, row.about) for each in results for row in each.attention}
    for problem in (problem for some in problems.values() for problem in some):
        row = problem_row(record, problem, problem.activity, pending=False)
        if (row.student, row.about) not in told:
            yield row
    for name in record.roster.unknown_names:
        what = f'settings.toml names "{name}", but no student has that id or name.'
        remedy = "Correct the name, unless this student has yet to hand anything in."
        yield Attention(Cause.SETTINGS, None, None, what, remedy)
    yield from _unknown_folders(record, results)

    untimed = defaultdict(list)
    for each in results if deadlines.has_rule else ():
        if each.attempt and not each.attempt.time and each.status != Status.EXCUSED:
            is_known = bool(each.attempt.upload)
            if each.attempt.late:  # with an extension, it has a row of its own
                is_known = deadlines.has_own_rule or not each.late
            if not is_known and deadlines.due_for(each.student, each.activity):
                untimed[each.activity].append(each.student.label)
    for activity, names in untimed.items():
        what = f"No hand-in time is known, so no penalty was taken, for {_first_few(names)}."
        remedy = (
            "Give any late student's time as `handed_in` in settings.toml. "
            "Moodle's times come with the worksheet that you export, if it is as new as the work."
        )
        yield Attention(Cause.LATE, None, activity, what, remedy)


def _unknown_folders(record: Record, results: list[Result]) -> Iterator[Attention]:
    """In a class that comes from a platform, a folder that matches nobody is likely a slip."""
    students = {each.student.id: each.student for each in results}
    known = {s.name.casefold(): s.id for s in students.values() if s.platform}
    folders = {
        each.student.id
        for each in results
        if each.attempt
        and not each.student.platform
        and record.course.collected.name not in Path(each.attempt.source).parts
    }
    if len(folders) > len(known):
        return
    for id in sorted(folders - record.roster.doubts.keys()):
        if students[id].is_folder and not record.roster.settings_of(students[id]):
            near = get_close_matches(students[id].key.casefold(), known, n=1)
            what = f"The folder {students[id].key} matches no student in the platform's downloads."
            how = to_merge(id, known[near[0]] if near else "STUDENT_ID")
            remedy = f"If it is one of them, {how} If not, export looks for it in the grade file."
            yield Attention(Cause.WHOSE, id, None, what, remedy)
