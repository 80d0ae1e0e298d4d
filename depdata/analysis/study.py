"""Check a study's table against its description, and code it for fitting."""

import keyword
import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import patsy

from depdata.analysis.estimand import Estimand
from depdata.analysis.schedule import Schedule
from depdata.analysis.time_terms import columns_that_mark_time, require_times_own_effect
from depdata.spellings import folded, in_full, respellings
from depdata.stats.arguments import list_some, require_column
from depdata.stats.design import Design
from depdata.stats.formula import columns_named, parse
from depdata.stats.marginal_model import nested_clusters
from depdata.stats.outcomes import checked_outcome

# A column with one of these names would hide the function that a formula calls by it.
RESERVED = ("C", "I", "Q", "np")


class Study:
    """The complete rows of a study, coded for fitting.

    rows, all_rows: the columns that are used, without and with the incomplete rows.
    preparation: lines of pandas that make `rows` from `data`, as is done here.
    groups, levels: each level of clustering, the largest first, as its column's name and as each
        row's unit, numbered from 0. `clusters` is the largest level.
    units: for each level, a column of `rows` whose labels do not restart in each larger unit.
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
    ) -> None:
        self.groups = _checked_arguments(groups, time, references)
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
        for name in columns:
            require_column(name, data)
        self.rows = data[columns].copy()
        self.preparation = [f"columns = {quoted(columns)}", "rows = data[columns].copy()"]
        self._unify_spellings()
        self.carried = self._carry_baseline_values()
        self.all_rows = self.rows
        self._keep_complete_rows()
        self._code_outcome(outcome, event)
        self._code_categories(references)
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

    def current(self, name: str) -> str:
        """What a column of the user's is called in `rows`."""
        return f"{name}_" if f"{name}_" in self.original else name

    @property
    def times(self) -> pd.Series:
        return self.rows[self.current(str(self.time))]

    @cached_property
    def schedules(self) -> list[Schedule]:
        """The visits of each level in `groups`. Empty if there is no time."""
        return [
            Schedule(level, name, self.times, self.estimand.has_trials)
            for level, name in zip(self.levels, self.groups, strict=True)
            if self.time
        ]

    @cached_property
    def schedule(self) -> Schedule | None:
        """The visits of the smallest units, or of the people with whom those come and go."""
        if not self.time:
            return None
        found, *larger = reversed(self.schedules)
        for schedule in larger:
            if not (found.follows_people and schedule.decides_attendance_of(found)):
                break
            found = schedule
        return found

    @property
    def followed_level(self) -> int:
        """The place in `groups` of the unit that comes to visits, or else of the smallest."""
        return self.groups.index(self.schedule.name if self.schedule else self.groups[-1])

    @property
    def assumes_constant_effects(self) -> bool:
        """Whether there are predictors besides time, and none may change its effect over time."""
        timed = [term for term in self.terms if self.involves_time(term.columns)]
        return len(timed) < len(self.terms) and all(len(term.columns) == 1 for term in timed)

    def involves_time(self, columns: list[str]) -> bool:
        names = [self.time, *self.time_markers] if self.time else []
        return any(self.current(name) in columns for name in names)

    def _unify_spellings(self) -> None:
        for name, column in self.rows.items():
            is_text = column.dtype.kind == "O" and column.dtype != "category"
            if is_text and (changes := respellings(column)):
                self._set(name, column.replace(changes), f"{_column(name)}.replace({changes})")

    def _carry_baseline_values(self) -> list[str]:
        """REDCap and the like put a person's arm and age on the first of their rows alone."""
        with_gaps = [name for name in self.predictors if self.rows[name].hasnans]
        if self.time is None or not with_gaps:
            return []
        stored = self.rows[self.time].dtype
        is_ordered = stored.kind in "iufmM" or getattr(stored, "ordered", False)
        rows = self.rows.sort_values(self.time, kind="stable") if is_ordered else self.rows
        # A screening visit, with no outcome, may come before the one that has the arm.
        is_measured = rows.drop(columns=self.predictors).notna().all(axis=1)
        people = [rows[name].to_numpy() for name in self.groups]
        later = rows[(is_measured.groupby(people).cumsum() > is_measured).to_numpy()]
        if later.empty:
            later = rows[rows.duplicated(self.groups).to_numpy()]
        strays = later[with_gaps].count() / np.minimum(rows[with_gaps].count(), len(later))
        carried = [name for name in with_gaps if strays[name] < 0.05]
        for name in carried:
            by_person = self.rows.groupby(self.groups, observed=True)[name]
            if (values := by_person.nunique()).max() > 1:
                raise ValueError(
                    f"{name} is nearly always on the first row alone, but {self.groups[-1]} "
                    f"{values.idxmax()} has another value later. If the first holds at all times, "
                    "delete the later one. If not, fill it in on every row."
                )
            first = by_person.transform("first")
            code = f'rows.groupby({quoted(self.groups)})[{quoted(name)}].transform("first")'
            self._set(name, first, code)
        return carried

    def _keep_complete_rows(self) -> None:
        gaps = self.rows.isna()
        self.missing = ", ".join(f"{n:,} lack {name}" for name, n in gaps.sum().items() if n)
        self.rows = self.rows[~gaps.to_numpy().any(axis=1)].copy()
        self.preparation.append("rows = rows.dropna().copy()")
        if self.rows.empty:
            raise ValueError(f"There are no complete rows: {self.missing or 'the table is empty'}.")
        for name, dtype in self.rows.dtypes.items():  # statsmodels needs plain numbers
            plain = self.rows[name].infer_objects().dtype if dtype.kind == "O" else dtype
            plain = getattr(plain, "numpy_dtype", plain)
            if plain.kind in "biuf" and plain != dtype:
                self._set(name, self.rows[name].astype(plain), f'{_column(name)}.astype("{plain}")')

    def _set(self, name: str, values: Any, code: str) -> None:
        """Replace a column, and note the code that does the same."""
        self.rows[name] = values
        self.preparation.append(f"{_column(name)} = {code}")

    def _code_outcome(self, code: str, event: Any) -> None:
        # Stata's and SPSS's labelled numbers arrive as categories, which a formula would expand.
        for name in filter(None, [self.outcome, self.estimand.size]):
            stored = self.rows.dtypes.get(name)
            if isinstance(stored, pd.CategoricalDtype) and stored.categories.dtype.kind in "iuf":
                plain = stored.categories.dtype
                self._set(name, self.rows[name].astype(plain), f'{_column(name)}.astype("{plain}")')
        if self.estimand.kind != "binary":
            return
        if (self.estimand.has_trials or not _is_column(code)) and event not in (None, 1):
            raise ValueError(f"{code} itself says which cases are events, so leave event as None.")
        if self.estimand.has_trials:
            return
        if not _is_column(code):
            self.formula = f"I(1 * ({code})) ~{self.formula.split('~', 1)[1]}"
            return
        column = self.rows[self.outcome]
        values = sorted(column.unique().tolist(), key=str)
        if len(values) == 1:
            raise ValueError(f"{self.outcome} is always {values[0]}, so there is nothing to model.")
        if len(values) > 2:
            raise ValueError(
                f"A binary outcome has two values, and {self.outcome} has {list_some(values)}. "
                "Correct any typing errors and missing codes, or merge its categories into two. "
                "For cases out of n, give trials as the column that holds n."
            )
        if event is None and set(map(in_full, values)) == {"yes", "no"}:
            event = "yes"
        if event is None:
            raise ValueError(
                f"{self.outcome} is coded {values[0]} and {values[1]}. Which is the event? Give "
                f"event as {quoted(values[0])} or {quoted(values[1])}."
            )
        self.event = _find(event, values, self.outcome, "event")
        if column.dtype.kind not in "iuf" or values != [0, self.event] or self.event != 1:
            code = f"({_column(self.outcome)} == {quoted(self.event)}).astype(int)"
            self._set(self.outcome, (column == self.event).astype(int), code)

    def _code_categories(self, references: Mapping[str, Any]) -> None:
        in_model = dict.fromkeys([*self.predictors, *([self.time] if self.time else [])])
        if strangers := [name for name in references if name not in in_model]:
            raise ValueError(f"references names {strangers[0]}, which is not in the model.")
        for name in in_model:
            column = self.rows[name]
            if name not in references and not isinstance(column.dtype, pd.CategoricalDtype):
                continue
            levels = pd.factorize(column, sort=True)[1].tolist()
            if name in references:
                first = _find(references[name], levels, name, "its reference")
                levels.sort(key=lambda level: level != first)
            elif levels == column.cat.categories.tolist():
                continue
            coded = pd.Categorical(column.astype(object), levels)
            self._set(name, coded, f"pd.Categorical({_column(name)}.tolist(), {quoted(levels)})")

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
        self.groups = [self.groups[k] for k in useful]
        self.levels = [self.levels[k] for k in useful]
        self.units = self.groups.copy()
        for k, (name, level) in enumerate(zip(self.groups, self.levels, strict=True)):
            if self.rows[name].nunique() <= level.max():
                self.units[k] = f"{name}_number"
                self.original[self.units[k]] = name
                code = f"rows.groupby({quoted(self.groups[: k + 1])}, observed=True).ngroup()"
                self._set(self.units[k], level, code)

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
                self.rows = self.rows.rename(columns={name: f"{name}_"})
                self.preparation.append(f'rows = rows.rename(columns={{"{name}": "{name}_"}})')
                # Other text in quotation marks is passed over.
                self.formula = re.sub(
                    rf"""(Q\(["']{name}["']\)|\b{name}\b(?!\s*[(.]))|"[^"]*"|'[^']*'""",
                    lambda found, name=name: f"{name}_" if found[1] else found[0],  # type: ignore[misc]
                    self.formula,
                )


def in_formula(name: str) -> str:
    """A column's name as a formula needs it."""
    return name if name.isidentifier() and not keyword.iskeyword(name) else f"Q({name!r})"


def quoted(value: Any) -> str:
    """A value as Python code, in the double quotation marks that the book uses."""
    if isinstance(value, list):
        return f"[{', '.join(map(quoted, value))}]"
    if isinstance(value, pd.Timestamp):
        return f'pd.Timestamp("{value}")'
    code = repr(value)
    return f'"{code[1:-1]}"' if isinstance(value, str) and '"' not in code else code


def _column(name: str) -> str:
    return f"rows[{quoted(name)}]"


def _checked_arguments(groups: Any, time: Any, references: Any) -> list[str]:
    names = list(groups) if isinstance(groups, list | tuple) else [groups]
    if not names or not all(isinstance(name, str) for name in names):
        raise ValueError(
            'groups must name a column, or nested columns such as ["school", "class"].'
        )
    if not isinstance(time, str | None) or time in names:
        raise ValueError("time must name the column that says when a row was measured, or be None.")
    if not isinstance(references, Mapping):
        raise ValueError('Give references in the form {"smoker": "No"}.')
    return names


def _is_column(code: str) -> bool:
    return code.isidentifier() or bool(re.fullmatch(r"""Q\(("[^"]*"|'[^']*')\)""", code))


def _find(value: Any, values: list[Any], column: str, role: str) -> Any:
    """The value as the column spells it."""
    same = [v for spelt in (str, folded, in_full) for v in values if spelt(v) == spelt(value)]
    if not same:
        raise ValueError(
            f"{column} has no {value!r}, only {list_some(values)}. Give one of these as {role}."
        )
    return same[0]
