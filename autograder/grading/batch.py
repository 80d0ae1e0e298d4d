"""Marking whatever is out of date, on all cores."""

import json
import time
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from autograder.course.files import NotebookNode
from autograder.course.progress import Progress
from autograder.course.store import Store
from autograder.grading.marking import mark
from autograder.grading.marks import Marking
from autograder.grading.record import Record
from autograder.intake.records import Attempt
from autograder.sandbox.hosts import Host, cores

_SAVE_SECONDS = 1  # The most work that a power cut can undo.


def _stored_cells(store: Store, attempt: Attempt) -> list[NotebookNode]:
    return json.loads(store.notebook(attempt.copy), object_hook=NotebookNode).cells


def mark_all(record: Record, attempts: list[Attempt], host: Host, progress: Progress) -> None:
    """Only a few notebooks are in memory at once, and equal ones are marked once."""
    queue = list({each.marking_name: each for each in attempts}.values())[::-1]
    total, saved_at = len(queue), time.monotonic()
    running: dict[Future[Marking], Attempt] = {}
    finished: list[tuple[Attempt, Marking]] = []
    with ThreadPoolExecutor(cores()) as pool:  # each thread waits for one worker at a time
        try:
            while queue or running:
                progress.count("Grading", total - len(queue) - len(running), total)
                while queue and len(running) < 2 * cores():
                    attempt = queue.pop()
                    work = _stored_cells(record.store, attempt), record.rubric(attempt.activity)
                    running[pool.submit(mark, *work, host, record.settings.timeout)] = attempt
                for done in wait(running, _SAVE_SECONDS, FIRST_COMPLETED).done:
                    finished.append((running.pop(done), done.result()))
                if time.monotonic() > saved_at + _SAVE_SECONDS:
                    record.keep_markings(finished)
                    finished, saved_at = [], time.monotonic()
            progress.count("Grading", total, total)
        finally:
            host.closing.set()
            record.keep_markings(finished)
