"""What people enter in the gradebook, and which answer each entry was about.

formgrader writes without telling us. So each run first notes what has been entered, against the
answers that formgrader was showing. An entry counts only while that answer is the student's.
Entries are remembered by answer, and the latest one on an answer comes back when the answer does.
A deletion is remembered like an entry, so that nothing older comes back in its place.

A run calls `catch_up` if the gradebook is an older copy, then `note_entries` and `enter`, and then
`MarkSheet.show` and `restore` for each student's work.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from autograder.course.files import digest
from autograder.course.gradebook import Gradebook, Row, Submission
from autograder.course.store import Store
from autograder.grading.marks import Marking

_COLUMNS = {"mark": ("manual_score", "extra_credit"), "comment": ("manual_comment",)}
_ENTRIES = ("entered", "earlier")  # the fields of a MarkSheet that hold them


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
    """A hand mark with its extra credit, or a comment. With no values, the deletion of one."""

    values: list  # as in _COLUMNS
    answer: str  # the digest of the answer or of the whole work; empty if that is not known
    row: str  # its gradebook row, to tell an entry that was deleted from a row that was lost
    out_of: float = 0
    order: int = 0  # higher for a later entry, on whichever sheet
    came_under: str = ""  # the id under which the work that was shown had been handed in
    is_queried: bool = False  # we have asked in formgrader for it to be confirmed
    copied_from: str = ""  # the student on whose sheet it was entered, if not on this one


@dataclass
class MarkSheet:
    """One student's work on one activity, as formgrader shows it, and what was entered on it."""

    work: str = ""
    answers: dict[str, str] = field(default_factory=dict)  # digests, by cell
    entered: dict[str, Entered] = field(default_factory=dict)  # by "mark/CELL" or "comment/CELL"
    # Those that formgrader no longer shows, by "mark/CELL/ANSWER" or "comment/CELL/ANSWER".
    earlier: dict[str, Entered] = field(default_factory=dict)
    holds: dict[str, str] = field(default_factory=dict)  # reasons, by "CELL/ANSWER"
    # What `restore` put in the gradebook in a run that has not finished, named as in `entered`.
    written: dict[str, list] = field(default_factory=dict)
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

    def place(self, cell: str) -> str:
        """The cell with the answer that it shows, as "CELL/ANSWER"."""
        return f"{cell}/{self.answers.get(cell, self.work)}"

    def put(self, name: str, new: Entered) -> None:
        """Make this the cell's entry, and remember the one that it takes the place of."""
        if (old := self.entered.pop(name, None)) and not old.copied_from:
            self.earlier[f"{name}/{old.answer}"] = old
        if not _is_empty(new.values):
            self.entered[name] = new
        elif not new.copied_from:
            self.earlier[f"{name}/{new.answer}"] = new

    def note(self, kind: str, cell: str, row: Row, out_of: float, order: int) -> None:
        """Record what a person has just put in this row, or taken out of it."""
        name, answer = f"{kind}/{cell}", self.answers.get(cell, self.work)
        values = _values(kind, row)
        if _is_empty(values) and (old := self.entered.get(name)):
            # It may have been made on an earlier answer, and is deleted from that one too.
            self.put(name, replace(old, values=values, order=order, copied_from=""))
        self.put(name, Entered(values, answer, row["id"], out_of, order, self.came_under))
        if kind == "mark" and not _is_empty(values):
            self.holds.pop(self.place(cell), None)

    def made_on(self, name: str, answer: str, work: str) -> Entered | None:
        """The last entry that was made on this sheet about this answer, or about all this work."""
        found = self.entered.get(name)
        if found and found.answer in (answer, work) and not found.copied_from:
            return found
        return self.earlier.get(f"{name}/{answer}")


MarkSheets = dict[tuple[str, str], MarkSheet]


def load_mark_sheets(store: Store) -> MarkSheets:
    """Every mark sheet in the store, by student and activity."""
    sheets = {}
    for name, kept in store.all("mark sheet").items():
        entries = {part: {k: Entered(**v) for k, v in kept[part].items()} for part in _ENTRIES}
        student, _, activity = name.rpartition("/")
        sheets[student, activity] = MarkSheet(**kept | entries)
    return sheets


def save_mark_sheets(store: Store, sheets: MarkSheets) -> None:
    """Keep these sheets in the store."""
    plain = {}
    for key, sheet in sheets.items():
        fields = vars(sheet)
        entries = {part: {k: vars(v) for k, v in fields[part].items()} for part in _ENTRIES}
        plain["/".join(key)] = fields | entries
    store.put_all("mark sheet", plain)


def keep_written(store: Store, sheets: MarkSheets) -> None:
    """Save only what `restore` wrote, so that after a crash it is not taken for a person's."""
    if written := {key: sheet.written for key, sheet in sheets.items() if sheet.written}:
        kept = defaultdict(MarkSheet, load_mark_sheets(store))
        save_mark_sheets(store, {key: replace(kept[key], written=written[key]) for key in written})


def marked_under(sheets: MarkSheets) -> dict[tuple[str, str], set[str]]:
    """For the id that work came under and its activity, the students as whose it was marked."""
    found = defaultdict(set)
    for (student, activity), sheet in sheets.items():
        for entered in *sheet.entered.values(), *sheet.earlier.values():
            if not entered.copied_from:
                found[entered.came_under, activity].add(student)
    return found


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
    order = _next_order(sheets)
    for (student, activity), submission in book.submissions.items():
        sheet = sheets.setdefault((student, activity), MarkSheet())
        sheet.came_under = sheet.came_under or student
        if sheet.row == submission.row["id"] or submission.row["extension"]:
            sheet.row, sheet.extension = submission.row["id"], submission.row["extension"]
        out_of = book.assignments[activity].maxima | maxima.get(activity, {})
        for kind, cell, row in _rows(submission):
            name = f"{kind}/{cell}"
            if kind == "mark" and row["manual_score"] == 0 == out_of[cell]:
                # Full credit and No credit both give 0 out of 0, which says nothing.
                book.change(row, manual_score=None)
            values, old = _values(kind, row), sheet.entered.get(name)
            if _is_empty(values):
                is_new = old and old.row == row["id"]
            else:
                is_confirmed = old and old.is_queried and not row["needs_manual_grade"]
                is_new = not old or old.values != values or is_confirmed
            if is_new and values != sheet.written.get(name):
                sheet.note(kind, cell, row, out_of.get(cell, 0), order)


def catch_up(book: Gradebook, sheets: MarkSheets) -> None:
    """Give an older copy of the gradebook the entries that were made after it.

    A different mark in it may be an old one, or one entered since it was put back. So it waits.
    """
    for key in book.submissions.keys() & sheets.keys():
        submission, sheet = book.submissions[key], sheets[key]
        book.change(submission.row, extension=sheet.extension or submission.row["extension"])
        for kind, cell, row in _rows(submission):
            found, later = _values(kind, row), sheet.entered.get(f"{kind}/{cell}")
            if kind == "mark" and not _is_empty(found) and not (later and later.values == found):
                was = f"was {_shown(later.values)}" if later else "had no mark"
                reason = (
                    f"an older gradebook.db gives {_shown(found)}, but it {was} at the last run."
                )
                sheet.holds[sheet.place(cell)] = reason
            if later or kind == "mark":
                _write(book, kind, row, _wanted(kind, later))
            if later:
                later.row = row["id"]
                if kind == "mark" and (later.is_queried or sheet.place(cell) in sheet.holds):
                    later.is_queried = True
                    book.change(row, needs_manual_grade=1)


def restore(
    book: Gradebook,
    submission: Submission,
    sheet: MarkSheet,
    others: dict[str, MarkSheet],
    ids: set[str],
) -> None:
    """Give each row the latest entry on its answer, or else the one that it had.

    The student's attempts came under `ids`, and `others` are the other sheets that had them.
    """
    book.change(submission.row, extension=sheet.extension)
    sheet.row = submission.row["id"]
    for kind, cell, row in _rows(submission):
        name = f"{kind}/{cell}"
        _recall(kind, cell, sheet, others, ids)
        entered = sheet.entered.get(name)
        if entered and entered.came_under == submission.row["student_id"]:
            entered.copied_from = ""  # It is back with the work that it was made on, for good.
        if _values(kind, row) != (values := _wanted(kind, entered)):
            _write(book, kind, row, values)
            sheet.written[name] = values
        if entered and entered.row != row["id"]:
            entered.row, entered.is_queried = row["id"], False


def _recall(
    kind: str, cell: str, sheet: MarkSheet, others: dict[str, MarkSheet], ids: set[str]
) -> None:
    """Make the cell's entry the latest on its answer, from this sheet or from the `others`."""
    name, answer, place = f"{kind}/{cell}", sheet.answers[cell], sheet.place(cell)
    shown = sheet.entered.get(name)
    if shown and shown.copied_from not in ("", *others):  # that student is no longer merged in
        del sheet.entered[name]
    found = [
        (entered, student)
        for student, each in ({"": sheet} | others).items()
        if (entered := each.made_on(name, answer, sheet.work))
        and (each is sheet or entered.came_under in ids)  # two students may give the same answer
    ]
    if not found:
        return
    latest, student = max(found, key=lambda each: each[0].order)
    if (now := sheet.current(kind, cell)) and now.order >= latest.order:
        return
    sheet.put(name, replace(latest, answer=answer, row="", copied_from=student))
    if student and kind == "mark" and name in sheet.entered:  # a doubt goes with its mark
        sheet.holds.pop(place, None)
        if place in others[student].holds:
            sheet.holds[place] = others[student].holds[place]


def enter(book: Gradebook, sheets: MarkSheets, entries: list[Entry]) -> None:
    """Write entries as formgrader would, and note them."""
    order = _next_order(sheets)
    for student, activity, cell, points, comment, hold in entries:
        submission, sheet = book.submissions[student, activity], sheets[student, activity]
        if hold:
            sheet.holds[sheet.place(cell)] = hold
        elif points is not None:
            book.change(row := submission.grades[cell], manual_score=points, needs_manual_grade=0)
            sheet.note("mark", cell, row, book.assignments[activity].maxima[cell], order)
        if comment is not None:
            book.change(row := submission.comments[cell], manual_comment=comment or None)
            sheet.note("comment", cell, row, 0, order)


def _next_order(sheets: MarkSheets) -> int:
    kept = (part for sheet in sheets.values() for part in (sheet.entered, sheet.earlier))
    return 1 + max((entered.order for part in kept for entered in part.values()), default=0)


def _is_empty(values: list) -> bool:
    return all(value is None for value in values)


def _values(kind: str, row: Row) -> list:
    return [row[c] if c == "manual_score" else row[c] or None for c in _COLUMNS[kind]]


def _wanted(kind: str, entered: Entered | None) -> list:
    return entered.values if entered else [None] * len(_COLUMNS[kind])


def _write(book: Gradebook, kind: str, row: Row, values: list) -> None:
    book.change(row, **dict(zip(_COLUMNS[kind], values, strict=True)))


def _shown(mark: list) -> str:
    points, extra = mark
    return f"{points or 0:g} plus extra credit of {extra:g}" if extra else f"{points or 0:g}"


def _rows(submission: Submission) -> Iterator[tuple[str, str, Row]]:
    yield from (("mark", cell, row) for cell, row in submission.grades.items())
    yield from (("comment", cell, row) for cell, row in submission.comments.items())
