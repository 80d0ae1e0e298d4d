"""What to tell a learner whose function raised an exception, in our words alone.

A hint names a cause only where the exception leaves no other. Otherwise it says what was seen.
"""

import builtins
import re
from typing import Any

from depdata.checks.answers import NO_ROWS
from depdata.checks.observing import MAX_TEXT, NOT_A_FUNCTION, ErrorCause

LIBRARY_ERRORS = {"PatsyError", "FormulaicError", "MissingDataError", "LinAlgError"}

_NOT_IN_FORMULA = r"^PatsyError.*is not defined"
# Errors after which it helps to see the columns of the task's data.
ABSENT_COLUMN = rf"{_NOT_IN_FORMULA}|^KeyError: '"

_BAD_VALUE = (
    "The model met a missing value, or one that it cannot use. If the outcome has missing "
    "values, leave out those rows and keep every other. If you recoded a column or took its "
    "log, check every new value."
)
_MISPLACED = (
    "The data or the clusters are in the wrong place. `smf.gee` takes the clusters before the "
    "data, unlike the other models. Give each with its name: `data=` and `groups=`. The "
    "table's own name has no quotation marks."
)
_UNEQUAL = r"could not be broadcast together|Number of rows mismatch|(not|have) the same length"

# Patterns for "ErrorName: message". The first that matches gives the hint.
# These come first, but only for an error from inside a model. Elsewhere they have other causes.
IN_A_MODEL = {
    r"^(Patsy|Type)Error.*string indices must": _MISPLACED,
    r"SVD did not converge": _BAD_VALUE,
    r"^LinAlgError|singular covariance": (
        "The fit broke down. Check that no predictor is in the model twice, and that a mixed "
        "model uses the two search methods that the activity gives."
    ),
    _UNEQUAL: (
        "Two inputs to one step have different numbers of rows or columns. Take clusters and "
        "offsets from the table that the model is given: not from another cell, nor from before "
        "you left out any rows."
    ),
    r"must be a genmod|starting_mu|(?<!Results)' object has no attribute 'link'": (
        "A family or working correlation must be an object from `sm.families` or `sm.cov_struct`, "
        "made by calling it with brackets. Its name as text will not do."
    ),
}
HINTS = {
    rf"^{NOT_A_FUNCTION}:": (
        "This name no longer holds your function, because a result was stored under the same "
        "name. Give that result another name, then run the answer cell again."
    ),
    r"not callable.*\bC\(": (
        "The formula calls something that is not a function. If a variable of yours is named `C`, "
        "it hides the `C()` of formulas: rename it, then restart the kernel."
    ),
    r"factor contains missing values|^MissingDataError|deviance function returned a nan": (
        _BAD_VALUE
    ),
    r"'DataFrame' object has no attribute 'conf_int'": (
        "`conf_int` belongs to a fit, and this is a table. If it came from `depdata.robust`, "
        "`depdata.intervals(table)` adds the limits."
    ),
    r"'DataFrame(GroupBy)?' object has no attribute|Columns? not found": (
        "Your function asks a table for a column or method that it lacks."
    ),
    rf"{_NOT_IN_FORMULA}|There is no column called": (
        "The model names a column or function that is not there. Check spelling and capitals. "
        "A column of your own has to be made inside the function."
    ),
    r"^PatsyError.*\(1 *\|": (
        "statsmodels does not write a random intercept in the formula, as R does. The clusters "
        "are a separate argument."
    ),
    r"(GEE|MixedLM)\.from_formula\(\) got multiple values for argument '(groups|data)'": _MISPLACED,
    r"multiple values for argument": (
        "A call gives one argument twice: by its place and by its name. Give each argument after "
        "the first with its name."
    ),
    r"^KeyError: <statsmodels\.genmod": (
        "The family has been taken for another argument. Give it with its name."
    ),
    r"family must be the text": (
        "`depdata.glmm` takes no family object, but the name of a family for a 0/1 outcome or a "
        "count. It fits a logistic model unless told otherwise."
    ),
    r"fillna\(\) got an unexpected keyword argument 'method'": "Write `.ffill()` or `.bfill()`.",
    r"(fit|glmm)\(\) got an unexpected keyword argument 'method'|method must be a string": (
        "This model needs no `method`. The list of search methods is for linear mixed models only."
    ),
    r"endog has evaluated to an array with multiple columns": (
        "The outcome has to be a column of numbers. Text and True or False count as categories."
    ),
    r"dropna\(\) takes 1 positional": "`dropna` needs each argument given with its name.",
    _UNEQUAL: "Two inputs to one step have different numbers of rows or columns.",
    r"'GLMMResult' object has no attribute 'fit'": (
        "`depdata.glmm` returns a model that is already fitted, so it needs no further step."
    ),
    r"^TypeError: (float|int)\(\) argument.*'(Series|DataFrame)'|only 0-dimensional arrays"
    r"|must be real number, not (Series|DataFrame)": (
        "A Series, table or array is used as one number. Pick out that number first, as in "
        "`fit.cov_re.iloc[0, 0]`."
    ),
    r"required positional argument.*'groups'|'groups' is a required": (
        "The model needs to be told which column identifies the clusters, with `groups=`."
    ),
    r"'(MixedLM|GEE|GLM|OLS|Logit)' object has no attribute": (
        "A model that is not fitted has no results yet. If yours is fitted, check the spelling of "
        "the name that you ask it for."
    ),
    r"'NoneType' object": (
        "One step gave nothing (None), and a later step used it. A pandas method with "
        "`inplace=True` returns nothing, and so does a function with no `return`."
    ),
    r"'(function|method)' object|(operand|not supported between|, not ).*'(function|method)'"
    r"|object of type '(function|method)' has no len": (
        "A function or method is used as if it were its result. It needs round brackets after "
        "its name to make it run. A column with a method's name, such as `count`, needs square "
        "ones and quotation marks."
    ),
    r"exceptions must derive from": "`raise` is for errors. Give your result with `return`.",
    r"^RecursionError": "Your function calls itself, or a function that calls it, without end.",
    r"object is not callable|_LocationIndexer": (
        "Round brackets follow something that is not a function. A stored result needs none, "
        "picking from a table needs square ones, and multiplying needs a `*`."
    ),
    r"truth value of a Series is ambiguous": (
        "A whole column is used as one True or False, as by `if`, `max`, `and` or `or`. To join "
        "two conditions, put each in round brackets, with `&` or `|` between them."
    ),
    r"^TypeError.*(Cannot perform 'r?(and|or)_'|for [&|]:)": (
        "`&` or `|` has something other than True or False on one side. To join two conditions, "
        "write each in full, in its own round brackets."
    ),
    r"'(dict|Summary)' object has no attribute": (
        "Your function treats one kind of object as another, such as a dict as a Series, or a "
        "printed summary as the fit. Print the type of each step's result."
    ),
    r"module 'statsmodels\.(formula\.)?api' has no attribute": (
        "Models that take a formula are in `smf`, in small letters. Families and working "
        "correlations are in `sm`, and `glmm` is in `depdata`. Check which you used, and the "
        "spelling."
    ),
    r"could not convert string to float": (
        "Text is used where numbers are needed. Pick out a column of numbers, or give the model "
        "a formula through `smf`."
    ),
    r"^AttributeError: (module|No depdata attribute|'\w+Results\w*' object)"
    r"|^ImportError: cannot import name": (
        "Your function asks a library or a fit for a name that it does not have. Compare the "
        "spelling and capitals with the hints."
    ),
    r"^PatsyError: (expected|Unmatched|error tokenizing|model is missing|numbers besides)"
    r"|^PatsyError.*(SyntaxError|must be hashable)": (
        "The formula cannot be read. It needs the outcome, a `~`, then the predictors joined by "
        "`+`, or `1` if there are none."
    ),
    r"^TypeError.*(xor|for \^)": "In Python `^` does not raise a number to a power.",
    r"^(ModuleNotFound|Import)Error": (
        "Your function imports something that is misspelt, or is not installed."
    ),
    r"^(FileNotFound|Permission|URL)Error": (
        "Your function needs a file, folder or web address that cannot be opened. Compute the "
        "result from the function's arguments."
    ),
    r"^NameError": (
        "Your function uses a name that is not defined. Check its spelling and capitals against "
        "the `def` line. A column's name or a dict's key needs quotation marks. If the name comes "
        "from another cell, that cell has to be in the notebook, and to have run."
    ),
}
BY_CAUSE = {
    ErrorCause.SIGNATURE: "Your function cannot take its arguments. Keep the `def` line as given.",
    ErrorCause.POSITION: (
        "Square brackets on a pandas table look up a label. Picking by position needs `.iloc`, "
        "as in `fit.bse.iloc[1]`."
    ),
    ErrorCause.EMPTY: f"Your function picks from a table that has no rows. {NO_ROWS}",
    ErrorCause.UNSUPPORTED: "Your function asks a library for something that it cannot do.",
    ErrorCause.LABEL: "Your function asks a fit or table for a row, term or column that it lacks.",
    ErrorCause.ROW: "Plain square brackets on a table pick a column. A row needs `.loc`.",
    ErrorCause.DROP: (
        "Your function drops something that the table lacks. A column needs `columns=` and its "
        "exact name. Row numbers differ between data sets, so pick rows by a condition."
    ),
}
BARE_LETTER = "An option's letter is text, so it needs quotation marks."


def explain(seen: dict[str, Any], wants_letter: bool) -> str:
    """The hint for an observation that holds an error. Its values may be any JSON."""
    name, message, cause = (
        text if isinstance(text := seen.get(part), str) else ""
        for part in ("error", "message", "cause")
    )
    text = f"{name}: {message}"[:MAX_TEXT]
    if wants_letter and re.match(r"NameError: name '[A-Za-z]' is not defined", text):
        return BARE_LETTER
    if cause in BY_CAUSE:
        return BY_CAUSE[ErrorCause(cause)]
    first = IN_A_MODEL if cause == ErrorCause.MODEL else {}
    for pattern, hint in [*first.items(), *HINTS.items()]:
        if re.search(pattern, text, re.DOTALL):
            return hint
    builtin = getattr(builtins, name, None)
    known = name in LIBRARY_ERRORS or (
        isinstance(builtin, type) and issubclass(builtin, BaseException)
    )
    return f"Your function stopped with an error{f' ({name})' if known else ''}."
