"""Brightspace: USERID-FOLDERID - First Last - Mar 29, 2018 1205 PM, and the grades export."""

import re
from collections.abc import Callable

from autograder.course.roster import Student
from autograder.platforms import base
from autograder.platforms.base import Column, GradeFile, Person, Platform, Upload
from autograder.platforms.dates import read_time
from depdata.spreadsheets import Table

NAME = re.compile(
    r"(?P<prefix>(?P<key>\d+)-\d+ - (?P<name>.+?) ?- "
    r"(?P<time>(?:[^-]{0,24}20\d\d|20\d\d-\d\d-\d\d|\d\d?-\w+-20\d\d)[^-]{0,12}? "
    r"\d\d? ?[_:.h]? ?\d\d(?:\s?[AP]\.?\s?M\.?)?))(?: - (?P<file>.*))?",
    re.I,
)
STUDENT_NUMBER = re.compile(r"\b[A-Za-z]{0,3}\d{5,}\b")
GRADE = re.compile(r"(.*) Points Grade\b(?:.*?Max ?Points\W*([\d.,]*\d))?", re.I)


class Brightspace(Platform):
    """The download's user id is not in the grade file, so students go by number or by name."""

    name = "Brightspace"
    where_from = "Grades > Export, with Points grade, Last Name and First Name ticked"
    how_to_upload = (
        "Upload the marks with Grades > Import. The other columns go back as you downloaded them, "
        "so if you have changed any since, download the file and export again."
    )
    how_to_return_feedback = (
        "Return feedback with Add Feedback Files, on the assignment's submissions page."
    )
    if_nobody_matches = "It is matched by name, so export it with Last Name and First Name ticked."

    def uploads(self, names: list[str], read: Callable[[str], bytes]) -> dict[str, Upload]:
        uploads = {name: self._upload(found) for name in names if (found := NAME.fullmatch(name))}
        if uploads and "index.html" in names:
            uploads["index.html"] = Upload(self.name, "", "", is_work=False)
        return uploads

    def _upload(self, found: re.Match[str]) -> Upload:
        time, number = read_time(found["time"]), STUDENT_NUMBER.search(found["name"])
        return Upload(
            self.name,
            found["key"],
            STUDENT_NUMBER.sub("", found["name"]).strip(" -") or found["name"],
            number=number[0] if number else "",
            prefix=f"{found['prefix']} - ",
            file=found["file"] or "",
            timestamp=time,
            doubt="" if time else f"The date {found['time']!r} could not be read for certain.",
        )

    def grade_file(self, table: Table) -> GradeFile | None:
        logins = base.places(table, "OrgDefinedId", "Username")
        columns = [
            Column(index, found[1], found[2] or "")
            for index, title in enumerate(table.header)
            if (found := GRADE.match(title.strip()))
        ]
        if not (logins and (columns or base.places(table, "End-of-Line Indicator"))):
            return None
        names = base.places(table, "First Name", "Last Name")
        logins += base.places(table, "Email")
        return GradeFile(self, table, columns, base.people_in(table, names, [], logins), logins)

    def rows_of(self, student: Student, file: GradeFile) -> list[Person]:
        if student.platform != self.name:
            return super().rows_of(student, file)
        return file.with_login(student.number) or file.with_name(student.name)
