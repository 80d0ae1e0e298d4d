"""The bias-reduced sandwich (CR2) and its degrees of freedom.

Bell and McCaffrey (2002) give the estimator, and Pustejovsky and Tipton (2018) its form with
cluster fixed effects and the joint test. Here the predictors are made orthonormal, and each
cluster's rows are rotated onto the eigenvectors of its block of the hat matrix. The adjustment
`(I - H) ** -0.5` is then one number a row, and a cluster keeps at most one row a coefficient.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy import optimize, special

from depdata.stats.estimable import orthonormal_basis
from depdata.stats.whitening import WorkingFit, cluster_totals

FULL_LEVERAGE = 1 - 1e-8
NUMBERS_AT_ONCE = 1_000_000
ROUNDING = 1e-7  # of the standard error that the fit's own model gives
# Below this, a t distribution can be far from the true one (Tipton, 2015).
FEW_DF = 4
# A calibrated 95% interval misses at least this often when the working model is true.
FEWEST_MISSES = 0.035


class Sandwich:
    """The CR2 covariance of a fit's coefficients. `clusters` numbers each row's cluster from 0."""

    def __init__(self, fit: WorkingFit, clusters: np.ndarray) -> None:
        self.fit, self.clusters = fit, clusters
        # Row k is coefficient k, as a contrast of the orthonormal predictors' coefficients.
        self.contrasts = orthonormal_basis(fit.x, fit.names) / np.sqrt(len(fit.x))
        self.x = fit.x @ self.contrasts
        parts = zip(*_rotated(self.x, clusters), strict=True)
        self.rows, leverage, self.owners = (np.concatenate(part) for part in parts)
        # A direction that one cluster fits perfectly, as its fixed effect does, has no residual.
        self.has_residual = leverage < FULL_LEVERAGE
        root = np.sqrt(np.where(self.has_residual, 1 - leverage, 1))
        self.inflation = self.has_residual / root
        self.excess = np.where(self.has_residual, 1 / (root * (1 + root)), -1)  # a unit of leverage

        if fit.scores is None:
            self.scores = cluster_totals(self.x * fit.residuals[:, None], clusters)
        else:
            self.scores = cluster_totals(fit.scores, clusters) @ self.contrasts
        self.influence = self._adjusted(self.scores) @ self.contrasts.T
        # Without this floor, an effect that is 0 in every cluster is tested against rounding error.
        scale = np.mean(fit.residuals**2) if len(fit.residuals) else 1
        self.rounding = ROUNDING**2 * scale * self.contrasts @ self.contrasts.T
        self.covariance = self.influence.T @ self.influence + self.rounding

    def is_estimable(self, contrast: np.ndarray) -> bool:
        """False if the contrast rests on one cluster, whose own variation nothing can show."""
        unseen = self.rows[~self.has_residual] @ contrast
        return bool(unseen @ unseen < 1e-3 * (contrast @ contrast))

    def df(self, contrast: np.ndarray) -> float:
        """Bell and McCaffrey's degrees of freedom for one contrast."""
        own, shared = self._variance_parts(contrast)
        return _satterthwaite(own, shared, -shared)

    def joint_df(self, contrasts: np.ndarray) -> float:
        """The degrees of freedom of the Wishart distribution that matches several contrasts."""
        units = np.linalg.qr(contrasts.T)[0].T
        along = units @ self.rows.T * self.has_residual
        shared = [self._variance_parts(unit)[1] for unit in units]
        variance = 0.0
        for s, t in np.ndindex(len(units), len(units)):
            a, b = shared[s], shared[t]
            products = a.T @ b
            own = [
                np.bincount(self.owners, along[i] * along[j]) for i, j in [(s, t), (s, s), (t, t)]
            ]
            variance += float(own[0] @ own[0] + own[1] @ own[2])
            # Every pair of clusters, less each cluster paired with itself.
            variance += np.sum(products * (products + products.T))
            variance -= np.sum(_dots(a, b) ** 2 + _dots(a, a) * _dots(b, b))
        return len(units) * (len(units) + 1) / variance

    def calibrated(self, contrast: np.ndarray) -> tuple[float, float]:
        """A factor for the variance, and degrees of freedom, that allow for more than `df` does.

        The factor removes the bias under the random intercept that the residuals show. Imbens and
        Kolesar (2016) take the degrees of freedom from that model too. With very unequal clusters
        theirs are too few and Bell and McCaffrey's too many, and in simulations the mean is right.
        """
        own, shared = self._variance_parts(contrast)
        left, right, truth = shared, -shared, contrast @ contrast
        plain_df = _satterthwaite(own, left, right)
        ratio, totals, adjusted = self.leftover_intercept
        if ratio > 0:
            direct = adjusted @ contrast
            cross = ratio * (shared @ (totals.T @ totals) / 2 - direct[:, None] * totals)
            own = own + ratio * direct**2 + 2 * _dots(shared, cross)
            left, right = np.hstack([shared, cross]), np.hstack([cross - shared, shared])
            truth += ratio * np.sum((totals @ contrast) ** 2)
        df = (plain_df + _satterthwaite(own, left, right)) / 2
        if df < FEW_DF:
            df = max(df, _df_for_fewest_misses(own, left, right))
        return truth / own.sum(), df

    @cached_property
    def leftover_intercept(self) -> tuple[float, np.ndarray, np.ndarray]:
        """The variance between clusters over that within, by analysis of variance of the residuals.

        With it come each cluster's totals of the predictors, plain and adjusted.
        """
        ones, residuals = self.fit.ones, self.fit.residuals
        if ones is None:
            return 0.0, self.scores, self.scores
        totals = cluster_totals(self.x * ones[:, None], self.clusters)
        sizes = np.bincount(self.clusters, ones**2)
        free = 1 - _dots(totals, totals) / sizes
        between = np.sum(np.bincount(self.clusters, ones * residuals) ** 2 / sizes)
        within_df = len(ones) - len(self.contrasts) - free.sum()
        # Cases out of n, one row a cluster: only the binomial variance says what lies within.
        within = (residuals @ residuals - between) / within_df if within_df > 0.5 else 1.0
        ratio = 0.0
        if free.sum() > 0.5:
            within = max(within, 1e-9 * between / free.sum())
            ratio = max(between / within - free.sum(), 0) / (sizes @ free)
        return ratio, totals, self._adjusted(totals)

    def _adjusted(self, totals: np.ndarray) -> np.ndarray:
        """Each cluster's totals of `x * something`, had `something` been adjusted first."""
        along = self.excess * _dots(self.rows, totals[self.owners])
        return totals + cluster_totals(self.rows * along[:, None], self.owners)

    def _variance_parts(self, contrast: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The covariance of the clusters' influences on a contrast, under the working model.

        Its diagonal is the first result. Off the diagonal it is `-shared @ shared.T`.
        """
        along = self.rows @ contrast * self.has_residual
        shared = cluster_totals(self.rows * (self.inflation * along)[:, None], self.owners)
        return np.bincount(self.owners, along**2), shared


def _rotated(x: np.ndarray, clusters: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
    """Rotated rows, with the leverage and the cluster of each. Clusters of a size go together."""
    order, sizes = np.argsort(clusters, kind="stable"), np.bincount(clusters)
    starts, width = np.cumsum(sizes) - sizes, x.shape[1]
    for size in np.unique(sizes):
        alike = np.flatnonzero(sizes == size)
        batch = max(1, NUMBERS_AT_ONCE // (size * width))
        for first in range(0, len(alike), batch):
            some = alike[first : first + batch]
            blocks = x[order[starts[some, None] + np.arange(size)]]
            if size < width:
                leverage, axes = np.linalg.eigh(blocks @ blocks.swapaxes(-1, -2))
                rows = axes.swapaxes(-1, -2) @ blocks
            else:
                leverage, axes = np.linalg.eigh(blocks.swapaxes(-1, -2) @ blocks)
                rows = axes.swapaxes(-1, -2) * np.sqrt(np.maximum(leverage, 0))[:, :, None]
            owners = some.repeat(leverage.shape[1])
            # Rows of no leverage add nothing, but each cluster must keep one.
            kept = ((leverage > 1e-14 * leverage[:, -1:]) | (leverage == leverage[:, -1:])).ravel()
            yield rows.reshape(-1, width)[kept], leverage.ravel()[kept], owners[kept]


def _dots(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", a, b)


def _satterthwaite(diagonal: np.ndarray, left: np.ndarray, right: np.ndarray) -> float:
    """tr(P)^2 / tr(P^2), for a symmetric P that off its diagonal is `left @ right.T`."""
    product = left.T @ right
    off_diagonal = np.sum(product * product.T) - np.sum(_dots(left, right) ** 2)
    return float(diagonal.sum() ** 2 / (diagonal @ diagonal + max(off_diagonal, 0)))


def _df_for_fewest_misses(diagonal: np.ndarray, left: np.ndarray, right: np.ndarray) -> float:
    """The degrees of freedom at which a 95% interval misses FEWEST_MISSES of the time.

    With two exposed clusters among many, Satterthwaite's give an interval that almost never
    misses. The true tail comes from the eigenvalues of P, by Craig's form of the normal tail.
    """
    largest = np.argsort(-diagonal)[:100]  # the rest add up to almost a constant
    matrix = left[largest] @ right[largest].T
    np.fill_diagonal(matrix, diagonal[largest])
    weights = np.maximum(np.linalg.eigvalsh(matrix), 0) / diagonal.sum()
    angles = (np.arange(100) + 0.5) * np.pi / 200

    def excess_misses(df: float) -> float:
        squares = (special.stdtrit(df, 0.975) / np.sin(angles)) ** 2
        logs = np.log1p(np.outer(squares, weights)).sum(axis=1) + squares * (1 - weights.sum())
        return float(np.exp(-logs / 2).mean()) - FEWEST_MISSES

    return optimize.brentq(excess_misses, 0.5, 100, xtol=1e-9)
