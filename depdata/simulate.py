"""Further data sets shaped like the lesson's two, for practice and for hidden tests.

Each seed has its own sizes and true effects, so no number from the book carries over. Predictors
are related to one another and clusters differ greatly in size, so a wrong model gives a visibly
different answer.

Stored courses name their data by seed. Any change to a draw here, or to the order of the draws,
makes their expected values wrong. RandomState is used because NumPy keeps its stream frozen.
"""

import numpy as np
import pandas as pd

MONTHS = np.array([0, 6, 12, 18])


def simulate_clinics(seed: int) -> pd.DataFrame:
    """Simulate patients in 18 to 24 clinics.

    Args:
        seed: A whole number. The same seed gives the same table.

    Returns:
        A DataFrame with the columns of `load_clinics()`.

    Example:
        >>> import depdata
        >>> depdata.simulate_clinics(seed=1)["clinic_id"].nunique()
        23
    """
    random = np.random.RandomState(seed)
    count = random.randint(18, 25)
    sizes = np.round(np.exp(random.uniform(np.log(8), np.log(80), count))).astype("int64")
    clinic = np.repeat(np.arange(count), sizes)
    urban = clinic >= random.randint(7, 11)

    def by_clinic(sd: float) -> np.ndarray:
        return random.normal(0, sd, count)[clinic]

    def by_patient(sd: float) -> np.ndarray:
        return random.normal(0, sd, len(clinic))

    age = np.clip(np.round(55 - 4 * urban + by_clinic(6) + by_patient(12)), 18, 89)
    older = age - 53
    female = _chance(random, 0.2 + 0.02 * older + by_clinic(0.5))
    smoker = _chance(random, -0.4 - 0.02 * older - 0.6 * female - 0.5 * urban + by_clinic(0.5))
    heavier = 0.06 * older - female - 1.5 * smoker - urban + by_clinic(1) + by_patient(3.2)
    sbp = (
        random.uniform(122, 134)
        + random.uniform(0.25, 0.6) * older
        - random.uniform(1.5, 5) * female
        + random.uniform(4, 9) * smoker
        + random.uniform(0.4, 0.8) * heavier
        + random.uniform(3, 8) * urban
        + by_clinic(random.uniform(6.5, 9))  # with a low ICC, MixedLM is slow and may stop short
        + by_patient(random.uniform(8, 11))
    )
    referred = _chance(
        random,
        random.uniform(-1.9, -1.3)
        + random.uniform(0.03, 0.05) * older
        + random.uniform(0.6, 1.1) * smoker
        + random.uniform(0.7, 1.2) * urban
        + 0.4 * female
        + 0.08 * heavier
        + by_clinic(random.uniform(0.65, 0.95)),
    )
    return pd.DataFrame(
        {
            "clinic_id": np.array([f"C{number + 1:02}" for number in range(count)])[clinic],
            "age": age.astype("int64"),
            "female": female,
            "smoker": np.where(smoker, "Yes", "No"),
            "bmi": np.round(28.5 + heavier, 1),
            "sbp": np.round(sbp).astype("int64"),
            "referred": referred,
            "clinic_urban": np.where(urban, "urban", "rural"),
            "clinic_size": sizes[clinic],
        }
    )


def simulate_visits(seed: int) -> pd.DataFrame:
    """Simulate a trial of 80 to 110 people with four planned visits.

    Args:
        seed: A whole number. The same seed gives the same table.

    Returns:
        A DataFrame with the columns of `load_visits()`.

    Example:
        >>> import depdata
        >>> depdata.simulate_visits(seed=1)["id"].nunique()
        85
    """
    random = np.random.RandomState(seed)
    count = random.randint(80, 111)
    shape = (count, len(MONTHS))
    treated = (np.arange(count) >= count // 2 + random.randint(-5, 6))[:, None]

    def by_person(sd: float) -> np.ndarray:
        return random.normal(0, sd, (count, 1))

    slope = -random.uniform(0.05, 0.25) - random.uniform(0.2, 0.5) * treated + by_person(0.25)
    sbp = np.round(
        random.uniform(126, 138)
        + by_person(random.uniform(4, 8))
        + slope * MONTHS
        + random.normal(0, random.uniform(4, 6), shape)
    )
    trend = random.uniform(-0.05, -0.02) + random.uniform(0.11, 0.18) * treated
    keenness = random.uniform(-0.6, 0) + by_person(random.uniform(1.2, 1.8))
    adherent = _chance(random, keenness + trend * MONTHS)

    # A high reading makes the next visit likelier to be missed, but everyone attends at least one.
    previous = np.pad(sbp[:, :-1] - sbp.mean(), [(0, 0), (1, 0)])
    missed = _chance(random, random.uniform(-2.3, -1.8) + 0.08 * previous + 0.03 * MONTHS)
    missed[missed.all(axis=1), 0] = 0
    return pd.DataFrame(
        {
            "id": np.repeat([f"R{number + 1:04}" for number in range(count)], len(MONTHS)),
            "arm": np.repeat(np.where(treated, "intervention", "control"), len(MONTHS)),
            "visit": np.tile(MONTHS, count).astype("int64"),
            "sbp_mmhg": np.where(missed, np.nan, sbp).ravel(),
            "adherent": np.where(missed, np.nan, adherent).ravel(),
        }
    )


def _chance(random: np.random.RandomState, log_odds: np.ndarray) -> np.ndarray:
    """1 with these log-odds, otherwise 0."""
    return (random.logistic(size=log_odds.shape) < log_odds).astype("int64")
