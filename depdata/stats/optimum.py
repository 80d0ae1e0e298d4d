"""Find the exact optimum of a statsmodels MixedLM fit, or refuse the fit and say how to refit."""

import copy
import warnings
from typing import Any

import numpy as np
import pandas as pd

from depdata.stats.estimable import orthonormal_basis, require_clusters
from depdata.stats.lmm import LinearMixedModel, Optimum

# Shortfalls in log-likelihood, worth 0.05 and 0.2 of a standard error.
NEGLIGIBLE = 0.00125
NOTICEABLE = 0.02


def is_mixedlm(fit: Any) -> bool:
    """Whether this is a fitted MixedLM, told without the slow import of statsmodels."""
    return hasattr(fit, "cov_re_unscaled")


def require_mixedlm(fit: Any, function: str) -> None:
    """Refuse anything but a fitted MixedLM, in the name of the function that needs one."""
    if not is_mixedlm(fit):
        raise TypeError(
            f"{function} needs a fitted linear mixed model, the result of "
            f"smf.mixedlm(...).fit(...). It was given a {type(fit).__name__}."
        )


def refuse_penalised(fit: Any) -> None:
    """Refuse a constrained or penalised fit. Each of statsmodels' models marks one differently."""
    model = getattr(fit, "model", None)
    names = "constraints", "regularized", "cov_pen", "freepat"
    options = [getattr(fit, name, None) for name in names]
    options += [getattr(model, name, None) for name in ("constraint", "fe_pen")]
    if (
        any(option is not None for option in options)
        or type(fit).__name__.startswith(("Regularized", "L1"))
        or (is_mixedlm(fit) and not hasattr(fit, "freepat"))  # fit_regularized sets none
    ):
        raise ValueError(
            "Constrained and penalised fits are not supported. Refit with plain .fit(), and "
            "without free, cov_pen, fe_pen or a constraint. To fix a coefficient, use an offset."
        )


def optimum(fit: Any) -> Optimum:
    """The exact optimum of the model that `fit` came from.

    A fit that stopped short is refused if the course's way of fitting does better. That way can
    stop short too, mostly with random slopes, and then gets a warning if it is far enough to show.
    """
    _require_supported(fit)
    given = fit.model
    # These name any collinear predictors.
    orthonormal_basis(given.exog, given.exog_names)
    orthonormal_basis(given.exog_re, given.data.exog_re_names)
    clusters = pd.factorize(given.groups)[0]
    model = LinearMixedModel(given.endog, given.exog, given.exog_re, clusters, fit.reml)
    best = model.maximum(model.params_of(fit))
    shortfall = best.loglik.value - model.loglik_of(fit)
    reml = "" if fit.reml else ", reml=False"
    stopped = (
        "This fit has not converged: statsmodels stopped short of the optimum, by "
        f"{shortfall:.2g} in log-likelihood, so its estimates are off."
    )
    if shortfall > NEGLIGIBLE and _gain_from_refit(model, fit) > NEGLIGIBLE:
        raise ValueError(f'{stopped} Refit with\n    .fit(method=["bfgs", "powell"]{reml})')
    if shortfall > NOTICEABLE:
        start = ", ".join(f"{value:.7g}" for value in model.start_params(best.point))
        warnings.warn(
            f"{stopped} The result here is for the optimum. To bring the fit there too, refit "
            f'with\n    .fit(method="nm", start_params=[{start}]{reml})',
            stacklevel=3,
        )
    return model.at_optimum(best)


def _gain_from_refit(model: LinearMixedModel, fit: Any) -> float:
    """A fit does not record its optimiser, so the only way to know is to try the advice."""
    with warnings.catch_warnings(action="ignore"):
        try:
            refit = copy.copy(fit.model).fit(method=["bfgs", "powell"], reml=fit.reml)
        except np.linalg.LinAlgError:
            return 0.0
    return model.loglik_of(refit) - model.loglik_of(fit)


def _require_supported(fit: Any) -> None:
    if fit.k_vc:
        raise ValueError(
            "Variance components (vc_formula) are not supported. Fit one level of clustering, "
            "with a random intercept and any random slopes in re_formula."
        )
    refuse_penalised(fit)
    require_clusters(fit.model.n_groups)
