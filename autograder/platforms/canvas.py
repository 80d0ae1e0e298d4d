"""Canvas: lastfirst[_LATE]_USERID_FILEID_name.ipynb, and the gradebook's export."""

import re
from collections.abc import Callable, Collection
from itertools import takewhile

from autograder.course.names import name_words, run_together
from autograder.platforms import base
from autograder.platforms.base import Column, GradeFile, Person, Platform, Upload
from depdata.spreadsheets import Table

NAME = re.compile(
    r"(?:(?:LATE_)?anon_(?:LATE_)?(?P<anon>[^\W_]+)|(?P<name>.*?)(?:_LATE|_late)?_(?P<key>[1-9]\d*))"
    r"_(?:(?P<upload>[1-9]\d{0,17})_(?P<file>.*)|(?:text|link)\.html)"
)
NAMES = ("Student", "FirstName", "LastName")
LOGINS = ("SIS Login ID", "SIS User ID", "Integration ID")


class Canvas(Platform):
    """Its files and its grade file share the user id, unless grading is anonymous."""

    name = "Canvas"
    where_from = "Grades > Export > Export Entire Gradebook"
    how_to_upload = (
        "Upload the marks with Grades > Import. Canvas takes a blank or old cell as a change, so "
        "the file holds only the columns that were filled in. If you have entered marks in those "
        "since you downloaded the grade file, download it and export again."
    )
    how_to_return_feedback = (
        "Return feedback with Re-Upload Submissions, on the assignment's page. Canvas names "
        "each page after the notebook, so tell students to save it with the ending .html."
    )
    if_nobody_matches = (
        "Is it from another course? If the download was anonymous, turn anonymous grading off "
        "and download it again."
    )

    def uploads(self, names: list[str], read: Callable[[str], bytes]) -> dict[str, Upload]:
        return {name: self._upload(found) for name in names if (found := NAME.fullmatch(name))}

    def _upload(self, found: re.Match[str]) -> Upload:
        prefix = found[0].removesuffix(found["file"] or "")
        return Upload(
            self.name,
            found["key"] or f"anon_{found['anon']}",
            "anonymous" if found["anon"] else found["name"],
            prefix=prefix,
            file=found["file"] or "",
            file_id=float(found["upload"]) if found["upload"] else None,
            late="LATE" in prefix.upper().split("_")[bool(found["name"]) :],
        )

    def lasting(self, key: str) -> bool:
        return not key.startswith("anon_")

    def grade_file(self, table: Table) -> GradeFile | None:
        names, key = base.places(table, *NAMES), base.places(table, "ID")
        if not (names and key and base.places(table, "Section", "SIS Login ID")):
            return None
        # Under the headings come "Manual Posting", if that is in use, and then "Points Possible".
        settings = takewhile(lambda row: not any(base.cells(row, key)), table.rows.values())
        possible = next((row for row in settings if re.search(r"\d", "".join(row))), [])
        maxima = base.cells(possible, range(len(table.header)))
        columns = [
            Column(index, found[1], maxima[index])
            for index, title in enumerate(table.header)
            if (found := re.fullmatch(r"(.*?)\s*\(\d+\)", title.strip()))
            and "(" not in maxima[index]  # "(read only)"
        ]
        if not ((columns and possible) or base.places(table, "SIS Login ID")):
            return None  # A lecturer's own list may have these headings too.
        logins = base.places(table, *LOGINS)
        people = base.people_in(table, names, key, logins)
        return GradeFile(self, table, columns, people, key + logins)

    def caution(self, person: Person, prefixes: list[str], mark: float, maximum: float) -> str:
        for prefix in prefixes:
            if name := self.group_named(person, prefix):
                return (
                    f"The file is named {name!r}. If that is a group's name, give its other "
                    "members this mark in Canvas, as no file says who they are."
                )
        return ""

    def group_named(self, person: Person, prefix: str) -> str:
        """A group's work comes once, under the group's name and the id of one member."""
        name = (found["name"] or "") if (found := NAME.fullmatch(prefix)) else ""
        return "" if all(word in run_together(name) for word in name_words(person.name)) else name

    def keeps(self, cell: str) -> bool:
        return cell.upper() in ("EX", "N/A")  # Excused, and not assigned to this student.

    def columns_to_upload(self, file: GradeFile, filled: Collection[int]) -> list[int]:
        identity = base.places(file.table, *NAMES, "ID", *LOGINS, "Root Account", "Section")
        return sorted({*identity, *filled})
