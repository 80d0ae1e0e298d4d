"""submitted/ holds the attempt that counts. Whatever anyone else puts there is taken in."""

import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Any

from autograder.course import Course
from autograder.course.files import digest, write_whole
from autograder.course.store import Store
from autograder.intake import attempt_history
from autograder.intake.attempt_history import Objection
from autograder.intake.records import Attempt, Intake
from autograder.intake.tree import Item, open_tree

STAMP = "timestamp.txt"
# The store's "filed" says, for each STUDENT/ACTIVITY: "seen", a digest of its files when last
# read; "holds", the number of the attempt in it; "is_ours", whether we wrote what is there;
# "stamp", the time that we wrote, which may be a `handed_in` and not the attempt's own.
# "seen" is None while we write, so that what a killed run leaves is never taken for a hand-in.


def take_in_submitted(course: Course, store: Store, read: Callable[[list[Item]], Intake]) -> None:
    """Keep what was collected, added or mended since the last run."""
    filed = store.all("filed")
    changed = {
        item.path: item
        for item in _entries(course)
        if filed.get(item.path, {}).get("seen", "") not in (None, _signature(item))
        and (_has_work(item) or item.path not in filed)
    }
    if not changed:
        return
    students: dict[str, list[Item]] = {}
    for path, item in changed.items():
        students.setdefault(path.partition("/")[0], []).append(item)
    intake = read(
        [Item(name, its) if its[0].path != name else its[0] for name, its in students.items()]
    )

    intake.folders = changed.keys()
    known = {attempt.number: attempt for attempt in attempt_history.stored_attempts(store)}
    held = {path: known.get(filed.get(path, {}).get("holds")) for path in changed}
    found, intake.attempts = intake.attempts, []
    in_folder = defaultdict(list)
    for attempt in found:
        in_folder[_folder(attempt)].append(attempt)
    only_touched = set()  # as by copying the course
    for index, attempt in enumerate(found):
        before = held.get(_folder(attempt))
        time, ours = in_utc(attempt.time), filed.get(_folder(attempt), {}).get("stamp")
        is_same_hand_in = before and (time in (None, in_utc(before.time)) or str(time) == ours)
        if not (before and is_same_hand_in and before.activity == attempt.activity):
            intake.attempts.append(attempt)
            continue
        # A synced drive leaves copies under names of its own, so no other file is a mend.
        folder = changed[_folder(attempt)]
        if graded := _graded_file(folder, before, in_folder[folder.path], ours is not None):
            why = "" if attempt.file == graded else Objection.BESIDE
            attempt = found[index] = replace(attempt, set_aside=why)
        works = (a.work for a in known.values() if a.student in (before.student, attempt.student))
        if attempt.set_aside and attempt.work in works:
            continue
        if attempt.work != before.work:
            kept = {name: getattr(before, name) for name in ("prefix", "time", "upload", "late")}
            intake.attempts.append(replace(attempt, **kept, is_mended=True))
        else:
            only_touched.add(_folder(attempt))
    intake.attempts.sort(key=lambda each: each.set_aside == Objection.BESIDE)  # after any mend
    with store.transaction():
        every = [*known.values(), *attempt_history.keep(store, intake)]
        every = [each for each in every if each.set_aside != Objection.BESIDE]
        numbers = {(a.student, a.activity, a.work): a.number for a in every}
        for path, item in changed.items():
            entry = filed.get(path, {"holds": None, "is_ours": False})
            is_alone = sum(child.name != STAMP for child in item.children or []) <= 1
            is_ours = entry["is_ours"] and path in only_touched and is_alone
            filed[path] = entry | {"seen": _signature(item), "is_ours": is_ours}
        for attempt in found:
            if _folder(attempt).endswith(f"/{attempt.activity}") and not attempt.set_aside:
                number = numbers.get((attempt.student, attempt.activity, attempt.work))
                filed[_folder(attempt)]["holds"] = number or filed[_folder(attempt)]["holds"]
        store.put_all("filed", {path: filed[path] for path in changed})


def file_counted(course: Course, store: Store, counted: Mapping[tuple[str, str], Attempt]) -> None:
    """Put each attempt that counts where nbgrader looks, and take away those we put elsewhere."""
    filed = store.all("filed")
    works = {attempt.number: attempt.work for attempt in attempt_history.stored_attempts(store)}
    wanted = {f"{student}/{activity}": each for (student, activity), each in counted.items()}
    present = {path for path in wanted if _holds_files(course.collected / path)}
    due = {
        path: attempt
        for path, attempt in wanted.items()
        if path not in present
        or not filed.get(path, {}).get("seen")
        or works.get(filed[path]["holds"]) != attempt.work
    }
    gone = [path for path, entry in filed.items() if entry["is_ours"] and path not in wanted]
    if not due and not gone:
        return
    for path in due.keys() & present:
        if not filed.get(path, {}).get("is_ours"):
            _set_aside(course, path)
    entries: dict[str, dict[str, Any]] = {
        path: {"seen": None, "holds": each.number, "is_ours": True, "stamp": str(in_utc(each.time))}
        for path, each in due.items()
    }
    store.put_all("filed", entries)
    for path in gone:
        remove_folder(course.collected / path)
    store.delete("filed", *gone)
    for path, attempt in due.items():
        notebook = course.submitted(*path.split("/"))
        write_whole(notebook, store.notebook(attempt.copy))
        write_timestamp(notebook.parent, attempt.time)
    for item in _entries(course):
        if item.path in entries:
            entries[item.path]["seen"] = _signature(item)
    store.put_all("filed", entries)


def in_utc(time: datetime | None) -> datetime | None:
    """As nbgrader holds a time: with no zone. A platform's clock time stays as it is."""
    return time.astimezone(UTC).replace(tzinfo=None) if time and time.tzinfo else time


def write_timestamp(folder: Path, time: datetime | None) -> None:
    """Give a folder the timestamp.txt that nbgrader reads, or none if no time is known."""
    if time:
        write_whole(folder / STAMP, f"{in_utc(time)} UTC")
    else:
        (folder / STAMP).unlink(missing_ok=True)


def remove_folder(folder: Path) -> None:
    """Remove a STUDENT/ACTIVITY folder, and the student's own if that leaves it empty."""
    shutil.rmtree(folder, ignore_errors=True)
    if folder.parent.is_dir() and not any(folder.parent.iterdir()):
        folder.parent.rmdir()


def _set_aside(course: Course, path: str) -> None:
    places = (course.replaced / "submitted" / f"{path}-{number}" for number in count(1))
    place = next(place for place in places if not place.exists())
    place.parent.mkdir(parents=True, exist_ok=True)
    (course.collected / path).rename(place)


def _entries(course: Course) -> Iterator[Item]:
    for item in open_tree(course.collected) if course.collected.is_dir() else []:
        yield from [item] if item.children is None else item.children


def _folder(attempt: Attempt) -> str:
    return "/".join(attempt.file.split("/")[:2])


def _graded_file(folder: Item, graded: Attempt, inside: list[Attempt], was_written: bool) -> str:
    """The file that held this attempt at the last reading. Empty if any may replace it."""
    works = {child.path: "" for child in folder.children or []}
    works |= {each.file: each.work for each in inside}
    own = (each for each in inside if each.activity == graded.activity)
    if any(each.completeness > graded.completeness for each in own):
        return ""  # An untouched copy gives way to real work.
    if graded.file in works:
        return graded.file
    usual = f"{folder.path}/{graded.activity}.ipynb"
    return usual if usual in works and (was_written or works[usual] == graded.work) else ""


def _has_work(item: Item) -> bool:
    return item.children is None or any(child.name != STAMP for child in item.children)


def _holds_files(folder: Path) -> bool:
    return folder.is_dir() and any(path.name != STAMP for path in folder.iterdir())


def _signature(item: Item) -> str:
    if item.children is None:
        return f"{item.name} {item.size} {item.modified}"
    return digest(*map(_signature, item.children))
