"""The log-likelihood of a random-intercept GLMM, with its exact gradient and Hessian.

A cluster's effect is u = sd * v, with v standard normal, so sd = 0 is an ordinary point. Adaptive
Gauss-Hermite quadrature integrates v out, on nodes placed by the mode of v and the curvature
there. One node is the Laplace approximation.

The parameters are the coefficients, then sd. A name `d_a` is the total derivative of `a` in them,
counting the movement of the mode: one row a parameter, one column a cluster.
"""

from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import betaln

from depdata.stats.families import Family
from depdata.stats.newton import LogLikelihood

BLOCK_ROWS = 16_000  # keeps the work in the processor's cache, and memory flat
MAX_MODE_STEPS = 200


class Likelihood:
    """The log-likelihood as a function of the parameters, for predictors `x @ basis`.

    `trials` holds each row's denominator or, for a count, its person-time.
    """

    def __init__(
        self,
        y: np.ndarray,
        trials: np.ndarray,
        x: np.ndarray,
        basis: np.ndarray,
        clusters: np.ndarray,
        family: Family,
        nagq: int,
    ) -> None:
        order = np.argsort(clusters, kind="stable")
        sizes = np.bincount(clusters)
        starts = np.append(0, np.cumsum(sizes))
        cuts = [0, *np.flatnonzero(np.diff(starts[:-1] // BLOCK_ROWS)) + 1, len(sizes)]
        self.blocks = []
        for first, last in pairwise(cuts):
            rows = order[starts[first] : starts[last]]
            predictors = basis.T @ x.take(rows, axis=0).T
            self.blocks.append(_Block(y[rows], trials[rows], predictors, sizes[first:last], family))
        self.nodes, self.log_weights = _nodes(nagq)

    def __call__(self, params: np.ndarray) -> LogLikelihood:
        with np.errstate(all="ignore"):  # the optimiser steps back from a non-finite result
            parts = [block.loglik(params, self.nodes, self.log_weights) for block in self.blocks]
        values, gradients, hessians = zip(*parts, strict=True)
        return LogLikelihood(sum(values), np.sum(gradients, axis=0), np.sum(hessians, axis=0))

    def modes(self) -> np.ndarray:
        """Each cluster's most likely v, at the parameters last tried."""
        return np.concatenate([block.mode for block in self.blocks])

    def scores(self) -> np.ndarray:
        """Each cluster's part of the gradient, at the parameters last tried: one row a cluster."""
        return np.hstack([block.scores for block in self.blocks]).T


class NegativeBinomialLikelihood(Likelihood):
    """The same for a negative binomial count. Its last parameter is the logarithm of alpha.

    At a given alpha this is a binomial likelihood, with `y + 1 / alpha` trials and an offset of
    `log(alpha * exposure)`. The derivatives in alpha come from central differences.
    """

    STEP = 0.003

    def __init__(self, y: np.ndarray, *rest: Any) -> None:
        super().__init__(y, *rest)
        self.counts, self.times = np.unique(y[y > 0], return_counts=True)
        self.log_exposures = [np.log(block.trials) for block in self.blocks]

    def at(self, params: np.ndarray, log_alpha: float) -> LogLikelihood:
        shape = np.exp(-log_alpha)
        for block, log_exposure in zip(self.blocks, self.log_exposures, strict=True):
            block.trials, block.offset = block.y + shape, log_exposure + log_alpha
        found = super().__call__(params)
        constant = -self.times @ (betaln(shape, self.counts) + np.log(self.counts))
        return found._replace(value=found.value + constant)

    def __call__(self, params: np.ndarray) -> LogLikelihood:
        step = self.STEP
        below, above, here = (self.at(params[:-1], params[-1] + s) for s in (-step, step, 0))
        cross = (above.gradient - below.gradient) / (2 * step)
        curvature = (above.value - 2 * here.value + below.value) / step**2
        gradient = np.append(here.gradient, (above.value - below.value) / (2 * step))
        hessian = np.block([[here.hessian, cross[:, None]], [cross, curvature]])
        return LogLikelihood(here.value, gradient, hessian)


@cache
def _nodes(count: int) -> tuple[np.ndarray, np.ndarray]:
    nodes, weights = hermegauss(count)
    return nodes, np.log(weights / weights.sum()) + nodes**2 / 2


class _Block:
    """Some whole clusters, their rows side by side. `x` has one row a predictor."""

    def __init__(
        self, y: np.ndarray, trials: np.ndarray, x: np.ndarray, sizes: np.ndarray, family: Family
    ) -> None:
        self.y, self.x, self.sizes, self.family = y, x, sizes, family
        self.trials, self.offset = trials, np.zeros(1)
        self.starts = np.cumsum(sizes) - sizes
        self.y_total = self.total(y)
        self.mode, self.sd = np.zeros(len(sizes)), 1.0

    def total(self, by_row: np.ndarray) -> np.ndarray:
        return np.add.reduceat(by_row, self.starts, axis=-1)

    def spread(self, by_cluster: np.ndarray) -> np.ndarray:
        return by_cluster.repeat(self.sizes)

    def x_total(self, weight: np.ndarray) -> np.ndarray:
        """Each cluster's weighted sum of the predictors, with a row of zeros for sd."""
        totals = np.zeros((len(self.x) + 1, len(self.sizes)))
        totals[:-1] = self.total(self.x * weight)
        return totals

    def find_mode(self, fixed: np.ndarray, sd: float) -> np.ndarray:
        """Newton's method in every cluster at once, from the last modes found."""
        # When sd grows, start from the old u: the old v could put a cluster far out.
        mode = self.mode * (self.sd / sd if abs(sd) > abs(self.sd) else np.sign(self.sd * sd))
        step = np.zeros_like(mode)
        reach = np.full_like(mode, 2 / max(abs(sd), 0.1))
        for _ in range(MAX_MODE_STEPS):
            mean = self.family.mean(fixed + self.spread(sd * mode))
            slope = sd * (self.y_total - self.total(self.trials * mean)) - mode
            wanted = slope / (1 + sd**2 * self.total(self.trials * self.family.variance(mean)))
            if np.abs(wanted).max() * max(abs(sd), 1) < 1e-6:  # the error left is its square
                self.mode, self.sd = mode + wanted, sd
                return self.mode
            # A cluster that overshot takes shorter steps, so it cannot swing for ever.
            reach = np.where(wanted * step < -1e-18, np.abs(step) / 2, reach)
            step = np.minimum(np.maximum(wanted, -reach), reach)
            mode = mode + step
        return mode * np.nan

    def loglik(
        self, params: np.ndarray, nodes: np.ndarray, log_weights: np.ndarray
    ) -> LogLikelihood:
        family, total, spread, x_total = self.family, self.total, self.spread, self.x_total
        fixed, sd = params[:-1] @ self.x + self.offset, params[-1]
        unit = np.zeros((len(params), 1))  # the derivative of sd itself
        unit[-1] = 1

        # The mode solves mode = sd * residual. Differentiating that equation gives d_mode.
        mode = self.find_mode(fixed, sd)
        mean = family.mean(fixed + spread(sd * mode))
        w = self.trials * family.variance(mean)
        w1, w2 = family.variance_slopes(mean, w)
        mean = self.trials * mean
        residual, w_sum, w1_sum = self.y_total - total(mean), total(w), total(w1)
        xw, xw1 = x_total(w), x_total(w1)
        curvature = 1 + sd**2 * w_sum
        d_mode = (unit * (residual - sd * w_sum * mode) - sd * xw) / curvature
        d_u = sd * d_mode + unit * mode
        d_residual = -xw - w_sum * d_u
        d_w_sum = xw1 + w1_sum * d_u
        d_log_width = -(unit * sd * w_sum + sd**2 / 2 * d_w_sum) / curvature

        # Each node's share of its cluster's integral.
        offsets = nodes[:, None] / np.sqrt(curvature)
        etas = (fixed + spread(sd * v) for v in mode + offsets)
        heights = np.array([total(family.loglik(self.y, eta, self.trials)) for eta in etas])
        heights += log_weights[:, None] - (mode + offsets) ** 2 / 2
        highest = heights.max(axis=0)
        shares = np.exp(heights - highest)
        integral = shares.sum(axis=0)
        shares /= integral
        value = np.sum(highest + np.log(integral) - np.log(curvature) / 2)

        # Averages over the nodes. Terms of the Hessian that share a form are gathered first:
        # `row_weight` for x x', and `with_sd` for the row and column of sd.
        hessian = np.zeros((len(params), len(params)))
        row_weight, with_sd = np.zeros_like(w), np.zeros(len(params))
        d_heights, mean_slope, width_slope = [], np.zeros_like(mode), np.ones_like(mode)
        for offset, share in zip(offsets, shares, strict=True):
            v, d_v = mode + offset, d_mode + offset * d_log_width
            if len(nodes) == 1:  # the only node is the mode
                mean_k, w_k, xw_k = mean, w, xw
            else:
                mean_k = family.mean(fixed + spread(sd * v))
                mean_k, w_k = self.trials * mean_k, self.trials * family.variance(mean_k)
                xw_k = x_total(w_k)
            residual_k = self.y_total - total(mean_k)
            slope = sd * residual_k - v
            d_heights.append(x_total(self.y - mean_k) + unit * residual_k * v + slope * d_v)
            mean_slope += share * slope
            width_slope += share * slope * offset
            row_weight -= spread(share) * w_k
            hessian -= _cross_terms(share * xw_k, share * total(w_k), sd * d_v + unit * v)
            hessian -= (share * d_v) @ d_v.T
            with_sd += d_v @ (share * residual_k)
        d_mean = sum(share * d_height for share, d_height in zip(shares, d_heights, strict=True))
        for share, d_height in zip(shares, d_heights, strict=True):
            hessian += (share * (d_height - d_mean)) @ (d_height - d_mean).T

        # The second derivatives of the curvature and of the mode, each times the slope of the
        # log-likelihood in that quantity.
        by_curvature = -width_slope / (2 * curvature)
        by_mode = (mean_slope + by_curvature * sd**3 * w1_sum) / curvature
        weight = spread(by_curvature * sd**2) * w2 - spread(by_mode * sd) * w1
        hessian += _cross_terms(x_total(weight), total(weight), d_u)
        hessian += ((3 * width_slope - 1) * d_log_width) @ d_log_width.T
        with_sd += (unit * w_sum + 2 * sd * d_w_sum + sd**2 * w1_sum * d_mode) @ by_curvature
        with_sd += (d_residual - sd * w_sum * d_mode) @ by_mode

        hessian[:-1, :-1] += (self.x * (row_weight + weight)) @ self.x.T
        hessian[-1] += with_sd
        hessian[:, -1] += with_sd
        self.scores = d_mean + d_log_width
        return LogLikelihood(value, self.scores.sum(axis=1), hessian)


def _cross_terms(x_weight: np.ndarray, weight: np.ndarray, d_u: np.ndarray) -> np.ndarray:
    """The sum over rows of weight * (x + d_u)(x + d_u)', without its x x' part."""
    half = (x_weight + weight / 2 * d_u) @ d_u.T
    return half + half.T
