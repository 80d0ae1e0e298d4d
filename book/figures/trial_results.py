"""Figures of Chapter H."""

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from matplotlib.figure import Figure

from depdata import style
from depdata.explorers.arm_by_time import ARMS

LOOKS = ARMS.values()  # the control arm's, then the intervention arm's


def change_against_baseline(people: pd.DataFrame) -> Figure:
    """Each person's change against their baseline, with ANCOVA's parallel lines."""
    figure, ax = style.figure()
    people = people.assign(fitted=smf.ols("change ~ arm + start", people).fit().fittedvalues)
    ax.axhline(0, color=style.PALE, linewidth=1)
    for (arm, rows), (colour, marker, dashes) in zip(people.groupby("arm"), LOOKS, strict=True):
        ax.plot(rows["start"], rows["change"], marker, color=colour, markersize=3.5, alpha=0.55)
        ends = rows.sort_values("start").iloc[[0, -1]]
        ax.plot(ends["start"], ends["fitted"], dashes, color=colour)
        ax.plot([], [], marker + dashes, color=colour, label=arm.title())
    ax.set(xlabel="Blood pressure at baseline (mmHg)", ylabel="Change (mmHg)")
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderpad=0)
    return figure


def common_baseline(seen: pd.DataFrame) -> Figure:
    """Each arm's observed means as points, and its fitted means as a line."""
    figure, ax = style.figure(3)
    for (arm, rows), (colour, marker, dashes) in zip(seen.groupby("arm"), LOOKS, strict=True):
        means = rows.groupby("visit")[["sbp_mmhg", "fitted"]].mean()
        ax.plot(means["sbp_mmhg"], marker, color=colour)
        ax.plot(means["fitted"], dashes, color=colour)
        ax.plot([], [], marker + dashes, color=colour, label=arm.title())
    ax.set(xticks=means.index, xlabel="Month", ylabel="Systolic blood pressure (mmHg)")
    ax.legend(loc="lower left")
    return figure


def uptake_by_practice(practices: pd.DataFrame) -> Figure:
    """Each practice's uptake, in a row for each arm. A point's area is the practice's size."""
    figure, ax = style.figure(2.6)
    for (arm, rows), (colour, marker, _) in zip(practices.groupby("reminder"), LOOKS, strict=True):
        heights = arm + np.resize([-0.2, 0, 0.2], len(rows))
        rows = rows.sort_values("uptake")
        ax.scatter(rows["uptake"], heights, rows["patients"], colour, marker=marker, alpha=0.7)
        uptake = np.average(rows["uptake"], weights=rows["patients"])
        ax.vlines(uptake, arm - 0.35, arm + 0.35, color=style.INK)
    ax.set_yticks([0, 1], ["Control", "Reminders"])
    ax.set(xlabel="Patients vaccinated")
    ax.xaxis.set_major_formatter("{x:.0%}")
    return figure


def waits_by_period(waits: pd.DataFrame) -> Figure:
    """The mean wait under each triage, period by period and over all periods."""
    figure, ax = style.figure(3.2)
    for (triage, rows), (colour, marker, dashes) in zip(
        waits.groupby("triage"), LOOKS, strict=True
    ):
        label = "New triage" if triage else "Old triage"
        ax.plot(rows.groupby("period")["wait"].mean(), marker + dashes, color=colour, label=label)
        ax.axhline(rows["wait"].mean(), color=colour, linestyle=dashes, linewidth=0.8)
    ax.set(xticks=waits["period"].unique(), xlabel="Period", ylabel="Mean wait (minutes)")
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderpad=0)
    return figure
