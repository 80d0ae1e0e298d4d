"""From a formula and a DataFrame to arrays.

patsy codes the terms, so they are named as statsmodels names them.
"""

import warnings
from collections.abc import Hashable, Iterable
from functools import cached_property
from importlib import import_module
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import patsy

from depdata.stats.arguments import list_some, require_column, require_formula_and_data
from depdata.stats.formula import columns_named, parse, plain_errors, variables_named

MAX_COEFFICIENTS = 500


class FormulaTerm(NamedTuple):
    """One term of a formula."""

    factors: dict[str, tuple | None]  # the code of each, with its categories if it has them
    columns: list[str]  # of the data
    coefficients: list[int]


class Design:
    """The complete rows of `data` as arrays: outcome `y`, predictors `x` and cluster numbers.

    `size_column` names a column of denominators or person-time, which becomes `sizes`. A row
    must also be complete in `other_columns`.
    """

    def __init__(
        self,
        formula: str,
        data: pd.DataFrame,
        groups: Any,
        scope: patsy.EvalEnvironment,
        size_column: str | None = None,
        other_columns: Iterable[str] = (),
    ) -> None:
        require_formula_and_data(formula, data)
        self.formula, self.size_column = formula, size_column
        self.data = data.copy(deep=False)  # `robust` may ask for a column of larger clusters
        self.group_column = groups if isinstance(groups, Hashable) else None
        self.outcome, terms = parse(formula)
        codes = [code for term in terms for code in term]
        self._predictors = columns_named(codes, data)
        columns = columns_named([self.outcome], data) | self._predictors
        for name in [*other_columns, *([] if size_column is None else [size_column])]:
            require_column(name, data)
            columns[name] = None
        clusters, labels = pd.factorize(cluster_labels(groups, data), sort=True)

        given = {name: data[name] for name in columns}
        gaps: dict[Hashable, np.ndarray] = {name: pd.isna(given[name].array) for name in given}
        gaps["groups" if self.group_column is None else self.group_column] = clusters < 0
        self.missing = {name: int(gap.sum()) for name, gap in gaps.items() if gap.any()}
        complete = ~np.any(list(gaps.values()), axis=0)
        if not complete.any():
            cause = f"missing values: {self.describe_missing()}" if len(data) else "data is empty"
            raise ValueError(f"There are no complete rows to fit ({cause}).")
        self.n_dropped = len(data) - int(complete.sum())
        self.complete = complete
        self.index = data.index[complete] if self.n_dropped else data.index
        if self.n_dropped:
            present, clusters = np.unique(clusters[complete], return_inverse=True)
            labels = labels[present]
        self.clusters, self.labels = clusters, labels

        values = _values(given, columns, complete)
        self.sizes = np.asarray([] if size_column is None else values[size_column])
        self._variables = variables_named([self.outcome, *codes], data, scope.namespace)
        with plain_errors(self.formula, data):
            self._learn_coding(values)
            self.names: list[str] = self._info.column_names
            if len(self.names) > MAX_COEFFICIENTS:
                raise ValueError(
                    f"The formula gives {len(self.names)} coefficients, and the limit is "
                    f"{MAX_COEFFICIENTS}. Use fewer categories or interactions."
                )
            if self.group_column in self._predictors and len(self.names) >= len(labels) > 1:
                raise ValueError(
                    f"Remove {groups} from the formula: `groups` already gives each cluster its "
                    "own intercept."
                )
            self.x = self._matrix(values, len(self.index))
            outcome, state = _Factor(self.outcome), dict[str, Any]()
            for which in range(outcome.memorize_passes_needed(state, self._scope())):
                outcome.memorize_chunk(state, which, values)  # as `standardize(y)` needs
                outcome.memorize_finish(state, which)
            self.y = np.asarray(outcome.value(state, values))

    def __getstate__(self) -> dict[str, Any]:
        """patsy's coding and Python's modules cannot be pickled, so both are made again."""
        modules = {k: v.__name__ for k, v in self._variables.items() if isinstance(v, ModuleType)}
        variables = {k: v for k, v in self._variables.items() if k not in modules}
        return self.__dict__ | {"_info": None, "_variables": variables, "modules": modules}

    def __setstate__(self, state: dict[str, Any]) -> None:
        modules = {name: import_module(module) for name, module in state.pop("modules").items()}
        self.__dict__ = state | {"_variables": state["_variables"] | modules}
        self._learn_coding(_values(self.data, self._predictors, self.complete))

    def _scope(self) -> patsy.EvalEnvironment:
        return patsy.EvalEnvironment([self._variables, {"np": np}])

    def _learn_coding(self, values: dict[str, pd.Series]) -> None:
        terms = [patsy.Term([_Factor(code) for code in term]) for term in parse(self.formula).terms]
        (self._info,) = patsy.design_matrix_builders([terms], lambda: [values], self._scope())

    def warn_of_dropped_rows(self) -> None:
        if self.n_dropped:
            warnings.warn(
                f"Dropped {self.n_dropped} of {len(self.data)} rows for missing values "
                f"({self.describe_missing()}).",
                stacklevel=3,
            )

    def describe_missing(self) -> str:
        return ", ".join(f"{count} in {name}" for name, count in self.missing.items())

    def with_groups(self, column: str) -> "Design":
        """The same rows in the clusters of another column, which must have no gaps."""
        other = object.__new__(Design)
        other.__dict__ = self.__dict__ | {"group_column": column}
        other.clusters, other.labels = pd.factorize(self.data[column][self.complete], sort=True)
        return other

    def terms(self) -> list[FormulaTerm]:
        """The terms of the formula, in the order of the coefficients."""
        found = []
        for term, place in self._info.term_slices.items():
            levels = {f.code: self._info.factor_infos[f].categories for f in term.factors}
            columns = list(columns_named(levels, self.data))
            found.append(FormulaTerm(levels, columns, list(range(place.start, place.stop))))
        return found

    def new_rows(self, data: pd.DataFrame) -> np.ndarray:
        """The predictors of other rows, coded the same way. An incomplete row is NaN."""
        for name in self._predictors:
            require_column(name, data)
        complete = data[list(self._predictors)].notna().all(axis=1).to_numpy()
        x = np.full((len(data), len(self.names)), np.nan)
        if complete.any():
            with plain_errors(self.formula, data):
                if not self._is_coded_row_by_row:
                    raise ValueError(
                        "Part of the formula, such as x - x.mean(), depends on all the rows "
                        "together, so it cannot be worked out for new ones. Refit with center(x) "
                        "or standardize(x), or with a column that you compute first."
                    )
                values = _values(data, self._predictors, complete)
                x[complete] = self._matrix(values, int(complete.sum()))
        return x

    @cached_property
    def _is_coded_row_by_row(self) -> bool:
        """`x - x.mean()` would centre other rows on their own mean."""
        places = np.flatnonzero(self.complete)
        for term in self.terms():
            # A split at the median shows only in rows from one side of it.
            order = np.argsort(self.x[:, term.coefficients[0]])
            for chosen in np.sort(order[:3]), np.sort(order[-3:]):
                few = np.bincount(places[chosen], minlength=len(self.complete)) > 0
                try:
                    alone = self._matrix(_values(self.data, self._predictors, few), len(chosen))
                except (ValueError, patsy.PatsyError):  # as when these rows have no spread
                    return False
                if not np.allclose(alone, self.x[chosen]):
                    return False
        return True

    def _matrix(self, values: dict[str, pd.Series], rows: int) -> np.ndarray:
        if not self._info.factor_infos:  # an intercept alone does not tell patsy the length
            return np.ones((rows, 1))
        keep_all = patsy.NAAction("raise", NA_types=[])
        x = np.asarray(patsy.build_design_matrices([self._info], values, keep_all)[0])
        if not np.isfinite(x).all():
            name = self.names[np.isfinite(x).all(axis=0).argmin()]
            raise ValueError(
                f"{name} is infinite or undefined in some rows, as the logarithm of 0 would be. "
                "Correct or remove those rows, or transform the predictor in another way."
            )
        return x


def cluster_labels(groups: Any, data: pd.DataFrame) -> pd.Series:
    """Each row's cluster, from a column's name or from one label a row."""
    if np.ndim(groups) == 0:
        require_column(groups, data)
        return data[groups]
    if len(groups) < len(data) and all(isinstance(g, str) and g in data for g in groups):
        raise ValueError(
            "This model takes one column of clusters. For nested clusters, fit the smaller and "
            "give the larger to depdata.robust, or use depdata.analyse. For crossed effects, use "
            "Bambi or R's lme4."
        )
    if np.shape(groups) != (len(data),):
        raise ValueError(
            f"`groups` must be one column's name, or one label for each of the {len(data)} rows. "
            f"It has shape {np.shape(groups)}."
        )
    if isinstance(groups, pd.Series) and not groups.index.equals(data.index):
        raise ValueError(
            "`groups` and the data have different indexes, so their rows may not match. "
            'Give the name of a column instead, as in groups="clinic_id".'
        )
    return pd.Series(groups)


class _Factor(patsy.EvalFactor):
    """Hands categories to patsy ready coded. Left to itself it loops over the rows in Python."""

    def memorize_passes_needed(self, state: dict[str, Any], scope: patsy.EvalEnvironment) -> int:
        # A bare column needs no parsing, which would take as long as a small fit.
        return 0 if self.code.isidentifier() else super().memorize_passes_needed(state, scope)

    def value(self, state: dict[str, Any], data: dict[str, Any]) -> Any:
        return data[self.code] if self.code.isidentifier() else super().eval(state, data)

    def eval(self, state: dict[str, Any], data: dict[str, Any]) -> Any:
        key = f"value of {self.code}"  # patsy asks twice
        if key not in data:
            data[key] = self._coded(self.value(state, data), state)
        return data[key]

    def _coded(self, value: Any, state: dict[str, Any]) -> Any:
        marked = hasattr(value, "contrast")  # by C()
        column = value.data if marked else value
        if not hasattr(column, "dtype"):
            column = np.asarray(column)
        if state.setdefault("numeric", not marked and column.dtype.kind in "biuf"):
            if column.dtype.kind not in "biuf":
                raise ValueError(f"{self.code} must be a number, as it was in the fitted data.")
            return np.asarray(column)
        if not marked and column.dtype.kind in "mM":
            raise ValueError(
                f"{self.code} holds dates or times. Convert it to a number of days, or write "
                f"C({self.code}) if they are categories."
            )
        codes, seen = pd.factorize(column, sort=True)
        if "levels" not in state:
            self._check_levels(seen, marked)
            chosen = value.levels if marked else None
            state["levels"] = pd.Index(list(seen if chosen is None else chosen), dtype=object)
        number = {level: place for place, level in enumerate(state["levels"])}
        places = np.array([number.get(level, -1) for level in seen])
        if places.min() < 0 or codes.min() < 0:
            stranger = list(seen)[places.argmin()] if places.min() < 0 else "NaN"
            raise ValueError(
                f"{self.code} has the value {stranger}, which is not one of its categories: "
                f"{list_some(state['levels'])}."
            )
        coded = pd.Categorical.from_codes(places[codes], state["levels"], validate=False)
        coded.contrast = value.contrast if marked else None
        return coded

    def _check_levels(self, levels: pd.Index, marked: bool) -> None:
        if len(levels) == 1:
            raise ValueError(
                f"{self.code} has the same value, {levels[0]}, in every row, so its effect cannot "
                "be estimated. Remove it from the formula."
            )
        if len(levels) > 10 and not marked and self.code.isidentifier():
            numeric = pd.to_numeric(pd.Series(levels, dtype=str), errors="coerce").notna()
            if numeric.mean() > 0.8 and not isinstance(levels, pd.CategoricalIndex):
                raise ValueError(
                    f"{self.code} holds numbers stored as text, such as "
                    f'"{levels[numeric.argmin()]}". Convert it with pd.to_numeric(..., '
                    f'errors="coerce"), or write C({self.code}) if they are categories.'
                )
        if len(levels) > MAX_COEFFICIENTS:
            raise ValueError(
                f"{self.code} has {len(levels)} categories, and the limit is {MAX_COEFFICIENTS}. "
                "Convert it to numbers, or remove it from the formula if it is an identifier."
            )


def _values(data: Any, names: Iterable[str], rows: np.ndarray) -> dict[str, pd.Series]:
    """Columns without their gaps."""
    columns = {name: data[name] if rows.all() else data[name][rows] for name in names}
    return {
        name: c if c.dtype == (t := plain_type(c)) else c.astype(t) for name, c in columns.items()
    }


def plain_type(column: pd.Series) -> Any:
    """The NumPy type for a column of numbers with no gaps. Other columns keep their own.

    A gap may have turned numbers into objects. An age from Stata has too few bits for its square.
    """
    stored = column.infer_objects().dtype if column.dtype == object else column.dtype
    if stored.kind not in "biuf":
        return stored
    return np.dtype("int64") if stored.kind in "iu" else getattr(stored, "numpy_dtype", stored)
