import nbclient
import numpy as np
import pandas as pd
import pytest
from pytest import approx

import depdata
from depdata.paths import DATA
from tests.further.own_data_notebook import RELEASED, notebook, run

CLINICS = depdata.load_clinics()
REFERRAL = {"OUTCOME": "referred", "KIND": "binary", "NUMBERS": ["age"]}
TRIAL = {"CLUSTER": "id", "NUMBERS": [], "CATEGORIES": {"arm": "control"}}
URBAN = "clinic_urban[T.urban]"


def table(**settings):
    return run(**settings)["result"].table


def test_the_notebook_runs_unchanged_in_a_kernel_with_no_file_beside_it(tmp_path):
    done = nbclient.execute(notebook(), cwd=tmp_path)
    outputs = [output for cell in done.cells for output in cell.get("outputs", [])]
    shown = "".join(output.get("data", {}).get("text/html", "") for output in outputs)
    assert "ICC for clinic_id was 0.175" in shown
    assert "clinic_urban: urban vs rural" in shown
    assert "LOOK" not in shown
    assert not [output for output in outputs if output.get("name") == "stderr"]
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 2


def test_a_wrong_setting_is_one_sentence_under_the_first_cell(tmp_path):
    done = nbclient.execute(notebook(OUTCOME="spb"), cwd=tmp_path, allow_errors=True)
    (error,) = next(cell for cell in done.cells if cell.cell_type == "code").outputs
    (message,) = error["traceback"]
    assert "spb" in message


def test_any_cell_can_be_run_twice_and_the_printed_code_runs_after_it():
    settings = TRIAL | {"FILE": "phaa_repeated.csv", "OUTCOME": "sbp_mmhg", "TIME": "visit"}
    names = run(times=2, **settings)
    assert "left out 96 of 800" in names["result"].methods
    exec(names["result"].code, names)
    pd.testing.assert_frame_equal(names["table"], table(**settings), rtol=1e-5)


def test_the_question_and_the_event_pick_the_odds_ratio():
    marginal = table(**REFERRAL).loc[URBAN, "estimate"]
    assert table(**REFERRAL, QUESTION="cluster-specific").loc[URBAN, "estimate"] > marginal + 0.03
    assert table(**REFERRAL, EVENT=0).loc[URBAN, "estimate"] == approx(1 / marginal)


def test_a_wide_workbook_gives_the_long_file_s_answer(tmp_path):
    wide = depdata.load_visits().pivot(index=["id", "arm"], columns="visit", values="sbp_mmhg")
    wide.add_prefix("Month ").reset_index().to_excel(tmp_path / "wide.xlsx", na_rep="-99")
    from_wide = table(
        **TRIAL | {"NUMBERS": ["time"]},
        FILE=str(tmp_path / "wide.xlsx"),
        WIDE={f"Month {month}": month for month in wide},
        INTERACTIONS=[("arm", "time")],
        MISSING={"sbp": [-99]},
    )
    from_long = table(
        **TRIAL | {"NUMBERS": ["visit"]},
        FILE="phaa_repeated.csv",
        OUTCOME="sbp_mmhg",
        TIME="visit",
        INTERACTIONS=[("arm", "visit")],
    )
    np.testing.assert_allclose(from_wide, from_long, rtol=1e-6)


@pytest.mark.parametrize(
    "times",
    [
        ["pre", "post", "follow-up", "end"],
        ["baseline_arm_1", "week_6_arm_1", "month_3_arm_1", "month_12_arm_1"],
        ["15/09/2023", "15/12/2023", "15/03/2024", "15/06/2024"],
        ["Sep-23", "Dec-23", "Mar-24", "Jun-24"],
    ],
)
def test_named_visits_keep_their_order_and_may_interact_unlisted(tmp_path, times):
    visits = depdata.load_visits()
    expected = depdata.analyse(
        "sbp_mmhg ~ arm * C(visit)", visits, "id", kind="continuous", time="visit"
    )
    visits["visit"] = visits["visit"].map(dict(zip([0, 6, 12, 18], times, strict=True)))
    visits.dropna().to_csv(tmp_path / "named.csv")
    settings = {"OUTCOME": "sbp_mmhg", "TIME": "visit", "INTERACTIONS": [("arm", "visit")]}
    found = table(**TRIAL, **settings, FILE=str(tmp_path / "named.csv"))
    np.testing.assert_allclose(found, expected.table, rtol=1e-5)


def test_each_column_of_a_wide_file_may_spell_yes_its_own_way(tmp_path):
    visits = depdata.load_visits()
    wide = visits.pivot(index=["id", "arm"], columns="visit", values="adherent")
    spellings = [("No", "Yes"), ("n", "y"), ("0", "1"), ("NO", "YES")]
    for month, (no, yes) in zip(wide, spellings, strict=True):
        wide[month] = wide[month].map({0: no, 1: yes})
    wide.add_prefix("t").to_csv(tmp_path / "wide.csv", na_rep="#NULL!")
    months = {f"t{month}": month for month in wide}
    found = table(**TRIAL, FILE=str(tmp_path / "wide.csv"), KIND="binary", WIDE=months)
    expected = depdata.analyse("adherent ~ arm", visits, "id", kind="binary", time="visit")
    np.testing.assert_allclose(found, expected.table, rtol=1e-5)


def test_a_missing_code_spares_the_other_columns(tmp_path):
    data = CLINICS.assign(clinic_id=CLINICS["clinic_id"].str[1:].astype(int) + 80)
    data.loc[:9, "bmi"], data.loc[20:29, "sbp"] = 99, 99
    data.to_csv(tmp_path / "coded.csv")
    result = run(FILE=str(tmp_path / "coded.csv"), NUMBERS=["bmi"], MISSING={"bmi": [99]})["result"]
    assert result.describe_data()["missing"].sum() == 10
    assert "956 observations in 30 clusters" in result.methods


def test_awkward_column_names_and_numeric_categories_change_nothing(tmp_path):
    names = {"clinic_id": "Clinic no.", "referred": "class", "age": "Q", "female": "C"}
    data = CLINICS.rename(columns=names).assign(**{"dose (mg)": np.arange(966) % 4 * 6})
    data.to_csv(tmp_path / "named.csv")
    result = run(
        FILE=str(tmp_path / "named.csv"),
        CLUSTER="Clinic no.",
        OUTCOME="class",
        KIND="binary",
        NUMBERS=["Q", "C"],
        CATEGORIES={"dose (mg)": 0},
    )["result"]
    doses = [f"dose (mg): {dose} vs 0" for dose in (6, 12, 18)]
    assert result.report().index.tolist()[:5] == ["Q, per unit", "C: 1 vs 0", *doses]


def test_a_time_that_was_not_declared_is_noticed():
    result = run(**TRIAL, FILE="phaa_repeated.csv", OUTCOME="sbp_mmhg")["result"]
    assert result.checks.loc["Time", "verdict"] == "LOOK"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"OUTCOME": "referred"}, "binary"),
        ({"KIND": "binary"}, "two values"),
        ({"KIND": "count"}, "follow_up"),
        ({"CATEGORIES": {"smoker": "never"}}, "no 'never', only"),
        ({"NUMBERS": ["smoker"], "CATEGORIES": {}}, "most of that column is text"),
        ({"NUMBERS": ["smoker"]}, "smoker is listed twice"),
        ({"CLUSTER": "clinic_urban", "CATEGORIES": {}}, "at least three"),
        ({"CLUSTER": None}, "Write the clusters"),
        ({"CATEGORIES": {"clinic_size": 45}}, "rests on a single clinic_id"),
        ({"WIDE": {"clinic_size": 0, "bmi": 1}}, "one row a person"),
        ({"OUTCOME": "clinic_urban", "KIND": "binary", "CATEGORIES": {}}, "Which is the event"),
        ({"NUMBERS": "age"}, "Write the numbers"),
        ({"CATEGORIES": ["smoker"]}, "Write the categories"),
        ({"INTERACTIONS": ["age", "smoker"]}, "Write the interactions"),
        ({"INTERACTIONS": [("age", "bmi")]}, "List it among"),
        ({"FILE": "absent.csv"}, 'no file "absent.csv"'),
    ],
)
def test_a_wrong_setting_is_named(settings, message):
    with pytest.raises(ValueError, match=message):
        run(**settings)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [({}, 1.85), (REFERRAL, 2.04), (REFERRAL | {"QUESTION": "cluster-specific"}, 2.31)],
)
def test_a_copy_from_the_first_release_still_runs(settings, expected):
    names = run(RELEASED, FILE=str(DATA / "phaa_clinics.csv"), MISSING=[-99], **settings)
    assert names["table"].loc["clinic_urban [urban]"].iloc[0] == approx(expected, abs=0.01)


def test_the_notebook_can_say_which_column_is_a_person(tmp_path):
    rng = np.random.default_rng(0)
    mother, visit, tooth = np.indices((300, 2, 12)).reshape(3, -1)
    y = rng.normal(rng.normal(rng.normal(size=(300, 1)), 1, (300, 2))[mother, visit])
    data = pd.DataFrame({"mother": mother, "visit": visit, "y": y})[tooth < 3 + mother % 10]
    first = data.query("visit == 0").groupby("mother")["y"].mean()
    data[(data["visit"] == 0) | (data["mother"].map(first) < 0.5)].to_csv(tmp_path / "teeth.csv")
    settings = {"FILE": str(tmp_path / "teeth.csv"), "CLUSTER": "mother", "TIME": "visit"}
    settings |= {"OUTCOME": "y", "NUMBERS": ["visit"], "CATEGORIES": {}}
    with pytest.raises(ValueError, match='give person="mother"'):
        run(**settings)
    low, high = table(**settings, PERSON="mother").loc["visit", ["low", "high"]]
    assert low < 0 < high
