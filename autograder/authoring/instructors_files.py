"""Which of an instructor's files in solutions/ and source/ count, and which are spare copies."""

import re
from collections.abc import Callable
from pathlib import Path

from autograder.course.progress import Progress
from autograder.errors import CourseError

ACTIVITY_NAME = re.compile(r"\w[\w.-]*")
_PRIVATE = re.compile(rb"BEGIN (?:SOLUTION|HIDDEN TESTS)")


def files_in(folder: Path) -> dict[str, Path]:
    """The files by their path inside it, without those that editors and Python leave behind."""
    files = {p.relative_to(folder).as_posix(): p for p in sorted(folder.rglob("*")) if p.is_file()}
    return {name: files[name] for name in files if not re.search(r"(^|/)(\.|__pycache__)", name)}


def solution_files(
    folder: Path, found: list[Path], is_built: Callable[[str], bool], progress: Progress
) -> list[Path]:
    """Of the files `found` in it, one for each activity. Raises CourseError for a spare copy."""
    files = [path for path in found if path.parent == folder]
    for path in files:
        if path.suffix != ".md" and re.search(r"(?i)\.(md|md\.txt|markdown)$", path.name):
            progress.say(f"solutions/{path.name} is left out, as it does not end in .md.")
        elif path.suffix == ".md" and not ACTIVITY_NAME.fullmatch(path.stem):
            raise CourseError(
                f"{path}: each file here is an activity, named with letters, digits, _ and - "
                "only. Rename it or, if it is a spare copy, move it out."
            )
    if not (paths := [path for path in files if path.suffix == ".md"]):
        raise CourseError(f"There is no solution file in {folder}. Put them back.")
    for new in (path for path in paths if not is_built(path.stem)):
        for old in paths:
            extends_name = re.match(rf"{re.escape(old.stem)}[-_.]", new.stem)
            if extends_name and _title(old) == _title(new):
                raise CourseError(
                    f"{new} has the title of {old.name}, and would take some of its students' "
                    "work. If it is a spare copy, as a synced drive makes, move it out. If it "
                    "is an activity, give it a title of its own."
                )
    return paths


def files_beside(source: Path, progress: Progress) -> tuple[dict[str, str], list[str]]:
    """The contents of the files to release with a notebook, and the names of any copies."""
    files, withheld = {}, []
    for name, path in files_in(source.parent).items():
        content = path.read_bytes()
        if path.suffix != ".ipynb" and not _PRIVATE.search(content):
            files[name] = content.hex()
        elif path != source:
            withheld.append(name)
            progress.say(
                f"source/{source.stem}/{name} is not released, as it is a second notebook or "
                "holds solutions. Move it out of source/."
            )
    return files, withheld


def _title(solution: Path) -> bytes:
    """Its first heading after any front matter, or else its name."""
    text = re.sub(rb"(?s)\A\W*?---.*?\n---", b"", solution.read_bytes())
    return found[1].strip() if (found := re.match(rb"\W*?# (.+)", text)) else solution.name.encode()
