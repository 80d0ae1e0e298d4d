"""Read a formula, and say plainly what is wrong with one."""

import ast
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import patsy

from depdata.stats.arguments import require_column


class Formula(NamedTuple):
    """The code of the outcome, and of each factor in each term. The intercept has no factors."""

    outcome: str
    terms: list[list[str]]


@lru_cache
def parse(formula: str) -> Formula:
    """Split a formula into its outcome and its terms."""
    if "~" in formula:
        _refuse_bare_arithmetic(formula.partition("~")[0].strip())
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
    return Formula(outcomes[0], terms)


def _refuse_bare_arithmetic(outcome: str) -> None:
    """patsy reads `after - before` as a list of terms, and so as `after` alone."""
    with suppress(SyntaxError):
        sign = getattr(ast.parse(outcome, mode="eval").body, "op", None)
        if isinstance(sign, ast.Add | ast.Sub | ast.Mult | ast.Div | ast.Pow | ast.USub):
            raise ValueError(
                "A formula has one outcome, and does arithmetic only inside I(). To compute the "
                f'outcome, write "I({outcome}) ~" and then the predictors.'
            )


def columns_named(codes: Iterable[str], data: pd.DataFrame) -> dict[str, None]:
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
                f"Leave ({code}) out of the formula. `groups` names the clusters, and the model "
                "gives each one a random intercept. For random slopes or crossed effects, use "
                "smf.mixedlm if the outcome is continuous, and otherwise Bambi or R's lme4."
            )
        if isinstance(tree, ast.BinOp) and isinstance(tree.op, ast.BitXor):
            raise ValueError(f"In Python, {code} is not a power. Write a square as I(age**2).")
        functions = [node.func for node in ast.walk(tree) if isinstance(node, ast.Call)]
        for node in ast.walk(tree):
            match node:
                case ast.Call(func=ast.Name(id="Q"), args=[ast.Constant(value=str(name))]):
                    found.append(name)
                # Inside an expression, a name may also be one of the caller's variables.
                case ast.Name(id=name) if node is tree or (name in data and node not in functions):
                    found.append(name)
    for name in found:
        require_column(name, data)
    return dict.fromkeys(found)


def variables_named(codes: Iterable[str], data: pd.DataFrame, namespace: Any) -> dict[str, Any]:
    """The caller's variables and functions that these pieces of a formula use."""
    trees = [ast.parse(code, mode="eval") for code in codes if not code.isidentifier()]
    names = {node.id for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Name)}
    # A variable of the caller's called C must not hide C().
    names -= {"C", "I", "Q", *data.columns}
    return {name: namespace[name] for name in names if name in namespace}


@contextmanager
def plain_errors(formula: str, data: pd.DataFrame) -> Iterator[None]:
    """Turn patsy's errors into ones that say what to change."""
    try:
        with np.errstate(all="ignore"):  # non-finite values get a message of their own
            yield
    except patsy.PatsyError as error:
        name = error.__cause__.name if isinstance(error.__cause__, NameError) else None
        if name and f"{name}(" in formula:
            raise ValueError(
                f"The formula calls {name}(), which is not defined. Write a logarithm as "
                "np.log(age), categories as C(region), a square as I(age**2) and a spline as "
                "bs(age, df=4). In place of an offset, give the column of person-time as "
                "`follow_up` to analyse, or as `exposure` to glmm."
            ) from None
        if name:
            require_column(name, data)
        raise ValueError(f"The formula cannot be worked out: {error}") from None
