"""What the learning platforms' downloads and grade files look like: one module a platform."""

import re
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

from autograder.course.labels import named_in
from autograder.course.roster import Student
from autograder.errors import CourseError
from autograder.platforms.base import GradeFile, Platform, Upload
from autograder.platforms.blackboard import Blackboard
from autograder.platforms.brightspace import Brightspace
from autograder.platforms.canvas import Canvas
from autograder.platforms.class_list import ClassList
from autograder.platforms.moodle import Moodle
from depdata.spreadsheets import read_tables

__all__ = ["PLATFORMS", "Upload", "identify", "read_grade_file"]

# From the most distinctive file names to the least, as a tie goes to the first.
PLATFORMS: dict[str, Platform] = {
    platform.name: platform for platform in (Moodle(), Brightspace(), Blackboard(), Canvas())
}


def identify(
    names: list[str], activities: Collection[str], read: Callable[[str], bytes]
) -> dict[str, Upload]:
    """Whose each entry of one folder is, according to the one platform that explains the most.

    `read` gives an entry's bytes. Names that the platform did not make are left out.
    """
    found = {name: platform.uploads(names, read) for name, platform in PLATFORMS.items()}
    found["Canvas"] = {  # activity_5_1_final.ipynb is not file 1 of user 5.
        name: upload
        for name, upload in found["Canvas"].items()
        if not named_in(f"{upload.key}_{upload.file_id}", activities)
    }
    return max(found.values(), key=len)


def read_grade_file(
    path: Path, id_column: str | None = None, students: Iterable[Student] = ()
) -> GradeFile:
    """A platform's grade file or, given the title of its id column, any list of the class.

    No row of one of these `students` is taken for a heading.
    """
    try:
        found = _platforms_file(path)
        # A platform knows its own ids best, and takes back only a file of its own shape.
        if id_column and not (found and found.columns and found.knows(id_column)):
            found = ClassList().read(path, id_column, students)
    except OSError as error:
        raise CourseError(f"Cannot read the grade file {path}: {error.strerror}.") from error
    except ValueError as error:
        raise CourseError(f"Cannot use the grade file {path.name}. {error}") from error
    if not found:
        raise CourseError(
            f"{path} does not have the headings of a platform's grade file. If it is a list of "
            "your own, add --id-column with the title of the column that holds students' ids. "
            "Otherwise download it again from"
            + "".join(f"\n  {name}: {each.where_from}" for name, each in PLATFORMS.items())
        )
    _refuse_damage(path, found)
    return found


def _platforms_file(path: Path) -> GradeFile | None:
    for table in read_tables(path):
        for line, _ in table.top():
            below = table.under(line)
            # Moodle comes last, as its file is known by its cells and not by its headings.
            for platform in reversed(PLATFORMS.values()):
                if found := platform.grade_file(below):
                    return found
    return None


def _refuse_damage(path: Path, file: GradeFile) -> None:
    width = len(file.table.header)
    for person in file.people:
        if "".join(file.table.rows[person.line][width:]).strip():
            raise CourseError(
                f"Line {person.line} of {path} has more cells than there are headings, so its "
                "columns may have shifted. Mend that line, or download the file again."
            )
        for value in person.key, *person.logins:
            if re.fullmatch(r"\d[.,]\d+E\+\d+", value, re.I):
                raise CourseError(
                    f"On line {person.line} of {path}, a spreadsheet rounded the id to {value}. "
                    "Get the file again, and give it without saving it from a spreadsheet."
                )
