"""Making a course, and keeping it in step: solutions/ gives source/, which gives release/.

The store remembers, of each activity, what its source notebook was "built" from and what was
"released", and of each "exam" its versions. The steps import what they need only when they have
work, since every command starts with an update.
"""

import hashlib
import re
import secrets
import shutil
from collections import defaultdict
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import depdata
from autograder.course import Course
from autograder.course.files import code_digest, digest, write_json, write_whole
from autograder.course.progress import Progress
from autograder.course.rubric import cells_digest, grade_id, has_points, read_notebook, role
from autograder.course.settings import Settings
from autograder.course.store import Store
from autograder.errors import CourseError
from depdata.paths import ACTIVITIES
from depdata.wheel import WHEEL, write_wheel

SOLUTIONS = Path(__file__).resolve().parents[1] / "solutions"
ACTIVITY_NAME = re.compile(r"\w[\w.-]*")
_CONFIG = Path(__file__).parents[1] / "course" / "nbgrader_config.py.txt"


def new_course(course: Course) -> None:
    """Make the course's folder, with the solution files and a new secret."""
    course.check_path()
    if course.secret.exists():
        raise CourseError(f"{course.root} is already a course. `autograder update` rebuilds it.")
    if course.root.exists() and (course.root.is_file() or any(course.root.iterdir())):
        raise CourseError(f"{course.root} is not empty. Give a new folder for the course.")
    course.solutions.mkdir(parents=True)
    course.root.chmod(0o700)
    for solution in SOLUTIONS.glob("*.md"):
        shutil.copyfile(solution, course.solutions / solution.name)
    write_whole(course.secret, secrets.token_hex(32) + "\n")
    course.secret.chmod(0o600)


def update(course: Course, store: Store, settings: Settings, progress: Progress) -> list[str]:
    """Rebuild and release what has changed, and return those activities' names."""
    if not course.config.exists():
        write_whole(course.config, _CONFIG.read_bytes())
    code = code_digest(Path(depdata.__file__).parent, Path(__file__).parent)
    _build(course, store, {"code": code, "book": settings.book}, progress)
    _drop_deleted(course, store, progress)
    release = course.root / "release"
    if store.get("wheel", WHEEL) != code or not (release / WHEEL).exists():
        write_wheel(release)
        store.put("wheel", WHEEL, code)
    return _release(course, store)


def _build(course: Course, store: Store, tools: dict[str, str], progress: Progress) -> None:
    secret = course.secret.read_text().strip()
    tools = tools | {"statistics": f"{depdata.__version__} {version('statsmodels')}"}
    records = {}
    for path in _solutions(course):
        built, now = _built(course, store, path.stem), {"from": _origin(path, secret), **tools}
        if now.items() <= built.items():
            continue
        if now["from"] == built.get("from") and _is_edited(course, store, path.stem):
            progress.say(
                f"source/{path.stem} holds your own edits, so it was left as it is. The next "
                f"change to solutions/{path.name} rebuilds it, with this grader and these settings."
            )
            store.put("built", path.stem, built | now)
            continue
        records[path] = now
    if not records:
        return

    from autograder.authoring.building import build_sources
    from autograder.authoring.stored_keys import read_keys

    earlier = {}
    for path in records:
        if course.source(path.stem).exists():
            recompute = _built(course, store, path.stem).get("statistics") != tools["statistics"]
            earlier[path] = read_keys(course.source(path.stem), recompute)
        else:  # practice keys do not depend on the secret, so a published notebook has them
            earlier[path] = read_keys(ACTIVITIES / f"{path.stem}.ipynb")
    for solution, source in build_sources(earlier, secret, tools["book"], progress):
        activity = solution.path.stem
        _clear_source(course, store, activity, progress)
        for name in solution.files:
            content = (course.solutions / name).read_bytes()
            write_whole(course.source(activity).parent / name, content)
        write_json(course.source(activity), source)
        made = {"cells": cells_digest(source), "files": solution.files}
        store.put("built", activity, records[solution.path] | made)


def _drop_deleted(course: Course, store: Store, progress: Progress) -> None:
    """An activity goes when its solution file does, unless work has been handed in for it."""
    for activity in sorted(store.all("built")):
        if (course.solutions / f"{activity}.md").exists():
            continue
        gone = f"solutions/{activity}.md is gone"
        if any(course.collected.glob(f"*/{activity}")):
            progress.say(f"{gone}. Work was handed in for it, so its marks stay.")
            continue

        from autograder.authoring.release import withdraw

        withdraw(course, activity)
        _clear_source(course, store, activity, progress)
        course.source(activity).unlink(missing_ok=True)
        with suppress(OSError):  # the instructor's other files stay
            course.source(activity).parent.rmdir()
        store.delete("built", activity)
        progress.say(f"{gone}, so that activity has left the course.")


def _release(course: Course, store: Store) -> list[str]:
    from autograder.course.gradebook import points_on_offer

    recorded, stale, exams = points_on_offer(course), {}, defaultdict(list)
    for activity in course.activities():
        path = course.source(activity)
        source = read_notebook(path)
        if exam := source.metadata.get("depdata", {}).get("exam"):
            exams[exam].append(activity)
        points = {grade_id(c): role(c)["points"] for c in source.cells if has_points(c)}
        files = {
            file.relative_to(path.parent).as_posix(): hashlib.sha256(file.read_bytes()).hexdigest()
            for file in _files_in(path.parent)
            if file != path
        }
        now = digest(cells_digest(source), source.metadata.get("depdata"), files)
        is_released = course.release(activity).exists() and store.get("released", activity) == now
        if not is_released or recorded.get(activity) != points:
            stale[activity] = now
    for activity, now in stale.items():
        from autograder.authoring.release import check_references, publish

        if _built(course, store, activity) and _is_edited(course, store, activity):
            check_references(course, activity)
        store.delete("released", activity)
        publish(course, activity)
        store.put("released", activity, now)
    before = store.all("exam")
    store.delete("exam", *before.keys() - exams.keys())
    store.put_all("exam", {e: before.get(e, {}) | {"versions": exams[e]} for e in exams})
    return list(stale)


def _solutions(course: Course) -> list[Path]:
    paths = sorted(path for path in course.solutions.glob("*.md") if not path.name.startswith("."))
    if not paths:
        raise CourseError(f"There is no solution file in {course.solutions}. Put them back.")
    for path in paths:
        if not ACTIVITY_NAME.fullmatch(path.stem):
            raise CourseError(
                f"{path}: each file here is an activity, named with letters, digits, _ and - only. "
                "Rename it or, if it is a spare copy, move it out."
            )
    return paths


def _origin(solution: Path, secret: str) -> str:
    """A digest of the secret, the solution file, and each other file that it names."""
    text = solution.read_bytes()
    others = [path for path in _files_in(solution.parent) if path.suffix != ".md"]
    named = [path for path in others if path.name.encode().lower() in text.lower()]
    return digest(secret, text.hex(), [path.read_bytes().hex() for path in named])


def _files_in(folder: Path) -> list[Path]:
    """Without those that editors and Python leave behind."""
    return [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and not any(
            part.startswith((".", "__pycache__")) for part in path.relative_to(folder).parts
        )
    ]


def _built(course: Course, store: Store, activity: str) -> dict[str, Any]:
    """What was true of a source notebook when it was last built from its solution file."""
    return store.get("built", activity, {}) if course.source(activity).exists() else {}


def _is_edited(course: Course, store: Store, activity: str) -> bool:
    cells = cells_digest(read_notebook(course.source(activity)))
    return cells != _built(course, store, activity).get("cells")


def _clear_source(course: Course, store: Store, activity: str, progress: Progress) -> None:
    """Keep a copy of the instructor's edits to the notebook, and remove the data that we copied."""
    path = course.source(activity)
    if path.exists() and _is_edited(course, store, activity):
        kept = course.replaced / f"{activity}-{cells_digest(read_notebook(path))}.ipynb"
        write_whole(kept, path.read_bytes())
        progress.say(
            f"Your edits to {path.name} gave way to its solution file. They are in {kept}."
        )
    for name in _built(course, store, activity).get("files", []):
        (path.parent / name).unlink(missing_ok=True)
