"""Figures of Section 4."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import expit

from depdata import style
from depdata.explorers.arm_by_time import ARMS, arm_means


def people_and_means(visits: pd.DataFrame, each_arm: int) -> Figure:
    """A spaghetti plot of people from across each arm's range, beside the arms' means."""
    figure, (people, means) = style.panels(2, height=3.5)
    for arm, (colour, marker, dash) in ARMS.items():
        shown = _across_the_range(visits, arm, each_arm)
        people.plot(shown, marker + dash, color=colour, linewidth=1.1, markersize=3.5)
    people.set(xticks=shown.index, xlabel="Month", ylabel="Blood pressure (mmHg)")
    people.set_title("A. Individual people")
    _plot_means(means, arm_means(visits, "sbp_mmhg"))
    means.set(title="B. Mean of each arm", ylabel="Blood pressure (mmHg)")
    return figure


def missingness() -> Figure:
    """The same people's readings at two visits, with the second missed for each of three causes."""
    rng = np.random.default_rng(2)
    people = rng.multivariate_normal([0, 0], [[1, 0.4], [0.4, 1]], 130)
    last, this = people[people.sum(axis=1).argsort()].T
    draws = np.arange(len(last)) * 0.618 % 1  # evenly spread, so that chance suggests no pattern
    chances = {
        "MCAR: chance alone": np.full_like(last, 0.27),
        "MAR: the last reading": expit(7 * (last - 0.6)),
        "MNAR: the missed reading": expit(7 * (this - 0.6)),
    }
    figure, axes = style.panels(3, height=2.9, sharex=True, sharey=True)
    x, y = 130 + 10 * last, 130 + 10 * this
    for ax, (title, chance) in zip(axes, chances.items(), strict=True):
        missed = draws < chance
        ax.plot(x[~missed], y[~missed], "o", color=style.BLUE, markersize=3, label="Attended")
        ax.plot(x[missed], y[missed], "x", color=style.ORANGE, markeredgewidth=1.4, label="Missed")
        ax.set(xlabel="Last visit (mmHg)", xticks=[110, 130, 150], yticks=[110, 130, 150])
        ax.set_title(title, fontsize=9.5)
        ax.tick_params(labelbottom=True)
    figure.supylabel("This visit (mmHg)", fontsize="medium")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
    return figure


def level_cancels(visits: pd.DataFrame, people: int) -> Figure:
    """Up to four people's readings, before and after each person's own mean is subtracted."""
    shown = _across_the_range(visits, "intervention", people)
    figure, (recorded, centred) = style.panels(2, height=3.3)
    reach = 1.1 * (shown - shown.mean(axis=None)).abs().max(axis=None)
    for ax, lines, title, label in (
        (recorded, shown, "A. As recorded", "Blood pressure (mmHg)"),
        (centred, shown - shown.mean(), "B. Less each person's mean", "Difference (mmHg)"),
    ):
        for person, marker in zip(lines, "os^D", strict=False):
            (line,) = ax.plot(lines[person], marker + "-", linewidth=1.3)
            ax.hlines(lines[person].mean(), 0, lines.index[-1], line.get_color(), ":", linewidth=1)
        middle = lines.mean(axis=None)
        ax.set(title=title, xticks=shown.index, xlabel="Month", ylabel=label)
        ax.set(ylim=(middle - reach, middle + reach))
    return figure


def proportions_adherent(visits: pd.DataFrame) -> Figure:
    """The proportion adherent in each arm at each visit."""
    figure, ax = style.figure(height=3.2)
    _plot_means(ax, arm_means(visits, "adherent"))
    ax.set(ylim=(0, 1), ylabel="Proportion adherent")
    ax.yaxis.set_major_formatter("{x:.0%}")
    return figure


def _across_the_range(visits: pd.DataFrame, arm: str, people: int) -> pd.DataFrame:
    """A column each for people who missed nothing, at even steps from lowest mean to highest."""
    wide = visits[visits["arm"] == arm].pivot(index="visit", columns="id", values="sbp_mmhg")
    ranked = wide.dropna(axis="columns").mean().sort_values().index
    return wide[ranked[np.linspace(0, len(ranked) - 1, people).round().astype(int)]]


def _plot_means(ax: Axes, means: pd.DataFrame) -> None:
    for arm, (colour, marker, dash) in ARMS.items():
        ax.plot(means[arm], marker + dash, color=colour, markersize=6, label=arm.capitalize())
    ax.set(xticks=means.index, xlabel="Month")
    ax.grid(axis="y")
    ax.legend(loc="lower left", handlelength=3)
