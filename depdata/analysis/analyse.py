"""A whole analysis in one call."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import pandas as pd
import patsy

from depdata.analysis.analysis_result import Analysis
from depdata.analysis.choosing import choose_model, require_person
from depdata.analysis.estimand import estimand_from
from depdata.analysis.matched_sets import refuse_matched_sets
from depdata.analysis.study import Study
from depdata.stats.arguments import require_formula_and_data
from depdata.stats.formula import parse
from depdata.stats.marginal_model import MarginalFit


def analyse(
    formula: str,
    data: pd.DataFrame,
    groups: str | Sequence[str],
    *,
    kind: str,
    time: str | None,
    person: str | Literal[False] | None = None,
    follow_up: str | None = None,
    trials: str | None = None,
    measure: str | None = None,
    question: str = "population-averaged",
    event: Any = None,
    references: Mapping[str, Any] | None = None,
) -> Analysis:
    """Take a table of clustered or repeated measurements to a result that can be reported.

    The question chooses the model. The intervals always come from the bias-reduced sandwich on
    the largest clusters. Where the answer depends on something that was not said, a ValueError
    asks for it.

    Args:
        formula: The outcome and the predictors, as in statsmodels. With no time, "y ~ 1" gives a
            plain mean, prevalence or rate.
        data: A DataFrame with one row for each measurement. Incomplete rows are left out.
        groups: The column of clusters, or nested columns with the largest unit first. With
            repeated measurements, the smallest unit is what was measured again: the person, or
            their eye or tooth.
        kind: "continuous", "binary" or "count".
        time: The column that says at which visit or in which period a row was measured, or None.
            If the formula lacks it, it enters as a category.
        person: The column in `groups` that identifies a person, or False if none does. Teeth and
            a household's members look alike in the data, as do a person and a hospital with a row
            a month, so a ValueError asks for this where the estimates depend on it.
        follow_up: For a count, the column of person-time, or "equal".
        trials: For cases out of n, the column that holds n.
        measure: For a binary outcome, "odds_ratio" (the default), "risk_ratio" or
            "risk_difference".
        question: "population-averaged", which averages over people, or "cluster-specific".
        event: The value of a binary outcome that is the event. It is needed unless the outcome is
            coded 0 and 1, False and True, or no and yes.
        references: Columns to treat as categories, each with its reference: {"smoker": "No"}.

    Returns:
        An `Analysis`, with `table`, `report()`, `checks`, `methods`, `code` and `forest_plot()`.

    Example:
        >>> import depdata
        >>> result = depdata.analyse(
        ...     "referred ~ age", depdata.load_clinics(), "clinic_id", kind="binary", time=None
        ... )
        >>> result.report()
                      Odds ratio          95% CI        p
        age, per unit      1.032  1.020 to 1.044  < 0.001
    """
    require_formula_and_data(formula, data)
    estimand = estimand_from(kind, measure, question, follow_up, trials)
    if estimand.kind == "binary" and parse(formula).terms == [[]] and time is None:
        # The log-odds scale keeps the interval for a prevalence between 0 and 1.
        estimand = replace(estimand, measure="odds_ratio")
    scope = patsy.EvalEnvironment.capture(1)
    study = Study(formula, data, groups, time, estimand, event, references or {}, scope, person)
    refuse_matched_sets(study)
    ordinary = MarginalFit(study.design, estimand.family, estimand.has_trials)
    choice = choose_model(study, ordinary)
    require_person(study, choice, ordinary)
    return Analysis(study, choice, ordinary)
