"""What people enter in the gradebook, and which answer each entry was about.

formgrader writes without telling us. So each run first notes what has been entered, against the
answers that formgrader was showing. An entry counts only while that answer is the student's.
"""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from typing import NamedTuple

from autograder.course.files import digest
from autograder.course.gradebook import Gradebook, Row, Submission
from autograder.course.store import Store
from autograder.grading.marks import Marking

_COLUMNS = {"mark": ("manual_score", "extra_credit"), "comment": ("manual_comment",)}


class Entry(NamedTuple):
    """A mark and a comment for one cell of a student's work. None leaves one as it is."""

    student: str
    activity: str
    cell: str
    points: float | None = None
    comment: str | None = None
    hold: str = ""  # A reason to keep the answer pending until a mark is entered.


@dataclass
class Entered:
    """A hand mark with its extra credit, or a comment."""

    values: list  # as in _COLUMNS
    answer: str  # the digest of the answer or of the whole work; empty if that is not known
    row: str  # its gradebook row, to tell an entry that was deleted from a row that was lost
    out_of: float = 0
    is_queried: bool = False  # we have asked in formgrader for it to be confirmed
    merged_from: str = ""  # the merged student on whose work it was entered


@dataclass
class MarkSheet:
    """One student's work on one activity, as formgrader shows it, and what was entered on it."""

    work: str = ""
    answers: dict[str, str] = field(default_factory=dict)  # digests, by cell
    entered: dict[str, Entered] = field(default_factory=dict)  # by "mark/CELL" or "comment/CELL"
    holds: dict[str, list[str]] = field(default_factory=dict)  # the answer's digest, and a reason
    row: str = ""  # of the submission in the gradebook
    extension: str | None = None  # as granted through nbgrader
    notebook: str = ""  # a digest of what is in autograded/
    came_under: str = ""  # the id under which the work was handed in, before any merging

    def current(self, kind: str, cell: str) -> Entered | None:
        """The entry, if it was made on the answer that is there now."""
        found = self.entered.get(f"{kind}/{cell}")
        return found if found and found.answer == self.answers.get(cell) else None

    def show(self, work: str, answers: dict[str, str]) -> None:
        """Record that formgrader shows this work from now on."""
        for name, entered in self.entered.items():
            if entered.answer in ("", work):
                entered.answer = answers.get(name.partition("/")[2], entered.answer)
        self.work, self.answers = work, answers


MarkSheets = dict[tuple[str, str], MarkSheet]


def load_mark_sheets(store: Store) -> MarkSheets:
    """Every mark sheet in the store, by student and activity."""
    sheets = {}
    for name, kept in store.all("mark sheet").items():
        entered = {key: Entered(**each) for key, each in kept["entered"].items()}
        student, _, activity = name.rpartition("/")
        sheets[student, activity] = MarkSheet(**kept | {"entered": entered})
    return sheets


def save_mark_sheets(store: Store, sheets: MarkSheets) -> None:
    """Keep these sheets in the store."""
    store.put_all(
        "mark sheet",
        {
            "/".join(key): vars(each) | {"entered": {k: asdict(v) for k, v in each.entered.items()}}
            for key, each in sheets.items()
        },
    )


def answer_digests(marking: Marking, work: str, cells: list[str]) -> dict[str, str]:
    """For each cell, what changes when a mark or a comment on it needs another look."""
    digests = dict.fromkeys(cells, digest(work))
    digests |= {cell: digest(text) for cell, text in marking.written.items()}
    for task in reversed(marking.tasks):  # an answer cell goes with its first test
        digests[task.test] = digest(task.code or work, task.outcome)
        if task.answer:
            digests[task.answer] = digests[task.test]
    return digests


def note_entries(book: Gradebook, sheets: MarkSheets, maxima: dict[str, dict[str, float]]) -> None:
    """Note what was entered since the last run. `maxima` are the points as that run left them."""
    for (student, activity), submission in book.submissions.items():
        sheet = sheets.setdefault((student, activity), MarkSheet())
        if sheet.row == submission.row["id"] or submission.row["extension"]:
            sheet.row, sheet.extension = submission.row["id"], submission.row["extension"]
        out_of = book.assignments[activity].maxima | maxima.get(activity, {})
        for kind, cell, row in _rows(submission):
            name = f"{kind}/{cell}"
            if kind == "mark" and row["manual_score"] == 0 == out_of[cell]:
                # Full credit and No credit both give 0 out of 0, which says nothing.
                book.change(row, manual_score=None)
            values = _values(kind, row)
            old = sheet.entered.get(name)
            if values.count(None) == len(values):
                if old and old.row == row["id"]:
                    del sheet.entered[name]
            elif (
                not old or old.values != values or old.is_queried and not row["needs_manual_grade"]
            ):
                answer = sheet.answers.get(cell, sheet.work)
                sheet.entered[name] = Entered(values, answer, row["id"], out_of.get(cell, 0))
                if kind == "mark":
                    sheet.holds.pop(cell, None)


def catch_up(book: Gradebook, sheets: MarkSheets) -> None:
    """Give an older copy of the gradebook the entries that were made after it.

    A different mark in it may be an old one, or one entered since it was put back. So it waits.
    """
    for key in book.submissions.keys() & sheets.keys():
        submission, sheet = book.submissions[key], sheets[key]
        book.change(submission.row, extension=sheet.extension or submission.row["extension"])
        for kind, cell, row in _rows(submission):
            found, later = _values(kind, row), sheet.entered.get(f"{kind}/{cell}")
            is_empty = found.count(None) == len(found)
            if kind == "mark" and not is_empty and not (later and later.values == found):
                was = f"was {_shown(later.values)}" if later else "had no mark"
                reason = (
                    f"an older gradebook.db gives {_shown(found)}, but it {was} at the last run."
                )
                sheet.holds[cell] = [sheet.answers.get(cell, sheet.work), reason]
            if later or kind == "mark":
                values = later.values if later else [None, None]
                book.change(row, **dict(zip(_COLUMNS[kind], values, strict=True)))
            if later:
                later.row = row["id"]
                if kind == "mark" and (later.is_queried or cell in sheet.holds):
                    later.is_queried = True
                    book.change(row, needs_manual_grade=1)


def restore(
    book: Gradebook, submission: Submission, sheet: MarkSheet, merged: dict[str, MarkSheet]
) -> None:
    """Put back the entries of rows that were lost, and copy those of the students merged in."""
    book.change(submission.row, extension=sheet.extension)
    sheet.row = submission.row["id"]
    for kind, cell, row in _rows(submission):
        name = f"{kind}/{cell}"
        if name in sheet.entered and sheet.entered[name].merged_from not in ("", *merged):
            del sheet.entered[name]
            book.change(row, **dict.fromkeys(_COLUMNS[kind]))
        for student, other in merged.items():
            found = other.entered.get(name)
            is_on_this = found and found.answer in (sheet.answers[cell], sheet.work)
            if found and is_on_this and found.row and name not in sheet.entered:
                sheet.entered[name] = replace(
                    found, answer=sheet.answers[cell], merged_from=student
                )
                found.row = ""  # It is copied once, so that it can be deleted afterwards.
        if (entered := sheet.entered.get(name)) and entered.row != row["id"]:
            book.change(row, **dict(zip(_COLUMNS[kind], entered.values, strict=True)))
            entered.row, entered.is_queried = row["id"], False


def enter(book: Gradebook, sheets: MarkSheets, entry: Entry) -> None:
    """Write an entry as formgrader would. The next `note_entries` takes it as new."""
    submission = book.submissions[entry.student, entry.activity]
    sheet = sheets[entry.student, entry.activity]
    if entry.hold:
        sheet.holds[entry.cell] = [sheet.answers[entry.cell], entry.hold]
    elif entry.points is not None:
        book.change(submission.grades[entry.cell], manual_score=entry.points, needs_manual_grade=0)
        sheet.entered.pop(f"mark/{entry.cell}", None)
        sheet.holds.pop(entry.cell, None)
    if entry.comment is not None:
        book.change(submission.comments[entry.cell], manual_comment=entry.comment or None)
        sheet.entered.pop(f"comment/{entry.cell}", None)


def _values(kind: str, row: Row) -> list:
    return [row[c] if c == "manual_score" else row[c] or None for c in _COLUMNS[kind]]


def _shown(mark: list) -> str:
    points, extra = mark
    return f"{points or 0:g} plus extra credit of {extra:g}" if extra else f"{points or 0:g}"


def _rows(submission: Submission) -> Iterator[tuple[str, str, Row]]:
    yield from (("mark", cell, row) for cell, row in submission.grades.items())
    yield from (("comment", cell, row) for cell, row in submission.comments.items())
