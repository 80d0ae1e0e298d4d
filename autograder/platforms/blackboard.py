"""Blackboard: ASSIGNMENT_USERNAME_attempt_TIME_name.ipynb, its receipt, and the grade file."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from itertools import takewhile

from autograder.platforms import base
from autograder.platforms.base import Column, GradeFile, Platform, Upload
from depdata.spreadsheets import Table, decode

NAME = re.compile(  # The word "attempt" is translated.
    r"(?P<prefix>(?P<head>.+?_.+?)_(?P<word>[^_]+)_(?P<time>\d{4}(?:-\d\d){5}))"
    r"(?:\.txt|_(?P<file>.*))"
)
GRADE = re.compile(r"(.*?)\s*(?:\[([^[]*)\])?\s*\|\d+")


class Blackboard(Platform):
    """Its files and its grade file share the username."""

    name = "Blackboard"
    where_from = "Grade Center > Work Offline > Download (in Ultra, Download Gradebook)"
    how_to_upload = (
        "Upload the marks with Work Offline > Upload (in Ultra, Upload Gradebook), and choose "
        "only the columns that were filled in."
    )
    how_to_return_feedback = (
        "Blackboard takes no zip of feedback: attach each page to the attempt that it names."
    )

    def uploads(self, names: list[str], read: Callable[[str], bytes]) -> dict[str, Upload]:
        matches = {name: found for name in names if (found := NAME.fullmatch(name))}
        people = {}
        for name, found in matches.items():
            if found["file"] is None:
                receipt = re.match(r".*?:\s*(.*) \((.+)\)", decode(read(name))[:500])
                if receipt and found["head"].endswith(f"_{receipt[2]}"):
                    people[found["head"]] = receipt[1], receipt[2]
        if not people and all(
            found["word"] != "attempt" and re.search(r"_\d+_\d+_", name[: found.start("time")])
            for name, found in matches.items()
        ):
            return {}  # Canvas's names, for files that students named with the time.
        # The assignment's title and the username may both hold underscores. Receipts settle it.
        titles = {head.removesuffix(username) for head, (_, username) in people.items()}
        if not titles:
            by_place = zip(*(found["head"] for found in matches.values()), strict=False)
            shared = "".join(same[0] for same in takewhile(lambda c: len({*c}) == 1, by_place))
            titles = {shared[: shared.rfind("_") + 1]}
        uploads = {}
        for name, found in matches.items():
            head, time = found["head"], None
            title = max(filter(head.startswith, titles), key=len, default="")
            username = head.removeprefix(title) if title else head.rpartition("_")[2]
            full_name, username = people.get(head, (username, username))
            with suppress(ValueError):
                time = datetime.strptime(found["time"], "%Y-%m-%d-%H-%M-%S")
            uploads[name] = Upload(
                self.name,
                username,
                full_name,
                prefix=f"{found['prefix']}_",
                file=found["file"] or "",
                timestamp=time,
                is_work=found["file"] is not None,
            )
        return uploads

    def grade_file(self, table: Table) -> GradeFile | None:
        graded = [GRADE.fullmatch(title.strip()) for title in table.header]
        others = [i for i, title in enumerate(table.header) if title.strip() and not graded[i]]
        # Whatever the language, the file starts with last name, first name and username.
        key = base.places(table, "Username") or others[2:3]
        if not (any(graded) and key):
            return None
        columns = []
        for index, found in enumerate(graded):
            # Totals are calculated, and a column of letters or percentages takes no points.
            if found and not re.search("up to|Percent|Letter|Complete|Text", found[2] or "", re.I):
                maximum = re.search(r"\d(?:[\d.,]*\d)?", found[2] or "")
                columns.append(Column(index, found[1], maximum[0] if maximum else ""))
        names = base.places(table, "First Name", "Last Name") or others[:2]
        logins = base.places(table, "Student ID")
        people = base.people_in(table, names, key, logins)
        return GradeFile(self, table, columns, people, key + logins)
