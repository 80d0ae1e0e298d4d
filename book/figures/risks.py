"""Figures of Chapter G."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import stats

from depdata import style


def counts_against_poisson(counts: pd.Series, means: pd.Series, top: int = 10) -> Figure:
    """Observed counts beside those that the fitted means predict, pooled from `top` up."""
    figure, ax = style.figure(3)
    values = np.arange(top + 1)
    expected = stats.poisson.pmf(values[:-1, None], means.to_numpy()).sum(axis=1)
    expected = np.append(expected, len(counts) - expected.sum())
    ax.bar(values, np.bincount(counts.clip(upper=top)), color=style.BLUE, label="Observed")
    ax.plot(values, expected, "o-", color=style.ORANGE, mec="white", label="Poisson model")
    ax.set_xticks(values, [*map(str, values[:-1]), f"{top}+"])
    ax.set(xlabel="Falls", ylabel="Residents")
    ax.legend()
    return figure


def risk_by_size(sizes: pd.Series, risks: pd.Series) -> Figure:
    """Each unit's risk against its size, with the weighted and unweighted averages."""
    figure, ax = style.figure()
    ax.plot(sizes, risks, "o", color=style.GREY, markersize=4, clip_on=False)
    ax.axhline(np.average(risks, weights=sizes), color=style.BLUE, label="Average over births")
    ax.axhline(risks.mean(), color=style.ORANGE, linestyle="--", label="Average over units")
    ax.set(xlabel="Births in the unit", ylabel="Births by caesarean", xlim=0, ylim=0)
    ax.yaxis.set_major_formatter("{x:.0%}")
    ax.legend(loc="lower right")
    return figure
