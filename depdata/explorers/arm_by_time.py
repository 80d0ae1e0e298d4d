"""Explorers of the arm-by-time interaction in the wellness trial."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy.special import expit, logit

from depdata import style
from depdata.datasets import load_visits
from depdata.sliders import Explorer, Slider, explore

# Colour, marker and dash of each arm. The book's figures of the trial use them too.
ARMS = {"control": (style.ORANGE, "o", "--"), "intervention": (style.BLUE, "^", "-")}


def arm_means(visits: pd.DataFrame, outcome: str) -> pd.DataFrame:
    """The mean outcome, with a row for each month and a column for each arm."""
    return visits.pivot_table(outcome, index="visit", columns="arm")


def _draw_arms(ax: Axes, observed: pd.DataFrame, lines: pd.DataFrame) -> None:
    for arm, (colour, marker, dash) in ARMS.items():
        ax.plot(lines.index.to_numpy(), lines[arm].to_numpy(), dash, color=colour, linewidth=2.2)
        ax.plot(observed.index.to_numpy(), observed[arm].to_numpy(), marker, color=colour)
    ax.text(0.02, 1.02, "● Control, dashed", color=ARMS["control"][0], transform=ax.transAxes)
    ax.text(0.5, 1.02, "▲ Intervention", color=ARMS["intervention"][0], transform=ax.transAxes)
    ax.set(xlim=(-0.7, 19), xticks=observed.index, xlabel="Month")


def _relative_to_control(difference: float) -> str:
    if round(difference, 1) == 0:
        return "level with"
    return f"{abs(difference):.1f} mmHg {'below' if difference < 0 else 'above'}"


def interaction() -> Explorer:
    """Show what each coefficient of `arm * visit` does to the two arms' lines.

    Returns:
        Sliders and a plot, which a notebook shows.

    Example:
        >>> explorer = depdata.explorers.interaction()
    """
    observed = arm_means(load_visits(), "sbp_mmhg")
    months = observed.index.to_numpy()[[0, -1]]
    end = months[-1]

    def draw(ax: Axes, arm: float, visit: float, extra: float) -> str:
        """Two straight lines of blood pressure against month, one for each arm, with the trial's
        observed means as points. A wedge shows how far the interaction tilts one of the lines.
        """
        control = observed["control"].iloc[0] + visit * months
        parallel = control + arm
        treated = parallel + extra * months
        ax.fill_between(months, parallel, treated, color=style.BLUE, alpha=0.15, linewidth=0)
        lines = pd.DataFrame({"control": control, "intervention": treated}, index=months)
        _draw_arms(ax, observed, lines)
        ax.set(ylim=(116, 136), yticks=range(116, 137, 4), ylabel="Blood pressure (mmHg)")
        verdict = (
            "The lines are parallel: there is no interaction."
            if extra == 0
            else f"The interaction is an extra {'fall' if extra < 0 else 'rise'} of "
            f"{end} × {abs(extra):.2f} = {abs(end * extra):.1f} mmHg."
        )
        trend = "stays level" if visit == 0 else f"falls by {-end * visit:.1f} mmHg"
        return (
            f"The control arm {trend}. "
            f"The intervention arm starts {_relative_to_control(arm)} it and ends "
            f"{_relative_to_control(arm + end * extra)} it. {verdict}"
        )

    return explore(
        draw,
        arm=Slider("Difference at month 0", [-3, -1.5, 0, 1.5], start=-1.5, format="{:.1f}"),
        visit=Slider("Control slope", [-0.3, -0.15, 0], start=0, format="{:.2f}"),
        extra=Slider("Interaction", [-0.3, -0.15, 0, 0.15], start=0, format="{:.2f}"),
    )


def adherence() -> Explorer:
    """Show what an odds ratio per month means for the proportion adherent.

    Returns:
        Sliders and a plot, which a notebook shows.

    Example:
        >>> explorer = depdata.explorers.adherence()
    """
    observed = arm_means(load_visits(), "adherent")
    months = np.arange(observed.index.max() + 1)
    end = months[-1]
    control_slope = np.polyfit(observed.index, logit(observed["control"]), 1)[0]

    def draw(ax: Axes, odds_ratio: float, start: float) -> str:
        """Two curves of the proportion adherent against month, one for each arm, that start
        together. The trial's observed proportions are points.
        """
        control = logit(start) + control_slope * months
        treated = control + np.log(odds_ratio) * months
        proportions = pd.DataFrame({"control": expit(control), "intervention": expit(treated)})
        _draw_arms(ax, observed, proportions)
        ax.set(ylim=(0, 1), ylabel="Proportion adherent")
        ax.yaxis.set_major_formatter("{x:.0%}")
        last = proportions.iloc[-1]
        return (
            f"An odds ratio of {odds_ratio:.2f} a month grows to {odds_ratio**6:.2f} over 6 "
            f"months and {odds_ratio**end:.2f} over {end}. By then {last['intervention']:.0%} of "
            f"the intervention arm adhere, against {last['control']:.0%} of the control arm: "
            f"{last['intervention'] / last['control']:.1f} times the proportion."
        )

    ratios = [0.95, 1, 1.03, 1.06, 1.09, 1.12, 1.15, 1.2]
    return explore(
        draw,
        odds_ratio=Slider("Interaction OR per month", ratios, start=1.03, format="{:.2f}"),
        start=Slider("Adherent at month 0", [0.05, 0.2, 0.4, 0.6, 0.8], start=0.4, format="{:.0%}"),
    )
