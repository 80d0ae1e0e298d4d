"""Check the arguments that several functions share, and say plainly what is wrong with one."""

import difflib
from collections.abc import Iterable
from numbers import Real
from typing import Any

import pandas as pd


def require_formula_and_data(formula: Any, data: Any) -> None:
    """Refuse them if they were swapped, or are of another type."""
    if not isinstance(formula, str) or not isinstance(data, pd.DataFrame):
        raise TypeError('Give the formula as text, such as "sbp ~ age", and then a DataFrame.')


def require_probability(name: str, value: Any, example: float = 0.05) -> None:
    """Refuse 0, 1 and a percentage."""
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise ValueError(f"{name} must lie between 0 and 1, such as {example}, not {value!r}.")


def require_column(name: Any, data: pd.DataFrame) -> None:
    """Refuse a name that is not that of exactly one column, and suggest the nearest."""
    count = data.columns.tolist().count(name)
    if count == 1:
        return
    if count > 1:
        raise ValueError(f'The data have more than one column called "{name}". Rename or drop one.')
    if name is not None and name in data.index.names:
        raise ValueError(f'"{name}" is in the index, not a column. Use data.reset_index().')
    columns = {str(column).lower(): column for column in data.columns}
    close = difflib.get_close_matches(str(name).lower(), columns, n=1)
    guess = f' Did you mean "{columns[close[0]]}"?' if close else ""
    raise ValueError(
        f'There is no column called "{name}".{guess} The columns are {list_some(data.columns)}.'
    )


def list_some(values: Iterable[Any]) -> str:
    """The first dozen values, for a message."""
    shown = [str(value) for value in values]
    return ", ".join(shown[:12]) + (" and more" if len(shown) > 12 else "")
