"""Figures and the explorer of Chapter B."""

import warnings

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from statsmodels.tools.sm_exceptions import ConvergenceWarning

from book.further.studies.confounding import EXERCISE_EFFECT, exercise_study
from depdata import style
from depdata.sliders import Explorer, Slider, explore


def three_designs() -> Figure:
    """Sketches of a nested, a cross-classified and a split-plot design."""
    figure, (nested, crossed, split) = style.panels(3, height=2.3)
    grids = {
        nested: ("Nested", "School", "Class", np.kron(np.eye(3), [1, 1])),
        crossed: (
            "Cross-classified",
            "School",
            "Neighbourhood",
            np.tri(3, 6, 3) - np.tri(3, 6, -1),
        ),
    }
    for ax, (title, rows, columns, occupied) in grids.items():
        row, column = np.nonzero(occupied)
        ax.plot(column + 1, row + 1, "o", color=style.BLUE, markersize=10)
        ax.set(title=title, xlabel=columns, ylabel=rows, xticks=range(1, 7), yticks=[1, 2, 3])
        ax.set(xlim=(0.5, 6.5), ylim=(3.5, 0.5))
        ax.grid()
    for clinic in range(1, 5):
        colour = style.ORANGE if clinic <= 2 else style.GREY
        split.barh(clinic, 6, left=0.5, height=0.75, fill=False, edgecolor=colour, linewidth=1.5)
        for patient, mark in enumerate(np.random.default_rng(clinic).permutation(list("TTT–––"))):
            split.text(patient + 1, clinic, mark, ha="center", va="center")
    split.set(title="Split-plot", xlabel="Patient (T: sent texts)", xticks=range(1, 7))
    split.set_yticks(range(1, 5), ["Trained", "Trained", "Usual", "Usual"])
    split.set(xlim=(0.3, 6.7), ylim=(4.6, 0.4), ylabel="Clinic")
    return figure


def real_and_shuffled(clinics: pd.DataFrame) -> Figure:
    """Clinic means as recorded, and after the patients are shuffled between clinics."""
    figure, axes = style.panels(2, sharey=True)
    shuffled = clinics.assign(sbp=np.random.default_rng(0).permutation(clinics["sbp"]))
    for ax, title, data in zip(axes, ("As recorded", "Shuffled"), (clinics, shuffled), strict=True):
        summary = data.groupby("clinic_id")["sbp"].agg(["mean", "sem"]).sort_values("mean")
        ax.errorbar(range(len(summary)), summary["mean"], 2 * summary["sem"], fmt="o", ms=3, lw=1)
        ax.axhline(data["sbp"].mean(), color=style.GREY, linestyle="--", linewidth=1)
        ax.set(title=title, xticks=[], xlabel="Clinics, from lowest to highest")
        ax.set(ylabel="Mean SBP (mmHg)")
    return figure


def method_intervals(table: pd.DataFrame) -> Figure:
    """One panel a predictor, from a table of estimate, low and high by predictor and method."""
    predictors = table.index.unique(0)
    figure, axes = style.panels(len(predictors), height=2.9, sharey=True)
    for ax, predictor in zip(axes, predictors, strict=True):
        rows = table.loc[predictor]
        for y, (method, row) in enumerate(rows.iterrows()):
            colour = style.GREY if method == "Naive" else style.BLUE
            ax.plot([row["low"], row["high"]], [y, y], color=colour)
            ax.plot(row["estimate"], y, "o", color=colour)
            if np.isnan(row["estimate"]):
                ax.text(0.5, y, "cannot be estimated", va="center", style="italic")
        ax.axvline(0, color=style.GREY, linestyle="--", linewidth=1)
        ax.set_yticks(range(len(rows)), rows.index)
        ax.set(title=predictor, xlabel="Difference in SBP (mmHg)", ylim=(len(rows) - 0.5, -0.5))
    return figure


def confounding() -> Explorer:
    """Show which methods survive a confounder that belongs to the clinic."""

    def draw(ax: Axes, strength: float, size: int) -> str:
        """Blood pressure against exercise, with a short line for every second clinic. A dashed
        line through all patients steepens as the confounding grows."""
        data = exercise_study(strength, size)
        naive = smf.ols("sbp ~ hours", data).fit().params
        within = smf.ols("sbp ~ hours + C(clinic_id)", data).fit().params["hours"]
        # With no confounding and small clinics, the clinic variance is rightly estimated as zero.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            mixed = smf.mixedlm("sbp ~ hours", data, groups="clinic_id").fit(method="powell").params
        centres = data.groupby("clinic_id")[["hours", "sbp"]].mean().to_numpy()[::2]
        reach, ends = np.array([[-1], [1]]), np.array([0, 12])
        ax.plot(data["hours"], data["sbp"], ".", color=style.PALE, markersize=2, alpha=0.7)
        lines = ax.plot(centres[:, 0] + reach, centres[:, 1] + within * reach, c=style.BLUE, lw=1.2)
        (pooled,) = ax.plot(ends, naive["Intercept"] + naive["hours"] * ends, "--", c=style.INK)
        ax.legend([lines[0], pooled], ["Within a clinic", "Naive"], loc="upper right")
        ax.set(xlim=(0, 12), ylim=(100, 170), xlabel="Exercise (hours a week)", ylabel="SBP (mmHg)")
        return (
            f"The true effect is {EXERCISE_EFFECT:.1f} mmHg an hour. The naive estimate is "
            f"{naive['hours']:.1f}, a random intercept gives {mixed['hours']:.1f}, and cluster "
            f"fixed effects give {within:.1f}."
        ).replace("-", "−")

    return explore(
        draw,
        strength=Slider("Fall in SBP per SD of affluence", [0, 2, 4, 6], 6, "{} mmHg"),
        size=Slider("Patients per clinic", [5, 20, 80], start=20),
    )
