"""Designs beside those that the course teaches: `analyse` gets them right, or says what it sees."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy.special import expit

import depdata
from tests.support.study_designs import DESIGNS, looks


def analyse(formula, data, groups="id", **options):
    return depdata.analyse(formula, data, groups, **{"kind": "continuous", "time": None} | options)


def matched(controls, sets=300):
    """One case and its controls in each set, with an odds ratio of 3."""
    rng = np.random.default_rng(0)
    number = np.repeat(np.arange(sets), 1 + np.resize(controls, sets))
    case = 1 * np.r_[True, np.diff(number) > 0]
    exposed = rng.random(len(case)) < expit(rng.normal(-0.5, 2, sets)[number] + np.log(3) * case)
    return pd.DataFrame({"set": number, "case": case, "exposed": 1.0 * exposed})


@pytest.mark.parametrize("question", ["population-averaged", "cluster-specific"])
@pytest.mark.parametrize(
    ("formula", "data", "event"),
    [
        ("case ~ exposed", matched([1]), None),
        ("case ~ exposed", matched([1], sets=20), None),
        ("case ~ exposed", matched([1, 2, 4]), None),
        ("case ~ exposed", matched([1, 2, 4]), 0),
        ("I(case > 0) ~ exposed", matched([3]), None),
        (
            "case ~ exposed",
            matched([2]).pipe(lambda d: d.assign(exposed=d.exposed.mask(d.index % 5 == 0))),
            None,
        ),
        (
            "case ~ exposed",
            matched([1]).assign(set=lambda d: (d["set"] ** 0.75).astype(int)),
            None,
        ),
    ],
)
def test_matched_sets_are_refused(formula, data, event, question):
    with pytest.raises(ValueError, match="matched case-control.*ConditionalLogit"):
        analyse(formula, data, "set", kind="binary", event=event, question=question)


def test_the_advice_for_matched_sets_finds_the_truth():
    data = matched([1, 2, 4])
    fit = sm.ConditionalLogit(data["case"], data[["exposed"]], groups=data["set"]).fit()
    low, high = np.exp(fit.conf_int().loc["exposed"])
    assert 1.5 < low < 3 < high


def test_pairs_whose_outcomes_chance_decided_are_not_taken_for_matched_sets():
    rng = np.random.default_rng(0)
    for _ in range(30):
        treated = np.tile([0, 1], 30)
        y = 1 * (rng.random(60) < np.where(treated, 0.7, 0.3))
        data = pd.DataFrame({"id": np.repeat(range(30), 2), "treated": treated, "y": y})
        odds = data.groupby("treated")["y"].agg(lambda y: y.mean() / (1 - y.mean()))
        table = analyse("y ~ treated", data, kind="binary").table
        assert table.loc["treated", "estimate"] == approx(odds[1] / odds[0], rel=0.1)


def teeth(rng, most, people=120, visits=4):
    """No effect of the arm. In one arm, people tend to leave after a high reading."""
    shape = people, visits, most
    y = sum(
        rng.normal(0, sd, size)
        for sd, size in [(1, (people, 1, 1)), (0.5, (people, 1, most)), (0.5, shape)]
    )
    arm = np.arange(people) % 2
    leaves = rng.random(shape[:2]) < expit(1.5 * y.mean(axis=2) - 2) * (0.2 + 0.8 * arm[:, None])
    is_there = np.cumsum(leaves, axis=1) - leaves == 0
    person, visit, tooth = np.indices(shape).reshape(3, -1)
    data = pd.DataFrame({"id": person, "visit": visit, "arm": arm[person], "y": y.ravel()})
    return data[is_there[person, visit] & (tooth < rng.integers(3, most + 1, people)[person])]


@pytest.mark.parametrize("most", [3, 12])
def test_drop_out_is_allowed_for_when_a_person_has_several_rows_at_a_visit(most):
    rng = np.random.default_rng(most)
    results = [analyse("y ~ arm * visit", teeth(rng, most), time="visit") for _ in range(60)]
    slopes = pd.DataFrame([result.table.loc["arm:visit"] for result in results])
    assert (slopes["p"] < 0.05).sum() <= 8
    assert slopes["estimate"].mean() == approx(0, abs=0.012)


def test_clusters_that_skip_a_period_are_not_taken_for_people():
    wedge = next(each for each in DESIGNS if each.name == "Stepped wedge")
    data = wedge.draw(np.random.default_rng(0))
    begins = data["period"].where(data["x"] == 1).groupby(data["cluster"]).transform("min")
    skipped = data[(data["period"] != begins - 1) | (data["period"] == data["period"].min())]
    assert len(skipped) < len(data)
    assert "contributed the visits" not in wedge.analyse(skipped).methods


def visits_near_their_day(days_off):
    rng = np.random.default_rng(0)
    person, visit = np.indices((200, 4)).reshape(2, -1)
    day = 90 * visit + (visit > 0) * rng.integers(-days_off, days_off + 1, len(visit))
    y = rng.normal(0, 1, 200)[person] + 0.01 * day * (person % 2) + rng.normal(0, 1, len(visit))
    return pd.DataFrame({"id": person, "visit": visit, "day": day, "arm": person % 2, "y": y})


@pytest.mark.parametrize("days_off", [1, 3, 14])
def test_a_visit_that_is_early_or_late_is_not_missed(days_off):
    data = visits_near_their_day(days_off)
    assert "Drop-out" not in looks(analyse("y ~ arm * day", data, time="day"))
    some_left = data[(data["visit"] < 3) | (data["id"] >= 60)]
    assert "60 of 200" in looks(analyse("y ~ arm * day", some_left, time="day"))["Drop-out"]


def test_a_second_measure_of_time_is_pointed_out():
    result = analyse("y ~ arm * day", visits_near_their_day(14), time="visit")
    assert "give it as the time" in looks(result)["Two clocks"]
    assert "One effect at all times" not in result.checks.index


@pytest.mark.parametrize(
    ("formula", "is_uncontrolled"),
    [
        ("y ~ month + after", True),
        ("y ~ month + I(month >= 12) + since", True),
        ("y ~ month + since", False),
        ("y ~ month + arm * after", False),
    ],
)
def test_a_change_that_reaches_every_cluster_at_once_is_pointed_out(formula, is_uncontrolled):
    hospital, month = np.indices((10, 24)).reshape(2, -1)
    data = pd.DataFrame({"id": hospital, "month": month, "arm": hospital % 2})
    data = data.assign(after=1 * (month >= 12), since=np.maximum(month - 12, 0))
    data["y"] = np.random.default_rng(0).normal(hospital)
    found = looks(analyse(formula, data, time="month"))
    assert ("No comparison group" in found) == is_uncontrolled


@pytest.mark.parametrize("name", ["pid", "PatID", "patient_number", "subject code"])
def test_ids_that_restart_are_found_under_their_usual_names(name):
    data = visits_near_their_day(1).assign(**{name: lambda d: d["id"] % 20})
    assert "Repeated rows" in looks(analyse("y ~ visit", data, name, time="visit"))


def test_named_visits_in_any_row_order_carry_only_the_first_value():
    data = visits_near_their_day(1).sample(frac=1, random_state=0)
    names = ["screening", "early", "mid", "end"]
    data["stage"] = pd.Categorical.from_codes(data["visit"], names, ordered=True)
    at_first, at_last = (data.assign(arm=data["arm"].where(data["visit"] == v)) for v in (0, 3))
    whole, carried = (analyse("y ~ arm", each, time="stage") for each in (data, at_first))
    pd.testing.assert_frame_equal(carried.table, whole.table)
    with pytest.raises(ValueError, match="Only one row of each id is complete"):
        analyse("y ~ arm", at_last.sort_values("visit", ascending=False), time="stage")


def test_a_reference_is_not_confused_with_that_of_a_longer_name():
    data = depdata.load_clinics().assign(ex_smoker=lambda d: np.where(d["female"], "Yes", "No"))
    result = analyse("sbp ~ smoker + ex_smoker", data, "clinic_id", references={"ex_smoker": "Yes"})
    assert result.report().index.tolist() == ["smoker: Yes vs No", "ex_smoker: No vs Yes"]


def test_the_outcome_may_be_standardised_in_the_formula():
    clinics = depdata.load_clinics()
    plain, scaled = (
        analyse(f"{outcome} ~ age", clinics, "clinic_id").table.loc["age", "estimate"]
        for outcome in ("sbp", "standardize(sbp)")
    )
    assert scaled == approx(plain / clinics["sbp"].std(ddof=0))


def test_a_baseline_that_is_also_a_wide_column_is_named(tmp_path):
    wide = visits_near_their_day(1).pivot(index="id", columns="visit", values="y").add_prefix("y")
    wide.to_csv(file := tmp_path / "wide.csv")
    options = {"kind": "continuous", "time": "time", "numbers": ["y0"]}
    with pytest.raises(ValueError, match="y0 is both a predictor and one of the wide columns"):
        depdata.analyse_file(file, "y", "id", wide={"y0": 0, "y1": 1, "y2": 2}, **options)
    assert (
        "y0"
        in depdata.analyse_file(file, "y", "id", wide={"y1": 1, "y2": 2}, **options).table.index
    )


def test_a_case_control_study_in_large_centres_is_analysed():
    data = matched([1], sets=480).assign(centre=lambda d: d["set"] // 30)
    table = analyse("case ~ exposed", data, "centre", kind="binary").table
    fit = sm.ConditionalLogit(data["case"], data[["exposed"]], groups=data["centre"]).fit()
    assert table.loc["exposed", "estimate"] == approx(np.exp(fit.params.item()), rel=0.05)


def test_a_clinic_that_misses_the_last_period_does_not_change_whom_the_effect_averages_over():
    rng = np.random.default_rng(1)
    clinic, period, place = np.indices((40, 3, 30)).reshape(3, -1)
    is_large, arm = clinic // 2 % 2 == 1, clinic % 2
    y = rng.normal(0, 0.5, 40)[clinic] + rng.normal(2 * arm * is_large)
    data = pd.DataFrame({"clinic": clinic, "period": period, "arm": arm, "y": y})
    data = data[(is_large | (place < 5)) & ((clinic > 0) | (period < 2))]
    table = analyse("y ~ arm", data, "clinic", time="period").table
    assert table.loc["arm", "estimate"] == approx(data.groupby("arm")["y"].mean().diff()[1], 0.01)


def test_a_wide_window_for_the_last_visit_is_no_drop_out():
    data = visits_near_their_day(30)
    data["day"] = np.array([0, 30, 90, 365])[data["visit"]] + data["day"] - 90 * data["visit"]
    assert "Drop-out" not in looks(analyse("y ~ arm * day", data, time="day"))


def test_gaps_in_a_diary_count_though_nobody_kept_all_of_it():
    rng = np.random.default_rng(0)
    person, day = np.indices((100, 28)).reshape(2, -1)
    data = pd.DataFrame({"id": person, "day": day, "y": rng.normal(person % 3)})
    data = data[(day + person) % 3 > 0]
    assert "33% of the possible" in looks(analyse("y ~ day", data, time="day"))["Drop-out"]


@pytest.mark.parametrize("time", ["visit", "age"])
def test_a_blended_effect_is_found_by_either_clock(time):
    data = visits_near_their_day(1)
    data["age"] = data["visit"] + np.random.default_rng(0).normal(1, 0.1, 200)[data["id"]]
    assert "One effect at all times" in looks(analyse("y ~ arm + age", data, time=time))


def test_time_needs_an_effect_of_its_own():
    data = visits_near_their_day(1)
    for formula in "y ~ arm:visit", "y ~ arm + arm:C(visit)":
        with pytest.raises(ValueError, match="Add visit by itself too"):
            analyse(formula, data, time="visit")
    own, each_arms = (
        analyse(formula, data, time="visit").table["estimate"]
        for formula in ("y ~ visit + arm:visit", "y ~ C(arm):visit")
    )
    assert own["arm:visit"] == approx(each_arms.iloc[2] - each_arms.iloc[1])
