import re
from decimal import Decimal
from functools import partial

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import depdata
from tests.support.study_designs import DESIGNS, looks, trial

CLINICS, VISITS = depdata.load_clinics(), depdata.load_visits()
NAMED = {design.name: design for design in DESIGNS}
IGNORE_MIXEDLM = "ignore::statsmodels.tools.sm_exceptions.ModelWarning"
pytestmark = pytest.mark.filterwarnings("error", IGNORE_MIXEDLM)


def analyse(formula="referred ~ age + smoker", data=CLINICS, groups="clinic_id", **options):
    kind = "continuous" if formula.startswith("sbp") else "binary"
    return depdata.analyse(formula, data, groups, **{"kind": kind, "time": None} | options)


def drawn(name, seed=0):
    return NAMED[name].draw(np.random.default_rng(seed))


def assert_reproduced(result):
    names = {"data": result.data}
    exec(result.code, names)
    pd.testing.assert_frame_equal(names["table"], result.table, rtol=1e-4)


@pytest.mark.parametrize(
    ("outcome", "options"),
    [
        ("sbp", {"kind": "continuous"}),
        ("referred", {"kind": "binary"}),
        ("age", {"kind": "count", "follow_up": "clinic_size"}),
        ("referred", {"kind": "binary", "trials": "clinic_size"}),
    ],
)
def test_numbers_that_are_stored_as_categories_are_numbers(outcome, options):
    clinics = depdata.load_clinics()
    stored = clinics.astype(dict.fromkeys([outcome, "clinic_size"], "category"))
    plain, result = (
        depdata.analyse(f"{outcome} ~ smoker", data, "clinic_id", time=None, **options)
        for data in (clinics, stored)
    )
    pd.testing.assert_frame_equal(result.table, plain.table)
    assert_reproduced(result)


@pytest.mark.parametrize("name", NAMED)
def test_the_printed_code_gives_the_table(name):
    result = NAMED[name].analyse(drawn(name))
    assert_reproduced(result)
    assert result.title in repr(result)
    assert "nan" not in repr(result).split()


@pytest.mark.parametrize("measure", ["odds_ratio", "risk_ratio", "risk_difference"])
def test_each_measure_is_that_of_the_pooled_people(measure):
    data = drawn("Risk goes with cluster size")
    totals = data.groupby(["cluster", "x"])["y"].agg(y="sum", n="size").reset_index()
    p0, p1 = data.groupby("x")["y"].mean()
    odds_ratio = p1 / (1 - p1) / (p0 / (1 - p0))
    expected = {"odds_ratio": odds_ratio, "risk_ratio": p1 / p0, "risk_difference": p1 - p0}
    for table, trials in [(data, None), (totals, "n")]:
        result = analyse("y ~ x", table, "cluster", measure=measure, trials=trials)
        assert result.table.loc["x", "estimate"] == approx(expected[measure])
        assert_reproduced(result)


@pytest.mark.parametrize("measure", ["odds_ratio", "risk_ratio", "risk_difference"])
@pytest.mark.parametrize("seed", range(3))
def test_cases_out_of_n_give_the_answer_of_a_row_for_each_person(measure, seed):
    people = drawn("Odds ratio, 10 unequal clusters", seed)
    totals = people.groupby(["cluster", "x"])["y"].agg(y="sum", n="size").reset_index()
    short = analyse("y ~ x", totals, "cluster", measure=measure, trials="n")
    long = analyse("y ~ x", people, "cluster", measure=measure)
    assert short.table["estimate"].to_numpy() == approx(long.table["estimate"].to_numpy())
    assert short.table.iloc[:, :3].to_numpy() == approx(long.table.iloc[:, :3].to_numpy(), rel=0.05)
    assert_reproduced(short)


@pytest.mark.parametrize("measure", [None, "risk_ratio", "risk_difference"])
def test_no_predictors_give_the_prevalence(measure):
    result = analyse("referred ~ 1", measure=measure)
    assert result.table.loc["Intercept", "estimate"] == approx(CLINICS["referred"].mean())
    assert result.report().columns[0] == "Proportion"


def test_no_predictors_give_the_mean_or_the_rate():
    assert analyse("sbp ~ 1").table["estimate"].item() == approx(CLINICS["sbp"].mean())
    data = drawn("Counts, unequal follow-up")
    result = analyse("y ~ 1", data, "cluster", kind="count", follow_up="years")
    assert result.table["estimate"].item() == approx(data["y"].sum() / data["years"].sum())


@pytest.mark.parametrize(
    ("no", "yes", "event"),
    [
        (1, 2, 2),
        (2, 1, 1),
        (1, 0, 0),
        ("No", "Yes", None),
        (False, True, None),
        ("well", "Ill", "ill"),
    ],
)
def test_the_event_is_named_however_it_is_coded(no, yes, event):
    data = CLINICS.assign(referred=CLINICS["referred"].map({0: no, 1: yes}))
    result = analyse(data=data, event=event)
    assert result.table.to_numpy() == approx(analyse().table.to_numpy())
    assert f"Odds ratios for referred = {yes} " in result.title
    assert_reproduced(result)


def test_references_are_named_and_numeric_categories_keep_their_order():
    result = analyse(
        "sbp_mmhg ~ arm",
        VISITS,
        "id",
        time="visit",
        references={"arm": "Intervention", "visit": 12},
    )
    assert result.report().index.tolist() == [
        "arm: control vs intervention",
        *(f"visit: {month} vs 12" for month in (0, 6, 18)),
        "visit: joint test",
    ]
    assert_reproduced(result)


@pytest.mark.parametrize("question", ["population-averaged", "cluster-specific"])
@pytest.mark.parametrize(
    "names",
    [
        ("Q", "C", "I", "np"),
        ("C", "my arm", "Q", "person no."),
        ("class", "Q", "Patient's visit", "C"),
        ('a "b"', "x<i>", "$t$", "{}"),
    ],
)
def test_awkward_column_names_change_nothing(names, question):
    old = ["adherent", "arm", "visit", "id"]
    outcome, arm, visit, person = names
    data = VISITS.rename(columns=dict(zip(old, names, strict=True)))
    result = analyse(f"Q({outcome!r}) ~ Q({arm!r})", data, person, time=visit, question=question)
    plain = analyse("adherent ~ arm", VISITS, "id", time="visit", question=question)
    assert result.table.to_numpy() == approx(plain.table.to_numpy())
    assert result.report().index[0] == f"{arm}: intervention vs control"
    assert "<i>" not in result._repr_html_()
    assert_reproduced(result)


def test_row_order_index_and_column_types_change_nothing():
    data = VISITS.sample(frac=1, random_state=0).set_axis([0] * len(VISITS)).convert_dtypes()
    data["arm"] = pd.Categorical(data["arm"], ["unused", "control", "intervention"])
    before = data.copy()
    results = [analyse("sbp_mmhg ~ arm * visit", d, "id", time="visit") for d in (data, VISITS)]
    pd.testing.assert_frame_equal(results[0].table, results[1].table)
    assert_reproduced(results[0])
    assert data.equals(before)


def test_units_and_calendar_years_change_nothing():
    data = drawn("Drop-out, and slopes differ")
    moved = data.assign(time=2020 + data["time"], y=1e6 + 1e3 * data["y"])
    first, second = (NAMED["Drop-out"].analyse(d).table.loc["x:time"] for d in (data, moved))
    assert second.to_numpy() == approx(first.to_numpy() * [1e3, 1e3, 1e3, 1], rel=1e-4)


@pytest.mark.parametrize("months", [[0, 18], [0, 6, 12, 18]])
def test_before_and_after_may_stand_for_time_in_an_interaction(months):
    data = VISITS[VISITS["visit"].isin(months)].assign(after=lambda d: 1 * (d["visit"] > 0))
    result = analyse("sbp_mmhg ~ arm * after", data, "id", time="visit")
    assert result.table.index[-1] == "arm[T.intervention]:after"
    assert "Drop-out" in looks(result)
    assert_reproduced(result)


def test_periods_may_be_dates_and_the_outcome_an_expression():
    data = drawn("Stepped wedge")
    dated = data.assign(period=pd.Timestamp("2024-01-01") + pd.to_timedelta(data["period"], "D"))
    results = [analyse("I(y > 0.5) ~ x", d, "cluster", time="period") for d in (data, dated)]
    assert results[1].table.to_numpy() == approx(results[0].table.to_numpy())
    assert "period: 2024-01-02 vs 2024-01-01" in results[1].report().index
    assert_reproduced(results[1])
    later = analyse(
        "I(y > 0) ~ x", dated, "cluster", time="period", references={"period": "2024-01-02"}
    )
    assert "period: 2024-01-01 vs 2024-01-02" in later.report().index
    assert_reproduced(later)


@pytest.mark.parametrize("question", ["population-averaged", "cluster-specific"])
def test_inference_rests_on_the_largest_unit_and_labels_may_restart(question):
    data = drawn("Classes within schools")
    unique = data.assign(**{"class": 10 * data["cluster"] + data["class"]})
    first, second = (
        analyse("I(y > 0) ~ x", d, ["cluster", "class"], question=question) for d in (data, unique)
    )
    assert first.table.to_numpy() == approx(second.table.to_numpy())
    assert first.coefficients.loc["x", "df"] == approx(14, abs=0.5)
    assert_reproduced(first)
    with pytest.raises(ValueError, match="largest unit first"):
        analyse("I(y > 0) ~ x", unique, ["class", "cluster"])


CODED = CLINICS.assign(
    coded=CLINICS["referred"] + 1,
    row=range(len(CLINICS)),
    sbp_typed=CLINICS["sbp"].astype(str).mask(CLINICS["age"] == 50, "n/a"),
    first=1 * (CLINICS["clinic_id"] == "C01"),
    none=CLINICS["referred"] * CLINICS["female"],
    later=1 * (CLINICS["age"] > 50),
    stay=pd.to_timedelta(CLINICS["age"], "D"),
    decade=(CLINICS["age"] - 1) // 10,
)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"formula": "coded ~ age"}, "coded 1 and 2. Which is the event"),
        ({"formula": "age ~ smoker", "kind": "count"}, "how long each row was followed"),
        ({"formula": "age ~ smoker"}, "cases out of n, give trials"),
        ({"formula": "bmi ~ 1", "kind": "count", "follow_up": "equal"}, "must be a count"),
        ({"kind": "continuous"}, 'Should kind be "binary"'),
        ({"formula": "I(sbp > 140) ~ age", "event": 0}, "leave event as None"),
        ({"formula": "np.log(female) ~ age", "kind": "continuous"}, "logarithm of 0"),
        ({"kind": "count", "follow_up": "stay"}, "differences between dates"),
        ({"kind": "ordinal"}, "kind must be"),
        ({"follow_up": "age"}, 'kind must be "count"'),
        ({"formula": "sbp ~ age", "measure": "odds_ratio"}, "measure must be 'difference'"),
        ({"measure": "risk_ratio", "question": "cluster-specific"}, "differs from cluster"),
        ({"formula": "C(referred) ~ age"}, "without C"),
        ({"formula": "referred ~ cr(age, df=4)"}, 'constraints="center"'),
        ({"formula": "referred ~ factor(female)"}, r"categories as C\(region\)"),
        ({"formula": "sbp_typed ~ age"}, r"must be a number, but it holds 'n/a'\. "),
        ({"formula": "referred ~ 0 + smoker"}, "Keep the intercept"),
        ({"formula": "referred ~ first"}, "first: 1 vs 0 rests on a single clinic_id"),
        ({"formula": "none ~ female"}, "Separation.* by female"),
        ({"formula": "referred ~ later", "time": "decade"}, "later follows from decade"),
        ({"time": "bmi"}, "too many to enter as a category"),
        ({"time": "period"}, 'no column called "period"'),
        ({"groups": "row"}, "No value of row repeats"),
        ({"groups": "clinic_urban"}, "at least three clusters"),
        ({"references": {"smoker": "never"}}, "no 'never', only No, Yes"),
        ({"references": {"bmi": 20}}, "not in the model"),
    ],
)
def test_it_stops_and_asks(options, message):
    with pytest.raises(ValueError, match=message):
        analyse(data=CODED, **options)


def test_a_sound_study_passes_every_check():
    assert looks(analyse("sbp ~ age + female + smoker + clinic_urban")) == {}


def test_the_checks_find_too_few_exposed_clusters():
    name = "3 of 30 clusters exposed"
    assert "for x: 1 vs 0" in looks(NAMED[name].analyse(drawn(name)))["Degrees of freedom"]


def test_the_checks_count_people_whose_later_rows_are_absent():
    data = drawn("Drop-out")
    gone = 120 - (data["time"] == 4).sum()
    assert f"{gone} of 120" in looks(NAMED["Drop-out"].analyse(data))["Drop-out"]


def test_the_checks_find_confounding_by_cluster():
    level = CLINICS.groupby("clinic_id")["sbp"].transform("mean")
    data = CLINICS.assign(salt=np.random.default_rng(0).normal(level, 5))
    assert "For salt" in looks(analyse("sbp ~ salt", data))["Within and between clusters"]
    data["usual"] = data.groupby("clinic_id")["salt"].transform("mean")
    assert "Within and between clusters" not in looks(analyse("sbp ~ salt + usual", data))


def test_the_checks_name_a_cluster_that_drives_the_result():
    data = CLINICS.assign(sbp=CLINICS["sbp"] + 50 * (CLINICS["clinic_id"] == "C07"))
    assert "C07" in looks(analyse("sbp ~ clinic_urban", data))["One influential cluster"]


@pytest.mark.parametrize("code", [-9, 999.9])
def test_the_checks_find_an_unlisted_code(code):
    data = CLINICS.assign(bmi=CLINICS["bmi"].mask(CLINICS.index % 50 == 0, code))
    assert f"bmi has {code}" in looks(analyse("sbp ~ bmi", data))["Extreme values"]


def test_the_checks_find_what_a_formula_misses_about_time():
    wedge = drawn("Stepped wedge")
    options = {"groups": "cluster", "kind": "continuous"}
    for name in ("period", "Month", "visit_date", "redcap_event_name"):
        renamed = wedge.rename(columns={"period": name})
        assert f"called {name}" in looks(analyse("y ~ x", renamed, **options))["Time"]
    bent = wedge.assign(y=wedge["y"] + (wedge["period"] == 2))
    assert "Straight line in time" in looks(
        analyse("y ~ x + period", bent, time="period", **options)
    )
    growth = drawn("People differ in slope", seed=1)
    growth["y"] += growth["x"] * growth["time"]
    assert "One effect at all times" in looks(analyse("y ~ x", growth, time="time", **options))
    assert "Interactions" in looks(analyse("sbp ~ smoker * age"))


def test_the_forest_plot_draws_the_table():
    result = analyse()
    ax = result.forest_plot().axes[0]
    assert ax.get_xscale() == "log"
    assert 1 in ax.get_xticks() and len(ax.get_xticks()) > 2
    assert [tick.get_text() for tick in ax.get_yticklabels()] == result.report().index.tolist()
    limits = np.array(ax.collections[0].get_segments())[:, :, 0]
    assert limits == approx(result.table.loc[["age", "smoker[T.Yes]"], ["low", "high"]].to_numpy())


@pytest.mark.parametrize(
    ("formula", "label"),
    [
        ("sbp ~ age + I(age**2)", "age"),
        ("sbp ~ pd.cut(age, [0, 50, 99])", "pd.cut(age, [0, 50, 99]): (50, 99] vs (0, 50]"),
        (
            "sbp ~ female * C(smoker, Sum)",
            "female: 1 vs 0, at smoker = the average of its categories",
        ),
        ("sbp ~ C(Q('smoker'), Treatment('Yes'))", "smoker: No vs Yes"),
    ],
)
def test_the_report_says_what_a_coefficient_compares(formula, label):
    assert analyse(formula).report().index[0] == label


def retyped(column, spellings):
    rng = np.random.default_rng(0)
    return column.map(lambda value: spellings[value][rng.integers(len(spellings[value]))])


def test_labels_typed_in_several_ways_are_one_label():
    no, yes = ["No", "no", "N", "n ", 0, "0"], ["Yes", "YES", "y", "Y.", 1, "1.0"]
    typed = CLINICS.assign(
        referred=retyped(CLINICS["referred"], [no, yes]),
        smoker=retyped(CLINICS["smoker"], {"No": no, "Yes": yes}),
        female=retyped(CLINICS["female"], [["M", "m", "Male"], ["F", "f", "female"]]),
        clinic_id=CLINICS["clinic_id"].mask(CLINICS.index % 7 == 0, CLINICS["clinic_id"] + " "),
    )
    formula = "referred ~ smoker + female"
    result = analyse(formula, typed, references={"smoker": "No", "female": "M"})
    assert result.table.to_numpy() == approx(analyse(formula).table.to_numpy())
    assert_reproduced(result)


def test_a_blank_label_is_missing():
    blanks = CLINICS.copy()
    blanks.loc[:4, "smoker"], blanks.loc[5:9, "smoker"], blanks.loc[10:14, "clinic_id"] = (
        " ",
        ".",
        "",
    )
    result = analyse(data=blanks)
    pd.testing.assert_frame_equal(result.table, analyse(data=CLINICS.iloc[15:]).table)
    assert_reproduced(result)


@pytest.mark.parametrize(
    "labels", [["AA", "Aa", "aa"], ["AABB", "AaBb", "aabb"], ["1", "2", "Yes"], ["N", "S", "No"]]
)
def test_labels_that_may_differ_are_kept_apart(labels):
    data = CLINICS.assign(group=np.resize(labels, len(CLINICS)))
    assert len(analyse("sbp ~ group", data).table) == 3


def test_a_value_recorded_at_the_first_visit_holds_for_the_person():
    once = VISITS.assign(arm=VISITS["arm"].where(VISITS["visit"] == 0))
    shuffled = once.sample(frac=1, random_state=0)
    result, whole = (
        analyse("sbp_mmhg ~ arm * visit", data, "id", time="visit") for data in (shuffled, VISITS)
    )
    pd.testing.assert_frame_equal(result.table, whole.table)
    assert "first arm applied at all times" in result.methods
    assert_reproduced(result)
    with pytest.raises(ValueError, match="Only one row of each id is complete: .*600 lack arm"):
        analyse("sbp_mmhg ~ arm", once, "id")


def test_a_value_recorded_later_is_not_copied_back():
    before = VISITS.groupby("id")["sbp_mmhg"].shift().where(VISITS["visit"] == 6)
    with pytest.raises(ValueError, match="Only one row of each id is complete"):
        analyse("sbp_mmhg ~ before", VISITS.assign(before=before), "id", time="visit")


def test_the_checks_find_ids_that_restart_and_rows_entered_twice():
    restarting = VISITS.assign(id=pd.factorize(VISITS["id"])[0] % 50)
    twice = pd.concat([VISITS, VISITS.head(4)]).rename(columns={"id": "mouse"})
    for data, unit in [(restarting, "id"), (twice, "mouse")]:
        assert "Repeated rows" in looks(analyse("sbp_mmhg ~ arm", data, unit, time="visit"))
    assert "Repeated rows" not in looks(NAMED["Stepped wedge"].analyse(drawn("Stepped wedge")))


@pytest.mark.parametrize("stored", ["int8", "uint8", "Int8"])
def test_a_square_does_not_overflow_a_small_type(stored):
    small, formula = CLINICS.astype({"age": stored}), "referred ~ age + I(age**2)"
    result = analyse(formula, small)
    pd.testing.assert_frame_equal(result.table, analyse(formula).table)
    assert_reproduced(result)
    first, second = (depdata.glmm(formula, data, "clinic_id") for data in (small, CLINICS))
    assert first.predict(small).tolist() == approx(second.predict().tolist())


def test_the_printed_code_runs_with_months_and_bands():
    data = drawn("Stepped wedge")
    data["month"] = pd.PeriodIndex.from_ordinals(data["period"], freq="M")
    data["band"] = pd.cut(data["cluster"], [-9, -1, 5, 11])  # nobody is in the first
    result = analyse("y ~ x + band", data, "cluster", kind="continuous", time="month")
    assert "month: 1970-02 vs 1970-01" in result.report().index
    assert_reproduced(result)


def unchanging(data):
    """Each person's first blood pressure, at all of their visits."""
    first = data.groupby("id")["sbp_mmhg"].transform("first")
    return data.assign(sbp_mmhg=first, high=1 * (first > 130))


@pytest.mark.parametrize(("outcome", "null"), [("sbp_mmhg", 0), ("high", 1)])
def test_an_outcome_that_never_changes_has_no_effect_of_time(outcome, null):
    result = analyse(f"{outcome} ~ arm", unchanging(VISITS), "id", time="visit")
    assert result.table.filter(like="visit", axis=0).to_numpy().tolist() == [[null] * 3 + [1]] * 3
    assert result.report().loc["visit: joint test", "p"] == "1.000"
    assert looks(result) == {}
    assert_reproduced(result)


@pytest.mark.parametrize("outcome", ["sbp_mmhg", "high"])
def test_an_outcome_that_never_changes_is_refused_after_drop_out(outcome):
    data = unchanging(VISITS).query("not (high and visit > 6 and arm == 'control')")
    with pytest.raises(ValueError, match="is the same in every row of each id"):
        analyse(f"{outcome} ~ arm * visit", data, "id", time="visit")


def test_the_printed_code_holds_if_the_outcome_changes_only_by_rounding():
    data = unchanging(VISITS).where(VISITS.notna())
    data["sbp_mmhg"] += np.random.default_rng(0).normal(0, 1e-6, len(data))
    result = analyse("sbp_mmhg ~ arm * visit", data, "id", time="visit")
    arms = data.groupby("id").first().groupby("arm")["sbp_mmhg"].mean()
    assert result.table["estimate"].iloc[1] == approx(arms.diff().iloc[1], rel=1e-4)
    with pytest.warns(UserWarning, match="The result here is for the optimum"):
        assert_reproduced(result)


DAYS = pd.Timestamp("2024-01-01") + pd.to_timedelta(30 * VISITS["visit"], "D")
TIMES = {
    "time zone": DAYS.dt.tz_localize("Europe/London"),
    "datetime": pd.Series([day.to_pydatetime() for day in DAYS], dtype=object),
    "date": DAYS.dt.date,
    "decimal": VISITS["visit"].map(Decimal),
    "open band": pd.cut(VISITS["visit"], [-np.inf, 3, 9, 15, np.inf]),
    "band of dates": pd.cut(DAYS, 4),
}


@pytest.mark.parametrize("outcome", ["sbp_mmhg", "adherent"])
@pytest.mark.parametrize("has_reference", [False, True])
@pytest.mark.parametrize("stored", TIMES)
def test_the_printed_code_runs_however_times_are_stored(stored, has_reference, outcome):
    def analysed(times):
        data = VISITS.assign(visit=times).groupby("id").filter(lambda d: d.notna().all(axis=None))
        references = {"visit": times[1]} if has_reference else {}
        return analyse(f"{outcome} ~ arm", data, "id", time="visit", references=references)

    result = analysed(TIMES[stored])
    assert result.table.to_numpy() == approx(analysed(VISITS["visit"]).table.to_numpy())
    assert_reproduced(result)


@pytest.mark.parametrize("stored", [object, "category"])
def test_the_printed_code_runs_with_ids_that_are_numbers_and_text(stored):
    numbers = pd.Series(pd.factorize(VISITS["id"])[0], dtype=object)
    data = VISITS.assign(id=numbers.where(numbers % 2 == 0, VISITS["id"]).astype(stored))
    result, plain = (
        analyse("sbp_mmhg ~ arm * visit", d, "id", time="visit") for d in (data, VISITS)
    )
    pd.testing.assert_frame_equal(result.table, plain.table)
    assert "smf.mixedlm" in result.code
    assert_reproduced(result)


@pytest.mark.parametrize(
    ("count", "ticks"), [(4, "1 2 3 4"), (12, "3 6 9 12"), (200, "0 50 100 150 200")]
)
def test_equal_clusters_are_plotted_by_rank_on_whole_number_ticks(count, ticks):
    data = trial(np.random.default_rng(0), 0.5, count)
    figure = analyse("y ~ x", data, "cluster", kind="continuous").cluster_plots()
    ax, means = figure.axes[0], data.groupby("cluster")["y"].mean()
    assert ax.lines[0].get_xydata() == approx(np.c_[means.rank(), means])
    low, high = ax.get_xlim()
    shown = [t.get_text() for t in ax.get_xticklabels() if low <= t.get_position()[0] <= high]
    assert shown == ticks.split()


@pytest.mark.parametrize(
    ("terms", "held"),
    [
        ("arm * C(visit)", "arm × visit"),
        ("arm + arm:C(visit)", "visit, arm × visit"),
        ("arm + arm:visit", "visit, arm × visit"),
        ("arm:C(visit)", "arm, visit, arm × visit"),
        ("C(visit) + treated:C(visit)", "treated, treated × visit"),
    ],
)
def test_a_joint_test_names_all_that_it_tests(terms, held):
    data = VISITS.assign(treated=1 * (VISITS["arm"] == "intervention"))
    report = analyse(f"sbp_mmhg ~ {terms}", data, "id", time="visit").report()
    assert report.index[-1] == f"{held}: joint test"


@pytest.mark.parametrize("outcome", ["sbp - age", "(sbp - 120)", "sbp**2", "sbp + 1", "sbp / age"])
def test_bare_arithmetic_in_the_outcome_is_refused(outcome):
    for fit in depdata.marginal, partial(analyse, kind="continuous"):
        with pytest.raises(ValueError, match=re.escape(f'"I({outcome}) ~"')):
            fit(f"{outcome} ~ smoker", CLINICS, "clinic_id")


def weeks_with_one_case(case_week):
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"id": np.repeat(range(80), 4), "week": np.tile(range(4), 80)})
    return data.assign(case=1 * (data["week"] == case_week[data["id"]]), x=rng.normal(size=320))


def test_a_case_crossover_study_is_refused_but_follow_up_to_a_first_event_is_not():
    case_week = np.arange(80) % 4
    data = weeks_with_one_case(case_week)
    with pytest.raises(ValueError, match="case-crossover"):
        analyse("case ~ x", data, "id", time="week")
    until_the_event = data[data["week"] <= case_week[data["id"]]]
    table = analyse("case ~ x + week", until_the_event, "id", time="week").table
    assert table.loc["x", "low"] < 1 < table.loc["x", "high"]


def test_a_cross_over_trial_of_a_good_treatment_is_no_matched_study():
    person, period = np.indices((30, 2)).reshape(2, -1)
    drug = (person + period) % 2
    responds = np.where(drug, person < 26, person == 0) * 1
    trial = pd.DataFrame({"id": person, "period": period, "drug": drug, "y": responds})
    assert analyse("y ~ drug", trial, "id", time="period").table.loc["drug", "low"] > 5


def test_a_few_readmissions_with_one_outcome_do_not_stop_a_trend():
    rng = np.random.default_rng(0)
    year = rng.integers(0, 4, 1500)
    data = pd.DataFrame({"id": range(1500), "year": year, "y": rng.binomial(1, 0.02 * 2**year)})
    again = data[data["year"] < 3].head(10).assign(year=3)
    table = analyse("y ~ year", pd.concat([data, again]), "id", time="year").table
    assert table.loc["year", "low"] < 2.1 < table.loc["year", "high"]


def test_a_baseline_row_with_no_time_holds_for_the_later_rows():
    whole = VISITS[["id", "arm", "visit", "sbp_mmhg"]]
    export = pd.concat([whole[["id", "arm"]].drop_duplicates(), whole.drop(columns="arm")])
    plain, result = (analyse("sbp_mmhg ~ arm", d, "id", time="visit") for d in (whole, export))
    assert result.table.to_numpy() == approx(plain.table.to_numpy())
    assert_reproduced(result)


def test_an_index_of_columns_and_ids_of_mixed_types_change_nothing():
    data = VISITS.assign(arm=VISITS["arm"].mask(VISITS.index == 5))
    plain = analyse("sbp_mmhg ~ arm", data, "id", time="visit")
    data["id"] = [int(id[1:]) if id < "R0050" else id for id in data["id"]]
    indexed = data.set_index(["id", "visit"], drop=False)
    result = analyse("sbp_mmhg ~ arm", indexed, "id", time="visit")
    assert result.table.to_numpy() == approx(plain.table.to_numpy())
    assert result.describe_data().equals(plain.describe_data())
    assert_reproduced(result)


def test_a_column_may_have_a_micro_sign_in_its_name(tmp_path):
    name, path = "folate_\N{MICRO SIGN}g", tmp_path / "study.csv"
    CLINICS.rename(columns={"age": name}).to_csv(path, index=False)
    options = {"kind": "continuous", "time": None, "numbers": [name]}
    result = depdata.analyse_file(path, "sbp", "clinic_id", **options)
    assert result.table.to_numpy() == approx(analyse("sbp ~ age").table.to_numpy())
    assert f"{name}, per unit" in result.report().index
