"""What every platform tells the grader, and what they all do alike."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

from autograder.course.names import (
    NameIndex,
    is_full_name,
    name_words,
    plain_id,
    plain_name,
    run_together,
    spellings,
)
from autograder.course.roster import Student
from depdata.spreadsheets import Table


@dataclass(frozen=True, slots=True)
class Upload:
    """What the name of one file or folder in a download says about it."""

    platform: str
    key: str  # The platform's id of the student or team.
    name: str
    number: str = ""  # The student number that some Brightspace sites add.
    prefix: str = ""  # Feedback goes back under a name that starts like this.
    file: str = ""  # The learner's part of the name.
    timestamp: datetime | None = None  # On the platform's clock.
    file_id: float | None = None  # Canvas gives no time, but an id that rises with each upload.
    late: bool = False
    is_work: bool = True  # Not a receipt or an index.
    doubt: str = ""  # Why it cannot be put in order with the student's other uploads.

    @property
    def order(self) -> float:
        """Rises with each of a student's uploads. It is 0 if nothing tells."""
        if self.timestamp:
            return self.timestamp.replace(tzinfo=UTC).timestamp()
        return self.file_id or 0


@dataclass(frozen=True)
class Column:
    """A column of a grade file that takes points."""

    index: int
    title: str
    maximum: str = ""  # As written; empty if the file does not say.
    other_maximum: str = ""  # In its title, if a row gives `maximum`.
    may_be_best_mark: bool = False  # `maximum` stands among statistics, and may be one of them.


@dataclass(frozen=True)
class Person:
    """One student's row of a grade file."""

    line: int
    name: str
    key: str = ""  # What the platform's download calls them.
    logins: tuple[str, ...] = ()
    teams: tuple[str, ...] = ()  # Cells that may name their team.
    handed_in: datetime | None = None
    late: str = ""  # The platform's own words for how late.
    barred: str = ""  # Why the row must not be given a mark.


@dataclass(frozen=True)
class GradeFile:
    """Who is in each row of a grade file, and which columns take points."""

    platform: Platform
    table: Table
    columns: list[Column]
    people: list[Person]
    id_columns: list[int]

    def knows(self, title: str) -> bool:
        """Whether the column with this title is one by which the platform tells people apart."""
        return bool(set(places(self.table, title)) & set(self.id_columns))

    def with_key(self, key: str) -> list[Person]:
        """The rows with this platform id."""
        return self._index.get(("key", plain_id(key)), [])

    def with_login(self, login: str) -> list[Person]:
        """The rows with this id, login or address: as written if any, else as good as."""
        forms = [("exact", login), ("login", plain_id(login)), ("mailbox", plain_id(login))]
        forms.append(("login", plain_id(login.rpartition("@")[0])))
        return next((self._index[form] for form in forms if form in self._index), [])

    def with_name(self, name: str) -> list[Person]:
        """The rows with this name, whichever part of it comes first."""
        forms = [("name", plain_name(name)), ("joined", run_together(name))]
        return next((self._index[form] for form in forms if form in self._index), [])

    def with_id_like(self, text: str, is_name: bool) -> list[Person]:
        """The rows whose id is this name respelt, or is a name that this login respells."""
        return self._ids_as_names.find([run_together(text.partition("@")[0])], is_name)

    def in_team(self, name: str) -> list[Person]:
        """The rows of this team's members."""
        return self._index.get(("team", run_together(name) or name), [])

    @cached_property
    def _index(self) -> dict[tuple[str, str], list[Person]]:
        index = defaultdict(list)
        for person in self.people:
            logins = [*person.logins, person.key if self.platform.lasting(person.key) else ""]
            forms = {("key", plain_id(person.key))}
            # A column called Student may hold logins, which are not respelt.
            if person.name != person.key or is_full_name(person.name):
                forms.add(("name", plain_name(person.name)))
                forms |= {("joined", name) for name in spellings(person.name)}
            elif len(name_words(person.name)) == 1:
                forms.add(("name", plain_name(person.name)))
            forms |= {("team", run_together(team) or team) for team in person.teams}
            for login in logins:
                forms |= {("exact", login), ("login", plain_id(login))}
                forms.add(("mailbox", plain_id(login.rpartition("@")[0])))
            for form in forms:
                if form[1]:
                    index[form].append(person)
        return dict(index)

    @cached_property
    def _ids_as_names(self) -> NameIndex[Person]:
        index: NameIndex[Person] = NameIndex()
        for person in self.people:
            if re.search(r"[\d@]", person.key):
                index.add([plain_id(person.key.partition("@")[0])], person, is_name=False)
            else:
                index.add(spellings(person.key), person, is_full_name(person.key))
        return index


class Platform:
    """A learning platform. A subclass says only where it differs from the usual."""

    name = ""
    where_from = ""  # The menu that gives its grade file.
    how_to_upload = ""
    how_to_return_feedback = ""
    if_nobody_matches = "Is it from another course?"

    def uploads(self, names: list[str], read: Callable[[str], bytes]) -> dict[str, Upload]:
        """The entries of one folder that this platform could have named."""
        return {}

    def grade_file(self, table: Table) -> GradeFile | None:
        """The table as this platform's grade file, if it is one."""
        return None

    def lasting(self, key: str) -> bool:
        """Whether a student has this same key in every assignment."""
        return True

    def rows_of(self, student: Student, file: GradeFile) -> list[Person]:
        """The rows that could be this student's. More than one is a doubt, unless it is a team."""
        if not student.platform:
            return file.with_login(student.key or student.id)
        return file.with_key(student.key) if student.platform == self.name else []

    def may_match_by_name(self, student: Student) -> bool:
        """Whether the file may have this student under an id that did not come with their work."""
        is_new_id = student.platform == self.name and not self.lasting(student.key)
        return is_new_id or not student.platform

    def caution(self, person: Person, prefixes: list[str], mark: float, maximum: float) -> str:
        """Anything to say about giving this row a mark, for files whose names started so."""
        return ""

    def group_named(self, person: Person, prefix: str) -> str:
        """The name on this person's file, if it may be that of a group whose members go unsaid."""
        return ""

    def keeps(self, cell: str) -> bool:
        """Whether what a cell already holds must not be replaced by a mark."""
        return False

    def columns_to_upload(self, file: GradeFile, filled: Collection[int]) -> list[int]:
        """The columns that go back to the platform."""
        return [index for index, title in enumerate(file.table.header) if title.strip()]

    def feedback_prefix(self, person: Person) -> str:
        """The start of a feedback file's name, where a row of the grade file is enough for it."""
        return ""


def places(table: Table, *titles: str) -> list[int]:
    """Where the header has each of these titles, leaving out those that it lacks."""
    header = [run_together(title) for title in table.header]
    return [header.index(t) for title in titles if (t := run_together(title)) in header]


def cells(row: list[str], indexes: Iterable[int]) -> list[str]:
    """These cells of a row, which may be cut short."""
    return [row[index].strip() if index < len(row) else "" for index in indexes]


def people_in(table: Table, names: list[int], key: list[int], logins: list[int]) -> list[Person]:
    """A person for each row that has an id in one of these columns. A rule or a dash is none."""
    return [
        Person(
            line,
            " ".join(cells(row, names)).strip(),
            "".join(cells(row, key)),
            tuple(filter(None, cells(row, logins))),
        )
        for line, row in table.rows.items()
        if re.search(r"[^\W_]", "".join(cells(row, key or logins))) and row != table.header
    ]
