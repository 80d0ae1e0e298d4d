"""Simulated studies with a known truth, on which `analyse` must hold its error rate.

Each design also has the test that a statistician who knew how the data arose would use.
"""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd
from numpy.polynomial.hermite_e import hermegauss
from scipy import stats
from scipy.special import expit, logit

import depdata
from depdata.stats.covariances import Unstructured
from depdata.stats.lmm import LinearMixedModel


@dataclass(frozen=True)
class StudyDesign:
    """`simple` says that a model with one random intercept is true."""

    name: str
    draw: Callable[[np.random.Generator], pd.DataFrame]
    truth: float
    correct_p: Callable[[pd.DataFrame], float] | None
    formula: str = "y ~ x"
    term: str = "x"
    options: dict = field(default_factory=dict)
    simple: bool = False

    def analyse(self, data):
        defaults = {"groups": "cluster", "kind": "continuous", "time": None}
        return depdata.analyse(self.formula, data, **(defaults | self.options))


def looks(result):
    """The finding of each check that says LOOK, by name."""
    return result.checks.query("verdict == 'LOOK'")["finding"].to_dict()


def error_rates(design, studies, seed=0, compare=True):
    """The proportions of studies missed, found significant, and refused."""
    rng = np.random.default_rng([seed, zlib.crc32(design.name.encode())])
    missed, found, correct = [], [], []
    for _ in range(studies):
        data = design.draw(rng)
        try:
            row = design.analyse(data).table.loc[design.term]
        except ValueError:  # such as an arm with no events
            continue
        missed.append(not row["low"] <= design.truth <= row["high"])
        found.append(row["p"] < 0.05)
        if compare and design.correct_p:
            correct.append(design.correct_p(data) < 0.05)
    return {
        "missed": np.mean(missed),
        "power": np.mean(found) if design.correct_p else np.nan,
        "correct": np.mean(correct) if correct else np.nan,
        "refused": 1 - len(missed) / studies,
    }


# The correctly specified models. Each tests the last of its predictors.


def predictors(data, names):
    """An intercept, then columns, products written a:b, and categories written [a]."""
    columns = [np.ones(len(data))]
    for name in names:
        if name.startswith("["):
            codes = data[name[1:-1]].to_numpy()
            columns += [codes == code for code in np.unique(codes)[1:]]
        else:
            columns.append(np.prod([data[part].to_numpy() for part in name.split(":")], axis=0))
    return np.column_stack(columns)


def mixed(data, names=("x",), slope=None, cells=None):
    """lmerTest's p-value. With `cells`, the model is fitted to the means of equal cells."""
    if cells:
        data = data.groupby(["cluster", cells], as_index=False).mean()
    z = predictors(data, [slope] if slope else [])
    clusters = pd.factorize(data["cluster"])[0]
    model = LinearMixedModel(data["y"].to_numpy(), predictors(data, names), z, clusters)
    best = model.at_optimum(model.maximum(model.pack(np.eye(z.shape[1]) / 2)))
    return 2 * stats.t.sf(abs(best.estimates[-1] / best.errors[-1]), best.df[-1])


def generalised(data, formula="y ~ x", between=True, **options):
    """A GLMM's Wald test: t for a cluster-level predictor, otherwise z."""
    fit = depdata.glmm(formula, data, "cluster", **options)
    return 2 * stats.t.sf(abs(fit.tvalues.iloc[-1]), fit.ngroups - 2 if between else 1e6)


def welch(data):
    means = data.groupby("cluster").mean()
    return stats.ttest_ind(*(means["y"][means["x"] == x] for x in (0, 1)), equal_var=False).pvalue


def unstructured(data):
    columns = np.c_[predictors(data, ["x", "time", "x:time"]), data["y"], np.ones(len(data))]
    rows = Unstructured(columns, data["cluster"].to_numpy(), data["time"].to_numpy()).whiten(
        columns
    )
    covariance = np.linalg.inv(rows[:, :4].T @ rows[:, :4])
    estimate = covariance[-1] @ rows[:, :4].T @ rows[:, 4]
    return 2 * stats.t.sf(abs(estimate) / covariance[-1, -1] ** 0.5, data["cluster"].max() - 1)


# The studies.


def sizes_of(rng, count, mean, cv):
    return np.maximum(2, rng.gamma(cv**-2, mean * cv**2, count).round()) if cv else [mean] * count


def clusters_of(sizes, exposed=None):
    cluster = np.repeat(np.arange(len(sizes)), np.asarray(sizes, int))
    return cluster, 1 * (cluster < (exposed or len(sizes) // 2))


def trial(rng, effect, count=30, size=20, cv=0, icc=0.1, exposed=None, wider=1):
    cluster, x = clusters_of(sizes_of(rng, count, size, cv), exposed)
    noise = rng.normal(0, icc**0.5, count)[cluster] * np.where(x, wider, 1)
    y = effect * x + noise + rng.normal(0, (1 - icc) ** 0.5, len(x))
    return pd.DataFrame({"cluster": cluster, "x": x, "y": y})


def size_changes_effect(rng, small, large, sizes=(10, 50)):
    size = rng.choice(sizes, 40)
    cluster, x = clusters_of(size)
    is_large = size[cluster] == sizes[1]
    y = np.where(is_large, large, small) * x + rng.normal(0, 0.3, 40)[cluster]
    y += rng.normal(0, 0.95, len(x))
    centred = is_large - sizes[1] / sum(sizes)
    return pd.DataFrame({"cluster": cluster, "x": x, "large": centred, "y": y})


def multisite(rng, effect, count=24, size=20, cv=0, slope_sd=0):
    cluster, _ = clusters_of(sizes_of(rng, count, size, cv))
    x = rng.integers(0, 2, len(cluster))
    y = rng.normal(0, 0.6, count)[cluster] + rng.normal(effect, slope_sd, count)[cluster] * x
    return pd.DataFrame({"cluster": cluster, "x": x, "y": y + rng.normal(0, 0.8, len(x))})


def average_risk(log_odds, sd):
    nodes, weights = hermegauss(60)
    return expit(log_odds + sd * nodes) @ weights / weights.sum()


def averaged(measure, base, effect, sd):
    """The population-averaged effect in a random-intercept logistic model."""
    p0, p1 = average_risk(base, sd), average_risk(base + effect, sd)
    return {"odds": np.exp(logit(p1) - logit(p0)), "ratio": p1 / p0, "difference": p1 - p0}[measure]


def binary(rng, base, effect, sd, count=30, size=30, cv=0, exposed=None, within=False):
    cluster, x = clusters_of(sizes_of(rng, count, size, cv), exposed)
    x = np.arange(len(x)) % 2 if within else x
    risk = expit(base + effect * x + rng.normal(0, sd, count)[cluster])
    return pd.DataFrame({"cluster": cluster, "x": x, "y": 1 * (rng.random(len(x)) < risk)})


def size_goes_with_risk(rng, effect):
    size = rng.choice([8, 60], 50)
    cluster, x = clusters_of(size)
    large = 1 * (size[cluster] == 60)
    risk = expit(0.3 - 2.3 * large + effect * x + rng.normal(0, 0.4, 50)[cluster])
    y = 1 * (rng.random(len(x)) < risk)
    return pd.DataFrame({"cluster": cluster, "x": x, "large": large, "y": y})


def risk_over_people(effect):
    return (8 * average_risk(0.3 + effect, 0.4) + 60 * average_risk(effect - 2, 0.4)) / 68


def cases_out_of_n(rng):
    n, x = np.asarray(sizes_of(rng, 30, 60, 0.6), int), np.arange(30) % 2
    y = rng.binomial(n, expit(-1 + 0.5 * x + rng.normal(0, 0.45, 30)))
    return pd.DataFrame({"cluster": np.arange(30), "x": x, "n": n, "y": y})


def counts(rng, effect, alpha=0, within=False, uneven=False):
    cluster, x = clusters_of([15] * 30)
    x = rng.integers(0, 2, len(x)) if within else x
    years = rng.uniform(0.3, 1.7, len(x)) * (1 + x) if uneven else np.ones(len(x))
    frailty = rng.gamma(1 / alpha, alpha, len(x)) if alpha else 1
    y = rng.poisson(frailty * years * np.exp(0.7 + effect * x + rng.normal(0, 0.35, 30)[cluster]))
    return pd.DataFrame({"cluster": cluster, "x": x, "years": years, "y": y})


def long_table(rng, y, x, leaving=None):
    """`leaving` gives the chance of never coming back, from the last outcome and the arm."""
    stays = np.ones(y.shape, bool)
    if leaving:
        stays[:, 1:] = np.cumprod(rng.random(y[:, 1:].shape) > leaving(y[:, :-1], x), axis=1)
    person, time = np.nonzero(stays)
    return pd.DataFrame({"cluster": person, "x": x[person, 0], "time": time, "y": y[stays]})


def visits(rng, effect, people=120, slope_sd=0, decay=0, drop_out=False):
    x, time = np.arange(people)[:, None] % 2, np.arange(5)
    noise = rng.normal(size=(people, 5)) @ np.linalg.cholesky(decay ** abs(time - time[:, None])).T
    y = rng.normal(0, 0 if decay else 1, (people, 1)) + noise
    y += (effect * x + rng.normal(0, slope_sd, (people, 1))) * time
    return long_table(
        rng, y, x, (lambda y, x: expit(-2.6 + y * (0.3 + x) + x)) if drop_out else None
    )


def binary_visits(rng, drop_out):
    """The marginal log-odds are a straight line in time, whatever the correlation."""
    x, time = np.arange(300)[:, None] % 2, np.arange(4)
    latent = 0.6**0.5 * rng.normal(size=(300, 1)) + 0.4**0.5 * rng.normal(size=(300, 4))
    y = 1 * (stats.norm.cdf(latent) < expit(-0.4 + 0.25 * x * time))
    return long_table(rng, y, x, (lambda y, x: 0.05 + y * (0.1 + 0.25 * x)) if drop_out else None)


def count_visits(rng):
    x, time = np.arange(150)[:, None] % 2, np.arange(4)
    y = rng.poisson(np.exp(0.7 + rng.normal(0, 0.7, (150, 1)) - 0.13 * x * time))
    return long_table(rng, y, x, lambda y, x: 0.05 + 0.4 * x * (y > 3))


def stepped_wedge(rng, effect, period_sd=0):
    cluster, period, _ = np.indices((12, 5, 20)).reshape(3, -1)
    x = 1 * (period > cluster % 4)
    level = rng.normal(0, 0.3, (12, 1)) + rng.normal(0, period_sd, (12, 5))
    y = effect * x + level[cluster, period] + np.array([0, 0.3, 0.4, 0.4, 0.7])[period]
    y = y + rng.normal(0, 0.95, len(y))
    return pd.DataFrame({"cluster": cluster, "period": period, "x": x, "y": y})


def classes_in_schools(rng):
    school, group, _ = np.indices((16, 4, 10)).reshape(3, -1)
    level = rng.normal(0, 0.35, (16, 1)) + rng.normal(0, 0.3, (16, 4))
    y = 0.6 * (school % 2) + level[school, group] + rng.normal(0, 0.9, len(school))
    return pd.DataFrame({"cluster": school, "class": group, "x": school % 2, "y": y})


def baseline_and_follow_up(rng):
    data = trial(rng, 0, count=20, icc=0.15).rename(columns={"y": "baseline"})
    return data.assign(y=0.6 * data["baseline"] + 0.7 * trial(rng, 0.5, count=20)["y"])


BINARY = {"kind": "binary"}
SPECIFIC = {"question": "cluster-specific"}
RATES = {"kind": "count", "follow_up": "years"}
GROWTH = {"formula": "y ~ x * time", "term": "x:time"}
TIME = {"time": "time"}
PERIOD = {"time": "period"}
growth = partial(mixed, names=["x", "time", "x:time"])
within_glmm = partial(generalised, between=False)


def simple(*arguments, **options):
    return StudyDesign(*arguments, **options, simple=True)


def linear(name, effect, correct_p=mixed, draw=trial, is_simple=True, **settings):
    made = partial(draw, effect=effect, **settings)
    return StudyDesign(name, made, effect, correct_p, simple=is_simple)


def logistic(name, base, effect, sd, measure="odds", is_simple=True, **settings):
    full = {"odds": "odds_ratio", "ratio": "risk_ratio", "difference": "risk_difference"}[measure]
    return StudyDesign(
        name,
        partial(binary, base=base, effect=effect, sd=sd, **settings),
        averaged(measure, base, effect, sd),
        partial(generalised, between=not settings.get("within")),
        options=BINARY | {"measure": full},
        simple=is_simple,
    )


DESIGNS = [
    linear("Cluster trial, 10 clusters", 0.7, count=10),
    linear("Very unequal cluster sizes", 0.42, cv=0.8),
    linear("Exposure varies within clusters", 0.21, draw=multisite, cv=0.5),
    linear("Pairs", 0.55, draw=multisite, count=60, size=2),
    linear(
        "Effect differs between clusters",
        0.35,
        partial(mixed, slope="x"),
        multisite,
        False,
        slope_sd=0.5,
    ),
    linear("2 of 30 clusters exposed", 1.2, exposed=2, is_simple=False),
    linear("3 of 30 clusters exposed", 0.9, exposed=3, is_simple=False),
    linear("5 exposed clusters that vary more", 1.2, welch, is_simple=False, exposed=5, wider=2.5),
    StudyDesign(
        "Effect goes with cluster size",
        partial(size_changes_effect, small=0, large=0.4),
        0.4 * 50 / 60,
        partial(mixed, names=["large", "x:large", "x"]),
    ),
    simple(
        "Adjusted for baseline",
        baseline_and_follow_up,
        0.35,
        partial(mixed, names=["baseline", "x"]),
        "y ~ x + baseline",
    ),
    StudyDesign(
        "Classes within schools",
        classes_in_schools,
        0.6,
        partial(mixed, cells="class"),
        options={"groups": ["cluster", "class"]},
    ),
    StudyDesign(
        "A mean, 12 unequal clusters",
        partial(trial, effect=0, count=12, cv=0.8),
        0,
        None,
        "y ~ 1",
        "Intercept",
    ),
    StudyDesign(
        "People differ in slope",
        partial(visits, effect=0.35, people=60, slope_sd=0.4),
        0.35,
        partial(growth, slope="time"),
        **GROWTH,
        options=TIME,
    ),
    simple(
        "Drop-out", partial(visits, effect=0.2, drop_out=True), 0.2, growth, **GROWTH, options=TIME
    ),
    StudyDesign(
        "Drop-out, and slopes differ",
        partial(visits, effect=0.3, slope_sd=0.4, drop_out=True),
        0.3,
        partial(growth, slope="time"),
        **GROWTH,
        options=TIME,
    ),
    StudyDesign(
        "Drop-out, and correlation fades",
        partial(visits, effect=0.17, decay=0.7, drop_out=True),
        0.17,
        unstructured,
        **GROWTH,
        options=TIME,
    ),
    simple(
        "Stepped wedge",
        partial(stepped_wedge, effect=0.3),
        0.3,
        partial(mixed, names=["[period]", "x"]),
        options=PERIOD,
    ),
    StudyDesign(
        "Stepped wedge, cluster-period effects",
        partial(stepped_wedge, effect=0.4, period_sd=0.25),
        0.4,
        partial(mixed, names=["[period]", "x"], cells="period"),
        options=PERIOD,
    ),
    logistic("Odds ratio, 10 unequal clusters", -1, 1.1, 0.45, count=10, cv=0.6),
    logistic("Odds ratio, 3 of 30 exposed", -1, 1.3, 0.45, exposed=3, is_simple=False),
    logistic("Risk ratio", -1, 0.6, 0.45, "ratio", cv=0.4),
    logistic("Risk difference", -1, 0.6, 0.45, "difference", cv=0.4),
    logistic("Rare outcome", -4, 1, 0.5),
    logistic("Binary pairs", -0.5, 0.8, 1.5, count=150, size=2, within=True),
    StudyDesign(
        "Risk goes with cluster size",
        partial(size_goes_with_risk, effect=0.6),
        np.exp(logit(risk_over_people(0.6)) - logit(risk_over_people(0))),
        partial(generalised, formula="y ~ large + x"),
        options=BINARY,
    ),
    StudyDesign(
        "A prevalence that goes with cluster size",
        partial(size_goes_with_risk, effect=0),
        risk_over_people(0),
        None,
        "y ~ 1",
        "Intercept",
        BINARY,
    ),
    simple(
        "Cases out of n",
        cases_out_of_n,
        averaged("odds", -1, 0.5, 0.45),
        partial(generalised, trials="n"),
        options=BINARY | {"trials": "n"},
    ),
    StudyDesign(
        "Binary, with drop-out",
        partial(binary_visits, drop_out=True),
        np.exp(0.25),
        partial(within_glmm, formula="y ~ x * time", nagq=7),
        **GROWTH,
        options=BINARY | TIME,
    ),
    simple(
        "Cluster-specific odds ratio, 12 clusters",
        partial(binary, base=-1, effect=1.2, sd=0.6, count=12),
        np.exp(1.2),
        generalised,
        options=BINARY | SPECIFIC,
    ),
    simple(
        "Counts, unequal follow-up",
        partial(counts, effect=0.35, uneven=True),
        np.exp(0.35),
        partial(generalised, family="poisson", exposure="years"),
        options=RATES,
    ),
    simple(
        "Counts, with drop-out",
        count_visits,
        np.exp(-0.13),
        partial(within_glmm, formula="y ~ x * time", family="poisson"),
        **GROWTH,
        options=TIME | {"kind": "count", "follow_up": "equal"},
    ),
    StudyDesign(
        "Overdispersed counts, cluster-specific",
        partial(counts, effect=0.3, alpha=1, within=True),
        np.exp(0.3),
        partial(within_glmm, family="negative_binomial"),
        options=RATES | SPECIFIC,
    ),
]
