"""Explorers of a trial's analysis: using the baseline, and intervals from few clusters."""

import numpy as np
from matplotlib.axes import Axes
from scipy import special

from depdata import style
from depdata.sliders import Explorer, Slider, explore

RISKS = (0.4, 0.3)  # control, intervention
ICC = 0.05
TRIALS = 1000
SHOWN = 50
NAIVE, SANDWICH, CORRECTED = "Naive", "Plain sandwich", "CR2 with t"


def baseline_adjustment() -> Explorer:
    """Show the precision of final values, change scores and ANCOVA in a randomised trial.

    Returns:
        Sliders and a plot, which a notebook shows.

    Example:
        >>> explorer = depdata.explorers.baseline_adjustment()
    """

    def variances(r: np.ndarray) -> list[np.ndarray]:
        return [np.ones_like(r), 2 * (1 - r), 1 - r**2]

    def draw(ax: Axes, correlation: float) -> str:
        """The people needed for the same precision, against the correlation between baseline and
        follow-up. Final values give a level line, and change scores a falling line that crosses it
        at 0.5. ANCOVA's curve is never above either."""
        grid = np.linspace(0, 1, 41)
        for name, curve, colour, dashes, place in zip(
            ("Final values", "Change scores", "ANCOVA"),
            variances(grid),
            (style.GREY, style.ORANGE, style.BLUE),
            (":", "--", "-"),
            ((0.75, 106), (0.2, 172), (0.2, 68)),
            strict=True,
        ):
            ax.plot(grid, 100 * curve, dashes, color=colour)
            ax.text(*place, name, color=colour)
        final, change, ancova = 100 * np.array(variances(np.array(correlation)))
        ax.plot([correlation] * 3, [final, change, ancova], "o-", color=style.INK, linewidth=1)
        ax.set(xticks=[0, 0.5, 1], yticks=[0, 100, 200])
        ax.set(xlim=(-0.02, 1), ylim=(0, 210), ylabel="People needed")
        ax.set(xlabel="Correlation of baseline with follow-up")
        return (
            f"For the precision that final values get from {final:.0f} people, change scores "
            f"need {change:.0f} and ANCOVA needs {ancova:.0f}."
        )

    steps = [step / 10 for step in range(10)]
    return explore(draw, correlation=Slider("Correlation", steps, start=0.3, format="{:.1f}"))


def interval_coverage() -> Explorer:
    """Show how often three 95% intervals hold the truth, in 1,000 simulated cluster trials.

    Returns:
        Sliders and a plot, which a notebook shows.

    Example:
        >>> explorer = depdata.explorers.interval_coverage()
    """
    truth = RISKS[1] - RISKS[0]

    def draw(ax: Axes, clusters: int, sizes: str, method: str) -> str:
        """The confidence intervals of 50 trials stand side by side, across a line at the true risk
        difference. Those that miss the line are thick, and marked with a cross."""
        people = cluster_sizes(clusters // 2, equal=sizes == "Equal")
        estimate, margins = risk_difference_margins(simulate_events(people), people)
        missed = abs(estimate - truth) > margins[method]
        trial = np.arange(1, SHOWN + 1)
        centre, margin = 100 * estimate[:SHOWN], 100 * margins[method][:SHOWN]
        for rows, colour, width, marker in (
            (~missed[:SHOWN], style.BLUE, 0.9, "."),
            (missed[:SHOWN], style.ORANGE, 2, "x"),
        ):
            low, high = (centre - margin)[rows], (centre + margin)[rows]
            ax.vlines(trial[rows], low, high, color=colour, linewidth=width)
            ax.plot(trial[rows], centre[rows], marker, color=colour)
        ax.axhline(100 * truth, color=style.INK, linewidth=1)
        ax.set(xlim=(0, SHOWN + 1), ylim=(-70, 50), xticks=[], yticks=[-50, -10, 30])
        ax.set(xlabel=f"The first {SHOWN} trials", ylabel="Risk difference (points)")
        return (
            f"The interval holds the truth in {1 - missed.mean():.1%} of {TRIALS:,} trials. "
            f"On average it is {200 * margins[method].mean():.0f} percentage points wide."
        )

    return explore(
        draw,
        clusters=Slider("Clusters in all", [4, 6, 10, 20, 40], start=6),
        sizes=Slider("Cluster sizes", ["Equal", "Unequal"]),
        method=Slider("Interval", [NAIVE, SANDWICH, CORRECTED], start=SANDWICH),
    )


def cluster_sizes(per_arm: int, equal: bool) -> np.ndarray:
    """The sizes of one arm's clusters: all 50, or evenly spread from 10 to 90."""
    return np.full(per_arm, 50) if equal else np.linspace(10, 90, per_arm).round().astype(int)


def simulate_events(sizes: np.ndarray) -> np.ndarray:
    """Counts of events by trial, arm and cluster. Each cluster has a risk of its own."""
    rng = np.random.RandomState(8)
    risk, spread = np.array(RISKS)[:, None], 1 / ICC - 1
    return rng.binomial(
        sizes, rng.beta(risk * spread, (1 - risk) * spread, (TRIALS, 2, len(sizes)))
    )


def risk_difference_margins(
    events: np.ndarray, sizes: np.ndarray
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Each trial's risk difference, and the half-width of its 95% interval by each method.

    With the arm as the only predictor the sandwich has a closed form, so no model is fitted.
    """
    people = sizes.sum()
    risks = events.sum(axis=2) / people
    squares = ((events - risks[..., None] * sizes) / people) ** 2
    leverage = sizes / people
    # Bell and McCaffrey's degrees of freedom. The two arms have the same sizes, so they add.
    overlap = np.diag(leverage) - np.outer(leverage, leverage)
    overlap /= np.sqrt(np.outer(1 - leverage, 1 - leverage))
    df = 2 * np.trace(overlap) ** 2 / (overlap**2).sum()
    z, t = special.ndtri(0.975), special.stdtrit(df, 0.975)
    return risks[:, 1] - risks[:, 0], {
        NAIVE: z * np.sqrt((risks * (1 - risks)).sum(axis=1) / people),
        SANDWICH: z * np.sqrt(squares.sum(axis=(1, 2))),
        CORRECTED: t * np.sqrt((squares / (1 - leverage)).sum(axis=(1, 2))),
    }
