"""The three plots that check a linear mixed model."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import ndtri

from depdata import style
from depdata.stats.optimum import optimum, require_mixedlm


@style.styled
def diagnostic_plots(fit: Any) -> Figure:
    """Plot residuals against fitted values, and Q-Q plots of the residuals and cluster effects.

    Args:
        fit: A MixedLM fit. With random slopes, the third plot shows the random intercept.

    Returns:
        A matplotlib Figure. As the last line of a notebook cell, the call shows it.

    Example:
        >>> import depdata
        >>> import statsmodels.formula.api as smf
        >>> model = smf.mixedlm("sbp ~ age", depdata.load_clinics(), groups="clinic_id")
        >>> figure = depdata.diagnostic_plots(model.fit(method=["bfgs", "powell"]))
    """
    require_mixedlm(fit, "diagnostic_plots")
    collapsed = optimum(fit).singular and fit.k_re == 1
    # With no cluster variance every effect is zero, and statsmodels may refuse to compute them.
    fitted = fit.model.exog @ np.asarray(fit.fe_params) if collapsed else fit.fittedvalues
    residuals = fit.model.endog - np.asarray(fitted)

    figure, (a, b, c) = style.panels(3, height=2.6)
    a.plot(fitted, residuals, "o", color=style.TEAL, markersize=2.5, alpha=0.5, markeredgewidth=0)
    a.axhline(0, color=style.INK, linestyle="--", linewidth=1)
    a.set(title="A. Residuals vs fitted", xlabel="Fitted value", ylabel="Residual")

    _quantile_plot(b, residuals, style.TEAL, size=2.5)
    b.set(title="B. Q-Q: residuals", xlabel="Normal quantile", ylabel="Residual")

    if collapsed:
        note = "Singular fit:\nevery cluster\neffect is zero"
        c.text(0.5, 0.5, note, ha="center", va="center", transform=c.transAxes)
        c.set(xticks=[], yticks=[])
    else:
        effects = np.array([effect.iloc[0] for effect in fit.random_effects.values()])
        _quantile_plot(c, effects, style.ORANGE, size=4.5)
    c.set(title="C. Q-Q: clusters", xlabel="Normal quantile", ylabel="Cluster effect")
    return figure


def _quantile_plot(ax: Axes, values: np.ndarray, colour: str, size: float) -> None:
    expected = ndtri((np.arange(len(values)) + 0.5) / len(values))
    ax.plot(expected, np.sort(values), "o", color=colour, markersize=size, markeredgewidth=0)
    # A line through the quartiles is not tilted by the outliers that it should reveal.
    lower, upper = zip(ndtri([0.25, 0.75]), np.quantile(values, [0.25, 0.75]), strict=True)
    ax.axline(lower, upper, color=style.INK, linestyle="--", linewidth=1)
