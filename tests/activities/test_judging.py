import json
import math
import subprocess
import sys
import warnings
from collections import namedtuple
from decimal import Decimal

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as st

import depdata
from depdata.checks import Key, Mistake, judge, observe
from depdata.checks.keys import pack, unpack


def key_for(expected, *mistakes):
    wrong = [Mistake("the hint", [mistake]) for mistake in mistakes]
    return Key("task", "A task", [[]], [[expected]], 0.0003, 2, wrong)


NUMBER = key_for(0.23831, 0.3129)
NAMED = key_for({"odds_ratio": 2.3141, "se": 0.2792})
IDS = key_for(["C07", "C11", "C29"])
LETTER = key_for("B", "A")


def verdict(key, value):
    # Through JSON, as the grader receives it.
    return judge(key, json.loads(json.dumps([observe(lambda: value, [])], allow_nan=False)))


@pytest.mark.parametrize(
    ("key", "value"),
    [
        *[(NUMBER, value) for value in (0.2385, 0.238, 0.24, np.float32(0.24), Decimal("0.238"))],
        (NUMBER, np.array([[0.23831]])),
        (NUMBER, pd.Series([0.23831], index=["Group"])),
        (NUMBER, pd.DataFrame([[0.23831]])),
        (NAMED, {"Odds Ratio": 2.31, "SE": np.array([0.2792]), "fit": object()}),
        (NAMED, pd.Series({"se": 0.2792, "odds_ratio": 2.3141, "p": np.nan})),
        (NAMED, pd.DataFrame([{"odds_ratio": 2.3141, "se": 0.2792}])),
        (NAMED, pd.DataFrame({"urban": {"odds_ratio": 2.3141, "se": 0.2792}})),
        (NAMED, namedtuple("Result", "odds_ratio se")(2.3141, 0.2792)),
        *[(NAMED, kind([2.3141, 0.2792])) for kind in (tuple, list, np.array, pd.Series)],
        *[(IDS, kind(["C29", "C07", "C11"])) for kind in (set, tuple, iter, np.array, pd.Index)],
        (IDS, pd.Series(["C29", "C07", "C11"], dtype="category")),
        (IDS, pd.Series({"C29": 9.0, "C07": 8.0, "C11": 7.0})),
        *[(LETTER, value) for value in ("B", "b", " (b) ", "[B]", "B.", "b)", "Option B", ["B"])],
    ],
)
def test_any_form_of_the_right_value_passes(key, value):
    assert verdict(key, value).passed


@pytest.mark.parametrize(
    ("key", "value", "kind", "says"),
    [
        (NUMBER, 0.2351, "wrong", "not the one"),  # would pass if it were rounded to 0.24
        (NUMBER, 0.23, "wrong", "not the one"),
        (NUMBER, 0.2, "wrong", "one significant figure"),
        (NAMED, (2.3, 0.3), "mistake", "rounded too far"),
        (NUMBER, 0.3129, "mistake", "the hint"),
        (NUMBER, 0.31, "mistake", "the hint"),
        (NUMBER, None, "shape", "`return`"),
        *[(NUMBER, value, "shape", "NaN") for value in (np.nan, np.inf, pd.NA)],
        *[(NUMBER, value, "shape", "a number") for value in ("0.24", True, object())],
        (NUMBER, [0.23831, 0.23831], "shape", "one number"),
        (NUMBER, pd.Series(np.arange(966)), "shape", "one number"),
        (NUMBER, pd.Series([1, 0.23831], index=["a", "a"]), "shape", "one number"),
        (NAMED, (0.2792, 2.3141), "wrong", "not the one"),
        (NAMED, {2.3141, 0.2792}, "shape", "keys `odds_ratio` and `se`"),
        (NAMED, (2.3141, 0.2792, 0.01), "shape", "keys `odds_ratio` and `se`"),
        (NUMBER, 0.2391, "wrong", "It is close"),
        (NAMED, {"odds_ratio": 2.3141}, "shape", "no `se`"),
        (NAMED, {"or": 2.3141, "se": 0.2792}, "shape", "no `odds_ratio`"),
        (NAMED, {"odds_ratio": 2.3141, "se": 0.1}, "wrong", "`odds_ratio` right, but not `se`"),
        (IDS, ["C07", "C07", "C11"], "wrong", "not the one"),
        (IDS, ["C07", "C11", "C29", "C30"], "shape", "3 ids"),
        (IDS, [7, 11, 29], "shape", "3 ids"),
        (LETTER, "a", "mistake", "the hint"),
        (LETTER, "AB", "wrong", "options"),
        (LETTER, ["A", "B"], "shape", "one answer"),
    ],
)
def test_a_wrong_value_is_told_why(key, value, kind, says):
    found = verdict(key, value)
    assert (found.passed, found.kind) == (False, kind)
    assert says in found.message


def with_a_variable_named_c(visits):
    C = 3  # noqa: F841
    return smf.ols("sbp_mmhg ~ C(arm)", visits).fit()


def unanswered(visits):
    raise NotImplementedError


@pytest.mark.parametrize(
    ("function", "kind", "says"),
    [
        (None, "unanswered", "no function named `task`"),
        (unanswered, "unanswered", "in place of"),
        (6.45, "error", "stored under the same name"),
        (with_a_variable_named_c, "error", "named `C`"),
        (lambda v: smf.mixedlm("sbp_mmhg ~ arm", v, groups="id").fit(), "error", "missing value"),
        (lambda v: smf.mixedlm("sbp_mmhg ~ arm", v, groups=v.id).fit(), "error", "missing value"),
        (lambda v: sm.GEE(v.adherent, v.visit, v.id).fit(), "error", "missing value"),
        (lambda v: smf.mixedlm("visit ~ 1", v.dropna(), groups=v.id), "error", "numbers of rows"),
        (lambda v: smf.mixedlm("visit ~ (1 | id)", v, groups="id"), "error", "as R does"),
        (lambda v: smf.gee("visit ~ 1", "id", v, cov_struct="exchangeable"), "error", "brackets"),
        (lambda v: smf.glm("adherent ~ 1", v, family="binomial").fit(), "error", "brackets"),
        (lambda v: depdata.glmm("adherent ~ arm", v, "id").fit(), "error", "already fitted"),
        (lambda v: depdata.glmm("adherent ~ Arm", v, "id"), "error", "names a column"),
        (lambda v: v[0, 0], "error", "by position"),
        (lambda v: smf.ols("sbp ~ arm", v).fit(), "error", "names a column"),
        (lambda v: smf.mixedlm("sbp_mmhg ~ arm", v.dropna()), "error", "identifies the clusters"),
        (lambda v: smf.ols("sbp_mmhg ~ arm", v).params, "error", "not fitted"),
        (lambda v: smf.ols("sbp_mmhg ~ arm", v).fit().params["arm"], "error", "term or column"),
        (lambda v: smf.ols("sbp_mmhg ~ arm", v).fit().bse[1], "error", "`.iloc`"),
        (lambda v: float(v.head(1).visit), "error", "as one number"),
        (lambda v: v[v.visit == 5].groupby("visit").size()[0], "error", "no rows"),
        (lambda v: {"C01": 1}[0], "error", "(KeyError)"),
        (lambda v: smf.gee("visit ~ 1", v, groups="id"), "error", "before the data"),
        (lambda v: smf.gee("visit ~ 1", v, "id"), "error", "before the data"),
        (lambda v: smf.gee("visit ~ 1", "id", v).fit(method=["bfgs"]), "error", "search methods"),
        (lambda v: smf.ols("visit ~ 1", v).fit(method=["bfgs"]), "error", "search methods"),
        (lambda v: smf.glm("adherent ~ 1", v, sm.families.Binomial()), "error", "with its name"),
        (
            lambda v: depdata.glmm("adherent ~ 1", v, "id", sm.families.Binomial()),
            "error",
            "object",
        ),
        (lambda v: smf.logit("arm ~ visit", v), "error", "column of numbers"),
        (lambda v: smf.ols("visit ~ ", v), "error", "formula cannot be read"),
        (lambda v: smf.ols("visit ~ 1", v).fit().se, "error", "name that it does not have"),
        (lambda v: sm.GLS(v.visit[:2], np.ones(2), np.ones((2, 2))), "error", "broke down"),
        (lambda v: v.dropna("sbp_mmhg"), "error", "`dropna`"),
        (lambda v: v.dropna(inplace=True)["id"], "error", "inplace"),
        (lambda v: v.dropna["id"], "error", "needs round brackets"),
        (lambda v: v.iloc(0, 0), "error", "square ones"),
        (lambda v: dict(v).nlargest(3), "error", "a dict as a Series"),
        (lambda v: v[v.visit == 0 and v.id == 1], "error", "join two conditions"),
        (lambda v: smf.ols("visit ~ 1", v).fit().summary().params, "error", "summary as the fit"),
        (lambda v: smf.families.Binomial(), "error", "are in `sm`"),
        (lambda v: sm.GLM("adherent ~ arm", v), "error", "through `smf`"),
        (lambda v: smf.ols("visit ~ arm, id", v), "error", "formula cannot be read"),
        (lambda v: smf.ols("visit = arm", v), "error", "formula cannot be read"),
        (lambda v: smf.ols("visit ~ 1", v).fit().conf_int()["Intercept"], "error", "`.loc`"),
        (lambda v: v[v.visit == 5].groupby("arm").visit.mean(), "shape", "leaves no rows"),
        (lambda v: smf.ols("visit ~ arm id", v), "error", "formula cannot be read"),
        (lambda v: ["a", "b"].lower(), "error", "(AttributeError)"),
        (lambda v: smf.mixedlm("visit ~ 1", "v", groups="id"), "error", "no quotation marks"),
        (lambda v: v.visit.mean(axis=1), "error", "(ValueError)"),
        (lambda v: len(v.id.unique), "error", "needs round brackets"),
        (lambda v: math.exp(v.visit), "error", "as one number"),
        (lambda v: v[v.visit == 0 & v.arm == "control"], "error", "join two conditions"),
        (lambda v: exec("from scipy.stats import Norm"), "error", "name that it does not have"),
        (lambda v: 1.1 ^ 6, "error", "power"),
        (lambda v: B, "error", "not defined"),  # noqa: F821
        (lambda: 1, "error", "`def` line"),
        (lambda v: v.fillna(0, method="ffill"), "error", "`.ffill()`"),
        (lambda v: smf.ols("visit ~ C(arm, Treatment('x'))", v), "error", "(PatsyError)"),
        (lambda v: v.set_index(["id", "arm"]).index.isna(), "error", "cannot do"),
        (lambda v: 1 / 0, "error", "(ZeroDivisionError)"),
        (lambda v: sys.exit(), "error", "(SystemExit)"),
    ],
)
def test_a_failure_gets_a_calm_line(function, kind, says):
    found = judge(NUMBER, [observe(function, [{"data": "visits"}])])
    assert (found.passed, found.kind) == (False, kind)
    assert says in found.message


def test_an_error_quotes_the_learners_line_and_no_far_fetched_name():
    visits = [{"data": "visits"}]
    assert "visit ~ arm id" in observe(lambda v: smf.ols("visit ~ arm id", v), visits)["line"]
    assert "mean" not in observe(lambda v: v.groupby("id").size().ravel(), visits)["message"]
    assert "columns" in observe(lambda v: v.colums, visits)["message"]


def robust_table(visits):
    return depdata.robust(smf.ols("sbp_mmhg ~ visit", visits.dropna().head(40)).fit(), "id")


@pytest.mark.parametrize(
    ("function", "says"),
    [
        (lambda v: v.drop(index=[-1, -2]), "pick rows by a condition"),
        (lambda v: v.drop("arm"), "needs `columns=`"),
        (lambda v: v["Arm"], "column that it lacks"),
        (lambda v: v.groupby("visit").get_group(5), "column that it lacks"),
        (lambda v: robust_table(v)["low"], "column that it lacks"),
        (lambda v: robust_table(v).loc["visit", ["estimate", "low"]], "column that it lacks"),
        (lambda v: robust_table(v).conf_int(), "`depdata.intervals(table)`"),
        (lambda v: smf.gee("visit ~ 1", "id", v, offset=np.zeros(9)).fit(), "from another cell"),
        (lambda v: smf.glm("visit ~ 1", v, offset=np.zeros(9)).fit(), "from another cell"),
        (lambda v: smf.poisson("visit ~ 1", v, exposure=np.ones(9)).fit(), "from another cell"),
        (lambda v: v[v.visit == 5].visit.tolist(), "change made in another cell"),
    ],
)
def test_a_hint_does_not_name_the_wrong_cause(function, says):
    message = judge(NUMBER, [observe(function, [{"data": "visits"}])]).message
    assert says in message and "`.loc`" not in message


@pytest.mark.parametrize(
    ("function", "says", "does_not_say"),
    [
        (lambda v: [row["id"] for row in v], "(TypeError)", "smf.gee"),
        (lambda v: depdata.glmm("adherent ~ 1", v, "id", groups="id"), "twice", "smf.gee"),
        (lambda v: np.linalg.inv(np.ones((2, 3))), "(LinAlgError)", "fit"),
        (lambda v: smf.ols("visit ~ np.log(visit)", v).fit(), "took its log", "twice"),
        (lambda v: np.ones(2) + np.ones(3), "different numbers of rows", "model"),
        (lambda v: smf.glm("visit ~ 1", v).fit().link, "name that it does not have", "family"),
        (lambda v: v.arm & v.arm, "other than True or False", "whole column"),
        (lambda v: 1 if v.visit == 0 else 2, "as by `if`", "in place of"),
        (lambda v: smf.ols("visit ~ 1", v).Fit(), "spelling", "has been set up"),
        (lambda v: depdata.glmm("visit ~ 1", v, "id", "gaussian"), "or a count", "does not take"),
        (lambda v: v.arm.value_counts().reset_index().count * 2, "method's name", "position"),
        (lambda v: smf.glmm, "in `depdata`", "installed"),
        (lambda v: exec("import statsmodels.formulas"), "misspelt", "needs a package"),
    ],
)
def test_an_error_with_several_causes_is_not_put_down_to_one(function, says, does_not_say):
    message = judge(NUMBER, [observe(function, [{"data": "visits"}])]).message
    assert says in message and does_not_say not in message


def test_the_columns_that_are_listed_are_those_of_the_table_that_was_asked():
    seen = observe(lambda v: robust_table(v).conf_int(), [{"data": "visits"}])
    assert seen["labels"].endswith("The columns are: estimate, se, df, t, p.")


def test_only_a_letter_task_is_told_about_quotation_marks():
    assert "quotation marks" in judge(LETTER, [observe(lambda: B, [])]).message  # noqa: F821


def test_a_noisy_function_leaves_no_trace(capsys, recwarn):
    def noisy(clinics):
        print("out")
        print("err", file=sys.stderr)
        warnings.warn("careful", stacklevel=1)
        plt.figure()
        rows = len(clinics)
        clinics.drop(clinics.index, inplace=True)
        return rows

    figures = plt.get_fignums()
    assert [observe(noisy, [{"data": "clinics"}]) for _ in range(2)] == [{"value": 966}] * 2
    assert capsys.readouterr() == ("", "")
    assert not recwarn
    assert plt.get_fignums() == figures


MARKED = st.sampled_from(["leak", "leak 0.5", "KeyError: leak"])
any_json = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.just(10**400) | MARKED,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(MARKED | st.sampled_from(["se", "odds_ratio"]), inner, max_size=3)
    ),
    max_leaves=6,
)
observation = st.dictionaries(st.sampled_from(["value", "error", "message", "cause"]), any_json)


@given(st.sampled_from([NUMBER, NAMED, IDS, LETTER]), any_json | observation.map(lambda o: [o]))
def test_any_json_gets_a_verdict_that_quotes_neither_it_nor_the_key(key, observations):
    found = judge(key, observations)
    assert not found.passed
    assert not any(text in found.message for text in ("leak", "0.2", "2.3", "C07"))


@given(st.floats(-1e4, 1e4), st.integers(2, 8))
def test_the_right_value_passes_however_finely_it_is_rounded(value, decimals):
    assert verdict(key_for(value), round(value, decimals)).passed


def test_a_key_survives_packing_and_another_format_is_refused():
    assert Key.from_data(unpack(pack(NUMBER))) == NUMBER
    with pytest.raises(ValueError, match="another version"):
        unpack("0" + pack(NUMBER))


def test_judging_imports_no_heavy_library():
    program = (
        "import sys\n"
        "from autograder.course.rubric import hidden_key\n"
        "from depdata.checks import Key, judge\n"
        "print({'numpy', 'pandas', 'statsmodels', 'IPython'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"
