"""Odds ratios from any of the course's three logistic models."""

from typing import Any

import numpy as np
import pandas as pd

from depdata.stats.arguments import require_probability
from depdata.stats.estimable import orthonormal_basis
from depdata.stats.glmm_result import GLMMResult
from depdata.stats.optimum import refuse_penalised
from depdata.stats.working import refuse_infinite_estimates, require_sound_glm

NOT_LOGISTIC = (
    "Only a logistic model has odds ratios. For a GLM or GEE, fit with "
    "family=sm.families.Binomial(). With a log link, np.exp(fit.params) gives rate or risk ratios."
)


def odds_ratios(fit: Any, alpha: float = 0.05) -> pd.DataFrame:
    """Turn a logistic fit into odds ratios, with the fit's own Wald intervals.

    With few clusters, use `depdata.intervals(depdata.robust(fit), ratios=True)`.

    Args:
        fit: A logistic GLM, Logit, GEE or `glmm` fit.
        alpha: 0.05 gives 95% intervals.

    Returns:
        A DataFrame by term with `odds_ratio`, `low`, `high`, `se` (on the log-odds scale) and
        `p`. The Intercept row holds the baseline odds, which is not a ratio.

    Example:
        >>> import depdata
        >>> fit = depdata.glmm("referred ~ smoker", depdata.load_clinics(), "clinic_id")
        >>> depdata.odds_ratios(fit).round(2)
                       odds_ratio   low  high    se    p
        Intercept            0.28  0.21  0.37  0.15  0.0
        smoker[T.Yes]        1.95  1.36  2.81  0.19  0.0
    """
    require_probability("alpha", alpha)
    if isinstance(fit, GLMMResult):
        if fit.family != "binomial":
            raise ValueError(NOT_LOGISTIC)
        terms = fit.params.index
    else:
        _require_sound_logistic(fit)
        terms = fit.model.exog_names
    low, high = np.exp(np.asarray(fit.conf_int(alpha))).T
    columns = {
        "odds_ratio": np.exp(np.asarray(fit.params)),
        "low": low,
        "high": high,
        "se": np.asarray(fit.bse),
        "p": np.asarray(fit.pvalues),
    }
    return pd.DataFrame(columns, index=terms)


def _require_sound_logistic(fit: Any) -> None:
    # Imported here so that a table for `glmm` does not wait for statsmodels.
    from statsmodels.discrete.conditional_models import ConditionalLogit
    from statsmodels.discrete.discrete_model import Logit
    from statsmodels.genmod.families import Binomial, links

    refuse_penalised(fit)
    if not (hasattr(fit, "model") and hasattr(fit, "conf_int")):
        raise TypeError(
            "odds_ratios needs a fitted model, the result of .fit() or of depdata.glmm(...). "
            f"It was given a {type(fit).__name__}."
        )
    model = fit.model
    family = getattr(model, "family", None)
    # Probit and the other links inherit from Logit, so isinstance would let them through.
    logit_link = isinstance(family, Binomial) and type(family.link) is links.Logit
    if isinstance(model, ConditionalLogit):
        raise ValueError(
            "For conditional logistic regression, np.exp(fit.params) gives the odds ratios, and "
            "np.exp(fit.conf_int()) their limits."
        )
    if not (logit_link or isinstance(model, Logit)):
        raise ValueError(NOT_LOGISTIC)
    if model.endog.min() < 0 or model.endog.max() > 1:
        raise ValueError(
            f"The outcome {model.endog_names} must be 0 or 1. Recode it so that 1 is the event, "
            "and refit."
        )
    orthonormal_basis(model.exog, model.exog_names)  # names any collinear predictors
    require_sound_glm(fit)
    if np.abs(model.exog @ np.asarray(fit.params)).max() >= 10:
        refuse_infinite_estimates(fit)
    if not np.isfinite(fit.bse).all():
        raise ValueError("This fit has no standard errors. Refit with fewer predictors.")
