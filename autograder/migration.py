"""Moves what release 847787b kept in roster.json and records/ into the store."""

import shutil
import zipfile
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from autograder.course import Course
from autograder.course.files import read_json, write_whole
from autograder.course.gradebook import open_gradebook
from autograder.course.progress import Progress
from autograder.course.roster import Student
from autograder.course.store import Store
from autograder.errors import CourseError
from autograder.grading.hand_marks import MarkSheet, MarkSheets, note_entries, save_mark_sheets
from autograder.intake import attempt_history
from autograder.intake.cells import add_copy, cells_of
from autograder.intake.records import Attempt, Completeness, Intake, Problem
from autograder.platforms import identify
from autograder.platforms.moodle import is_moodles

_BACKED_UP = [
    "roster.json",
    "records",
    "gradebook.db",
    "source",
    "release",
    "submitted",
    "grades.csv",
    "nbgrader_config.py",
]
_NEW_CONFIG = b"""
# nbgrader's own feedback pages are not made for a student whose total is pending.
c.GenerateFeedback.preprocessors.prepend(["autograder.preprocessor.RefusePending"])
"""


def migrate(course: Course, store: Store, progress: Progress) -> None:
    """Does nothing to a course of today's. If it is stopped, the next run finishes it."""
    roster, records = course.root / "roster.json", course.root / "records"
    # Every run of today's keeps the assignments, so no later file of those names is touched.
    if store.all("assignment") or not (roster.exists() or records.exists()):
        return
    if not store.get("course", "graded by"):
        backup = _back_up(course)
        with store.transaction():
            _read(course, store, roster, records)
            store.put("course", "graded by", "847787b")
        progress.say(f"The course is upgraded. Its records as they were are in {backup}.")
    config = course.config.read_bytes() if course.config.exists() else b""
    if config and b"GenerateFeedback.preprocessors" not in config:  # ours, or their own list
        write_whole(course.config, config + _NEW_CONFIG)
    roster.unlink(missing_ok=True)
    shutil.rmtree(records, ignore_errors=True)


def _back_up(course: Course) -> Path:
    path = course.backups / "before-upgrade.zip"
    if not path.exists():
        course.backups.mkdir(exist_ok=True)
        draft = path.with_suffix(".draft")
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            for top in (course.root / name for name in _BACKED_UP):
                for file in filter(Path.is_file, [top, *top.rglob("*")]):
                    archive.write(file, file.relative_to(course.root))
        draft.replace(path)
    return path


def _read(course: Course, store: Store, roster: Path, records: Path) -> None:
    store.put_all("built", {path.stem: _json(path) for path in records.glob("built/*.json")})
    people = {row["id"]: row for row in _json(roster)["students"]} if roster.exists() else {}
    intake = Intake("")
    for id, row in people.items():
        intake.students[id] = Student(id, row["name"], row["platform"], row["key"], row["number"])
    for path in sorted(records.glob("work/*/*.ipynb")):
        intake.attempts.append(_attempt(intake, path, people.get(path.stem, {})))
    for each in _json(path) if (path := records / "problems.json").exists() else []:
        about = {name: each[name] for name in ("student", "activity", "file", "cause", "source")}
        intake.problems.append(Problem(**about, batch=tuple(each["batch"])))
    named = [a.student for a in intake.attempts] + [p.student for p in intake.problems if p.student]
    for id in named:
        intake.students.setdefault(id, Student(id, id, key=id))

    attempts = attempt_history.keep(store, intake)
    save_mark_sheets(store, _mark_sheets(course, attempts))
    store.put_all("right before", _right_answers(course, attempts))
    for each in attempts:  # submitted/ held them
        is_ours = bool(intake.students[each.student].platform)
        filed = {"seen": "", "holds": each.number, "is_ours": is_ours}
        store.put("filed", f"{each.student}/{each.activity}", filed)


def _right_answers(course: Course, attempts: list[Attempt]) -> dict[str, list[str]]:
    """The tests that each notebook passed, so that any which now fails is listed."""
    with open_gradebook(course) as book:
        return {
            each.marking_name: [
                name
                for name, most in book.assignments[each.activity].maxima.items()
                if most and work.grades.get(name, {}).get("auto_score") == most
            ]
            for each in attempts
            if (work := book.submissions.get((each.student, each.activity)))
        }


def _mark_sheets(course: Course, attempts: list[Attempt]) -> MarkSheets:
    """What was entered is about these attempts, unless the release still asked for a check."""
    sheets = {(each.student, each.activity): MarkSheet(each.work) for each in attempts}
    with open_gradebook(course) as book:
        note_entries(book, sheets, {})
    for key in {(a.student, a.activity) for a in attempts if a.replaced} & book.submissions.keys():
        grades, entered = book.submissions[key].grades, sheets[key].entered
        flagged = {f"mark/{cell}" for cell in grades if grades[cell]["needs_manual_grade"]}
        if unchecked := flagged & entered.keys():
            for name in unchecked | {name for name in entered if name.startswith("comment/")}:
                entered[name].answer = "an earlier attempt"
                entered[name].is_queried = name in unchecked
    return sheets


def _attempt(intake: Intake, path: Path, student: dict[str, Any]) -> Attempt:
    notebook, activity = _json(path), path.parent.name
    receipt = notebook["metadata"]["receipt"]
    hand_in: dict[str, Any] = next(
        (h for h in student.get("hand_ins", []) if h["activity"] == activity), {}
    )
    time = datetime.fromisoformat(receipt["timestamp"]) if receipt["timestamp"] else None
    if time and student.get("platform") not in ("Brightspace", "Blackboard"):
        time = time.replace(tzinfo=UTC)
    # The release forgot Canvas's file id and "late" when it read submitted/ again.
    prefix = hand_in.get("prefix", "")
    named = identify([name := f"{prefix}work.ipynb"], [], lambda _: b"").get(name)
    canvas = named if named and named.platform == "Canvas" else None
    replaced = tuple(hand_in["versions"][:-1]) if hand_in else (attempt_history.UNKNOWN,)
    # It knew Moodle's work only by its path, so what a late folder replaced cannot be told again.
    source = Path(hand_in.get("source", ""))
    if is_moodles(prefix) and not is_moodles(receipt["file"]) and "submitted" not in source.parts:
        replaced = (attempt_history.UNKNOWN,)
    work, copy = add_copy(intake.notebooks, cells_of(notebook))
    return Attempt(
        0,
        path.stem,
        activity,
        work,
        receipt["file"],
        copy=copy,
        source=hand_in.get("source", ""),
        prefix=prefix,
        time=time,
        upload=None if time else canvas.file_id if canvas else receipt["order"],
        late=bool(canvas and canvas.late),
        completeness=hand_in.get("standing", Completeness.WORK),
        replaced=replaced,
    )


def _json(path: Path) -> Any:
    try:
        return read_json(path)
    except CourseError as error:
        raise CourseError(
            f"{error} Put back a sound copy, or move it out of the course. All work in submitted/ "
            "and all marks are then kept, but grade each download again to restore the names."
        ) from None
