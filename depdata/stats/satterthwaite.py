"""t tests for a linear mixed model, in place of statsmodels' z tests."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtr

from depdata.stats.optimum import optimum, require_mixedlm


def satterthwaite(fit: Any) -> pd.DataFrame:
    """Test each coefficient of a linear mixed model with Satterthwaite's degrees of freedom.

    The table is that of R's lmerTest. Its standard errors take the variances as known, so they
    can differ a little from `fit.bse`.

    Args:
        fit: A MixedLM fit with a random intercept and any random slopes, by REML or ML.

    Returns:
        A DataFrame by term with `estimate`, `se`, `df`, `t` and `p`.

    Example:
        >>> import depdata
        >>> import statsmodels.formula.api as smf
        >>> model = smf.mixedlm("sbp ~ age", depdata.load_clinics(), groups="clinic_id")
        >>> depdata.satterthwaite(model.fit(method=["bfgs", "powell"]))["df"].round().to_dict()
        {'Intercept': 176.0, 'age': 939.0}
    """
    require_mixedlm(fit, "satterthwaite")
    best = optimum(fit)
    names = fit.model.exog_names[: len(best.df)]
    return t_table(names, best.estimates, best.errors, best.df)


def t_table(
    names: list[str], estimates: np.ndarray, errors: np.ndarray, df: np.ndarray
) -> pd.DataFrame:
    """Two-sided t tests, in the table that `satterthwaite` and `robust` share."""
    t = estimates / errors
    values = np.column_stack([estimates, errors, df, t, 2 * stdtr(df, -np.abs(t))])
    return pd.DataFrame(values, names, ["estimate", "se", "df", "t", "p"])
