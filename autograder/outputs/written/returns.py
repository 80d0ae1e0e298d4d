"""Taking in the marks and comments of workbooks that markers have sent back."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from autograder.course import Course
from autograder.course.store import Store
from autograder.errors import CourseError
from autograder.grading.hand_marks import Entry
from autograder.grading.results import ClassResults, Part, Result
from autograder.outputs.written.workbook import KIND, IssuedRow, text_digest
from depdata.spreadsheets import number, plain, read_tables, tidy


@dataclass
class Returns:
    """What some workbooks hold that is new. `rows` is to be stored once `entries` are entered."""

    entries: list[Entry] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    rows: dict[str, dict] = field(default_factory=dict)


class _Given(NamedTuple):
    """What one file gives one row."""

    key: str
    file: str
    mark: str
    comment: str
    out_of: float = 0  # when it was taken in


def read_returns(
    course: Course, files: Sequence[Path], store: Store, results: ClassResults
) -> Returns:
    """Compare the files with one another, with files taken in before, and with the gradebook.

    A file that is taken in again corrects its own earlier marks. An empty cell changes nothing.
    """
    issued = {key: IssuedRow(**row) for key, row in store.all(KIND).items()}
    returns = Returns()
    # A marker may have an older workbook than another, and so another key for the same answer.
    by_answer = defaultdict(list)
    for path in files:
        for given in _given_in(course, path, issued, returns.problems):
            row = issued[given.key]
            by_answer[row.student, row.activity, row.cell, row.answer].append(given)
    for (student, activity, cell, answer), found in by_answer.items():
        result, part = _find(results, student, activity, cell)
        about = f"{result.student.label if result else student}, {activity}"
        if not (result and part and part.answer_digest == answer):
            returns.problems.append(
                f"{about}: the answer has changed or gone since that workbook was written, so its "
                "mark and comment were not taken. Write a new workbook to mark the present one."
            )
            continue
        if not part.out_of and any(each.mark for each in found):
            returns.problems.append(f"{about}: the answer carries no points, so it takes no mark.")
            found = [each._replace(mark="") for each in found]
        rows = {each.key: issued[each.key] for each in found}
        before = _returned(rows)
        for each in found:
            rows[each.key].returned[each.file] = [each.mark, each.comment, part.out_of]
        returns.rows |= {key: vars(row) for key, row in rows.items()}
        points, hold = _new_mark(part, rows.values(), before, _returned(rows))
        comment = _new_comment(part, rows.values(), before, _returned(rows))
        if hold:
            returns.problems.append(f"{about}: {hold} It is left pending.")
        if hold or points is not None or comment is not None:
            returns.entries.append(Entry(result.student.id, activity, cell, points, comment, hold))
    return returns


def _given_in(
    course: Course, path: Path, issued: dict[str, IssuedRow], problems: list[str]
) -> Iterator[_Given]:
    """The marks and comments in a file that differ from those its rows went out with."""
    # A file inside the course is the same file after the course has moved.
    file = (path.relative_to(course.root) if path.is_relative_to(course.root) else path).as_posix()
    times: Counter[str] = Counter()  # Sheets pasted together hold a row more than once.
    known_answers = {row.shown for row in issued.values()}
    for place, key, answer, mark, comment in _rows(path):
        key = key.strip().lower()
        row, shown = issued.get(key), text_digest(answer)
        if row and shown != row.shown and shown in known_answers:
            raise CourseError(
                f"{place}: the answer does not belong to its key, as when only some columns were "
                "sorted. Nothing was taken in. Undo the sort, or copy the marks to a new workbook."
            )
        if row:
            # A value that is put back as it went out corrects what this file gave before.
            gave_mark, gave_comment, *_ = row.returned.get(file, ["", ""])
            is_as_issued = row.mark is not None and number(mark) == row.mark
            mark = "" if is_as_issued and not gave_mark else mark.strip()
            is_as_issued = tidy(comment) == tidy(row.comment)
            comment = "" if is_as_issued and not gave_comment else comment.strip()
            if mark or comment:
                times[key] += 1
                yield _Given(key, f"{file} ({times[key]})".removesuffix(" (1)"), mark, comment)
        elif answer and (mark or comment).strip():
            problems.append(f"{place}: its key is not one of this course's, so it was not taken.")


def _rows(path: Path) -> Iterator[tuple[str, str, str, str, str]]:
    """Each row's place and cells. A sort can put the header anywhere, and columns may be moved."""
    titles, is_found = ["key", "answer", "mark", "comment"], False
    try:
        for table in read_tables(path):
            has_all = (n for n, row in table.rows.items() if set(titles) <= set(map(plain, row)))
            place = f"{path.name}, sheet {table.sheet}" if table.sheet else path.name
            if header := next(has_all, None):
                is_found = True
                columns = [table.under(header).place(title) for title in titles]
                for line, row in table.rows.items():
                    key, answer, mark, comment = (row[c] if c < len(row) else "" for c in columns)
                    if line != header:
                        yield f"{place}, row {line}", key, answer, mark, comment
            elif table.sheet and any("answer" in map(plain, row) for row in table.rows.values()):
                is_found = False
                break
    except ValueError as error:
        raise CourseError(f"{path.name}: {error}") from error
    if not is_found:
        raise CourseError(
            f"{path}: each sheet of answers needs the titles Key, Answer, Mark and Comment, as "
            "`autograder written COURSE` wrote them. Nothing was taken in."
        )


def _find(
    results: ClassResults, student: str, activity: str, cell: str
) -> tuple[Result | None, Part | None]:
    if student not in results.students:
        merged = (s.id for s in results.students.values() for a in s.aliases if a.id == student)
        student = next((id for id in merged if (id, activity) in results.results), student)
    result = results.results.get((student, activity))
    return result, next((p for p in result.parts if p.name == cell), None) if result else None


def _returned(rows: dict[str, IssuedRow]) -> list[_Given]:
    return [_Given(key, file, *given) for key in rows for file, given in rows[key].returned.items()]


def _new_mark(
    part: Part, rows: Collection[IssuedRow], before: list[_Given], after: list[_Given]
) -> tuple[float | None, str]:
    """The mark to enter, or the reason to hold the answer. Neither, if no mark is new."""
    old, new = ([(g.mark, g.out_of) for g in given if g.mark] for given in (before, after))
    if old == new:
        return None, ""
    marks = [(Path(each.file).name, each.mark) for each in after if each.mark]
    seen_by_markers = {row.mark for row in rows} | {_points(each.mark, part) for each in before}
    is_afresh = any(row.note and row.mark is None for row in rows) and part.points is None
    if part.by_hand is not None and part.by_hand not in seen_by_markers and not is_afresh:
        marks.append(("the gradebook", f"{part.by_hand:g}"))
    hold = _doubt(marks, part, {row.out_of for row in rows})
    points = _points(marks[0][1], part) if marks and not hold else None
    return None if points == part.by_hand == part.points else points, hold


def _new_comment(
    part: Part, rows: Collection[IssuedRow], before: list[_Given], after: list[_Given]
) -> str | None:
    """Every marker's comment, after any that was written in formgrader. None if none is new."""
    old, new = (
        [*dict.fromkeys(g.comment for g in given if g.comment)] for given in (before, after)
    )
    if old == new:
        return None
    is_markers = tidy(part.comment) in map(tidy, ["\n\n".join(old), *(row.comment for row in rows)])
    return "\n\n".join(filter(None, dict.fromkeys(new if is_markers else [part.comment, *new])))


def _points(mark: str, part: Part) -> float | None:
    """The number in 2.5, 2,5 or 2.5/4."""
    points, slash, out_of = mark.partition("/")
    return number(points) if not slash or number(out_of) == part.out_of else None


def _doubt(marks: list[tuple[str, str]], part: Part, maxima: set[float]) -> str:
    for source, mark in marks:
        points = _points(mark, part)
        if points is None or not 0 <= points <= part.out_of:
            return f'{source} gives "{mark}", which is not a mark from 0 to {part.out_of:g}.'
    if len({_points(mark, part) for _, mark in marks}) > 1:
        return f"the marks differ: {', '.join(f'{mark} in {source}' for source, mark in marks)}."
    if marks and (earlier := maxima - {0, part.out_of}):
        return f"it was marked out of {max(earlier):g}, and is now out of {part.out_of:g}."
    return ""
