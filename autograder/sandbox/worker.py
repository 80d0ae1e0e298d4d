"""The learner's process: it runs statements and calls answers, on request, and reports as JSON.

Nothing here is trusted. It holds no expected value of our tasks, so all that a notebook can
change by tampering with it is what its own functions return.
"""

import ast
import builtins
import contextlib
import gc
import importlib
import inspect
import io
import json
import os
import random
import sys
import tempfile
import traceback
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO

lazy import numpy as np

from autograder.sandbox import limits
from autograder.sandbox.equality_guard import EqualityGuard, guarded
from autograder.sandbox.forgiving import Forgiving, with_text_as_objects
from autograder.sandbox.magics import Shell
from depdata.checks import observe
from depdata.checks.observing import silence
from depdata.checks.practice import public_tasks
from depdata.checks.statements import split

_COMPILER_FLAGS = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT  # as in Jupyter


class _Printed(io.StringIO):
    """Keeps the start of what is printed."""

    def write(self, text: str) -> int:
        if (room := limits.PRINTED_CHARACTERS + 1 - self.tell()) > 0:
            super().write(text[:room])
        return len(text)

    def close(self) -> None:
        pass


class Session:
    """A notebook's namespace. Each public method answers one kind of request."""

    def __init__(self, forgiving: bool) -> None:
        sys.modules["__main__"] = notebook = types.ModuleType("__main__")
        self._namespace = vars(notebook)
        self._rewriter = Forgiving({path.name for path in Path().iterdir()}) if forgiving else None
        vars(builtins).update(
            get_ipython=lambda: Shell(self._namespace),
            display=lambda *shown, **_: print(*shown),
            __forgiving__=self._rewriter,
            __guarded__=guarded,
        )
        # Kept here, because `icc = icc(clinics)` further down would otherwise lose the function.
        self._answers: dict[str, Callable[..., Any]] = {}

    def run(self, code: str, answers: list[str]) -> dict[str, Any]:
        """Run one statement. A new function under a name in `answers` becomes that answer."""
        before = {name: self._namespace.get(name) for name in answers}
        reply = self._execute(code, self._rewriter)
        for name in answers:
            if callable(function := self._namespace.get(name)) and function is not before[name]:
                self._answers[name] = function
        return reply

    def call(self, name: str, cases: list[Any], text_as_objects: bool = False) -> dict[str, Any]:
        """Call an answer on each case."""
        answer = self._answers.get(name)
        if answer and text_as_objects:
            answer = with_text_as_objects(answer)
        try:
            observations = [observe(answer, arguments) for arguments in cases]
        except AttributeError, TypeError:  # the notebook has broken a library that makes inputs
            return {}
        if any(str(seen.get("error")).endswith("MemoryError") for seen in observations):
            raise MemoryError
        return {"observations": observations}

    def test(self, source: str) -> dict[str, Any]:
        """Run an instructor's ordinary nbgrader test. What it prints could reveal it."""
        self._namespace.update(self._answers)
        reply: dict[str, Any] = {}
        for statement in split(source):
            reply = self._execute(statement.code, EqualityGuard())
            if "error" in reply:
                return {"error": reply["error"]}
        return {"result": reply.get("result")}

    def compare(self, name: str, given: list[str], current: str) -> dict[str, Any]:
        """Set a task as the learner was given it beside the task as it is now.

        Both come as a self-check's public keys. The learner's may be damaged, or huge.
        """
        with contextlib.suppress(Exception), silence():
            tasks = [task for packed in given if (task := public_tasks(packed).get(name))]
            if not tasks:
                return {"is_new": True}
            if not tasks[0].asks_the_same(public_tasks(current)[name]):
                verdict, _ = tasks[0].check(self._answers.get(name))
                return {"is_changed": True, "passed_then": verdict.passed}
        return {}

    def _execute(self, code: str, rewriter: ast.NodeTransformer | None) -> dict[str, Any]:
        printed, reply = _Printed(), {}
        with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
            try:
                tree: Any = ast.parse(code, "<cell>")
                tree = ast.fix_missing_locations(rewriter.visit(tree)) if rewriter else tree
                if is_shown := isinstance(tree.body[0], ast.Expr):
                    tree = ast.Expression(tree.body[0].value)
                compiled = compile(tree, "<cell>", "eval" if is_shown else "exec", _COMPILER_FLAGS)
                value = eval(compiled, self._namespace)
                if compiled.co_flags & inspect.CO_COROUTINE:
                    value = importlib.import_module("asyncio").run(value)
                if value is not None:
                    vars(builtins)["_"] = value  # the last result, as in IPython
                    reply = {"result": repr(value)[: limits.PRINTED_CHARACTERS]}
            except MemoryError:
                raise
            except BaseException as caught:
                text = "".join(traceback.format_exception_only(caught))
                reply = {"error": type(caught).__name__, "message": text.strip()[:1000]}
        return reply | {"printed": printed.getvalue()}


def answer_requests(
    requests: BinaryIO, replies: BinaryIO, confine: Callable[[Path], None] | None = None
) -> None:
    """Enter the scratch folder and confinement, then answer requests until there are no more."""

    def reply(message: dict[str, Any]) -> None:
        replies.write(json.dumps(message).encode() + b"\n")
        replies.flush()

    start = json.loads(requests.readline())
    os.chdir(start["scratch"])
    os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = start["scratch"]
    os.environ["USER"] = "student"  # for `getpass.getuser()`
    # A notebook that draws random numbers gets the same ones whenever it is graded.
    random.seed(start["seed"])
    np.random.seed(start["seed"])
    if confine:
        confine(Path(start["scratch"]))
    sys.path.append(start["scratch"])
    nothing = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nothing, stream)
    session = Session(start["forgiving"])
    reply({"pid": os.getpid()})

    gc.set_threshold(20_000)  # most workers end before there is garbage worth the search
    for line in requests:
        request = json.loads(line)
        # The collector starts once the libraries are loaded, and never searches them.
        if not (gc.isenabled() or request.get("code", "").startswith(("import ", "from ", "def "))):
            gc.freeze()
            gc.enable()
        try:
            reply(getattr(session, request.pop("do"))(**request))
        except MemoryError:
            replies.write(b'{"out_of_memory": true}\n')
            replies.flush()


if __name__ == "__main__":
    gc.disable()
    importlib.import_module("pandas")  # now, and not within a test's time limit
    answer_requests(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))
    os._exit(0)
