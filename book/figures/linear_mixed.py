"""Figures of Section 2."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from depdata import style


def three_clinics(clinics: pd.DataFrame, chosen: list[str]) -> Figure:
    """Blood pressure against age, with each chosen clinic's own least-squares line."""
    figure, ax = style.figure()
    looks = [(style.ORANGE, "^"), (style.GREY, "s"), (style.BLUE, "o")]
    ages = clinics.loc[clinics["clinic_id"].isin(chosen), "age"].agg(["min", "max"]).to_numpy()
    for name, (colour, marker) in zip(chosen, looks, strict=True):
        patients = clinics[clinics["clinic_id"] == name]
        line = np.polyval(np.polyfit(patients["age"], patients["sbp"], 1), ages)
        ax.plot(patients["age"], patients["sbp"], marker, color=colour, alpha=0.55, markersize=4)
        ax.plot(ages, line, color=colour, marker=marker, markevery=[1], markersize=7)
        ax.text(ages[1] + 2, line[1], name, color=colour, va="center")
    ax.set(xlim=(None, ages[1] + 9), xlabel="Age (years)", ylabel="Blood pressure (mmHg)")
    return figure


def clinic_effects(effects: pd.Series, spread: pd.Series) -> Figure:
    """Each clinic's effect in order, ± 1.96 of its conditional standard deviations."""
    figure, ax = style.figure(height=5.4)
    ordered = effects.sort_values()
    ax.axvline(0, color=style.GREY, linestyle="--", linewidth=1)
    margins = 1.96 * spread[ordered.index]
    ax.errorbar(ordered, ordered.index, xerr=margins, fmt="o", color=style.ORANGE, linewidth=1.2)
    ax.grid(axis="y")
    ax.set(ylim=(-1, len(ordered)), xlabel="Clinic effect (mmHg)")
    return figure


def intercepts_and_slopes() -> Figure:
    """A sketch of cluster lines without and with random slopes."""
    figure, axes = style.panels(2, height=2.6, sharey=True)
    x = np.array([0, 1])
    intercepts = np.array([-1.1, -0.6, -0.25, 0.3, 0.65, 1.0])
    slopes = {
        "Random intercepts": np.zeros(6),
        "Random intercepts and slopes": np.array([0.5, -1.3, 1.2, -1.2, 1.1, -0.3]),
    }
    for ax, (title, extra) in zip(axes, slopes.items(), strict=True):
        ax.plot(x, intercepts + np.outer(x, 1.5 + extra), color=style.ORANGE, linewidth=1)
        ax.plot(x, 1.5 * x, color=style.BLUE, linewidth=3)
        ax.set(title=title, xticks=[], yticks=[], xlabel="Predictor", ylabel="Outcome")
    return figure
