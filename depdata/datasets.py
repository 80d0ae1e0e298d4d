"""The course's data sets. data/README.md is their codebook, with sources and licences."""

import pandas as pd

from depdata.paths import DATA


def load_clinics() -> pd.DataFrame:
    """Load simulated patients in primary care clinics.

    Returns:
        A DataFrame with one row a patient.

    Example:
        >>> import depdata
        >>> depdata.load_clinics()["clinic_id"].nunique()
        30
    """
    return pd.read_csv(DATA / "phaa_clinics.csv")


def load_visits() -> pd.DataFrame:
    """Load a simulated wellness trial.

    Returns:
        A DataFrame with one row a planned visit. A missed visit has no outcomes.

    Example:
        >>> import depdata
        >>> depdata.load_visits()["id"].nunique()
        200
    """
    return pd.read_csv(DATA / "phaa_repeated.csv")


def load_ohio() -> pd.DataFrame:
    """Load a real study of children's wheeze and mothers' smoking.

    Returns:
        A DataFrame with one row a child and year.

    Example:
        >>> import depdata
        >>> depdata.load_ohio()["child"].nunique()
        537
    """
    return pd.read_csv(DATA / "ohio.csv")


def load_epil_weeks() -> pd.DataFrame:
    """Load a real trial of progabide for epilepsy.

    Returns:
        A DataFrame with one row a patient and period of counting.

    Example:
        >>> import depdata
        >>> depdata.load_epil_weeks()["subject"].nunique()
        59
    """
    return pd.read_csv(DATA / "epil_weeks.csv")


def load_cgd() -> pd.DataFrame:
    """Load a real trial of interferon in chronic granulomatous disease.

    Returns:
        A DataFrame with one row a patient.

    Example:
        >>> import depdata
        >>> depdata.load_cgd()["hospital"].nunique()
        13
    """
    return pd.read_csv(DATA / "cgd.csv")


def load_pbcseq() -> pd.DataFrame:
    """Load a real trial in primary biliary cholangitis.

    Returns:
        A DataFrame with one row a visit that took place.

    Example:
        >>> import depdata
        >>> depdata.load_pbcseq()["patient"].nunique()
        312
    """
    return pd.read_csv(DATA / "pbcseq.csv")
