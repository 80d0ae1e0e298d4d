"""Turn correlated rows into uncorrelated ones, without a matrix of cluster size squared."""

from dataclasses import dataclass, replace

import numpy as np

# Arrays called `columns` hold these side by side, so that one call weights or whitens them all.
PREDICTORS, RESIDUALS, ONES = slice(-2), -2, -1


@dataclass(frozen=True)
class WorkingFit:
    """Any fit, as least squares on rows that its own model takes to be uncorrelated.

    x, residuals: the whitened predictors and residuals, one row for each row of the fit.
    ones: a whitened column of ones, which is how a further random intercept would show.
    scores: each row's part in the estimating equations, if that is not `x * residuals`.
    """

    names: list[str]
    params: np.ndarray
    x: np.ndarray
    residuals: np.ndarray
    ones: np.ndarray | None = None
    scores: np.ndarray | None = None

    @classmethod
    def from_columns(
        cls, names: list[str], params: np.ndarray, columns: np.ndarray
    ) -> "WorkingFit":
        return cls(names, params, columns[:, PREDICTORS], columns[:, RESIDUALS], columns[:, ONES])

    def with_estimated_covariance(self, effects: np.ndarray, people: np.ndarray) -> "WorkingFit":
        """Add to the scores each person's effect on the coefficients through the covariance.

        When earlier outcomes decide who leaves, the estimates depend on the covariance, and its
        error is part of theirs. `effects` holds the whitened columns of the random effects.
        """
        effects = np.linalg.qr(effects)[0]  # calendar years would be nearly collinear with ones
        a, b = np.tril_indices(effects.shape[1])
        counts = np.bincount(people)
        scale = np.mean(self.residuals**2)
        zz = cluster_products(effects, effects, people)
        ze = cluster_totals(effects * self.residuals[:, None], people)
        # The normal likelihood's scores for each covariance and for the scale, and their variance.
        squares = np.bincount(people, self.residuals**2) / scale
        scores = np.column_stack([ze[:, a] * ze[:, b] / scale - zz[:, a, b], squares - counts])
        fourth = np.tensordot(zz, zz, (0, 0))
        pairs = fourth[a[:, None], a, b[:, None], b] + fourth[a[:, None], b, b[:, None], a]
        with_scale = 2 * zz.sum(axis=0)[a, b]
        information = np.block([[pairs, with_scale[:, None]], [with_scale, 2.0 * len(people)]])
        size = np.sqrt(information.diagonal()) + 1e-300
        inverse = np.linalg.pinv(information / size / size[:, None], rcond=1e-10)
        inverse = inverse[:, :-1] / size[:, None] / size[:-1]  # the scale moves no coefficient

        x, root = np.linalg.qr(self.x)
        crossed = np.stack([(effects * z[people, None]).T @ x for z in ze.T])
        crossed = crossed[a, b] + crossed[b, a]
        indirect = -scores @ inverse @ crossed / counts[:, None]
        # The part of the information on the coefficients that estimating the covariance uses up.
        lost, axes = np.linalg.eigh(crossed.T @ inverse[:-1] @ crossed / scale)
        regain = axes / (1 - np.minimum(lost, 0.9)) @ axes.T
        scores = x * self.residuals[:, None] + indirect[people]
        return replace(self, scores=scores @ regain @ root)


def cluster_totals(values: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """The sum of each column in each cluster. Clusters are numbered from 0."""
    return np.column_stack([np.bincount(clusters, column) for column in values.T])


def cluster_products(a: np.ndarray, b: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """Each cluster's `a.T @ b`."""
    return np.stack([cluster_totals(column[:, None] * b, clusters) for column in a.T], axis=1)


def whiten(columns: np.ndarray, loadings: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """Whiten rows whose covariance, in each cluster, is `I + loadings @ loadings.T`."""
    products = cluster_products(loadings, loadings, clusters)
    totals = cluster_products(loadings, columns, clusters)
    squares, axes = np.linalg.eigh(products)
    root = np.sqrt(1 + squares)
    shrunken = axes @ (axes.swapaxes(-1, -2) @ totals / (root * (1 + root))[:, :, None])
    whitened = columns.copy()
    for k, z in enumerate(loadings.T):
        whitened -= z[:, None] * shrunken[clusters, k]
    return whitened
