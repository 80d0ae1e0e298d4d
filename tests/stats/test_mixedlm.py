"""The functions that take a statsmodels MixedLM fit."""

import warnings

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from pytest import approx
from statsmodels.regression.mixed_linear_model import MixedLMParams

import depdata

pytestmark = pytest.mark.filterwarnings("ignore::statsmodels.tools.sm_exceptions.ModelWarning")
TAUGHT = {"method": ["bfgs", "powell"]}
CLINICS = depdata.load_clinics()
each_function = pytest.mark.parametrize(
    "function", [depdata.satterthwaite, depdata.icc, depdata.is_singular]
)


def draw(seed, sd=1.0, slope_sd=0.0):
    rng = np.random.default_rng(seed)
    cluster = np.repeat(np.arange(10), rng.integers(2, 9, 10))
    time = 6.0 * rng.integers(0, 4, len(cluster))
    y = rng.normal(rng.normal(0, sd, 10)[cluster] + time * rng.normal(0, slope_sd, 10)[cluster])
    return pd.DataFrame({"y": y, "time": time, "cluster": cluster})


def follow_advice(model, message):
    return eval("model" + str(message).splitlines()[-1].strip(), {"model": model})


def test_a_balanced_trial_is_a_t_test_on_cluster_means():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"cluster": np.arange(80) // 10}).eval("arm = cluster % 2")
    data["y"] = rng.normal(rng.normal(size=8)[data["cluster"]])
    fit = smf.mixedlm("y ~ arm", data, groups="cluster").fit(**TAUGHT)
    means = smf.ols("y ~ arm", data.groupby("cluster").mean()).fit()
    row = depdata.satterthwaite(fit).loc["arm"]
    assert [row["df"], row["t"], row["p"]] == approx(
        [6, means.tvalues["arm"], means.pvalues["arm"]]
    )


def test_the_array_interface_and_shuffled_rows():
    by_formula = smf.mixedlm("sbp ~ age", CLINICS, groups="clinic_id").fit(**TAUGHT)
    rows = CLINICS.sample(frac=1, random_state=0)
    arrays = rows["sbp"].to_numpy(), sm.add_constant(rows["age"].to_numpy()), rows["clinic_id"]
    table = depdata.satterthwaite(sm.MixedLM(*arrays).fit(**TAUGHT))
    assert table.to_numpy() == approx(depdata.satterthwaite(by_formula).to_numpy(), rel=1e-5)


@pytest.mark.filterwarnings("ignore:This fit has not converged")
@pytest.mark.parametrize("slope", ["I(time / 1000)", "I(time + 2000)"])
def test_the_scale_of_a_random_slope_does_not_matter(slope):
    data = draw(1, slope_sd=0.1)
    models = [
        smf.mixedlm("y ~ time", data, groups="cluster", re_formula=f) for f in ("time", slope)
    ]
    plain, moved = (depdata.satterthwaite(model.fit(**TAUGHT)) for model in models)
    assert moved.to_numpy() == approx(plain.to_numpy(), rel=1e-4)


@each_function
@pytest.mark.parametrize("reml", [True, False])
@pytest.mark.parametrize("options", [{"method": "lbfgs"}, {"method": "nm", "maxiter": 1}])
def test_a_fit_off_its_optimum_is_refused_and_the_advice_works(function, reml, options):
    model = smf.mixedlm("sbp ~ 1", CLINICS, groups="clinic_id")
    with pytest.raises(ValueError, match='"bfgs", "powell"') as refusal:
        function(model.fit(reml=reml, **options))
    refit = follow_advice(model, refusal.value)
    assert refit.reml is reml
    between = refit.cov_re.iloc[0, 0]
    assert depdata.icc(refit) == approx(between / (between + refit.scale), abs=1e-4)


@pytest.mark.parametrize("seed", range(18))
def test_the_taught_fit_is_never_refused(seed):
    data = draw(seed, sd=[0, 1, 50][seed % 3], slope_sd=0.05 * (seed % 4 == 1))
    model = smf.mixedlm("y ~ time", data, groups="cluster", re_formula=["1", "time"][seed % 2])
    fit = model.fit(**TAUGHT)
    with warnings.catch_warnings(action="ignore"):
        table = depdata.satterthwaite(fit)
    assert (table["df"] > 0).all()
    assert (np.abs(table["estimate"] - fit.fe_params) < table["se"]).all()


def test_a_taught_fit_that_stops_short_warns_and_the_advice_works():
    visits = depdata.load_visits().dropna()
    model = smf.mixedlm("sbp_mmhg ~ arm * visit", visits, groups="id", re_formula="visit")
    fit = model.fit(**TAUGHT)
    with pytest.warns(UserWarning, match="start_params") as caught:
        table = depdata.satterthwaite(fit)
    refit = follow_advice(model, caught[0].message)
    assert refit.llf > fit.llf + 0.02
    with warnings.catch_warnings(action="error"):
        assert depdata.satterthwaite(refit).to_numpy() == approx(table.to_numpy(), rel=1e-4)
    assert refit.fe_params.to_list() == approx(table["estimate"].to_list(), rel=1e-4)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("sbp ~ 1", {"vc_formula": {"smoker": "0 + smoker"}}, "vc_formula"),
        ("sbp ~ 1", {"groups": np.zeros(120)}, "one cluster"),
        ("sbp ~ 1", {"groups": np.arange(120)}, "too few rows"),
        ("sbp ~ clinic_id", {}, "Remove the cluster variable"),
    ],
)
@each_function
def test_models_that_cannot_be_judged(function, formula, options, message):
    model = smf.mixedlm(formula, CLINICS.head(120), **{"groups": "clinic_id"} | options)
    with pytest.raises(ValueError, match=message):
        function(model.fit(**TAUGHT))


def test_slopes_have_no_icc_and_constraints_are_refused():
    model = smf.mixedlm("y ~ time", draw(1, slope_sd=0.1), groups="cluster", re_formula="time")
    with pytest.raises(ValueError, match="no single ICC"):
        depdata.icc(model.fit(**TAUGHT))
    uncorrelated = MixedLMParams.from_components(np.ones(2), np.eye(2))
    with pytest.raises(ValueError, match="without free"):
        depdata.satterthwaite(model.fit(free=uncorrelated))


@each_function
def test_other_objects_are_refused(function):
    for wrong in (
        smf.ols("sbp ~ 1", CLINICS).fit(),
        smf.mixedlm("sbp ~ 1", CLINICS, groups="female"),
    ):
        with pytest.raises(TypeError, match="needs a fitted"):
            function(wrong)
