import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

import depdata

SEARCH = ["bfgs", "powell"]


def fit_clinics(data, **options):
    model = smf.mixedlm("sbp ~ age + smoker", data, groups="clinic_id", **options)
    return model.fit(method=SEARCH)


def points(ax):
    return ax.lines[0].get_xydata().T


@pytest.mark.parametrize("seed", range(3))
def test_the_panels_show_the_fits_own_residuals_and_effects(seed):
    fit = fit_clinics(depdata.simulate_clinics(seed=seed).sample(frac=1, random_state=seed))
    a, b, c = depdata.diagnostic_plots(fit).axes
    np.testing.assert_allclose(points(a), [fit.fittedvalues, fit.resid])
    np.testing.assert_allclose(points(b)[1], np.sort(fit.resid))
    np.testing.assert_allclose(points(c)[1], np.sort(pd.DataFrame(fit.random_effects).iloc[0]))
    np.testing.assert_allclose(points(c)[0], -points(c)[0][::-1], atol=1e-12)


def test_a_fit_from_arrays_is_plotted_too():
    clinics = depdata.load_clinics()
    x = sm.add_constant(clinics["age"].to_numpy())
    fit = sm.MixedLM(clinics["sbp"].to_numpy(), x, clinics["clinic_id"].to_numpy())
    c = depdata.diagnostic_plots(fit.fit(method=SEARCH)).axes[2]
    assert len(points(c)[1]) == clinics["clinic_id"].nunique()


@pytest.mark.filterwarnings("ignore")
def test_a_singular_fit_is_named_in_place_of_its_effects():
    clinics = depdata.load_clinics()
    clinics["sbp"] -= clinics.groupby("clinic_id")["sbp"].transform("mean")
    a, _, c = depdata.diagnostic_plots(fit_clinics(clinics)).axes
    least_squares = smf.ols("sbp ~ age + smoker", clinics).fit()
    np.testing.assert_allclose(points(a)[1], least_squares.resid, atol=0.01)
    assert not c.lines
    assert "Singular" in c.texts[0].get_text()


def test_another_kind_of_fit_is_refused_by_name():
    fit = smf.ols("sbp ~ age", depdata.load_clinics()).fit()
    with pytest.raises(TypeError, match="linear mixed model.*RegressionResults"):
        depdata.diagnostic_plots(fit)
