"""Cluster-robust tests and intervals that stay honest with few clusters."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from depdata.stats.arguments import list_some, require_probability
from depdata.stats.estimable import require_clusters
from depdata.stats.sandwich import Sandwich
from depdata.stats.satterthwaite import t_table
from depdata.stats.working import refuse_infinite_estimates, row_clusters, working_fit


def robust(
    fit: Any, groups: Any = None, *, calibrate: bool = False, drop_out: bool = False
) -> pd.DataFrame:
    """Test each coefficient with the bias-reduced sandwich (CR2) and a t distribution.

    The standard errors stay valid when the fit's own account of the clustering is wrong. The
    degrees of freedom are Bell and McCaffrey's, as in R's clubSandwich and estimatr.

    Args:
        fit: A least squares, GLM, Logit, Poisson, GEE or MixedLM fit from statsmodels, or a
            `glmm` or `marginal` fit.
        groups: A column's name, or one label a row. Give it when the fit has no clusters, or to
            rest the tests on larger ones. Rows that the fit dropped are left out.
        calibrate: Whether to refine the correction, as `analyse` does. It then allows for
            correlation left in the residuals, which matters when clusters differ in size, and
            stops an interval with under 4 degrees of freedom from being needlessly wide.
        drop_out: For a mixed or `marginal` fit, whether to allow for its covariance being an
            estimate. That matters when earlier outcomes decide who drops out.

    Returns:
        A DataFrame by term with `estimate`, `se`, `df`, `t` and `p`, on the model's own scale.
        A term that rests on one cluster, such as a cluster's fixed effect, has only an estimate.
        One that is exactly 0 in every cluster has an `se` of 0 and a `p` of 1.

    Example:
        >>> import depdata
        >>> import statsmodels.formula.api as smf
        >>> fit = smf.ols("sbp ~ age + clinic_urban", depdata.load_clinics()).fit()
        >>> depdata.robust(fit, "clinic_id")[["estimate", "se", "df"]].round(2)
                               estimate    se     df
        Intercept                103.79  1.84  23.13
        clinic_urban[T.urban]      2.06  1.73  19.53
        age                        0.42  0.02  24.65
    """
    return sandwich_table(_sandwich_of(fit, groups, drop_out), calibrate)


def joint_test(fit: Any, terms: str | Sequence[str], groups: Any = None) -> pd.Series:
    """Test that several coefficients are all zero, with the bias-reduced sandwich.

    This is the approximate Hotelling test that R's clubSandwich calls HTZ.

    Args:
        fit, groups: As for `robust`.
        terms: A term of the formula, such as "C(period)", or a list of terms or coefficients.

    Returns:
        A Series with `F`, `df_num`, `df_denom` and `p`.

    Example:
        >>> import depdata
        >>> import statsmodels.formula.api as smf
        >>> fit = smf.ols("sbp ~ age + smoker", depdata.load_clinics()).fit()
        >>> depdata.joint_test(fit, ["age", "smoker"], "clinic_id").round(1).to_dict()
        {'F': 186.7, 'df_num': 2.0, 'df_denom': 25.2, 'p': 0.0}
    """
    sandwich = _sandwich_of(fit, groups)
    names = sandwich.fit.names
    chosen: set[int] = set()
    for term in [terms] if isinstance(terms, str) else terms:
        found = [k for k, name in enumerate(names) if _is_of_term(name, term)]
        if not found:
            raise ValueError(f'The model has no term "{term}". It has {list_some(names)}.')
        chosen.update(found)
    if not chosen:
        raise ValueError(f"Name at least one term to test. The model has {list_some(names)}.")
    return hotelling_test(sandwich, sorted(chosen))


def intervals(table: pd.DataFrame, alpha: float = 0.05, ratios: bool = False) -> pd.DataFrame:
    """Turn the table from `robust` or `satterthwaite` into t confidence intervals.

    Args:
        table: A DataFrame by term with `estimate`, `se`, `df` and `p`.
        alpha: 0.05 gives 95% intervals.
        ratios: Whether to exponentiate, which gives odds, risk or rate ratios.

    Returns:
        A DataFrame by term with `estimate`, `low`, `high` and `p`.

    Example:
        >>> import depdata
        >>> fit = depdata.glmm("referred ~ smoker", depdata.load_clinics(), "clinic_id")
        >>> depdata.intervals(depdata.robust(fit), ratios=True).round(2)
                       estimate   low  high    p
        Intercept          0.28  0.20  0.38  0.0
        smoker[T.Yes]      1.95  1.34  2.85  0.0
    """
    if not isinstance(table, pd.DataFrame) or not {"estimate", "se", "df", "p"} <= set(table):
        raise TypeError("intervals needs the table from depdata.robust or depdata.satterthwaite.")
    require_probability("alpha", alpha)
    estimate, se, df, p = (table[name].to_numpy() for name in ("estimate", "se", "df", "p"))
    margin = -special.stdtrit(df, alpha / 2) * se
    limits = np.array([estimate, estimate - margin, estimate + margin])
    with np.errstate(over="ignore"):
        values = np.column_stack([*(np.exp(limits) if ratios else limits), p])
    return pd.DataFrame(values, table.index, ["estimate", "low", "high", "p"])


def _sandwich_of(fit: Any, groups: Any, drop_out: bool = False) -> Sandwich:
    working = working_fit(fit, drop_out)
    clusters = row_clusters(fit, groups)
    require_clusters(clusters.max() + 1)
    sandwich = Sandwich(working, clusters)
    # A cluster with no events has an infinite fixed effect, which harms no other term.
    squares = np.sum(working.x**2, axis=0)
    inflation = np.sum(sandwich.contrasts**2, axis=1) * squares
    if any(map(sandwich.is_estimable, sandwich.contrasts[(squares < 1e-4) | (inflation > 1e6)])):
        refuse_infinite_estimates(fit)
    return sandwich


def sandwich_table(sandwich: Sandwich, calibrate: bool) -> pd.DataFrame:
    """The table that `robust` returns."""
    factors, df = np.full((2, len(sandwich.contrasts)), np.nan)
    for k, contrast in enumerate(sandwich.contrasts):
        if sandwich.is_estimable(contrast):
            both = sandwich.calibrated(contrast) if calibrate else (1, sandwich.df(contrast))
            factors[k], df[k] = both
    params, variances = sandwich.fit.params, sandwich.covariance.diagonal()
    is_zero = params**2 + variances < 2 * sandwich.rounding.diagonal()
    errors = np.sqrt(factors * variances)
    table = t_table(sandwich.fit.names, np.where(is_zero, 0, params), errors, df)
    return table.assign(se=errors * ~is_zero) if is_zero.any() else table


def hotelling_test(sandwich: Sandwich, chosen: list[int]) -> pd.Series:
    """The result of `joint_test`, for the coefficients at these positions."""
    count, contrasts = len(chosen), sandwich.contrasts[chosen]
    estimable = all(map(sandwich.is_estimable, contrasts))
    wishart_df = sandwich.joint_df(contrasts) if estimable else 0
    df = wishart_df - count + 1
    if df <= 0:
        raise ValueError(
            f"Too few clusters inform these {count} coefficients to test them together. "
            "Test fewer, or merge categories."
        )
    estimates, covariance = sandwich.fit.params[chosen], sandwich.covariance[np.ix_(chosen, chosen)]
    f = estimates @ np.linalg.solve(covariance, estimates) * df / (wishart_df * count)
    return pd.Series({"F": f, "df_num": count, "df_denom": df, "p": special.fdtrc(count, df, f)})


def _is_of_term(coefficient: str, term: str) -> bool:
    """Whether `arm[T.b]:time` is the coefficient named, or belongs to the term `time:arm`."""

    def factors(name: str) -> list[str]:
        return sorted(name.replace(" ", "").split(":"))

    bare = re.sub(r"\[.*?\](?=:|$)", "", coefficient)
    return factors(term) in (factors(coefficient), factors(bare))
