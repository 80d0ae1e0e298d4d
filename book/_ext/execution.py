"""Run a page's code cells in the build's own process.

A kernel for each page would spend about three seconds on starting and on importing statsmodels,
which is more than most pages compute. Here the imports are paid for once, and the directives can
take figures, tables and explorers from the page as objects.
"""

import ast
import io
import os
import runpy
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any

import matplotlib as mpl
import myst_nb.sphinx_
import pandas as pd
from docutils import nodes
from IPython.lib.pretty import pretty
from matplotlib.figure import Figure
from myst_nb.core.execute import NotebookClientBase
from nbformat import NotebookNode
from nbformat.v4 import new_output
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

from book import figures
from depdata import style
from depdata.sliders import Explorer

from . import formats

PRELUDE = Path(__file__).parents[1] / "prelude.py"
PHONE_COLUMNS = 34  # characters; beyond this, a phone puts each row's name above its numbers


class PageClient(NotebookClientBase):
    """Stands in for myst-nb's kernel client while one page is read."""

    def start_client(self) -> None:
        self.notebook.metadata["language_info"] = {"name": "python"}
        self.names = runpy.run_path(str(PRELUDE)) | {
            "__name__": "__main__",
            "figures": figures,
            "p_value": formats.p_value,
            "p_equals": formats.p_equals,
        }
        for cell in self.notebook.cells:
            if "remove-cell" in cell.metadata.get("tags", []):
                self.logger.warning("A remove-cell cell is never run: tag it remove-input.")

    def code_cell_outputs(self, cell_index: int) -> tuple[None, list[NotebookNode]]:
        cell = self.notebook.cells[cell_index]
        tags = cell.metadata.get("tags", [])
        printed, shown = io.StringIO(), []
        warn = partial(self.logger.warning, line=self.cell_line(cell_index))
        try:
            with redirect_stdout(printed), _warnings(print if "show-warnings" in tags else warn):
                value = self._run(cell.source)
            if value is not None and "remove-output" not in tags:
                shown = [new_output("display_data", data=_display(value))]
        except Exception:
            warn(traceback.format_exc())
        text = printed.getvalue()
        return None, ([new_output("stream", text=text)] if text else []) + shown

    def evaluate(self, expression: str) -> Any:
        with _warnings(self.logger.warning):
            return eval(expression, self.names)

    def _run(self, source: str) -> Any:
        """Run a cell, and return the value of its last line as a notebook does."""
        tree = ast.parse(source)
        last = tree.body[-1] if tree.body else None
        if isinstance(last, ast.Expr):
            tree.body.pop()
        exec(compile(tree, "<cell>", "exec"), self.names)
        if isinstance(last, ast.Expr):
            return eval(compile(ast.Expression(last.value), "<cell>", "eval"), self.names)
        return None


def evaluate(document: nodes.document, expression: str) -> Any:
    """The value of an expression at this point of the page that is being read."""
    if "nb_renderer" not in document:
        raise ValueError("a page that computes needs `file_format: mystnb` in its front matter")
    return document["nb_renderer"].renderer.nb_client.evaluate(expression)


@contextmanager
def _warnings(report: Callable[[str], object]) -> Iterator[None]:
    """Report, once each, the Python warnings that a reader would see."""
    with warnings.catch_warnings(record=True) as caught:
        yield
    for message in dict.fromkeys(f"{w.category.__name__}: {w.message}" for w in caught):
        report(message)


def _display(value: Any) -> dict[str, str]:
    if isinstance(value, Figure | Explorer):
        raise TypeError("Show it with {chart} or {explorer}, which take a caption.")
    if not isinstance(value, pd.DataFrame):
        return {"text/plain": pretty(value)}
    if value.index.nlevels == value.columns.nlevels == 1 and value.index.name:
        # pandas gives the index's name a row of its own, but puts the columns' name in the corner.
        value = value.rename_axis(index=None, columns=value.index.name)
    html = value.to_html(border=0, max_rows=30)
    is_plain = value.index.nlevels == value.columns.nlevels == 1 and len(value) <= 30
    if is_plain and value.index.inferred_type == "string" and _is_wide(value):
        html = html.replace("<table", f'<table data-wide style="--columns: {value.shape[1]}"')
    return {"text/html": html.replace("<th></th>", "<td></td>")}


def _is_wide(frame: pd.DataFrame) -> bool:
    return frame.shape[1] > 2 and max(map(len, frame.to_string().splitlines())) > PHONE_COLUMNS


def _prepare(app: Sphinx, env: BuildEnvironment, pages: list[str]) -> None:
    # Sphinx cannot see a change in depdata or the data, so every build reads every page.
    # It gives each core a run of this list: deal the pages out, to share the heavy chapters.
    ordered = sorted(env.found_docs)
    pages[:] = [page for start in range(4) for page in ordered[start::4]]
    mpl.use("agg")
    mpl.rcParams.update(style.SETTINGS)
    runpy.run_path(str(PRELUDE))  # import before Sphinx forks


def page_client(
    notebook: NotebookNode, source: str, nb_config: Any, logger: Any, read_fmt: Any = None
) -> PageClient:
    """Stands in for myst-nb's `create_client`."""
    return PageClient(notebook, Path(source), nb_config, logger)


def setup(app: Sphinx) -> None:
    myst_nb.sphinx_.create_client = page_client  # it has no hook, so its version is capped
    app.connect("env-before-read-docs", _prepare)
    if sys.platform == "linux":  # forking is unsafe on macOS and absent on Windows
        app.parallel = min(4, len(os.sched_getaffinity(0)))
        # The contents load this extension. It reads nothing, but does not declare itself safe.
        if numbering := app.extensions.get("sphinx_multitoc_numbering"):
            numbering.parallel_read_safe = True
