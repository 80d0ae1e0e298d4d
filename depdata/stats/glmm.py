"""Fit a logistic, Poisson or negative binomial model with a random intercept."""

import warnings
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
import patsy

from depdata.stats.design import Design
from depdata.stats.estimable import orthonormal_basis, refuse_separation, require_clusters
from depdata.stats.families import FAMILIES, Family
from depdata.stats.glmm_result import TITLES, GLMMResult
from depdata.stats.newton import SINGULAR, Maximum, maximise
from depdata.stats.outcomes import checked_outcome, size_column
from depdata.stats.quadrature import Likelihood, NegativeBinomialLikelihood

MAX_NODES = 100
VAST_VARIANCE = 1e6  # of a fitted log-odds or log mean
EXTREME_SD = 10  # on the log-odds scale; most clusters then have a risk of almost 0 or 1


def glmm(
    formula: str,
    data: pd.DataFrame,
    groups: Any,
    family: str = "binomial",
    nagq: int = 1,
    exposure: str | None = None,
    trials: str | None = None,
) -> GLMMResult:
    """Fit a random-intercept model by maximum likelihood, as R's `glmer` does.

    Rows with a missing value are dropped, with a warning that counts them. Data that cannot give
    a sound estimate raise ValueError. For crossed effects or random slopes, use Bambi, or lme4 or
    glmmTMB in R.

    Args:
        formula: The outcome and the fixed effects, as in statsmodels: "referred ~ age + smoker".
        data: A DataFrame with one row for each observation.
        groups: The name of the column that says which cluster a row is in, or one label a row.
        family: "binomial" for a 0/1 outcome or cases out of n, "poisson" for a count, or
            "negative_binomial" for a count that varies more than Poisson allows.
        nagq: The number of adaptive quadrature nodes, up to 100. One is Laplace's approximation.
        exposure: For a count, the name of the column of person-time.
        trials: For cases out of n, the name of the column that holds n.

    Returns:
        A result that reads like statsmodels': `params`, `bse`, `pvalues`, `conf_int()`,
        `summary()`, `predict()`, `llf`, `random_effects`, and also `group_var` and `alpha`.

    Example:
        >>> import depdata
        >>> fit = depdata.glmm("referred ~ age", depdata.load_clinics(), "clinic_id")
        >>> fit.params.round(3).to_dict()
        {'Intercept': -3.069, 'age': 0.035}
    """
    family = str(family).lower()
    if family not in TITLES:
        raise ValueError(
            'family must be the text "binomial" (a 0/1 outcome), or "poisson" or '
            '"negative_binomial" (a count). For a continuous outcome, use smf.mixedlm.'
        )
    if not isinstance(nagq, Integral) or not 1 <= nagq <= MAX_NODES:
        raise ValueError(f"nagq must be a whole number from 1 to {MAX_NODES}, not {nagq!r}.")
    scope = patsy.EvalEnvironment.capture(1)
    design = Design(formula, data, groups, scope, size_column(family, exposure, trials))
    design.warn_of_dropped_rows()
    fit = fit_glmm(design, family, nagq)
    if family == "binomial" and fit.group_var > EXTREME_SD**2:
        warnings.warn(
            f"The standard deviation between clusters is {fit.group_var**0.5:.3g} on the log-odds "
            "scale, which is close to separation by cluster. Trust the estimates only if they "
            "stay the same with a larger nagq, or use GEE.",
            stacklevel=2,
        )
    return fit


def fit_glmm(design: Design, family: str, nagq: int) -> GLMMResult:
    """Fit the model to rows that are already coded."""
    y, sizes = checked_outcome(design, family)
    require_clusters(len(design.labels))
    basis = orthonormal_basis(design.x, design.names)
    if family == "binomial":
        _require_variation_within(y, sizes, design)
    distribution = FAMILIES[family]

    arrays = y, sizes, design.x, basis, design.clusters
    loglik = Likelihood(*arrays, distribution, nagq)
    best = maximise(loglik, _start(y, sizes, design, basis, distribution))
    _require_maximum(best, y, design, basis, largest=sizes if family == "binomial" else np.inf)
    llf, alpha = best.loglik.value + distribution.constant(y, sizes), 0.0
    if family == "negative_binomial":
        wider = NegativeBinomialLikelihood(*arrays, FAMILIES["binomial"], nagq)
        # If a little extra variance does not help, alpha is 0 and the Poisson fit stands.
        if wider.at(best.point, np.log(0.001 / max(y.mean(), 1))).value > llf:
            loglik, best = wider, maximise(wider, np.append(best.point, -1.0))
            _require_maximum(best, y, design, basis, largest=np.inf)
            llf, alpha = best.loglik.value, np.exp(best.point[-1])

    count = len(basis)
    sd = best.point[count] if abs(best.point[count]) >= SINGULAR else 0.0
    covariance = np.linalg.inv(-best.loglik.hessian)
    return GLMMResult(
        design,
        family,
        nagq,
        params=pd.Series(basis @ best.point[:count], design.names),
        group_var=float(sd**2),
        alpha=float(alpha),
        llf=float(llf),
        _covariance=basis @ covariance[:count, :count] @ basis.T,
        _influence=loglik.scores() @ covariance[: count + 1, :count] @ basis.T,
        _effects=sd * loglik.modes(),
    )


def _start(
    y: np.ndarray, sizes: np.ndarray, design: Design, basis: np.ndarray, family: Family
) -> np.ndarray:
    """Rough coefficients, then the SD that the scatter of the clusters around them suggests."""
    x, clusters = design.x, design.clusters
    coefficients = family.rough_eta(y, sizes) @ x @ basis / len(y)
    mean = family.mean(x @ (basis @ coefficients))
    residual = np.bincount(clusters, y - sizes * mean)
    weight = np.bincount(clusters, sizes * family.variance(mean))
    variance = np.sum(residual**2 - weight) / np.sum(weight**2)
    return np.append(coefficients, np.sqrt(np.clip(variance, 0.1, 4)))


def _require_maximum(
    best: Maximum, y: np.ndarray, design: Design, basis: np.ndarray, largest: Any
) -> None:
    if best.converged:
        covariance = np.linalg.inv(-best.loglik.hessian)[: len(basis), : len(basis)]
        # On its way to infinity, a coefficient leaves the likelihood flat.
        if np.abs(covariance).max() < VAST_VARIANCE:
            return
    refuse_separation(y, design.x, design.names, largest)
    if best.converged:  # one extreme value flattens it too, but the other rows are still sound
        x = design.x @ basis
        if np.quantile(np.sum(x @ covariance * x, axis=1), 0.9) < VAST_VARIANCE:
            return
    raise ValueError(
        "The fit did not converge, so there are no estimates to report. The predictors and "
        "clusters together may predict the outcome almost perfectly. Try fewer predictors or "
        "a larger nagq, and look for extreme values."
    )


def _require_variation_within(y: np.ndarray, trials: np.ndarray, design: Design) -> None:
    sizes = np.bincount(design.clusters, trials)
    if sizes.max() == 1:
        raise ValueError(
            "Every cluster has only one row, so the variance between clusters cannot be "
            "estimated. Check that `groups` names the cluster and not the row."
        )
    events = np.bincount(design.clusters, y)
    if np.all((events == 0) | (events == sizes)):
        raise ValueError(
            f"Separation by cluster: {design.outcome} never varies within a cluster, so the "
            "variance between clusters would be infinite. Analyse one row for each cluster."
        )
