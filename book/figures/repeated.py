"""Figures of Section 4."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from depdata import style
from depdata.explorers.trial import ARMS, arm_means


def people_and_means(visits: pd.DataFrame, each_arm: int) -> Figure:
    """A spaghetti plot of people from across each arm's range, beside the arms' means."""
    figure, (people, means) = style.panels(2, height=3.5)
    for arm, (colour, marker, dash) in ARMS.items():
        wide = visits[visits["arm"] == arm].pivot(index="visit", columns="id", values="sbp_mmhg")
        ranked = wide.dropna(axis="columns").mean().sort_values().index
        shown = wide[ranked[np.linspace(0, len(ranked) - 1, each_arm).round().astype(int)]]
        people.plot(shown, marker + dash, color=colour, linewidth=1.1, markersize=3.5)
    people.set(xticks=wide.index, xlabel="Month", ylabel="Blood pressure (mmHg)")
    people.set_title("A. Individual people")
    _plot_means(means, arm_means(visits, "sbp_mmhg"))
    means.set(title="B. Mean of each arm", ylabel="Blood pressure (mmHg)")
    return figure


def shares_adherent(visits: pd.DataFrame) -> Figure:
    """The share adherent in each arm at each visit."""
    figure, ax = style.figure(height=3.2)
    _plot_means(ax, arm_means(visits, "adherent"))
    ax.set(ylim=(0, 1), ylabel="Share adherent")
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return figure


def _plot_means(ax: Axes, means: pd.DataFrame) -> None:
    for arm, (colour, marker, dash) in ARMS.items():
        ax.plot(means[arm], marker + dash, color=colour, markersize=6, label=arm.capitalize())
    ax.set(xticks=means.index, xlabel="Month")
    ax.grid(axis="y")
    ax.legend(loc="lower left", handlelength=3)
