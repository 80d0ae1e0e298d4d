"""The few lines of statsmodels and depdata that reproduce an analysis."""

import re

import pandas as pd
from pandas.api.types import infer_dtype

from depdata.analysis.choosing import Choice
from depdata.analysis.preparation import quoted
from depdata.analysis.study import Study, in_formula
from depdata.analysis.wording import factor_label
from depdata.stats.covariances import RandomEffects
from depdata.stats.glmm_result import GLMMResult

IMPORTS = {
    "datetime": "import datetime",
    "decimal": "import decimal",
    "np": "import numpy as np",
    "pd": "import pandas as pd",
    "sm": "import statsmodels.api as sm",
    "smf": "import statsmodels.formula.api as smf",
    "depdata": "import depdata",
}
WIDTH = 79


def reproducing_code(study: Study, choice: Choice) -> str:
    """Code that starts from `data` and ends with `table`."""
    estimand = study.estimand
    largest = quoted(study.current(study.groups[0]))
    ratios = ", ratios=True" if estimand.is_ratio else ""
    drop_out = ", drop_out=True" if choice.drop_out else ""
    lines = [
        *study.preparation.code,
        *_fitting(study, choice),
        f"tests = depdata.robust(fit, {largest}, calibrate=True{drop_out})",
        f"table = depdata.intervals(tests{ratios})",
    ]
    if estimand.family == "binomial" and not study.terms:
        lines.append('odds = table[["estimate", "low", "high"]]')
        lines.append('table[["estimate", "low", "high"]] = odds / (1 + odds)')
    body = "\n".join(lines)
    imports = [line for name, line in IMPORTS.items() if re.search(rf"\b{name}\.", body)]
    return "\n".join([*imports, "", body])


def _fitting(study: Study, choice: Choice) -> list[str]:
    fit, estimand = choice.fit, study.estimand
    start = [quoted(study.formula), "rows"]
    units = {name: study.current(study.units[name]) for name in choice.groups}
    groups = quoted([*units.values()] if len(units) != 1 else units[choice.groups[0]])
    size = study.design.size_column
    size_role = "trials" if estimand.has_trials else "exposure"
    sizes = [f"{size_role}={quoted(size)}"] if size else []
    if isinstance(fit, GLMMResult):
        options = [f'family="{fit.family}"', f"nagq={fit.nagq}", *sizes]
        return [_call("fit = depdata.glmm", *start, groups, *options)]
    if not fit.parts:
        return [*_dates_as_categories(study), _ordinary_regression(study), "fit = model.fit()"]

    time = study.current(study.time or "")
    # MixedLM fits random effects at one level, and can fail at a variance of 0.
    part, *larger = fit.parts
    is_plain = isinstance(part, RandomEffects) and not (larger or part.singular)
    if estimand.kind == "continuous" and is_plain:
        labels = study.rows[units[choice.groups[0]]]
        if infer_dtype(labels.tolist()).startswith("mixed"):  # MixedLM sorts them
            groups = f"pd.factorize(rows[{groups}])[0]"
        slope = [f"re_formula={quoted('~' + in_formula(time))}"] * (choice.covariance == "slope")
        model = _call("model = smf.mixedlm", *start, f"groups={groups}", *slope)
        return [*_dates_as_categories(study), model, 'fit = model.fit(method=["bfgs", "powell"])']
    options = [f'family="{fit.family}"', f'covariance="{choice.covariance}"']
    if choice.by_visit_means or choice.covariance != "intercept":
        options.append(f"time={quoted(time)}")
    if choice.by_visit_means:
        options.append(f"person={quoted(units[study.groups[study.followed_level]])}")
    return [_call("fit = depdata.marginal", *start, groups, *options, *sizes)]


def _dates_as_categories(study: Study) -> list[str]:
    """statsmodels cannot read dates with a time zone, and names Python's own in another way."""
    names = {factor_label(study, code) for term in study.terms for code in term.factors}
    return [
        f"rows[{quoted(name)}] = pd.Categorical(rows[{quoted(name)}].tolist())"
        for name, column in study.rows.items()
        if study.original.get(name, name) in names
        if isinstance(column.dtype, pd.DatetimeTZDtype) or infer_dtype(column) == "datetime"
    ]


def _ordinary_regression(study: Study) -> str:
    family, formula, size = study.estimand.family, study.formula, study.design.size_column
    options = [] if family == "gaussian" else [f"family=sm.families.{family.title()}()"]
    function = "glm" if options else "wls" if size else "ols"
    if size:
        role = {"gaussian": "weights", "binomial": "var_weights", "poisson": "exposure"}[family]
        options.append(f"{role}=rows[{quoted(size)}]")
        if family != "poisson":
            cases, predictors = formula.split("~", 1)
            formula = f"I({cases.strip()} / {in_formula(size)}) ~{predictors}"
    return _call(f"model = smf.{function}", quoted(formula), "rows", *options)


def _call(function: str, *arguments: str) -> str:
    line = f"{function}({', '.join(arguments)})"
    if len(line) <= WIDTH:
        return line
    return "\n".join([f"{function}(", *(f"    {argument}," for argument in arguments), ")"])
