"""The simulated studies of Chapters G and H. A seed gives the same table on every computer."""

import numpy as np
import pandas as pd
from scipy.special import expit


def simulate_falls(seed: int) -> pd.DataFrame:
    """Simulate falls in 40 care homes.

    Sedatives multiply the rate by 1.5 and nursing homes by 1.6. Stays are shorter in nursing
    homes, and residents differ in frailty, which is not recorded.

    Args:
        seed: A whole number. The same seed gives the same table.

    Returns:
        A DataFrame with one row a resident: `home`, `nursing` (1 for a nursing home), `sedative`
        (1 if the resident takes one), `years` of follow-up and `falls`.

    Example:
        >>> import depdata
        >>> depdata.simulate_falls(seed=1)["home"].nunique()
        40
    """
    rng = np.random.RandomState(seed)
    home = np.repeat(np.arange(40), rng.randint(15, 36, 40))
    nursing = home % 2
    sedative = (rng.random_sample(len(home)) < 0.3).astype(int)
    years = (rng.uniform(0.1, 2, len(home)) * np.where(nursing, 0.5, 1)).round(2)
    frailty = rng.gamma(1.25, 0.8, len(home))
    rate = 2 * 1.5**sedative * 1.6**nursing * np.exp(rng.normal(0, 0.25, 40))[home] * frailty
    falls = rng.poisson(rate * years)
    return pd.DataFrame(
        {"home": home + 1, "nursing": nursing, "sedative": sedative, "years": years, "falls": falls}
    )


def simulate_births(seed: int) -> pd.DataFrame:
    """Simulate births in 60 maternity units, of which the larger have a higher risk.

    Args:
        seed: A whole number. The same seed gives the same table.

    Returns:
        A DataFrame with one row a birth: `unit` and `caesarean` (0 or 1).

    Example:
        >>> import depdata
        >>> depdata.simulate_births(seed=1)["unit"].nunique()
        60
    """
    rng = np.random.RandomState(seed)
    sizes = np.exp(rng.uniform(np.log(10), np.log(300), 60)).astype(int)
    risks = expit(-1.6 + 0.55 * np.log(sizes / 50) + rng.normal(0, 0.2, 60))
    unit = np.repeat(np.arange(60), sizes)
    caesarean = (rng.random_sample(len(unit)) < risks[unit]).astype(int)
    return pd.DataFrame({"unit": unit + 1, "caesarean": caesarean})


def simulate_reminders(practices: int, seed: int) -> pd.DataFrame:
    """Simulate a cluster trial of vaccination reminders.

    Uptake is 40% without reminders and 52% with them, and the ICC is 0.04.

    Args:
        practices: How many there are. Half send reminders, and each has 20 to 80 patients.
        seed: A whole number. The same seed gives the same table.

    Returns:
        A DataFrame with one row a patient: `practice`, `reminder` and `vaccinated`.

    Example:
        >>> import depdata
        >>> depdata.simulate_reminders(10, seed=1)["practice"].nunique()
        10
    """
    rng = np.random.RandomState(seed)
    reminder = np.arange(practices) % 2
    mean, spread = np.where(reminder, 0.52, 0.4), 1 / 0.04 - 1
    uptake = rng.beta(mean * spread, (1 - mean) * spread)
    practice = np.repeat(np.arange(practices), rng.randint(20, 81, practices))
    vaccinated = (rng.random_sample(len(practice)) < uptake[practice]).astype(int)
    return pd.DataFrame(
        {"practice": practice + 1, "reminder": reminder[practice], "vaccinated": vaccinated}
    )


def simulate_stepped_wedge(seed: int) -> pd.DataFrame:
    """Simulate a stepped wedge trial of a new triage in 24 emergency departments.

    The triage shortens waits by 5 minutes, and they also fall by 4 minutes a period everywhere.

    Args:
        seed: A whole number. The same seed gives the same table.

    Returns:
        A DataFrame with one row a patient: `hospital`, `period` (0 to 4), `starts` (the period
        in which the hospital takes up the triage), `triage` (1 from then on) and `wait` in minutes.

    Example:
        >>> import depdata
        >>> depdata.simulate_stepped_wedge(seed=1).shape
        (2400, 5)
    """
    rng = np.random.RandomState(seed)
    hospital, period, _ = np.indices((24, 5, 20)).reshape(3, -1)
    starts = hospital % 4 + 1
    triage = (period >= starts).astype(int)
    level = rng.normal(90, 7, 24)[hospital] + rng.normal(0, 2.5, (24, 5))[hospital, period]
    wait = (level - 4 * period - 5 * triage + rng.normal(0, 15, len(level))).round().astype(int)
    design = {"hospital": hospital + 1, "period": period, "starts": starts, "triage": triage}
    return pd.DataFrame(design).assign(wait=wait)
