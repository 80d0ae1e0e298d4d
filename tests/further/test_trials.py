import itertools

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.power import TTestIndPower

import depdata
from depdata.stats.trials import predicted_naive_rate

DESIGNS = [(3, 10, 0.2), (4, 50, 0.3), (7, 20, 0.05), (20, 50, 0.05), (41, 5, 0), (200, 500, 0.01)]


def near(rate, studies):
    return pytest.approx(rate, abs=4 * np.sqrt(rate * (1 - rate) / studies))


def rates_from_people(clusters, size, icc, effect, studies):
    """Both tests by SciPy, on trials drawn person by person."""
    rng = np.random.default_rng(1)
    y = rng.normal(0, np.sqrt(1 - icc), (studies, clusters, size))
    y += rng.normal(0, np.sqrt(icc), (studies, clusters, 1))
    a, b = y[:, : clusters // 2] + effect, y[:, clusters // 2 :]
    naive = stats.ttest_ind(a.reshape(studies, -1), b.reshape(studies, -1), axis=1)
    aware = stats.ttest_ind(a.mean(axis=2), b.mean(axis=2), axis=1)
    return np.mean(naive.pvalue < 0.05), np.mean(aware.pvalue < 0.05)


@pytest.mark.parametrize("alpha", [0.01, 0.05, 0.1])
@pytest.mark.parametrize("design", DESIGNS)
def test_cluster_aware_rate_is_alpha(design, alpha):
    rates = depdata.false_positive_rates(*design, alpha, studies=100_000)
    assert rates["cluster_aware"] == near(alpha, 100_000)


@pytest.mark.parametrize(
    ("size", "icc", "alpha"), list(itertools.product([1, 5, 100], [0, 0.05, 0.5, 1], [0.01, 0.1]))
)
def test_naive_rate_follows_the_design_effect_with_many_clusters(size, icc, alpha):
    theory = 2 * stats.norm.cdf(stats.norm.ppf(alpha / 2) / np.sqrt(1 + (size - 1) * icc))
    assert predicted_naive_rate(size, icc, alpha) == pytest.approx(theory)
    rates = depdata.false_positive_rates(1001, size, icc, alpha, studies=50_000)
    assert rates["naive"] == near(theory, 50_000)


def test_twenty_clusters_of_fifty_fool_the_naive_test_29_times_in_100():
    assert round(predicted_naive_rate(50, 0.05), 2) == 0.29
    assert round(depdata.false_positive_rates(20, 50, 0.05, studies=200_000)["naive"], 2) == 0.29


@pytest.mark.parametrize("design", [(3, 4, 0.4), (4, 10, 0.6), (7, 20, 0.05)])
def test_naive_rate_with_few_clusters_matches_trials_drawn_person_by_person(design):
    naive, _ = rates_from_people(*design, effect=0, studies=20_000)
    assert depdata.false_positive_rates(*design, studies=1_000_000)["naive"] == near(naive, 20_000)


def test_a_seed_fixes_the_result_and_leaves_numpy_alone():
    before = np.random.get_state()[1].copy()
    runs = [depdata.false_positive_rates(20, 50, 0.05, seed=seed) for seed in (3, 3, 4)]
    assert runs[0] == runs[1] != runs[2]
    assert (np.random.get_state()[1] == before).all()


def test_numpy_numbers_and_whole_floats_are_taken():
    plain = depdata.false_positive_rates(20, 50, 0.25)
    assert depdata.false_positive_rates(np.int16(20), 50.0, np.float32(0.25)) == plain


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("clusters", value) for value in (2, -4, 10.5, "20", None, np.inf, 10**9)],
        *[("size", value) for value in (0, 32.2, np.nan, True)],
        *[("icc", value) for value in (-0.1, 5, np.nan, "0.05")],
        *[("alpha", value) for value in (0, 1, 5, np.nan)],
        *[("studies", value) for value in (0, 0.5, 10**12)],
    ],
)
def test_bad_input_is_named(name, value):
    with pytest.raises(ValueError, match=f"^{name} must"):
        depdata.false_positive_rates(**{"clusters": 20, "size": 50, "icc": 0.05, name: value})


@pytest.mark.parametrize("design", [(5, 10, 0.1), (12, 20, 0.05), (27, 8, 0.2)])
def test_power_matches_statsmodels_and_simulation(design):
    clusters, size, icc = design
    power = depdata.trial_power(*design, effect=0.5)
    arm = clusters // 2
    standardised = 0.5 / np.sqrt(icc + (1 - icc) / size)
    peer = TTestIndPower().power(standardised, arm, 0.05, ratio=(clusters - arm) / arm)
    assert power == pytest.approx(peer)
    assert rates_from_people(*design, effect=0.5, studies=10_000)[1] == near(power, 10_000)


def test_power_is_alpha_with_no_effect_and_ignores_the_sign():
    assert depdata.trial_power(10, 20, 0.05, 0, alpha=0.1) == pytest.approx(0.1)
    assert depdata.trial_power(10, 20, 0.05, -0.4) == depdata.trial_power(10, 20, 0.05, 0.4)


@pytest.mark.parametrize(
    "plan", list(itertools.product([1, 30, 5000], [0, 0.05, 1], [0.02, 0.3, 2]))
)
def test_clusters_needed_is_the_least_even_number_with_the_power(plan):
    needed = depdata.clusters_needed(*plan, power=0.9)
    assert needed % 2 == 0
    assert depdata.trial_power(needed, *plan) >= 0.9
    assert needed == 4 or depdata.trial_power(needed - 2, *plan) < 0.9


@pytest.mark.parametrize(
    ("change", "message"),
    [({"effect": 0}, "more than"), ({"effect": 40}, "standard deviation"), ({"power": 80}, "0.8")],
)
def test_a_plan_that_cannot_work_says_why(change, message):
    with pytest.raises(ValueError, match=message):
        depdata.clusters_needed(**{"size": 30, "icc": 0.05, "effect": 0.3, **change})
