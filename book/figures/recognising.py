"""The figures of Section 1."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from depdata import style
from depdata.explorers.icc_and_deff import draw_clinics


def clinic_strips(clinics: pd.DataFrame) -> Figure:
    """Every patient's blood pressure, in clinics ranked by their mean."""
    means = clinics.groupby("clinic_id")["sbp"].mean()
    ranks = means.rank(method="first")
    jitter = np.random.default_rng(0).uniform(-0.22, 0.22, len(clinics))
    figure, ax = style.figure(height=3.7)
    size = 3 if style.on_phone() else 4.5
    places = clinics["clinic_id"].map(ranks) + jitter
    ax.plot(places, clinics["sbp"], ".", color=style.TEAL, alpha=0.4, markersize=size)
    ax.axhline(clinics["sbp"].mean(), color=style.GREY, linestyle="--", linewidth=1)
    ax.hlines(means, ranks - 0.42, ranks + 0.42, color=style.ORANGE, linewidth=2.8, zorder=3)
    ax.set(xlim=(0, len(means) + 1), xticks=[], ylabel="Systolic blood pressure (mmHg)")
    ax.set(xlabel="Clinics, from lowest mean to highest")
    return figure


def three_iccs(iccs: list[float]) -> Figure:
    """The same ten simulated clinics at each ICC."""
    figure, axes = style.panels(len(iccs), height=2.5, sharey=True)
    for ax, icc in zip(axes, iccs, strict=True):
        draw_clinics(ax, icc, size=20)
        ax.set(title=f"ICC = {icc:g}", xticks=[], xlabel="Ten clinics", yticks=[100, 130, 160])
    figure.supylabel("Blood pressure (mmHg)", fontsize="medium")
    return figure


def two_intervals(comparison: pd.DataFrame) -> Figure:
    """The naive and the mixed model's estimate, each with its interval."""
    figure, ax = style.figure(height=2.3)
    ax.axvline(0, color=style.GREY, linestyle="--", linewidth=1)
    looks = [(1, style.GREY, "s"), (0, style.BLUE, "o")]
    for (name, row), (y, colour, marker) in zip(comparison.iterrows(), looks, strict=True):
        ax.hlines(y, row["Low"], row["High"], color=colour, linewidth=2.4)
        ax.plot(row["Estimate"], y, marker, color=colour, markersize=8)
        ax.text(row["Estimate"], y + 0.2, str(name), color=colour, ha="center")
    ax.set(ylim=(-0.5, 1.65), yticks=[], xlabel="Urban minus rural (mmHg)")
    ax.spines["left"].set_visible(False)
    return figure
