"""The plots of an analysis."""

import textwrap

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.figure import Figure

from depdata import style
from depdata.analysis.study import Study
from depdata.analysis.wording import coefficient_labels, with_interval


@style.styled
def draw_forest(study: Study, table: pd.DataFrame, title: str) -> Figure:
    """One line for each row of the report. Ratios get a log scale."""
    scale, null = study.estimand.average_name, None
    if study.terms:
        scale, null = study.estimand.measure_name, int(study.estimand.is_ratio)
        order = [k for term in study.terms for k in term.coefficients]
        table = table.set_axis(coefficient_labels(study)).iloc[order]
    else:
        table = table.set_axis(["Overall"])
    narrow = style.on_phone()
    unbroken = [_literal(name).replace(" = ", "\xa0=\xa0") for name in table.index]
    names = [textwrap.fill(name, 18 if narrow else 28) for name in unbroken]
    lines = max(2 if narrow else 1, *(name.count("\n") + 1 for name in names))
    figure, ax = style.figure(1.2 + (0.16 + 0.16 * lines) * len(table))
    places = np.arange(len(table))
    ax.hlines(places, table["low"], table["high"], color=style.BLUE)
    ax.plot(table["estimate"], places, "s", color=style.BLUE)
    if null is not None:
        ax.axvline(null, color=style.GREY, linestyle="--", linewidth=1)
    if null == 1:
        ax.set_xscale("log")
        ax.set_xticks(_ratio_ticks(*ax.get_xlim(), most=3 if narrow else 6))
        ax.xaxis.set_minor_locator(ticker.NullLocator())
        ax.xaxis.set_major_formatter("{x:g}")
    ax.set_yticks(places, names)
    ax.set(ylim=(len(table) - 0.5, -0.5), xlabel=f"{scale} (95% CI)")
    ax.spines["left"].set_visible(False)
    ax.tick_params(axis="y", length=0)

    numbers = ax.secondary_yaxis("right")
    form = "{}\n({})" if narrow else "{} ({})"
    rows = table.iloc[:, :3].to_numpy()
    numbers.set_yticks(places, [form.format(*with_interval(row, null == 1)) for row in rows])
    numbers.spines["right"].set_visible(False)
    numbers.tick_params(length=0)
    heading = textwrap.fill(_literal(title), 42 if narrow else 78)
    figure.suptitle(heading, x=0.01, ha="left", fontsize=10, fontweight="bold")
    return figure


def _ratio_ticks(low: float, high: float, most: int) -> np.ndarray:
    """Round numbers, 1 among them, that stand well apart on a log scale."""
    if high / low < 8:
        locator = ticker.MaxNLocator(2 * most, steps=[1, 2, 5, 10])
        candidates = np.array(locator.tick_values(low, high))
    else:
        powers = 10.0 ** np.arange(np.floor(np.log10(low)), np.ceil(np.log10(high)) + 1)
        candidates = np.outer(powers, [1] if high / low > 300 else [1, 2, 5]).ravel()
    ticks, room = [1.0], np.log(high / low) / (most + 1)
    for tick in sorted(
        candidates[(candidates > low) & (candidates < high)], key=lambda t: abs(np.log(t))
    ):
        if np.abs(np.log(tick / np.array(ticks))).min() > room:
            ticks.append(tick)
    return np.sort(ticks)


@style.styled
def draw_clusters(study: Study, fitted: np.ndarray) -> Figure:
    """`fitted` holds each row's mean, risk or rate."""
    figure, (a, b) = style.panels(2)
    sizes, level = study.cluster_sizes, study.estimand.average_name
    means = np.bincount(study.clusters, study.y) / sizes
    across, label = sizes, _literal(f"Total {study.estimand.size or 'rows'} in the cluster")
    if np.ptp(sizes) < 1e-9:
        across, label = means.argsort().argsort() + 1.0, "Clusters, from lowest to highest"
    a.plot(across, means, "o", alpha=0.5, markeredgewidth=0)
    a.axhline(study.y.sum() / sizes.sum(), color=style.INK, linestyle="--", linewidth=1)
    a.set(title="A. Each cluster", xlabel=label, ylabel=level)
    a.xaxis.set_major_locator(ticker.MaxNLocator(5, integer=True, min_n_ticks=1))

    residuals, title = study.y - fitted * study.sizes, "B. Each row"
    if study.estimand.kind != "continuous":  # single events show nothing, so average similar rows
        edges = np.quantile(fitted, np.linspace(0, 1, 21)[1:-1])
        bins = np.unique(np.searchsorted(edges, fitted), return_inverse=True)[1]
        totals = np.bincount(bins, study.sizes)
        fitted = np.bincount(bins, fitted * study.sizes) / totals
        residuals, title = np.bincount(bins, residuals) / totals, "B. Groups of similar rows"
    marker_size = 2.5 if len(fitted) > 100 else 5
    b.plot(fitted, residuals.round(12), "o", color=style.TEAL, markersize=marker_size, alpha=0.5)
    b.axhline(0, color=style.INK, linestyle="--", linewidth=1)
    b.set(title=title, xlabel=f"Fitted {level.lower()}", ylabel="Residual")
    return figure


def _literal(text: str) -> str:
    """matplotlib would read text between dollar signs as maths."""
    return text.replace("$", r"\$")
