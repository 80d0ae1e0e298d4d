"""Running a list of requests, a learner's statements and the tests, in as many workers as it takes.

Whatever stops a worker is left out, and the rest runs again in a new one. So a crash, an endless
loop or exhausted memory costs only the statement or the test that caused it.
"""

import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from autograder.sandbox import limits
from autograder.sandbox.hosts import Host, MachineError
from autograder.sandbox.supervisor import Crashed, Stopped, Supervisor

_START_SECONDS = 300
_TRIES = 3  # before the machine is given up on

Reply = dict[str, Any]


@dataclass(frozen=True)
class Request:
    """One message to a worker: to run a statement, or to make a test."""

    subject: int | str  # a statement's position, or a test's name
    message: dict[str, Any]  # "do" names a method of worker.Session; the rest are its arguments
    is_definition: bool = False
    is_second_chance: bool = False  # made only if the statement raised NameError the first time


@dataclass(frozen=True)
class Job:
    """A notebook's requests in order, and what a worker needs to answer them."""

    requests: Sequence[Request]
    files: Sequence[Path]  # to lie beside the notebook
    seed: int
    seconds: float
    forgiving: bool = False  # of packages, folders and files that only the learner has


@dataclass
class Run:
    """What came of a job. Replies come from the learner's process, so they may hold anything."""

    stopped: dict[int | str, str] = field(default_factory=dict)  # why, by subject
    replies: dict[int, Reply] = field(default_factory=dict)  # by the request's position
    failure: str = ""  # what was wrong with the machine, if the job could not be finished
    is_cut_short: bool = False  # so much was stopped that other statements were not run


def run_job(job: Job, host: Host, stopped: dict[int | str, str]) -> Run:
    """Make every request but those whose subject is in `stopped`."""
    return _Runner(job, host, Run(dict(stopped))).finish()


class _Runner:
    def __init__(self, job: Job, host: Host, run: Run) -> None:
        self._job, self._host, self._run = job, host, run
        self._seconds_on_statements = 0.0
        self._crashed: set[int | str] = set()

    def finish(self) -> Run:
        failures = 0
        while any(self._is_waiting_test(place) for place in range(len(self._job.requests))):
            try:
                self._try_a_worker()
            except (MachineError, OSError) as error:
                failures += 1
                if failures == _TRIES or self._host.closing.is_set():
                    self._run.failure = str(error)
                    break
        return self._run

    def _try_a_worker(self) -> None:
        # A new folder each time: nothing that a test saw can be passed on to a statement.
        scratch = Path(tempfile.mkdtemp(dir=self._host.scratch))
        try:
            for path in self._job.files:
                path.copy_into(scratch)
            with (
                self._host.start() as worker,
                Supervisor(worker, scratch, self._host.closing) as supervisor,
            ):
                start = {"scratch": str(scratch), "seed": self._job.seed}
                try:
                    ready = supervisor.ask(
                        start | {"forgiving": self._job.forgiving}, _START_SECONDS
                    )
                except Stopped as cause:  # none of the learner's code has run
                    raise MachineError(f"the process {cause} as it started") from None
                worker.follow(ready["pid"])
                self._make_requests(supervisor)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)

    def _make_requests(self, supervisor: Supervisor) -> None:
        raised: dict[int | str, object] = {}
        for place, request in enumerate(self._job.requests):
            subject, seconds = request.subject, self._job.seconds
            if not (self._is_waiting_test(place) or self._is_due_statement(request)):
                continue
            if request.is_second_chance and raised.get(subject) != "NameError":
                continue
            if request.is_definition:  # the time that a library takes to load is not the learner's
                seconds = max(seconds, limits.SECONDS)
            try:
                self._run.replies[place] = supervisor.ask(
                    request.message, seconds, request.is_definition
                )
                raised[subject] = self._run.replies[place].get("error")
            except Stopped as cause:
                # A crash is the learner's only if it happens again in the same place.
                if subject in self._crashed or not isinstance(cause, Crashed):
                    self._run.stopped[subject] = str(cause)
                self._crashed.add(subject)
                return
            finally:
                if isinstance(subject, int) and not request.is_definition:
                    self._seconds_on_statements += supervisor.spent

    def _is_waiting_test(self, place: int) -> bool:
        subject, run = self._job.requests[place].subject, self._run
        return isinstance(subject, str) and place not in run.replies and subject not in run.stopped

    def _is_due_statement(self, request: Request) -> bool:
        if isinstance(request.subject, str) or request.subject in self._run.stopped:
            return False
        stops = sum(isinstance(subject, int) for subject in self._run.stopped)
        time_limits = self._seconds_on_statements / self._job.seconds
        used = max(stops / limits.STOPS, time_limits / limits.TIME_LIMITS)
        self._run.is_cut_short |= used >= 1
        return used < (2 if request.is_definition else 1)
