"""Cluster-specific against population-averaged slopes, in 60 clinics of 12 patients."""

from typing import Any

import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.special import expit

import depdata
from book.further.studies.batch_gee import fit_slopes

CLINICS, SIZE = 60, 12
INTERCEPT, SLOPE, CLINIC_SD = -0.3, 1.0, 1.2


def draw_referrals(
    rng: np.random.Generator, studies: int, sd: float = CLINIC_SD, clinic_level: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Severity and referral, each indexed by study, clinic and patient."""
    shape = (studies, CLINICS, SIZE)
    effect = rng.normal(0, sd, (studies, CLINICS, 1))
    x = np.broadcast_to(rng.normal(size=effect.shape if clinic_level else shape), shape)
    return x, rng.binomial(1, expit(INTERCEPT + SLOPE * x + effect))


def referral_frame(severity: np.ndarray, referred: np.ndarray) -> pd.DataFrame:
    """One study, with a row for each patient."""
    clinic = np.repeat(np.arange(CLINICS), SIZE)
    return pd.DataFrame(
        {"clinic_id": clinic, "severity": severity.ravel(), "referred": referred.ravel()}
    )


def example_referrals() -> pd.DataFrame:
    """The data set that the chapter's first page makes in view of the reader."""
    return referral_frame(*draw_referrals(np.random.default_rng(6), studies=1))


def fit_both(data: pd.DataFrame) -> tuple[Any, Any]:
    """The GLMM and the exchangeable GEE."""
    formula = "referred ~ severity"
    gee = smf.gee(
        formula,
        groups="clinic_id",
        data=data,
        family=sm.families.Binomial(),
        cov_struct=sm.cov_struct.Exchangeable(),
    )
    return depdata.glmm(formula, data, groups="clinic_id"), gee.fit()


def approximate_ratio(sd: float | np.ndarray) -> float | np.ndarray:
    """Zeger, Liang and Albert's ratio of the marginal slope to the conditional one."""
    return 1 / np.sqrt(1 + 0.346 * sd**2)


def slopes_by_spread(studies: int = 30) -> pd.DataFrame:
    """Both models' slopes for each simulated study, at six spreads of the clinic effects."""
    rng = np.random.default_rng(4)
    runs = []
    for sd in (0, 0.5, 1, 1.5, 2, 3):
        x, y = draw_referrals(rng, studies, sd)
        glmm = [
            depdata.glmm("referred ~ severity", data, groups="clinic_id").params["severity"]
            for data in map(referral_frame, x, y, strict=False)
        ]
        gee = fit_slopes(x, y, exchangeable=True).estimate
        runs.append(pd.DataFrame({"sd": sd, "glmm": glmm, "gee": gee}))
    return pd.concat(runs, ignore_index=True)


def sandwich_study(studies: int = 300) -> pd.DataFrame:
    """Each estimate and its standard error, for each study and each level of the predictor."""
    rng = np.random.default_rng(5)
    levels = []
    for level in ("person", "cluster"):
        x, y = draw_referrals(rng, studies, clinic_level=level == "cluster")
        gee, glm = fit_slopes(x, y, exchangeable=True), fit_slopes(x, y, exchangeable=False)
        columns = {"gee": gee.estimate, "sandwich": gee.sandwich_se}
        columns |= {"glm": glm.estimate, "naive": glm.model_based_se}
        levels.append(pd.DataFrame(columns).assign(level=level))
    return pd.concat(levels, ignore_index=True)
