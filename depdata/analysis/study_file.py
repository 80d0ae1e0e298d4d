"""Analyse a study's file, from a list of its columns and their roles."""

import re
import textwrap
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from depdata.analysis.analyse import analyse
from depdata.analysis.analysis_result import Analysis
from depdata.analysis.estimand import estimand_from
from depdata.analysis.study import in_formula
from depdata.analysis.time_checks import LIKE_TIME
from depdata.columns import read_columns
from depdata.paths import DATA
from depdata.spreadsheets import find_table

WIDE_TIME = "time"


class SettingError(ValueError):
    """A fault in a file or in its description. A notebook shows the message alone."""

    def _render_traceback_(self) -> list[str]:
        return [textwrap.fill(str(self), 76)]


@contextmanager
def _without_traceback() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise SettingError(error) from None


@_without_traceback()
def analyse_file(
    file: str | Path,
    outcome: str,
    groups: str | Sequence[str],
    *,
    kind: str,
    time: str | None,
    person: str | Literal[False] | None = None,
    numbers: Sequence[str] = (),
    categories: Mapping[str, Any] | None = None,
    interactions: Sequence[Sequence[str]] = (),
    follow_up: str | None = None,
    trials: str | None = None,
    measure: str | None = None,
    question: str = "population-averaged",
    event: Any = None,
    wide: Mapping[str, Any] | None = None,
    missing: Mapping[str, Collection[object]] | Collection[object] = (),
    decimal: str | None = None,
    sheet: str | None = None,
) -> Analysis:
    """Read a CSV file or a workbook, write the formula, and call `analyse`.

    Args:
        file: The file's path. For one of the course's own files, its name is enough.
        outcome: The outcome's column. With `wide`, a new name for the stacked columns.
        groups, kind, time, person, follow_up, trials, measure, question, event: As for `analyse`.
        numbers: The predictors that are numbers.
        categories: The other predictors, each with its reference: {"smoker": "No"}.
        interactions: Pairs of predictors, such as [("arm", "visit")].
        wide: For a file with one row a person, each outcome column with its time, such as
            {"sbp_0": 0, "sbp_6": 6}. The times become a column called "time".
        missing, decimal, sheet: As for `read_columns`.

    Returns:
        The `Analysis`. Its `data` holds what was read, with one row for each measurement.

    Example:
        >>> import depdata
        >>> result = depdata.analyse_file(
        ...     "phaa_clinics.csv", "sbp", "clinic_id", kind="continuous", time=None,
        ...     numbers=["age"], categories={"smoker": "No"},
        ... )
        >>> result.title
        'Differences in mean sbp (population-averaged)'
    """
    asked: dict[str, Any] = {"kind": kind, "measure": measure, "question": question}
    asked |= {"follow_up": follow_up, "trials": trials}
    estimand = estimand_from(**asked)
    wide, categories = wide or {}, categories or {}
    clusters = [groups] if isinstance(groups, str) else groups
    time = time or (WIDE_TIME if wide else None)
    _require_forms(outcome, clusters, time, numbers, categories, interactions, wide)
    predictors = [*numbers, *categories]
    if twice := [name for name in predictors if [outcome, *predictors].count(name) > 1]:
        raise ValueError(f"{twice[0]} is listed twice. Give each column one role.")
    for pair in interactions:
        if strangers := [name for name in pair if name not in [*predictors, time]]:
            raise ValueError(
                f"The interactions name {strangers[0]}. List it among the numbers or the "
                "categories too."
            )

    outcomes = list(wide or [outcome])
    has_words = estimand.kind == "binary" and not estimand.has_trials
    sizes = [estimand.size] if estimand.size else []
    as_numbers = [*numbers, *sizes, *([] if has_words else outcomes)]
    as_categories = [*categories, *([time] if time and time not in numbers else [])]
    as_labels = [*clusters, *(outcomes if has_words else [])]

    def in_file(names: list, taken: Collection = ()) -> list[str]:
        return [n for n in dict.fromkeys(names) if n not in taken and not (wide and n == WIDE_TIME)]

    if wide and isinstance(missing, Mapping) and outcome in missing:
        missing = dict.fromkeys(wide, missing[outcome]) | dict(missing)
        del missing[outcome]
    path = _found(file)
    data = read_columns(
        path,
        in_file(as_numbers),
        in_file(as_labels, [*as_numbers, *as_categories]),
        missing,
        decimal,
        categories=in_file(as_categories),
        sheet=sheet,
    )
    for name in clusters:
        if data[name].isna().any():
            raise ValueError(
                f"Line {data[name].isna().idxmax()} has no {name}. Fill it in on every row, or "
                "delete the rows whose cluster is unknown."
            )
    if wide:
        data = _stacked(data, outcome, list(clusters), wide)
    elif time is None:
        _add_columns_like_time(data, path, sheet)
    elif time not in numbers:
        data[time] = _without_redcap_arms(data[time])
        data[time] = _in_order_of_time(data, time, list(clusters))

    codes = {name: in_formula(name) for name in predictors}
    if time and time not in codes and any(time in pair for pair in interactions):
        codes[time] = f"C({in_formula(time)})"
    terms = [*codes.values(), *(":".join(codes[name] for name in pair) for pair in interactions)]
    formula = f"{in_formula(outcome)} ~ {' + '.join(terms) or 1}"
    asked |= {"time": time, "person": person, "event": event}
    return analyse(formula, data, clusters, references=categories, **asked)


def _without_redcap_arms(events: pd.Series) -> pd.Series:
    """REDCap calls one visit baseline_arm_1 in one arm, and baseline_arm_2 in the other."""
    labels = events.cat.categories
    visits = labels.astype(str).str.replace(r"(_arm_\d+| \(Arm \d+: .*\))$", "", regex=True)
    if visits.is_unique:
        return events
    renamed = events.map(dict(zip(labels, visits, strict=True)))
    return renamed.astype(pd.CategoricalDtype(visits.unique()))


def _in_order_of_time(data: pd.DataFrame, time: str, clusters: list[str]) -> pd.Series:
    """The times as numbers if possible, for a random slope, or else as categories in order."""
    times = data[time]
    as_number = pd.to_numeric(times.astype(object), errors="coerce")
    if as_number.count() == times.count():
        return as_number
    stems = {re.sub(r"\d{4}-\d\d.*|\d+", "", label, count=1) for label in times.cat.categories}
    if len(stems) == 1:  # "visit 2" and "2024-03-01" are in order already
        return times
    # Only the order of a cluster's rows shows that "pre" comes before "post".
    visits = data[[*clusters, time]].drop_duplicates()
    place = visits.groupby(clusters).cumcount().groupby(visits[time], observed=True).mean()
    return times.cat.reorder_categories(place.sort_values(kind="stable").index.tolist())


def _add_columns_like_time(data: pd.DataFrame, path: Path, sheet: str | None) -> None:
    """Let the checks see a column such as "period" that the description left out."""
    table = find_table(path, list(data), sheet)
    used = {table.place(name) for name in data}
    for place, title in enumerate(table.header):
        if place not in used and re.fullmatch(LIKE_TIME, title):
            data[title] = [table.rows[line][place] for line in data.index]


def _found(file: str | Path) -> Path:
    for path in (Path(file).expanduser(), DATA / file):
        if path.is_file():
            return path
    raise ValueError(f'There is no file "{file}". Put it in {Path.cwd()}, or correct its name.')


def _require_forms(
    outcome: Any, clusters: Any, time: Any, numbers: Any, categories: Any, pairs: Any, wide: Any
) -> None:
    def are_names(names: Any) -> bool:
        return isinstance(names, list | tuple | dict) and all(isinstance(n, str) for n in names)

    forms = {
        'the outcome in the form "sbp"': isinstance(outcome, str),
        'the clusters in the form "clinic" or ["school", "class"]': are_names(clusters),
        'the time in the form "visit", or None': isinstance(time, str | None),
        'the numbers in the form ["age"], or [] for none': are_names(numbers),
        'the categories in the form {"smoker": "No"}, or {} for none': isinstance(
            categories, Mapping
        ),
        'the interactions in the form [("arm", "visit")], or [] for none': (
            isinstance(pairs, list | tuple) and all(map(are_names, pairs))
        ),
        'the wide columns in the form {"sbp_0": 0, "sbp_6": 6}': isinstance(wide, Mapping),
    }
    for form, is_right in forms.items():
        if not is_right:
            raise ValueError(f"Write {form}.")
    if wide and outcome in wide:
        raise ValueError('In a wide file, the outcome is a new name for the columns, like "sbp".')
    if both := [name for name in wide if name in [*numbers, *categories]]:
        raise ValueError(
            f"{both[0]} is both a predictor and one of the wide columns. To adjust for a baseline "
            "value, take it out of the wide columns."
        )
    if wide and time != WIDE_TIME:
        raise ValueError(
            f'A wide file\'s visits become a column "{WIDE_TIME}". Give that as the time.'
        )
    if WIDE_TIME in numbers and any(isinstance(when, str) for when in wide.values()):
        raise ValueError('Give the wide columns\' times as numbers, or make "time" a category.')


def _stacked(data: pd.DataFrame, outcome: str, clusters: list[str], wide: Mapping) -> pd.DataFrame:
    repeats = data.duplicated(clusters)
    if repeats.any():
        raise ValueError(
            f"Line {repeats.idxmax()} repeats a {clusters[-1]}. A wide file needs one row a "
            "person, and the last of the clusters must name the person."
        )
    others = [name for name in data if name not in wide]
    data = data.melt(others, var_name=WIDE_TIME, value_name=outcome)
    data[WIDE_TIME] = data[WIDE_TIME].map(wide)
    if data[WIDE_TIME].dtype.kind not in "iuf":
        data[WIDE_TIME] = pd.Categorical(data[WIDE_TIME], list(dict.fromkeys(wide.values())))
    return data
