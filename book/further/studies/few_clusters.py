"""How often GEE's 95% intervals hold the truth when a trial has few clusters."""

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit

from book.further.studies.batch_gee import fit_slopes

SIZE = 20
CLUSTER_SD = 0.7


def coverage(clusters: tuple[int, ...] = (6, 10, 20, 30, 50), studies: int = 2000) -> pd.DataFrame:
    """Coverage of three intervals for the effect of arm, which is truly zero."""
    rng = np.random.default_rng(3)
    rows = {}
    for count in clusters:
        shape = (studies, count, SIZE)
        arm = np.broadcast_to(np.arange(count)[:, None] % 2.0, shape)
        event = rng.random(shape) < expit(rng.normal(0, CLUSTER_SD, (studies, count, 1)))
        # With equal clusters and only a cluster-level predictor, exchangeable gives the same fit.
        fits = fit_slopes(arm, event, exchangeable=False)
        z, t = stats.norm.ppf(0.975), stats.t.ppf(0.975, count - 2)
        margins = {
            "Sandwich": z * fits.sandwich_se,
            "Bias-reduced": z * fits.bias_reduced_se,
            "Bias-reduced with t": t * fits.bias_reduced_se,
        }
        rows[count] = {name: np.mean(abs(fits.estimate) < m) for name, m in margins.items()}
    return pd.DataFrame(rows).T.rename_axis("Clinics")
