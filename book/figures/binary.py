"""Figures of Section 3."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from depdata import style


def referral_shares(clinics: pd.DataFrame) -> Figure:
    """Each clinic's share referred, in a rural row and an urban row."""
    figure, ax = style.figure(height=2.4)
    for row, (_, patients) in enumerate(clinics.groupby("clinic_urban")):
        shares = patients.groupby("clinic_id")["referred"].mean().sort_values()
        stagger = np.resize([0, 0.17, -0.17], len(shares))  # keeps close neighbours apart
        ax.plot(shares, row + stagger, "o", color=style.ORANGE)
        ax.vlines(patients["referred"].mean(), row - 0.35, row + 0.35, color=style.INK)
    ax.set_yticks([0, 1], ["Rural", "Urban"])
    ax.set(xlim=(0, None), xlabel="Share of patients referred")
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return figure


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
