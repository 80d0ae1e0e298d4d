"""Figures of Chapter A."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from depdata import style


def one_trial(trial: pd.DataFrame) -> Figure:
    """A cluster trial's patients, with the mean of each clinic and of each arm."""
    figure, ax = style.figure()
    jitter = np.random.default_rng(0).uniform(-0.25, 0.25, len(trial))
    ax.plot(trial["clinic"] + jitter, trial["sbp"], ".", color=style.PALE, markersize=3)
    middles = []
    for (_, arm), marker, colour in zip(
        trial.groupby("arm"), "os", (style.BLUE, style.ORANGE), strict=True
    ):
        means = arm.groupby("clinic")["sbp"].mean()
        ax.plot(means, marker, color=colour)
        ax.hlines(means.mean(), means.index[0] - 0.4, means.index[-1] + 0.4, color=colour, lw=1.2)
        middles.append(arm["clinic"].mean())
    ax.set_xticks(middles, ["Control clinics", "Treated clinics"])
    ax.tick_params(axis="x", length=0)
    ax.set(ylabel="Systolic blood pressure (mmHg)")
    return figure
