"""Two-arm cluster trials with a continuous outcome: false positives, power and planning.

Clusters are of equal size. With an odd number of them, one arm has the extra cluster.
"""

import math
from bisect import bisect_left
from numbers import Real

import numpy as np
from scipy import special, stats

MOST = 1_000_000  # of clusters, of people in a cluster, and of studies


def false_positive_rates(
    clusters: int, size: int, icc: float, alpha: float = 0.05, studies: int = 500, seed: int = 0
) -> dict[str, float]:
    """The share of simulated trials with no true effect that each test calls significant.

    `clusters` counts both arms and `size` is the number of people in each cluster. The result has
    two keys: "naive" is a t test on the people, and "cluster_aware" a t test on the cluster means.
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


def trial_power(clusters: int, size: int, icc: float, effect: float, alpha: float = 0.05) -> float:
    """The power of the two-sided t test on cluster means.

    `clusters` counts both arms. `effect` is the difference between the arms divided by the
    outcome's total standard deviation.
    """
    clusters, size = _check_design(clusters, size, icc, alpha)
    if not isinstance(effect, Real) or not abs(effect) <= 10:
        raise ValueError(
            f"effect must be a number from -10 to 10, not {effect!r}. "
            "Divide the difference between the arms by the outcome's standard deviation."
        )
    first_arm = clusters // 2
    variance = (icc + (1 - icc) / size) * (1 / first_arm + 1 / (clusters - first_arm))
    shift = effect / math.sqrt(variance)
    critical = -special.stdtrit(clusters - 2, alpha / 2)
    # statsmodels' TTestIndPower agrees, but gives NaN for some powers near 1, which a search meets.
    return float(stats.nct.sf(critical, clusters - 2, [shift, -shift]).sum())


def clusters_needed(
    size: int, icc: float, effect: float, power: float = 0.8, alpha: float = 0.05
) -> int:
    """The fewest clusters, over two equal arms, at which `trial_power` reaches `power`."""
    _check_probability("power", power, example=0.8)
    totals = range(4, MOST + 1, 2)
    first = bisect_left(totals, power, key=lambda k: trial_power(k, size, icc, effect, alpha))
    if first == len(totals):
        raise ValueError(f"An effect of {effect} needs more than {MOST:,} clusters.")
    return totals[first]


def _check_design(clusters: int, size: int, icc: float, alpha: float) -> tuple[int, int]:
    if not isinstance(icc, Real) or not 0 <= icc <= 1:
        raise ValueError(f"icc must be a number from 0 to 1, such as 0.05, not {icc!r}.")
    _check_probability("alpha", alpha, example=0.05)
    # Two clusters, one an arm, leave nothing from which to judge how much clusters vary.
    return _whole("clusters", clusters, least=3), _whole("size", size, least=1)


def _check_probability(name: str, value: float, example: float) -> None:
    if not isinstance(value, Real) or not 0 < value < 1:
        raise ValueError(f"{name} must lie between 0 and 1, such as {example}, not {value!r}.")


def _whole(name: str, value: float, least: int) -> int:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not is_number or not least <= value <= MOST or value % 1:
        raise ValueError(f"{name} must be a whole number from {least} to {MOST:,}, not {value!r}.")
    return int(value)
