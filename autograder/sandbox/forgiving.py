"""Letting code go on past a package, folder or file that only the learner's computer has.

What was missing becomes a stand-in, which takes any use and computes nothing. So a plot that
cannot be drawn or saved costs nothing, and an answer that relies on the package still fails.
"""

import ast
import builtins
import collections
import sys
from collections.abc import Callable, Collection
from pathlib import PureWindowsPath
from typing import Any
lazy from unittest.mock import MagicMock

lazy import pandas as pd

_TRY = "try: pass\nexcept __forgiving__.{}: {} = __forgiving__.{}()"


def with_text_as_objects(answer: Callable[..., Any]) -> Callable[..., Any]:
    """The answer as pandas 2 runs it, where a column of text has the type `object`."""

    def converted(table: pd.DataFrame) -> pd.DataFrame:
        return table.astype(dict.fromkeys(table.select_dtypes("string"), object))

    def call(*arguments: Any) -> Any:
        given = [converted(each) if isinstance(each, pd.DataFrame) else each for each in arguments]
        with pd.option_context("future.infer_string", False):
            return answer(*given)

    return call


class Forgiving(ast.NodeTransformer):
    """Rewrites a statement. The result finds this object under the name `__forgiving__`."""

    missing = (ImportError, OSError)
    # Once a stand-in is about, any statement that uses it may fail.
    forgiven: tuple[type[Exception], ...] = missing

    def __init__(self, files: Collection[str]) -> None:
        self._files = files
        self._depth_of_try = 0

    def stand_in(self) -> Any:
        self.forgiven = (Exception,)
        if isinstance(error := sys.exception(), MemoryError | NotImplementedError):
            raise error
        return MagicMock()

    def any_name(self) -> dict[str, Any]:
        """After a failed `import *`, any unknown name may be one that it would have brought."""
        self.stand_in()
        return collections.defaultdict(MagicMock, vars(builtins))

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        """A file that lies beside the notebook is found there, wherever the learner kept it."""
        if isinstance(node.value, str) and PureWindowsPath(node.value).name in self._files:
            node.value = PureWindowsPath(node.value).name
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        """Only a kernel gives a handle by which to update what was displayed."""
        if any(keyword.arg == "display_id" for keyword in node.keywords):
            return ast.parse("__forgiving__.stand_in()", mode="eval").body
        return self.generic_visit(node)

    def visit_Try(self, node: ast.Try) -> ast.AST:
        self._depth_of_try += 1  # in here, other errors are for the learner's own `except`
        self.generic_visit(node)
        self._depth_of_try -= 1
        return node

    def visit_Import(self, node: ast.Import) -> list[ast.AST]:
        alone = [ast.copy_location(ast.Import([alias]), node) for alias in node.names]
        return [self._in_try(each) for each in alone]

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST:
        eager = ast.ImportFrom(node.module, node.names, node.level)  # `try` cannot hold a lazy one
        return self._in_try(ast.copy_location(eager, node))

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        # At the top level a stand-in would replace a good value, and failing costs nothing else.
        return self._in_try(node) if node.col_offset else self.generic_visit(node)

    def _in_try(self, node: Any) -> ast.AST:
        parts = [part for target in getattr(node, "targets", []) for part in ast.walk(target)]
        names = [p.id for p in parts if isinstance(p, ast.Name) and isinstance(p.ctx, ast.Store)]
        names += [(a.asname or a.name).partition(".")[0] for a in getattr(node, "names", [])]
        instead = [" = ".join(names) or "_unused", "stand_in"]
        if "*" in names:
            instead = ["__builtins__", "any_name"]
        errors = "missing" if self._depth_of_try else "forgiven"
        wrapped: Any = ast.parse(_TRY.format(errors, *instead)).body[0]
        wrapped.body = [self.generic_visit(node)]
        return wrapped

    visit_Expr = visit_With = _in_try
