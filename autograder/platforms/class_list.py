"""A lecturer's own gradebook or class list: any table with a column of ids."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from statistics import fmean, median

from autograder.course.names import is_full_name
from autograder.course.roster import Student
from autograder.platforms import base
from autograder.platforms.base import Column, GradeFile, Person, Platform
from depdata.spreadsheets import Table, find_table, number

# "/10", "out of 10", "max 10" and "10 points". A bare "(10)" or "(20%)" may be a year or a weight.
MAXIMUM = re.compile(
    r"(?:[\s(\[]/|\bout of|\bmax(?:imum|\.)?:?)\s*(\d+(?:[.,]\d\d?(?=\s*[)\]]))?)(?![.,]?\d|\s*%)"
    r"|(?<![\d.,_])(\d+|(?<=[(\[])\d+[.,]\d\d?)\s*(?:points|pts|marks)\s*[)\],;]"
    r"|(?:\s[-–]|:)\s(\d+(?:[.,]\d\d?)?)\s*(?:points|pts|marks)\s*$",
    re.I,
)
OUT_OF_ROW = re.compile(r"(points possible|out of):?", re.I)
_OF_MARKS = r"\.?( points| marks?| scores?)?:?"
MAXIMUM_ROW = re.compile(f"max(imum)?{_OF_MARKS}", re.I)  # or the best mark, or a name
MINIMUM_ROW = re.compile(f"(min(imum)?|lowest){_OF_MARKS}", re.I)
AVERAGE_ROW = re.compile(f"(class )?(mean|average|avg|median){_OF_MARKS}", re.I)
STATISTIC_ROW = re.compile(
    r"(class )?(mean|average|avg|median|min(imum)?|lowest|range|count|s\.?d|std?\.? ?(dev)?"
    f"|standard deviation){_OF_MARKS}",
    re.I,
)
MOST_HEADING_ROWS = 3  # under the titles, such as Weight, Due and Out of
SUMMARY_ROW = re.compile(r"((class|grand) )?(totals?|mean|average|median|m(in|ax)imum):?", re.I)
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

    def read(self, path: Path, id_column: str, students: Iterable[Student]) -> GradeFile:
        """The list in this file. Every titled column but the ids could take points."""
        table = find_table(path, [id_column])
        key = table.place(id_column)
        halves = base.places(table, *FIRST_NAMES)[:1] + base.places(table, *LAST_NAMES)[:1]
        names = halves if len(halves) == 2 else base.places(table, *FULL_NAMES)[:1]
        listed = base.people_in(table, names, [key], [])
        if names == [key] and "name" in id_column.casefold():  # so Ann_Lee is no login
            listed = [replace(row, name=_with_spaces(row.name)) for row in listed]
        rows = GradeFile(self, table, [], listed, [key])
        known = {row.line for student in students for row in self.rows_of(student, rows)}
        maxima_line, statistics = _maxima_line(table, [key, *names], known)
        columns = [
            self._column(table, index, maxima_line, statistics)
            for index, title in enumerate(table.header)
            if title.strip() and index != key
        ]
        people = [
            row
            for row in rows.people
            if row.line in known or not (row.line == maxima_line or SUMMARY_ROW.fullmatch(row.key))
        ]
        return GradeFile(self, table, columns, people, [key])

    def rows_of(self, student: Student, file: GradeFile) -> list[Person]:
        ids = [student.id, student.number, student.email]
        if student.platform not in ("Moodle", "Brightspace"):  # Their keys are in no other list.
            ids.append(student.key)
        is_name = is_full_name(student.name) or student.platform == "Canvas"
        found = [
            *(file.with_login(id) for id in ids),
            file.with_id_like(student.name, is_name),
            *(file.with_id_like(id, is_full_name(id)) for id in ids),
        ]
        return next(filter(None, found), [])

    def _column(self, table: Table, index: int, line: int, statistics: dict[int, str]) -> Column:
        """With the maxima that its title and this line state."""
        title = table.header[index].strip()
        in_row, in_title = base.cells(table.rows.get(line, []), [index])[0], self.maximum_in(title)
        if statistics and not number(in_row):  # the best of no marks
            in_row = ""
        elif statistics and _may_be_best_mark(table, index, line, statistics):
            return Column(index, title, in_title or in_row, may_be_best_mark=not in_title)
        return Column(index, title, in_row or in_title, in_title if in_row else "")

    def may_match_by_name(self, student: Student) -> bool:
        return True

    def keeps(self, cell: str) -> bool:
        return bool(re.search(r"\w", cell)) and number(cell.rstrip("%")) is None

    @staticmethod
    def maximum_in(title: str) -> str:
        """What a column's title says that it is out of, or "" if it does not say."""
        title = unicodedata.normalize("NFKC", title)
        if found := MAXIMUM.search(title):
            return found[1] or found[2] or found[3]
        return "100" if re.search(r"[(\[]%[)\]]|\s%$", title.strip()) else ""


def _with_spaces(name: str) -> str:
    return name if is_full_name(name) else re.sub("[_-]", " ", name)


def _may_be_best_mark(table: Table, index: int, line: int, statistics: dict[int, str]) -> bool:
    """It may, unless the statistics are those of the column's marks, and no mark reaches it."""
    values = {at: number(base.cells(row, [index])[0]) for at, row in table.rows.items()}
    highest = values.pop(line) or 0
    beside = {label: values.pop(at, None) for at, label in statistics.items()}
    stated = [value for label, value in beside.items() if value and AVERAGE_ROW.fullmatch(label)]
    footer = {at for at in values if any(map(SUMMARY_ROW.fullmatch, table.rows[at][:index]))}
    marks = [mark for at, mark in values.items() if mark is not None and at not in footer]

    def is_among(value: float, others: list[float]) -> bool:
        return any(abs(value - other) <= 0.5 for other in others)  # it may have been rounded

    averages = [fmean(marks), median(marks)] if marks else []
    is_stale = not all(is_among(value, averages) for value in stated)
    has_minimum = any(map(MINIMUM_ROW.fullmatch, statistics.values()))
    return is_stale or has_minimum or is_among(highest, marks)


def _maxima_line(table: Table, who: list[int], known: set[int]) -> tuple[int, dict[int, str]]:
    """The line of maxima or 0, and the statistics near it by line. `known` are students'."""
    lines = list(table.rows)[: MOST_HEADING_ROWS + 1]

    def label(line: int, pattern: re.Pattern[str]) -> str:
        """Beside an id or a surname, Max and Min are students."""
        row = table.rows[line]
        named = [cell for cell in base.cells(row, who) if re.search(r"[^\W_]", cell)]
        text = next(filter(pattern.fullmatch, map(str.strip, row)), "").casefold()
        is_label = all(map(pattern.fullmatch, named)) or text not in ("max", "min")
        return text if line not in known and is_label else ""

    for line in lines[:MOST_HEADING_ROWS]:
        if label(line, OUT_OF_ROW):
            return line, {}
    for place, line in enumerate(lines[:MOST_HEADING_ROWS]):
        text = label(line, MAXIMUM_ROW)
        # Below the first row, Max may be a student who has handed nothing in.
        if text and not (place and text == "max"):
            # With students in between, a statistic is in the footer and the maxima are a heading.
            near = (at for at in lines if known.isdisjoint(range(min(at, line), max(at, line))))
            return line, {at: found for at in near if (found := label(at, STATISTIC_ROW))}
    return 0, {}
