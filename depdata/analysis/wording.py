"""Put coefficients and numbers into words."""

import ast
import math
import re
from collections.abc import Iterable
from itertools import combinations

from depdata.analysis.study import Study
from depdata.spellings import as_typed
from depdata.stats.design import FormulaTerm


def coefficient_labels(study: Study) -> list[str]:
    """What each coefficient compares, such as "smoker: Yes vs No"."""
    labels = list(study.design.names)
    for term in study.terms:
        pattern = ":".join(rf"{re.escape(code)}(?:\[(.*?)\])?" for code in term.factors)
        for k in term.coefficients:
            if found := re.fullmatch(pattern, labels[k]):
                levels = zip(term.factors, found.groups(), strict=True)
                parts = [_comparison(study, term, code, level) for code, level in levels]
                label = parts[0] if len(parts) == 1 else " × ".join(f"({part})" for part in parts)
                labels[k] = label + _condition(study, term)
    return labels


def term_label(study: Study, term: FormulaTerm) -> str:
    """A term in words, such as "arm × visit"."""
    return " × ".join(factor_label(study, code) for code in term.factors)


def joint_test_label(study: Study, term: FormulaTerm) -> str:
    """What a term's coefficients hold. They take in any simpler term that the formula lacks."""
    numbers = {code for code, categories in term.factors.items() if categories is None}
    present = [set(other.factors) for other in study.terms]
    held = [
        " × ".join(factor_label(study, code) for code in codes)
        for size in range(1, len(term.factors))
        for codes in combinations(term.factors, size)
        if numbers <= set(codes) and set(codes) not in present
    ]
    return f"{', '.join([*held, term_label(study, term)])}: joint test"


def factor_label(study: Study, code: str) -> str:
    """A piece of a formula, without C(), Q() and I() around it."""
    if code.isidentifier():
        return study.original.get(code, code)
    match ast.parse(code, mode="eval").body if code.startswith(("C(", "I(")) else None:
        case ast.Call(args=[inner, *_]):
            return factor_label(study, ast.get_source_segment(code, inner) or code)
    return re.sub(r"""Q\(("[^"]*"|'[^']*')\)""", lambda found: found[1][1:-1], code)


def partners(study: Study, term: FormulaTerm) -> dict[str, tuple | None]:
    """The factors with which a term interacts. Its own coefficient applies at their zero."""
    wider = [other for other in study.terms if set(other.factors) > set(term.factors)]
    return {c: v for other in wider for c, v in other.factors.items() if c not in term.factors}


def _comparison(study: Study, term: FormulaTerm, code: str, level: str | None) -> str:
    """`level` is what patsy put in square brackets, such as "T.Yes"."""
    name = factor_label(study, code)
    if level is None:
        column = study.rows.get(study.current(name))
        if column is not None and column.isin([0, 1]).all():
            return f"{name}: 1 vs 0"
        # Beside its square, a coefficient is not the change for each unit.
        alone = sum(other.columns == term.columns for other in study.terms) == 1
        return f"{name}, per unit" if alone else name
    shown = {form(c): as_typed(c) for c in term.factors[code] or () for form in (str, repr)}
    if level.startswith("T.") and level[2:] in shown:
        return f"{name}: {shown[level[2:]]} vs {_reference(study, code, term.factors[code])}"
    return f"{name} = {shown[level]}" if level in shown else f"{name} [{level}]"


def _reference(study: Study, code: str, categories: tuple | None) -> str:
    """The value at which a factor adds nothing: 0, or the category with no coefficient."""
    if categories is None:
        return "0"
    names = ":".join(["", *study.design.names])  # so that `smoker` is not found in `ex_smoker`
    absent = [c for c in categories if f":{code}[T.{c}]" not in names]
    absent = [c for c in absent if f":{code}[T.{c!r}]" not in names]
    # Contrasts such as Sum have no reference, and add up to zero over the categories.
    return as_typed(absent[0]) if len(absent) == 1 else "the average of its categories"


def _condition(study: Study, term: FormulaTerm) -> str:
    values = [
        f"{factor_label(study, code)} = {_reference(study, code, categories)}"
        for code, categories in partners(study, term).items()
    ]
    return f", at {' and '.join(values)}" if values else ""


def with_interval(values: Iterable[float], ratio: bool) -> list[str]:
    """An estimate and its interval, with enough decimals to show the interval's width."""
    estimate, low, high = values
    finest = min(high - low, 10 * low) if ratio else high - low
    places = max(1 - math.floor(math.log10(finest)), 2 if finest < 10 else 1) if finest > 0 else 2

    def shown(value: float) -> str:
        text = f"{value:z.{places}f}" if places < 9 and abs(value) < 1e9 else f"{value:.2e}"
        return text.replace("-", "−")

    return [shown(estimate), f"{shown(low)} to {shown(high)}"]


def p_text(p: float) -> str:
    """A p-value as a journal prints it."""
    return f"{p:.3f}" if p >= 0.001 else "< 0.001"
