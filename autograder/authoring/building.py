"""Building source notebooks from solution files, with the tasks shared among the cores."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from autograder.authoring.answer_keys import complete_keys
from autograder.authoring.solution import Solution, read_solution
from autograder.authoring.stored_keys import TaskKeys, keep_old_tables, read_keys, still_valid
from autograder.course.progress import Progress
from autograder.errors import CourseError
from autograder.sandbox.hosts import cores
from depdata.paths import ACTIVITIES

if TYPE_CHECKING:
    from nbformat import NotebookNode

_LABEL = "Computing expected values"


def build_source(solution: Path, secret: str, recompute: bool = False) -> NotebookNode:
    """The source notebook for one solution file. With an empty `secret`, it has no hidden keys."""
    earlier = read_keys(ACTIVITIES / f"{solution.stem}.ipynb", recompute)
    [(_, source)] = build_sources({solution: earlier}, secret, "", Progress())
    return source


def build_sources(
    files: dict[Path, dict[str, TaskKeys]], secret: str, book: str, progress: Progress
) -> Iterator[tuple[Solution, NotebookNode]]:
    """Yield each solution that builds, with its notebook. Then raise all the others' faults.

    `files` gives each solution file with the keys of its last build, by task.
    """
    solutions, jobs, faults = {}, [], []
    keys: dict[Path, dict[str, TaskKeys]] = {path: {} for path in files}
    is_new = not any(old.hidden for earlier in files.values() for old in earlier.values())
    with _workers(min(cores(), len(files)), start_now=is_new) as each:
        for path, earlier in files.items():
            try:
                solution = solutions[path] = read_solution(path)
            except CourseError as error:
                faults.append(str(error))
                continue
            keep_old_tables(solution, earlier)
            for warning in solution.warnings:
                progress.say(f"{path.name}: {warning}")
            for task in solution.tasks:
                old = earlier.get(task.name, TaskKeys())
                keys[path][task.name] = valid = still_valid(old, solution, task, secret)
                if not (valid.hidden if secret else valid.practice):
                    jobs.append((solution, task, secret, valid, old))
        outcomes = list(_run(jobs, each, progress))
    from autograder.authoring.assembly import assemble  # nbformat takes a second to import

    for (solution, task, *_), (made, found) in zip(jobs, outcomes, strict=True):
        keys[solution.path][task.name] = made
        faults += [f"{solution.path.name}: {fault}" for fault in found]
        if found:
            solutions.pop(solution.path, None)
    for path, solution in solutions.items():
        yield solution, assemble(solution, keys[path], book)
    if faults:
        lines = ["Mend this in solutions/, and run the command again.", *dict.fromkeys(faults)]
        raise CourseError("\n".join(lines))


@contextmanager
def _workers(count: int, start_now: bool) -> Iterator[Callable[..., Iterator[Any]]]:
    """A `map` over processes. If they start now, they load statsmodels while the files are read."""
    if count < 2:  # a process takes seconds to start
        yield map
        return
    # The standard library's pool would run the caller's whole script again in each worker.
    from loky import ProcessPoolExecutor

    one_thread, library = {"OPENBLAS_NUM_THREADS": "1"}, ("autograder.authoring.running",)
    pool = ProcessPoolExecutor(count, initializer=import_module, initargs=library, env=one_thread)
    try:
        if start_now:
            pool.submit(int)
        yield pool.map
    finally:
        pool.shutdown(kill_workers=True)


def _run(
    jobs: list[Any], each: Callable[..., Iterator[Any]], progress: Progress
) -> Iterator[tuple[TaskKeys, list[str]]]:
    """`complete_keys` for each job."""
    if jobs:
        progress.count(_LABEL, 0, len(jobs))
        outcomes = each(complete_keys, *zip(*jobs, strict=True))
        if each is not map:
            import_module("autograder.authoring.release")  # nbgrader loads while they work
        for done, outcome in enumerate(outcomes, start=1):
            progress.count(_LABEL, done, len(jobs))
            yield outcome
