"""The covariance of a person who has several rows at a visit: two eyes, or repeated readings."""

import numpy as np
import pandas as pd
from scipy import linalg

from depdata.stats.covariances import RandomEffects, estimate_covariance
from depdata.stats.whitening import ONES, PREDICTORS, RESIDUALS, cluster_totals

# So that a few repeated rows cannot claim great precision, they are pooled with this many means.
PRIOR_DF = 10


class VisitMeans:
    """The means of a person's visits have the named covariance, as if each were one row.

    People leave by how they are as a whole, so it is these means that stand in for missed visits.
    The rows' departures from them have a variance of their own. `levels` start with the people,
    and the smallest of any others, such as the eye, adds a random intercept to the departures.
    """

    def __init__(
        self, name: str, columns: np.ndarray, levels: list[np.ndarray], times: pd.Series
    ) -> None:
        people, (visits, labels) = levels[0], pd.factorize(times, sort=True)
        _, self._first, self._visit, self._rows = np.unique(
            people * len(labels) + visits, True, True, True
        )
        means, departures = self._split(columns)
        means = _estimable(means)
        self._between = estimate_covariance(
            name, means, people[self._first], times.iloc[self._first]
        )
        self.clusters, self.singular, self.aic = people, self._between.singular, self._between.aic
        self._within = None
        if levels[1:] and departures[:, RESIDUALS].std() > 1e-9 * means[:, RESIDUALS].std():
            ones = columns[:, [ONES]]
            with_ones = np.hstack([ones, departures[:, :ONES], ones])
            self._within = RandomEffects.estimate(_estimable(with_ones), levels[-1])
        variance = _residual_variance(self._between.whiten(means))
        squares = np.sum(self._whiten_departures(departures, columns)[:, RESIDUALS] ** 2)
        pooled = (squares + PRIOR_DF * variance) / (len(columns) - len(means) + PRIOR_DF)
        self._ratio = np.sqrt(variance / pooled)

    def whiten(self, columns: np.ndarray) -> np.ndarray:
        means, departures = self._split(columns)
        shares = self._between.whiten(means) / np.sqrt(self._rows)[:, None]
        return shares[self._visit] + self._ratio * self._whiten_departures(departures, columns)

    def effects(self, columns: np.ndarray) -> np.ndarray:
        return self._between.effects(self._split(columns)[0])[self._visit]

    def _split(self, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        means = cluster_totals(columns, self._visit) / self._rows[:, None]
        return means, columns - means[self._visit]

    def _whiten_departures(self, departures: np.ndarray, columns: np.ndarray) -> np.ndarray:
        if self._within is None:
            return departures
        return self._within.whiten(np.column_stack([departures, columns[:, ONES]]))[:, :-1]


def _estimable(columns: np.ndarray) -> np.ndarray:
    """Without the predictors' parts that have dropped out, as "left eye" does from a mean."""
    x = columns[:, PREDICTORS]
    size = np.linalg.norm(x, axis=0)
    kept = size > 1e-12 * size.max()
    return np.column_stack([linalg.orth(x[:, kept] / size[kept], 1e-9), columns[:, RESIDUALS:]])


def _residual_variance(columns: np.ndarray) -> float:
    x, y = columns[:, PREDICTORS], columns[:, RESIDUALS]
    return np.sum((y - x @ np.linalg.lstsq(x, y, rcond=None)[0]) ** 2) / (len(x) - x.shape[1])
