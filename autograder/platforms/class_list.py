"""A lecturer's own gradebook or class list: any table with a column of ids."""

import re
import unicodedata
from dataclasses import replace
from pathlib import Path

from autograder.course.names import is_full_name, plain_id, run_together, spellings
from autograder.course.roster import Student
from autograder.platforms import base
from autograder.platforms.base import Column, GradeFile, Person, Platform
from depdata.spreadsheets import find_table, number

# "/10", "out of 10", "max 10" and "10 points". A bare "(10)" or "(20%)" may be a year or a weight.
MAXIMUM = re.compile(
    r"(?:[\s(\[]/|\bout of|\bmax(?:imum|\.)?:?)\s*(\d+(?:[.,]\d\d?(?=\s*[)\]]))?)(?![.,]?\d|\s*%)"
    r"|(?<![\d.,_])(\d+|(?<=[(\[])\d+[.,]\d\d?)\s*(?:points|pts|marks)\s*[)\],;]",
    re.I,
)
MAXIMA_ROW = re.compile(r"(points possible|out of|max(imum|\.)?( points| marks?)?):?", re.I)
MOST_HEADING_ROWS = 3  # under the titles, such as Weight, Due and Out of
SUMMARY_ROW = re.compile(r"((class|grand) )?(totals?|mean|average|median):?", re.I)
FULL_NAMES = ("Full name", "Student name", "Name", "Student")
FIRST_NAMES = ("First name", "Given name", "Forename", "First")
LAST_NAMES = ("Last name", "Family name", "Surname", "Last", "Name")


class ClassList(Platform):
    """Its ids may be any that a student has, and it goes back whole."""

    name = "class list"
    if_nobody_matches = (
        "The id column must hold the ids that the report shows, the names of students' folders, "
        "or their full names. For a platform's download, a column called Name will also do."
    )

    def read(self, path: Path, id_column: str) -> GradeFile:
        """The list in this file. Every titled column but the ids could take points."""
        table = find_table(path, [id_column])
        key = table.place(id_column)
        maxima_line, maxima = 0, [""] * len(table.header)
        for line in list(table.rows)[:MOST_HEADING_ROWS]:
            cells = base.cells(table.rows[line], range(len(table.header)))
            # Below the first row, Max may be a student.
            is_name = line != min(table.rows) and "max" in map(str.casefold, cells)
            if not (maxima_line or is_name) and any(map(MAXIMA_ROW.fullmatch, cells)):
                maxima_line, maxima = line, cells
        columns = [
            Column(index, title.strip(), maxima[index] or self.maximum_in(title))
            for index, title in enumerate(table.header)
            if title.strip() and index != key
        ]
        halves = base.places(table, *FIRST_NAMES)[:1] + base.places(table, *LAST_NAMES)[:1]
        names = halves if len(halves) == 2 else base.places(table, *FULL_NAMES)[:1]
        people = [
            # The ids may themselves be names.
            person
            if re.search(r"[\d@]", person.key)
            else replace(person, logins=tuple(sorted(spellings(person.key))))
            for person in base.people_in(table, names, [key], [])
            if person.line != maxima_line and not SUMMARY_ROW.fullmatch(person.key)
        ]
        return GradeFile(self, table, columns, people, [key])

    def rows_of(self, student: Student, file: GradeFile) -> list[Person]:
        ids = [student.id, student.number, student.email]
        if student.platform not in ("Moodle", "Brightspace"):  # Their keys are in no other list.
            ids.append(student.key)
        for id in filter(None, ids):
            if rows := _with_id(file, id, is_name=is_full_name(id)):
                return rows
        is_name = is_full_name(student.name) or student.platform == "Canvas"
        return _with_id(file, run_together(student.name), is_name) if student.name else []

    def may_match_by_name(self, student: Student) -> bool:
        return True

    def keeps(self, cell: str) -> bool:
        return bool(re.search(r"\w", cell)) and number(cell.rstrip("%")) is None

    @staticmethod
    def maximum_in(title: str) -> str:
        """What a column's title says that it is out of, or "" if it does not say."""
        title = unicodedata.normalize("NFKC", title)
        if found := MAXIMUM.search(title):
            return found[1] or found[2]
        return "100" if re.search(r"[(\[]%[)\]]|\s%$", title.strip()) else ""


def _with_id(file: GradeFile, id: str, is_name: bool) -> list[Person]:
    """A name may be respelt to fit a login, but one login not to fit another: j.smith, jsmith."""
    return [
        row
        for row in file.with_login(id)
        if is_name
        or not row.logins  # it was not respelt
        or is_full_name(row.key)
        or plain_id(row.key) == plain_id(id.partition("@")[0])
    ]
