"""Bringing nbgrader's gradebook and folders into step with the record."""

import json

from autograder.course import Course
from autograder.course.files import digest, write_whole
from autograder.course.gradebook import Gradebook, Submission, open_gradebook, stored_time
from autograder.course.progress import Progress
from autograder.course.roster import Student
from autograder.course.store import Store
from autograder.grading import hand_marks
from autograder.grading.hand_marks import Entry, MarkSheet, MarkSheets
from autograder.grading.marked_notebook import marked_notebook
from autograder.grading.parts import parts_of
from autograder.grading.record import Key, Record
from autograder.grading.results import Attention, Cause, ClassResults, Part
from autograder.grading.totals import class_results
from autograder.intake.submitted import file_counted, in_utc, remove_folder, write_timestamp

_TO_CONFIRM = {Cause.STALE_HAND_MARK, Cause.ABOVE_MAXIMUM, Cause.HELD}


def copy_entries(course: Course, store: Store, progress: Progress) -> None:
    """Keep what was entered in formgrader, before a rebuild changes what it was about."""
    sheets, kept = hand_marks.load_mark_sheets(store), store.all("assignment")
    revision = store.get("course", "gradebook revision", 0)
    if kept and not course.gradebook.exists():
        progress.say(
            f"{course.gradebook.name} was missing. A new one is made, with the hand marks, "
            "comments and due dates that were there at the last run."
        )
    with open_gradebook(course) as book:
        is_older = book.revision < revision
        if is_older and book.assignments:
            progress.say(
                f"{course.gradebook.name} is an older copy. It is given the hand marks, comments "
                "and dates of the last run. Where it has another mark, the report asks."
            )
            hand_marks.catch_up(book, sheets)
        hand_marks.note_entries(book, sheets, {name: each["maxima"] for name, each in kept.items()})
        for name, assignment in book.assignments.items():
            row, before = assignment.row, kept.get(name)
            if before and before["due"] and is_older:
                book.change(row, duedate=before["due"])
            elif before and before["id"] != row["id"]:  # the gradebook was lost
                book.change(row, duedate=row["duedate"] or before["due"])
            kept[name] = {"id": row["id"], "due": row["duedate"], "maxima": assignment.maxima}
        book.revision = revision = max(book.revision, revision) + 1
    with store.transaction():
        hand_marks.save_mark_sheets(store, sheets)
        store.put_all("assignment", kept)
        store.put("course", "gradebook revision", revision)


def update_gradebook(record: Record, entries: list[Entry]) -> ClassResults:
    """Write every mark that is up to date, whoever wrote its row, and give the class's results."""
    course, store = record.course, record.store
    file_counted(course, store, {key: each.counted for key, each in record.histories.items()})
    markings = {key: record.marking(each.counted) for key, each in record.histories.items()}
    sheets = hand_marks.load_mark_sheets(store)
    members = record.roster.members()
    marked = {}
    with open_gradebook(course) as book:
        hand_marks.note_entries(book, sheets, {})
        hand_marks.enter(book, sheets, entries)
        marked_under = hand_marks.marked_under(sheets)
        gone = _remove_unowned(record, book, sheets, members)
        for key, marking in markings.items():
            if marking is None:
                continue
            student, attempt = members[key[0]], record.histories[key].counted
            submission = book.submission(student.id, student.name, attempt.activity)
            sheet = sheets.setdefault(key, MarkSheet())
            cells = [*submission.grades, *submission.comments]
            sheet.show(attempt.work, hand_marks.answer_digests(marking, attempt.work, cells))
            sheet.came_under = attempt.student
            # Entries follow the work when a `same_as` is added, changed or deleted.
            ids = {each.student for each in record.histories[key].attempts}
            owners = {owner for id in ids for owner in marked_under.get((id, key[1]), ())}
            others = {id: sheets[id, key[1]] for id in sorted(owners - {student.id})}
            hand_marks.restore(book, submission, sheet, others, ids)
            marked[key] = parts_of(*key, marking, sheet, book.assignments[attempt.activity].maxima)
            book.change(submission.row, timestamp=stored_time(in_utc(attempt.time)))
            _write_marks(book, submission, sheet, *marked[key])
        hand_marks.keep_written(store, sheets)

    for key in gone:
        for path in course.autograded(*key), course.feedback(*key):
            remove_folder(path.parent)
    for key in marked:
        _write_autograded(record, key, sheets[key])
        sheets[key].written = {}
    # Saved last: until formgrader shows the new answers, what is entered is about the old.
    hand_marks.save_mark_sheets(store, sheets)
    results = class_results(record, book, marked)
    _write_penalties(record, book, results)
    return results


def _remove_unowned(
    record: Record, book: Gradebook, sheets: MarkSheets, members: dict[str, Student]
) -> list[Key]:
    """Take out work that is now another student's, or nobody's. Its entries stay in the store."""
    gone = [
        key
        for key in book.submissions
        if key not in record.histories
        and key[1] in record.about
        and (key[0] not in members or sheets[key].work)
    ]
    for key in gone:
        book.remove_submission(*key)
    for id in (book.students.keys() - members.keys()) & record.store.all("student").keys():
        book.remove_student(id)
    return gone


def _write_marks(
    book: Gradebook, work: Submission, sheet: MarkSheet, parts: list[Part], rows: list[Attention]
) -> None:
    queried = {row.task for row in rows if row.cause in _TO_CONFIRM}
    for part in parts:
        if grade := work.grades.get(part.name):
            is_open = part.name in queried or part.automatic is part.by_hand is None
            book.change(grade, auto_score=part.automatic, needs_manual_grade=is_open)
        if entered := sheet.entered.get(f"mark/{part.name}"):
            entered.is_queried = part.name in queried
        if part.is_written and (comment := work.comments.get(part.name)):
            book.change(comment, auto_comment="No response." if part.automatic == 0 else None)


def _write_autograded(record: Record, key: Key, sheet: MarkSheet) -> None:
    attempt = record.histories[key].counted
    marking, rubric = record.marking(attempt), record.rubric(attempt.activity)
    path, state = (
        record.course.autograded(*key),
        digest(repr(marking), rubric.digest, str(attempt.time)),
    )
    if marking and (state != sheet.notebook or not path.exists()):
        write_whole(path, json.dumps(marked_notebook(marking, rubric)))  # indenting is slow
        write_timestamp(path.parent, attempt.time)
        sheet.notebook = state


def _write_penalties(record: Record, book: Gradebook, results: ClassResults) -> None:
    """For those who read the gradebook through nbgrader's API."""
    wanted = {
        key: result.late.penalty or None if result.late else None
        for key, result in results.results.items()
        if result.marking
    }
    column = "late_submission_penalty"
    if changed := [key for key in wanted if book.submissions[key].notebook[column] != wanted[key]]:
        with open_gradebook(record.course) as book:
            for key in book.submissions.keys() & changed:
                book.change(book.submissions[key].notebook, **{column: wanted[key]})
