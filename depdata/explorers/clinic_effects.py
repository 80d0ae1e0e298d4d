"""Explorers of what a random intercept does: to each clinic's estimate, and to an odds ratio."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from scipy.special import expit, logit, ndtri

from depdata import style
from depdata.datasets import load_clinics
from depdata.sliders import Explorer, Slider, explore

# Gauss-Hermite nodes and weights for an average over a standard normal variable.
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(60)


def shrinkage_factor(icc: float, size: float) -> float:
    """The proportion of a cluster's own mean residual that a mixed model keeps as its effect."""
    return icc / (icc + (1 - icc) / size)


def average_risk(log_odds: np.ndarray, variance: float) -> np.ndarray:
    """Risk averaged over clusters whose effects on the log-odds are normal with this variance."""
    risks = expit(np.add.outer(log_odds, np.sqrt(variance) * _NODES))
    return risks @ _WEIGHTS / _WEIGHTS.sum()


def shrinkage() -> Explorer:
    """Show how far a mixed model pulls each clinic's effect towards zero.

    Returns:
        Sliders and a plot, which a notebook shows.

    Example:
        >>> explorer = depdata.explorers.shrinkage()
    """
    import statsmodels.formula.api as smf  # slow to import, and the other explorer does without it

    clinics = load_clinics()
    formula = "sbp ~ age + female + smoker + clinic_urban"
    fit = smf.mixedlm(formula, clinics, groups="clinic_id").fit(method=["bfgs", "powell"])
    unexplained = clinics["sbp"] - fit.predict(clinics)
    residuals = unexplained.groupby(clinics["clinic_id"]).mean().to_numpy()
    top, bottom = np.ones_like(residuals), np.zeros_like(residuals)

    def draw(ax: Axes, size: int, icc: float) -> str:
        """Lines join each clinic's mean residual, along the top, to the
        model's estimate of its effect, along the bottom. They lean in towards zero.
        """
        kept = shrinkage_factor(icc, size)
        ends = np.column_stack([residuals, top, kept * residuals, bottom]).reshape(-1, 2, 2)
        ax.add_collection(LineCollection(list(ends), color=style.PALE, linewidth=1))
        ax.plot([0, 0], [0, 1], ":", color=style.INK, linewidth=1.2)
        ax.plot(residuals, top, "o", color=style.GREY, markerfacecolor="none")
        ax.plot(kept * residuals, bottom, "D", color=style.BLUE)
        ax.text(0, 1.1, "Each clinic's mean residual", ha="center", color=style.GREY)
        ax.text(0, -0.17, f"The model keeps {kept:.0%}", ha="center", color=style.BLUE)
        ax.spines["left"].set_visible(False)
        ax.set(xlim=(-14, 14), ylim=(-0.27, 1.22), yticks=[], xlabel="Clinic effect (mmHg)")
        patients = "1 patient" if size == 1 else f"{size} patients"
        return (
            f"With {patients} a clinic and an ICC of {icc:.2f}, the model keeps {kept:.0%} of "
            f"each clinic's mean residual. The highest, {residuals.max():.1f} mmHg, becomes an "
            f"estimated clinic effect of {kept * residuals.max():.1f} mmHg."
        )

    return explore(
        draw,
        size=Slider("Patients per clinic", [1, 2, 3, 5, 10, 20, 30, 50, 100], start=5),
        icc=Slider("ICC", [0.01, 0.05, 0.1, 0.25, 0.5], start=0.25, format="{:.2f}"),
    )


def two_odds_ratios() -> Explorer:
    """Show how variance between clusters pulls the population-averaged odds ratio towards 1.

    Returns:
        Sliders and a plot, which a notebook shows.

    Example:
        >>> explorer = depdata.explorers.two_odds_ratios()
    """
    exposure = np.linspace(-4, 4, 41)
    standard_effects = ndtri(np.linspace(0.05, 0.95, 10))

    def draw(ax: Axes, variance: float, odds_ratio: float) -> str:
        """Thin S-shaped curves of risk against exposure, one for each of ten clinics. A dashed
        curve is a typical clinic. A thick curve, the average of all clinics, is flatter.
        """
        slope = np.log(odds_ratio)
        risks = expit(np.add.outer(np.sqrt(variance) * standard_effects, slope * exposure))
        curves = [np.column_stack([exposure, risk]) for risk in risks]
        ax.add_collection(LineCollection(curves, color=style.PALE, linewidth=0.9))
        ax.plot(exposure, average_risk(slope * exposure, variance), color=style.BLUE, linewidth=3)
        ax.plot(exposure, expit(slope * exposure), "--", color=style.ORANGE)

        lower, upper = logit(average_risk(slope * np.array([-0.5, 0.5]), variance))
        averaged = np.exp(upper - lower)
        ax.text(-3.9, 1.15, f"Dashed: a typical clinic, OR {odds_ratio:.2f}", color=style.ORANGE)
        ax.text(-3.9, 1.05, f"Thick: all clinics averaged, OR {averaged:.2f}", color=style.BLUE)
        ax.set(xlim=(-4, 4), ylim=(0, 1.24), yticks=[0, 0.25, 0.5, 0.75, 1], ylabel="Risk")
        ax.set(xlabel="Exposure (units from its mean)")
        ax.yaxis.set_major_formatter("{x:.0%}")
        ax.spines["left"].set_bounds(0, 1)
        verdict = (
            "The clinics do not differ, so the two are equal."
            if variance == 0
            else f"That keeps {np.log(averaged) / slope:.0%} of the log odds ratio."
        )
        return (
            f"In every clinic, one more unit of exposure multiplies the odds by {odds_ratio:.2f}. "
            f"With a clinic variance of {variance:g}, the population-averaged odds ratio at the "
            f"centre of the plot is {averaged:.2f}. {verdict}"
        )

    return explore(
        draw,
        variance=Slider("Clinic variance", [0, 0.3, 0.5, 1, 2, 3, 4, 6, 9], start=2),
        odds_ratio=Slider("Cluster-specific OR", [1.5, 2, 2.5, 3, 4], start=3, format="{:.1f}"),
    )
