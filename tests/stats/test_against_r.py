"""Agreement with lme4, lmerTest and clubSandwich. The R scripts in data/ store their results."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from pytest import approx

import depdata

FOLDER = Path(__file__).parent / "data"
FITS = json.loads((FOLDER / "fits.json").read_text())
SETS = dict(list(pd.read_csv(FOLDER / "simulated.csv").groupby("name")))


@pytest.mark.parametrize("r", FITS["glmm"], ids=lambda r: f"{r['name']}-{r['nagq']}")
def test_glmm_agrees_with_glmer(r):
    fit = depdata.glmm("y ~ x + arm", SETS[r["name"]], "cluster", r["family"], r["nagq"])
    assert np.abs((fit.params - r["params"]) / r["bse"]).max() < 0.002
    assert fit.bse.to_list() == approx(r["bse"], rel=0.002)
    assert fit.group_var == approx(r["group_var"], rel=1e-3, abs=1e-8)
    assert fit.llf == approx(r["llf"], abs=1e-4)
    assert depdata.is_singular(fit) is r["singular"]
    effects = pd.DataFrame(fit.random_effects).loc["cluster"]
    assert effects.head(6).to_list() == approx(r["effects"], abs=1e-3)
    assert fit.fittedvalues.head(6).to_list() == approx(r["fitted"], rel=1e-3)


@pytest.mark.filterwarnings("ignore::statsmodels.tools.sm_exceptions.ModelWarning")
@pytest.mark.filterwarnings("ignore:This fit has not converged")
@pytest.mark.parametrize("r", FITS["lmm"], ids=lambda r: f"{r['name']}-reml={r['reml']}")
def test_satterthwaite_agrees_with_lmertest(r):
    model = smf.mixedlm(
        "y ~ x + arm + time", SETS[r["name"]], groups="cluster", re_formula=r["effects"]
    )
    fit = model.fit(method=["bfgs", "powell"], reml=r["reml"])
    table = depdata.satterthwaite(fit)
    assert list(table) == ["estimate", "se", "df", "t", "p"]
    assert list(table.index) == ["Intercept", "x", "arm", "time"]
    for column, key in {"estimate": "params", "se": "bse", "df": "df", "p": "p"}.items():
        assert table[column].to_list() == approx(r[key], rel=1e-3)
    assert depdata.is_singular(fit) is r["singular"]
    if r["effects"] == "1":
        assert depdata.icc(fit) == approx(r["group_var"] / (r["group_var"] + r["scale"]), abs=1e-6)


def mixed(data, effects):
    model = smf.mixedlm("y ~ x + arm + time", data, groups="cluster", re_formula=effects)
    return model.fit(method=["bfgs", "powell"])


MODELS = {
    "ols": lambda data: smf.ols("y ~ x + arm + time", data).fit(),
    "fixed": lambda data: smf.ols("y ~ x + time + C(cluster)", data).fit(),
    "binomial": lambda data: smf.glm("y ~ x + arm", data, family=sm.families.Binomial()).fit(),
    "poisson": lambda data: smf.glm("y ~ x + arm", data, family=sm.families.Poisson()).fit(),
    "intercept": lambda data: mixed(data, "1"),
    "slope": lambda data: mixed(data, "time"),
}
JOINT_TESTS = pd.read_csv(FOLDER / "joint_tests.csv").to_dict("records")


@pytest.mark.parametrize("r", JOINT_TESTS, ids=lambda r: f"{r['name']}-{r['model']}")
def test_joint_test_agrees_with_clubsandwich(r):
    test = depdata.joint_test(MODELS[r["model"]](SETS[r["name"]]), r["terms"].split(), "cluster")
    if r["model"] in ("ols", "fixed"):
        assert test[["F", "df_denom", "p"]].tolist() == approx([r["F"], r["df_denom"], r["p"]])
    # With weights, CR2 needs a matrix square root, and clubSandwich takes another one.
    assert test["F"] == approx(r["F"], rel=0.03)
    assert test["df_denom"] == approx(r["df_denom"], rel=0.001)
