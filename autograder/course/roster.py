"""Who is in the class, and which folders and platform ids are the same student."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from autograder.course.names import NameIndex, is_full_name, plain_id, run_together, spellings
from autograder.course.settings import StudentSettings
from autograder.errors import CourseError

SAFE_ID = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)(\.|\Z))\w[\w.@-]{0,63}(?<!\.)", re.I)


@dataclass(frozen=True)
class Student:
    """Someone, or some team, as one platform or one folder names them."""

    id: str
    name: str
    platform: str = ""  # Empty for a student who came as a plain folder.
    key: str = ""  # The platform's user id, participant id or username; or the folder's name.
    number: str = ""  # The student number that some Brightspace sites put in file names.
    former_names: tuple[str, ...] = ()  # Folders and settings may still use them.
    first_name: str = ""  # These three are as in nbgrader's gradebook.
    last_name: str = ""
    email: str = ""
    person: str = ""  # Shared by the ids that Moodle gives one person. Otherwise the id.
    aliases: tuple[Student, ...] = ()  # Folders and ids that were merged into this student.
    is_guessed: bool = False  # It is a folder that was merged because its name fits, unasked.

    @property
    def is_folder(self) -> bool:
        """Whether nothing is known of them but the name of a folder."""
        return not self.platform and self.name == self.key

    @property
    def label(self) -> str:
        """The name with the id, or the id alone if it begins with the name, as Canvas's do."""
        return self.id if self.id.startswith(self.name) else f"{self.name} ({self.id})"


class Register:
    """Gives each platform id and each folder one student id for good."""

    def __init__(self, known: Iterable[Student]) -> None:
        self.students = {student.id: student for student in known}
        self._ids = {_identity(s.platform, s.key, s.name): s.id for s in self.students.values()}
        self._taken = {id.casefold() for id in self.students}  # macOS and Windows ignore case.

    def knows(self, folder: str) -> bool:
        """Whether a folder of this name is already a student's."""
        return folder in self.students or _identity("", folder, "") in self._ids

    def enrol(self, name: str, platform: str, key: str, number: str = "") -> Student:
        """The student with this key on this platform, who is added if they are new."""
        identity = _identity(platform, key, name)
        id = self._ids.get(identity)
        if id is None and not platform and key in self.students:
            return self.students[key]  # Late work, put in a folder named after the student's id.
        if id is None:
            id = self._ids[identity] = self._new_id(name, identity)
            self._taken.add(id.casefold())
        if platform or id not in self.students:
            old = self.students.get(id)
            former = {old.name, *old.former_names} - {name} if old and old.platform else set()
            self.students[id] = Student(id, name, platform, key, number, tuple(sorted(former)))
        return self.students[id]

    def _new_id(self, name: str, identity: tuple[str, ...]) -> str:
        platform, key = identity[:2]
        readable = "-".join(re.findall(r"\w+", name))[:32].strip("-") or "student"
        wanted = key if platform in ("", "Blackboard") else f"{readable}_{key}"
        folder = self.students.get(wanted)
        if platform and folder and not folder.platform:
            return wanted  # Work came first in a folder that was named after this very id.
        if SAFE_ID.fullmatch(wanted) and wanted.casefold() not in self._taken:
            return wanted
        return f"{readable}-{hashlib.sha256('/'.join(identity).encode()).hexdigest()[:8]}"


def _identity(platform: str, key: str, name: str) -> tuple[str, ...]:
    """Moodle's number may be a participant's or a team's, so the name is part of who it is."""
    return (platform, key, name) if platform == "Moodle" else (platform, key)


class Roster:
    """The class, once settings.toml has merged and removed students. It stores nothing."""

    def __init__(
        self,
        students: Iterable[Student],
        handed_in: Mapping[str, Mapping[str | None, bool]],
        settings: Mapping[str, StudentSettings],
    ) -> None:
        """`handed_in` has each id's activities, and whether each came in its own assignment."""
        self.students = {s.id: replace(s, person=s.id) for s in students}
        self._handed_in = handed_in
        self._join_moodle_ids()
        self._people: dict[str, list[str]] = defaultdict(list)
        self._named: NameIndex[str] = NameIndex()
        self._with_login: dict[str, set[str]] = defaultdict(set)
        for student in self.students.values():
            self._people[student.person].append(student.id)
            key = "" if student.platform == "Moodle" else student.key
            logins = {key, student.number, student.email} - {""}
            for login in logins:
                self._with_login[plain_id(login)].add(student.person)
            # An id holds the first name, which a store of an earlier release has nowhere else.
            first = student.id.removesuffix(f"_{key}") if key else student.id
            for name in {student.id, student.name, first, *student.former_names}:
                is_name = name not in logins or is_full_name(name)
                self._named.add([run_together(name)], student.person, is_name)

        self.unknown_names: list[str] = []  # Names in the settings that are nobody's.
        self.doubts: dict[str, list[str]] = {}  # Folders that could be any of several students'.
        self._same_as: dict[str, str] = {}
        self._removed: set[str] = set()
        self._match_folders()
        self._settings: dict[str, list[StudentSettings]] = defaultdict(list)
        self._apply(settings)

    def find(self, text: str) -> list[str]:
        """The people whom an id, a login or a name may mean. An exact id means one."""
        return [self.students[text].person] if text in self.students else self._called(text)

    def owner(self, id: str, activity: str | None = None) -> Student | None:
        """The student to whom work that came under this id belongs. None if they were removed."""
        if (person := self.person(self.students[id].person)) is None:
            return None
        if person == self.students[id].person and activity is None:
            return self.students[id]
        return self.id_for(person, [activity])

    def person(self, person: str) -> str | None:
        """The person into whom this one was merged, or else themselves. None if removed."""
        seen = set()
        while person not in self._removed and self._same_as.get(person, person) != person:
            if person in seen:
                raise CourseError(f"In settings.toml, same_as leads from {person} in a circle.")
            seen.add(person)
            person = self._same_as[person]
        return None if person in self._removed else person

    def id_for(self, person: str, activities: Iterable[str | None]) -> Student:
        """Of the ids that Moodle gave a person, the one for these activities, or else the first."""
        wanted = set(activities) - {None}

        def claim(id: str) -> tuple[bool, bool]:
            found = [own for name, own in self._handed_in.get(id, {}).items() if name in wanted]
            return any(found), bool(found)

        return self.students[max(self._people[person], key=claim)]

    def remove(self, people: Iterable[str]) -> None:
        """Leave these people out of the class."""
        self._removed.update(people)

    def members(self) -> dict[str, Student]:
        """The students who were neither removed nor merged, by id and in order of name."""
        aliases = defaultdict(list)
        for student in self.students.values():
            aliases[self.person(student.person)].append(student)
        kept = [s for s in self.students.values() if self.person(s.person) == s.person]
        return {
            s.id: replace(s, aliases=tuple(a for a in aliases[s.person] if a.person != s.person))
            for s in sorted(kept, key=lambda s: (s.name.casefold(), s.id))
        }

    def settings_of(self, student: Student) -> list[StudentSettings]:
        """What settings.toml says under any of the student's names."""
        return self._settings.get(student.person, [])

    def _called(self, text: str) -> list[str]:
        """Those with this login, or with this name, whichever part of it comes first."""
        named = set(self._named.find(spellings(text), is_full_name(text)))
        return sorted(named | self._with_login.get(plain_id(text), set()))

    def _join_moodle_ids(self) -> None:
        """Ids with one name are one person, unless two of them came in the same assignment."""
        namesakes = defaultdict(list)
        for student in self.students.values():
            if student.platform == "Moodle":
                namesakes[student.name].append(student.id)
        for ids in namesakes.values():
            activities = [a for id in ids for a, own in self._handed_in.get(id, {}).items() if own]
            if len(activities) == len(set(activities)):
                for id in ids:
                    self.students[id] = replace(self.students[id], person=ids[0])

    def _match_folders(self) -> None:
        """A folder named after one student of a platform or of the class list is that student's."""
        folders = {s.id for s in self.students.values() if s.is_folder}
        for id in folders & self._handed_in.keys():
            found = [other for other in self._called(self.students[id].key) if other not in folders]
            if len(found) == 1:
                self._same_as[id] = found[0]
                self.students[id] = replace(self.students[id], is_guessed=True)
            elif found:
                self.doubts[id] = found

    def _apply(self, settings: Mapping[str, StudentSettings]) -> None:
        chosen = []
        for name, entry in settings.items():
            if (person := self._one(name)) is None:
                self.unknown_names.append(name)
                continue
            chosen.append((person, entry))
            if entry.removed:
                self._removed.add(person)
            if entry.same_as:
                self._same_as[person] = self._one(entry.same_as) or person
                self.students[person] = replace(self.students[person], is_guessed=False)
                self.doubts.pop(person, None)
        for person, entry in chosen:
            if merged := self.person(person):
                self._settings[merged].append(entry)

    def _one(self, text: str) -> str | None:
        found = self.find(text)
        if len({self.person(person) for person in found}) > 1:
            raise CourseError(
                f'In settings.toml, "{text}" could be {" or ".join(found)}. Give one of these ids.'
            )
        return found[0] if found else None
