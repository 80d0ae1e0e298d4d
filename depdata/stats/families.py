"""The outcome distributions of `glmm`, each with its canonical link."""

import math

import numpy as np


class Binomial:
    """A 0/1 outcome with a logit link."""

    name = "binomial"
    title = "logistic"
    scale = "log-odds"
    largest = 1.0

    def mean(self, eta: np.ndarray) -> np.ndarray:
        return 1 / (1 + np.exp(np.minimum(-eta, 700)))

    def variance(self, mean: np.ndarray) -> np.ndarray:
        return mean * (1 - mean)

    def variance_slopes(self, mean: np.ndarray, variance: np.ndarray) -> tuple[np.ndarray, ...]:
        """The first and second derivatives of the variance in the linear predictor."""
        return variance * (1 - 2 * mean), variance * (1 - 6 * variance)

    def loglik(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
        # np.logaddexp gives the same, several times more slowly.
        return y * eta - np.maximum(eta, 0) - np.log1p(np.exp(-np.abs(eta)))

    def constant(self, y: np.ndarray) -> float:
        """What `loglik` leaves out because no parameter changes it."""
        return 0.0

    def rough_eta(self, y: np.ndarray) -> np.ndarray:
        """A stand-in for the linear predictor, on which least squares gives starting values."""
        share = y.mean()
        # The floor stops a rare outcome from throwing the start far out.
        return np.log(share / (1 - share)) + (y - share) / max(share * (1 - share), 0.1)


class Poisson:
    """A count with a log link. The methods mean what they do in `Binomial`."""

    name = "poisson"
    title = "Poisson"
    scale = "log"
    largest = math.inf

    def mean(self, eta: np.ndarray) -> np.ndarray:
        # The cap keeps far quadrature nodes, whose weight is 0, from overflowing.
        return np.exp(np.minimum(eta, 200))

    def variance(self, mean: np.ndarray) -> np.ndarray:
        return mean

    def variance_slopes(self, mean: np.ndarray, variance: np.ndarray) -> tuple[np.ndarray, ...]:
        return mean, mean

    def loglik(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
        # Measured from a perfect fit, so that large counts do not swamp the sum.
        return y * (eta - np.log(np.maximum(y, 1))) + (y - self.mean(eta))

    def constant(self, y: np.ndarray) -> float:
        counts, times = np.unique(y[y > 0], return_counts=True)
        return float(times @ [k * math.log(k) - k - math.lgamma(k + 1) for k in counts.tolist()])

    def rough_eta(self, y: np.ndarray) -> np.ndarray:
        return np.log(y + min(y.mean(), 0.5))


Family = Binomial | Poisson
FAMILIES: dict[str, Family] = {"binomial": Binomial(), "poisson": Poisson()}
