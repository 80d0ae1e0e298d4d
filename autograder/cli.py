"""The `autograder` command. It alone prints. It imports the grader late, so --help is instant."""

import argparse
import gc
import io
import sys
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

lazy from tqdm import tqdm

from autograder.course import Course
from autograder.course.progress import Progress
from autograder.errors import CourseError
lazy from autograder import api


class Console(Progress):
    """Messages on standard output, and a bar on standard error."""

    _bar: Any = None

    def say(self, message: str) -> None:
        tqdm.write(message)
        sys.stdout.flush()

    def count(self, label: str, done: int, total: int) -> None:
        if self._bar is None:
            seconds = 0.1 if sys.stderr.isatty() else 10  # a log keeps every redraw
            self._bar = tqdm(desc=label, total=total, unit="", mininterval=seconds)
        self._bar.update(done - self._bar.n)
        if done >= total:
            self.close()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._bar = None


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            # A terminal's encoding may lack a letter of someone's name.
            stream.reconfigure(errors="backslashreplace")
    options = _parser().parse_args(arguments)
    gc.set_threshold(50_000)  # a command keeps most of what it makes, so searches find little
    try:
        with closing(Console()) as console:
            options.run(Course(options.course), options, console)
    except (CourseError, OSError) as error:
        print(f"autograder: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("\nStopped. What was done is kept. Run the same command to finish.", file=sys.stderr)
        return 130
    return 0


def _new(course: Course, _: argparse.Namespace, console: Console) -> None:
    _print_built(course, api.new(course, progress=console))


def _update(course: Course, _: argparse.Namespace, console: Console) -> None:
    _print_built(course, api.update(course, progress=console))


def _print_built(course: Course, built: list[str]) -> None:
    print(f"Built: {', '.join(built)}." if built else "Nothing was rebuilt.")
    print(f"Give learners the notebooks in {course.root / 'release'}")


def _grade(course: Course, options: argparse.Namespace, console: Console) -> None:
    graded = api.grade(
        course,
        options.submissions,
        timeout=options.timeout,
        force=options.force,
        confined=not options.unconfined,
        progress=console,
    )
    results, rows = graded.results.results.values(), graded.results.attention
    print(f"Newly graded: {graded.count}.")
    in_gradebook = sum(result.marking is not None for result in results)
    print(f"In the gradebook: {in_gradebook}. Needing attention: {len(rows)}.")
    if causes := Counter(cause for each in results for cause in {r.cause for r in each.reasons}):
        counts = ", ".join(f"{cause} ({count})" for cause, count in causes.most_common())
        print(f"Marks that are pending, and left blank: {counts}.")
    print(f"Report: {course.report}")


def _export(course: Course, options: argparse.Namespace, console: Console) -> None:
    exported = api.export(
        course,
        options.grade_file,
        activity=options.activity,
        column=options.column,
        id_column=options.id_column,
        progress=console,
    )
    print(*exported.lines, *(f"Wrote {path}" for path in exported.files), sep="\n")


def _exam(course: Course, options: argparse.Namespace, console: Console) -> None:
    lists = {"class_list": options.class_list, "id_column": options.id_column}
    exam = api.exam(course, options.name, options.versions, progress=console, **lists)
    print(f"Papers: {', '.join(exam.papers)}. Newly drawn: {len(exam.drawn)}.")
    print(f"Give each student one of them, from {course.root / 'release'}")
    print(f"Worked solutions: {exam.folder}")
    if exam.seating:
        print(f"Who sits which: {exam.seating}")


def _written(course: Course, options: argparse.Namespace, console: Console) -> None:
    if not options.files:
        print(f"Written answers: {api.written(course, progress=console)}. Wrote {course.workbook}")
        return
    returns = api.take_in_marks(course, options.files, progress=console)
    marks = sum(entry.points is not None for entry in returns.entries)
    comments = sum(entry.comment is not None for entry in returns.entries)
    print(*returns.problems, f"New marks: {marks}. New comments: {comments}.", sep="\n")
    print(f"The report lists what is still pending: {course.report}")


def _path(text: str) -> Path:
    return Path(text).expanduser().resolve()


def _seconds(text: str) -> float:
    if not 0 < float(text) < float("inf"):
        raise argparse.ArgumentTypeError("give a number of seconds above 0")
    return float(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("autograder", description="Grade Dependent Data's activities.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    made = {}
    for name, run, about in [
        ("new", _new, "make a course, with hidden tests of its own"),
        ("update", _update, "rebuild the notebooks after a change in COURSE/solutions"),
        ("grade", _grade, "grade what is new or changed; write feedback, grades and a report"),
        ("export", _export, "fill in the platform's grade file, and zip the feedback"),
        ("exam", _exam, "draw an exam's papers, each on a study of its own"),
        ("written", _written, "write a workbook of written answers, or take in its marks"),
    ]:
        made[name] = commands.add_parser(name, help=about, description=about)
        made[name].add_argument("course", type=_path, metavar="COURSE", help="the course's folder")
        made[name].set_defaults(run=run)

    add = made["grade"].add_argument
    add(
        "submissions",
        type=_path,
        nargs="?",
        metavar="SUBMISSIONS",
        help="a platform's zip, or a folder of STUDENT/anything.ipynb; leave it out to regrade",
    )
    add(
        "--timeout",
        type=_seconds,
        metavar="SECONDS",
        help="the limit for one statement or test; the course remembers it",
    )
    add("--force", action="store_true", help="grade unchanged work again too")
    add("--unconfined", action="store_true", help="run learners' code with all your own rights")

    add = made["export"].add_argument
    add("grade_file", type=_path, nargs="?", metavar="GRADE_FILE", help="as the platform gave it")
    add("--activity", help="what the column holds: 5.1, or 5.1,5.2, or all")
    add("--column", help="the grade file's column to fill, if that is not plain")
    add("--id-column", metavar="TITLE", help="in a file of your own, the column of students' ids")

    add = made["exam"].add_argument
    add("name", metavar="NAME", help="such as midterm; the papers are NAME_a, NAME_b and so on")
    add("--versions", type=int, required=True, metavar="N", help="how many papers")
    add("--class-list", type=_path, metavar="FILE", help="a grade file or a list: who sits which")
    add("--id-column", metavar="TITLE", help="in a list of your own, the column of students' ids")

    add = made["written"].add_argument
    add("files", type=_path, nargs="*", metavar="FILE", help="workbooks that markers sent back")
    return parser
