"""What a kernel can tell of its notebook: which cells were run, and which are still there.

JupyterLab names each cell that it runs, and those deleted since the last. The saved file, where it
can be found, shows the rest. Colab has no such file, but hands over the open notebook.
"""

import ast
import contextlib
import json
import os
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from depdata.checks.statements import Form, Statement, functions, split


@dataclass
class _RunCell:
    source: str
    id: str | None
    run_at: float
    gone_at: float | None = None  # when it was seen to be deleted, or run with other text
    syntax_error: str = ""  # Python's message. None of such a cell ran


class KernelHistory:
    """The cells run in `namespace`. Outside IPython there are none."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self._cells: list[_RunCell] = []
        self._from_colab: tuple[float, Any] | None = None  # asked for once in each cell's run
        self._shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
        if self._shell and self._shell.user_ns is namespace:
            *earlier, setup = self._shell.history_manager.input_hist_raw
            self._cells = [_RunCell(source, None, time.time()) for source in earlier]
            self._note(setup)
            self._shell.events.register("pre_run_cell", lambda run: self._note(run.raw_cell))
            self._shell.events.register("post_run_cell", self._note_result)

    @classmethod
    def of(cls, namespace: dict[str, Any]) -> "KernelHistory":
        """The one history of a namespace, however often the setup cell is run."""
        if "_cells_run" not in namespace:
            namespace["_cells_run"] = cls(namespace)
        return namespace["_cells_run"]

    def statements(self) -> list[Statement]:
        """Those of the cells that are not known to be gone, in the order in which they were run."""
        return [each for cell in self._cells if not cell.gone_at for each in split(cell.source)]

    def dependencies(self, name: str) -> dict[str, Statement]:
        """The statement that last gave a value to `name`, and so on for each name that it uses."""
        ran = (each for c in self._cells if not c.syntax_error for each in split(c.source))
        latest = {name: each for each in ran for name in each.binds}
        found, waiting = {}, [name]
        while waiting:
            if (name := waiting.pop()) in latest and name in self._namespace and name not in found:
                found[name] = latest[name]
                waiting += sorted(latest[name].reads)
        return found

    def syntax_error(self, name: str) -> str:
        """Python's message, if the latest text of this function could not be run."""
        cells = [cell for cell in self._cells if name in functions(cell.source)]
        if not cells or not cells[-1].syntax_error:
            return ""
        older = self.dependencies(name).get(name)
        is_replaced = older is None or older.form is Form.BLANK or self.is_gone(older)
        return cells[-1].syntax_error if is_replaced else ""

    def is_gone(self, statement: Statement) -> bool:
        """Whether a statement that was run has since been deleted or changed."""
        cells = [c for c in self._cells if any(is_same(statement, s) for s in split(c.source))]
        saved_at, saved = self.saved()
        if all(saved_at > (cell.gone_at or cell.run_at) for cell in cells):
            return not any(is_same(statement, each) for each in saved)
        return all(cell.gone_at for cell in cells)

    def saved(self) -> tuple[float, list[Statement]]:
        """When the notebook was saved, and its statements. If it is not found, the time is 0."""
        for saved_at, notebook in self._notebooks():
            with contextlib.suppress(LookupError, TypeError):
                cells = notebook["cells"]
                code = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
                if any("SelfCheck(" in source for source in code):
                    return saved_at, [each for text in code for each in split(text)]
        return 0, []

    def _notebooks(self) -> Iterator[tuple[float, Any]]:
        if colab := sys.modules.get("google.colab._message"):
            if not self._from_colab:
                self._from_colab = 0, None
                with contextlib.suppress(Exception):  # Colab does not document this request
                    reply = colab.blocking_request("get_ipynb", timeout_sec=3)
                    self._from_colab = time.time(), reply["ipynb"]
            yield self._from_colab
        names = [self._namespace.get("__vsc_ipynb_file__"), os.environ.get("JPY_SESSION_NAME")]
        for path in (Path(name) for name in names if name):
            with contextlib.suppress(OSError, ValueError):
                file = path if path.is_file() else Path(path.name)
                yield file.stat().st_mtime, json.loads(file.read_bytes())

    def _note_result(self, result: Any) -> None:
        if result and (error := result.error_before_exec):
            self._cells[-1].syntax_error = getattr(error, "msg", None) or repr(error)

    def _note(self, source: str) -> None:
        about = getattr(self._shell, "parent_header", {}).get("metadata") or {}
        cell_id, now = about.get("cellId"), time.time()
        replaced = {cell_id, *about.get("deletedCells", [])} - {None}
        for cell in self._cells:
            if cell.id in replaced and not cell.gone_at:
                cell.gone_at = now
        self._cells.append(_RunCell(source, cell_id, now))
        self._from_colab = None


def is_same(one: Statement, other: Statement) -> bool:
    """Whether two statements differ in no more than comments and layout."""
    if one.code == other.code or not (one.node and other.node and one.binds == other.binds):
        return one.code == other.code
    return ast.dump(one.node) == ast.dump(other.node)
