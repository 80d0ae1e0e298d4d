"""The lesson's two data sets. Both are simulated: data/README.md is their codebook."""

import pandas as pd

from depdata.paths import DATA


def load_clinics() -> pd.DataFrame:
    """Patients in primary care clinics, one row a patient."""
    return pd.read_csv(DATA / "phaa_clinics.csv")


def load_visits() -> pd.DataFrame:
    """A two-arm wellness trial, one row a planned visit. A missed visit has empty outcomes."""
    return pd.read_csv(DATA / "phaa_repeated.csv")
