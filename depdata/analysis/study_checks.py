"""Look for what could still make an analysis wrong."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import special

from depdata.analysis import wording
from depdata.analysis.checking import MUCH_MISSING, Check, try_additions
from depdata.analysis.choosing import Choice, between_share
from depdata.analysis.exposure_feedback import feedback_check
from depdata.analysis.study import Study
from depdata.analysis.time_checks import time_checks
from depdata.stats.marginal_model import MarginalFit
from depdata.stats.sandwich import FEW_DF, Sandwich
from depdata.stats.whitening import cluster_totals

FEW_EVENTS = 10


def run_checks(study: Study, choice: Choice, ordinary: MarginalFit) -> pd.DataFrame:
    """The `verdict` and `finding` of each check that applies."""
    names = wording.coefficient_labels(study) if study.terms else ["the estimate"]
    df = choice.tests["df"].to_numpy()
    shown = list(range(1 if study.terms else 0, len(names)))
    marginal = choice.fit if isinstance(choice.fit, MarginalFit) else ordinary
    checks = [
        _degrees_of_freedom(names, df, shown),
        _influence(study, choice.sandwich, names, df, shown),
        _rows_left_out(study),
        *time_checks(study, marginal, names),
        *(feedback_check(study, ordinary, names) if choice.covariance else []),
        *_within_and_between(study, marginal, names),
        *_events(study),
        _extreme_values(study),
        *_zero_outside_data(study),
        *_nesting(study),
    ]
    rows = {
        name: ["OK", finding] if passed else ["LOOK", f"{finding} {advice}"]
        for name, passed, finding, advice in checks
    }
    table = pd.DataFrame.from_dict(rows, "index", columns=["verdict", "finding"])
    return table.rename_axis("check")


def _degrees_of_freedom(names: list[str], df: np.ndarray, shown: list[int]) -> Check:
    k = min(shown, key=lambda k: df[k])
    return Check(
        "Degrees of freedom",
        round(df[k], 1) >= FEW_DF,
        f"The fewest are {df[k]:.1f}, for {names[k]}.",
        "Too few clusters inform that estimate, so its interval is wide and only rough. Report it "
        "as exploratory. More clusters would help, and more people in each would not.",
    )


def _influence(
    study: Study, sandwich: Sandwich, names: list[str], df: np.ndarray, shown: list[int]
) -> Check:
    parts = sandwich.influence[:, shown] ** 2 / sandwich.covariance.diagonal()[shown]
    # Cochran's test for one variance that is too large, at 1% over all the coefficients.
    count = df[shown] + 2
    limits = special.betaincinv(0.5, (count - 1) / 2, 1 - 0.01 / (count * len(shown)))
    excess = parts / np.maximum(limits, 1 / 3)
    cluster, k = np.unravel_index(excess.argmax(), excess.shape)
    return Check(
        "One influential cluster",
        excess.max() < 1,
        f"{study.groups[0]} {study.design.labels[cluster]} gives {parts[cluster, k]:.0%} of the "
        f"variance for {names[shown[k]]}.",
        "Check that cluster's data. Run the analysis again without it, and report both results.",
    )


def _rows_left_out(study: Study) -> Check:
    lost, total = len(study.data) - len(study.rows), len(study.data)
    return Check(
        "Rows left out",
        lost < MUCH_MISSING * total,
        f"{lost:,} of {total:,} ({lost / total:.0%}): {study.missing}." if lost else "None.",
        "Ask why. The result is biased if the missing values differ from what the rest predict.",
    )


def _within_and_between(study: Study, fit: MarginalFit, names: list[str]) -> Iterator[Check]:
    clusters, share = study.clusters, between_share(study)
    candidates = [
        k
        for term in study.terms
        for k in term.coefficients
        if len(term.factors) == 1 and not study.involves_time(term.columns)
        if 0.01 < share[k] < 0.99
    ]
    if not candidates:
        return
    totals = cluster_totals(study.design.x[:, candidates] * study.sizes[:, None], clusters)
    means = (totals / study.cluster_sizes[:, None])[clusters]
    if not (tested := try_additions(study, fit, np.hsplit(means, len(candidates)))):
        return
    p, params = tested
    j = int(p.argmin())
    k, adjusted = candidates[j], p[j]
    effects = np.cumsum(params[[k, len(names) + j]])
    within, between = np.exp(np.clip(effects, -99, 99)) if study.estimand.is_ratio else effects
    finding = "No predictor's effect clearly differs within and between clusters."
    if adjusted < 0.05:
        finding = (
            f"For {names[k]}, the estimate is about {within:.3g} within clusters and "
            f"{between:.3g} between them (p for a difference: {wording.p_text(adjusted)})."
        )
    yield Check(
        "Within and between clusters",
        adjusted >= 0.05,
        finding,
        "The table mixes the two, and something about the clusters may confound it. Add each "
        "cluster's mean of that predictor to the model: its own row is then the effect within.",
    )


def _events(study: Study) -> Iterator[Check]:
    if study.estimand.kind == "continuous":
        return
    events = study.y.sum()
    if study.estimand.kind == "binary":
        events = min(events, study.sizes.sum() - events)
    each = events / max(len(study.design.names) - 1, 1)
    rarer = "of the rarer outcome" if study.estimand.kind == "binary" else "events"
    yield Check(
        "Number of events",
        each >= FEW_EVENTS,
        f"There are {events:,.0f} {rarer}, or {each:,.1f} for each coefficient.",
        f"With under {FEW_EVENTS} each, estimates are unstable. Use fewer predictors.",
    )


def _extreme_values(study: Study) -> Check:
    """Values far beyond all the others, and negative nines among values that are never negative."""
    found = []
    for name, column in study.rows.items():
        is_label = study.original.get(name, name) in study.groups
        if is_label or column.dtype.kind not in "iuf":
            continue
        values = np.unique(column.to_numpy(float))
        if len(values) < 3:
            continue
        if re.fullmatch(r"-9+(\.9*)?", f"{values[0]:g}") and values[1] >= 0:
            found.append(f"{name} has {values[0]:g}")
            values = values[1:]
        gaps = np.diff(values)
        widest = gaps.argmax()
        if len(values) > 2 and gaps[widest] > 2 * (np.ptp(values) - gaps[widest]):
            above = np.mean(column > values[widest])
            if min(above, 1 - above) < 0.25:
                found.append(f"{name} has {values[-1 if above < 0.5 else 0]:g}")
    return Check(
        "Extreme values",
        not found,
        f"{', and '.join(found)}, far from the other values." if found else "None stands apart.",
        "Correct it if it is a typing error or a code for a missing value.",
    )


def _zero_outside_data(study: Study) -> Iterator[Check]:
    codes = {c for term in study.terms for c, v in wording.partners(study, term).items() if not v}
    names = sorted(wording.factor_label(study, code) for code in codes)
    columns = [study.rows[name] for name in map(study.current, names) if name in study.rows]
    outside = [
        f"{c.name} runs from {c.min():g} to {c.max():g}" for c in columns if c.min() * c.max() > 0
    ]
    if outside:
        yield Check(
            "Interactions",
            False,
            f"{', and '.join(outside)}, so rows of the table that apply at 0 lie outside the data.",
            "Subtract a typical value from that predictor, or leave those rows out of your report.",
        )


def _nesting(study: Study) -> Iterator[Check]:
    if (smallest := study.units[study.groups[-1]]) in study.original:
        units = study.rows[[study.current(study.groups[-1]), smallest]].drop_duplicates()
        repeated = units.iloc[:, 0].value_counts() > 1
        yield Check(
            "Nesting",
            repeated.mean() > 0.5,
            f"{repeated.sum():,} of {len(repeated):,} labels of {study.groups[-1]} appear in more "
            f"than one {study.groups[-2]}, and were taken as different units in each.",
            "If they are the same ones, who moved, give each the cluster where they began. If "
            "many moved, the clusters are crossed: use Bambi or R's lme4.",
        )
