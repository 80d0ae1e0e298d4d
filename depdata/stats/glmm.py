"""Fit a logistic or Poisson model with a random intercept."""

import warnings
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
import patsy

from depdata.stats.design import Design
from depdata.stats.estimable import orthonormal_basis, refuse_separation, require_clusters
from depdata.stats.families import FAMILIES, Family
from depdata.stats.formula import list_some
from depdata.stats.glmm_result import GLMMResult
from depdata.stats.newton import SINGULAR, Peak, maximise
from depdata.stats.quadrature import Likelihood

MAX_NODES = 100
VAST_VARIANCE = 1e6  # of a fitted log-odds or log mean
EXTREME_SD = 10  # on the log-odds scale; most clusters then have a risk of almost 0 or 1


def glmm(
    formula: str, data: pd.DataFrame, groups: Any, family: str = "binomial", nagq: int = 1
) -> GLMMResult:
    """Fit a random-intercept model by maximum likelihood, as R's `glmer` does.

    formula: the outcome and the fixed effects, as in statsmodels: "referred ~ age + smoker".
    groups: the name of the column that says which cluster a row is in, or one label a row.
    family: "binomial" for a 0/1 outcome, or "poisson" for a count.
    nagq: the number of adaptive quadrature nodes, up to 100. One is the Laplace approximation.

    Rows with a missing value are dropped, with a warning that counts them. Data that cannot give
    a sound estimate raise ValueError.
    """
    distribution = FAMILIES.get(str(family).lower())
    if distribution is None:
        raise ValueError(
            'family must be the text "binomial" (a 0/1 outcome) or "poisson" (a count). '
            "For a continuous outcome, use smf.mixedlm."
        )
    if not isinstance(nagq, Integral) or not 1 <= nagq <= MAX_NODES:
        raise ValueError(f"nagq must be a whole number from 1 to {MAX_NODES}, not {nagq!r}.")
    design = Design(formula, data, groups, patsy.EvalEnvironment.capture(1))
    if design.n_dropped:
        warnings.warn(
            f"Dropped {design.n_dropped} of {len(data)} rows for missing values "
            f"({design.describe_missing()}).",
            stacklevel=2,
        )
    y = _outcome(design, distribution)
    require_clusters(len(design.labels))
    basis = orthonormal_basis(design.x, design.names)
    if distribution.name == "binomial":
        _require_variation_within(y, design)

    loglik = Likelihood(y, design.x, basis, design.clusters, distribution, nagq)
    peak = maximise(loglik, _start(y, design, basis, distribution))
    covariance = _covariance(peak, y, design, basis, distribution)

    sd = peak.point[-1] if abs(peak.point[-1]) >= SINGULAR else 0.0
    if distribution.name == "binomial" and abs(sd) > EXTREME_SD:
        warnings.warn(
            f"The standard deviation between clusters is {abs(sd):.3g} on the log-odds scale, "
            "which is close to separation by cluster. Trust the estimates only if they stay "
            "the same with a larger nagq, or use GEE.",
            stacklevel=2,
        )
    return GLMMResult(
        design,
        distribution,
        nagq,
        coefficients=basis @ peak.point[:-1],
        covariance=basis @ covariance @ basis.T,
        group_var=float(sd**2),
        effects=sd * loglik.modes(),
        llf=float(peak.surface.value + distribution.constant(y)),
    )


def _start(y: np.ndarray, design: Design, basis: np.ndarray, family: Family) -> np.ndarray:
    """Rough coefficients, then the SD that the scatter of the clusters around them suggests."""
    coefficients = family.rough_eta(y) @ design.x @ basis / len(y)
    mean = family.mean(design.x @ (basis @ coefficients))
    residual = np.bincount(design.clusters, y - mean)
    weight = np.bincount(design.clusters, family.variance(mean))
    variance = np.sum(residual**2 - weight) / np.sum(weight**2)
    return np.append(coefficients, np.sqrt(np.clip(variance, 0.1, 4)))


def _covariance(
    peak: Peak, y: np.ndarray, design: Design, basis: np.ndarray, family: Family
) -> np.ndarray:
    """The covariance of the coefficients in `basis`, unless the climb found no real peak."""
    if peak.converged:
        covariance = np.linalg.inv(-peak.surface.hessian)[:-1, :-1]
        # On its way to infinity, a coefficient leaves the likelihood flat.
        if np.abs(covariance).max() < VAST_VARIANCE:
            return covariance
    refuse_separation(y, design.x, design.names, family.largest)
    if peak.converged:  # one extreme value flattens it too, but the other rows are still sound
        x = design.x @ basis
        if np.quantile(np.sum(x @ covariance * x, axis=1), 0.9) < VAST_VARIANCE:
            return covariance
    raise ValueError(
        "The fit did not converge, so there are no estimates to report. The predictors and "
        "clusters together may predict the outcome almost perfectly. Try fewer predictors or "
        "a larger nagq, and look for extreme values."
    )


def _outcome(design: Design, family: Family) -> np.ndarray:
    y, name = design.y, design.outcome
    if y.shape != design.clusters.shape:
        raise ValueError(f"The outcome {name} must be one number for each row.")
    if y.dtype.kind in "biuf":
        y = y.astype(float)
        wrong = y[~(np.isfinite(y) & (y >= 0) & (y <= family.largest) & (y == np.floor(y)))]
    else:
        wrong = y
    if len(wrong):
        found = list_some(f"{v:g}" if isinstance(v, float) else repr(v) for v in pd.unique(wrong))
        if family.name == "binomial":
            raise ValueError(
                f"The outcome {name} must be 0 or 1, but it holds {found}. Recode it so that 1 is "
                'the event. For a count use family="poisson", and for a measurement smf.mixedlm.'
            )
        raise ValueError(
            f"The outcome {name} must be a count (0, 1, 2, ...), but it holds {found}. "
            "For a measurement, use smf.mixedlm."
        )
    if y.min() == y.max() and y[0] in (0, family.largest):
        raise ValueError(
            f"The outcome {name} is {y[0]:g} in every row, so there is nothing to model. "
            "Check how it was coded, and which rows were kept."
        )
    return y


def _require_variation_within(y: np.ndarray, design: Design) -> None:
    sizes = np.bincount(design.clusters)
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
