"""Look for what could still make an analysis wrong."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from depdata.analysis import wording
from depdata.analysis.choosing import Choice, between_share
from depdata.analysis.study import Study
from depdata.spellings import as_typed
from depdata.stats.marginal_model import MarginalFit, whitened
from depdata.stats.robust import hotelling_test
from depdata.stats.sandwich import FEW_DF, Sandwich
from depdata.stats.whitening import PREDICTORS, RESIDUALS, WorkingFit, cluster_totals

MUCH_MISSING = 0.05
FEW_EVENTS = 10
LIKE_TIME = (
    r"(?i)(study[ _]|redcap_)?(period|visit|wave|time|time[ _]?point|step|round|occasion|session"
    r"|day|week|month|quarter|year|date|event(?=_name))([ _]?(no\.?|number|name|date))?"
)
LIKE_PERSON = (
    r"(?i)(record|study|subject|patient|participant|person|pupil|child)?[ _]?(id|no|nr)?\.?"
)


class Check(NamedTuple):
    """`advice` is shown only if the check did not pass."""

    name: str
    passed: bool
    finding: str
    advice: str


def run_checks(
    study: Study, choice: Choice, ordinary: MarginalFit, sandwich: Sandwich, tests: pd.DataFrame
) -> pd.DataFrame:
    """The `verdict` and `finding` of each check that applies."""
    names = wording.coefficient_labels(study) if study.terms else ["the estimate"]
    df = tests["df"].to_numpy()
    shown = list(range(1 if study.terms else 0, len(names)))
    marginal = choice.fit if isinstance(choice.fit, MarginalFit) else ordinary
    checks = [
        _degrees_of_freedom(names, df, shown),
        _influence(study, sandwich, names, df, shown),
        _rows_left_out(study),
        *_drop_out(study),
        *_within_and_between(study, marginal, names),
        *_time_trend(study, marginal),
        *_constant_effects(study, marginal, names),
        *_events(study),
        _extreme_values(study),
        *_zero_outside_data(study),
        *_undeclared_time(study),
        *_repeated_rows(study),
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


def _drop_out(study: Study) -> Iterator[Check]:
    """People who leave often have no later rows at all, so count who is there at the end."""
    schedule = study.schedule
    if not schedule or schedule.attended == schedule.unit_count:
        return  # each was measured once
    given = study.all_rows[study.groups].dropna().drop_duplicates()
    everyone = max(schedule.unit_count, len(given))
    attendance = schedule.attended / (everyone * len(schedule.times))
    if attendance == 1:
        yield Check("Drop-out", True, f"Every {study.groups[-1]} has a row at every time.", "")
        return
    if attendance > 0.2 or not schedule.is_numeric:
        gone, last = everyone - schedule.attendance[-1], schedule.times[-1]
        when = f"at {study.time} = {as_typed(round(last, 4) if schedule.is_numeric else last)}"
        missed = f" In all, {1 - attendance:.0%} of the possible visits are missing."
    else:  # everybody has their own times
        ends = study.times.groupby(schedule.units).max()
        halfway = (study.times.min() + ends.max()) / 2
        gone, when = everyone - np.sum(ends > halfway), f"after {study.time} = {halfway:.3g}"
        attendance, missed = 1, ""
    assumption = (
        "The model allows for leaving that earlier outcomes predict, but not for leaving because "
        "of the unseen outcome, or for death."
        if schedule.follows_people
        else "The model assumes that this has nothing to do with the outcome."
    )
    yield Check(
        "Drop-out",
        max(gone / everyone, 1 - attendance) < MUCH_MISSING,
        f"Counting by {study.groups[-1]}, {gone:,} of {everyone:,} ({gone / everyone:.0%}) have no "
        f"usable row {when}.{missed}",
        f"{assumption} Report the numbers and the reasons in each group.",
    )


def _test_additions(
    study: Study, fit: MarginalFit, additions: list[np.ndarray]
) -> tuple[np.ndarray, np.ndarray] | None:
    """Add sets of predictors to the fit, all at once and by one scoring step.

    The result is a p-value for each set, with Bonferroni's correction, and all the coefficients.
    It is None if the predictors are in the model already, or the clusters are too few.
    """
    columns = whitened(fit.columns(np.hstack(additions)), fit.parts)
    x = columns[:, PREDICTORS]
    scale = np.linalg.norm(x, axis=0)
    params = np.linalg.lstsq(x / scale, columns[:, RESIDUALS], rcond=None)[0] / scale
    columns[:, RESIDUALS] -= x @ params
    params[: len(fit.params)] += fit.params.to_numpy()
    edges = np.cumsum([len(fit.params), *(added.shape[1] for added in additions)])
    try:
        wider = Sandwich(
            WorkingFit.from_columns([""] * len(params), params, columns), study.clusters
        )
        p = [hotelling_test(wider, list(range(*ends)))["p"] for ends in pairwise(edges)]
    except ValueError:
        return None
    return np.array(p) * len(p), params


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
    if not (tested := _test_additions(study, fit, np.hsplit(means, len(candidates)))):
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


def _time_trend(study: Study, fit: MarginalFit) -> Iterator[Check]:
    own = [term for term in study.terms if term.columns == [study.current(study.time or "")]]
    is_line = len(own) == 1 and len(own[0].coefficients) == 1
    if not is_line or study.times.dtype.kind not in "iuf" or study.times.nunique() < 3:
        return
    times = ((study.times - study.times.mean()) / study.times.std()).to_numpy()
    powers = [2, 3][: study.times.nunique() - 2]
    if not (tested := _test_additions(study, fit, [times[:, None] ** powers])):
        return
    p = tested[0].item()
    yield Check(
        "Straight line in time",
        p >= 0.05,
        f"A test for a curve in {study.time} has p {'= ' * int(p >= 0.001)}{wording.p_text(p)}.",
        f"Enter {study.time} as a category, or add its square.",
    )


def _constant_effects(study: Study, fit: MarginalFit, names: list[str]) -> Iterator[Check]:
    if study.time is None or not study.assumes_constant_effects:
        return
    fixed = np.flatnonzero(between_share(study) > 0.99)[1:].tolist()
    visits = pd.factorize(study.times, sort=True)[0]
    if not fixed or not visits.any():
        return
    # Two ways to change: steadily, and between the first time and the rest.
    trends = np.column_stack([visits - visits.mean(), visits == 0])[:, : min(visits.max(), 2)]
    if not (
        tested := _test_additions(study, fit, [study.design.x[:, [k]] * trends for k in fixed])
    ):
        return
    p = tested[0]
    steady = p.min() >= 0.05
    changing = f"The effect of {names[fixed[np.argmin(p)]]} seems to change with {study.time}."
    yield Check(
        "One effect at all times",
        steady,
        f"The model assumes that no effect changes with {study.time}." if steady else changing,
        f"The table gives a blend. Add its interaction with {study.time}, as a trial with a "
        "baseline visit always needs.",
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
        is_label = name == study.smallest or study.original.get(name, name) in study.groups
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


def _undeclared_time(study: Study) -> Iterator[Check]:
    taken = [study.outcome, study.estimand.size, *study.groups]
    unused = [name for name in study.data if name not in taken]
    like_time = [name for name in unused if re.fullmatch(LIKE_TIME, str(name))]
    like_time = [name for name in like_time if np.any(study.data[name].nunique() > 1)]
    if study.time is None and like_time:
        yield Check(
            "Time",
            False,
            f"No time was given, but the data have a column called {like_time[0]}.",
            "If it says when rows were measured, give it as the time. Otherwise a change over "
            "time can pass for an effect, and drop-out is not allowed for.",
        )


def _repeated_rows(study: Study) -> Iterator[Check]:
    """A cluster has many rows at a time. A person who has several is usually a mistake."""
    if not study.schedule or not (repeats := len(study.rows) - study.schedule.attended):
        return
    unit = study.groups[-1]
    if re.fullmatch(LIKE_PERSON, unit) or repeats < len(study.rows) / 3:
        yield Check(
            "Repeated rows",
            False,
            f"{repeats:,} rows have the same {unit} and {study.time} as an earlier row.",
            "Remove any that were entered twice. If the labels restart in each site or arm, give "
            "both columns as nested clusters, or join them into one label. If each "
            f"{unit} really has several rows at a time, as for two eyes, change nothing.",
        )


def _nesting(study: Study) -> Iterator[Check]:
    if study.smallest in study.original:
        units = study.rows[[study.current(study.groups[-1]), study.smallest]].drop_duplicates()
        repeated = units.iloc[:, 0].value_counts() > 1
        yield Check(
            "Nesting",
            repeated.mean() > 0.5,
            f"{repeated.sum():,} of {len(repeated):,} labels of {study.groups[-1]} appear in more "
            f"than one {study.groups[-2]}, and were taken as different units in each.",
            "If they are the same ones, who moved, give each the cluster where they began. If "
            "many moved, the clusters are crossed: use Bambi or R's lme4.",
        )
