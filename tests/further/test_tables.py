import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import depdata

CLEAN = "clinic,area,sbp\nC1,Montréal,120.5\nC1,rural,-3\nC2,rural,1250\nC2,rural,\n"


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "study.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return depdata.read_columns(path, ["sbp"], ["clinic", "area"], **options)

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        *[CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")],
        *[CLEAN.replace("\n", ending) for ending in ("\r\n", "\r", "\n\n", "\n,,\n", ",\n")],
        *[CLEAN.replace(",", separator) for separator in (";", "\t", "|", " , ")],
        CLEAN.replace(",", ";").replace("120.5", "120,5").replace("1250", "1.250"),
        CLEAN.replace("1250", '"1,250"'),
        CLEAN.replace("1250", "1\u202f250").replace("-3", "−3"),
        CLEAN.replace("é", "e\u0301"),
        CLEAN.replace("rural,-3", "RURAL.,-3").replace("rural,\n", "rural,N/A\n"),
        CLEAN.replace("clinic,area,sbp", "Clinic, Area ,SBP"),
        CLEAN.replace("C2,rural,1250", "clinic,area,sbp\nC2,rural,1250"),
        "sep=,\nBlood pressure, by clinic\n\n" + CLEAN,
    ],
)
def test_a_file_saved_another_way_reads_the_same(read, content):
    assert read(content).to_dict("list") == {
        "clinic": ["C1", "C1", "C2", "C2"],
        "area": ["Montréal", "rural", "rural", "rural"],
        "sbp": pytest.approx([120.5, -3, 1250, np.nan], nan_ok=True),
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("-3", "about 3"), "Line 3 has 'about 3' in 'sbp', which is not a number"),
        (CLEAN.replace("-3", '"3,5"'), "Line 3 .* not a number"),
        (CLEAN.replace("-3", "inf"), "Line 3 .* not a number"),
        (CLEAN.replace("120.5", "120,5"), "Line 2 does not fit"),
        (CLEAN.replace("120.5", '"1,205"'), "Line 2 .* two ways"),
        (CLEAN.replace("-3", "-9999"), "Line 3 .* missing code"),
        (CLEAN.replace("C2,rural,1250", "c2,rural,1250"), "'c2'.*'C2'|'C2'.*'c2'"),
        (CLEAN.replace("Montréal", "AA").replace("rural", "Aa"), "Line 2 has 'AA' .* 'Aa'"),
        (CLEAN.replace("C1", "07").replace("C2", "7"), "Line 4 has '7' .* '07'"),
        (CLEAN.replace("C1,rural", 'C1,"rural'), "Line 3"),
        (CLEAN + "Total,,1367.5\n", "Line 6 .* totals"),
        (CLEAN + "Source: the clinics,,\n", "Line 6 .* note"),
        (CLEAN.replace("area", "region"), "no column 'area'.*'region'"),
        ("clinic,area,sbp,sbp\nC1,a,1,2\n", "two columns called 'sbp'"),
        ("clinic,area,sbp\n", "no data"),
        ("", "empty"),
        (b"PK\x03\x04\x00\x00", "not a CSV"),
    ],
)
def test_a_doubtful_file_is_refused_with_the_cause(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


def test_the_options_settle_a_doubt(read):
    two_ways = CLEAN.replace("120.5", '"1,205"')
    assert read(two_ways, decimal=",").loc[2, "sbp"] == 1.205
    assert read(two_ways, decimal=".").loc[2, "sbp"] == 1205
    assert np.isnan(read(CLEAN.replace("-3", "-9999.0"), missing=[-9999]).loc[3, "sbp"])
    assert np.isnan(read(CLEAN.replace("-3", "Refused"), missing=["refused"]).loc[3, "sbp"])
    assert read(CLEAN.replace("-3", "-9999e0")).loc[3, "sbp"] == -9999


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.floats(-1e12, 1e12, width=64), min_size=1, max_size=8),
    st.sampled_from([(",", "."), (";", ","), ("\t", "."), ("\t", ","), (",", ",")]),
)
def test_numbers_survive_any_separator_and_decimal_mark(tmp_path_factory, values, marks):
    path = tmp_path_factory.mktemp("numbers") / "study.csv"
    values = [0.5, -2e12, 2e12, *values]
    pd.DataFrame({"id": "a", "y": values}).to_csv(path, sep=marks[0], decimal=marks[1])
    assert depdata.read_columns(path, ["y"])["y"].tolist() == values


def test_a_dash_is_a_result_in_a_column_of_pluses(tmp_path):
    path = tmp_path / "dipstick.csv"
    path.write_text("protein,site\n-,north\n+,-\n++,south\n")
    table = depdata.read_columns(path, labels=["protein", "site"])
    assert table["protein"].tolist() == ["-", "+", "++"]
    assert table["site"].isna().tolist() == [False, True, False]
    assert depdata.read_columns(path, labels=["protein"], missing=["-"])["protein"].count() == 2
