"""written.xlsx: a sheet a question, and a row an answer, shuffled and without names."""

import hmac
import io
import re
from dataclasses import asdict, dataclass, field

from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.worksheet import Worksheet

from autograder.authoring.marking_guides import WrittenQuestion, written_questions
from autograder.course import Course
from autograder.course.files import digest, write_whole
from autograder.course.labels import short_label
from autograder.course.names import run_together, spellings
from autograder.course.roster import Student
from autograder.course.rubric import read_notebook
from autograder.course.store import Store
from autograder.errors import CourseError
from autograder.grading.results import Cause, ClassResults, Part, Result

KIND = "workbook row"  # in the store
WIDTHS = {"Key": 16, "Answer": 100, "Mark": 8, "Comment": 45, "Note": 40}
CELL_CHARACTERS = 32_000  # a spreadsheet's cell holds 32,767
MOST_NAME_WORDS = 6
LINE_POINTS, TALLEST_ROW = 15, 409
_TOP = Alignment(wrap_text=True, vertical="top")


@dataclass
class IssuedRow:
    """What a row's key stands for, and what has come back for it."""

    student: str
    activity: str
    cell: str
    answer: str  # the digest of the answer that was marked
    shown: str  # the digest of the words in the row
    out_of: float
    mark: float | None  # as the row went out
    comment: str
    note: str
    # By the path of each file that was taken in: its mark and comment, and the maximum then.
    returned: dict[str, list] = field(default_factory=dict)


def text_digest(text: str) -> str:
    """The same for an answer after any spreadsheet has saved it."""
    return digest(re.findall(r"\w+", text))


def write_workbook(course: Course, store: Store, results: ClassResults) -> int:
    """Write the course's workbook, and return how many answers it holds."""
    secret, issued = course.secret.read_bytes().strip(), store.all(KIND)
    workbook, count = Workbook(), 0
    workbook.remove(workbook.active)
    for activity in results.activities.values():
        work = [each for each in results.results.values() if each.activity == activity.name]
        questions = written_questions(read_notebook(course.source(activity.name))) if work else []
        for question in questions:
            rows = []
            for result, part in ((each, part) for each in work for part in each.parts):
                if part.name == question.cell and part.text:
                    text = _cell_text(_without_name(part.text, result.student))
                    row = _issue(result, part, text)
                    key = _key(secret, row, issued)
                    issued.setdefault(key, asdict(row))
                    rows.append([key, text, row.mark, row.comment or None, row.note or None])
            if rows:
                title = short_label(activity.name) + f" {question.cell}" * (len(questions) > 1)
                _fill(workbook.create_sheet(title[-28:]), activity.title, question, sorted(rows))
                count += len(rows)
    if not count:
        raise CourseError("There is no written answer to mark. Grade some work first.")
    store.put_all(KIND, issued)
    saved = io.BytesIO()
    workbook.save(saved)
    try:
        write_whole(course.workbook, saved.getvalue())
    except PermissionError as error:
        raise CourseError(f"Close {course.workbook} in your spreadsheet program.") from error
    return count


def _issue(result: Result, part: Part, text: str) -> IssuedRow:
    is_queried = part.points is None and part.by_hand is not None
    note = "An earlier mark is in doubt. Mark it afresh." if is_queried else ""
    if any(row.task == part.name and row.cause is Cause.HELD for row in result.reasons):
        note = "An earlier workbook left this unsettled. Mark it afresh."
    if _lines(text, WIDTHS["Answer"]) * LINE_POINTS > TALLEST_ROW:
        note = f"{note} Too long to show whole: open the cell to read it.".strip()
    return IssuedRow(
        result.student.id,
        result.activity,
        part.name,
        part.answer_digest,
        text_digest(text),
        part.out_of,
        None if part.points is None else part.by_hand,
        _cell_text(part.comment),
        note,
    )


def _key(secret: bytes, row: IssuedRow, issued: dict[str, dict]) -> str:
    """Letters only, which no spreadsheet takes for a number. Sorting by them shuffles the rows.

    Once something has come back under a key, it belongs to the older workbook, and is not reused.
    """
    code = repr(row).encode()
    while True:
        code = hmac.digest(secret, code, "sha256")
        key = "".join("bcdfghjkmnpqrstv"[byte % 16] for byte in code[:12])
        if key not in issued or not issued[key]["returned"]:
            return key


def _without_name(text: str, student: Student) -> str:
    """Students sign their answers. A single word, such as Mark or Will, is left alone."""
    names = {run_together(each.name) for each in (student, *student.aliases)}
    words = list(re.finditer(r"\w+", text))
    letters = [run_together(word[0]) for word in words]
    for first in reversed(range(len(words))):  # from the end, so that the positions hold
        if not any(letters[first] in name for name in names):
            continue
        for end in range(min(first + MOST_NAME_WORDS, len(words)), first + 1, -1):
            if names & spellings(" ".join(letters[first:end])):
                text = f"{text[: words[first].start()]}[name]{text[words[end - 1].end() :]}"
                del words[first:]
                break
    for id in student.id, student.email, student.key, student.number:
        if len(id) > 5 and re.search(r"[\d@]", id):
            text = re.sub(rf"\b{re.escape(id)}\b", "[name]", text, flags=re.I)
    return text


def _cell_text(text: str) -> str:
    text = ILLEGAL_CHARACTERS_RE.sub(" ", re.sub("[\ud800-\udfff\ufffe\uffff]", " ", text))
    if len(text) > CELL_CHARACTERS:
        return f"{text[:CELL_CHARACTERS]}\n[The rest is in formgrader.]"
    return text


def _fill(sheet: Worksheet, title: str, question: WrittenQuestion, rows: list[list]) -> None:
    marks = f"From 0 to {question.points:g}. Leave Mark empty for an answer that you do not mark."
    if not question.points:
        marks = "None: this answer takes comments only, until its solution file gives it points."
    about = [
        ["Activity", title],
        ["Question", question.question],
        ["Model answer", question.model_answer],
        ["Marking guide", question.guide],
        ["Marks", marks],
    ]
    top = [[label, _cell_text(re.sub(r"(?m)^#+ |\*\*", "", text))] for label, text in about if text]
    for number, values in enumerate([*top, [], list(WIDTHS), *rows], start=1):
        for column, value in enumerate(values, start=1):
            cell = sheet.cell(number, column, value)
            cell.alignment = _TOP
            if isinstance(value, str):  # never a formula, even when its cell is edited
                cell.data_type, cell.quotePrefix = "s", value[:1] in "=+-@'"
        lines = (_lines(str(v or ""), w) for v, w in zip(values, WIDTHS.values(), strict=False))
        height = LINE_POINTS * max(lines, default=1) + 6
        sheet.row_dimensions[number].height = min(height, TALLEST_ROW)

    header = len(top) + 2
    for cell in [*sheet["A"][: len(top)], *sheet[header]]:
        cell.font = Font("Calibri", 11, bold=True)
        cell.fill = PatternFill("solid", fgColor="E3ECF5")
    for letter, width in zip("ABCDE", WIDTHS.values(), strict=True):
        sheet.column_dimensions[letter].width = width
    for number in range(header + 1, sheet.max_row + 1):
        sheet.cell(number, 3).alignment = Alignment("center", "top")
        sheet.cell(number, 4).number_format = "@"  # so that "- good" is no formula
    sheet.auto_filter.ref = f"A{header}:E{sheet.max_row}"
    in_range = DataValidation("decimal", "0", f"{question.points:g}", showErrorMessage=True)
    in_range.error = marks
    in_range.add(f"C{header + 1}:C{sheet.max_row}")
    sheet.add_data_validation(in_range)


def _lines(text: str, width: int) -> int:
    return sum(len(line) // width + 1 for line in text.split("\n"))
