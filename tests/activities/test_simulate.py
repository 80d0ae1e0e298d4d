import hashlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import depdata

seeds = st.integers(0, 2**32 - 1)


@pytest.mark.parametrize(
    ("simulate", "digest"),
    [(depdata.simulate_clinics, "e442ff60e25c5cfa"), (depdata.simulate_visits, "49d262ca4314e9b9")],
)
def test_a_seed_gives_the_table_that_stored_courses_expect(simulate, digest):
    text = simulate(2024).to_csv(index=False, lineterminator="\n")
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == digest


@settings(max_examples=25)
@given(seeds)
def test_clinics_follow_the_codebook(seed):
    clinics, lesson = depdata.simulate_clinics(seed), depdata.load_clinics()
    assert clinics.dtypes.equals(lesson.dtypes)
    assert clinics.notna().all(axis=None)
    for column in ("female", "smoker", "referred", "clinic_urban"):
        assert set(clinics[column]) == set(lesson[column])
    by_clinic = clinics.groupby("clinic_id")
    assert 18 <= by_clinic.ngroups <= 24
    assert (by_clinic["clinic_urban"].nunique() == 1).all()
    assert (by_clinic["sbp"].transform("size") == clinics["clinic_size"]).all()


@settings(max_examples=25)
@given(seeds)
def test_visits_follow_the_codebook(seed):
    visits = depdata.simulate_visits(seed)
    assert visits.dtypes.equals(depdata.load_visits().dtypes)
    assert visits["sbp_mmhg"].isna().equals(visits["adherent"].isna())
    assert visits["sbp_mmhg"].isna().any()
    by_person = visits.groupby("id")
    assert set(by_person["visit"].agg(tuple)) == {(0, 6, 12, 18)}
    assert (by_person["arm"].nunique() == 1).all()
    assert (by_person["sbp_mmhg"].count() > 0).all()
