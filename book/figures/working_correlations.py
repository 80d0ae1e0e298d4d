"""Figures and the explorers of Chapter C."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from depdata import style
from depdata.sliders import Explorer, Slider, explore

MONTHS = ["0", "6", "12", "18"]
LAG = np.abs(np.subtract.outer(np.arange(4), np.arange(4)))
SHADES = LinearSegmentedColormap.from_list("correlation", ["white", "#86b6e2"])


def _matrix(ax: Axes, correlation: np.ndarray) -> None:
    ax.imshow(correlation, cmap=SHADES, vmin=0, vmax=1, aspect="auto")
    for (row, column), value in np.ndenumerate(correlation):
        ax.text(column, row, "1" if row == column else f"{value:.2f}", ha="center", va="center")
    ax.set_xticks(range(4), MONTHS)
    ax.set_yticks(range(4), MONTHS)
    ax.set(xlabel="Month", ylabel="Month")


def fitted_matrices(matrices: dict[str, np.ndarray]) -> Figure:
    """A shaded grid for each fitted working correlation."""
    figure, axes = style.panels(len(matrices), height=2.4)
    for ax, (name, correlation) in zip(axes, matrices.items(), strict=True):
        _matrix(ax, correlation)
        ax.set(title=name)
    return figure


def structures() -> Explorer:
    """Show the pattern that each working correlation assumes."""
    irregular = np.array([[0, 7, 3, 5], [7, 0, 6, 4], [3, 6, 0, 9], [5, 4, 9, 0]]) / 9

    def draw(ax: Axes, structure: str, alpha: float) -> str:
        """A four by four grid of the correlations between visits, with the value in each cell."""
        correlation, count = {
            "Independence": (np.eye(4), "no correlation"),
            "Exchangeable": (np.where(LAG, alpha, 1), "one number"),
            "AR(1)": (alpha**LAG, "one number"),
            "Unstructured": (np.eye(4) + alpha * irregular, "six numbers, which need no pattern"),
        }[structure]
        _matrix(ax, correlation)
        return (
            f"Month 0 has a correlation of {correlation[0, 1]:.2f} with month 6, and of "
            f"{correlation[0, 3]:.2f} with month 18. GEE estimates {count}."
        )

    names = ["Independence", "Exchangeable", "AR(1)", "Unstructured"]
    return explore(
        draw,
        structure=Slider("Structure", names, start="AR(1)"),
        alpha=Slider("Strength", [0.2, 0.4, 0.6, 0.8], start=0.6),
    )


def naive_error_ratios() -> Explorer:
    """Show the naive standard error erring one way for arm and the other way for time."""

    def draw(ax: Axes, rho: float, visits: int) -> str:
        """Two bars start from a ratio of 1. The bar for a time-invariant predictor runs towards
        smaller ratios, and the bar for time towards larger ones."""
        ratios = 1 / np.sqrt([1 + (visits - 1) * rho, 1 - rho])
        ax.barh([1, 0], ratios - 1, left=1, height=0.4, color=[style.ORANGE, style.TEAL])
        ax.vlines([1, 1], [0.72, -0.28], [1.28, 0.28], color=style.INK, linewidth=1.2)
        for y, name, ratio in zip([1, 0], ["Arm (time-invariant)", "Time"], ratios, strict=True):
            ax.text(1, y + 0.35, f"{name}: {ratio:.2f}", ha="center", weight="bold")
        ax.set(xlim=(0, 2.4), ylim=(-0.5, 1.7), yticks=[])
        ax.set(xlabel="Naive standard error ÷ true standard error")
        ax.spines["left"].set_visible(False)
        return (
            f"The naive standard error is {ratios[0]:.2f} times the true one for arm, and "
            f"{ratios[1]:.2f} times the true one for time."
        )

    return explore(
        draw,
        rho=Slider("Correlation between visits", [0, 0.2, 0.4, 0.6, 0.8], 0.6, "{:.1f}"),
        visits=Slider("Visits per person", [2, 4, 8], start=4),
    )
