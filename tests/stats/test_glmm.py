import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx
from scipy import integrate, optimize, special, stats

import depdata
from depdata.stats import newton, quadrature
from depdata.stats.families import FAMILIES

pytestmark = pytest.mark.filterwarnings("error")
CLINICS = depdata.load_clinics()
FORMULA = "referred ~ age + smoker + clinic_urban"


@pytest.fixture(scope="module")
def fit():
    return depdata.glmm(FORMULA, CLINICS, groups="clinic_id")


def draw(seed, family, clusters=25, base=0.0, sd=1.0):
    rng = np.random.default_rng(seed)
    cluster = np.repeat(np.arange(clusters), rng.integers(1, 12, clusters))
    x = rng.normal(size=len(cluster))
    eta = base + 0.5 * x + rng.normal(0, sd, clusters)[cluster]
    y = rng.poisson(np.exp(eta)) if family == "poisson" else rng.binomial(1, special.expit(eta))
    return pd.DataFrame({"y": y, "x": x, "cluster": cluster})


@pytest.mark.parametrize("family", ["binomial", "poisson"])
@pytest.mark.parametrize("nagq", [1, 2, 7])
@pytest.mark.parametrize("sd", [0, 0.4, -3])
def test_derivatives_match_finite_differences(family, nagq, sd):
    data = draw(nagq, family)
    x = np.column_stack([np.ones(len(data)), data["x"]])
    y, clusters = data["y"].to_numpy(float), data["cluster"].to_numpy()
    trials = 1.0 + np.arange(len(y)) % 3
    loglik = quadrature.Likelihood(y, trials, x, np.eye(2), clusters, FAMILIES[family], nagq)
    point = np.array([0.3, -0.2, sd])
    exact = loglik(point)
    for k, step in enumerate(1e-5 * np.eye(3)):
        above, below = loglik(point + step), loglik(point - step)
        assert (above.value - below.value) / 2e-5 == approx(exact.gradient[k], abs=1e-5)
        assert (above.gradient - below.gradient) / 2e-5 == approx(exact.hessian[k], abs=1e-4)


def test_many_nodes_give_the_exact_integral():
    data = draw(0, "binomial", clusters=10, sd=2)
    fit = depdata.glmm("y ~ x", data, "cluster", nagq=100)
    u = np.linspace(-25, 25, 2001)
    prior = stats.norm.pdf(u, scale=fit.group_var**0.5)
    total = 0
    for _, rows in data.groupby("cluster"):
        risk = special.expit(special.logit(fit.predict(rows).to_numpy()) + u[:, None])
        total += np.log(
            integrate.simpson(stats.bernoulli.pmf(rows["y"], risk).prod(1) * prior, x=u)
        )
    assert fit.llf == approx(total, abs=1e-7)


@pytest.mark.parametrize("seed", range(12))
def test_counts_in_the_millions_give_the_within_cluster_estimate(seed):
    data = draw(seed, "poisson", base=13, sd=1 + seed % 3)
    fit = depdata.glmm("y ~ x", data, "cluster", "poisson", nagq=[1, 15][seed % 2])

    def conditional_score(slope):
        rate = np.exp(slope * data["x"])
        share = rate / rate.groupby(data["cluster"]).transform("sum")
        return data["x"] @ (data["y"] - share * data.groupby("cluster")["y"].transform("sum"))

    assert fit.params["x"] == approx(
        optimize.brentq(conditional_score, 0, 1), abs=fit.bse["x"] / 50
    )


@pytest.mark.parametrize(("shift", "unit"), [(0, 1e-9), (0, 1e9), (1e9, 1), (-2000, -0.01)])
def test_units_and_origin_do_not_matter(fit, shift, unit):
    moved = depdata.glmm(FORMULA, CLINICS.assign(age=CLINICS["age"] * unit + shift), "clinic_id")
    assert moved.params["age"] * unit == approx(fit.params["age"], rel=1e-5)
    assert moved.bse["age"] * abs(unit) == approx(fit.bse["age"], rel=1e-5)
    assert moved.group_var == approx(fit.group_var, rel=1e-5)


def test_one_extreme_value_is_not_separation():
    row = CLINICS["referred"].idxmax()
    extreme = CLINICS.assign(age=CLINICS["age"].mask(CLINICS.index == row, 10**8))
    without = depdata.glmm(FORMULA, CLINICS.drop(row), "clinic_id")
    assert depdata.glmm(FORMULA, extreme, "clinic_id").params.to_dict() == approx(
        without.params.to_dict(), rel=1e-4
    )


@pytest.mark.parametrize(
    "change",
    [
        lambda d: d.sample(frac=1, random_state=0),
        lambda d: d.convert_dtypes(),
        lambda d: d.astype(object),
        lambda d: d.astype({"referred": bool, "age": "float32"}),
        lambda d: d.astype({"referred": "category", "clinic_id": "category"}),
        lambda d: d.assign(smoker=pd.Categorical(d["smoker"], ["No", "Former", "Yes"])),
        lambda d: d.set_index("clinic_id", drop=False),
        lambda d: d.assign(unused=np.nan),
    ],
)
def test_storage_and_row_order_do_not_matter(fit, change):
    data = change(CLINICS)
    before = data.copy()
    again = depdata.glmm(FORMULA, data, "clinic_id")
    assert again.params.to_dict() == approx(fit.params.to_dict())
    assert again.fittedvalues.to_list() == approx(fit.predict(data, cluster_effects=True).to_list())
    assert data.equals(before)


@pytest.mark.parametrize("kind", [list, np.array, pd.Series, pd.Categorical])
def test_groups_as_one_label_a_row(fit, kind):
    assert depdata.glmm(FORMULA, CLINICS, kind(CLINICS["clinic_id"])).llf == approx(fit.llf)


def test_blocks_add_up_to_the_whole(fit, monkeypatch):
    monkeypatch.setattr(quadrature, "BLOCK_ROWS", 40)
    split = depdata.glmm(FORMULA, CLINICS, "clinic_id")
    assert split.bse.to_list() == approx(fit.bse.to_list())
    assert split.fittedvalues.to_list() == approx(fit.fittedvalues.to_list())


@pytest.mark.parametrize(
    "terms",
    [
        "1",
        "0 + smoker + age",
        "C(female) * center(age) + np.log(bmi)",
        "C(smoker, Treatment('Yes')) + I(age > 50) + Q('bmi')",
        "C(smoker, Sum):age + C(clinic_urban, levels=['urban', 'rural'])",
        "bs(age, 4) + np.where(bmi > 30, 'high', 'low')",
    ],
)
def test_terms_are_coded_as_in_statsmodels(terms):
    fit = depdata.glmm(f"referred ~ {terms}", CLINICS, "clinic_id")
    model = smf.logit(f"referred ~ {terms}", CLINICS)
    assert list(fit.params.index) == model.exog_names
    expected = special.expit(model.exog @ fit.params)
    assert fit.predict().to_list() == approx(expected)
    assert fit.predict(CLINICS.tail(1)).item() == approx(expected[-1])


def test_a_formula_sees_the_callers_variables_but_keeps_its_own_c():
    C = 50  # noqa: F841
    limit = 50  # noqa: F841
    fit = depdata.glmm("referred ~ C(female) + I(age > limit)", CLINICS, "clinic_id")
    assert fit.llf == approx(
        depdata.glmm("referred ~ female + I(age > 50)", CLINICS, "clinic_id").llf
    )


def test_predictions_for_new_rows(fit):
    new = pd.DataFrame(
        {"age": [60, 60, None], "smoker": "No", "clinic_urban": "rural"}, index=[7, 8, 9]
    ).assign(clinic_id=["C02", "unseen", "C02"])
    typical = fit.params["Intercept"] + 60 * fit.params["age"]
    own = typical + fit.random_effects["C02"].item()
    expected = special.expit([own, typical, np.nan])
    assert fit.predict(new).index.equals(new.index)
    assert fit.predict(new).iloc[0] == approx(special.expit(typical))
    assert fit.predict(new, cluster_effects=True).to_list() == approx(expected, nan_ok=True)
    row = {"age": 60, "smoker": "No", "clinic_urban": "rural"}
    assert fit.predict(row, cluster_effects=True, groups=["C02"]).item() == approx(expected[0])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"smoker": "yes"}, "yes, which is not one of its categories: No, Yes"),
        ({"age": "sixty"}, "age must be a number"),
    ],
)
def test_bad_new_rows(fit, change, message):
    with pytest.raises(ValueError, match=message):
        fit.predict(CLINICS.assign(**change))


def test_summary_and_intervals(fit):
    assert fit.conf_int(0.1)[1].to_list() == approx((fit.params + 1.644854 * fit.bse).to_list())
    assert np.diag(fit.cov_params()) == approx(fit.bse.to_numpy() ** 2)
    lines = repr(fit.summary()).splitlines()
    assert max(map(len, lines)) <= 72
    assert ["clinic_urban[T.urban]", "0.836", "0.279"] in [line.split()[:3] for line in lines]


def test_missing_rows_are_dropped_and_counted():
    data = CLINICS.convert_dtypes()
    data.loc[:2, "age"] = data.loc[2:3, "smoker"] = data.loc[9, "clinic_id"] = None
    lost_clinic = data["clinic_id"].eq("C05").fillna(False)
    data.loc[lost_clinic, "referred"] = None
    dropped = 5 + lost_clinic.sum()
    with pytest.warns(UserWarning, match=f"Dropped {dropped} of 966 .* 3 in age, 2 in smoker"):
        fit = depdata.glmm("referred ~ center(age) + smoker", data, "clinic_id")
    complete = depdata.glmm("referred ~ center(age) + smoker", data.dropna(), "clinic_id")
    assert (fit.nobs, fit.n_dropped, fit.ngroups) == (966 - dropped, dropped, 29)
    assert f"{dropped} dropped" in fit.summary()
    pd.testing.assert_series_equal(fit.fittedvalues, complete.fittedvalues)


ODD = CLINICS.assign(
    one=1,
    empty=np.nan,
    same="a",
    row=range(len(CLINICS)),
    rare=(CLINICS["referred"] == 1) & (CLINICS["age"] > 75),
    rounded=(CLINICS["age"] / 7).round(7),
    typed=CLINICS["age"].astype(str).mask(CLINICS["age"] == 50, "n/a"),
    date=pd.to_datetime(CLINICS["age"], unit="D"),
    urban=CLINICS["clinic_urban"] == "urban",
)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("smoker ~ age", {}, "smoker must be 0 or 1, but it holds 'No', 'Yes'"),
        ("I(referred + 1) ~ age", {}, r"must be 0 or 1, but it holds 2\."),
        ("bmi ~ age", {"family": "poisson"}, "must be a count"),
        ("I(-age) ~ 1", {"family": "poisson"}, "must be a count"),
        ("one ~ age", {}, "is 1 in every row"),
        ("refered ~ age", {}, 'Did you mean "referred"'),
        ("referred ~ np.log(Age)", {}, 'Did you mean "age"'),
        ("referred ~ id", {}, 'no column called "id"'),
        ("referred ~ age", {"groups": "clinicid"}, 'Did you mean "clinic_id"'),
        ("referred ~ age", {"groups": [1, 2]}, "each of the 966 rows"),
        ("referred ~ age", {"groups": CLINICS["clinic_id"][::-1]}, "different indexes"),
        ("referred ~ age", {"groups": "one"}, "one cluster"),
        ("referred ~ age", {"groups": "row"}, "only one row"),
        ("referred ~ age", {"family": "gaussian"}, "smf.mixedlm"),
        ("referred ~ age", {"nagq": 0}, "from 1 to 100"),
        ("referred ~ age", {"nagq": 2.5}, "whole number"),
        ("referred ~ age + empty", {}, "no complete rows.*966 in empty"),
        ("referred ~ age + rare + bmi", {}, r"Separation.* by rare\[T.True\]\. "),
        ("I(age > 50) ~ smoker + age", {}, r"Separation.* by age\. "),
        ("I(age * female) ~ bmi + female", {"family": "poisson"}, r"Separation.* by female\. "),
        ("urban ~ age", {}, "never varies within a cluster"),
        ("referred ~ age + bmi + I(age - bmi)", {}, "collinear.* from age, bmi"),
        ("referred ~ age + rounded", {}, "collinear: rounded .* age"),
        ("referred ~ age + one", {}, "one has the same value"),
        ("referred ~ age + same", {}, "same has the same value"),
        ("referred ~ clinic_id", {}, "Remove clinic_id"),
        ("referred ~ typed", {}, 'numbers stored as text, such as "n/a"'),
        ("referred ~ date", {}, "number of days"),
        ("referred ~ C(row)", {}, "966 categories"),
        ("referred ~ C(age) * C(sbp)", {}, "the limit is 500"),
        ("referred ~ np.log(female)", {}, "infinite or undefined"),
        ("referred ~ log(age)", {}, r"np.log\(age\)"),
        ("referred ~ age^2", {}, "not a power"),
        ("referred ~ age + (1 | clinic_id)", {}, "out of the formula"),
        ("referred ~ age bmi", {}, "Join predictors"),
        ("referred ~ (age", {}, "cannot be read"),
        ("age + bmi", {}, "one outcome"),
    ],
)
def test_bad_input_is_named(formula, options, message):
    with pytest.raises(ValueError, match=message):
        depdata.glmm(formula, ODD, **{"groups": "clinic_id"} | options)


def test_no_convergence_gives_no_numbers(monkeypatch):
    monkeypatch.setattr(newton, "MAX_STEPS", 1)
    with pytest.raises(ValueError, match="did not converge"):
        depdata.glmm(FORMULA, CLINICS, "clinic_id")


def test_near_separation_by_cluster_warns():
    data = pd.DataFrame({"cluster": np.arange(400) // 8})
    data["y"] = data["cluster"] % 2
    data.loc[0, "y"] = 1
    with pytest.warns(UserWarning, match="close to separation"):
        depdata.glmm("y ~ 1", data, "cluster")


def test_a_fit_does_not_wait_for_slow_imports():
    code = (
        "import sys, depdata\n"
        "fit = depdata.glmm('referred ~ age', depdata.load_clinics(), 'clinic_id')\n"
        "depdata.odds_ratios(fit), depdata.icc(fit), fit.summary()\n"
        "assert not {'statsmodels', 'scipy.optimize', 'scipy.stats'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
