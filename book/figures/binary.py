"""Figures of Section 3."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch

from depdata import style


def referral_proportions(clinics: pd.DataFrame) -> Figure:
    """Each clinic's proportion referred, in a rural row and an urban row."""
    figure, ax = style.figure(height=2.4)
    for row, (_, patients) in enumerate(clinics.groupby("clinic_urban")):
        proportions = patients.groupby("clinic_id")["referred"].mean().sort_values()
        stagger = np.resize([0, 0.17, -0.17], len(proportions))  # keeps close neighbours apart
        ax.plot(proportions, row + stagger, "o", color=style.ORANGE)
        ax.vlines(patients["referred"].mean(), row - 0.35, row + 0.35, color=style.INK)
    ax.set_yticks([0, 1], ["Rural", "Urban"])
    ax.set(xlim=(0, None), xlabel="Proportion of patients referred")
    ax.xaxis.set_major_formatter("{x:.0%}")
    return figure


def sandwich(totals: pd.Series) -> Figure:
    """The sandwich formula as three layers, with the clinics' standardised totals as the middle."""
    figure, ax = style.figure(height=4.3)
    ax.set(xlim=(0, 1), ylim=(0, 1))
    ax.axis("off")
    bread = "Bread\nthe variance that the model claims"
    for bottom in (0.84, 0.02):
        ax.add_patch(_layer(bottom, 0.14, style.ORANGE))
        ax.text(0.5, bottom + 0.07, bread, ha="center", va="center")
    ax.add_patch(_layer(0.2, 0.6, style.BLUE, fill=False))
    ax.text(0.5, 0.735, "Filling\nhow far whole clinics miss the fit", ha="center", va="center")

    bars = ax.inset_axes((0.17 if style.on_phone() else 0.12, 0.28, 0.79, 0.39))
    bars.axhspan(-1.96, 1.96, color=style.PALE, alpha=0.45, linewidth=0)
    bars.bar(range(len(totals)), totals.sort_values(), color=style.BLUE)
    bars.set(xticks=[], yticks=[-4, -2, 0, 2, 4], xlabel="One bar for each clinic")
    bars.set(ylabel="Residual total")
    return figure


def _layer(bottom: float, height: float, colour: str, fill: bool = True) -> FancyBboxPatch:
    return FancyBboxPatch(
        (0.02, bottom),
        0.96,
        height,
        boxstyle="round,pad=0.01,rounding_size=0.04",
        edgecolor=colour,
        facecolor=(colour, 0.18 if fill else 0),
        linewidth=1.5,
    )


def three_intervals(smoking: pd.DataFrame, urban: pd.DataFrame) -> Figure:
    """Odds ratios and their intervals. Each table has a row for each of three models."""
    figure, axes = style.panels(2, height=2.4)
    looks = [(style.GREY, "s"), (style.BLUE, "o"), (style.PURPLE, "D")]
    panels = {"Smoking (person-level)": smoking, "Urban (cluster-level)": urban}
    for ax, (title, table) in zip(axes, panels.items(), strict=True):
        for (model, row), (colour, marker) in zip(table.iterrows(), looks, strict=True):
            ax.plot([row.low, row.high], [model, model], color=colour)
            ax.plot(row.odds_ratio, model, marker, color=colour, markersize=7)
        ax.axvline(1, color=style.GREY, linestyle="--", linewidth=1)
        ax.set(xscale="log", xlim=(0.9, 4.4), ylim=(2.6, -0.6), title=title, xlabel="Odds ratio")
        ax.set_xticks([1, 1.5, 2, 3, 4], ["1", "1.5", "2", "3", "4"])
        ax.minorticks_off()
    return figure
