"""Choose the working model. It decides how precise the estimates are, and never what they mean."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from scipy import special

from depdata.analysis.schedule import Schedule
from depdata.analysis.study import Study
from depdata.stats.covariances import estimate_covariance
from depdata.stats.glmm import fit_glmm
from depdata.stats.glmm_result import GLMMResult
from depdata.stats.lmm import NONE_POOLED, Pooled
from depdata.stats.marginal_model import Covariance, MarginalFit, whitened, with_intercepts
from depdata.stats.robust import sandwich_table
from depdata.stats.sandwich import Sandwich
from depdata.stats.visit_means import VisitMeans
from depdata.stats.whitening import ONES, PREDICTORS, RESIDUALS, cluster_totals

NODES = 15
# Random intercepts must divide some estimate's variance by this, to replace the simpler model.
WORTHWHILE_GAIN = 1.1
# They weigh people in large clusters less. Above this gain that matters, and even a hint that size
# goes with the outcome rules them out. Below it, that takes good evidence.
GAIN_FROM_WEIGHTS = 1.03
HINT_P, EVIDENCE_P = 0.2, 0.05
PEOPLE_A_VISIT = 3  # An unstructured covariance needs this, times the number of visits, at each.
# Both chosen by simulation: the evidence that leaving follows the outcome, and the shift in an
# estimate, in standard errors, at which the user must say which unit is a person.
LEAVING_P, MOST_SHIFT = 0.005, 0.5
# Units whose sizes vary by more than this may be clusters. A name such as `id` takes the second.
PEOPLES_SPREAD, NAMED_PEOPLES_SPREAD = 0.25, 0.6


@dataclass(frozen=True)
class Choice:
    """A study's fitted model, its tests, and what the methods paragraph and the code say of it.

    groups: those of the study's that the model has, the largest first.
    covariance: that of the unit that is followed, or None if rows are taken as independent.
    compared: the covariances among which AIC chose.
    every_level: whether each larger unit has a random intercept too.
    size_may_matter: whether random intercepts were passed over because of the clusters' sizes.
    """

    study: Study
    fit: MarginalFit | GLMMResult
    groups: list[str]
    covariance: str | None
    compared: tuple[str, ...] = ()
    every_level: bool = False
    size_may_matter: bool = False

    @property
    def by_visit_means(self) -> bool:
        """Whether the covariance is that of the means of several rows at each visit."""
        return isinstance(self.fit, MarginalFit) and VisitMeans in map(type, self.fit.parts)

    @property
    def drop_out(self) -> bool:
        """Whether the covariance stands in for missed visits."""
        return bool(self.compared and self.study.schedule and not self.study.schedule.is_complete)

    @cached_property
    def sandwich(self) -> Sandwich:
        return Sandwich(self.fit.working_fit(self.drop_out), self.study.clusters)

    @cached_property
    def tests(self) -> pd.DataFrame:
        """The table of `robust`."""
        return sandwich_table(self.sandwich, calibrate=True)


def choose_model(study: Study, ordinary: MarginalFit) -> Choice:
    """The model for a study, given the regression that takes its rows to be independent."""
    estimand = study.estimand
    if estimand.cluster_specific and estimand.kind != "continuous":
        return Choice(study, _generalised_mixed_model(study), study.groups[-1:], "intercept")

    columns = ordinary.columns()
    fitted = _covariances_over_time(study, columns)
    name = min(fitted, key=lambda name: fitted[name].aic, default=None)
    simple = [fitted[name]] if name else []
    # `simple` has the unit that is followed. Only visits' means take in the smaller ones too.
    first = study.followed_level if name else len(study.groups)
    end = None if name and isinstance(fitted[name], VisitMeans) else first + 1
    levels = study.levels[:first]

    size_may_matter = False
    if levels and (study.terms or estimand.cluster_specific):
        try:
            fuller = with_intercepts(simple, columns, levels, ordinary.pooled())
        except ValueError:  # the data cannot tell the variances apart
            fuller = simple
        gains = _gains(whitened(columns, simple), fuller[len(simple) :])
        equal_sizes = np.ptp(study.cluster_sizes) == 0
        harmless = estimand.kind == "continuous" and (estimand.cluster_specific or equal_sizes)
        if gains is not None and (harmless or gains[1:].max() > WORTHWHILE_GAIN):
            if not estimand.cluster_specific:
                size_may_matter = _size_may_matter(study, ordinary, fuller, levels, gains)
            if not size_may_matter:
                fit, groups = ordinary.refitted(fuller), study.groups[:end]
                return Choice(
                    study, fit, groups, name or "intercept", tuple(fitted), every_level=True
                )
    fit = ordinary.refitted(simple) if simple else ordinary
    groups = study.groups[first:end]
    return Choice(study, fit, groups, name, tuple(fitted), size_may_matter=size_may_matter)


def require_person(study: Study, choice: Choice, ordinary: MarginalFit) -> None:
    """Refuse to guess whether a unit is a person, if the estimates depend on it."""
    if study.person is not None or isinstance(choice.fit, GLMMResult):  # it is the same either way
        return

    def depends_on(person: str | Literal[False]) -> bool:
        table = choose_model(study.with_person(person), ordinary).tests
        shifts = (table["estimate"] - choice.fit.params).abs() / table["se"]
        return bool(shifts.iloc[1:].max() > MOST_SHIFT)

    # Unless leaving follows the outcome, both fits are sound, though they often differ by chance.
    unit = study.possible_person
    if unit and _absence_p(unit, ordinary.columns()) <= LEAVING_P and depends_on(unit.name):
        smallest = study.groups[-1]
        members = f', or person="{smallest}" if each {smallest} is one' * (smallest != unit.name)
        raise ValueError(
            f"Is each {unit.name} one person? Missed visits follow earlier outcomes, so the "
            "estimates depend on it. If it is one person with several rows at a visit, such as "
            f'teeth or repeated readings, give person="{unit.name}". If it is a group of people, '
            f"such as a household or a clinic, give person=False{members}."
        )
    # A person's covariance weighs the units almost alike, however many people each may hold.
    if (unit := study.schedule) and choice.compared and not study.estimand.cluster_specific:
        most = NAMED_PEOPLES_SPREAD if unit.is_called_person else PEOPLES_SPREAD
        if unit.spread(study.sizes) > most and depends_on(False):
            raise ValueError(
                f"Is each {unit.name} one person? Some have far more "
                f"{study.estimand.size or 'rows'} than others, so the estimates depend on it. If "
                f'it is one person, give person="{unit.name}". If it is a group of people, such '
                "as a hospital or a village, give person=False: a larger one then counts for more."
            )


def between_share(study: Study) -> np.ndarray:
    """The proportion of each predictor's variance that lies between the largest clusters."""
    clusters, sizes = study.clusters, study.sizes
    x = study.design.x - np.average(study.design.x, axis=0, weights=sizes)
    x[:, 0] = 0  # the intercept, but for rounding
    totals = cluster_totals(x * sizes[:, None], clusters)
    between, total = 1 / study.cluster_sizes @ totals**2, sizes @ x**2
    return np.divide(between, total, out=np.ones_like(total), where=total > 0)


def _generalised_mixed_model(study: Study) -> GLMMResult:
    design = study.design.with_groups(study.current(study.units[study.groups[-1]]))
    if study.estimand.kind == "binary":
        return fit_glmm(design, "binomial", NODES)
    poisson = fit_glmm(design, "poisson", NODES)
    if len(design.labels) == len(design.index):  # the random intercept is the overdispersion
        return poisson
    try:
        wider = fit_glmm(design, "negative_binomial", NODES)
    except ValueError:  # the sandwich still allows for the overdispersion
        return poisson
    return wider if wider.aic < poisson.aic else poisson


def _covariances_over_time(study: Study, columns: np.ndarray) -> dict[str, Covariance]:
    """The models of a person's visits that are worth comparing, each fitted.

    After drop-out, only such a model stands in for the missed visits.
    """
    schedule = study.schedule
    if not (schedule and schedule.follows_people):
        return {}
    if schedule.is_complete and study.estimand.kind != "continuous":
        return {}
    names, count = ["intercept"], len(schedule.times)
    # The other structures weigh some visits more than others, which would tilt an effect that is
    # averaged over visits. For such an effect they are used only if they are needed.
    if not schedule.is_complete and (
        not study.assumes_constant_effects or _leaving_may_follow_outcome(schedule, columns)
    ):
        if schedule.is_numeric and count > 2:
            names.append("slope")
        if schedule.attendance.min() >= PEOPLE_A_VISIT * count:
            names.append("unstructured")
    by_means = (
        schedule.weigh_alike and not schedule.is_complete and len(columns) > schedule.attended
    )
    fitted: dict[str, Covariance] = {}
    for name in names:
        with suppress(ValueError):  # the data cannot support it
            if by_means:
                levels = study.levels[study.followed_level :]
                fitted[name] = VisitMeans(name, columns, levels, study.times)
            else:
                fitted[name] = estimate_covariance(name, columns, schedule.units, study.times)
    return fitted


def _leaving_may_follow_outcome(schedule: Schedule, columns: np.ndarray) -> bool:
    """Whether there is a hint that a row's residual predicts leaving for good."""
    at_risk = schedule.visits < len(schedule.times) - 1
    leaves = schedule.is_last[schedule.occasions][at_risk].astype(float)
    if not leaves.any():
        return True  # people came back, so this test cannot tell
    x, residuals = columns[at_risk, PREDICTORS], columns[at_risk, RESIDUALS]
    return _added_predictors_p(leaves, x, x * residuals[:, None]) < HINT_P


def _absence_p(schedule: Schedule, columns: np.ndarray) -> float:
    """Whether a visit's mean residual goes with missing the next, overall or in some group.

    It can lead to a refusal, so it counts each visit once, however many rows that has.
    """
    due, absent = schedule.missed_next()
    means = pd.DataFrame(columns).groupby(schedule.occasions).mean().to_numpy()[due]
    x, residuals, absent = means[:, PREDICTORS], means[:, RESIDUALS], absent[due, None]
    return min(_added_predictors_p(residuals, x, extra) for extra in (absent, x * absent))


def _gains(columns: np.ndarray, intercepts: list) -> np.ndarray | None:
    """Each coefficient's variance without these random intercepts, over its variance with them."""
    if all(part.singular for part in intercepts):
        return None
    scale = np.linalg.norm(columns[:, PREDICTORS], axis=0)
    weights = np.linalg.pinv(columns[:, PREDICTORS] / scale).T
    without = np.sum(weights**2, axis=0)
    for part in intercepts:
        totals = cluster_totals(weights * columns[:, [ONES]] * part.loadings, part.clusters)
        without += np.sum(totals**2, axis=0)
    x = whitened(columns, intercepts)[:, PREDICTORS] / scale
    return without / np.sum(np.linalg.pinv(x) ** 2, axis=1)


def _size_may_matter(
    study: Study,
    ordinary: MarginalFit,
    parts: list[Covariance],
    levels: list[np.ndarray],
    gains: np.ndarray,
) -> bool:
    """Whether the outcome, or a cluster-level effect, seems to change with cluster size."""
    between = between_share(study) > 0.5
    if between.sum() == 1 and len(levels) == 1 and study.estimand.family == "gaussian":
        return False  # a difference within clusters weighs people almost equally anyway
    x = study.design.x[:, between]
    sizes = [np.bincount(level, study.sizes)[level] for level in levels]
    extra = [x * (size / size.mean() - 1)[:, None] for size in sizes if np.ptp(size) > 1e-9]
    if not extra:
        return False
    columns = whitened(ordinary.columns(np.hstack(extra)), parts)
    own, added = np.hsplit(columns[:, PREDICTORS], [len(between)])
    df = len(study.cluster_sizes) - int(between.sum())
    p = _added_predictors_p(columns[:, RESIDUALS], own, added, df, ordinary.pooled())
    return p < (HINT_P if np.any(gains[between][1:] > GAIN_FROM_WEIGHTS) else EVIDENCE_P)


def _added_predictors_p(
    y: np.ndarray,
    x: np.ndarray,
    extra: np.ndarray,
    df: int | None = None,
    pooled: Pooled = NONE_POOLED,
) -> float:
    """The F test for `extra` in least squares. `df` is what is left before they are added."""
    left, ranks = [], []
    for predictors in (x, np.hstack([x, extra])):
        predictors = predictors / np.maximum(np.linalg.norm(predictors, axis=0), 1e-300)
        coefficients, _, rank, _ = np.linalg.lstsq(predictors, y, rcond=1e-9)
        left.append(np.sum((y - predictors @ coefficients) ** 2) + pooled.squares)
        ranks.append(rank)
    added = ranks[1] - ranks[0]
    df = (len(y) - ranks[0] if df is None else df) - added
    if added == 0:  # they are in the model already
        return 1.0
    if df < 1 or left[1] == 0:  # nothing is left to rule them out
        return 0.0
    f = max(left[0] - left[1], 0) / added / (left[1] / (len(y) + pooled.df - ranks[1]))
    return float(special.fdtrc(added, df, f))
