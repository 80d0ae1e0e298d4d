"""Explorers of risks and rates: odds ratios beside risk ratios, and overdispersed counts."""

import numpy as np
from matplotlib.axes import Axes
from scipy import stats

from depdata import style
from depdata.sliders import Explorer, Slider, explore


def odds_and_risks() -> Explorer:
    """Show how far an odds ratio is from the risk ratio, as the outcome becomes common.

    Returns:
        Sliders and a plot, which a notebook shows.

    Example:
        >>> explorer = depdata.explorers.odds_and_risks()
    """

    def draw(ax: Axes, risk: float, risk_ratio: float) -> str:
        """The risk ratio is a level line. The odds ratio is a curve that starts on that line for a
        rare outcome, and moves away from 1 as the risk rises."""
        unexposed = np.linspace(0, 0.49, 99)
        curve = risk_ratio * (1 - unexposed) / (1 - risk_ratio * unexposed)
        odds_ratio = risk_ratio * (1 - risk) / (1 - risk_ratio * risk)
        ax.axhline(1, color=style.PALE, linewidth=1)
        ax.axhline(risk_ratio, color=style.BLUE, linestyle="--")
        ax.plot(unexposed, curve, color=style.ORANGE)
        ax.plot([risk] * 2, [risk_ratio, odds_ratio], "o:", color=style.INK, linewidth=1.2)
        ax.text(0.01, 6, "— Odds ratio", color=style.ORANGE)
        ax.text(0.01, 5.5, "- - Risk ratio", color=style.BLUE)
        ax.set(xlim=(0, 0.45), ylim=(0, 6.5), xlabel="Risk in the unexposed", ylabel="Ratio")
        ax.set(xticks=[0, 0.2, 0.4], yticks=[1, 2, 4, 6])
        ax.xaxis.set_major_formatter("{x:.0%}")
        return (
            f"The risk is {risk:.1%} in the unexposed and {risk * risk_ratio:.1%} in the exposed. "
            f"The risk ratio is {risk_ratio:.2f}, and the odds ratio is {odds_ratio:.2f}."
        )

    return explore(
        draw,
        risk=Slider("Risk in the unexposed", [0.01, 0.05, 0.1, 0.2, 0.3, 0.4], 0.3, "{:.0%}"),
        risk_ratio=Slider("Risk ratio", [0.5, 1, 1.25, 1.5, 2], start=2, format="{:.2f}"),
    )


def overdispersion() -> Explorer:
    """Show negative binomial counts beside Poisson counts with the same mean.

    Returns:
        Sliders and a plot, which a notebook shows.

    Example:
        >>> explorer = depdata.explorers.overdispersion()
    """
    counts = np.arange(13)

    def draw(ax: Axes, mean: float, alpha: float) -> str:
        """Bars give the proportion of people with each count, and points give the Poisson
        distribution with the same mean. As alpha rises, the bars pile up at zero and stretch
        further to the right."""
        poisson = stats.poisson.pmf(counts, mean)
        actual = stats.nbinom.pmf(counts, 1 / alpha, 1 / (1 + alpha * mean)) if alpha else poisson
        ax.vlines(counts, 0, actual, color=style.BLUE, linewidth=13)
        ax.plot(counts, poisson, "o-", color=style.ORANGE, linewidth=1.2)
        ax.text(7, 0.55, "Bars: these counts", color=style.BLUE)
        ax.text(7, 0.5, "Points: Poisson", color=style.ORANGE)
        ax.set(xlim=(-0.7, 12.7), ylim=(0, 0.62), xlabel="Events", ylabel="People")
        ax.set(xticks=[0, 4, 8, 12], yticks=[0, 0.25, 0.5])
        ax.yaxis.set_major_formatter("{x:.0%}")
        dispersion = 1 + alpha * mean
        return (
            f"The mean is {mean} and the variance is {mean * dispersion:g}. The true standard "
            f"error of the rate is {dispersion**0.5:.2f} times the one that Poisson regression "
            "reports."
        )

    return explore(
        draw,
        mean=Slider("Mean count", [1, 2, 4], start=2),
        alpha=Slider("Alpha", [0, 0.25, 0.5, 1, 2], start=1, format="{:.2f}"),
    )
