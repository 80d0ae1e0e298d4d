"""Figures of Chapter D."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.special import expit

from book.further.studies.attenuation import approximate_ratio
from depdata import style
from depdata.explorers.clinic_effects import average_risk

SEVERITY = np.linspace(-3, 3, 61)
AXES = {"xlabel": "Severity (SDs from the mean)", "ylabel": "Probability of referral"}


def _line(fit: Any) -> np.ndarray:
    return fit.params["Intercept"] + fit.params["severity"] * SEVERITY


def fitted_curves(glmm: Any, gee: Any) -> Figure:
    """Each clinic's GLMM curve, and their average beside the GEE curve."""
    figure, ax = style.figure(height=3.8)
    effects = np.ravel(pd.DataFrame.from_dict(dict(glmm.random_effects), orient="index"))
    clinics = ax.plot(SEVERITY, expit(np.add.outer(_line(glmm), effects)), c=style.PALE, lw=0.5)
    clinics[0].set_label("Each clinic (GLMM)")
    ax.plot(SEVERITY, expit(_line(gee)), color=style.BLUE, linewidth=2.5, label="GEE")
    average = average_risk(_line(glmm), glmm.group_var)
    ax.plot(SEVERITY[::4], average[::4], "o", color=style.ORANGE, label="GLMM, averaged")
    ax.set(ylim=(0, 1), **AXES)
    figure.legend(loc="outside upper center", ncols=2 if style.on_phone() else 3)
    return figure


def attenuation_curves(means: pd.DataFrame) -> Figure:
    """Both models' mean slopes and their ratio, against the SD of the clinic effects."""
    figure, (slopes, ratios) = style.panels(2, height=3, sharey=True)
    slopes.plot(means["glmm"], "s--", color=style.ORANGE, label="GLMM")
    slopes.plot(means["gee"], "o-", color=style.BLUE, label="GEE")
    slopes.set(title="Mean slope")
    sd = np.linspace(0, 3)
    ratios.plot(sd, approximate_ratio(sd), color=style.GREY, label="Approximation")
    ratios.plot(means["gee"] / means["glmm"], "D", color=style.PURPLE, label="Simulated")
    ratios.set(title="GEE slope ÷ GLMM slope")
    for ax in (slopes, ratios):
        ax.set(ylim=(0, 1.15), xlabel="SD of the clinic effects")
        ax.legend(loc="lower left")
    return figure


def spread_and_standard_error(table: pd.DataFrame) -> Figure:
    """From a table of Spread and Mean SE, by level of the predictor and method."""
    levels = table.index.unique(0)
    figure, axes = style.panels(len(levels), height=2.6, sharey=True)
    for ax, level in zip(axes, levels, strict=True):
        rows = table.loc[level]
        x = np.arange(len(rows))
        ax.bar(x - 0.19, rows["Spread"], 0.36, color=style.BLUE, label="Actual spread")
        outline: dict[str, Any] = {"fill": False, "hatch": "///", "edgecolor": style.ORANGE}
        ax.bar(x + 0.19, rows["Mean SE"], 0.36, label="Mean standard error", **outline)
        ax.set_xticks(x, rows.index)
        ax.set(title=level, ylabel="Log odds ratio")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure
