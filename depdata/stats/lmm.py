"""The likelihood of a linear mixed model with its derivatives, and Satterthwaite's method.

The covariance of the random effects, over the residual variance, is written `root @ root` with
`root` symmetric. A singular covariance is then an ordinary point. The coefficients and the
residual variance are profiled out.
"""

from typing import Any, NamedTuple

import numpy as np

from depdata.stats.estimable import orthonormal_basis
from depdata.stats.newton import SINGULAR, LogLikelihood, Maximum, maximise

# The derivative of f is Im f(x + ih) / h, exact to rounding for a step this small.
COMPLEX_STEP = 1e-30


class Optimum(NamedTuple):
    """The coefficients at the optimum, and Satterthwaite's degrees of freedom for each."""

    estimates: np.ndarray
    errors: np.ndarray
    df: np.ndarray
    singular: bool
    variance_ratio: float  # between clusters over within, averaged over the rows
    loadings: np.ndarray  # times its transpose, the random effects' relative covariance


class Pooled(NamedTuple):
    """What rows of cases out of n leave out: the variation between the people in each row."""

    squares: float
    df: float


NONE_POOLED = Pooled(0, 0)


class _Profile(NamedTuple):
    loglik: float
    gradient: np.ndarray
    coefficients: np.ndarray
    covariance: np.ndarray


class LinearMixedModel:
    """The data reduced to a few numbers a cluster, on scales free of the predictors' units.

    The predictors and the outcome, side by side, are split into what each cluster's random effects
    can explain (`between`) and the rest (`within`). Only the first part depends on the parameters.
    """

    def __init__(
        self,
        y: np.ndarray,
        x: np.ndarray,
        z: np.ndarray,
        clusters: np.ndarray,
        reml: bool = True,
        pooled: Pooled = NONE_POOLED,
    ) -> None:
        self.reml = reml
        self.x_basis, self.z_basis = orthonormal_basis(x), orthonormal_basis(z)
        x, z = x @ self.x_basis, z @ self.z_basis
        rows, self.n_effects = z.shape
        self.residual_df = rows + pooled.df - (x.shape[1] if reml else 0)
        self.least_squares = y @ x / rows
        columns = np.column_stack([x, y - x @ self.least_squares])
        self.lower = np.tril_indices(self.n_effects)

        sizes = np.bincount(clusters)
        order, starts = np.argsort(clusters, kind="stable"), np.cumsum(sizes) - sizes
        z, columns = z[order], columns[order]
        zz = np.add.reduceat(z[:, :, None] * z[:, None, :], starts)
        z_columns = np.add.reduceat(z[:, :, None] * columns[:, None, :], starts)
        # A cluster may span fewer directions than there are effects: one visit shows no slope.
        squares, axes = np.linalg.eigh(zz)
        spanned = squares > 1e-12 * squares[:, -1:]
        lengths = np.sqrt(np.where(spanned, squares, 1))
        self.z = (axes * (spanned * lengths)[:, None, :]).swapaxes(-1, -2)
        inverse = axes * (spanned / lengths)[:, None, :]
        self.between = inverse.swapaxes(-1, -2) @ z_columns
        own_fit = (inverse @ self.between).repeat(sizes, axis=0)
        rest = columns - np.einsum("ne,nec->nc", z, own_fit)
        self.within = rest.T @ rest
        self.within[-1, -1] += pooled.squares

        nothing_left = self.within[-1, -1] <= 1e-20 * np.sum(columns[:, -1] ** 2)
        if nothing_left or spanned.sum() == rows + pooled.df:
            raise ValueError(
                "The variance within clusters cannot be estimated: the clusters have too few "
                "rows for their random effects, or the outcome never varies within one. "
                "Check `groups`, and remove any random slope."
            )
        explained = np.einsum("jec,jfc->ef", z_columns[..., :-1], z_columns[..., :-1]) / rows**2
        if np.linalg.eigvalsh(explained)[-1] > 1 - 1e-9:
            raise ValueError(
                "The predictors account for every difference between the clusters, so the "
                "variance between clusters cannot be estimated. Remove the cluster variable "
                "from the formula, or use fewer cluster-level predictors."
            )

    def pack(self, root: np.ndarray) -> np.ndarray:
        return root[self.lower]

    def unpack(self, params: np.ndarray) -> np.ndarray:
        root = np.zeros((self.n_effects, self.n_effects), params.dtype)
        root[self.lower] = root.T[self.lower] = params
        return root

    def params_of(self, fit: Any) -> np.ndarray:
        """The point at which a statsmodels MixedLM fit stopped."""
        change = np.linalg.inv(self.z_basis)
        variances, axes = np.linalg.eigh(change @ np.asarray(fit.cov_re_unscaled) @ change.T)
        return self.pack(axes * np.sqrt(np.maximum(variances, 0)) @ axes.T)

    def loglik_of(self, fit: Any) -> float:
        """At a singular covariance, statsmodels can get both `llf` and the coefficients wrong."""
        there = self.profile(self.params_of(fit))
        error = np.linalg.solve(self.x_basis, np.asarray(fit.fe_params)) - there.coefficients
        return there.loglik - error @ np.linalg.solve(there.covariance, error) / 2

    def start_params(self, params: np.ndarray) -> np.ndarray:
        """The point as MixedLM.fit takes it, moved just off the boundary, where MixedLM fails."""
        factor = self.z_basis @ self.unpack(params)
        covariance = factor @ factor.T
        covariance += np.diag(1e-9 + 1e-12 * covariance.diagonal())
        return self.pack(np.linalg.cholesky(covariance))

    def is_singular(self, params: np.ndarray) -> bool:
        return bool(np.abs(np.linalg.eigvalsh(self.unpack(params))).min() < SINGULAR)

    def profile(self, params: np.ndarray) -> _Profile:
        """The fit at given variances. Complex `params` carry derivatives through it."""
        root = self.unpack(params)
        loading = self.z @ root
        variance = np.eye(self.n_effects) + loading @ loading.swapaxes(-1, -2)
        precision = np.linalg.inv(variance)
        weighted = precision @ self.between
        products = self.within + np.tensordot(self.between, weighted, ([0, 1], [0, 1]))
        unscaled = np.linalg.inv(products[:-1, :-1])
        coefficients = unscaled @ products[:-1, -1]
        residual = np.append(-coefficients, 1)
        scale = products[-1] @ residual / self.residual_df

        deviance = np.linalg.slogdet(variance)[1].sum() + self.residual_df * np.log(scale)
        by_products = np.outer(residual, residual) / scale
        if self.reml:
            deviance += np.linalg.slogdet(products[:-1, :-1])[1]
            by_products[:-1, :-1] += unscaled
        scores = self.z.swapaxes(-1, -2) @ weighted
        by_covariance = (
            scores @ by_products @ scores.swapaxes(-1, -2)
            - self.z.swapaxes(-1, -2) @ precision @ self.z
        ).sum(0)
        by_root = by_covariance @ root + root @ by_covariance
        gradient = self.pack(by_root - np.diag(by_root.diagonal()) / 2)
        return _Profile(
            -deviance.real / 2, gradient, self.least_squares + coefficients, scale * unscaled
        )

    def complex_steps(self, params: np.ndarray) -> list[_Profile]:
        """The profile after an imaginary step in each parameter, which gives its derivatives."""
        return [self.profile(params + 1j * COMPLEX_STEP * unit) for unit in np.eye(len(params))]

    def loglik(self, params: np.ndarray) -> LogLikelihood:
        steps = self.complex_steps(params)
        hessian = np.array([profile.gradient.imag for profile in steps]) / COMPLEX_STEP
        return LogLikelihood(steps[0].loglik, steps[0].gradient.real, hessian)

    def maximum(self, start: np.ndarray) -> Maximum:
        best = maximise(self.loglik, start)
        if not best.converged or self.is_singular(best.point):
            # The boundary can hold a lower maximum of its own.
            other = maximise(self.loglik, self.pack(np.eye(self.n_effects)))
            best = max(best, other, key=lambda found: (found.converged, found.loglik.value))
        if not best.converged:
            raise ValueError(
                "This model does not converge: the data cannot tell its variances apart. "
                "Simplify it, starting with any random slope."
            )
        return best

    def at_optimum(self, best: Maximum) -> Optimum:
        steps, basis = self.complex_steps(best.point), self.x_basis
        variances = np.array([np.sum(basis @ p.covariance * basis, axis=1) for p in steps])
        # Satterthwaite: df = 2 / Var(log of the squared standard error). The residual variance
        # adds 2 / residual_df to that variance, and the delta method gives the other parameters'.
        slopes = variances.imag / COMPLEX_STEP / variances.real
        from_effects = np.sum(slopes * np.linalg.solve(-best.loglik.hessian, slopes), axis=0)
        return Optimum(
            estimates=basis @ steps[0].coefficients.real,
            errors=np.sqrt(variances[0].real),
            df=2 / (2 / self.residual_df + from_effects),
            singular=self.is_singular(best.point),
            variance_ratio=float(np.sum(self.unpack(best.point) ** 2)),
            loadings=self.z_basis @ self.unpack(best.point),
        )
