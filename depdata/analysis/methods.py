"""The title of the table, and the methods paragraph."""

import numpy as np

from depdata.analysis.choosing import Choice
from depdata.analysis.study import Study
from depdata.analysis.wording import factor_label, term_label
from depdata.spellings import as_typed
from depdata.stats.covariances import RandomEffects
from depdata.stats.glmm_result import TITLES, GLMMResult

REGRESSIONS = {
    "difference": "linear regression",
    "odds_ratio": "logistic regression",
    "risk_ratio": "modified Poisson regression",
    "risk_difference": "linear regression of the risk",
    "rate_ratio": "Poisson regression",
}


def table_title(study: Study) -> str:
    """The scale, the outcome, the event and the question."""
    estimand, outcome = study.estimand, factor_label(study, study.outcome)
    if study.event is not None:
        outcome += f" = {as_typed(study.event)}"
    elif estimand.has_trials:
        outcome += f" out of {estimand.size}"
    elif estimand.kind == "count" and not study.terms:
        outcome += f" per unit of {estimand.size}" if estimand.size else " per row"
    if not study.terms:
        joining = "with" if estimand.kind == "binary" else "of"
        over = f"in a typical {study.groups[-1]}" if estimand.cluster_specific else "overall"
        return f"{estimand.average_name} {joining} {outcome} {over}"
    is_mean = estimand.kind == "continuous"
    scale = "Differences in mean" if is_mean else f"{estimand.measure_name}s for"
    question = "cluster-specific" if estimand.cluster_specific else "population-averaged"
    return f"{scale} {outcome} ({question})"


def methods_paragraph(study: Study, choice: Choice) -> str:
    """What was analysed, what was estimated, by which model, and how the intervals were made."""
    title = table_title(study)
    estimated = ("" if study.terms else "the ") + title[0].lower() + title[1:]
    sentences = [
        _sample(study),
        *_clustering(study),
        f"We estimated {estimated} by {_model(study, choice)}.",
        *_terms(study),
        *_reasons(study, choice),
        "Confidence intervals and p-values used the bias-reduced sandwich estimator (CR2), "
        f"clustered by {study.groups[0]}, and t distributions with Bell and McCaffrey's degrees "
        "of freedom, calibrated for any correlation left in the residuals.",
    ]
    return " ".join(sentences)


def _sample(study: Study) -> str:
    counts = [
        f"{level.max() + 1:,} {'clusters' if k == 0 else 'smaller units'} ({name})"
        for k, (name, level) in enumerate(zip(study.groups, study.levels, strict=True))
    ]
    sizes = np.bincount(study.clusters)
    spread = f"{sizes.min():,} to {sizes.max():,}" if np.ptp(sizes) else f"{sizes[0]:,}"
    text = f"We analysed {len(study.rows):,} observations in {_listed(counts)}"
    text += f", with {spread} rows in each cluster." if sizes.max() > 1 else "."
    if study.estimand.kind != "continuous":
        text += f" There were {study.y.sum():,.0f} events"
        size = study.estimand.size
        text += f" in a total of {study.sizes.sum():,.6g} ({size})." if size else "."
    if left_out := len(study.data) - len(study.rows):
        text += f" We left out {left_out:,} of {len(study.data):,} rows for missing values."
    if study.carried:
        text += f" Each {study.groups[-1]}'s first {_listed(study.carried)} applied at all times."
    return text


def _clustering(study: Study) -> list[str]:
    if study.estimand.size or len(study.cluster_sizes) == len(study.y):
        return []
    ones = np.ones(len(study.y))
    try:
        part = RandomEffects.estimate(np.c_[ones, study.y, ones], study.clusters)
    except ValueError:  # the outcome never varies within a cluster
        return []
    ratio = part.loadings.item() ** 2
    scale = "" if study.estimand.kind == "continuous" else ", on the outcome's own scale"
    return [f"The unadjusted ICC for {study.groups[0]} was {ratio / (1 + ratio):.3f}{scale}."]


def _model(study: Study, choice: Choice) -> str:
    fit, estimand = choice.fit, study.estimand
    regression = REGRESSIONS[estimand.measure]
    offset = ""
    if estimand.size and estimand.family == "poisson":
        offset = f", with the logarithm of {estimand.size} as an offset"
    if isinstance(fit, GLMMResult):
        return (
            f"a {TITLES[fit.family]} mixed model with a random intercept for {study.groups[-1]} "
            f"(adaptive quadrature, {fit.nagq} nodes){offset}"
        )
    if choice.covariance is None:
        return f"{regression} (GEE with an independence working correlation){offset}"
    unit = study.groups[study.followed_level] if choice.by_visit_means else choice.groups[-1]
    structure = {
        "intercept": f"a random intercept for {unit}",
        "slope": f"a random intercept and a random slope in {study.time} for {unit}",
        "unstructured": f"an unstructured covariance over {study.time} within {unit}",
    }[choice.covariance]
    if choice.by_visit_means:
        structure += f", fitted to the mean of its rows at each {study.time}"
    if larger := choice.groups[: choice.groups.index(unit)]:
        structure += f", and a random intercept for {' and '.join(larger)}"
    if estimand.kind == "continuous":
        return f"a linear mixed model (REML) with {structure}"
    return (
        f"{regression} with GEE{offset}. The working covariance, estimated by REML from the "
        f"working residuals, had {structure}"
    )


def _terms(study: Study) -> list[str]:
    names = [term_label(study, term) for term in study.terms]
    if not names:
        return []
    text = f"The model included {_listed(names)}"
    return [text + (" as a category." if study.time_added else ".")]


def _listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def _reasons(study: Study, choice: Choice) -> list[str]:
    reasons = []
    if len(choice.compared) > 1:
        names = [name if name == "unstructured" else f"random {name}" for name in choice.compared]
        reasons.append(f"AIC chose the covariance from these: {', '.join(names)}.")
    if study.schedule and study.schedule.follows_people and not study.schedule.is_complete:
        reasons.append(
            f"Each {study.schedule.name} contributed the visits that it had, assuming that any "
            "others were missing at random given the predictors and earlier outcomes."
        )
    unequal = np.ptp(study.cluster_sizes) > 0
    if choice.size_may_matter:
        reasons.append(
            "People in large and small clusters had the same weight, because the outcome may go "
            "with cluster size."
        )
    elif choice.every_level and unequal and not study.estimand.cluster_specific:
        reasons.append(
            "This model was more precise than working independence, and we found no clear sign "
            "that the unequal cluster sizes would bias it."
        )
    return reasons
