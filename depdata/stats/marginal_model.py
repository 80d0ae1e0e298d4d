"""Population-averaged regression whose working covariance is estimated by likelihood.

For a continuous outcome this is the mixed model, or with an unstructured covariance the MMRM. For
other outcomes it is GEE. statsmodels estimates GEE's correlation from pairs of residuals, which
drop-out distorts; a normal likelihood for the residuals avoids most of that (Lipsitz and others,
Biometrics, 2000).
"""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace

import numpy as np
import pandas as pd
import patsy

from depdata.stats.covariances import RandomEffects, Unstructured, estimate_covariance
from depdata.stats.design import Design
from depdata.stats.estimable import orthonormal_basis, refuse_separation, require_clusters
from depdata.stats.families import FAMILIES, Gaussian
from depdata.stats.lmm import NONE_POOLED, Pooled
from depdata.stats.outcomes import checked_outcome, size_column
from depdata.stats.visit_means import VisitMeans
from depdata.stats.whitening import ONES, PREDICTORS, RESIDUALS, WorkingFit

Covariance = RandomEffects | Unstructured | VisitMeans

COVARIANCES = ("intercept", "slope", "unstructured")
MAX_STEPS = 100
LONGEST_STEP = 3  # in any row's log-odds or log mean


def marginal(
    formula: str,
    data: pd.DataFrame,
    groups: str | Sequence[str],
    family: str = "gaussian",
    covariance: str = "intercept",
    time: str | None = None,
    exposure: str | None = None,
    trials: str | None = None,
    person: str | None = None,
) -> "MarginalFit":
    """Fit a population-averaged model that can allow for drop-out and for nested clusters.

    It is GEE with a working covariance that is estimated by REML. Pass the result to `robust`
    for standard errors and tests. Rows with a missing value are dropped, with a warning.

    Args:
        formula, data: As in statsmodels.
        groups: The column of clusters, or nested columns with the largest unit first.
        family: "gaussian", "binomial" (logit link) or "poisson" (log link).
        covariance: For the smallest unit: a random "intercept", an intercept and a "slope" in
            time, or "unstructured" over the visits. Each larger unit has a random intercept.
        time: The column of times, for "slope" and "unstructured".
        exposure, trials: The column of person-time, or of denominators. With `trials`, the
            three families give risk differences, odds ratios and risk ratios.
        person: If people have several rows at a visit, as for two eyes, the one of `groups`
            that names them. `covariance` is then that of each visit's mean.

    Returns:
        A fit with `params`, a Series by term, and `fittedvalues`.

    Example:
        >>> import depdata
        >>> visits = depdata.load_visits().dropna()
        >>> fit = depdata.marginal("sbp_mmhg ~ visit", visits, "id", "gaussian", "slope", "visit")
        >>> fit.params.round(2).to_dict()
        {'Intercept': 130.01, 'visit': -0.23}
    """
    if family not in ("gaussian", "binomial", "poisson"):
        raise ValueError(f'family must be "gaussian", "binomial" or "poisson", not {family!r}.')
    if covariance not in COVARIANCES:
        raise ValueError(f"covariance must be one of {COVARIANCES}, not {covariance!r}.")
    if covariance != "intercept" and time is None:
        raise ValueError(f'covariance="{covariance}" needs the column of times, as time="visit".')
    names = [groups] if isinstance(groups, str) else list(groups)
    if person is not None and (person not in names or time is None or trials):
        raise ValueError("person must be one of the groups. It needs time, and takes no trials.")
    scope = patsy.EvalEnvironment.capture(1)
    size = size_column("binomial" if trials else family, exposure, trials)
    others = names[1:] if time is None else [*names[1:], time]
    design = Design(formula, data, names[0], scope, size, others)
    design.warn_of_dropped_rows()
    require_clusters(len(design.labels))
    rows = data[design.complete]
    levels = nested_clusters(rows, names)
    place = names.index(person or names[-1])

    start = MarginalFit(design, family, has_trials=trials is not None)
    columns, pooled = start.columns(), start.pooled()
    times = rows[time] if time else None
    own: Covariance
    if person:
        own = VisitMeans(covariance, columns, levels[place:], times)
    else:
        own = estimate_covariance(covariance, columns, levels[place], times, pooled)
    return start.refitted(with_intercepts([own], columns, levels[:place], pooled))


def nested_clusters(rows: pd.DataFrame, names: list[str]) -> list[np.ndarray]:
    """Each row's unit at each level, numbered from 0. Labels may restart in each larger unit."""
    levels: list[np.ndarray] = []
    for name in names:
        codes, labels = pd.factorize(rows[name], sort=True)
        if levels:
            codes = np.unique(levels[-1] * len(labels) + codes, return_inverse=True)[1]
            if codes.max() == levels[-1].max() >= len(labels):
                raise ValueError(
                    f"{name} is a larger unit than {names[len(levels) - 1]}. List the clusters "
                    'with the largest unit first, as in ["school", "class"].'
                )
        levels.append(codes)
    return levels


def with_intercepts(
    parts: list[Covariance], columns: np.ndarray, levels: list[np.ndarray], pooled: Pooled
) -> list[Covariance]:
    """`parts`, then a random intercept for each level, from the smallest unit to the largest."""
    for clusters in reversed(levels):
        parts = [*parts, RandomEffects.estimate(whitened(columns, parts), clusters, pooled=pooled)]
    return parts


def whitened(columns: np.ndarray, parts: Sequence[Covariance]) -> np.ndarray:
    """The columns with the correlation of each part taken out in turn."""
    for part in parts:
        columns = part.whiten(columns)
    return columns


class MarginalFit:
    """A population-averaged fit. `parts` make up its working covariance, smallest unit first.

    A new one has no parts, so it is the ordinary regression.
    """

    def __init__(self, design: Design, family: str, has_trials: bool) -> None:
        self.design, self.family, self.has_trials = design, family, has_trials
        self.parts: Sequence[Covariance] = []
        self.y, self.sizes = checked_outcome(design, "binomial" if has_trials else family)
        self._family = FAMILIES.get(family, Gaussian())
        self._basis = orthonormal_basis(design.x, design.names)
        rough = self._family.rough_eta(self.y, self.sizes)
        self._coefficients = self._basis @ (rough @ design.x @ self._basis) / len(self.y)
        self._solve()

    def refitted(self, parts: Sequence[Covariance]) -> "MarginalFit":
        """The same model with another working covariance."""
        other = copy(self)
        other.parts = parts
        other._solve()
        return other

    def __repr__(self) -> str:
        return f"<marginal fit: {self.design.formula}; see depdata.robust(fit)>"

    @property
    def params(self) -> pd.Series:
        """The coefficients by term, on the scale of the link."""
        return pd.Series(self._coefficients, self.design.names)

    @property
    def fittedvalues(self) -> pd.Series:
        """Each row's mean, risk or rate."""
        return pd.Series(self._family.mean(self.design.x @ self._coefficients), self.design.index)

    def columns(self, extra: np.ndarray | None = None) -> np.ndarray:
        """The predictors, any `extra` ones, the working residuals and ones, all weighted."""
        x = self.design.x
        mean = self._family.mean(x @ self._coefficients)
        variance = np.maximum(self._family.variance(mean), 1e-100)
        predictors = [x] if extra is None else [x, extra]
        residuals = (self.y / self.sizes - mean) / variance
        columns = np.column_stack([*predictors, residuals, np.ones(len(x))])
        columns *= np.sqrt(self.sizes * variance)[:, None]
        return columns

    def pooled(self) -> Pooled:
        """What `columns` would gain from a row for each person in place of cases out of n."""
        if not self.has_trials:
            return NONE_POOLED
        variance = self._family.variance(self.fittedvalues.to_numpy())
        squares = np.sum(self.y * (1 - self.y / self.sizes) / variance)
        return Pooled(squares, np.sum(self.sizes - 1))

    def working_fit(self, drop_out: bool = False) -> WorkingFit:
        """The fit as `robust` reads it."""
        columns, names = self.columns(), self.design.names
        fit = WorkingFit.from_columns(names, self._coefficients, whitened(columns, self.parts))
        if not (drop_out and self.parts):
            return fit
        own = self.parts[0]
        effects = own.whiten(np.column_stack([own.effects(columns), columns[:, ONES]]))[:, :-1]
        fit = fit.with_estimated_covariance(effects, own.clusters)
        if self.family == "gaussian":
            return fit
        # Those who stay are not typical, so the observed information is not the expected.
        steps = orthonormal_basis(fit.x, names) / len(fit.x) ** 0.5
        observed = [self._score(-1e-3 * step) - self._score(1e-3 * step) for step in steps.T]
        correction = np.linalg.solve(np.array(observed) / 2e-3, steps.T @ fit.x.T @ fit.x)
        assert fit.scores is not None
        return replace(fit, scores=fit.scores @ correction)

    def _score(self, shift: np.ndarray) -> np.ndarray:
        """The estimating equations, a little way from their solution."""
        moved = copy(self)
        moved._coefficients = self._coefficients + shift
        columns = whitened(moved.columns(), self.parts)
        return columns[:, RESIDUALS] @ columns[:, PREDICTORS]

    def _solve(self) -> None:
        design, basis, converged = self.design, self._basis, False
        for _ in range(MAX_STEPS):
            columns = whitened(self.columns(), self.parts)
            x = columns[:, PREDICTORS] @ basis
            if self.family == "gaussian":  # no later step restores the digits that x.T @ x loses
                step = basis @ np.linalg.lstsq(x, columns[:, RESIDUALS], rcond=None)[0]
                self._coefficients = self._coefficients + step
                return
            step = basis @ np.linalg.lstsq(x.T @ x, columns[:, RESIDUALS] @ x, rcond=None)[0]
            longest = np.abs(design.x @ step).max()
            self._coefficients = self._coefficients + step / max(1, longest / LONGEST_STEP)
            if converged := longest < 1e-7:
                break
        if not converged or self._family.variance(self.fittedvalues.to_numpy()).min() < 1e-10:
            largest = self.sizes if self.family == "binomial" else np.inf
            refuse_separation(self.y, design.x, design.names, largest)
        if not converged:
            raise ValueError(
                "The fit did not converge, so there are no estimates to report. Look for extreme "
                "values, and for categories with very few rows or events."
            )
