"""Calling a learner's function, and reporting what came back as plain data."""

import io
import linecache
import math
import numbers
import os
import re
import sys
import traceback
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from decimal import Decimal
from enum import StrEnum, auto
from itertools import islice
from pathlib import Path
from types import FrameType
from typing import Any

from depdata.checks import inputs

_OUR_FOLDER = str(Path(__file__).parents[1]) + os.sep
_STANDARD_LIBRARY = str(Path(os.__file__).parent) + os.sep
_ROW_PICKERS = ("_LocIndexer", "_AtIndexer")  # the types of `.loc` and `.at`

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


class ErrorCause(StrEnum):
    """What an exception is known to mean, from where it was raised."""

    SIGNATURE = auto()  # the function cannot take the task's arguments
    POSITION = auto()  # a number in square brackets, on a table with other labels
    EMPTY = auto()  # a row of a table that has none
    LABEL = auto()  # a name that a table does not have
    ROW = auto()  # a row's name, where a column's is needed
    DROP = auto()  # something to drop that a table does not have
    UNSUPPORTED = auto()  # a library's own NotImplementedError, and not that of a blank answer
    MODEL = auto()  # anything else from inside statsmodels or depdata


def observe(function: Any, arguments: list[Any]) -> dict[str, Any]:
    """Call `function` on one case: `{"value": ...}`, or `{"error": ..., "message": ...}`."""
    if function is None:
        return {"error": UNDEFINED, "message": ""}
    if not callable(function):
        return {"error": NOT_A_FUNCTION, "message": ""}
    values = [inputs.build(argument) for argument in arguments]
    with silence():
        try:
            return {"value": plain_data(function(*values))}
        except (Exception, SystemExit) as error:
            return _describe(error)


def plain_data(value: Any, depth: int = 0) -> Any:
    """The JSON form of a result. Nothing of the original object, such as its `==`, survives."""
    import numpy as np
    import pandas as pd

    if isinstance(value, np.ndarray | np.generic) and value.size == 1:
        value = value.item()
    if isinstance(value, complex) and not value.imag:  # as from NumPy's eigvals
        value = value.real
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
        return [plain_data(item, depth + 1) for item in items]
    pairs = [(str(name)[:MAX_TEXT], plain_data(item, depth + 1)) for name, item in items]
    by_name = dict(pairs)
    return by_name if len(by_name) == len(pairs) else [item for _, item in pairs]


def is_learners_file(name: str) -> bool:
    """Whether code from this file is a cell or a helper of the learner's, and not a library."""
    return not name.startswith((_OUR_FOLDER, _STANDARD_LIBRARY)) and not re.search(
        r"-packages\b|^<frozen|\.px.$|\.pyx$", name
    )


def _describe(error: BaseException) -> dict[str, Any]:
    _, *frames = traceback.walk_tb(error.__traceback__)  # ours comes first
    # Python 3.12 looks for a likelier name in each earlier exception too, and fails on patsy's.
    error.__cause__ = error.__context__ = None
    text = "".join(traceback.format_exception_only(error)).partition(": ")[2]
    text = re.sub(r"\. Did you mean:? '\.?\w+\..*", "", text)  # Python 3.15 guesses a level deeper
    seen = {"error": type(error).__name__, "message": text.strip()[:MAX_TEXT], "line": ""}
    if not frames and isinstance(error, TypeError):
        seen["cause"] = ErrorCause.SIGNATURE
    theirs = [at for at, (f, _) in enumerate(frames) if is_learners_file(f.f_code.co_filename)]
    if theirs:
        frame, number = frames[theirs[-1]]
        seen["line"] = linecache.getline(frame.f_code.co_filename, number).strip()[:MAX_TEXT]
    is_from_library = theirs and frames[theirs[-1] + 1 :]
    module = frames[theirs[-1] + 1][0].f_globals.get("__name__", "") if is_from_library else ""
    if module.startswith(("statsmodels.", "depdata.")):
        seen["cause"] = ErrorCause.MODEL
    if isinstance(error, SyntaxError) and any("patsy" in f.f_code.co_filename for f, _ in frames):
        seen |= {"error": "PatsyError", "message": f"SyntaxError: {error.msg}"}
    if isinstance(error, NotImplementedError) and is_from_library:
        seen["cause"] = ErrorCause.UNSUPPORTED
    if isinstance(error, KeyError) and is_from_library:
        seen |= _failed_lookup(frames[theirs[-1] + 1][0], seen["message"])
    if isinstance(error, AttributeError):
        table = _table_behind(error.obj)  # it may be a result, and not the task's data
        if table is not None and table.ndim == 2:
            seen["labels"] = _labels(table, with_rows=False)
    return seen


def _failed_lookup(call: FrameType, message: str) -> dict[str, str]:
    """The cause of a KeyError and the labels on offer, if the learner's `call` was to a table."""
    indexed = call.f_locals.get("self")
    if (table := _table_behind(indexed)) is None:
        return {}
    with_rows = table.ndim == 1 or type(indexed).__name__ in _ROW_PICKERS
    if with_rows and table.empty:
        return {"cause": ErrorCause.EMPTY}
    method, key = call.f_code.co_name, call.f_locals.get("key")
    if method == "drop":
        cause = ErrorCause.DROP
    elif method == "__getitem__" and re.fullmatch(r"\(?-?\d+(, -?\d+\))?", message):
        cause = ErrorCause.POSITION
    elif isinstance(key, str) and key in table.index and table is indexed:
        cause = ErrorCause.ROW
    else:
        cause = ErrorCause.LABEL
    return {"cause": cause, "labels": _labels(table, with_rows)}


def _table_behind(thing: Any) -> Any:
    """A Series or table itself, or the one behind its `.loc` or its groups. Otherwise None."""
    import pandas as pd

    if type(thing).__name__ in (*_ROW_PICKERS, "DataFrameGroupBy"):
        return thing.obj
    return thing if isinstance(thing, pd.Series | pd.DataFrame) else None


def _labels(table: Any, with_rows: bool) -> str:
    def listed(labels: Any) -> str:
        return ", ".join([*map(str, labels[:20]), *(["..."] if len(labels) > 20 else [])])

    rows = "The model's terms" if "Intercept" in list(table.index[:20]) else "The labels"
    is_worth_listing = with_rows or rows != "The labels"
    parts = [f"{rows} are: {listed(table.index)}."] if is_worth_listing else []
    parts += [f"The columns are: {listed(table.columns)}."] if table.ndim == 2 else []
    return " ".join(parts)[: 2 * MAX_TEXT]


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
