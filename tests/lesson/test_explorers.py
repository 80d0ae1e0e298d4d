from itertools import product

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy import integrate, stats
from scipy.special import expit, logit

import depdata
from depdata.explorers.clinic_effects import average_risk, shrinkage_factor


def sentence(explorer, **values):
    return explorer.function(Figure().add_subplot(), **values)


@pytest.mark.parametrize("name", ["shrinkage", "two_odds_ratios", "interaction", "adherence"])
def test_every_setting_has_its_own_sentence_and_stays_inside_fixed_axes(name):
    explorer = getattr(depdata.explorers, name)()
    settings = list(product(*(slider.values for slider in explorer.sliders.values())))
    ax, limits, sentences = Figure().add_subplot(), set(), set()
    for values in settings:
        drawn = len(ax.lines)
        sentences.add(explorer.function(ax, **dict(zip(explorer.sliders, values, strict=True))))
        limits.add((ax.get_xlim(), ax.get_ylim()))
        xy = np.concatenate([line.get_xydata() for line in ax.lines[drawn:]])
        assert ax.viewLim.padded(1e-9).count_contains(xy) == len(xy)
    assert len(limits) == 1
    assert len(sentences) == len(settings)


def test_the_shrinkage_factor_reproduces_statsmodels_clinic_effects():
    clinics = depdata.simulate_clinics(seed=0)
    fit = smf.mixedlm("sbp ~ age", clinics, groups="clinic_id").fit(method=["bfgs", "powell"])
    residuals = (clinics["sbp"] - fit.predict(clinics)).groupby(clinics["clinic_id"])
    shrunk = shrinkage_factor(depdata.icc(fit), residuals.size()) * residuals.mean()
    np.testing.assert_allclose(shrunk, pd.DataFrame(fit.random_effects).iloc[0], atol=1e-2)


@given(st.floats(-6, 6), st.floats(0, 9))
def test_average_risk_is_the_integral_over_cluster_effects(log_odds, variance):
    exact, _ = integrate.fixed_quad(
        lambda z: expit(log_odds + variance**0.5 * z) * stats.norm.pdf(z), -8, 8, n=200
    )
    assert average_risk(np.array(log_odds), variance) == pytest.approx(exact, abs=1e-4)


@given(st.floats(0.05, 9), st.floats(0.1, 2))
def test_averaging_pulls_a_log_odds_ratio_towards_zero(variance, slope):
    lower, upper = logit(average_risk(np.array([0, slope]), variance))
    assert 0 < upper - lower < slope


def test_with_no_clinic_variance_the_two_odds_ratios_are_equal():
    words = sentence(depdata.explorers.two_odds_ratios(), variance=0, odds_ratio=2.5)
    assert words.count("2.50") == 2


def test_the_interaction_is_told_apart_from_the_difference_at_the_start():
    words = sentence(depdata.explorers.interaction(), arm=1.5, visit=-0.3, extra=-0.15)
    assert "starts 1.5 mmHg above" in words
    assert "ends 1.2 mmHg below" in words
    assert "extra fall of 18 × 0.15 = 2.7 mmHg" in words


def test_a_monthly_odds_ratio_compounds():
    words = sentence(depdata.explorers.adherence(), odds_ratio=1.2, start=0.4)
    assert "2.99 over 6 months and 26.62 over 18" in words


def move(widget, **readouts):
    *sliders, image, words, _caption = widget.children
    before = bytes(image.value)
    for slider, readout in zip(sliders, readouts.values(), strict=True):
        slider.value = readout
    assert bytes(image.value) != before
    return words.value


def test_the_simulator_reports_false_positive_rates():
    widget = depdata.explorers.false_positives().widget()
    words = move(widget, clusters="100", size="200", icc="0.20", alpha="0.10")
    rates = depdata.false_positive_rates(100, 200, 0.2, 0.1)
    assert f"naive test is significant in {rates['naive']:.1%}" in words
    assert f"cluster-aware test is significant in {rates['cluster_aware']:.1%}" in words


def test_the_planner_reports_clusters_needed():
    widget = depdata.explorers.trial_planner().widget()
    words = move(widget, size="10", icc="0.10", effect="0.2", power="90%")
    assert f"you need {depdata.clusters_needed(10, 0.1, 0.2, power=0.9)} clusters" in words
