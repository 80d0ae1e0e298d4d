"""Building source notebooks from solution files, with the tasks shared among the cores."""

import gc
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from nbformat import NotebookNode
lazy from loky import ProcessPoolExecutor

from autograder.authoring.answer_keys import complete_keys
from autograder.authoring.assembly import assemble
from autograder.authoring.solution import Solution, read_solution
from autograder.authoring.stored_keys import TaskKeys, keep_old_tables, read_keys, still_valid
from autograder.course.progress import Progress
from autograder.errors import CourseError
from autograder.sandbox.hosts import cores
from depdata.paths import ACTIVITIES

_LABEL = "Computing expected values"
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1"}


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
    for (solution, task, *_), (made, found) in zip(jobs, _run(jobs, progress), strict=True):
        keys[solution.path][task.name] = made
        faults += [f"{solution.path.name}: {fault}" for fault in found]
        if found:
            solutions.pop(solution.path, None)
    for path, solution in solutions.items():
        yield solution, assemble(solution, keys[path], book)
    if faults:
        lines = ["Mend this in solutions/, and run the command again.", *dict.fromkeys(faults)]
        raise CourseError("\n".join(lines))


def _run(jobs: list[Any], progress: Progress) -> Iterator[tuple[TaskKeys, list[str]]]:
    """`complete_keys` for each job. A process takes seconds to start, so one file gets no pool."""
    if not jobs:
        return
    with ExitStack() as stack:
        each: Any = map
        if (workers := min(cores(), len({solution.path for solution, *_ in jobs}))) > 1:
            # The standard library's pool would run the caller's whole script again in each worker.
            pool = ProcessPoolExecutor(
                workers, initializer=gc.set_threshold, initargs=[50_000], env=_ONE_THREAD
            )
            stack.callback(pool.shutdown, kill_workers=True)
            each = pool.map
        progress.count(_LABEL, 0, len(jobs))
        for done, outcome in enumerate(each(complete_keys, *zip(*jobs, strict=True)), start=1):
            progress.count(_LABEL, done, len(jobs))
            yield outcome
