"""What an ICC looks like, and what it costs."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from depdata import style
from depdata.sliders import Explorer, Slider, explore
from depdata.stats import clustering

MEAN, SD = 130, 11  # of blood pressure, in mmHg
SHOWN_CLINICS = 10
SAMPLED_CLINICS = 30


def draw_clinics(ax: Axes, icc: float, size: int) -> np.ndarray:
    """Draw clinics from the same random numbers and total variance at any ICC. Return the means."""
    rng = np.random.default_rng(8)
    effects = rng.standard_normal((SHOWN_CLINICS, 1))
    effects = (effects - effects.mean()) / effects.std(ddof=1)
    people = rng.standard_normal((size, SHOWN_CLINICS)).T
    sbp = MEAN + SD * (np.sqrt(icc) * effects + np.sqrt(1 - icc) * people)
    places = np.arange(1, SHOWN_CLINICS + 1)
    jitter = np.random.default_rng(0).uniform(-0.2, 0.2, (size, SHOWN_CLINICS)).T
    ax.axhline(MEAN, color=style.GREY, linestyle="--", linewidth=1)
    ax.plot((places[:, None] + jitter).ravel(), sbp.ravel(), ".", color=style.TEAL, alpha=0.45)
    ax.hlines(sbp.mean(axis=1), places - 0.38, places + 0.38, style.ORANGE, linewidth=2.6, zorder=3)
    ax.set(xlim=(0.3, SHOWN_CLINICS + 0.7), ylim=(90, 170), xticks=places, xlabel="Clinic")
    return sbp.mean(axis=1)


def clinic_spread() -> Explorer:
    """Show how clinics move apart, and their patients draw together, as the ICC rises.

    Returns:
        Sliders and a plot, which a notebook shows.

    Example:
        >>> explorer = depdata.explorers.clinic_spread()
    """

    def draw(ax: Axes, icc: float, size: int) -> str:
        """Blood pressure in ten simulated clinics: a dot for each patient, a bar at each mean."""
        means = draw_clinics(ax, icc, size)
        ax.set(ylabel="Blood pressure (mmHg)", yticks=range(90, 171, 20))
        return (
            f"At an ICC of {icc:g}, {100 * icc:g}% of the variance lies between clinics. These "
            f"clinic means have a standard deviation of {means.std(ddof=1):.1f} mmHg. With {size} "
            f"patients each and no clustering, you would expect about {SD / size**0.5:.1f}."
        )

    return explore(
        draw,
        icc=Slider("ICC", [0, 0.01, 0.05, 0.1, 0.175, 0.3, 0.5, 0.7, 0.9], start=0.175),
        size=Slider("Patients per clinic", [5, 10, 20, 30, 50], start=30),
    )


def effective_patients() -> Explorer:
    """Show how little more patients add, once the ICC is above zero.

    Returns:
        Sliders and a plot, which a notebook shows.

    Example:
        >>> explorer = depdata.explorers.effective_patients()
    """
    sizes = np.arange(1, 51)

    def effective_size(icc: float, size: Any) -> Any:
        deff = clustering.design_effect(icc, size)
        return clustering.effective_sample_size(SAMPLED_CLINICS * size, deff)

    def draw(ax: Axes, icc: float, size: int) -> str:
        """Patients sampled from 30 clinics rise in a straight line with the clinic size.

        The effective sample size bends away below that line, and levels off.
        """
        patients, effective = SAMPLED_CLINICS * size, effective_size(icc, size)
        ax.plot(sizes, SAMPLED_CLINICS * sizes, "--", color=style.GREY)
        ax.plot(sizes, effective_size(icc, sizes), color=style.BLUE)
        ax.plot([size, size], [effective, patients], ":", color=style.GREY, linewidth=1)
        ax.plot(size, patients, "o", color=style.GREY, markerfacecolor="white", markersize=7)
        ax.plot(size, effective, "o", color=style.BLUE, markersize=7)
        ax.text(2, 1450, f"○ {patients:,} patients", color=style.GREY)
        ax.text(2, 1300, f"● worth {effective:,.0f}", color=style.BLUE, weight="bold")
        ax.set(xlim=(0, 52), ylim=(0, 1600), yticks=range(0, 1501, 500), ylabel="Sample size")
        ax.set(xlabel=f"Patients in each of {SAMPLED_CLINICS} clinics")
        limit = (
            f"However large the clinics, it cannot pass {SAMPLED_CLINICS / icc:,.0f}."
            if icc
            else "With no clustering, nothing is lost."
        )
        return (
            f"The design effect is {clustering.design_effect(icc, size):.2f}, so {patients:,} "
            f"patients give an effective sample size of {effective:,.0f}. {limit}"
        )

    return explore(
        draw,
        icc=Slider("ICC", [0, 0.01, 0.02, 0.05, 0.1, 0.175, 0.3], start=0.05),
        size=Slider("Patients per clinic", [1, *range(5, 51, 5)], start=30),
    )
