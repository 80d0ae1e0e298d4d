"""The book's fits of many data sets at once give statsmodels' numbers."""

import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import integrate, special, stats

from book.figures.own_data import icc_quantiles
from book.further.studies import dropout, marginal
from book.further.studies.batch_gee import fit_slopes


@pytest.mark.parametrize("clinic_level", [False, True])
@pytest.mark.parametrize("exchangeable", [False, True])
def test_batch_gee_matches_statsmodels(exchangeable, clinic_level):
    x, y = marginal.draw(np.random.default_rng(0), 3, clinic_level=clinic_level)
    ours = fit_slopes(x, y, exchangeable)
    for study in range(3):
        theirs = smf.gee(
            "referred ~ severity",
            groups="clinic_id",
            data=marginal.as_frame(x[study], y[study]),
            family=sm.families.Binomial(),
            cov_struct=sm.cov_struct.Exchangeable() if exchangeable else None,
        ).fit(cov_type="bias_reduced")
        errors = [theirs.standard_errors(kind)[1] for kind in ("naive", "robust", "bias_reduced")]
        found = [values[study] for values in vars(ours).values()]
        assert found == pytest.approx([theirs.params["severity"], *errors], rel=1e-5)


@pytest.mark.parametrize("reason", dropout.REASONS)
def test_batch_lines_match_statsmodels(reason):
    y = dropout.draw(np.random.default_rng(0), 2, dropout.PEOPLE, reason)
    seen = dropout.as_frame(y[1]).dropna()
    completers = seen[seen.groupby("id")["sbp"].transform("size") == 4]

    def mixed(data, random):
        model = smf.mixedlm("sbp ~ year", data, groups="id", re_formula=random)
        return model.fit(reml=False, method=["bfgs", "powell"]).fe_params

    def gee(structure):
        return smf.gee("sbp ~ year", groups="id", data=seen, cov_struct=structure).fit().params

    theirs = {
        "Complete cases": mixed(completers, "~1"),
        "GEE, independence": gee(sm.cov_struct.Independence()),
        "GEE, exchangeable": gee(sm.cov_struct.Exchangeable()),
        "Mixed, intercept only": mixed(seen, "~1"),
        "Mixed, with slope": mixed(seen, "~year"),
    }
    for method, lines in dropout.lines(y).items():
        assert lines[1] == pytest.approx(theirs[method].to_numpy(), abs=1e-3), method


def test_the_chapter_s_verdicts_on_drop_out_hold():
    results = dropout.study().drop(columns="lost").groupby("reason")
    unbiased = (results.mean() - dropout.CHANGE).abs() < 3 * results.sem()
    assert unbiased.loc["Chance"].all()
    assert unbiased.columns[unbiased.loc["Last reading"]].tolist() == ["Mixed, with slope"]
    assert not unbiased.loc["Missed reading"].any()


@pytest.mark.parametrize("sd", [0.5, 3])
def test_the_average_curve_is_the_integral(sd):
    exact, _ = integrate.quad(lambda u: special.expit(1 + u) * stats.norm.pdf(u, 0, sd), -40, 40)
    assert marginal.average_curve(np.array([1.0]), sd)[0] == pytest.approx(exact, abs=1e-5)


def test_icc_quantiles_match_simulated_studies():
    rng = np.random.default_rng(0)
    y = rng.normal(0, 0.2**0.5, (20_000, 12, 1)) + rng.normal(0, 0.8**0.5, (20_000, 12, 4))
    within = y.var(axis=2, ddof=1).mean(axis=1)
    between = (y.mean(axis=2).var(axis=1, ddof=1) - within / 4).clip(0)
    shares = np.array([0.025, 0.5, 0.975])
    simulated = np.quantile(between / (between + within), shares)
    assert icc_quantiles(shares, 12, 4, 0.2) == pytest.approx(simulated, abs=0.01)
