"""Covariance structures for the rows of a cluster, each estimated by REML.

Each takes `columns`, already scaled by the square root of each row's weight.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import optimize

from depdata.stats.estimable import orthonormal_basis
from depdata.stats.lmm import NONE_POOLED, LinearMixedModel, Pooled
from depdata.stats.whitening import ONES, PREDICTORS, RESIDUALS, whiten

MAX_VISITS = 12
MAX_SCORING_STEPS = 100


@dataclass(frozen=True)
class RandomEffects:
    """A random intercept for each cluster and, if `times` is given, a random slope."""

    clusters: np.ndarray
    times: np.ndarray | None
    loadings: np.ndarray
    singular: bool = False
    aic: float = np.nan

    @classmethod
    def estimate(
        cls,
        columns: np.ndarray,
        clusters: np.ndarray,
        times: np.ndarray | None = None,
        pooled: Pooled = NONE_POOLED,
    ) -> "RandomEffects":
        if times is None and clusters.max() + 1 == len(clusters) + pooled.df:
            variance = _extra_variance(columns)
            return cls(clusters, None, np.array([[variance**0.5]]), singular=variance == 0)
        z = _effects(columns, times)
        model = LinearMixedModel(
            columns[:, RESIDUALS], columns[:, PREDICTORS], z, clusters, pooled=pooled
        )
        best = model.maximum(model.pack(np.eye(z.shape[1]) / 2))
        loadings = model.z_basis @ model.unpack(best.point)
        aic = -2 * best.loglik.value + 2 * (len(best.point) + 1)
        return cls(clusters, times, loadings, model.is_singular(best.point), aic)

    def whiten(self, columns: np.ndarray) -> np.ndarray:
        return whiten(columns, self.effects(columns) @ self.loadings, self.clusters)

    def effects(self, columns: np.ndarray) -> np.ndarray:
        return _effects(columns, self.times)


def _effects(columns: np.ndarray, times: np.ndarray | None) -> np.ndarray:
    ones = columns[:, ONES]
    return ones[:, None] if times is None else np.column_stack([ones, ones * times])


def _extra_variance(columns: np.ndarray) -> float:
    """With one row a cluster, a count's variance beyond Poisson, by Williams's method."""
    squares, weights = columns[:, RESIDUALS] ** 2, columns[:, ONES] ** 2
    df = len(columns) - (columns.shape[1] - 2)
    if squares.sum() <= df:
        return 0.0
    most = np.sum(squares / weights) / df
    return optimize.brentq(lambda v: np.sum(squares / (1 + v * weights)) - df, 0, most)


class Unstructured:
    """A variance for each visit and a covariance for each pair, by Fisher scoring.

    People with the same visits share one pattern. A missed visit is a row of zeros.
    """

    singular = False

    def __init__(self, columns: np.ndarray, people: np.ndarray, visits: np.ndarray) -> None:
        self.clusters, self.visits, self.count = people, visits, visits.max() + 1
        if self.count > MAX_VISITS or np.bincount(people * self.count + visits).max() > 1:
            raise ValueError(
                f"An unstructured covariance needs at most {MAX_VISITS} visits, and at most one "
                'row for each person at each. Use covariance="slope", or give `person`.'
            )
        attended = np.bincount(people, 2**visits).astype(int)
        patterns, self.pattern, self.frequency = np.unique(
            attended, return_inverse=True, return_counts=True
        )
        seen = patterns[:, None] >> np.arange(self.count) & 1
        self.pairs = seen[:, :, None] * seen[:, None, :]

        x, residuals = columns[:, PREDICTORS], columns[:, RESIDUALS]
        x = x @ orthonormal_basis(x)
        scale = np.mean(residuals**2)
        self.covariance, deviance = self._search(self._padded(np.c_[x, residuals / scale**0.5]))
        # On the same footing as the likelihood of RandomEffects.
        df = len(x) - x.shape[1]
        self.aic = deviance + df * (np.log(scale) - 1) + self.count * (self.count + 1)

    def whiten(self, columns: np.ndarray) -> np.ndarray:
        inverse = np.linalg.inv(np.linalg.cholesky(self._by_pattern(self.covariance)))
        return (inverse[self.pattern] @ self._padded(columns))[self.clusters, self.visits]

    def effects(self, columns: np.ndarray) -> np.ndarray:
        return np.eye(self.count)[self.visits]

    def _padded(self, columns: np.ndarray) -> np.ndarray:
        padded = np.zeros((len(self.pattern), self.count, columns.shape[1]))
        padded[self.clusters, self.visits] = columns
        return padded

    def _by_pattern(self, covariance: np.ndarray) -> np.ndarray:
        return np.where(self.pairs, covariance, np.eye(self.count))

    def _search(self, padded: np.ndarray) -> tuple[np.ndarray, float]:
        covariance = np.eye(self.count)
        deviance, step, gain = self._scoring_step(covariance, padded)
        for _ in range(MAX_SCORING_STEPS):
            if gain < 1e-6:
                return covariance, deviance
            tried = covariance + step
            if np.linalg.eigvalsh(tried)[0] > 1e-8:
                there = self._scoring_step(tried, padded)
                if there[0] < deviance + 1e-7:
                    covariance, (deviance, step, gain) = tried, there
                    continue
            step = step / 2
        raise ValueError(
            "The unstructured covariance did not converge: too few people attended some visits. "
            'Use covariance="slope" or "intercept".'
        )

    def _scoring_step(
        self, covariance: np.ndarray, padded: np.ndarray
    ) -> tuple[float, np.ndarray, float]:
        """The REML deviance, the next change in the covariance, and what that should gain."""
        blocks = self._by_pattern(covariance)
        precision = np.linalg.inv(blocks) * self.pairs
        weighted = precision[self.pattern] @ padded
        products = np.tensordot(padded, weighted, ([0, 1], [0, 1]))
        unscaled = np.linalg.inv(products[:-1, :-1])
        residual = np.append(-unscaled @ products[:-1, -1], 1)
        deviance = self.frequency @ np.linalg.slogdet(blocks)[1] + products[-1] @ residual
        deviance += np.linalg.slogdet(products[:-1, :-1])[1]

        spread = np.outer(residual, residual)
        spread[:-1, :-1] += unscaled
        total = self.frequency[:, None, None] * precision
        gradient = np.tensordot(weighted @ spread, weighted, ([0, 2], [0, 2])) - total.sum(axis=0)
        information = np.tensordot(total, precision, (0, 0)).transpose(0, 2, 1, 3)
        information = information.reshape(gradient.size, -1)
        flat = np.linalg.lstsq(information, gradient.ravel(), rcond=None)[0]
        step = flat.reshape(gradient.shape)
        return deviance, (step + step.T) / 2, flat @ gradient.ravel()


def estimate_covariance(
    name: str, columns: np.ndarray, clusters: np.ndarray, times: Any, pooled: Pooled = NONE_POOLED
) -> RandomEffects | Unstructured:
    """Fit an "intercept", "slope" or "unstructured" covariance to the residuals in `columns`."""
    if name == "unstructured":
        return Unstructured(columns, clusters, pd.factorize(times, sort=True)[0])
    if name == "slope" and times.dtype.kind not in "iuf":
        raise ValueError(f"A random slope needs times that are numbers, and {times.name} is not.")
    return RandomEffects.estimate(
        columns, clusters, np.asarray(times, float) if name == "slope" else None, pooled
    )
