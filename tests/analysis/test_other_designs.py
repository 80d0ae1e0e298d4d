"""Designs beside those that the course teaches: `analyse` gets them right, or says what it sees."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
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


def test_matched_sets_are_refused_with_the_matching_year_or_with_some_cases_lost():
    data = matched([2]).assign(year=lambda d: 2018 + d["set"] % 5)
    for rows, time in (data, "year"), (data[(data["case"] == 0) | (data["set"] % 10 > 0)], None):
        with pytest.raises(ValueError, match="matched case-control"):
            analyse("case ~ exposed", rows, "set", kind="binary", time=time)


def test_the_advice_for_matched_sets_finds_the_truth():
    data = matched([1, 2, 4])
    fit = sm.ConditionalLogit(data["case"], data[["exposed"]], groups=data["set"]).fit()
    low, high = np.exp(fit.conf_int().loc["exposed"])
    assert 1.5 < low < 3 < high
    with pytest.raises(ValueError, match="conditional logistic regression, np.exp"):
        depdata.odds_ratios(fit)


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


def readings(rng, rows, sds, people=3000, one_treated=False):
    """No effect. `sds` are for the person, the visit, the eye and the reading.

    The treated tend to leave after a high visit. With `one_treated`, everyone's first eye is.
    """
    shape = people, 3, rows
    sizes = (people, 1, 1), (people, 3, 1), (people, 1, rows), shape
    y = sum(rng.normal(0, sd, size) for sd, size in zip(sds, sizes, strict=True))
    person, visit, eye = np.indices(shape).reshape(3, -1)
    seen = y[:, :, 0] if one_treated else y.mean(axis=2) * (np.arange(people) % 2)[:, None]
    leaves = rng.random(shape[:2]) < expit(1.5 * seen - 1.5)
    is_there = np.cumsum(leaves, axis=1) - leaves == 0
    arm = 1 * (eye == 0) if one_treated else person % 2
    data = pd.DataFrame({"id": person, "visit": visit, "eye": eye, "arm": arm, "y": y.ravel()})
    return data[is_there[person, visit]]


@pytest.mark.parametrize(
    ("groups", "design", "kind"),
    [
        (["id", "eye"], {"rows": 6, "sds": (1, 0, 0.5, 1)}, "continuous"),
        (["id", "eye"], {"rows": 6, "sds": (1, 0.6, 0.5, 1)}, "binary"),
        (["id", "eye"], {"rows": 2, "sds": (1, 0.6, 1, 0.6), "one_treated": True}, "continuous"),
        ("id", {"rows": 3, "sds": (1, 0.9, 0, 0.4)}, "continuous"),
    ],
)
def test_leaving_that_follows_a_whole_visit_gives_no_false_effect(groups, design, kind):
    data = readings(np.random.default_rng(0), **design)
    data["y"] = data["y"] > 0 if kind == "binary" else data["y"]
    result = analyse("y ~ arm * C(visit)", data, groups, time="visit", kind=kind)
    assert result.coefficients["t"].filter(like=":").abs().max() < 2.5
    assert "Counting by id" in looks(result)["Drop-out"]
    assert ("Repeated rows" in looks(result)) == (groups == "id")


@pytest.mark.parametrize("between_sites", [0, 5])
def test_the_code_for_visit_means_gives_the_same_table(between_sites):
    data = readings(np.random.default_rng(0), 2, (1, 0.6, 1, 0.6), people=120)
    data["site"], data["id"] = np.divmod(data["id"], 10)
    data["y"] += between_sites * np.sin(data["site"])
    question = "cluster-specific" if between_sites else "population-averaged"
    groups = ["site", "id", "eye"]
    result = analyse("y ~ arm * visit", data, groups, time="visit", question=question)
    assert "for id, fitted to the mean of its rows at each visit" in result.methods
    assert ("intercept for site" in result.methods) == bool(between_sites)
    exec(result.code, made := {"data": data})
    pd.testing.assert_frame_equal(made["table"], result.table, atol=1e-6)


def test_the_means_of_equal_visits_give_the_same_estimates_as_their_rows():
    data = readings(np.random.default_rng(0), 3, (1, 0.9, 0, 0.4), people=200)
    means = data.groupby(["id", "visit"], as_index=False).mean()
    for covariance in "intercept", "slope", "unstructured":
        model = {"groups": "id", "covariance": covariance, "time": "visit"}
        of_rows = depdata.marginal("y ~ arm * visit", data, **model, person="id")
        of_means = depdata.marginal("y ~ arm * visit", means, **model)
        assert of_rows.params.tolist() == approx(of_means.params.tolist(), abs=1e-5)


@pytest.mark.parametrize("alone", [0, 8])
def test_people_are_not_taken_for_parts_of_a_household_that_leaves(alone):
    """Some leave alone from equal households, or else the households differ in size."""
    data = visits_near_their_day(1)
    data["home"] = data["id"] // 2 if alone else (data["id"] ** 0.8).astype(int)
    gone = (data["home"] % 4 == 1) | data["id"].isin(range(0, 8 * alone, 8))
    result = analyse("y ~ visit", data[~gone | (data["visit"] < 2)], ["home", "id"], time="visit")
    assert "Each id contributed" in result.methods and "mean of its" not in result.methods


def test_a_drug_that_people_start_in_turn_is_no_stepped_wedge():
    data = visits_near_their_day(1)
    data = data.assign(after=1 * (data["visit"] > 0), drug=1 * (data["visit"] > data["id"] % 3))
    data["y"] = np.random.default_rng(0).normal(data["arm"] * data["after"], 0.3)
    table = analyse("y ~ drug + arm * after", data, time="visit").table
    assert table.loc["arm:after", "estimate"] == approx(1, abs=0.15)


def test_a_predictor_that_is_seldom_measured_is_not_taken_for_a_baseline():
    person, day = np.indices((100, 28)).reshape(2, -1)
    sleep = np.random.default_rng(0).normal(size=len(day))
    data = pd.DataFrame({"id": person, "day": day, "sleep": sleep, "y": sleep + np.sin(person)})
    twice, once = (data.assign(sleep=data["sleep"].where(at)) for at in (day % 27 == 0, day == 9))
    twice["y"] += 0.1 * np.cos(twice.index)
    assert analyse("y ~ sleep", twice, time="day").table.loc["sleep", "estimate"] == approx(1, 0.05)
    with pytest.raises(ValueError, match="Only one row of each id is complete"):
        analyse("y ~ sleep", once, time="day")


def test_a_season_cannot_take_the_place_of_a_stepped_wedges_periods():
    clinic, quarter, _ = np.indices((24, 8, 5)).reshape(3, -1)
    data = pd.DataFrame({"id": clinic, "quarter": quarter, "treated": 1 * (quarter > clinic % 6)})
    data = data.assign(rainy=quarter % 4 // 2, y=np.random.default_rng(0).normal(quarter))
    for formula in "y ~ treated * rainy", "y ~ treated + urban * rainy":
        with pytest.raises(ValueError, match="each quarter needs an effect of its own"):
            analyse(formula, data.assign(urban=clinic // 12), time="quarter")
    data["exposure"] = (data["treated"] * (1 + data["rainy"])).astype(str)
    table = analyse("y ~ exposure", data, time="quarter").table.filter(like="exposure", axis=0)
    assert table["estimate"].tolist() == approx([0, 0], abs=0.4)  # the trend is 1 a quarter


def test_children_who_enter_at_different_ages_have_not_dropped_out():
    child, year = np.indices((150, 3)).reshape(2, -1)
    y = np.random.default_rng(0).normal(child % 3)
    data = pd.DataFrame({"id": child, "age": 6 + child % 5 + year, "y": y})
    assert "Drop-out" not in looks(analyse("y ~ age", data, time="age"))
    some_left = data[(year < 2) | (child >= 30)]
    assert "30 of 150" in looks(analyse("y ~ age", some_left, time="age"))["Drop-out"]
    one_end = data.assign(age=8 + year)[year >= child % 3]
    checks = analyse("y ~ age", one_end, time="age").checks
    assert "0 of 150 (0%)" in checks.loc["Drop-out", "finding"]


def test_a_redcap_export_gives_one_result_however_its_events_and_baselines_lie(tmp_path):
    clean = visits_near_their_day(1).drop(columns="day")
    clean["event"] = np.array(["baseline", "week_2", "week_10", "end"])[clean["visit"]]

    def estimates(data):
        data.to_csv(file := tmp_path / "export.csv", index=False)
        model = {"categories": {"arm": 0}, "interactions": [("arm", "event")]}
        return depdata.analyse_file(file, "y", "id", kind="continuous", time="event", **model).table

    once = clean.assign(arm=clean["arm"].where(clean["visit"] == 0))
    screening = clean[clean["visit"] == 0].assign(event="screening", y=np.nan, arm=np.nan, visit=-1)
    exports = [
        clean.assign(event=clean["event"] + "_arm_" + (clean["arm"] + 1).astype(str)),
        clean.assign(event=clean["event"] + np.where(clean["arm"], " (Arm 2: B)", " (Arm 1: A)")),
        pd.concat([screening, once]).sort_values(["id", "visit"]),
        once.assign(arm=once["arm"].mask(once.index == 1, 0)),
    ]
    for export in exports:
        pd.testing.assert_frame_equal(estimates(export), estimates(clean))
    with pytest.raises(ValueError, match="arm is nearly always on the first row alone, but id 0"):
        estimates(once.assign(arm=once["arm"].mask(once.index == 1, 1)))


def test_the_notebooks_common_baseline_is_the_chapters(tmp_path):
    seen = depdata.load_visits().dropna()
    seen = seen.assign(treated=seen["visit"].where(seen["arm"] == "intervention", 0))
    seen.to_csv(file := tmp_path / "trial.csv", index=False)
    options = {"kind": "continuous", "time": "visit", "categories": {"treated": 0}}
    table = depdata.analyse_file(file, "sbp_mmhg", "id", **options).table
    fit = sm.MixedLM.from_formula("sbp_mmhg ~ C(visit) + C(treated)", seen, groups="id").fit()
    ours, theirs = (
        each.filter(like="treated").tolist() for each in (table["estimate"], fit.params)
    )
    assert ours == approx(theirs, abs=0.1)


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
        ("y ~ month * after", True),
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
    for formula in "y ~ arm:visit", "y ~ arm + arm:C(visit)", "y ~ arm + I(arm * visit)":
        with pytest.raises(ValueError, match="Add visit by itself too"):
            analyse(formula, data, time="visit")
    own, each_arms = (
        analyse(formula, data, time="visit").table["estimate"]
        for formula in ("y ~ visit + arm:visit", "y ~ C(arm):visit")
    )
    assert own["arm:visit"] == approx(each_arms.iloc[2] - each_arms.iloc[1])


@pytest.mark.parametrize("months", [2, 6])
def test_an_interaction_is_not_taken_for_a_comparison_group(months):
    clinic, month, _ = np.indices((20, months, 5)).reshape(3, -1)
    data = pd.DataFrame({"clinic": clinic, "month": month, "urban": clinic % 2})
    data = data.assign(after=1 * (2 * month >= months), y=np.random.default_rng(0).normal(month))
    result = analyse("y ~ after * urban", data, "clinic", time="month")
    assert result.table.loc["after", "p"] < 0.05  # though there is only a trend
    assert "If all had it, there is no comparison group" in looks(result)["Before and after"]
    assert "Before and after" not in looks(
        analyse("y ~ urban * month", data, "clinic", time="month")
    )


def mothers(seed=0, people=600):
    data = teeth(np.random.default_rng(seed), 12, people)
    return data.assign(mother=data["id"], tooth=data.groupby(["id", "visit"]).cumcount())


@pytest.mark.parametrize("groups", [["mother"], ["mother", "tooth"]])
def test_unequal_rows_under_another_name_are_asked_about_with_advice_that_works(groups):
    data, formula = mothers(), "y ~ arm * visit"
    with pytest.raises(ValueError, match='give person="mother".*give person=False'):
        analyse(formula, data, groups, time="visit")
    said = analyse(formula, data, groups, time="visit", person="mother")
    named = analyse(formula, data, ["id", *groups[1:]], time="visit")
    pd.testing.assert_frame_equal(said.table, named.table)
    means = data.groupby(["mother", "visit"], as_index=False).mean()
    for result in said, analyse(formula, means, "mother", time="visit"):
        assert result.table.loc["arm:visit", "estimate"] == approx(0, abs=0.02)
        assert "allows for leaving that earlier outcomes predict" in looks(result)["Drop-out"]
    exec(said.code, made := {"data": data})
    pd.testing.assert_frame_equal(made["table"], said.table, atol=1e-6)


def test_the_question_is_asked_when_visits_go_by_their_day():
    data = mothers()
    off = np.random.default_rng(0).integers(-9, 10, (600, 4))[data["id"], data["visit"]]
    data["day"] = 90 * data["visit"] + off * (data["visit"] > 0)
    with pytest.raises(ValueError, match="Is each mother one person"):
        analyse("y ~ arm * day", data, "mother", time="day")


def test_person_overrules_the_name():
    data = mothers(people=120)
    by_id, by_mother = (
        analyse("y ~ arm * visit", data, name, time="visit", person=False)
        for name in ("id", "mother")
    )
    pd.testing.assert_frame_equal(by_id.table, by_mother.table)
    assert "nothing to do with the outcome" in looks(by_id)["Drop-out"]
    assert "Repeated rows" not in looks(by_id)
    members = analyse("y ~ arm * visit", data, ["id", "tooth"], time="visit", person="tooth")
    assert "Each tooth contributed" in members.methods


def test_a_person_may_be_the_only_one_in_a_larger_unit():
    data = mothers(people=120).assign(home=lambda d: d["id"])
    nested, alone = (
        analyse("y ~ arm * visit", data, groups, time="visit", person="mother").table
        for groups in (["home", "mother"], "mother")
    )
    pd.testing.assert_frame_equal(nested, alone)


def test_households_that_leave_by_chance_are_not_asked_about():
    rng = np.random.default_rng(0)
    for _ in range(10):
        home, visit, member = np.indices((100, 4, 8)).reshape(3, -1)
        y = rng.normal(rng.normal(size=100)[home])
        data = pd.DataFrame({"home": home, "visit": visit, "arm": home % 2, "y": y})
        data = data[(member < 2 + home % 7) & (visit <= rng.integers(0, 6, 100)[home])]
        unsaid, said = (
            analyse("y ~ arm * visit", data, "home", time="visit", person=person).table
            for person in (None, False)
        )
        pd.testing.assert_frame_equal(unsaid, said)


@pytest.mark.parametrize("person", ["arm", "", True, 0, ["mother"]])
def test_person_must_be_one_of_the_groups(person):
    with pytest.raises(ValueError, match='person must be one of .*"mother".* or False'):
        analyse("y ~ arm", mothers(people=20), "mother", time="visit", person=person)


def test_a_persons_cases_out_of_n_need_a_row_each():
    data = mothers(people=20).assign(y=lambda d: 1 * (d["y"] > 0), n=2)
    with pytest.raises(ValueError, match="give each of the n trials a row of its own"):
        analyse("y ~ arm", data, "mother", time="visit", kind="binary", trials="n", person="mother")


@pytest.mark.parametrize("groups", [["id", "tooth"], ["site", "id", "tooth"]])
def test_the_code_and_the_methods_follow_a_named_person_who_missed_no_visit(groups):
    data = teeth(np.random.default_rng(1), 12)
    data = data[data.groupby("id")["visit"].transform("nunique") == data["visit"].nunique()]
    data = data.assign(tooth=data.groupby(["id", "visit"]).cumcount(), site=data["id"] % 12)
    result = analyse("y ~ arm * visit", data, groups, time="visit", person="id")
    exec(result.code, made := {"data": data})
    pd.testing.assert_frame_equal(made["table"], result.table, atol=1e-3)
    assert "(REML) with a random intercept for id" in result.methods
    assert "for tooth" not in result.methods


def hospital_months(rng):
    """The arm halves the rate in small hospitals only, and one month is absent."""
    hospital, month = np.indices((40, 6)).reshape(2, -1)
    is_small, arm = hospital // 2 % 2, hospital % 2
    years = np.where(is_small, 200, 2000)
    y = rng.poisson(0.05 * years * rng.lognormal(0, 0.2, 40)[hospital] / (1 + arm * is_small))
    data = pd.DataFrame({"id": hospital, "time": month, "arm": arm, "years": years, "y": y})
    return data.drop(rng.integers(len(data)))


def admissions(rng):
    """A row for each patient, with their day. The arm adds 1 in small hospitals only."""
    hospital = np.repeat(np.arange(40), np.resize([100, 100, 10, 10], 40))
    arm, day = hospital % 2, rng.integers(0, 730, len(hospital))
    y = rng.normal(arm * (hospital // 2 % 2) + rng.normal(0, 0.4, 40)[hospital])
    return pd.DataFrame({"id": hospital, "time": day, "arm": arm, "y": y})


@pytest.mark.parametrize("name", ["hospital", "id"])
@pytest.mark.parametrize(
    ("draw", "options", "truth"),
    [(hospital_months, {"kind": "count", "follow_up": "years"}, 21 / 22), (admissions, {}, 1 / 11)],
)
def test_unequal_hospitals_are_not_guessed_to_be_people(name, draw, options, truth):
    rng = np.random.default_rng(0)
    studies = [draw(rng).rename(columns={"id": name}) for _ in range(30)]
    run = partial(analyse, "y ~ arm + time", groups=name, time="time", **options)
    with pytest.raises(ValueError, match=f"Is each {name} one person. Some have far more"):
        run(studies[0])
    estimates = [run(data, person=False).table.loc["arm", "estimate"] for data in studies]
    assert np.mean(estimates) == approx(truth, abs=0.06)
    assert f"Each {name} contributed" in run(studies[0], person=name).methods


@pytest.mark.parametrize("days_off", [0, 14])
def test_people_whom_drop_out_makes_unequal_are_not_asked_about(days_off):
    data = visits_near_their_day(days_off).rename(columns={"id": "woman"})
    was_high = data["y"].gt(0.5).groupby(data["woman"]).shift(fill_value=False)
    data = data[was_high.groupby(data["woman"]).cumsum() == 0]
    unsaid, said = (
        analyse("y ~ arm * day", data, "woman", time="day", person=person).table
        for person in (None, "woman")
    )
    pd.testing.assert_frame_equal(unsaid, said)


def diary(rng, feedback=0, later=0, confounding=0, habit=0, carry_over=0, people=100):
    """Seven days on which x adds 0.3. The other arguments say what else links x and y."""
    level, usual = rng.normal(size=(2, people, 1))
    errors, x = rng.normal(size=(2, people, 8))
    for day in range(1, 8):
        errors[:, day] += carry_over * errors[:, day - 1]
    x += confounding * level + habit * usual + feedback * np.roll(errors, 1, axis=1)
    y = 0.3 * x[:, 1:] + later * x[:, :-1] + level + errors[:, 1:]
    person, day = np.indices(y.shape).reshape(2, -1)
    return pd.DataFrame({"id": person, "day": day, "x": x[:, 1:].ravel(), "y": y.ravel()})


@pytest.mark.parametrize(
    ("links", "found"),
    [
        ({}, ""),
        ({"confounding": 0.5, "habit": 1, "carry_over": 0.6}, ""),
        ({"feedback": 0.7}, "follow the previous outcome"),
        ({"feedback": 0.7, "confounding": 0.5, "carry_over": 0.6}, "follow the previous outcome"),
        ({"later": 0.4, "habit": 1}, "act on the next outcome"),
    ],
)
def test_a_predictor_that_goes_with_other_days_outcomes_is_noticed(links, found):
    rng = np.random.default_rng(0)
    results = [analyse("y ~ x", diary(rng, **links), time="day") for _ in range(10)]
    for finding in (looks(result).get("Feedback over time", "") for result in results):
        assert found in finding and bool(finding) == bool(found)


def test_the_advice_on_feedback_finds_the_truth():
    rng = np.random.default_rng(0)
    data = diary(rng, feedback=0.7, people=3000)
    ordinary = depdata.robust(smf.ols("y ~ x", data).fit(), "id")
    data = diary(rng, later=0.4, habit=1, people=3000)
    data["before"] = data.groupby("id")["x"].shift()
    lagged = analyse("y ~ x + before", data.dropna(), time="day")
    assert "Feedback over time" not in looks(lagged)
    for table in ordinary, lagged.table:
        assert table.loc["x", "estimate"] == approx(0.3, abs=0.025)
