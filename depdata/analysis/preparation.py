"""Mend and code a study's columns, and keep the lines of pandas that do the same."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from depdata.spellings import folded, in_full, respellings
from depdata.stats.arguments import list_some, require_column
from depdata.stats.design import plain_type


class Preparation:
    """`rows` is a copy of some columns of `data`, and `code` repeats every change to it."""

    def __init__(self, data: pd.DataFrame, columns: list[str]) -> None:
        for name in columns:
            require_column(name, data)
        self.rows = data[columns].copy()
        self.code = [f"columns = {quoted(columns)}", "rows = data[columns].copy()"]
        if {*data.index.names} & {*columns}:  # pandas could not tell which of the two is meant
            self.rows = self.rows.reset_index(drop=True)
            self.code.append("rows = rows.reset_index(drop=True)")
        for name, column in self.rows.items():
            is_text = column.infer_objects().dtype.kind == "O" and column.dtype != "category"
            if is_text and (changes := respellings(column)):
                code = f"{_column(name)}.replace({quoted(changes)})"
                self.set(name, column.replace(changes), code)

    def set(self, name: str, values: Any, code: str) -> None:
        self.rows[name] = values
        self.code.append(f"{_column(name)} = {code}")

    def rename(self, old: str, new: str) -> None:
        self.rows = self.rows.rename(columns={old: new})
        self.code.append(f'rows = rows.rename(columns={{"{old}": "{new}"}})')

    def carry_baseline_values(
        self, predictors: list[str], groups: list[str], time: str
    ) -> list[str]:
        """REDCap and the like put a person's arm and age on the first of their rows alone."""
        with_gaps = [name for name in predictors if self.rows[name].hasnans]
        if not with_gaps:
            return []
        stored = self.rows[time].dtype
        is_ordered = stored.kind in "iufmM" or getattr(stored, "ordered", False)
        rows = self.rows
        if is_ordered:  # beside a form that repeats, the first row has no time
            rows = rows.sort_values(time, kind="stable", na_position="first")
        # A screening visit, with no outcome, may come before the one that has the arm.
        is_measured = rows.drop(columns=predictors).notna().all(axis=1)
        people = [rows[name].to_numpy() for name in groups]
        later = rows[(is_measured.groupby(people).cumsum() > is_measured).to_numpy()]
        if later.empty:
            later = rows[rows.duplicated(groups).to_numpy()]
        strays = later[with_gaps].count() / np.minimum(rows[with_gaps].count(), len(later))
        carried = [name for name in with_gaps if strays[name] < 0.05]
        for name in carried:
            by_person = self.rows.groupby(groups, observed=True)[name]
            if (values := by_person.nunique()).max() > 1:
                raise ValueError(
                    f"{name} is nearly always on the first row alone, but {groups[-1]} "
                    f"{values.idxmax()} has another value later. If the first holds at all times, "
                    "delete the later one. If not, fill it in on every row."
                )
            first = by_person.transform("first")
            code = f'rows.groupby({quoted(groups)})[{quoted(name)}].transform("first")'
            self.set(name, first, code)
        return carried

    def keep_complete_rows(self, numbers: list[str | None]) -> str:
        """Also give numbers the plain types that statsmodels needs. Returns what was missing."""
        missing = ", ".join(f"{n:,} lack {name}" for name, n in self.rows.isna().sum().items() if n)
        self.rows = self.rows.dropna().copy()
        self.code.append("rows = rows.dropna().copy()")
        if self.rows.empty:
            raise ValueError(f"There are no complete rows: {missing or 'the table is empty'}.")
        for name, dtype in self.rows.dtypes.items():
            # Stata's and SPSS's labelled numbers are categories, which a formula would expand.
            is_labelled = name in numbers and dtype == "category"
            plain = plain_type(dtype.categories.to_series() if is_labelled else self.rows[name])
            if plain.kind in "biuf" and plain != dtype:
                self.set(name, self.rows[name].astype(plain), f'{_column(name)}.astype("{plain}")')
        return missing

    def code_event(self, name: str, event: Any) -> Any:
        """Make a binary outcome 0 or 1, and return the event as the column spelt it."""
        column = self.rows[name]
        values = sorted(column.unique().tolist(), key=str)
        if len(values) == 1:
            raise ValueError(f"{name} is always {values[0]}, so there is nothing to model.")
        if len(values) > 2:
            raise ValueError(
                f"A binary outcome has two values, and {name} has {list_some(values)}. "
                "Correct any typing errors and missing codes, or merge its categories into two. "
                "For cases out of n, give trials as the column that holds n."
            )
        if event is None and set(map(in_full, values)) == {"yes", "no"}:
            event = "yes"
        if event is None:
            raise ValueError(
                f"{name} is coded {values[0]} and {values[1]}. Which is the event? Give "
                f"event as {quoted(values[0])} or {quoted(values[1])}."
            )
        event = _find(event, values, name, "event")
        if column.dtype.kind not in "iuf" or values != [0, event] or event != 1:
            code = f"({_column(name)} == {quoted(event)}).astype(int)"
            self.set(name, (column == event).astype(int), code)
        return event

    def code_categories(self, in_model: list[str], references: Mapping[str, Any]) -> None:
        """Put each reference first, and drop the categories that no row has."""
        if strangers := [name for name in references if name not in in_model]:
            raise ValueError(f"references names {strangers[0]}, which is not in the model.")
        for name in dict.fromkeys(in_model):
            column = self.rows[name]
            is_category = column.dtype == "category"
            # statsmodels cannot read periods, such as months, until they are categories.
            if not (name in references or is_category or isinstance(column.dtype, pd.PeriodDtype)):
                continue
            levels = pd.factorize(column, sort=True)[1].tolist()
            if name in references:
                first = _find(references[name], levels, name, "its reference")
                levels.sort(key=lambda level: level != first)
            elif is_category and levels == column.cat.categories.tolist():
                continue
            coded = pd.Categorical(column.tolist(), levels)
            self.set(name, coded, f"pd.Categorical({_column(name)}.tolist(), {quoted(levels)})")


def quoted(value: Any) -> str:
    """A value as Python code, in the double quotation marks that the book uses."""
    if isinstance(value, list):
        return f"[{', '.join(map(quoted, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{quoted(k)}: {quoted(v)}" for k, v in value.items()) + "}"
    if isinstance(value, pd.Interval):
        return f'pd.Interval({quoted(value.left)}, {quoted(value.right)}, closed="{value.closed}")'
    if isinstance(value, pd.Timestamp | pd.Timedelta | pd.Period | Decimal):
        module = "decimal" if isinstance(value, Decimal) else "pd"
        return f"{module}.{value!r}".replace("'", '"')
    if isinstance(value, np.integer | float):  # a band from pd.cut may end at infinity
        return str(value).replace("inf", "np.inf")
    code = repr(value)
    return f'"{code[1:-1]}"' if isinstance(value, str) and '"' not in code else code


def _column(name: str) -> str:
    return f"rows[{quoted(name)}]"


def _find(value: Any, values: list[Any], column: str, role: str) -> Any:
    """The value as the column spells it."""
    same = [v for spelt in (str, folded, in_full) for v in values if spelt(v) == spelt(value)]
    if not same:
        raise ValueError(
            f"{column} has no {value!r}, only {list_some(values)}. Give one of these as {role}."
        )
    return same[0]
