"""Refuse data from which a coefficient cannot be estimated, and name the predictors at fault."""

from collections.abc import Sequence
from typing import Any

import numpy as np

ROWS_AT_ONCE = 8_000


def require_clusters(count: int) -> None:
    """Refuse fewer than two clusters."""
    if count < 2:
        raise ValueError(
            "All the rows are in one cluster, and a variance between clusters needs at least "
            "two clusters. Check that `groups` is the column that says which cluster a row is in."
        )


def orthonormal_basis(x: np.ndarray, names: Sequence[str] = ()) -> np.ndarray:
    """The matrix that turns `x` into uncorrelated columns of mean square 1.

    Fitting in that basis makes the predictors' units irrelevant. Collinear predictors are refused.
    """
    rows, columns = x.shape
    if rows <= columns:
        raise ValueError(
            f"The model has {columns} coefficients but only {rows} rows. Use fewer predictors."
        )
    pieces = [np.linalg.qr(x[i : i + ROWS_AT_ONCE], "r") for i in range(0, rows, ROWS_AT_ONCE)]
    root = np.asarray(np.linalg.qr(np.vstack(pieces), "r") if pieces[1:] else pieces[0])
    size = np.linalg.norm(root, axis=0)
    # Beyond the first column, usually the intercept: a large mean is not collinearity.
    variation = np.linalg.norm(root[1:], axis=0)
    redundant = np.abs(root.diagonal()) <= np.maximum(1e-7 * variation, 1e-12 * size)
    if redundant.any():
        k, names = int(redundant.argmax()), names or [f"column {i}" for i in range(columns)]
        parts = np.abs(np.linalg.solve(root[:k, :k], root[:k, k])) * size[:k]
        others = [names[i] for i in range(k) if parts[i] > 1e-6 * size[k]]
        if np.ptp(x[:, k]) == 0:
            cause = "has the same value in every row"
        else:
            cause = f"can be worked out from {', '.join(others)}"
        is_spline = names[k].startswith(("cr(", "cc(")) and "constraints" not in names[k]
        remedy = 'Give it constraints="center"' if is_spline else "Remove it from the formula"
        raise ValueError(
            f"The predictors are collinear: {names[k]} {cause}, so its own effect cannot be "
            f"estimated. {remedy}."
        )
    return np.linalg.inv(root) * np.sqrt(rows)


def refuse_separation(y: np.ndarray, x: np.ndarray, names: Sequence[str], largest: Any) -> None:
    """Refuse predictors that fit some outcomes of 0, or of `largest`, perfectly.

    This takes longer than a fit, so call it only when a fit looks wrong.
    """
    sides = (y == largest).astype(float) - (y == 0)
    kept = list(range(len(names)))
    if not _separates(sides, x):
        return
    varying = np.flatnonzero(np.ptp(x, axis=0) > 0)
    for column in varying:  # pare the predictors down to those that are needed
        fewer = [k for k in kept if k != column]
        if fewer and _separates(sides, x[:, fewer]):
            kept = fewer
    culprits = ", ".join(names[k] for k in kept if k in varying) or "the intercept"
    raise ValueError(
        f"Separation: the outcome is predicted perfectly, in some or all rows, by {culprits}. "
        "The estimate would be infinite. Tabulate or plot the outcome against the predictor, "
        "then merge rare categories or remove it from the formula."
    )


def _separates(sides: np.ndarray, x: np.ndarray) -> bool:
    """Whether some direction raises only rows whose side is 1, and lowers only those of -1.

    This is a linear programme. A row joins its constraints once it is violated, so it stays small.
    """
    from scipy.optimize import linprog  # slow to import, and seldom needed

    x = x @ orthonormal_basis(x)
    gain = sides @ x
    limits = np.zeros((1, x.shape[1]))
    while True:
        direction = linprog(-gain, A_ub=limits, b_ub=np.zeros(len(limits)), bounds=(-1, 1)).x
        move = x @ direction
        violation = np.where(sides == 0, np.abs(move), -sides * move)
        worst = np.argsort(-violation)[:200]
        worst = worst[violation[worst] > 1e-6]
        if not len(worst):
            return bool(gain @ direction > 1e-3)
        limits = np.vstack([limits, np.sign(move[worst, None]) * x[worst]])
