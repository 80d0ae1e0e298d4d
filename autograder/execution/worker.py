"""The learner's process: it runs statements and calls answers, on request, and reports as JSON.

Nothing here is trusted. It holds no expected value, so all that a notebook can change by
tampering with it is what its own functions return.
"""

import __future__

import contextlib
import io
import json
import os
import random
import sys
import tempfile
import traceback
from collections.abc import Callable
from pathlib import Path
from types import CodeType
from typing import Any, BinaryIO

import numpy as np
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from autograder.execution import limits
from autograder.execution.steps import SETUP_CELL, split
from depdata.checks import observe

Namespace = dict[str, Any]


class _Printed(io.StringIO):
    """Keeps the start of what is printed."""

    def write(self, text: str) -> int:
        if (room := limits.PRINTED_CHARACTERS + 1 - self.tell()) > 0:
            super().write(text[:room])
        return len(text)

    def close(self) -> None:
        pass


def make_shell() -> InteractiveShell:
    """IPython, for magics and display(), with no history, installs, shell commands or windows."""
    shell = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))

    def ignore(*_: object, **__: object) -> None:
        print("(not run while grading)")

    for magic in ["pip", "conda", "mamba", "micromamba", "uv"]:
        shell.register_magic_function(ignore, "line", magic)
    shell.register_magic_function(lambda _: None, "line", "matplotlib")
    vars(shell).update(system=ignore, getoutput=ignore, ask_exit=sys.exit)
    return shell


class Session:
    def __init__(self, shell: InteractiveShell, answers: list[str]) -> None:
        self._namespace: Namespace = shell.user_ns
        self._names = answers
        # Each answer, with the globals as they stood in its cell. It is kept here because
        # `icc = icc(clinics)` further down would otherwise lose it.
        self._answers: dict[str, tuple[Callable[..., Any], Namespace]] = {}
        self._defined_in: dict[str, int] = {}

    def run(self, code: str, cell: int, show: bool, may_answer: bool) -> dict[str, Any]:
        before = {name: self._namespace.get(name) for name in self._names}
        printed, result, error = _Printed(), None, None
        with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
            try:
                flags = __future__.annotations.compiler_flag
                compiled = compile(code, "<cell>", "eval" if show else "exec", flags)
                if (value := eval(compiled, self._namespace)) is not None:
                    result = repr(value)[: limits.PRINTED_CHARACTERS]
            except MemoryError:
                raise
            except BaseException as caught:
                error = "".join(traceback.format_exception_only(caught))[:1000]

        for name in self._names:
            function = self._namespace.get(name)
            if may_answer and callable(function) and function is not before[name]:
                self._answers[name] = (function, dict(self._namespace))
                self._defined_in[name] = cell
            elif self._defined_in.get(name) == cell:
                self._answers[name] = (self._answers[name][0], dict(self._namespace))
        return {"printed": printed.getvalue(), "result": result, "error": error}

    def test(self, source: str) -> dict[str, Any]:
        """An instructor's ordinary nbgrader test cell. What it prints could reveal it."""
        reply: dict[str, Any] = {}
        for step in split(SETUP_CELL, source):
            reply = self.run(step.code, SETUP_CELL, step.show, may_answer=False)
            if reply["error"]:
                return {"error": True}
        return {"result": reply.get("result")}

    def call(self, name: str, cases: list[Any]) -> dict[str, Any]:
        """Call an answer with the final globals and, if a later cell reused one, with its own."""
        function, then = self._answers.get(name, (None, {}))
        attempts = [_observe_all(function, cases)]
        now = self._namespace
        reused = {key: then[key] for key in _used(function, then) if now.get(key) is not then[key]}
        if reused:
            final = dict(now)
            now.update(reused)
            attempts.append(_observe_all(function, cases))
            now.update(final)
        return {"attempts": attempts}


def _observe_all(function: Callable[..., Any] | None, cases: list[Any]) -> list[dict[str, Any]]:
    observations = [observe(function, arguments) for arguments in cases]
    if any(str(seen.get("error")).endswith("MemoryError") for seen in observations):
        raise MemoryError
    return observations


def _used(function: object, namespace: Namespace) -> set[str]:
    """The globals that a function reads, itself or through the notebook's other functions."""
    names: set[str] = set()
    waiting = [getattr(function, "__code__", None)]
    while waiting:
        code = waiting.pop()
        if isinstance(code, CodeType) and code.co_filename == "<cell>":
            fresh = (set(code.co_names) & namespace.keys()) - names
            names |= fresh
            waiting += [*code.co_consts, *(getattr(namespace[n], "__code__", None) for n in fresh)]
    return names


def serve(
    shell: InteractiveShell,
    requests: BinaryIO,
    replies: BinaryIO,
    confine: Callable[[Path], None] | None = None,
) -> None:
    def reply(message: dict[str, Any]) -> None:
        replies.write(json.dumps(message).encode() + b"\n")
        replies.flush()

    start = json.loads(requests.readline())
    os.chdir(start["scratch"])
    os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = start["scratch"]
    # A notebook that draws random numbers gets the same ones whenever it is graded.
    random.seed(start["seed"])
    np.random.seed(start["seed"])
    if confine:
        confine(Path(start["scratch"]))
    nothing = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nothing, stream)
    reply({"ready": True})

    session = Session(shell, start["answers"])
    for line in requests:
        request = json.loads(line)
        try:
            reply(getattr(session, request.pop("do"))(**request))
        except MemoryError:
            replies.write(b'{"out_of_memory": true}\n')
            replies.flush()


if __name__ == "__main__":
    serve(make_shell(), os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))
    os._exit(0)
