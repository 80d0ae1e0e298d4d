"""See that a formula allows for time, so that a trend cannot pass for an effect."""

import ast
from collections.abc import Callable

import numpy as np
import pandas as pd

from depdata.stats.design import FormulaTerm
from depdata.stats.formula import columns_named, parse

MOST_PERIODS = 60
STAGGERED = 0.2  # of an exposure's variance within clusters, that goes with time beyond its markers


def columns_that_mark_time(
    formula: str, rows: pd.DataFrame, time: str, clusters: np.ndarray
) -> list[str]:
    """Predictors that stand in for a time which the formula lacks, as `after` in `arm * after`.

    If there are none, the time can enter as a category. A ValueError says why neither will do.
    """
    visits, labels = pd.factorize(rows[time])
    if len(labels) > MOST_PERIODS:
        raise ValueError(
            f"{time} has {len(labels)} different values, too many to enter as a category. As "
            "the time, give a column that numbers the visits or periods. Or give one of days "
            "since each person began, and put it among the predictors as a number."
        )
    terms = [list(columns_named(term, rows)) for term in parse(formula).terms]
    codes = {name: pd.factorize(rows[name])[0] for term in terms for name in term}
    first_alike = np.unique(visits, return_index=True)[1][visits]
    following = [n for n, c in codes.items() if c.any() and np.array_equal(c, c[first_alike])]
    markers = [name for name in following if [name] in terms]  # the others repeat no category
    for name in markers:
        if not any(name in term and len(term) > 1 for term in terms):
            raise ValueError(
                f"{name} follows from {time}, so their effects cannot be told apart. If "
                f"{name} only marks time, give it as the time, or put {time} in the "
                "formula in its place. If it is an intervention that began everywhere at "
                "once, its effect includes any change over time."
            )
    stand_ins = [codes[name] for name in markers]
    for name, x in codes.items():
        if not markers or name in markers or x.max() != 1:
            continue
        # A person's own covariate, such as a drug that they start sooner or later, is left be.
        cells = pd.Series(x).groupby([clusters, visits])
        is_by_cluster = cells.ngroups < len(x) / 3 and cells.nunique().max() == 1
        is_modified = any(name in term and {*term} & {*markers} for term in terms)
        if (is_by_cluster or is_modified) and _is_staggered(x, clusters, visits, stand_ins):
            raise ValueError(
                f"{name} changes with {time}, so each {time} needs an effect of its own. But "
                f"{markers[0]} follows from {time}, and would take their place. Leave "
                f"{markers[0]} out. To see whether it changes the effect, make one column with a "
                f"category for the unexposed, and one for the exposed in each {markers[0]}."
            )
    return markers


def _is_staggered(
    exposed: np.ndarray, clusters: np.ndarray, visits: np.ndarray, markers: list[np.ndarray]
) -> bool:
    """Whether clusters take up an exposure in turn, as in a stepped wedge."""
    x = exposed - pd.Series(exposed).groupby(clusters).transform("mean")
    beyond = x.groupby(visits).transform("mean") - x.groupby(markers).transform("mean")
    return beyond.var() > STAGGERED * x.var() > 0


def require_times_own_effect(
    terms: list[FormulaTerm],
    rows: pd.DataFrame,
    involves_time: Callable[[list[str]], bool],
    time: str | None,
) -> None:
    """With `arm:visit` alone, and arm as 0 or 1, a change in both arms passes for an effect."""

    def is_scaled(term: FormulaTerm) -> bool:
        numbers = (code for code, categories in term.factors.items() if categories is None)
        pieces = (piece for code in numbers for piece in _multiplied(code))
        named = (list(columns_named([piece], rows)) for piece in pieces)
        return any(names and not involves_time(names) for names in named)

    timed = [term for term in terms if involves_time(term.columns)]
    if timed and all(map(is_scaled, timed)):
        raise ValueError(
            f"The formula has {time} only in an interaction, so a change over time that "
            f"everyone shares would pass for an effect. Add {time} by itself too."
        )


def _multiplied(code: str) -> list[str]:
    """The two sides of `I(arm * visit)`, or else the code whole."""
    match ast.parse(code, mode="eval").body:
        case ast.Call(ast.Name("I"), [ast.BinOp(left, ast.Mult(), right)]):
            return [ast.unparse(left), ast.unparse(right)]
    return [code]
