"""Whose is each file? Looks through wrapper folders for the level at which students begin."""

import hashlib
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from dateutil import parser, tz

from autograder.course.labels import named_in
from autograder.course.roster import Register
from autograder.errors import CourseError
from autograder.intake.records import Problem, Unreadable
from autograder.intake.tree import Item
from autograder.platforms import Upload, identify
from depdata.spreadsheets import decode

MAX_WRAPPERS = 4
NO_OWNER = "Its name does not say whose it is."


class HandIn(NamedTuple):
    """One file or folder of a download, and whose it is."""

    item: Item
    upload: Upload


@dataclass(frozen=True)
class Layout:
    """Tells a student's folder from one that wraps a class, given what the course knows."""

    activities: Collection[str]
    register: Register

    def hand_ins(self, items: list[Item], wrappers: int = 0) -> Iterator[HandIn | Problem]:
        """Each student's files and folders among these, and a problem for any with no owner."""
        if {"nbgrader_config.py", "gradebook.db"} <= {item.name for item in items}:
            raise CourseError("That is a course, not its submissions. Give its submitted/ folder.")
        named, others = self._identify(items)
        yield from named
        containers = [item for item in others if item.is_container]
        if len(containers) == 1 and not named:
            wrapped = self._is_wrapper(containers[0], wrappers)
        else:
            wrapped = wrappers < MAX_WRAPPERS and all(map(self._is_download, containers))
        for item in others:
            if not item.is_container:
                content = hashlib.sha256(_content(item)).hexdigest()
                yield Problem(None, None, item.path, item.refusal or NO_OWNER, content)
            elif wrapped:
                yield from self.hand_ins(_inside(item), wrappers + 1)
            else:
                yield from _student_folder(item)

    def collected(self, items: list[Item]) -> Iterator[HandIn | Problem]:
        """In nbgrader's submitted/, each folder is a student's, whatever its name."""
        yield from self.hand_ins([item for item in items if item.children is None])
        for item in items:
            if item.children is not None:
                yield from _student_folder(item)

    def _identify(self, items: list[Item]) -> tuple[list[HandIn], list[Item]]:
        """The items of one folder that a platform named, and the others."""
        by_name = {item.name: item for item in items}
        found = identify(list(by_name), self.activities, lambda name: _content(by_name[name]))
        named = [HandIn(item, found[item.name]) for item in items if item.name in found]
        others = [item for item in items if item.name not in found]
        return [each for each in named if each.upload.key], others

    def _is_download(self, container: Item) -> bool:
        """One of several downloads side by side."""
        inside = _inside(container)
        if container.name in self.activities:
            return any(item.is_container for item in inside)
        return len({each.upload.key for each in self._identify(inside)[0]}) > 1

    def _is_wrapper(self, container: Item, wrappers: int) -> bool:
        """A lone folder holds either a class or the work of one student."""
        if wrappers == MAX_WRAPPERS or self.register.knows(container.name):
            return False
        named, others = self._identify(_inside(container))
        containers = [item for item in others if item.is_container]
        if named or (containers and re.search("submi[st]", container.name, re.I)):
            return True
        if len(containers) == 1 and not any(item.name.endswith(".ipynb") for item in others):
            return self._is_wrapper(containers[0], wrappers + 1)
        if (
            containers
            and all(map(self._is_download, containers))
            and containers[0].name not in self.activities
        ):
            return True
        people = [b for b in containers if _has_work(b) and not named_in(b.name, self.activities)]
        return len(people) > max(1, 2 * sum(item.name.endswith(".ipynb") for item in others))


def _inside(container: Item) -> list[Item]:
    try:
        return container.inside()
    except Unreadable:
        return []  # It is then read as a student's zip, and the cause is reported there.


def _content(item: Item) -> bytes:
    try:
        return item.read()
    except Unreadable:
        return b""


def _has_work(item: Item) -> bool:
    return item.name.endswith((".ipynb", ".zip")) or any(map(_has_work, item.children or []))


def _student_folder(folder: Item) -> Iterator[HandIn]:
    """nbgrader's collect leaves STUDENT/ACTIVITY/timestamp.txt, so each of those is an upload."""
    name = folder.name if folder.children is not None else folder.name[: -len(".zip")]
    dated = [(child, time) for child in folder.children or [] if (time := _timestamp(child))]
    undated = [child for child in folder.children or [] if all(child is not d for d, _ in dated)]
    rest = folder if folder.children is None else Item(folder.path, undated)
    for item, moment in [*dated, (rest, _timestamp(folder))]:
        yield HandIn(item, Upload(platform="", key=name, name=name, timestamp=moment))


def _timestamp(folder: Item) -> datetime | None:
    """nbgrader writes the zone's name last, and takes a time that has none as UTC."""
    for item in folder.children or []:
        if item.name == "timestamp.txt":
            words = decode(_content(item))[:100].split()
            zone = tz.gettz(words[2]) if len(words) == 3 and words[2][0].isalpha() else None
            with suppress(ValueError, OverflowError):
                time = parser.parse(" ".join(words[:2] if zone else words))
                return time.replace(tzinfo=time.tzinfo or zone or UTC).astimezone(UTC)
    return None
