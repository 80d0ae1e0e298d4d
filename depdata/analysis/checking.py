"""What the checks of a study share."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from depdata.analysis.study import Study
from depdata.stats.marginal_model import MarginalFit, whitened
from depdata.stats.robust import hotelling_test
from depdata.stats.sandwich import Sandwich
from depdata.stats.whitening import PREDICTORS, RESIDUALS, WorkingFit

MUCH_MISSING = 0.05


class Check(NamedTuple):
    """`advice` is shown only if the check did not pass."""

    name: str
    passed: bool
    finding: str
    advice: str


def try_additions(
    study: Study, fit: MarginalFit, additions: list[np.ndarray]
) -> tuple[np.ndarray, np.ndarray] | None:
    """Add sets of predictors to the fit, all at once and by one scoring step.

    The result is a p-value for each set, with Bonferroni's correction, and all the coefficients.
    It is None if the predictors are in the model already, or the clusters are too few.
    """
    columns = whitened(fit.columns(np.hstack(additions)), fit.parts)
    x = columns[:, PREDICTORS]
    if not (scale := np.linalg.norm(x, axis=0)).all():
        return None
    params = np.linalg.lstsq(x / scale, columns[:, RESIDUALS], rcond=None)[0] / scale
    columns[:, RESIDUALS] -= x @ params
    params[: len(fit.params)] += fit.params.to_numpy()
    edges = np.cumsum([len(fit.params), *(added.shape[1] for added in additions)])
    try:
        wider = Sandwich(
            WorkingFit.from_columns([""] * len(params), params, columns), study.clusters
        )
        p = [hotelling_test(wider, list(range(*ends)))["p"] for ends in pairwise(edges)]
    except ValueError:
        return None
    return np.array(p) * len(p), params
