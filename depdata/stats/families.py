"""The outcome distributions, each with its canonical link.

`mean` and `variance` are for one trial, or one unit of person-time.
"""

import math
from typing import Any

import numpy as np
from scipy.special import gammaln


class Binomial:
    """Cases out of a number of trials, with a logit link."""

    scale = "log-odds"

    def mean(self, eta: np.ndarray) -> np.ndarray:
        return 1 / (1 + np.exp(np.minimum(-eta, 700)))

    def variance(self, mean: np.ndarray) -> np.ndarray:
        return mean * (1 - mean)

    def variance_slopes(self, mean: np.ndarray, variance: np.ndarray) -> tuple[np.ndarray, ...]:
        """The first and second derivatives of `variance` in the linear predictor."""
        return variance * (1 - 2 * mean), variance * (1 - 6 * mean * (1 - mean))

    def loglik(self, y: np.ndarray, eta: np.ndarray, trials: Any) -> np.ndarray:
        # np.logaddexp gives the same, several times more slowly.
        return y * eta - trials * (np.maximum(eta, 0) + np.log1p(np.exp(-np.abs(eta))))

    def constant(self, y: np.ndarray, trials: np.ndarray) -> float:
        """What `loglik` leaves out because no parameter changes it."""
        if trials.max() == 1:
            return 0.0
        return float(np.sum(gammaln(trials + 1) - gammaln(y + 1) - gammaln(trials - y + 1)))

    def rough_eta(self, y: np.ndarray, trials: np.ndarray) -> np.ndarray:
        """A stand-in for the linear predictor, on which least squares gives starting values."""
        risk = y.sum() / trials.sum()
        # The floor stops a rare outcome from throwing the start far out.
        return math.log(risk / (1 - risk)) + (y / trials - risk) / max(risk * (1 - risk), 0.1)


class Poisson:
    """A count with a log link. The methods mean what they do in `Binomial`.

    Person-time takes the place of the trials.
    """

    scale = "log"

    def mean(self, eta: np.ndarray) -> np.ndarray:
        # The cap keeps far quadrature nodes, whose weight is 0, from overflowing.
        return np.exp(np.minimum(eta, 200))

    def variance(self, mean: np.ndarray) -> np.ndarray:
        return mean

    def variance_slopes(self, mean: np.ndarray, variance: np.ndarray) -> tuple[np.ndarray, ...]:
        return variance, variance

    def loglik(self, y: np.ndarray, eta: np.ndarray, trials: Any) -> np.ndarray:
        # Measured from a perfect fit, so that large counts do not swamp the sum.
        return y * (eta - np.log(np.maximum(y, 1) / trials)) + (y - trials * self.mean(eta))

    def constant(self, y: np.ndarray, trials: np.ndarray) -> float:
        counts, times = np.unique(y[y > 0], return_counts=True)
        return float(times @ (counts * np.log(counts) - counts - gammaln(counts + 1)))

    def rough_eta(self, y: np.ndarray, trials: np.ndarray) -> np.ndarray:
        padding = min(y.mean(), 0.5) * trials / trials.mean()
        return np.log((y + padding) / trials)


class Gaussian:
    """A measurement with an identity link."""

    def mean(self, eta: np.ndarray) -> np.ndarray:
        return eta

    def variance(self, mean: np.ndarray) -> np.ndarray:
        return np.ones_like(mean)

    def rough_eta(self, y: np.ndarray, trials: np.ndarray) -> np.ndarray:
        return y / trials


Family = Binomial | Poisson
FAMILIES: dict[str, Family] = {
    "binomial": Binomial(),
    "poisson": Poisson(),
    "negative_binomial": Poisson(),  # Its mean is the same, and its fit starts there.
}
