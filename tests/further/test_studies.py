"""The book's fits of many data sets at once give statsmodels' numbers."""

import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import stats

import depdata
from book.figures.own_data import icc_quantiles
from book.further.studies import attenuation, clustered_predictor, dropout, few_clusters
from book.further.studies.batch_gee import fit_slopes


@pytest.mark.parametrize("clinic_level", [False, True])
@pytest.mark.parametrize("exchangeable", [False, True])
def test_batch_gee_matches_statsmodels(exchangeable, clinic_level):
    x, y = attenuation.draw_referrals(np.random.default_rng(0), 3, clinic_level=clinic_level)
    ours = fit_slopes(x, y, exchangeable)
    for study in range(3):
        theirs = smf.gee(
            "referred ~ severity",
            groups="clinic_id",
            data=attenuation.referral_frame(x[study], y[study]),
            family=sm.families.Binomial(),
            cov_struct=sm.cov_struct.Exchangeable() if exchangeable else None,
        ).fit()
        errors = [theirs.standard_errors(kind)[1] for kind in ("naive", "robust")]
        found = [values[study] for values in vars(ours).values()]
        assert found == pytest.approx([theirs.params["severity"], *errors], rel=1e-5)


@pytest.mark.parametrize("reason", dropout.REASONS)
def test_batch_lines_match_statsmodels(reason):
    y = dropout.draw_cohorts(np.random.default_rng(0), 2, dropout.PEOPLE, reason)
    seen = dropout.cohort_frame(y[1]).dropna()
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
    for method, lines in dropout.fitted_lines(y).items():
        assert lines[1] == pytest.approx(theirs[method].to_numpy(), abs=1e-3), method


def test_the_chapter_s_verdicts_on_drop_out_hold():
    results = dropout.estimated_slopes().drop(columns="lost").groupby("reason")
    unbiased = (results.mean() - dropout.CHANGE).abs() < 3 * results.sem()
    assert unbiased.loc["Chance"].all()
    assert unbiased.columns[unbiased.loc["Last reading"]].tolist() == ["Mixed, with slope"]
    assert not unbiased.loc["Missed reading"].any()


@pytest.mark.parametrize("clinics", [10, 30])
def test_the_corrected_test_of_the_few_clusters_study_is_depdata_robust(clinics):
    arm, event = few_clusters.draw_trials(clinics, 2)
    ours = few_clusters.p_values(arm, event).iloc[1]
    options = {"family": sm.families.Binomial(), "cov_struct": sm.cov_struct.Exchangeable()}
    trial = few_clusters.trial_frame(arm[1], event[1])
    gee = smf.gee("event ~ arm", "clinic", trial, **options).fit()
    assert ours["GEE, plain sandwich"] == pytest.approx(gee.pvalues["arm"], rel=1e-4)
    assert ours["GEE, corrected"] == pytest.approx(depdata.robust(gee).p["arm"], rel=1e-4)


def test_only_the_corrected_test_holds_its_level_with_ten_clinics():
    rates = few_clusters.rejection_rates((10,))["10 clinics"]
    error = np.sqrt(0.05 * 0.95 / few_clusters.STUDIES)
    assert rates.index[rates < 0.05 + 2.5 * error].tolist() == ["GEE, corrected"]


def test_a_clustered_predictor_fools_the_naive_test_as_theory_says():
    study = clustered_predictor
    rates = study.naive_false_positives()
    inflation = depdata.design_effect(study.OUTCOME_ICC * rates.index.to_numpy(), study.SIZE)
    assert rates.to_numpy() == pytest.approx(2 * stats.norm.sf(1.96 / inflation**0.5), abs=0.03)


def test_icc_quantiles_match_simulated_studies():
    rng = np.random.default_rng(0)
    y = rng.normal(0, 0.2**0.5, (20_000, 12, 1)) + rng.normal(0, 0.8**0.5, (20_000, 12, 4))
    within = y.var(axis=2, ddof=1).mean(axis=1)
    between = (y.mean(axis=2).var(axis=1, ddof=1) - within / 4).clip(0)
    probabilities = np.array([0.025, 0.5, 0.975])
    simulated = np.quantile(between / (between + within), probabilities)
    assert icc_quantiles(probabilities, 12, 4, 0.2) == pytest.approx(simulated, abs=0.01)
