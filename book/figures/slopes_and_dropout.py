"""Figures and the explorers of Chapter E."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import ndtr, ndtri

from book.further.studies import dropout
from book.further.studies.dropout import CHANGE, START, START_SD, YEARS
from depdata import style
from depdata.sliders import Explorer, Slider, explore

AXES = {"xticks": YEARS, "xlabel": "Year", "ylabel": "SBP (mmHg)"}


def trajectories(cohort: pd.DataFrame) -> Figure:
    """Thirty people's readings, and the mean of everyone."""
    figure, ax = style.figure()
    wide = cohort.pivot(index="year", columns="id", values="sbp")
    ax.plot(wide.iloc[:, :30], color=style.PALE, linewidth=0.8)
    ax.plot(wide.mean(axis=1), "o-", color=style.BLUE, linewidth=2.5, label="Mean of everyone")
    ax.set(**AXES)
    ax.legend(loc="lower left")
    return figure


def random_slopes() -> Explorer:
    """Show how the spread of slopes, and their link with intercepts, fan the lines out."""
    # Evenly spread normal values, paired so that the picture has no chance correlation.
    level = ndtri((np.arange(31) + 0.5) / 31)
    own = level[(12 * np.arange(31) + 16) % 31]

    def draw(ax: Axes, sd: float, correlation: float) -> str:
        """People's underlying lines of blood pressure over three years, around the mean
        line. They are parallel when the slopes do not vary, and otherwise fan out or close in."""
        change = CHANGE + sd * (correlation * level + np.sqrt(1 - correlation**2) * own)
        ax.plot(YEARS, START + START_SD * level + np.outer(YEARS, change), c=style.GREY, lw=0.6)
        ax.plot(YEARS, START + CHANGE * YEARS, color=style.BLUE, linewidth=3)
        ax.set(xlim=(0, 3), ylim=(85, 180), **AXES)
        rising = ndtr(CHANGE / sd) if sd else 0
        spread = np.sqrt(START_SD**2 + 2 * 3 * correlation * START_SD * sd + (3 * sd) ** 2)
        return (
            f"The mean falls by {-CHANGE} mmHg a year, and {rising:.0%} of people are on a rising "
            f"line. The SD between people is {START_SD:.1f} mmHg at the start and {spread:.1f} at "
            "year 3."
        )

    return explore(
        draw,
        sd=Slider("SD of the slopes", [0, 1, 2, 3, 4], 3, "{} mmHg a year"),
        correlation=Slider("Correlation with intercept", [-0.9, -0.5, 0, 0.5, 0.9], 0, "{:.1f}"),
    )


def dropout_bias() -> Explorer:
    """Show what each method fits after people leave, by the reason for leaving."""

    def draw(ax: Axes, reason: str, odds_ratio: float) -> str:
        """The true mean blood pressure over three years as a wide band, with the lines that
        complete cases, an independence GEE and a mixed model fit after drop-out."""
        y = dropout.draw_cohorts(np.random.default_rng(7), 1, 50_000, reason, odds_ratio)
        lines = dropout.fitted_lines(y)
        ax.plot(YEARS, START + CHANGE * YEARS, color=style.PALE, linewidth=7, label="Truth")
        ends = []
        for method, label, look, colour in (
            ("Mixed, with slope", "Mixed model", "o-", style.BLUE),
            ("GEE, independence", "GEE", "s--", style.ORANGE),
            ("Complete cases", "Complete cases", "^:", style.PURPLE),
        ):
            start, change = lines[method][0]
            ax.plot(YEARS, start + change * YEARS, look, color=colour, label=label)
            ends.append(start + change * YEARS[-1])
        ax.legend(loc="lower left", ncols=2)
        ax.set(xlim=(-0.1, 3.1), ylim=(119, 142), **AXES)
        return (
            f"The true mean at year 3 is {START + CHANGE * YEARS[-1]:.0f} mmHg. The mixed model "
            f"gives {ends[0]:.0f}, GEE {ends[1]:.0f} and complete cases {ends[2]:.0f}."
        )

    return explore(
        draw,
        reason=Slider("Leaving depends on", dropout.REASONS, start="Last reading"),
        odds_ratio=Slider("Odds ratio of leaving per 10 mmHg", [1.5, 3, 6], start=3),
    )


def estimates_by_method(results: pd.DataFrame) -> Figure:
    """Each method's mean estimate and 95% range, in a panel for each reason for leaving."""
    figure, axes = style.panels(len(dropout.REASONS), height=2.7, sharex=True, sharey=True)
    for ax, reason, kind in zip(axes, dropout.REASONS, ("MCAR", "MAR", "MNAR"), strict=True):
        estimates = results.loc[reason].drop(columns="lost")
        rows = range(estimates.shape[1])
        ax.axvline(CHANGE, color=style.GREY, linestyle="--", linewidth=1)
        ax.hlines(rows, estimates.quantile(0.025), estimates.quantile(0.975), color=style.PALE)
        ax.plot(estimates.mean(), rows, "o", color=style.BLUE)
        ax.set_yticks(rows, estimates.columns)
        ax.set(title=f"{reason}\n({kind})", xlabel="mmHg a year", ylim=(len(rows) - 0.5, -0.5))
        ax.tick_params(labelbottom=True)
    return figure
