"""t tests for a linear mixed model, in place of statsmodels' z tests."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtr

from depdata.stats.optimum import is_mixedlm, optimum


def satterthwaite(fit: Any) -> pd.DataFrame:
    """lmerTest's table for a MixedLM fit: estimate, se, df, t and p, by term.

    The fit may have a random intercept and random slopes, by REML or ML. The standard errors are
    lme4's, which take the variances as known, so they can differ a little from `fit.bse`.
    """
    if not is_mixedlm(fit):
        raise TypeError(
            "satterthwaite needs a fitted linear mixed model, the result of "
            f"smf.mixedlm(...).fit(...). It was given a {type(fit).__name__}."
        )
    best = optimum(fit)
    t = best.estimates / best.errors
    columns = {
        "estimate": best.estimates,
        "se": best.errors,
        "df": best.df,
        "t": t,
        "p": 2 * stdtr(best.df, -np.abs(t)),
    }
    return pd.DataFrame(columns, index=fit.model.exog_names[: len(t)])
