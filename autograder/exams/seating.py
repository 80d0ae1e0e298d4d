"""Who sits which paper of an exam."""

from codecs import BOM_UTF8
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from autograder.course.files import digest
from autograder.course.names import plain_id
from autograder.errors import CourseError
from autograder.outputs.saving import csv_bytes, inert, save_output
from autograder.platforms import base, read_grade_file
from autograder.term import Term

_USUAL_ID_COLUMNS = ["id", "student id", "student number", "username", "email", "student", "name"]


class Seat(NamedTuple):
    """One student's paper."""

    id: str
    name: str
    logins: list[str]  # other names under which their work may come
    paper: str  # empty until one is chosen


def read_seats(path: Path, id_column: str | None, papers: list[str]) -> list[Seat]:
    """The students in a grade file or class list, with the paper that its `paper` column gives."""
    file = _class_list(path, id_column)
    column = base.places(file.table, "paper")
    known = {
        text.casefold(): paper for paper in papers for text in (paper, paper.rpartition("_")[2])
    }
    seats = {}
    for person in file.people:
        asked = "".join(base.cells(file.table.rows[person.line], column))
        if asked and asked.casefold() not in known:
            raise CourseError(
                f"Line {person.line} of {path.name} gives the paper {asked!r}, which is not one "
                f"of: {', '.join(papers)}."
            )
        # Moodle numbers its participants anew for each assignment.
        key = "" if file.platform.name == "Moodle" else person.key
        id, *logins = filter(None, [key, *person.logins, person.name])
        if plain_id(id) in seats:
            raise CourseError(f"Line {person.line} of {path.name} repeats the student {id}.")
        logins = [login for login in logins if login != person.name]
        seats[plain_id(id)] = Seat(id, person.name, logins, known.get(asked.casefold(), ""))
    if not seats:
        raise CourseError(f"{path.name} lists no students.")
    return list(seats.values())


def assign(term: Term, exam: str, listed: list[Seat]) -> Path:
    """Share the papers evenly among new students. The others keep theirs, unless the list says."""
    record = term.store.get("exam", exam)
    papers, secret = record["versions"], term.course.secret.read_text()
    seats = {plain_id(row[0]): Seat(*row) for row in record.get("seats", [])}
    for seat in listed:
        before = seats.get(plain_id(seat.id), seat)
        seats[plain_id(seat.id)] = before._replace(paper=seat.paper or before.paper)
    sitting = Counter(seat.paper for seat in seats.values())
    for id in sorted(seats, key=lambda id: digest(secret, exam, id)):
        if seats[id].paper not in papers:
            paper = min(papers, key=lambda paper: sitting[paper])
            seats[id] = seats[id]._replace(paper=paper)
            sitting[paper] += 1

    term.store.put("exam", exam, record | {"seats": list(seats.values())})
    rows = [[inert(seat.id), inert(seat.name), seat.paper] for seat in seats.values()]
    table = BOM_UTF8 + csv_bytes([["id", "name", "paper"], *rows])  # for Excel's sake
    return save_output(term.course.exams / exam / "who_sits_which.csv", table)


def _class_list(path: Path, id_column: str | None) -> base.GradeFile:
    try:
        return read_grade_file(path, id_column)
    except CourseError:
        for title in [] if id_column else _USUAL_ID_COLUMNS:
            with suppress(CourseError):
                return read_grade_file(path, title)
        raise
