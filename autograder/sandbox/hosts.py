"""The two ways to get a worker: a confined fork of the fork server, or a fresh interpreter."""

import contextlib
import os
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import psutil

from autograder.errors import CourseError

# The rest of the instructor's environment may hold tokens, so learners' code does not get it.
_KEPT_VARIABLES = [
    *["HOME", "LANG", "LD_LIBRARY_PATH", "MPLCONFIGDIR", "PATH", "PYTHONPATH"],
    *["OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "APPDATA", "SYSTEMROOT", "USERPROFILE"],
]
_ONE_THREAD = ("MKL_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")
# Huge pages leave a fork fewer page tables to copy, and freed arrays are not mapped in again.
# mimalloc would save more, but it reserves 32 MB for each thread out of the memory limit.
_MALLOC = ["hugetlb=1", "mmap_threshold=0x2000000", "trim_threshold=0x4000000"]
_CHEAP_FORKS = {"GLIBC_TUNABLES": ":".join(f"glibc.malloc.{setting}" for setting in _MALLOC)}


class MachineError(Exception):
    """A worker could not start, or was lost, through no fault of the learner's."""


@dataclass
class Worker:
    """The grader's handle on a learner's process."""

    process: psutil.Process
    requests: IO[bytes]
    replies: IO[bytes]
    exit_code: Callable[[], int | None]  # None while it runs; minus the signal that ended it
    launcher: psutil.Process | None = None  # of an unconfined worker, which may have children

    def follow(self, pid: int) -> None:
        """Watch the process that answered: in a Windows venv, python.exe only launches it."""
        with contextlib.suppress(psutil.NoSuchProcess):
            if pid != self.process.pid:
                self.process = psutil.Process(pid)

    def kill(self) -> None:
        family = [self.process]
        with contextlib.suppress(psutil.NoSuchProcess):
            if self.launcher:
                family += [*self.launcher.children(recursive=True), self.launcher]
        for process in family:
            with contextlib.suppress(psutil.Error):
                process.kill()


@dataclass(frozen=True)
class Host:
    """A source of workers, with a folder in which each gets a scratch folder of its own."""

    start: Callable[[], contextlib.AbstractContextManager[Worker]]
    scratch: Path
    closing: threading.Event  # set to stop whatever is running
    check: Callable[[], None] = lambda: None  # raises CourseError if it cannot confine a worker


def cores() -> int:
    """How many processors this process may use."""
    return os.process_cpu_count() or 1


def why_not_confined() -> str | None:
    """What this system lacks for confinement, and where to find it. None if it lacks nothing."""
    if sys.platform != "linux":
        return "Confinement needs Linux. Grade on Linux, in WSL2 or in a virtual machine."
    try:
        import landlock

        landlock.landlock_abi_version()
    except ImportError, OSError:
        return (
            "This Linux has no Landlock. Kernels before 5.13, RHEL 8 and gVisor lack it, and it "
            "can be switched off. Grade on a machine that has it, such as Ubuntu 22.04 or later."
        )
    return None


@contextlib.contextmanager
def open_host(private: Sequence[Path], confined: bool = True) -> Iterator[Host]:
    """Start to get ready to run notebooks, and return at once: libraries load on another core.

    `private` stays unreadable even if it lies among Python's own libraries.
    """
    with tempfile.TemporaryDirectory(prefix="autograder-", ignore_cleanup_errors=True) as name:
        environment = {key: os.environ[key] for key in _KEPT_VARIABLES if key in os.environ}
        environment |= dict.fromkeys(_ONE_THREAD, "1")
        environment |= {"MPLBACKEND": "agg", "PYTHONHASHSEED": "0"}
        if not confined:
            yield Host(lambda: _fresh_worker(environment), Path(name), threading.Event())
            return
        server = _ForkServer([Path(name), *private], environment | _CHEAP_FORKS)
        with contextlib.closing(server):
            yield Host(server.fork, Path(name), threading.Event(), server.check)


def _python(module: str) -> list[str]:
    return [sys.executable, "-P", "-m", f"autograder.sandbox.{module}"]


class _ForkServer:
    """The grader's end of fork_server.py. If that process is lost, the next fork starts another."""

    def __init__(self, folders: Sequence[Path], environment: dict[str, str]) -> None:
        self._folders, self._environment = folders, environment
        self._lock, self._open = threading.Lock(), contextlib.ExitStack()
        self._trial = why_not_confined()  # None until its result is read; empty if it passed
        if not self._trial:
            self._start()

    def check(self) -> None:
        if reason := self._why_trial_failed():
            raise CourseError(
                f"Learners' code cannot be confined here. {reason}\n"
                "Or add --unconfined to run it with all your own rights: it could then read "
                "or change any file of yours."
            )

    def _start(self) -> None:
        self.close()
        self._socket, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._open.enter_context(self._socket)
        with theirs:
            self._process = subprocess.Popen(
                [*_python("fork_server"), str(theirs.fileno()), *map(str, self._folders)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                env=self._environment,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        self._open.enter_context(self._process)
        self._open.callback(self._process.kill)
        self._trial = None

    def _why_trial_failed(self) -> str:
        if self._trial is None:
            said = self._socket.recv(2**16).decode() or "The trial of confinement ended early."
            self._trial = "" if said == "ok" else said
        return self._trial

    def close(self) -> None:
        self._open.close()

    @contextlib.contextmanager
    def fork(self) -> Iterator[Worker]:
        near, far = socket.socketpair()
        with near:
            with far, self._lock:
                if self._why_trial_failed() or self._process.poll() is not None:
                    self._start()
                if reason := self._why_trial_failed():
                    raise MachineError(reason)
                try:
                    socket.send_fds(self._socket, [b"fork"], [far.fileno()])
                    process = psutil.Process(int(self._socket.recv(32)))
                except (OSError, ValueError, psutil.Error) as error:
                    self.close()
                    raise MachineError("the process that starts workers was lost") from error
            files = near.makefile("wb"), near.makefile("rb")
            with _ending(Worker(process, *files, lambda: self._exit_code(process.pid))) as worker:
                yield worker

    def _exit_code(self, pid: int) -> int | None:
        with self._lock:
            self._socket.send(str(pid).encode())
            reply = self._socket.recv(32)
        if reply in (b"", b"unknown"):
            raise MachineError("the process that starts workers was lost")
        return None if reply == b"running" else int(reply)


@contextlib.contextmanager
def _fresh_worker(environment: dict[str, str]) -> Iterator[Worker]:
    pipe = subprocess.PIPE
    with subprocess.Popen(
        _python("worker"), stdin=pipe, stdout=pipe, env=environment, start_new_session=True
    ) as child:
        assert child.stdin and child.stdout
        process = psutil.Process(child.pid)
        with _ending(Worker(process, child.stdin, child.stdout, child.poll, process)) as worker:
            yield worker


@contextlib.contextmanager
def _ending(worker: Worker) -> Iterator[Worker]:
    try:
        yield worker
    finally:
        worker.kill()
        worker.replies.close()
        with contextlib.suppress(OSError):  # a request may be left that nobody will read
            worker.requests.close()
