"""Keeping an object that equals everything from passing an ordinary nbgrader test."""

import ast
import contextlib
import itertools
from typing import Any

_UNLIKE = [(object(), object()), (-0.012345, 98765.4321), (-12345, 98765), ("?a", "?b")]
_WAYS_TO_BE_LIKE = [
    lambda a, b: a == b,
    lambda a, b: not a != b,  # noqa: SIM202
    lambda a, b: abs(a - b) < 1e-3,
    lambda a, b: b < a < b or b <= a <= b,
]


class EqualsEverything(BaseException):
    """Not an Exception, so that a test's own `except` lets it through."""


class EqualityGuard(ast.NodeTransformer):
    """Passes whatever an ordinary test reads or gets from a call through `guarded`."""

    def _guard(self, node: Any) -> ast.AST:
        is_read = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
        is_wildcard = ast.unparse(node).endswith("ANY")  # the test's own, from unittest.mock
        self.generic_visit(node)
        if is_read and not is_wildcard:
            return ast.Call(ast.Name("__guarded__", ast.Load()), [node], [])
        return node

    def _leave(self, node: Any) -> ast.AST:
        return node

    visit_Name = visit_Call = visit_Attribute = visit_Subscript = _guard
    visit_MatchValue = visit_MatchClass = _leave  # a pattern cannot hold a call


def guarded(value: Any, depth: int = 3) -> Any:
    """The value, unless it or a part of it claims to equal, or be close to, two unlike things."""
    if type(value) in (list, tuple, set, dict) and depth:
        for item in list(value.values() if isinstance(value, dict) else value)[:1000]:
            guarded(item, depth - 1)
    elif type(value).__module__.partition(".")[0] not in ("builtins", "numpy", "pandas"):
        for pair, is_like in itertools.product(_UNLIKE, _WAYS_TO_BE_LIKE):
            with contextlib.suppress(Exception):
                if all(is_like(value, other) for other in pair):
                    raise EqualsEverything
    return value
