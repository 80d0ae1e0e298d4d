"""The checks of a study that concern time and visits."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from depdata.analysis import wording
from depdata.analysis.checking import MUCH_MISSING, Check, try_additions
from depdata.analysis.choosing import between_share
from depdata.analysis.schedule import Schedule
from depdata.analysis.study import Study
from depdata.spellings import as_typed
from depdata.stats.formula import columns_named
from depdata.stats.marginal_model import MarginalFit

LIKE_TIME = (
    r"(?i)(study[ _]|redcap_)?(period|visit|wave|time|time[ _]?point|step|round|occasion|session"
    r"|day|week|month|quarter|year|date|event(?=_name))([ _]?(no\.?|number|name|date))?"
)


def time_checks(study: Study, fit: MarginalFit, names: list[str]) -> Iterator[Check]:
    """The checks that apply. `names` are the coefficients in words."""
    yield from _drop_out(study)
    yield from _time_trend(study, fit)
    following = {check.name: check for check in _predictors_that_follow_time(study)}
    yield from following.values()
    for check in _constant_effects(study, fit, names):
        if not (check.passed and "Two clocks" in following):  # one may change with the other clock
            yield check
    yield from _undeclared_time(study)
    yield from _repeated_rows(study)


def _drop_out(study: Study) -> Iterator[Check]:
    """People who leave often have no later rows at all, so count who is there at the end."""
    schedule = study.schedule
    if not schedule or not schedule.is_repeated:
        return  # each was measured once
    given = study.all_rows[study.groups[: study.followed_level + 1]].dropna().drop_duplicates()
    everyone = max(schedule.unit_count, len(given))
    clocks = {str(study.time): schedule}
    if schedule.is_staggered:  # follow-up ends on one date, or after one length of time
        since = (study.times - study.times.groupby(schedule.units).transform("min")).round(9)
        again = Schedule(schedule.units, schedule.name, since, study.estimand.has_trials)
        clocks[f"{study.time} since the first row"] = again
    gone, missed, finding = min(_absences(each, name, everyone) for name, each in clocks.items())
    if schedule.follows_people:
        assumption = (
            "The model allows for leaving that earlier outcomes predict, but not for leaving "
            "because of the unseen outcome, or for death."
        )
    else:
        assumption = "The model assumes that this has nothing to do with the outcome."
    advice = f"{assumption} Report the numbers and the reasons in each group."
    yield Check("Drop-out", max(gone, missed) < MUCH_MISSING, finding, advice)


def _absences(schedule: Schedule, clock: str, everyone: int) -> tuple[float, float, str]:
    """The proportions of units gone at the end and of visits missed, and both in words."""
    missed: float = 1 - schedule.attended / (everyone * len(schedule.times))
    if not missed:
        return 0, 0, f"Every {schedule.name} has a row at every {clock}."
    if schedule.has_common_times:
        gone, last = everyone - int(schedule.attendance[-1]), schedule.times[-1]
        when = f"at {clock} = {as_typed(round(last, 4) if schedule.is_numeric else last)}."
        when += f" In all, {missed:.0%} of the possible visits are missing."
    else:
        opens = schedule.last_visit_opens
        gone, missed, when = everyone - schedule.stayed(opens), 0, f"after {clock} = {opens:.4g}."
    count = f"{gone:,} of {everyone:,} ({gone / everyone:.0%})"
    return (
        gone / everyone,
        missed,
        f"Counting by {schedule.name}, {count} have no usable row {when}",
    )


def _time_trend(study: Study, fit: MarginalFit) -> Iterator[Check]:
    own = [term for term in study.terms if term.columns == [study.current(study.time or "")]]
    is_line = len(own) == 1 and len(own[0].coefficients) == 1
    if not is_line or study.times.dtype.kind not in "iuf" or study.times.nunique() < 3:
        return
    times = ((study.times - study.times.mean()) / study.times.std()).to_numpy()
    powers = [2, 3][: study.times.nunique() - 2]
    if not (tested := try_additions(study, fit, [times[:, None] ** powers])):
        return
    p = tested[0].item()
    yield Check(
        "Straight line in time",
        p >= 0.05,
        f"A test for a curve in {study.time} has p {'= ' * int(p >= 0.001)}{wording.p_text(p)}.",
        f"Enter {study.time} as a category, or add its square.",
    )


def _predictors_that_follow_time(study: Study) -> Iterator[Check]:
    """Those that the time decides, or nearly. Little or nothing tells their effect from time's."""
    fewest = 2 if study.time_markers else 3  # of two times, any other step is the time itself
    if not study.schedule or not fewest <= len(study.schedule.times) <= len(study.rows) / 3:
        return
    visits, others = study.schedule.visits, []
    for term in (term for term in study.terms if len(term.coefficients) == len(term.factors) == 1):
        x = pd.Series(study.design.x[:, term.coefficients[0]])
        left = x.sub(x.groupby(visits).transform("mean")).var() / x.var()
        label = wording.term_label(study, term)
        partners = columns_named(list(wording.partners(study, term)), study.rows)
        compared = [name for name in partners if not study.involves_time([name])]
        is_step = left < 1e-12 and x.nunique() == 2
        finding = f"{label} changes at the same {study.time} for every {study.groups[0]}."
        if is_step and compared:  # no data can tell `after * urban` from `after * treated`
            yield Check(
                "Before and after",
                False,
                finding,
                "Its own row includes any other change over time, and that interval may be far "
                f"too narrow. If {compared[0]} says who had the intervention, report the "
                "interaction. If all had it, there is no comparison group, and the interaction "
                "shows only how the changes differ.",
            )
        elif is_step:
            yield Check(
                "No comparison group",
                False,
                finding,
                "Anything else that befell them all at once passes for its effect, and its own "
                "interval does not allow for that, so it may be far too narrow. For an "
                "interrupted series, average over the clusters at each time and analyse that one "
                "series, or add clusters that did not change.",
            )
        elif left < 0.05 and study.time_added:
            others.append(label)
    if others:
        yield Check(
            "Two clocks",
            False,
            f"{others[0]} nearly follows from {study.time}, which entered as a category, so its "
            f"own row rests on how it varies at one {study.time}.",
            f"If {others[0]} measures time, give it as the time in place of {study.time}.",
        )


def _constant_effects(study: Study, fit: MarginalFit, names: list[str]) -> Iterator[Check]:
    if study.schedule is None or not study.assumes_constant_effects:
        return
    fixed = np.flatnonzero(between_share(study) > 0.99)[1:].tolist()
    visits = pd.factorize(study.times, sort=True)[0]
    if not fixed or not visits.any():
        return
    # Two ways to change: steadily, and between the first time and the rest.
    if study.schedule.has_common_times:
        is_first = visits == 0
    else:
        is_first = visits == pd.Series(visits).groupby(study.schedule.units).transform("min")
    trends = np.column_stack([visits - visits.mean(), is_first])[:, : min(visits.max(), 2)]
    if not (tested := try_additions(study, fit, [study.design.x[:, [k]] * trends for k in fixed])):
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
    if not study.schedule:
        return
    unit, own = study.groups[-1], study.schedules[-1]
    if (repeats := len(study.rows) - own.attended) and (
        own.is_called_person or repeats < len(study.rows) / 3
    ):
        yield Check(
            "Repeated rows",
            False,
            f"{repeats:,} rows have the same {unit} and {study.time} as an earlier row.",
            "Remove any that were entered twice. If the labels restart in each site, give both "
            "columns as nested clusters. If they restart in each arm, join the two into one "
            f"label. If each {unit} really has several rows at a time, as for two eyes, add the "
            f"column that tells them apart to the clusters, after {unit}. With no such column, "
            "change nothing.",
        )
