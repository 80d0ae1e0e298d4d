"""`autograder grade`: a notebook's way from the zip to the gradebook."""

import tempfile
from collections.abc import Generator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from nbformat import NotebookNode
from tqdm import tqdm

from autograder import gradebook, ledger, roster
from autograder.course import Course
from autograder.execution.hosts import Host, cores, open_host
from autograder.execution.run import Job, Run, run_job
from autograder.files import read_json, write_json, write_whole
from autograder.intake import collect
from autograder.ledger import Work
from autograder.marked_notebook import marked_notebook
from autograder.marking import fingerprint, make_job, mark
from autograder.scheme import Scheme


@dataclass(frozen=True)
class Options:
    seconds: float
    confined: bool = True
    force: bool = False


def grade(course: Course, submissions: Path | None, options: Options) -> int:
    """Take in a batch, mark whatever is new or changed, and return how many that was."""
    schemes = {activity: Scheme.load(course, activity) for activity in course.activities()}
    if submissions:
        _take_in(course, submissions, schemes)
    recorded = gradebook.scores(course)
    waiting = [
        work
        for work in ledger.all_work(course)
        if (work.student, work.activity) not in recorded
        or _is_outdated(work, schemes[work.activity], options)
    ]
    if waiting:
        private = [course.root, *([submissions] if submissions else [])]
        with open_host(private, options.confined) as host:
            _mark_all(course, waiting, schemes, host, options)
    return len(waiting)


def _take_in(course: Course, submissions: Path, schemes: dict[str, Scheme]) -> None:
    releases = {activity: scheme.release for activity, scheme in schemes.items()}
    with tempfile.TemporaryDirectory(prefix="autograder-") as scratch:
        intake = collect(submissions, releases, roster.load(course), Path(scratch))
        for line in ledger.take_in(course, intake, submissions):
            print(line)


def _is_outdated(work: Work, scheme: Scheme, options: Options) -> bool:
    path = work.course.autograded(work.student, work.activity)
    try:
        marking = read_json(path)["metadata"]["marking"]
    except (OSError, ValueError, KeyError):
        return True
    is_current = marking["fingerprint"] == fingerprint(work.notebook().cells, scheme)
    return options.force or not is_current or marking["stopped_at"] not in (None, options.seconds)


def _mark_all(
    course: Course, waiting: list[Work], schemes: dict[str, Scheme], host: Host, options: Options
) -> None:
    students = roster.load(course)
    runs = _run_all(waiting, schemes, host, options)
    with gradebook.opened(course) as book, closing(runs):
        recorder = gradebook.Recorder(book)
        for work, notebook, job, run in tqdm(runs, "Grading", len(waiting), unit=" notebooks"):
            scheme, timestamp = schemes[work.activity], ledger.timestamp(notebook)
            marking = mark(notebook.cells, scheme, job, run)
            marked = marked_notebook(notebook.cells, scheme, marking, options.seconds)
            path = course.autograded(work.student, work.activity)
            # The marked notebook says that the work is done, so it is written last.
            path.unlink(missing_ok=True)
            recorder.save(students[work.student], work.activity, timestamp, marked)
            if timestamp:
                write_whole(path.with_name("timestamp.txt"), f"{timestamp} UTC")
            write_json(path, marked)


def _run_all(
    waiting: list[Work], schemes: dict[str, Scheme], host: Host, options: Options
) -> Generator[tuple[Work, NotebookNode, Job, Run], None, None]:
    """Run notebooks on all cores, with only a few in memory, and yield each as it finishes."""
    running: dict[Future[Run], tuple[Work, NotebookNode, Job]] = {}
    queue = waiting[::-1]
    with ThreadPoolExecutor(cores()) as pool:
        try:
            while queue or running:
                while queue and len(running) < 4 * cores():
                    work = queue.pop()
                    notebook = work.notebook()
                    job = make_job(notebook.cells, schemes[work.activity], options.seconds)
                    running[pool.submit(run_job, job, host)] = (work, notebook, job)
                for done in wait(running, return_when=FIRST_COMPLETED).done:
                    yield (*running.pop(done), done.result())
        finally:
            host.closing.set()
