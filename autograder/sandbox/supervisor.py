"""Talking to one worker, and ending it when it passes a limit.

The time limit counts what the worker computes and what it sleeps, never the clock. So a busy
machine, a suspended grader or a closed laptop uses up none of it.
"""

import contextlib
import itertools
import json
import os
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import psutil

from autograder.sandbox import limits
from autograder.sandbox.hosts import MachineError, Worker

_OUT_OF_MEMORY = f"used more than {limits.MEMORY_BYTES // 2**30} GB of memory"
_TICK = 0.1  # seconds between looks at the worker; however late a look comes, it counts as this
_HELD_UP_SECONDS = 120  # that a worker may be frozen, or wait for a disk, in one request
# SIGHUP, SIGINT, SIGKILL and SIGTERM. Confined code can send none of them.
_ENDED_FROM_OUTSIDE = (-1, -2, -9, -15)


class Stopped(Exception):
    """The learner's code passed a limit. The message completes the sentence "This code ..."."""


class Crashed(Stopped):
    """The worker ended by itself, or so it seems."""


class Supervisor:
    """Sends a worker its requests, while a thread watches its time, memory and files."""

    def __init__(self, worker: Worker, scratch: Path, closing: threading.Event) -> None:
        self._worker, self._scratch, self._closing = worker, scratch, closing
        given = list(_sizes(scratch))
        self._most_files = limits.FILES + len(given)
        self._most_bytes = limits.DISK_BYTES + sum(given)
        self._cause: Exception | None = None
        self._finished, self._counting = threading.Event(), threading.Lock()
        self._seconds = float("inf")
        self._cpu = self._held_up = 0.0
        self.spent = 0.0  # seconds of the limit that the latest request used

    def __enter__(self) -> Supervisor:
        threading.Thread(target=self._keep_watch, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._finished.set()

    def ask(
        self, request: dict[str, Any], seconds: float, is_light: bool = False
    ) -> dict[str, Any]:
        """The worker's reply. Raises Stopped, or MachineError if the learner is not at fault.

        A light request, such as an import, is not followed by a look at the worker's memory.
        """
        with self._counting:
            self._seconds, self.spent, self._held_up = seconds, 0.0, 0.0
        line = b""
        with contextlib.suppress(OSError):
            self._worker.requests.write(json.dumps(request).encode() + b"\n")
            self._worker.requests.flush()
            line = self._worker.replies.readline(limits.REPLY_BYTES)
        with self._counting, contextlib.suppress(psutil.Error):
            self._seconds = float("inf")
            self._count_cpu()
        if len(line) == limits.REPLY_BYTES:
            raise Stopped(f"returned more than {limits.REPLY_BYTES // 2**20} MB")
        try:
            reply = dict(json.loads(line))
        except ValueError, TypeError, RecursionError:
            raise self._cause or self._death() from None
        # Checked now as well, so that the next statement is not blamed for this one.
        if cause := self._cause or (None if is_light else self._excess()):
            raise cause
        if "out_of_memory" in reply:
            raise Stopped(_OUT_OF_MEMORY)
        return reply

    def _death(self) -> Exception:
        for _ in range(20):
            if (code := self._worker.exit_code()) is not None:
                break
            self._finished.wait(_TICK)
        if code in _ENDED_FROM_OUTSIDE:
            return MachineError(f"another program ended the process, with signal {-code}")
        return Crashed("crashed Python")

    def _keep_watch(self) -> None:
        for tick in itertools.count(1):
            if self._finished.wait(_TICK):
                return
            if cause := self._overtime() or self._excess(thorough=tick % 10 == 0):
                self._cause = cause
                self._worker.kill()
                return

    def _count_cpu(self) -> float:
        before, self._cpu = self._cpu, sum(self._worker.process.cpu_times()[:2])
        self.spent += self._cpu - before
        return self._cpu - before

    def _overtime(self) -> Exception | None:
        if self._closing.is_set():
            return MachineError("grading was interrupted")
        with self._counting, contextlib.suppress(psutil.Error):
            if not self._count_cpu():
                status = self._worker.process.status()
                # Only Linux tells a process that sleeps from one that waits for its turn.
                asleep = (
                    psutil.STATUS_SLEEPING if sys.platform == "linux" else psutil.STATUS_RUNNING
                )
                if status in (psutil.STATUS_SLEEPING, asleep):
                    self.spent += _TICK
                else:
                    self._held_up += _TICK
            if self.spent > self._seconds:
                return Stopped(f"ran for more than {self._seconds:g} seconds")
            if self._held_up > _HELD_UP_SECONDS:
                return MachineError("the process was frozen")
        return None

    def _excess(self, thorough: bool = False) -> Stopped | None:
        process = self._worker.process
        with contextlib.suppress(psutil.Error):
            if process.num_threads() > limits.THREADS:
                return Stopped(f"started more than {limits.THREADS} threads")
            if process.memory_info().rss > limits.MEMORY_BYTES:
                return Stopped(_OUT_OF_MEMORY)
        used = sum(_unlinked_sizes(process.pid, self._scratch, thorough))
        for count, size in enumerate(_sizes(self._scratch), start=1):
            used += size
            if count > self._most_files or used >= self._most_bytes:
                break
        else:
            if used < self._most_bytes:
                return None
        return Stopped(f"wrote more than {limits.FILES} files or {limits.DISK_BYTES // 2**20} MB")


def _sizes(folder: Path) -> Iterator[int]:
    """The size of everything in a folder. What cannot be measured counts as too much."""
    waiting = [str(folder)]
    while waiting:
        try:
            with os.scandir(waiting.pop()) as entries:
                for entry in entries:
                    yield entry.stat(follow_symlinks=False).st_size
                    if entry.is_dir(follow_symlinks=False):
                        waiting.append(entry.path)
        except FileNotFoundError:
            continue
        except OSError:
            yield limits.DISK_BYTES


def _unlinked_sizes(pid: int, scratch: Path, mapped_too: bool) -> Iterator[int]:
    """The sizes of deleted files that a process still holds. Only Linux shows them."""
    sizes: dict[int, int] = {}
    with contextlib.suppress(OSError):
        maps = Path(f"/proc/{pid}/maps").read_bytes() if mapped_too else b""
        for entry in list(os.scandir(f"/proc/{pid}/fd")):
            with contextlib.suppress(OSError):
                if not (held := entry.stat()).st_nlink:
                    sizes[held.st_ino] = held.st_size
        for line in maps.splitlines() if os.fsencode(scratch) in maps else []:
            if line.endswith(b"(deleted)") and os.fsencode(scratch) in line:
                sizes.setdefault(int(line.split()[4]), limits.DISK_BYTES)
    yield from sizes.values()
