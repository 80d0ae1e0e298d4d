"""Check a study's table against its description, and code it for fitting."""

import copy
import keyword
import re
import unicodedata
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
import pandas as pd
import patsy

from depdata.analysis.estimand import Estimand
from depdata.analysis.preparation import Preparation, quoted
from depdata.analysis.schedule import Schedule
from depdata.analysis.time_terms import columns_that_mark_time, require_times_own_effect
from depdata.stats.design import Design
from depdata.stats.formula import columns_named, parse
from depdata.stats.marginal_model import nested_clusters
from depdata.stats.outcomes import checked_outcome

# A column with one of these names would hide the function that a formula calls by it.
RESERVED = ("C", "I", "Q", "np")


class Study:
    """The complete rows of a study, coded for fitting.

    rows, all_rows: the columns that are used, without and with the incomplete rows.
    preparation: the steps that made `rows` from `data`.
    groups, levels: each level of clustering, the largest first, as its column's name and as each
        row's unit, numbered from 0. `clusters` is the largest level.
    person: the one of `groups` that is a person, False if none is, or None if that was not said.
    schedules: the visits of each level, if there is a time. `schedule` is that of the person, or
        else of the smallest units, or of the people with whom those come and go.
    units: for each of `groups`, a column of `rows` whose labels do not restart in each larger unit.
    original: the user's name for each column that had to be renamed or renumbered.
    carried: the predictors that were recorded at the first visit only, and copied to the others.
    y, sizes: each row's outcome, and its denominator or person-time, which is 1 if none is given.
    terms: the formula's terms in the order in which they were written, without the intercept.
    """

    def __init__(
        self,
        formula: str,
        data: pd.DataFrame,
        groups: Any,
        time: str | None,
        estimand: Estimand,
        event: Any,
        references: Mapping[str, Any],
        scope: patsy.EvalEnvironment,
        person: str | Literal[False] | None,
    ) -> None:
        self.groups, self.person = _checked_arguments(groups, time, references, person), person
        if person and estimand.has_trials:  # the covariances over time are for single outcomes
            raise ValueError(
                f"To follow each {person} as a person, give each of the {estimand.size} trials a "
                "row of its own, with an outcome of 0 or 1, and leave trials as None."
            )
        self.formula, self.data, self.time, self.estimand = formula, data, time, estimand
        self.original: dict[str, str] = {}
        self.event: Any = None
        self.time_markers: list[str] = []
        outcome, terms = parse(formula)
        if [] not in terms:
            raise ValueError(
                "Keep the intercept: remove the 0 or -1 from the formula. For the mean or "
                'prevalence in each group, analyse that group\'s rows with "outcome ~ 1".'
            )
        if outcome.startswith("C("):
            raise ValueError(f"Write the outcome without C(), in place of {outcome}.")
        outcomes = list(columns_named([outcome], data))
        self.predictors = list(columns_named([code for term in terms for code in term], data))
        self.outcome = outcomes[0] if _is_column(outcome) else outcome
        if both := set(outcomes) & set(self.groups) or {self.outcome} & set(self.predictors):
            raise ValueError(f"{both.pop()} is the outcome, so it cannot have another role too.")

        others = [name for name in (time, estimand.size) if name is not None]
        columns = list(dict.fromkeys([*outcomes, *self.predictors, *self.groups, *others]))
        self.preparation = steps = Preparation(data, columns)
        self.carried = (
            steps.carry_baseline_values(self.predictors, self.groups, time) if time else []
        )
        self.all_rows = steps.rows
        self.missing = steps.keep_complete_rows(numbers=[self.outcome, estimand.size])
        if estimand.kind == "binary":
            self._code_binary_outcome(outcome, event)
        steps.code_categories([*self.predictors, *filter(None, [time])], references)
        self._number_clusters()
        self.time_added = self._add_time()
        self._rename_reserved()

        size = self.current(estimand.size) if estimand.size else None
        self.design = Design(self.formula, self.rows, self.current(self.groups[0]), scope, size)
        family = {"continuous": "gaussian", "binary": "binomial", "count": "poisson"}[estimand.kind]
        self.y, self.sizes = checked_outcome(self.design, family)
        self.cluster_sizes = np.bincount(self.clusters, self.sizes)
        written = parse(self.formula).terms
        self.terms = [term for term in self.design.terms() if term.factors]
        self.terms.sort(key=lambda term: written.index(list(term.factors)))
        require_times_own_effect(self.terms, self.rows, self.involves_time, time)
        if estimand.kind == "continuous" and len(pd.unique(self.y)) <= 2:
            raise ValueError(f'{self.outcome} has at most two values. Should kind be "binary"?')
        self._follow(self.person)
        self._require_change_or_full_attendance()

    @property
    def rows(self) -> pd.DataFrame:
        return self.preparation.rows

    def current(self, name: str) -> str:
        """What a column of the user's is called in `rows`."""
        return f"{name}_" if f"{name}_" in self.original else name

    @property
    def times(self) -> pd.Series:
        return self.rows[self.current(str(self.time))]

    @property
    def followed_level(self) -> int:
        """The place in `groups` of the unit that comes to visits, or else of the smallest."""
        return self.groups.index(self.schedule.name if self.schedule else self.groups[-1])

    @property
    def possible_person(self) -> Schedule | None:
        """A unit not taken for a person, though it may be: teeth look like households' members."""
        for level, schedule in reversed(list(enumerate(self.schedules))):
            if schedule.attended < len(self.rows) and schedule.has_few_rows:
                is_person = schedule.weigh_alike and level >= self.followed_level
                has_gaps = schedule.is_repeated and not schedule.is_complete
                return schedule if has_gaps and not is_person else None
            if schedule.is_called_person:
                break
        return None

    def with_person(self, name: str | Literal[False]) -> "Study":
        """The same study, had `person` named this one of `groups`, or none."""
        other = copy.copy(self)
        other._follow(name)
        return other

    @property
    def assumes_constant_effects(self) -> bool:
        """Whether there are predictors besides time, and none may change its effect over time."""
        timed = [term for term in self.terms if self.involves_time(term.columns)]
        return len(timed) < len(self.terms) and all(len(term.columns) == 1 for term in timed)

    def involves_time(self, columns: list[str]) -> bool:
        names = [self.time, *self.time_markers] if self.time else []
        return any(self.current(name) in columns for name in names)

    def _follow(self, person: str | Literal[False] | None) -> None:
        said = {} if person is None else {name: name == person for name in self.groups}
        self.person = person
        self.schedules: list[Schedule] = [
            Schedule(level, name, self.times, self.estimand.has_trials, said.get(name))
            for level, name in zip(self.levels, self.groups, strict=True)
            if self.time
        ]
        self.schedule = _followed(self.schedules, person) if self.time else None

    def _require_change_or_full_attendance(self) -> None:
        """Otherwise any trend would show only who left."""
        visits = self.schedule
        if not (visits and visits.follows_people) or visits.is_complete:
            return
        if visits.attended < 1.2 * visits.unit_count:  # a few who came back, as if readmitted
            return
        if pd.Series(self.y / self.sizes).groupby(visits.units).nunique().max() == 1:
            raise ValueError(
                f"{self.outcome} is the same in every row of each {visits.name}, so there is no "
                f"change over {self.time} to estimate. If it was measured once, keep one row for "
                f"each {visits.name}. If it should change, check how the table was merged."
            )

    def _code_binary_outcome(self, code: str, event: Any) -> None:
        if _is_column(code) and not self.estimand.has_trials:
            self.event = self.preparation.code_event(self.outcome, event)
        elif event not in (None, 1):
            raise ValueError(f"{code} itself says which cases are events, so leave event as None.")
        elif not self.estimand.has_trials:
            self.formula = f"I(1 * ({code})) ~{self.formula.split('~', 1)[1]}"

    def _number_clusters(self) -> None:
        self.levels = nested_clusters(self.rows, self.groups)
        self.clusters = self.levels[0]
        counts = [level.max() + 1 for level in self.levels]
        if counts[0] < 3:
            raise ValueError(
                f"{self.groups[0]} has only {counts[0]} different values, and at least three "
                "clusters are needed. A comparison of two places is a predictor, not a cluster."
            )
        are_totals = self.estimand.size or self.estimand.kind == "count"
        if counts[0] == len(self.rows) and not are_totals:
            if self.data[self.groups[0]].dropna().duplicated().any():
                raise ValueError(
                    f"Only one row of each {self.groups[0]} is complete: {self.missing}. If a "
                    "value holds for the whole cluster, fill it in on each of its rows."
                )
            raise ValueError(
                f"No value of {self.groups[0]} repeats, so it does not name clusters. Choose the "
                "column that rows share, and give repeated measurements a row each."
            )
        # A level that splits nothing, or whose units are single rows, adds no correlation.
        useful = [0] + [
            k for k in range(1, len(counts)) if counts[k - 1] < counts[k] < len(self.rows)
        ]
        if self.person:  # its level may be one of those, and the same as a larger one
            people = counts[self.groups.index(self.person)]
            self.person = next((self.groups[k] for k in useful if counts[k] == people), False)
        self.groups = [self.groups[k] for k in useful]
        self.levels = [self.levels[k] for k in useful]
        self.units = {name: name for name in self.groups}
        for k, (name, level) in enumerate(zip(self.groups, self.levels, strict=True)):
            if self.rows[name].nunique() <= level.max():
                self.units[name] = f"{name}_number"
                self.original[self.units[name]] = name
                code = f"rows.groupby({quoted(self.groups[: k + 1])}, observed=True).ngroup()"
                self.preparation.set(self.units[name], level, code)

    def _add_time(self) -> bool:
        if self.time is None or self.time in self.predictors or self.rows[self.time].nunique() == 1:
            return False
        self.time_markers = columns_that_mark_time(
            self.formula, self.rows, self.time, self.clusters
        )
        if not self.time_markers:
            self.formula += f" + C({in_formula(self.time)})"
        return not self.time_markers

    def _rename_reserved(self) -> None:
        for name in RESERVED:
            if name in self.rows and re.search(rf"\b{name}\s*[(.]", self.formula):
                self.original[f"{name}_"] = name
                self.preparation.rename(name, f"{name}_")
                # Other text in quotation marks is passed over.
                self.formula = re.sub(
                    rf"""(Q\(["']{name}["']\)|\b{name}\b(?!\s*[(.]))|"[^"]*"|'[^']*'""",
                    lambda found, name=name: f"{name}_" if found[1] else found[0],  # type: ignore[misc]
                    self.formula,
                )


def in_formula(name: str) -> str:
    """A column's name as a formula needs it."""
    # In a bare name, Python would replace a letter such as the µ of µg with its Greek twin.
    is_plain = name.isidentifier() and unicodedata.is_normalized("NFKC", name)
    return name if is_plain and not keyword.iskeyword(name) else f"Q({name!r})"


def _followed(schedules: list[Schedule], person: str | Literal[False] | None) -> Schedule:
    if person:
        return next(schedule for schedule in schedules if schedule.name == person)
    found, *larger = reversed(schedules)
    for schedule in larger:
        if not (found.follows_people and schedule.decides_attendance_of(found)):
            break
        found = schedule
    return found


def _checked_arguments(groups: Any, time: Any, references: Any, person: Any) -> list[str]:
    names = list(groups) if isinstance(groups, list | tuple) else [groups]
    if not names or not all(isinstance(name, str) for name in names):
        raise ValueError(
            'groups must name a column, or nested columns such as ["school", "class"].'
        )
    if not isinstance(time, str | None) or time in names:
        raise ValueError("time must name the column that says when a row was measured, or be None.")
    if not (person is None or person is False or (isinstance(person, str) and person in names)):
        raise ValueError(
            f"person must be one of the cluster columns, {quoted(names)}, or False if none of "
            "them identifies a person."
        )
    if not isinstance(references, Mapping):
        raise ValueError('Give references in the form {"smoker": "No"}.')
    return names


def _is_column(code: str) -> bool:
    return code.isidentifier() or bool(re.fullmatch(r"""Q\(("[^"]*"|'[^']*')\)""", code))
