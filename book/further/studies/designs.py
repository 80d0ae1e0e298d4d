"""The made-up studies of Chapter B."""

import numpy as np
import pandas as pd

EXERCISE_EFFECT = -1.0
SCHOOL_SD, CLASS_SD, AREA_SD, PUPIL_SD = 3, 2, 2, 5


def pupils() -> tuple[pd.DataFrame, pd.DataFrame]:
    """Fitness scores in two studies: classes within schools, and schools crossed with areas."""
    rng = np.random.default_rng(1)
    school, room = np.repeat(np.arange(30), 20), np.repeat(np.arange(120), 5)
    area = (school + rng.integers(0, 6, len(school))) % 30
    score = 50 + rng.normal(0, SCHOOL_SD, 30)[school] + rng.normal(0, PUPIL_SD, len(school))
    nested = {"room": room, "score": score + rng.normal(0, CLASS_SD, 120)[room]}
    crossed = {"area": area, "score": score + rng.normal(0, AREA_SD, 30)[area]}
    return pd.DataFrame({"school": school} | nested), pd.DataFrame({"school": school} | crossed)


def exercise_study(strength: float = 6, size: int = 20) -> pd.DataFrame:
    """Forty clinics. Affluence, never recorded, raises exercise and lowers SBP by `strength`."""
    rng = np.random.default_rng(2)
    clinic = np.repeat(np.arange(40), size)
    affluence, other = rng.normal(size=(2, 40))[:, clinic]
    hours = (6 + 1.5 * affluence + rng.normal(0, 1.2, len(clinic))).clip(0)
    sbp = 136 + EXERCISE_EFFECT * hours - strength * affluence + 2 * other
    sbp += rng.normal(0, 7, len(clinic))
    return pd.DataFrame({"clinic_id": clinic, "hours": hours, "sbp": sbp})
