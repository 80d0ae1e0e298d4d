"""Calling a learner's function, and reporting what came back as plain data."""

import io
import math
import numbers
import sys
import traceback
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from decimal import Decimal
from itertools import islice
from typing import Any

from depdata.checks import inputs

MAX_ITEMS = 100
MAX_DEPTH = 3
MAX_TEXT = 500

# What stands in for values that JSON has no form for.
NOT_FINITE = "<NaN>"
OTHER = "<object>"
TOO_MANY = "<many values>"

# Reported in place of an exception's name.
UNDEFINED = "Undefined"
NOT_A_FUNCTION = "NotAFunction"


def observe(function: Any, arguments: list[Any]) -> dict[str, Any]:
    """Call `function` on one case: `{"value": ...}`, or `{"error": ..., "message": ...}`."""
    if function is None:
        return {"error": UNDEFINED, "message": ""}
    if not callable(function):
        return {"error": NOT_A_FUNCTION, "message": ""}
    values = [inputs.build(argument) for argument in arguments]
    with silence():
        try:
            return {"value": plain(function(*values))}
        except (Exception, SystemExit) as error:
            return _describe(error)


def plain(value: Any, depth: int = 0) -> Any:
    """The JSON form of a result. Nothing of the original object, such as its `==`, survives."""
    import numpy as np
    import pandas as pd

    if isinstance(value, np.ndarray | np.generic) and value.size == 1:
        value = value.item()
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, str):
        return str(value)[:MAX_TEXT]
    if isinstance(value, numbers.Real | Decimal):
        return float(value) if math.isfinite(value) else NOT_FINITE
    if value is pd.NA:
        return NOT_FINITE
    if depth == MAX_DEPTH or not isinstance(value, Iterable):
        return OTHER
    if isinstance(value, set | frozenset) and not all(isinstance(item, str) for item in value):
        return OTHER  # numbers in no order would pass or fail by chance
    if hasattr(type(value), "_asdict"):
        value = value._asdict()  # type: ignore[attr-defined]
    named = isinstance(value, Mapping | pd.Series | pd.DataFrame)
    items = list(islice(value.items() if named else value, MAX_ITEMS + 1))
    if len(items) > MAX_ITEMS:
        return TOO_MANY
    if not named:
        return [plain(item, depth + 1) for item in items]
    pairs = [(str(name)[:MAX_TEXT], plain(item, depth + 1)) for name, item in items]
    by_name = dict(pairs)
    return by_name if len(by_name) == len(pairs) else [item for _, item in pairs]


def _describe(error: BaseException) -> dict[str, Any]:
    frames = traceback.extract_tb(error.__traceback__)  # ours first, then the learner's
    in_function = len(frames) > 1 and frames[1].filename != __file__
    text = "".join(traceback.format_exception_only(error)).partition(": ")[2]
    return {
        "error": type(error).__name__,
        "message": text.strip()[:MAX_TEXT],
        "line": (frames[1].line or "")[:MAX_TEXT] if in_function else "",
    }


class _Discard(io.TextIOBase):
    def write(self, text: str) -> int:
        return len(text)


@contextmanager
def silence() -> Iterator[None]:
    """Swallow prints, warnings and plots: nbgrader fails a test cell that writes to stderr."""
    with ExitStack() as stack:
        stack.enter_context(redirect_stdout(_Discard()))
        stack.enter_context(redirect_stderr(_Discard()))
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        if "IPython" in sys.modules:
            from IPython.utils.capture import capture_output

            stack.enter_context(capture_output(stdout=False, stderr=False))
        already_open = _figures()
        try:
            yield
        finally:
            for number in _figures() - already_open:
                sys.modules["matplotlib.pyplot"].close(number)


def _figures() -> set[int]:
    pyplot = sys.modules.get("matplotlib.pyplot")
    return set(pyplot.get_fignums()) if pyplot else set()
