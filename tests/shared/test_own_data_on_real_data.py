"""The "Your own data" notebook on real data sets, with only its first cell changed, against R."""

import json

import pandas as pd
import pytest

from depdata.paths import ROOT
from tests.further.own_data import run

FITS = ROOT.parent / "shared/reference_fits"
CASES = {case["name"]: case for case in json.loads((FITS / "cases.json").read_text())}
OHIO = {"OUTCOME": "wheeze", "KIND": "binary", "NUMBERS": ["age", "smoke"]}
SETTINGS = {
    "mathachieve_intercept": {
        "OUTCOME": "mathach",
        "NUMBERS": ["ses", "meanses"],
        "CATEGORIES": {"sex": "Female"},
    },
    "sleepstudy_slope": {"OUTCOME": "reaction", "NUMBERS": ["days"], "SLOPE": "days"},
    "dyestuff2_singular": {"OUTCOME": "grams", "NUMBERS": []},
    "ohio_agq": OHIO | {"QUESTION": "cluster-specific"},
    "ohio_gee_exchangeable": OHIO,
    "epil_gee_exchangeable": {
        "OUTCOME": "seizures",
        "KIND": "count",
        "NUMBERS": ["lbase", "lage", "visit"],
        "CATEGORIES": {"trt": "placebo"},
    },
}


def run_case(name, **settings):
    case = CASES[name]
    common = {"FILE": str(FITS / case["data"]), "CLUSTER": case["groups"], "CATEGORIES": {}}
    return run(**common | settings)


def assert_agrees(name, names):
    expected = CASES[name]["expected"]
    result = names["result"].rename(index=lambda term: term.replace("time", "age"))
    assert len(names["data"]) == expected["nobs"]
    assert set(result.index) == set(expected["params"])
    for term, se in expected["bse"].items():
        assert result.loc[term, "estimate"] == pytest.approx(
            expected["params"][term], abs=0.01 * se
        )
        if CASES[name]["model"] == "gee":  # R's is the plain sandwich, and ours the bias-reduced
            assert names["gee"].standard_errors("robust")[result.index.get_loc(term)] == (
                pytest.approx(se, rel=0.01)
            )
            assert result.loc[term, "se"] > se
        else:
            assert result.loc[term, "se"] == pytest.approx(se, rel=0.01)


@pytest.mark.parametrize("name", SETTINGS)
def test_a_long_file_agrees_with_r(name):
    assert_agrees(name, run_case(name, **SETTINGS[name]))


def test_a_wide_file_from_a_spreadsheet_agrees_with_r(tmp_path):
    long = pd.read_csv(FITS / "orthodont.csv")
    wide = long.pivot(index=["subject", "sex"], columns="age", values="distance")
    wide.add_prefix("Age ").to_csv(
        tmp_path / "wide.csv", sep=";", decimal=",", encoding="utf-8-sig"
    )
    names = run_case(
        "orthodont_intercept",
        FILE=str(tmp_path / "wide.csv"),
        OUTCOME="distance",
        NUMBERS=[],
        CATEGORIES={"sex": "Female"},
        INTERACTIONS=[("sex", "time")],
        WIDE={f"Age {age}": age for age in wide},
    )
    assert_agrees("orthodont_intercept", names)


def test_the_checks_notice_a_missing_random_slope(capsys):
    run_case("sleepstudy_slope", OUTCOME="reaction", NUMBERS=["days"])
    assert "LOOK  Sandwich over model" in capsys.readouterr().out


def test_the_checks_notice_overdispersed_counts(capsys):
    run_case(
        "epil_poisson_laplace", **SETTINGS["epil_gee_exchangeable"], QUESTION="cluster-specific"
    )
    assert "LOOK  Variance over mean" in capsys.readouterr().out
