"""From a formula and a DataFrame to arrays, with messages that a student can act on.

patsy parses the formula and codes the terms, so they are named as statsmodels names them.
"""

import ast
import difflib
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import patsy

MAX_COEFFICIENTS = 500


class Design:
    """The complete rows of `data` as arrays: outcome `y`, predictors `x` and cluster numbers."""

    def __init__(
        self, formula: str, data: pd.DataFrame, groups: Any, scope: patsy.EvalEnvironment
    ) -> None:
        if not isinstance(formula, str) or not isinstance(data, pd.DataFrame):
            raise TypeError(
                "Give the formula as text and then the data as a DataFrame, as in "
                'glmm("referred ~ age", clinics, groups="clinic_id").'
            )
        self.formula = formula
        self.group_column = groups if isinstance(groups, Hashable) else None
        self.outcome, terms = _parse(formula)
        codes = [code for term in terms for code in term]
        self._predictors = _columns_named(codes, data)
        columns = _columns_named([self.outcome], data) | self._predictors
        clusters, labels = pd.factorize(cluster_labels(groups, data), sort=True)

        gaps = {name: data[name].isna().to_numpy() for name in columns}
        gaps["groups" if self.group_column is None else self.group_column] = clusters < 0
        self.missing = {name: int(gap.sum()) for name, gap in gaps.items() if gap.any()}
        complete = ~np.any(list(gaps.values()), axis=0)
        if not complete.any():
            cause = f"missing values: {self.describe_missing()}" if len(data) else "data is empty"
            raise ValueError(f"There are no complete rows to fit ({cause}).")
        self.n_dropped = len(data) - int(complete.sum())
        self.index = data.index[complete]
        if self.n_dropped:
            present, clusters = np.unique(clusters[complete], return_inverse=True)
            labels = labels[present]
        self.clusters, self.labels = clusters, labels

        values = _values(data, columns, complete)
        scope = scope.with_outer_namespace({"np": np})
        with _plain_errors(data):
            factors = [patsy.Term([_Factor(code) for code in term]) for term in terms]
            (self._info,) = patsy.design_matrix_builders([factors], lambda: [values], scope)
            self.names: list[str] = self._info.column_names
            if len(self.names) > MAX_COEFFICIENTS:
                raise ValueError(
                    f"The formula gives {len(self.names)} coefficients, and the limit is "
                    f"{MAX_COEFFICIENTS}. Use fewer categories or interactions."
                )
            self.x = self._matrix(values, len(self.index))
            outcome, state = patsy.EvalFactor(self.outcome), dict[str, Any]()
            outcome.memorize_passes_needed(state, scope)
            self.y = np.asarray(outcome.eval(state, values))

    def describe_missing(self) -> str:
        return ", ".join(f"{count} in {name}" for name, count in self.missing.items())

    def new_rows(self, data: pd.DataFrame) -> np.ndarray:
        """The predictors of other rows, coded the same way. An incomplete row is NaN."""
        for name in self._predictors:
            _require_column(name, data)
        complete = data[list(self._predictors)].notna().all(axis=1).to_numpy()
        x = np.full((len(data), len(self.names)), np.nan)
        if complete.any():
            with _plain_errors(data):
                values = _values(data, self._predictors, complete)
                x[complete] = self._matrix(values, int(complete.sum()))
        return x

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
        _require_column(groups, data)
        return data[groups]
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

    def eval(self, state: dict[str, Any], data: dict[str, Any]) -> Any:
        key = f"value of {self.code}"  # patsy asks twice
        if key not in data:
            data[key] = self._coded(super().eval(state, data), state)
        return data[key]

    def _coded(self, value: Any, state: dict[str, Any]) -> Any:
        marked = hasattr(value, "contrast")  # by C()
        column = value.data if marked else value
        if not hasattr(column, "dtype"):
            column = np.asarray(column)
        if not marked and "levels" not in state and column.dtype.kind in "biuf":
            return np.asarray(column)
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


def list_some(values: Iterable[Any]) -> str:
    shown = [str(value) for value in values]
    return ", ".join(shown[:12]) + (", ..." if len(shown) > 12 else "")


@lru_cache
def _parse(formula: str) -> tuple[str, list[list[str]]]:
    """The code of the outcome, and of each factor in each term."""
    try:
        model = patsy.ModelDesc.from_formula(formula)
    except patsy.PatsyError as error:
        raise ValueError(f"The formula cannot be read: {error}") from None
    outcomes = [factor.code for term in model.lhs_termlist for factor in term.factors]
    terms = [[factor.code for factor in term.factors] for term in model.rhs_termlist]
    if len(outcomes) != 1 or not terms:
        raise ValueError(
            'A formula has one outcome, then "~", then the predictors, as in "referred ~ age". '
            'For no predictors, write "referred ~ 1".'
        )
    return outcomes[0], terms


def _columns_named(codes: Iterable[str], data: pd.DataFrame) -> dict[str, None]:
    """The columns that these pieces of a formula use, as an ordered set."""
    found = []
    for code in codes:
        try:
            tree = ast.parse(code, mode="eval").body
        except SyntaxError:
            raise ValueError(
                f'The formula cannot be read at "{code}". Join predictors with +, and write a '
                'name that has spaces in it as Q("blood pressure").'
            ) from None
        if isinstance(tree, ast.BinOp) and isinstance(tree.op, ast.BitOr):
            raise ValueError(
                f"Leave ({code}) out of the formula. `groups` names the clusters, and glmm gives "
                "each one a random intercept. It does not fit random slopes."
            )
        functions = [node.func for node in ast.walk(tree) if isinstance(node, ast.Call)]
        for node in ast.walk(tree):
            match node:
                case ast.Call(func=ast.Name(id="Q"), args=[ast.Constant(value=str(name))]):
                    found.append(name)
                # Inside an expression, a name may also be one of the caller's variables.
                case ast.Name(id=name) if node is tree or (name in data and node not in functions):
                    found.append(name)
    for name in found:
        _require_column(name, data)
    return dict.fromkeys(found)


def _require_column(name: Any, data: pd.DataFrame) -> None:
    if name not in data:
        raise ValueError(_no_such_column(name, data))
    if not isinstance(data.columns.get_loc(name), int):
        raise ValueError(f'The data have more than one column called "{name}". Rename or drop one.')


def _no_such_column(name: Any, data: pd.DataFrame) -> str:
    columns = {str(column).lower(): column for column in data.columns}
    close = difflib.get_close_matches(str(name).lower(), columns, n=1)
    guess = f' Did you mean "{columns[close[0]]}"?' if close else ""
    return f'There is no column called "{name}".{guess} The columns are {list_some(data.columns)}.'


def _values(data: pd.DataFrame, names: Iterable[str], rows: np.ndarray) -> dict[str, pd.Series]:
    """Columns without their gaps. Numbers that a gap had turned into objects are numbers again."""
    columns = {name: data[name] if rows.all() else data[name][rows] for name in names}
    return {name: column.infer_objects() for name, column in columns.items()}


@contextmanager
def _plain_errors(data: pd.DataFrame) -> Iterator[None]:
    try:
        with np.errstate(all="ignore"):  # non-finite values get a message of their own
            yield
    except patsy.PatsyError as error:
        if not isinstance(error.__cause__, NameError):
            raise ValueError(f"The formula cannot be worked out: {error}") from None
        name = error.__cause__.name
        if f"{name}(" in str(error):
            raise ValueError(
                f"The formula calls {name}(), which is not defined. Functions such as log come "
                "from NumPy, as in np.log(age). glmm takes no offset."
            ) from None
        raise ValueError(_no_such_column(name, data)) from None
