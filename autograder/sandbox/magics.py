"""A stand-in for IPython's shell, which is slow to start and would run any command it is given."""

import builtins
import importlib
import os
import re
import shlex
from pathlib import Path
from typing import Any
lazy from unittest.mock import MagicMock


class Shell:
    """What `get_ipython()` gives. Only the magics that can bear on an answer do anything."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace

    def run_cell_magic(self, name: str, line: str, cell: str) -> None:
        if name in ("writefile", "file"):
            *options, path = shlex.split(line)
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            mode = "a" if {"-a", "--append"} & {*options} else "w"
            with Path(path).open(mode, encoding="utf-8") as file:
                file.write(cell)
            importlib.invalidate_caches()

    def run_line_magic(self, name: str, line: str) -> None:
        if name == "run":
            path = next(word for word in shlex.split(line) if not word.startswith("-"))
            exec(Path(path).with_suffix(".py").read_bytes(), self._namespace)
        elif name in ("env", "set_env") and (setting := re.match(r"(\w+)[ =]+(.*)", line)):
            os.environ[setting[1]] = setting[2]
        elif name in ("xdel", "reset", "reset_selective"):
            # Forgetting a name can only help an answer by bringing back a built-in, such as `sum`.
            pattern = "" if name == "reset" else line.split()[-1]
            for hidden in dir(builtins):
                if re.search(pattern, hidden) and not hidden.startswith("_"):
                    self._namespace.pop(hidden, None)

    def system(self, command: str) -> None:
        """`!command` is not run."""

    def getoutput(self, command: str) -> None:
        """`lines = !command` fails, since made-up output could give a wrong result unnoticed."""
        raise PermissionError("Shell commands are not run when a notebook is marked.")

    def __getattr__(self, name: str) -> Any:
        """Its `config`, `events` and so on take any use, and do nothing."""
        return MagicMock()
