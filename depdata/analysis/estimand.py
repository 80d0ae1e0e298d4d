"""What is to be estimated, and on which scale."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

QUESTIONS = ("population-averaged", "cluster-specific")
MEASURES = {
    "continuous": ("difference",),
    "binary": ("odds_ratio", "risk_ratio", "risk_difference"),
    "count": ("rate_ratio",),
}
# A risk ratio comes from a log link and a risk difference from none. The sandwich mends the rest.
FAMILY_OF = {
    "difference": "gaussian",
    "odds_ratio": "binomial",
    "risk_ratio": "poisson",
    "risk_difference": "gaussian",
    "rate_ratio": "poisson",
}


@dataclass(frozen=True)
class Estimand:
    """What is estimated. `size` names the column of denominators or person-time, if any."""

    kind: str
    measure: str
    cluster_specific: bool
    size: str | None

    @property
    def family(self) -> str:
        return FAMILY_OF[self.measure]

    @property
    def measure_name(self) -> str:
        return self.measure.replace("_", " ").capitalize()

    @property
    def average_name(self) -> str:
        return {"continuous": "Mean", "binary": "Proportion", "count": "Rate"}[self.kind]

    @property
    def is_ratio(self) -> bool:
        return self.family != "gaussian"

    @property
    def has_trials(self) -> bool:
        return self.kind == "binary" and self.size is not None


def estimand_from(kind: Any, measure: Any, question: Any, follow_up: Any, trials: Any) -> Estimand:
    """The estimand that the arguments of `analyse` describe, if they agree with each other."""
    kind, question = _one_of("kind", kind, MEASURES), _one_of("question", question, QUESTIONS)
    if measure is None:
        measure = MEASURES[kind][0]
    measure = _one_of(f"For a {kind} outcome, measure", measure, MEASURES[kind])
    for name, column in {"follow_up": follow_up, "trials": trials}.items():
        if not isinstance(column, str | None):
            raise ValueError(f"{name} must be the name of a column, in quotation marks.")
    if kind == "count" and trials is None and follow_up is None:
        raise ValueError(
            "A count depends on how long each row was followed. Give follow_up as the column of "
            'person-time, or as "equal" if every row was followed for the same time.'
        )
    if kind != "binary" and trials is not None:
        raise ValueError('trials holds the denominators of cases out of n, so kind is "binary".')
    if kind != "count" and follow_up not in (None, "equal"):
        raise ValueError(
            'follow_up is the person-time of a count. To compare rates, kind must be "count", '
            "which also suits an event that can happen only once."
        )
    cluster_specific = question == "cluster-specific"
    if cluster_specific and measure in ("risk_ratio", "risk_difference"):
        raise ValueError(
            f"A cluster-specific {measure.replace('_', ' ')} differs from cluster to cluster. Ask "
            'the "population-averaged" question, or for the measure "odds_ratio".'
        )
    size = trials if follow_up in (None, "equal") else follow_up
    return Estimand(kind, measure, cluster_specific, size)


def _one_of(name: str, value: Any, choices: Collection[str]) -> str:
    def letters(text: Any) -> str:
        return "".join(filter(str.isalpha, str(text).lower()))

    for choice in choices:
        if letters(choice) == letters(value):
            return choice
    raise ValueError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}.")
