"""How often three tests find an effect that is not there, in a trial with few clusters."""

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit

import depdata
from book.further.studies.batch_gee import fit_slopes

STUDIES, SIZE = 800, 20
CLUSTER_SD = 0.7


def draw_trials(clinics: int, studies: int) -> tuple[np.ndarray, np.ndarray]:
    """Arm and outcome, each indexed by trial, clinic and patient. The arm has no effect."""
    rng = np.random.default_rng(3)
    shape = (studies, clinics, SIZE)
    arm = np.broadcast_to(np.arange(clinics)[:, None] % 2.0, shape)
    return arm, rng.binomial(1, expit(rng.normal(0, CLUSTER_SD, (studies, clinics, 1))), shape)


def trial_frame(arm: np.ndarray, event: np.ndarray) -> pd.DataFrame:
    """One trial, with a row for each patient."""
    clinic = np.repeat(np.arange(len(arm)), SIZE)
    return pd.DataFrame({"clinic": clinic, "arm": arm.ravel(), "event": event.ravel()})


def p_values(arm: np.ndarray, event: np.ndarray) -> pd.DataFrame:
    """Each test's p-value, for each trial."""
    clinics = arm.shape[1]
    # With equal clinics and arms, an exchangeable GEE is this same fit, and `depdata.robust`
    # comes to one factor and clinics - 2 degrees of freedom.
    gee = fit_slopes(arm, event, exchangeable=False)
    z = np.abs(gee.estimate / gee.sandwich_se)
    t = z * np.sqrt((clinics - 2) / clinics)
    trials = map(trial_frame, arm, event, strict=False)
    glmm = [depdata.glmm("event ~ arm", trial, groups="clinic").pvalues["arm"] for trial in trials]
    return pd.DataFrame(
        {
            "GEE, plain sandwich": 2 * stats.norm.sf(z),
            "GLMM, z test": glmm,
            "GEE, corrected": 2 * stats.t.sf(t, clinics - 2),
        }
    )


def rejection_rates(clinics: tuple[int, ...] = (10, 30)) -> pd.DataFrame:
    """The proportion of trials with p < 0.05, by test and number of clinics."""
    rates = {f"{n} clinics": (p_values(*draw_trials(n, STUDIES)) < 0.05).mean() for n in clinics}
    return pd.DataFrame(rates).rename_axis("Test")
