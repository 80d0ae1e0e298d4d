"""Check that an outcome, with its denominators or person-time, suits its distribution."""

import numpy as np
import pandas as pd

from depdata.stats.arguments import list_some
from depdata.stats.design import Design


def size_column(family: str, exposure: str | None, trials: str | None) -> str | None:
    """The column, if any, that says how many people or how much time each row stands for."""
    if exposure is not None and family in ("binomial", "gaussian"):
        raise ValueError(
            '`exposure` is the person-time of a count, so it needs family="poisson". '
            "For cases out of n, give the column of denominators as `trials`."
        )
    if trials is not None and family != "binomial":
        raise ValueError(
            '`trials` holds the denominators of cases out of n, so it needs family="binomial". '
            "For a count, give the column of person-time as `exposure`."
        )
    column = trials if exposure is None else exposure
    if not isinstance(column, str | None):
        raise ValueError('Give `exposure` or `trials` as a column\'s name, as in exposure="years".')
    return column


def checked_outcome(design: Design, family: str) -> tuple[np.ndarray, np.ndarray]:
    """The outcome as floats, and each row's trials or person-time, which is 1 if none is given."""
    y, name = design.y, design.outcome
    if y.shape != design.clusters.shape:
        raise ValueError(f"The outcome {name} must be one number for each row.")
    binary = family == "binomial" and design.size_column is None
    if y.dtype.kind not in "biuf":
        is_word = pd.to_numeric(pd.Series(y), errors="coerce").isna().to_numpy()
        wrong = y[is_word] if is_word.any() else y
    elif family == "gaussian":
        y = y.astype(float)
        wrong = y[~np.isfinite(y)]
    else:
        y = y.astype(float)
        wrong = y[~(_is_count(y) & (y <= (1 if binary else np.inf)))]
    if len(wrong):
        rule, advice = "a count (0, 1, 2, ...)", "For a measurement, use smf.mixedlm."
        if binary:
            rule = "0 or 1"
            advice = (
                "Recode it so that 1 is the event. For cases out of n give `trials`, for a count "
                'use family="poisson", and for a measurement smf.mixedlm.'
            )
        elif family == "gaussian" and y.dtype.kind == "f":
            rule, advice = "a finite number", "The logarithm of 0 or less is not. Check those rows."
        elif family == "gaussian":
            rule, advice = "a number", "Correct those rows, and convert it with pd.to_numeric."
        raise ValueError(
            f"The outcome {name} must be {rule}, but it holds {_list_values(wrong)}. {advice}"
        )
    sizes = _checked_sizes(design, y, whole=family == "binomial")
    if not y.any() or (family == "binomial" and np.array_equal(y, sizes)):
        value = design.size_column if y.any() and not binary else f"{y[0]:g}"
        raise ValueError(
            f"The outcome {name} is {value} in every row, so there is nothing to model. "
            "Check how it was coded, and which rows were kept."
        )
    return y, sizes


def _checked_sizes(design: Design, y: np.ndarray, whole: bool) -> np.ndarray:
    if design.size_column is None:
        return np.ones(len(y))
    wrong = sizes = design.sizes
    if sizes.dtype.kind == "m":
        raise ValueError(
            f"{design.size_column} holds differences between dates. Convert it to a number, "
            "as .dt.days / 365.25 does for years."
        )
    if sizes.dtype.kind in "iuf":
        sizes = sizes.astype(float)
        wrong = sizes[~((sizes > 0) & (_is_count(sizes) if whole else np.isfinite(sizes)))]
    if len(wrong):
        raise ValueError(
            f"{design.size_column} must be a {'whole ' * whole}number above 0, but it holds "
            f"{_list_values(wrong)}. Correct those rows, or remove them if nobody was observed."
        )
    if whole and np.any(y > sizes):
        row = np.argmax(y > sizes)
        raise ValueError(
            f"Row {design.index[row]} has {y[row]:g} {design.outcome} out of {sizes[row]:g} "
            f"{design.size_column}. `trials` must count everybody, with the event or without."
        )
    return sizes


def _is_count(values: np.ndarray) -> np.ndarray:
    return np.isfinite(values) & (values >= 0) & (values == np.floor(values))


def _list_values(values: np.ndarray) -> str:
    return list_some(f"{v:g}" if isinstance(v, float) else repr(v) for v in pd.unique(values)[:13])
