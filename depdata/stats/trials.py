"""Two-arm cluster trials: false positives, power and planning.

With an odd number of clusters, one arm has the extra one.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
from scipy import special, stats

from depdata.stats.arguments import require_probability

MOST = 1_000_000  # of clusters, of people in a cluster, and of studies


def false_positive_rates(
    clusters: int, size: int, icc: float, alpha: float = 0.05, studies: int = 500, seed: int = 0
) -> dict[str, float]:
    """Simulate cluster trials with no true effect, and count how often each test finds one.

    Args:
        clusters: The number of clusters, in both arms together.
        size: The number of people in each cluster.
        icc: The intracluster correlation of the outcome, which is normal.
        alpha: The level of the tests.
        studies, seed: How many trials to simulate, and from which random seed.

    Returns:
        The proportion significant under two keys: "naive" for a t test on the people, and
        "cluster_aware" for a t test on the cluster means.

    Example:
        >>> import depdata
        >>> rates = depdata.false_positive_rates(clusters=20, size=50, icc=0.05, studies=500_000)
        >>> round(rates["naive"], 2), round(rates["cluster_aware"], 2)
        (0.29, 0.05)
    """
    clusters, size = _check_design(clusters, size, icc, alpha)
    studies = _whole("studies", studies, least=1)
    people = clusters * size
    deff = 1 + (size - 1) * icc

    # Both tests see the data only through three independent sums of squares. Drawing those is
    # exact, and takes the same time however many people a trial has.
    rng = np.random.default_rng(seed)
    between_arms = deff * rng.standard_normal(studies) ** 2
    between_clusters = deff * rng.chisquare(clusters - 2, studies)
    within_clusters = (1 - icc) * rng.chisquare(people - clusters, studies) if size > 1 else 0

    def rate(residual: np.ndarray, df: int) -> float:
        critical = special.stdtrit(df, alpha / 2)
        return float(np.mean(between_arms > critical**2 * residual / df))

    return {
        "naive": rate(between_clusters + within_clusters, people - 2),
        "cluster_aware": rate(between_clusters, clusters - 2),
    }


def predicted_naive_rate(size: int, icc: float, alpha: float = 0.05) -> float:
    """The naive test's false-positive rate in theory, for a trial with many clusters."""
    _, size = _check_design(MOST, size, icc, alpha)
    deff = 1 + (size - 1) * icc
    return float(2 * special.ndtr(special.ndtri(alpha / 2) / math.sqrt(deff)))


def trial_power(
    clusters: int,
    size: float,
    icc: float,
    effect: float | None = None,
    alpha: float = 0.05,
    *,
    sd: float = 1,
    risks: Sequence[float] | None = None,
    cv: float = 0,
) -> float:
    """Work out the power of a two-arm cluster trial, with a two-sided t test.

    Args:
        clusters: The number of clusters, in both arms together.
        size: The mean number of people in a cluster.
        icc: The intracluster correlation, on the outcome's own scale.
        effect: For a continuous outcome, the difference between the arms.
        alpha: The level of the test.
        sd: The outcome's total standard deviation, in the units of `effect`.
        risks: For a binary outcome, in place of `effect`, the risk in each arm: (0.30, 0.20).
        cv: The standard deviation of the cluster sizes over their mean. The power is for an
            analysis that gives every person the same weight.

    Returns:
        The probability of a significant result.

    Example:
        >>> import depdata
        >>> round(depdata.trial_power(30, 25, icc=0.05, effect=5, sd=15, cv=0.5), 2)
        0.79
    """
    _require_range("cv", cv, 0, 2, "Divide the sizes' standard deviation by their mean.")
    is_mean = cv > 0 and isinstance(size, Real) and 1 <= size <= MOST
    clusters, _ = _check_design(clusters, 1 if is_mean else size, icc, alpha)
    first_arm = clusters // 2
    # The design effect of Eldridge, Ashby and Kerry (2006).
    deff = 1 + ((1 + cv**2) * size - 1) * icc
    variance = deff / size * (1 / first_arm + 1 / (clusters - first_arm))
    shift = _standardised(effect, sd, risks) / math.sqrt(variance)
    critical = -special.stdtrit(clusters - 2, alpha / 2)
    # statsmodels' TTestIndPower agrees, but gives NaN for some powers near 1, which a search meets.
    return float(stats.nct.sf(critical, clusters - 2, [shift, -shift]).sum())


def clusters_needed(
    size: float,
    icc: float,
    effect: float | None = None,
    power: float = 0.8,
    alpha: float = 0.05,
    *,
    sd: float = 1,
    risks: Sequence[float] | None = None,
    cv: float = 0,
) -> int:
    """Find the fewest clusters that give a two-arm cluster trial enough power.

    Args:
        size, icc, effect, alpha, sd, risks, cv: As for `trial_power`.
        power: The power that is wanted.

    Returns:
        The number of clusters in both arms together, which is even.

    Example:
        >>> import depdata
        >>> depdata.clusters_needed(40, icc=0.02, risks=(0.30, 0.20), cv=0.6)
        34
    """
    require_probability("power", power, example=0.8)
    totals = range(4, MOST + 1, 2)

    def power_with(clusters: int) -> float:
        return trial_power(clusters, size, icc, effect, alpha, sd=sd, risks=risks, cv=cv)

    first = bisect_left(totals, power, key=power_with)
    if first == len(totals):
        raise ValueError(f"So small an effect needs more than {MOST:,} clusters.")
    return totals[first]


def _standardised(effect: Any, sd: Any, risks: Any) -> float:
    """The difference between the arms, over the outcome's standard deviation."""
    if risks is not None:
        if effect is not None or sd != 1 or np.shape(risks) != (2,):
            raise ValueError(
                "For a binary outcome, give the two arms' risks as in risks=(0.30, 0.20), and "
                "neither effect nor sd."
            )
        first, second = risks
        for risk in risks:
            require_probability("Each of the risks", risk, example=0.3)
        return (second - first) / math.sqrt((first * (1 - first) + second * (1 - second)) / 2)
    if not isinstance(sd, Real) or not 0 < float(sd) < math.inf:
        raise ValueError(f"sd must be a number above 0, not {sd!r}.")
    advice = "Give the outcome's standard deviation as sd or, for a binary outcome, give risks."
    _require_range("effect", effect, -10 * float(sd), 10 * float(sd), advice)
    return float(effect / sd)


def _check_design(clusters: int, size: float, icc: float, alpha: float) -> tuple[int, int]:
    _require_range("icc", icc, 0, 1, "Write 5% as 0.05.")
    require_probability("alpha", alpha)
    # Two clusters, one an arm, leave nothing from which to judge how much clusters vary.
    return _whole("clusters", clusters, least=3), _whole("size", size, least=1)


def _require_range(name: str, value: Any, low: float, high: float, advice: str = "") -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
        raise ValueError(
            f"{name} must be a number from {low:,} to {high:,}, not {value!r}. {advice}"
        )


def _whole(name: str, value: float, least: int) -> int:
    _require_range(name, value, least, MOST)
    if value % 1:
        raise ValueError(f"{name} must be a whole number, not {value!r}.")
    return int(value)
