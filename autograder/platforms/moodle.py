"""Moodle: Full Name_ID_assignsubmission_file/, and the assignment's grading worksheet.

Its headings are translated, so its columns are told by what they hold and by their order.
"""

import re
from collections.abc import Callable
from string import digits

from autograder.course.names import name_words
from autograder.course.roster import Student
from autograder.platforms import base
from autograder.platforms.base import Column, GradeFile, Person, Platform, Upload
from autograder.platforms.dates import read_time
from depdata.spreadsheets import Table

# The default team has no id.
NAME = re.compile(r"(?P<name>.*?)(?:_(?P<key>\d+))?_assignsubmission_[a-z]+_?(?P<file>.*)")
PARTICIPANT = re.compile(r"([^\W\d][^\d,;\t|]*?)(\d+)")  # "Participant 12", in any language.
TIME = re.compile(r"-|.{0,40}\d{4}.{0,30}\d[:.]\d\d.{0,6}")
STATUS = re.compile(
    r"e?sta[td]|état|статус|состояние|状[态態]|狀態|ステータス|상태|tila$|durum", re.I
)
NO = "no non nein nee nej nei nao nie ne ei ez nu nem hayır tidak khong οχι нет ні لا 否 いいえ"


def is_moodles(name: str) -> bool:
    """Whether a file's name or path is from a Moodle download."""
    return "_assignsubmission_" in name


class Moodle(Platform):
    """An id is a participant's, new in each assignment, or a team's. Only the worksheet tells."""

    name = "Moodle"
    where_from = "the assignment's Download grading worksheet"
    how_to_upload = (
        'Upload the marks FIRST, with Upload grading worksheet, and tick "Allow updating records '
        'that have been modified more recently in Moodle than in the spreadsheet". Without that '
        "tick Moodle skips a row that has had feedback since, or whose date is not in English."
    )
    how_to_return_feedback = (
        "Return feedback after the marks, with Upload multiple feedback files in a zip."
    )
    if_nobody_matches = (
        "Moodle's ids differ by assignment: download the worksheet of the one that you graded. "
        "To fill in another assignment by students' names, add --activity."
    )

    def uploads(self, names: list[str], read: Callable[[str], bytes]) -> dict[str, Upload]:
        uploads = {}
        for name in names:
            if found := NAME.fullmatch(name):
                who, key = found["name"], found["key"] or "0"
                prefix = self.feedback_prefix(Person(0, who, key))
                uploads[name] = Upload(self.name, key, who, prefix=prefix, file=found["file"])
        return uploads

    def lasting(self, key: str) -> bool:
        return False

    def feedback_prefix(self, person: Person) -> str:
        name = re.sub(r'[_/\\:*?"<>|]', " ", person.name)
        return f"{name}_{person.key}_assignsubmission_file_/"

    def grade_file(self, table: Table) -> GradeFile | None:
        header = table.header
        key, *_ = base.places(table, "Identifier") or [i for i, t in enumerate(header) if t]
        if len(header) < 4 or PARTICIPANT.fullmatch(header[key].strip()):
            return None
        rows = {
            line: base.cells(row, range(len(header)))
            for line, row in table.rows.items()
            if PARTICIPANT.fullmatch(base.cells(row, [key])[0])
        }
        held = [set(column) for column in zip(*rows.values(), strict=True)]  # by each column
        # A title above the headings leaves columns unnamed, or has the headings still below it.
        is_unnamed = (any(v) and not t.strip() for t, v in zip(header, held, strict=False))
        if any(is_unnamed) or any("Identifier" in row for _, row in table.top()):
            return None
        times = [index for index, values in enumerate(held) if all(map(TIME.fullmatch, values))]
        if not (rows and (grade_and_maximum := _grade_columns(table, held, times))):
            is_on_a_scale = rows and base.places(table, "Grade can be changed")
            return GradeFile(self, table, [], [], []) if is_on_a_scale else None
        grade, most = grade_and_maximum
        column = Column(grade, header[grade].strip(), " or ".join(sorted(held[most] - {""})))
        # After the maximum: whether the grade can be changed, when submitted, and when graded.
        times = [index for index in times if index > most]
        open_to_change = base.places(table, "Grade can be changed") or [t - 1 for t in times[:1]]
        submitted = base.places(table, "Last modified (submission)") or times[:-1][:1]
        status = [index for index, title in enumerate(header) if STATUS.match(title.strip())][:1]
        # The name follows the identifier, unless marking is blind.
        name = base.places(table, "Full name") or ([] if key + 1 in status else [key + 1])
        fields = [[key], name, status, open_to_change, submitted]
        people = [_person(line, row, row[key + 1 : grade], fields) for line, row in rows.items()]
        emails = [index for index in range(grade) if any("@" in value for value in held[index])]
        return GradeFile(self, table, [column], people, [key, *emails])

    def rows_of(self, student: Student, file: GradeFile) -> list[Person]:
        if student.platform != self.name:
            return super().rows_of(student, file)
        in_zip, team, own = set(name_words(student.name)), file.in_team(student.name), []
        for person in file.with_key(student.key):
            identifier = file.table.rows[person.line][file.id_columns[0]]
            in_row, unnamed = (set(name_words(n)) for n in (person.name, identifier.rstrip(digits)))
            # Some sites add a team or a username. With blind marking the name is "Participant".
            is_near = in_zip and (in_zip >= in_row or in_zip <= in_row or in_zip == unnamed)
            if in_zip == in_row or (is_near and not team):
                own.append(person)
        return own or team

    def caution(self, person: Person, prefixes: list[str], mark: float, maximum: float) -> str:
        if mark > maximum:
            return "Moodle skips a mark above the maximum: enter the maximum there by hand."
        return "Some versions of Moodle skip a 0: check that it arrives." if mark == 0 else ""


def _grade_columns(table: Table, held: list[set[str]], times: list[int]) -> list[int]:
    """The grade comes just before its maximum, which is the same number in every row."""
    if len(in_english := base.places(table, "Grade", "Maximum Grade", "Identifier")) == 3:
        return in_english[:2]
    for index in reversed(range(2, max(times, default=0) - 1)):
        is_maximum = len(held[index]) == 1 and re.fullmatch(r"[\d.,]+", min(held[index]))
        if is_maximum and all(re.fullmatch(r"[\d.,-]*", value) for value in held[index - 1]):
            return [index - 1, index]
    return []


def _person(line: int, row: list[str], details: list[str], columns: list[list[int]]) -> Person:
    identifier, name, status, open_to_change, submitted = (
        "".join(base.cells(row, column)) for column in columns
    )
    word, key = re.split(r"(?=\d)", identifier, maxsplit=1)
    # As in "Submitted for grading - 2 days late - Graded", or "Draft (not submitted)".
    state, *more = status.split(" - ")
    lateness = [part for part in more[:1] if re.search(r"\d", part) and not read_time(part)]
    barred = ""
    if set(name_words(open_to_change)) & set(NO.split()):
        barred = "Moodle has this grade locked or overridden in its gradebook."
    elif re.search(r"^draft|[(（]", state, re.I):
        barred = f"The work was never submitted: Moodle says {state!r}."
    return Person(
        line,
        name or word.strip(),
        key,
        logins=tuple(cell for cell in details if re.fullmatch(r"\S*[@\d]\S*", cell)),
        teams=tuple(details[1:] if name else details),
        handed_in=read_time(submitted),
        late="".join(lateness),
        barred=barred,
    )
