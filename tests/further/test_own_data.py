import re
import shutil

import nbclient
import numpy as np
import pandas as pd
import pytest

import depdata
from depdata.paths import DATA
from tests.further.own_data import notebook, run

CLINICS = str(DATA / "phaa_clinics.csv")
REFERRAL = {"FILE": CLINICS, "OUTCOME": "referred", "KIND": "binary", "NUMBERS": ["age"]}
TRIAL = {"CLUSTER": "id", "NUMBERS": [], "CATEGORIES": {"arm": "control"}}


def test_the_notebook_runs_unchanged_in_a_kernel(tmp_path):
    shutil.copy(CLINICS, tmp_path)
    done = nbclient.execute(notebook(), cwd=tmp_path)
    outputs = [output for cell in done.cells for output in cell.get("outputs", [])]
    printed = "".join(output.get("text", "") for output in outputs)
    assert "ICC 0.175, design effect 6.45" in printed
    assert "LOOK" not in printed
    assert not [output for output in outputs if output.get("name") == "stderr"]
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 2
    urban = re.search(r"\[urban\] +(\S+)", outputs[-1]["data"]["text/plain"])
    assert float(urban[1]) == pytest.approx(1.85, abs=0.005)


def test_the_question_picks_the_odds_ratio():
    urban = ("clinic_urban [urban]", "Odds ratio")
    marginal = run(**REFERRAL)["table"].loc[urban]
    conditional = run(**REFERRAL, QUESTION="cluster-specific")["table"].loc[urban]
    assert marginal == pytest.approx(2.04, abs=0.005)
    assert conditional > marginal + 0.03
    assert run(**REFERRAL, EVENT=0)["table"].loc[urban] == pytest.approx(1 / marginal)


def test_a_wide_spreadsheet_gives_the_long_file_s_answer(tmp_path):
    wide = depdata.load_visits().pivot(index=["id", "arm"], columns="visit", values="sbp_mmhg")
    wide.add_prefix("Month ").to_csv(tmp_path / "wide.csv", sep=";", decimal=",", na_rep="-99")
    from_wide = run(
        **TRIAL,
        FILE=str(tmp_path / "wide.csv"),
        WIDE={f"Month {month}": month for month in wide},
        INTERACTIONS=[("arm", "time")],
        MISSING=[-99],
    )
    from_long = run(
        **TRIAL | {"NUMBERS": ["visit"]},
        FILE=str(DATA / "phaa_repeated.csv"),
        OUTCOME="sbp_mmhg",
        INTERACTIONS=[("arm", "visit")],
    )
    assert len(from_wide["data"]) == 704
    np.testing.assert_allclose(from_wide["result"], from_long["result"], rtol=1e-4)


@pytest.mark.parametrize("question", ["population-averaged", "cluster-specific"])
def test_awkward_column_names_change_nothing(tmp_path, question):
    names = {"clinic_id": "Clinic no.", "referred": "class", "age": "Patient's age (y)"}
    depdata.load_clinics().rename(columns=names).to_csv(tmp_path / "named.csv")
    settings = {"CLUSTER": "Clinic no.", "OUTCOME": "class", "NUMBERS": ["Patient's age (y)"]}
    table = run(**REFERRAL | settings | {"FILE": str(tmp_path / "named.csv")}, QUESTION=question)
    plain = run(**REFERRAL, QUESTION=question)
    np.testing.assert_allclose(table["result"], plain["result"])
    assert "Patient's age (y)" in table["table"].index


def test_a_glmm_judges_a_cluster_level_predictor_by_the_clusters():
    df = run(**REFERRAL, QUESTION="cluster-specific")["result"]["df"]
    assert df["clinic_urban[T.urban]"] == 28
    assert df["age"] == np.inf


def test_the_sandwich_check_is_not_misled_by_attenuation():
    names = run(
        **TRIAL | {"NUMBERS": ["visit"]},
        FILE=str(DATA / "phaa_repeated.csv"),
        OUTCOME="adherent",
        KIND="binary",
        QUESTION="cluster-specific",
    )
    np.testing.assert_allclose(names["ratio"], 1, atol=0.1)


def test_a_slope_on_calendar_years_matches_one_on_years_from_the_start(tmp_path):
    rng = np.random.default_rng(1)
    person, year = np.divmod(np.arange(400), 4)
    sbp = rng.normal(140, 10, 100)[person] + rng.normal(-2, 3, 100)[person] * year
    table = pd.DataFrame({"id": person, "sbp": rng.normal(sbp, 5), "since": year})
    table.assign(year=2020 + year).to_csv(tmp_path / "years.csv")
    common = {"FILE": str(tmp_path / "years.csv"), "CLUSTER": "id", "CATEGORIES": {}}
    year, since = (run(**common, NUMBERS=[name], SLOPE=name) for name in ("year", "since"))
    np.testing.assert_allclose(year["result"].iloc[1], since["result"].iloc[1], rtol=1e-3)
    assert year["slope_sd"] == pytest.approx(since["slope_sd"], rel=0.01)
    assert year["slope_sd"] == pytest.approx(3, abs=0.7)


def test_an_interaction_far_from_zero_is_flagged(capsys):
    run(FILE=CLINICS, INTERACTIONS=[("smoker", "age")])
    assert "LOOK  Range of age" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"OUTCOME": "referred"}, "binary"),
        ({"KIND": "binary"}, "two values"),
        ({"KIND": "count", "OUTCOME": "bmi"}, "must be a count"),
        ({"CATEGORIES": {"smoker": "never"}}, "no 'never', only"),
        ({"NUMBERS": ["smoker"], "CATEGORIES": {}}, "Line 2 .* not a number"),
        ({"CLUSTER": "clinic_urban", "CATEGORIES": {}}, "fewer than three"),
        ({"CATEGORIES": {"clinic_size": 45}}, "in one cluster only"),
        ({"WIDE": {"clinic_size": 0, "bmi": 1}}, "one row a person"),
        ({"SLOPE": "smoker"}, "SLOPE"),
        ({"SLOPE": "clinic_size", "NUMBERS": ["clinic_size"]}, "SLOPE must vary within"),
        ({"OUTCOME": "smoker", "KIND": "binary", "CATEGORIES": {}}, "in EVENT"),
        ({"NUMBERS": "age"}, "Write NUMBERS"),
        ({"CATEGORIES": ["smoker"]}, "Write CATEGORIES"),
        ({"INTERACTIONS": ["age", "smoker"]}, "takes pairs"),
        ({"WIDE": {"age": "before", "bmi": "after"}}, "times in WIDE"),
        ({"FILE": "absent.csv"}, "no file 'absent.csv'"),
    ],
)
def test_a_wrong_setting_is_named(settings, message):
    with pytest.raises(ValueError, match=message):
        run(**{"FILE": CLINICS} | settings)
