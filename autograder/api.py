"""The grader from Python. Each function does what its command does, and prints nothing.

>>> from autograder import api
>>> api.new("course")
>>> graded = api.grade("course", "submissions.zip")
>>> for result in graded.results.results.values():
...     print(result.student.name, result.activity, result.points)

Whatever the instructor can put right raises `autograder.errors.CourseError`. Each function takes
a `progress`, which hears of the work as it goes.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from autograder.course import Course
from autograder.course.progress import Progress
from autograder.errors import CourseError
from autograder.sandbox import hosts

# Each command imports only what it needs, and `grade` starts its workers' imports before its own.
lazy from autograder.authoring.rebuild import new_course
lazy from autograder.exams.setting import Exam, set_exam
lazy from autograder.grading.results import ClassResults, Graded
lazy from autograder.outputs.exporting import Exported, export_marks, hand_in_times
lazy from autograder.outputs.written.returns import Returns, read_returns
lazy from autograder.outputs.written.workbook import KIND, write_workbook
lazy from autograder.term import Term, open_term

Folder = Course | Path | str
_QUIET = Progress()


def new(course: Folder, *, progress: Progress = _QUIET) -> list[str]:
    """Make a course in a new folder, and return the names of its activities."""
    new_course(_course(course))
    return update(course, progress=progress)


def update(course: Folder, *, progress: Progress = _QUIET) -> list[str]:
    """Rebuild the notebooks of the activities that changed, and return their names."""
    with opened(course, progress) as term:
        return term.built


def grade(
    course: Folder,
    submissions: Path | str | None = None,
    *,
    timeout: float | None = None,
    force: bool = False,
    confined: bool = True,
    progress: Progress = _QUIET,
) -> Graded:
    """Grade what is new or changed, and write the feedback, the report and grades.csv.

    `submissions` is a platform's zip, or a folder of STUDENT/anything.ipynb. `timeout` is the
    limit in seconds for one statement or test, and the course remembers it. `force` grades
    unchanged work again too. Unless `confined`, learners' code runs with all your rights.
    """
    download = Path(submissions).resolve() if submissions else None
    private = [_course(course).root, *filter(None, [download])]
    with hosts.open_host(private, confined) as host, opened(course, progress, timeout) as term:
        if download:
            term.take_in(download)
        return Graded(term.mark(host, force), term.write_outputs())


def results(course: Folder, *, progress: Progress = _QUIET) -> ClassResults:
    """The class's results as they stand. Nothing is graded: what is out of date is pending."""
    with opened(course, progress) as term:
        return term.results()


def export(
    course: Folder,
    grade_file: Path | str | None = None,
    *,
    activity: str | None = None,
    column: str | None = None,
    id_column: str | None = None,
    progress: Progress = _QUIET,
) -> Exported:
    """Fill in a copy of a grade file and zip the feedback. Returns the files, and lines to read.

    `activity` says what the column holds ("5.1", "5.1,5.2" or "all"), `column` which column to
    fill, and `id_column` which one names the students, where these are not plain.
    """
    path, options = Path(grade_file) if grade_file else None, (activity, column, id_column)
    with opened(course, progress) as term:
        require_graded(term)
        found = term.write_outputs()
        if path and term.set_times(hand_in_times(found, path, *options)):
            found = term.write_outputs()
        return export_marks(term.course, found, path, *options)


def exam(
    course: Folder,
    name: str,
    versions: int,
    *,
    class_list: Path | str | None = None,
    id_column: str | None = None,
    progress: Progress = _QUIET,
) -> Exam:
    """Draw papers until the exam has `versions` of them: the activities NAME_a, NAME_b and so on.

    With a `class_list`, which is a platform's grade file or any table with an `id_column`, also
    say who sits which. Papers and seats that exist already stay as they are.
    """
    with opened(course, progress) as term:
        return set_exam(term, name, versions, Path(class_list) if class_list else None, id_column)


def written(course: Folder, *, progress: Progress = _QUIET) -> int:
    """Write the course's written.xlsx for markers, and return how many answers it holds."""
    with opened(course, progress) as term:
        require_graded(term)
        now, path = term.results(), term.course.workbook
        if path.exists() and read_returns(term.course, [path], term.store, now).entries:
            raise CourseError(
                f"{path} holds marks or comments that are not in the gradebook yet. Take them in "
                f"with `autograder written COURSE {path}`, or move that file away."
            )
        return write_workbook(term.course, term.store, now)


def take_in_marks(
    course: Folder, files: Sequence[Path | str], *, progress: Progress = _QUIET
) -> Returns:
    """Enter the marks and comments in markers' workbooks. Returns them, and what was left out."""
    with opened(course, progress) as term:
        require_graded(term)
        paths = list(dict.fromkeys(Path(file).resolve() for file in files))
        returns = read_returns(term.course, paths, term.store, term.results())
        term.enter(returns.entries)
        term.store.put_all(KIND, returns.rows)
        term.write_outputs()
        return returns


def opened(
    course: Folder, progress: Progress = _QUIET, timeout: float | None = None
) -> AbstractContextManager[Term]:
    """A course for several steps in a row, which no other run can come between."""
    return open_term(_course(course), progress, timeout)


def require_graded(term: Term) -> None:
    """Refuse while any mark is out of date, unless an upgrade of the grader has made it so."""
    if term.is_newly_upgraded and not hosts.why_not_confined():
        with hosts.open_host([term.course.root]) as host:
            term.mark(host)
    if waiting := term.out_of_date():
        raise CourseError(
            f"Notebooks still to grade, or to grade again after a change: {len(waiting)}. "
            "Run `autograder grade COURSE` first."
        )


def _course(course: Folder) -> Course:
    return course if isinstance(course, Course) else Course(Path(course).expanduser().resolve())
