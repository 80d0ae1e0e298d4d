"""Explorers of cluster trials: how often a test is false, and how many clusters a trial needs."""

from functools import cache
from itertools import product

import numpy as np
from matplotlib.axes import Axes

from depdata import style
from depdata.sliders import Explorer, Slider, explore
from depdata.stats import trials

STUDIES = 500


def false_positives() -> Explorer:
    """Show the naive test beside the cluster-aware one, in 500 trials with no true effect.

    Returns:
        Sliders and a plot, which a notebook shows.

    Example:
        >>> explorer = depdata.explorers.false_positives()
    """
    # Ten dots a column, filled from the left, so that each block also reads as a bar.
    column, row = np.divmod(np.arange(STUDIES), 10)
    x = (column + 0.5) * 10 / STUDIES

    def draw(ax: Axes, clusters: int, size: int, icc: float, alpha: float) -> str:
        """Two blocks of 500 dots, one for each test and a dot for each study. False positives are
        the large dots, and a line marks the rate that theory predicts."""
        rates = trials.false_positive_rates(clusters, size, icc, alpha, STUDIES)
        theory = trials.predicted_naive_rate(size, icc, alpha)
        for name, rate, predicted, colour, bottom in (
            ("Naive test", rates["naive"], theory, style.ORANGE, 16),
            ("Cluster-aware test", rates["cluster_aware"], alpha, style.BLUE, 0),
        ):
            false, y = round(rate * STUDIES), bottom + row
            ax.plot(x[false:], y[false:], "o", color=style.PALE, markersize=1.8)
            ax.plot(x[:false], y[:false], "o", color=colour, markersize=4)
            ax.plot([predicted] * 2, [bottom - 0.7, bottom + 11.3], color=style.INK, linewidth=1.2)
            ax.text(predicted + 0.012, bottom + 10.2, f"theory {predicted:.0%}")
            ax.text(0, bottom + 12.3, f"{name}: {false} of {STUDIES}", weight="bold")
        ax.set(xlim=(0, 1), ylim=(-1.5, 30.5), yticks=[], xlabel="Studies with a false positive")
        ax.xaxis.set_major_formatter("{x:.0%}")
        ax.spines["left"].set_visible(False)
        return (
            f"With no true effect, the naive test is significant in {rates['naive']:.1%} of the "
            f"studies, and theory predicts {theory:.1%}. The cluster-aware test is significant in "
            f"{rates['cluster_aware']:.1%}, and theory predicts {alpha:.0%}."
        )

    return explore(
        draw,
        clusters=Slider("Clusters in all", [6, 10, 20, 40, 100], start=20),
        size=Slider("People per cluster", [5, 10, 20, 50, 200], start=50),
        icc=Slider("ICC", [0, 0.01, 0.05, 0.1, 0.2], start=0.05, format="{:.2f}"),
        alpha=Slider("Alpha", [0.01, 0.05, 0.1], start=0.05, format="{:.2f}"),
    )


def trial_planner() -> Explorer:
    """Show the clusters that a two-arm trial needs, at the 5% level.

    Returns:
        Sliders and a plot, which a notebook shows.

    Example:
        >>> explorer = depdata.explorers.trial_planner()
    """
    totals = np.unique(np.geomspace(2, 125, 30).round().astype(int)) * 2
    ticks = [4, 10, 20, 50, 100, 200]
    sizes, iccs, effects = [10, 30, 60, 120], [0.01, 0.02, 0.05, 0.1], [0.2, 0.3, 0.5]

    @cache
    def curve(size: int, icc: float, effect: float) -> list[float]:
        return [trials.trial_power(total, size, icc, effect) for total in totals]

    for design in product(sizes, [0, *iccs], effects):
        curve(*design)  # now, so that no move of a slider waits for it

    def draw(ax: Axes, size: int, icc: float, effect: float, power: float) -> str:
        """Power rises with the number of clusters. A point marks the fewest clusters that reach
        the target, and a dashed curve shows what a plan that ignores clustering would expect."""
        ax.plot(totals, curve(size, 0, effect), "--", color=style.GREY)
        ax.plot(totals, curve(size, icc, effect), color=style.BLUE)
        ax.text(4, 1.06, "- - If the ICC were 0", color=style.GREY)
        ax.text(45, 1.06, "— At this ICC", color=style.BLUE)
        needed = trials.clusters_needed(size, icc, effect, power)
        reached = trials.trial_power(needed, size, icc, effect)
        ax.axhline(power, color=style.PALE, linewidth=1)
        ax.plot([needed] * 2, [0, reached], "o:", color=style.BLUE, markevery=[1], linewidth=1.2)
        ax.set(xscale="log", xlim=(4, 250), ylim=(0, 1.02))
        ax.set(xlabel="Clusters in all (log scale)", ylabel="Power")
        ax.set_xticks(ticks, [str(tick) for tick in ticks])
        ax.minorticks_off()
        ax.yaxis.set_major_formatter("{x:.0%}")
        return (
            f"For {power:.0%} power you need {needed} clusters, {needed // 2} in each arm: "
            f"{needed * size:,} people. Their power is {reached:.0%}."
        )

    return explore(
        draw,
        size=Slider("People per cluster", sizes, start=30),
        icc=Slider("ICC", iccs, start=0.05, format="{:.2f}"),
        effect=Slider("Effect, in SDs", effects, start=0.3),
        power=Slider("Target power", [0.8, 0.9], format="{:.0%}"),
    )
