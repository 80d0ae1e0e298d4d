"""A straight line through repeated readings, for hundreds of cohorts with drop-out at once.

`y` is indexed by cohort, person and visit. A person who leaves has NaN from then on. Each function
gives one intercept and slope a cohort, and tests compare them with statsmodels'.
"""

from collections.abc import Callable, Iterator

import numpy as np

Update = Callable[[np.ndarray, np.ndarray], np.ndarray]


def independence_gee(y: np.ndarray, time: np.ndarray) -> np.ndarray:
    """Least squares, since the covariance stays the identity."""
    return _iterate(y, time, lambda residual, covariance: covariance)


def exchangeable_gee(y: np.ndarray, time: np.ndarray) -> np.ndarray:
    """GEE with statsmodels' moment estimate of the one correlation."""
    seen = np.isfinite(y).sum(axis=2)
    readings, pairs = seen.sum(axis=1), (seen * (seen - 1) / 2).sum(axis=1)

    def update(residual: np.ndarray, covariance: np.ndarray) -> np.ndarray:
        squares = np.nansum(residual**2, axis=(1, 2))
        products = ((np.nansum(residual, axis=2) ** 2).sum(axis=1) - squares) / 2
        alpha = (products / (pairs - 2) / (squares / (readings - 2)))[:, None, None]
        return alpha + (1 - alpha) * np.eye(len(time))

    return _iterate(y, time, update)


def mixed_model(y: np.ndarray, time: np.ndarray, random_slope: bool) -> np.ndarray:
    """Maximum likelihood, by Fisher scoring of the variance components."""
    one = np.ones_like(time)
    # The covariance of a person's readings is a weighted sum of these, a variance component each.
    shapes = [np.eye(len(time)), np.outer(one, one)]
    if random_slope:
        shapes += [np.outer(time, time), np.add.outer(time, time)]
    parts = np.array(shapes)

    def update(residual: np.ndarray, covariance: np.ndarray) -> np.ndarray:
        left, right = np.zeros((len(y), len(parts), len(parts))), np.zeros((len(y), len(parts)))
        for n, people, values, inverse in _by_visits_attended(residual, covariance):
            weighted = inverse[:, None] @ parts[:, :n, :n]
            left += people[:, None, None] * np.einsum("caij,cbji->cab", weighted, weighted)
            right += np.einsum("caij,cji->ca", weighted, inverse @ (values.mT @ values))
        return np.tensordot(np.linalg.solve(left, right[..., None])[..., 0], parts, axes=1)

    return _iterate(y, time, update)


def _iterate(y: np.ndarray, time: np.ndarray, update: Update) -> np.ndarray:
    """Alternate generalised least squares with `update`, which re-estimates the covariance."""
    design = np.column_stack([np.ones_like(time), time])
    covariance = np.tile(np.eye(len(time)), (len(y), 1, 1))
    line: np.ndarray = np.zeros((len(y), 2))
    for _ in range(200):
        left, right = np.zeros((len(y), 2, 2)), np.zeros((len(y), 2, 1))
        for n, people, values, inverse in _by_visits_attended(y, covariance):
            weights = design[:n].T @ inverse
            left += people[:, None, None] * (weights @ design[:n])
            right += weights @ values.sum(axis=1)[..., None]
        previous, line = line, np.linalg.solve(left, right)[..., 0]
        if np.abs(line - previous).max() < 1e-5:
            return line
        covariance = update(y - (line @ design.T)[:, None], covariance)
    raise RuntimeError("A simulated cohort's fit did not converge.")


def _by_visits_attended(
    values: np.ndarray, covariance: np.ndarray
) -> Iterator[tuple[int, np.ndarray, np.ndarray, np.ndarray]]:
    """For each n: how many stayed for n visits, their values (others' are zero) and weights."""
    attended = np.isfinite(values).sum(axis=2)
    for n in range(1, values.shape[2] + 1):
        these = attended == n
        kept = np.where(these[..., None], values[..., :n], 0)
        yield n, these.sum(axis=1), kept, np.linalg.inv(covariance[:, :n, :n])
