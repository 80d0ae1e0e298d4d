"""Catching code that runs on an older pandas or NumPy, such as Colab's, but not on the grader's."""

import ast
import contextlib
import functools
import linecache
import re
import sys
import traceback
import warnings
from collections.abc import Iterator
from typing import Any

from depdata.checks.judging import Outcome, Verdict, judge
from depdata.checks.keys import Key
from depdata.checks.observing import is_learners_file, observe

GRADERS_NUMPY = "2.6.0"  # as in constraints.txt, which learners do not have
_NUMPY_REFUSES = (
    r"`newshape`|`interpolation=`|sum\(generator|an empty array|bias and ddof|2-dimensional vectors"
)
_NUMPY = f"ndim > 0|trapz|in1d|row_stack|bincount|{_NUMPY_REFUSES}"
_BY_POSITION = "keys as positions"
_ONE_ELEMENT = "on a single element Series|array with ndim > 0 to a scalar"
# By a pattern in the library's warning. The newer version refuses these outright.
_REMOVED = {
    _BY_POSITION: "Pick by position with `.iloc`, as in `fit.bse.iloc[1]`, or by the term's name.",
    _ONE_ELEMENT: "Pick out the one number first, as in `fit.cov_re.iloc[0, 0]`, or use `.item()`.",
    "applymap": "Write `.map` for `.applymap`.",
    "fillna with 'method'": "Write `.ffill()` or `.bfill()`.",
    "item of incompatible dtype": "Change the column's type first, as with `.astype(float)`.",
    r"`(trapz|in1d)` is deprecated": "Its new name is `np.trapezoid` or `np.isin`.",
    "row_stack": "Its new name is `np.vstack`.",
    "passed to bincount": "Give `np.bincount` whole numbers, as with `.astype(int)`.",
    r"provided callable <function (std|var)": 'Give the method as text, as in `.agg("var")`.',
    # For the rest, the library's own words say what to do.
    r"^(?!Downcasting).*(will be removed|will raise)|^\w+\.\w+ (with axis=1 )?is deprecated": "",
    f"need to pass a length-1 tuple|{_NUMPY_REFUSES}": "",
}
# It runs these, with a result that may or may not matter.
_CHANGED = {
    "Downcasting": "Add `.astype(int)` or `.astype(float)`, or recode with `.map`.",
    "chained assignment|copy of a slice": (
        'Assign in one step, as in `table["x"] = table["x"].fillna(0)` or '
        '`table.loc[rows, "x"] = 0`.'
    ),
    "observed=False": "Say which categories you want, with `observed=False` or `observed=True`.",
    "operated on the grouping columns": (
        "Inside `apply`, the group's table no longer has the column that you grouped by. "
        "Its value is the table's `.name`."
    ),
}
_STACK = "There `.stack()` keeps missing values, so follow it with `.dropna()`."
_NEWER = "This works on your version of {0}, but not on the newer {0} that marks your notebook."


def fails_on_newer_libraries(function: Any, key: Key) -> tuple[Verdict, list[str]] | None:
    """For an answer that passes here, the line that the grader's libraries will not accept."""
    import numpy as np
    import pandas as pd

    is_old_pandas = pd.__version__.startswith("2.")
    if not is_old_pandas and np.lib.NumpyVersion(np.__version__) >= GRADERS_NUMPY:
        return None
    raised = _warnings_of(function, key.arguments[0], is_old_pandas)
    if found := _first(_REMOVED, raised):
        return found
    if not is_old_pandas:
        return None
    with _as_pandas_3():
        then = [observe(function, case) for case in key.arguments]
    # Where only the form is checked, the key holds no answer, so the two results are compared.
    if judge(key, then).passed or then == [observe(function, case) for case in key.arguments]:
        return None
    lines = [f"In your line: {seen['line']}" for seen in then if seen.get("line")]
    names = getattr(getattr(function, "__code__", None), "co_names", ())
    message = f"{_NEWER.format('pandas')} {_STACK if 'stack' in names else ''}".strip()
    return _first(_CHANGED, raised) or (Verdict(Outcome.ERROR, message), lines[:1])


def _warnings_of(function: Any, case: list[Any], is_old_pandas: bool) -> list[tuple[str, str]]:
    """The text of each warning from pandas or NumPy, and the learner's line that caused it."""
    from unittest.mock import patch

    raised: list[tuple[str, str]] = []

    def note(message: Warning, _: type, filename: str, number: int, *__: object) -> None:
        stack = [f.f_globals.get("__name__", "") for f, _ in traceback.walk_stack(sys._getframe())]
        library = next(name for name in stack if name != __name__ and "warnings" not in name)
        is_pandas = library.startswith("pandas.") and (
            isinstance(message, FutureWarning) or re.search("|".join(_CHANGED), str(message))
        )
        is_numpy = re.search(_NUMPY, str(message))
        if is_numpy and filename == __file__:  # some of NumPy's warnings point one call too far up
            raised.append((str(message), ""))
        elif is_learners_file(filename) and (is_pandas and is_old_pandas or is_numpy):
            raised.append((str(message), linecache.getline(filename, number).strip()))

    def watched(*arguments: Any) -> None:
        # Many learners switch warnings off, even inside the function.
        ours = patch.multiple(warnings, showwarning=note, filterwarnings=_skip, simplefilter=_skip)
        with warnings.catch_warnings(action="always"), ours:
            function(*arguments)

    observe(watched, case)
    return raised


def _skip(*_: object, **__: object) -> None:
    pass


def _first(
    advice: dict[str, str], raised: list[tuple[str, str]]
) -> tuple[Verdict, list[str]] | None:
    for text, line in raised:
        pattern = next((pattern for pattern in advice if re.search(pattern, text)), None)
        if pattern:
            library = "NumPy" if re.search(_NUMPY, text) else "pandas"
            message = f"{_NEWER.format(library)} {advice[pattern] or text}"
            details = [f"In your line: {line}"] if line else []
            if modern := _modern(line, pattern, raised.count((text, line))):
                details.append(f"Write instead: {modern}")
            return Verdict(Outcome.ERROR, message), details
    return None


def _modern(line: str, pattern: str, warnings_from_it: int) -> str:
    """The line put right, if it is certain which parts of it warned."""
    with contextlib.suppress(SyntaxError):
        tree = ast.parse(line)
        mended = 0
        for node in ast.walk(tree):
            match node:
                case ast.Subscript(value=ast.Attribute(attr="iloc" | "loc" | "iat" | "values")):
                    pass
                case ast.Subscript(slice=ast.Constant(value=int()) | ast.UnaryOp()):
                    if pattern == _BY_POSITION:
                        node.value = ast.Attribute(node.value, "iloc")
                        mended += 1
                case ast.Call(func=ast.Name(id="float" | "int"), args=[inner]):
                    if pattern == _ONE_ELEMENT:
                        node.args = [ast.Call(ast.Attribute(inner, "item"), [], [])]
                        mended += 1
        if mended == warnings_from_it:
            return ast.unparse(tree)
    return ""


@contextlib.contextmanager
def _as_pandas_3() -> Iterator[None]:
    from unittest.mock import patch

    import numpy as np
    import pandas as pd
    from pandas.api.typing import DataFrameGroupBy

    apply = functools.partialmethod(DataFrameGroupBy.apply, include_groups=False)
    options = ["mode.copy_on_write", True, "future.no_silent_downcasting", True]
    groupby = functools.partialmethod(pd.DataFrame.groupby, observed=True)
    stack = functools.partialmethod(pd.DataFrame.stack, future_stack=True)
    with (
        pd.option_context(*options),
        patch.object(DataFrameGroupBy, "apply", apply),
        patch.object(pd.DataFrame, "groupby", groupby),
        patch.object(pd.DataFrame, "stack", stack),
        patch.object(np, "fix", np.trunc),  # as the grader's is; an older one writes to the column
    ):
        yield
