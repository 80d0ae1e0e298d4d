"""How much clustering there is, and what it costs."""

import math
from typing import Any

import numpy as np

from depdata.stats.glmm_result import GLMMResult
from depdata.stats.optimum import is_mixedlm, optimum

LOGISTIC_VARIANCE = math.pi**2 / 3


def icc(fit: Any) -> float:
    """Find the proportion of the unexplained variance that lies between clusters.

    Args:
        fit: A random-intercept MixedLM fit, or a logistic `glmm`. For the second the ICC is on
            the latent scale, where the variance within clusters is pi^2 / 3.

    Returns:
        The intracluster correlation coefficient, from 0 to 1.

    Example:
        >>> import depdata
        >>> round(depdata.icc(depdata.glmm("referred ~ 1", depdata.load_clinics(), "clinic_id")), 2)
        0.11
    """
    _require_mixed_model(fit, "icc")
    if isinstance(fit, GLMMResult):
        if fit.family != "binomial":
            raise ValueError(
                "A model of counts has no single ICC, because the variance within clusters changes "
                "with the mean. Report fit.group_var instead."
            )
        return fit.group_var / (fit.group_var + LOGISTIC_VARIANCE)
    if fit.k_re > 1 or (fit.k_re == 1 and np.ptp(fit.model.exog_re) > 0):
        raise ValueError(
            "A model with a random slope has no single ICC, because the variance between "
            "clusters changes with the predictor. Refit without re_formula to get one."
        )
    best = optimum(fit)
    return 0.0 if best.singular else best.variance_ratio / (best.variance_ratio + 1)


def is_singular(fit: Any) -> bool:
    """Say whether a mixed model has a variance of 0, or a correlation of -1 or 1.

    The answer is for the exact optimum, which statsmodels approaches but does not reach, and it
    does not depend on the units of the data.

    Args:
        fit: A MixedLM or `glmm` fit.

    Returns:
        True if the fit is singular.

    Example:
        >>> import depdata
        >>> depdata.is_singular(depdata.glmm("referred ~ 1", depdata.load_clinics(), "clinic_id"))
        False
    """
    _require_mixed_model(fit, "is_singular")
    return fit.group_var == 0 if isinstance(fit, GLMMResult) else optimum(fit).singular


def design_effect(icc: Any, mean_size: Any) -> Any:
    """Work out how far clustering inflates the variance of a mean.

    Args:
        icc: The intracluster correlation, as a number, an array or a Series.
        mean_size: The mean number of people in a cluster, likewise.

    Returns:
        1 + (mean_size - 1) * icc.

    Example:
        >>> import depdata
        >>> depdata.design_effect(icc=0.05, mean_size=21)
        2.0
    """
    icc = _numbers(icc, "icc", "from 0 to 1 (5% is 0.05)", 0, 1)
    mean_size = _numbers(mean_size, "mean_size", "of at least 1", 1)
    return 1 + (mean_size - 1) * icc


def effective_sample_size(n: Any, deff: Any) -> Any:
    """Work out how many independent people would give the same precision.

    Args:
        n: The number of people, as a number, an array or a Series.
        deff: The design effect, likewise.

    Returns:
        n / deff.

    Example:
        >>> import depdata
        >>> depdata.effective_sample_size(n=600, deff=2)
        300.0
    """
    n = _numbers(n, "n", "of at least 1", 1)
    return n / _numbers(deff, "deff", "above 0", math.ulp(0))


def _require_mixed_model(fit: Any, function: str) -> None:
    if not (isinstance(fit, GLMMResult) or is_mixedlm(fit)):
        raise TypeError(
            f"{function} needs a fitted mixed model, the result of smf.mixedlm(...).fit(...) or "
            f"depdata.glmm(...). It was given a {type(fit).__name__}."
        )


def _numbers(value: Any, name: str, rule: str, low: float, high: float = math.inf) -> Any:
    """The value once checked. A list becomes an array, and a Series keeps its labels."""
    array = np.asarray(value)
    if array.dtype.kind not in "iuf":
        raise TypeError(f"{name} must be a number {rule}. It is a {type(value).__name__}.")
    wrong = array[~(np.isfinite(array) & (array >= low) & (array <= high))]
    if wrong.size:
        raise ValueError(f"{name} must be a number {rule}, not {wrong[0]:g}.")
    return array if isinstance(value, list | tuple | range) else value
