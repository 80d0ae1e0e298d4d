"""Recognise a matched case-control study, for which none of our models is right."""

import numpy as np
import pandas as pd

from depdata.analysis.preparation import quoted
from depdata.analysis.study import Study

# By chance, at most half of the sets would have the same number of cases.
FEWEST_SETS = 15
NEARLY_ALL = 0.95
MOST_EMPTY = 0.15  # the proportion of sets that lost their case before the file was saved
MANY = 10  # cases and controls in a set, as in a whole centre, which needs no conditioning


def refuse_matched_sets(study: Study) -> None:
    """Raise ValueError if the design, and not chance, decided how many cases each set has."""
    estimand = study.estimand
    if estimand.kind != "binary" or estimand.has_trials or not study.terms:
        return
    if study.event is None:  # the outcome is an expression
        cases = pd.Series(study.y).groupby(study.levels[-1])
    else:  # incomplete rows count too, since a set that lost its case was matched all the same
        rows = study.all_rows.dropna(subset=study.outcome)
        is_case = (rows[study.outcome] == study.event).astype(int)
        cases = is_case.groupby([rows[name].to_numpy() for name in study.groups])
    sets = cases.agg(["sum", "size"]).query("size > 1")
    rarer = np.minimum(sets["sum"], sets["size"] - sets["sum"])
    is_matched = rarer.between(1, MANY - 1)
    is_repeated = study.schedule and study.schedule.is_repeated
    for fixed in sets["sum"], sets["size"] - sets["sum"], sets["sum"] / sets["size"]:
        whole = max(np.sum(fixed > 0), (1 - MOST_EMPTY) * len(sets))
        # In a cross-over trial of a good treatment, nearly everyone has one case too.
        needed = len(sets) if is_repeated else NEARLY_ALL * whole
        is_fixed = fixed[is_matched].value_counts().max() >= max(needed, FEWEST_SETS)
        if is_fixed and not _runs_one_way(study):
            unit = study.groups[-1]
            raise ValueError(
                f"Nearly every {unit} has the same number, or share, of cases, as in a matched "
                "case-control or case-crossover study. GEE and mixed models give the wrong odds "
                "ratio for that design. Use conditional logistic regression, with no intercept: "
                f"sm.ConditionalLogit(outcome, predictors, groups=data[{quoted(unit)}]).fit()."
            )


def _runs_one_way(study: Study) -> bool:
    """Whether the outcome only rises over visits, or only falls, as with a first event or a cure.

    Then nearly everyone may have one case with no matching.
    """
    if not ((schedule := study.schedule) and schedule.is_repeated):
        return False
    means = pd.Series(study.y).groupby([schedule.units, schedule.visits]).mean()
    steps = means.groupby(level=0).diff()
    return min((steps > 0).sum(), (steps < 0).sum()) <= (1 - NEARLY_ALL) * schedule.unit_count
