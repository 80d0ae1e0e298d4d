"""A study of exercise in which the clinic is a confounder."""

import numpy as np
import pandas as pd

EXERCISE_EFFECT = -1.0


def exercise_study(strength: float, size: int) -> pd.DataFrame:
    """Forty clinics. Affluence, never recorded, raises exercise and lowers SBP by `strength`."""
    rng = np.random.default_rng(7)
    clinic = np.repeat(np.arange(40), size)
    affluence, other = rng.normal(size=(2, 40))[:, clinic]
    hours = (6 + 1.5 * affluence + rng.normal(0, 1.2, len(clinic))).clip(0)
    sbp = 136 + EXERCISE_EFFECT * hours - strength * affluence + 2 * other
    sbp += rng.normal(0, 7, len(clinic))
    return pd.DataFrame({"clinic_id": clinic, "hours": hours, "sbp": sbp})
