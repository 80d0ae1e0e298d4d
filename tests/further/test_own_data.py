import re
import shutil

import nbclient
import numpy as np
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
        ({"WIDE": {"sbp": 0, "bmi": 1}}, "one row a person"),
        ({"SLOPE": "smoker"}, "SLOPE"),
    ],
)
def test_a_wrong_setting_is_named(settings, message):
    with pytest.raises(ValueError, match=message):
        run(FILE=CLINICS, **settings)
