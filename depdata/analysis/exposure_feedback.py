"""The check for a predictor that goes with the outcome at other visits.

A working covariance compares each outcome with the predictors at every visit, so such a link biases
it. Independence is free of that bias but more open to confounding, so neither is safe to choose.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import special

from depdata.analysis.checking import Check
from depdata.analysis.study import Study
from depdata.stats.marginal_model import MarginalFit
from depdata.stats.whitening import ONES, PREDICTORS, RESIDUALS, cluster_totals

FEEDBACK_P = 0.005


def feedback_check(study: Study, ordinary: MarginalFit, names: list[str]) -> Iterator[Check]:
    """A failed check if, within units, a predictor follows the last outcome or acts on the next."""
    if not (study.schedule and study.schedule.is_repeated):
        return
    units, (visits, times) = study.schedule.units, pd.factorize(study.times, sort=True)
    pairs, occasions = np.unique(units * len(times) + visits, return_inverse=True)
    who, rows = pairs // len(times), np.bincount(occasions)[:, None]
    timed = [k for t in study.terms if study.involves_time(t.columns) for k in t.coefficients]
    x = cluster_totals(study.design.x, occasions) / rows
    within = x - pd.DataFrame(x).groupby(who).transform("mean").to_numpy()
    changes = _unexplained(within, within[:, timed])
    varying = np.flatnonzero(changes.var(axis=0) > 0.01 * x.var(axis=0) + 1e-20 * x[0] ** 2)
    if not len(varying):
        return

    # With each unit's mean taken out, a confounder that is constant for it cannot pass for this.
    by_unit = pd.DataFrame(changes[:, varying]).groupby(who)
    neighbours = np.hstack([by_unit.shift(steps, fill_value=0) for steps in (-1, 1)])
    columns = ordinary.columns(neighbours[occasions])
    totals = cluster_totals(columns * columns[:, [ONES]], units)
    columns -= columns[:, [ONES]] * (totals / totals[:, [ONES]])[units]
    p = _score_tests(study, columns)
    if len(p) * p.min() > FEEDBACK_P:
        return
    acts_later, place = divmod(int(p.argmin()), len(varying))
    link = "act on the next" if acts_later else "follow the previous"
    remedy = "Add its previous value as a predictor."
    if not acts_later:
        remedy = (
            "Report the ordinary regression, with depdata.robust, beside this one. It is free of "
            "that bias, but more open to confounding. Adding cluster means is no cure."
        )
    finding = f"{names[varying[place]]} seems to {link} outcome."
    yield Check("Feedback over time", False, finding, f"That biases its estimate. {remedy}")


def _score_tests(study: Study, columns: np.ndarray) -> np.ndarray:
    """A p-value for each predictor that was added to the model's, allowing for the clusters."""
    own, added = np.hsplit(columns[:, PREDICTORS], [len(study.design.names)])
    left = _unexplained(np.c_[added, columns[:, RESIDUALS]], own)
    scores = cluster_totals(left[:, :-1] * left[:, -1:], study.clusters)
    is_new = left[:, :-1].var(axis=0) > 1e-12 * added.var(axis=0)
    df = len(scores) - 1
    t = np.abs(scores.mean(axis=0)) * df**0.5 / np.maximum(scores.std(axis=0), 1e-300)
    return np.where(is_new, 2 * special.stdtr(df, -t), 1)


def _unexplained(y: np.ndarray, x: np.ndarray) -> np.ndarray:
    x = x / np.maximum(np.linalg.norm(x, axis=0), 1e-300)
    return y - x @ np.linalg.lstsq(x, y, rcond=1e-9)[0]
