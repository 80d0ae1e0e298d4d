"""What Canvas, Moodle, Brightspace and Blackboard say in the names of downloaded files."""

import os
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

import dateutil.parser

from autograder.intake.records import Unreadable
from autograder.intake.text import decode, named_in
from autograder.intake.tree import Item

MOODLE = re.compile(r"(?P<name>.*?)_(?P<key>\d+)_assignsubmission_[a-z]+_?(?P<file>.*)")
BRIGHTSPACE = re.compile(
    r"(?P<prefix>(?P<key>\d+)-\d+ - (?P<name>.+?) ?- "
    r"(?P<day>(?:[^-]{0,24}20\d\d|20\d\d-\d\d-\d\d)[^-]{0,8}?) "
    r"(?P<hour>\d\d?)[_:.h]?(?P<minute>\d\d)(?P<half>\s?[AP]\.?M\.?)?)(?: - (?P<file>.*))?",
    re.I,
)
STUDENT_NUMBER = re.compile(r"\b[A-Za-z]{0,3}\d{5,}\b")
BLACKBOARD = re.compile(  # The word "attempt" is translated.
    r"(?P<prefix>(?P<head>.+?_.+?)_[^_]+_(?P<time>\d{4}(?:-\d\d){5}))(?:\.txt|_(?P<file>.*))"
)
CANVAS = re.compile(
    r"(?:(?:LATE_)?anon_(?:LATE_)?(?P<anon>[^\W_]+)|(?P<name>.*?)(?:_LATE|_late)?_(?P<key>[1-9]\d*))"
    r"_(?:(?P<upload>[1-9]\d{0,17})_(?P<file>.*)|(?:text|link)\.html)"
)


@dataclass(frozen=True, slots=True)
class Upload:
    """One file or folder of a download, and whose it is."""

    item: Item
    name: str
    platform: str
    key: str
    number: str = ""
    prefix: str = ""  # The platform's part of the name.
    file: str = ""  # The learner's part of the name.
    timestamp: datetime | None = None
    order: float | None = None
    late: bool = False
    receipt: bool = False


def order_of(timestamp: datetime | None) -> float | None:
    return timestamp.replace(tzinfo=UTC).timestamp() if timestamp else None


def identify(items: list[Item], activities: Collection[str]) -> tuple[list[Upload], list[Item]]:
    """The items of one folder that a platform named, and the others."""
    blackboard = _Blackboard(items)
    uploads, others = [], []
    for item in items:
        upload = _moodle(item) or _brightspace(item) or blackboard.upload(item)
        if upload := upload or _canvas(item, activities):
            uploads.append(upload)
        else:
            others.append(item)
    if any(upload.platform == "Brightspace" for upload in uploads):
        others = [item for item in others if item.name != "index.html"]
    return uploads, others


def _moodle(item: Item) -> Upload | None:
    if not (found := MOODLE.fullmatch(item.name)):
        return None
    name, key = found["name"], found["key"]
    prefix = f"{name.replace('_', ' ')}_{key}_assignsubmission_file_/"
    return Upload(item, name, "Moodle", key, prefix=prefix, file=found["file"])


def _brightspace(item: Item) -> Upload | None:
    if not (found := BRIGHTSPACE.fullmatch(item.name)):
        return None
    time = None
    with suppress(ValueError, OverflowError):  # A month in another language gives no time.
        clock = f"{found['hour']}:{found['minute']} {found['half'] or ''}"
        time = dateutil.parser.parse(f"{found['day']} {clock}", ignoretz=True)
    number = STUDENT_NUMBER.search(found["name"])
    return Upload(
        item,
        STUDENT_NUMBER.sub("", found["name"]).strip(" -") or found["name"],
        "Brightspace",
        found["key"],
        number=number[0] if number else "",
        prefix=f"{found['prefix']} - ",
        file=found["file"] or "",
        timestamp=time,
        order=order_of(time),
    )


def _canvas(item: Item, activities: Collection[str]) -> Upload | None:
    if not (found := CANVAS.fullmatch(item.name)):
        return None
    if named_in(f"{found['key']}_{found['upload']}", activities):
        return None  # activity_5_1_final.ipynb is not file 1 of user 5.
    prefix = item.name.removesuffix(found["file"] or "")
    return Upload(
        item,
        "anonymous" if found["anon"] else found["name"],
        "Canvas",
        found["key"] or f"anon_{found['anon']}",
        prefix=prefix,
        file=found["file"] or "",
        order=float(found["upload"]) if found["upload"] else None,  # File ids only ever rise.
        late="LATE" in prefix.upper().split("_")[bool(found["name"]) :],
    )


class _Blackboard:
    """Names start ASSIGNMENT_USERNAME, and either part may hold underscores. Receipts settle it."""

    def __init__(self, items: Iterable[Item]) -> None:
        self.people: dict[str, tuple[str, str]] = {}
        self.titles: set[str] = set()
        heads = set()
        for item in items:
            if found := BLACKBOARD.fullmatch(item.name):
                heads.add(found["head"])
                if found["file"] is None:
                    self._read_receipt(item, found["head"])
        if not self.titles:
            shared, underscore, _ = os.path.commonprefix(list(heads)).rpartition("_")
            self.titles = {shared + underscore} - {""}

    def _read_receipt(self, receipt: Item, head: str) -> None:
        with suppress(Unreadable):
            found = re.match(r".*?:\s*(.*) \((.+)\)", decode(receipt.read())[:500])
            if found and head.endswith(f"_{found[2]}"):
                self.people[head] = found[1], found[2]
                self.titles.add(head.removesuffix(found[2]))

    def upload(self, item: Item) -> Upload | None:
        if not (found := BLACKBOARD.fullmatch(item.name)):
            return None
        head = found["head"]
        title = max((title for title in self.titles if head.startswith(title)), key=len, default="")
        username = head.removeprefix(title) if title else head.rpartition("_")[2]
        name, username = self.people.get(head, (username, username))
        time = None
        with suppress(ValueError):
            time = datetime.strptime(found["time"], "%Y-%m-%d-%H-%M-%S")
        return Upload(
            item,
            name,
            "Blackboard",
            username,
            prefix=f"{found['prefix']}_",
            file=found["file"] or "",
            timestamp=time,
            order=order_of(time),
            receipt=found["file"] is None,
        )
