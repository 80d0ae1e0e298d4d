"""The explorer of Chapter F."""

import numpy as np
from matplotlib.axes import Axes
from scipy import stats

from depdata import style
from depdata.sliders import Explorer, Slider, explore


def icc_quantiles(probabilities: np.ndarray, clusters: int, size: int, icc: float) -> np.ndarray:
    """Exact quantiles of the REML estimate, for normal data in clusters of equal size."""
    f = stats.f.ppf(probabilities, clusters - 1, clusters * (size - 1)) * (
        1 + size * icc / (1 - icc)
    )
    return np.maximum((f - 1) / (f - 1 + size), 0)


def icc_precision() -> Explorer:
    """Show how widely the estimates of an ICC vary from study to study."""
    probabilities = (np.arange(2000) + 0.5) / 2000
    edges = np.linspace(0, 0.8, 41)

    def draw(ax: Axes, clusters: int, size: int, icc: float) -> str:
        """A histogram of the ICCs that repeats of one study would estimate, with a dashed line
        at the true value. It narrows as clusters are added."""
        estimates = icc_quantiles(probabilities, clusters, size, icc)
        counts, _ = np.histogram(estimates, edges)
        ax.stairs(counts / counts.max(), edges, fill=True, color=style.BLUE, alpha=0.6)
        ax.axvline(icc, color=style.INK, linestyle="--", linewidth=1.2)
        ax.text(icc + 0.01, 1.05, "True ICC")
        ax.set(xlim=(0, 0.8), ylim=(0, 1.15), yticks=[], xlabel="Estimated ICC", ylabel="Studies")
        low, high = np.quantile(estimates, [0.025, 0.975])
        return (
            f"95% of such studies estimate an ICC from {low:.2f} to {high:.2f}, and "
            f"{np.mean(estimates == 0):.0%} estimate exactly zero."
        )

    return explore(
        draw,
        clusters=Slider("Clusters", [6, 12, 30, 100], start=12),
        size=Slider("Rows per cluster", [4, 10, 30], start=10),
        icc=Slider("True ICC", [0.02, 0.05, 0.2, 0.5], 0.05, "{:.2f}"),
    )
