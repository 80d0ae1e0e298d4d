"""Setting an exam: drawing the papers that it still lacks, and saying who sits which."""

import re
from dataclasses import dataclass
from itertools import count, islice, product
from pathlib import Path
from string import ascii_lowercase

from autograder.authoring.instructors_files import ACTIVITY_NAME
from autograder.errors import CourseError
from autograder.exams import seating
from autograder.exams.variants import variants
from autograder.term import Term
lazy from autograder.exams.papers import write_paper

MOST_VERSIONS = 702  # a to zz
_TRIES = 3  # with new data, for the rare paper that no sample of its data marks fairly


@dataclass(frozen=True)
class Exam:
    """An exam as it stands."""

    papers: list[str]  # the activities' names
    drawn: list[str]  # those that are new
    folder: Path  # which holds the worked solutions
    seating: Path | None  # who sits which, once a class list has been given


def set_exam(
    term: Term, name: str, versions: int, class_list: Path | None, id_column: str | None
) -> Exam:
    """Give the exam this many papers. Those that it has already stay as they are."""
    record = term.store.get("exam", name, {})
    existing = record.get("versions", [])
    wanted = _paper_names(term, name, versions, existing)
    # The list is read first, so that a fault in it is heard of at once.
    seats = seating.read_seats(class_list, id_column, existing + wanted) if class_list else []
    if wanted:
        _write_papers(term, name, wanted)
    papers = term.store.get("exam", name)["versions"]
    is_withdrawn = any(paper not in papers for *_, paper in record.get("seats", []))
    path = seating.assign(term, name, seats) if seats or is_withdrawn else None
    return Exam(papers, wanted, term.course.exams / name, path)


def _paper_names(term: Term, name: str, versions: int, existing: list[str]) -> list[str]:
    if not ACTIVITY_NAME.fullmatch(name) or len(name) > 40:
        raise CourseError(
            f"An exam cannot be named {name!r}. Use up to 40 letters, digits, _ and -."
        )
    if not 1 <= versions <= MOST_VERSIONS:
        raise CourseError(f"An exam can have from 1 to {MOST_VERSIONS} versions, not {versions}.")
    if versions < len(existing):
        raise CourseError(
            f"{name} has {len(existing)} papers already. To withdraw one, delete its file in "
            f"{term.course.solutions}."
        )
    # A withdrawn paper may have leaked, so it never comes back. Its tables are still there.
    taken = {*existing, *(path.name.removesuffix("_survey.csv") for path in _surveys(term))}
    endings = ("".join(e) for size in count(1) for e in product(ascii_lowercase, repeat=size))
    unused = (paper for ending in endings if (paper := f"{name}_{ending}") not in taken)
    wanted = list(islice(unused, versions - len(existing)))
    # macOS and Windows ignore letter case in file names.
    others = {*term.course.activities(), *term.store.all("exam")} - {*existing}
    for other in sorted(others - ({name} if existing else set())):
        if other.casefold() in map(str.casefold, [name, *wanted]):
            raise CourseError(f"The course has {other} already. Give the exam another name.")
    return wanted


def _surveys(term: Term) -> list[Path]:
    return list(term.course.solutions.glob("data/*_survey.csv"))


def _write_papers(term: Term, exam: str, names: list[str]) -> None:
    course, progress = term.course, term.progress
    secret = course.secret.read_text().strip()
    # Papers of the course's other exams count too, so a mock exam's code earns nothing.
    used = {word for path in _surveys(term) for word in re.findall(rb"\w+", path.read_bytes())}
    fresh = (each for each in variants(secret) if each.cluster_id.encode() not in used)
    paths = (course.solutions / f"{name}.md" for name in names)
    waiting = list(zip(paths, fresh, strict=False))
    for attempt in range(1, _TRIES + 1):
        progress.count("Writing papers", 0, len(waiting))
        for done, (path, variant) in enumerate(waiting, start=1):
            write_paper(path, exam, variant, f"{secret} {path.stem} {attempt}")
            progress.count("Writing papers", done, len(waiting))
        try:
            term.rebuild()
            return
        except CourseError:
            waiting = [pair for pair in waiting if not course.source(pair[0].stem).exists()]
            if attempt == _TRIES or not waiting:
                raise
