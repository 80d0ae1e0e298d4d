"""What `glmm` returns."""

import math
import textwrap
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from depdata.stats.arguments import require_column, require_probability
from depdata.stats.design import Design, cluster_labels
from depdata.stats.families import FAMILIES
from depdata.stats.whitening import WorkingFit, whiten

TITLES = {"binomial": "logistic", "poisson": "Poisson", "negative_binomial": "negative binomial"}


class Summary(str):
    """Text that a notebook shows as it is, without quotation marks."""

    def __repr__(self) -> str:
        return str(self)


@dataclass(eq=False, repr=False)
class GLMMResult:
    """A fitted random-intercept model, read like a statsmodels result.

    params, bse, tvalues, pvalues: Series by term, on the log-odds or log scale, with z tests.
    group_var: the variance of the random intercept on that scale.
    alpha: in a negative binomial fit, variance = mean + alpha * mean ** 2. Otherwise 0.
    llf, aic, bic: the log-likelihood, with all its constants, and the information criteria.
    nobs, ngroups, n_dropped: rows used, clusters, and rows dropped for missing values.
    """

    design: Design
    family: str
    nagq: int
    params: pd.Series
    group_var: float
    alpha: float
    llf: float
    _covariance: np.ndarray
    _influence: np.ndarray  # how far each cluster moves each coefficient
    _effects: np.ndarray  # each cluster's predicted effect
    converged = True  # `glmm` returns no other kind

    def __post_init__(self) -> None:
        self.fe_params, self.n_dropped = self.params, self.design.n_dropped
        self.nobs, self.ngroups = len(self.design.index), len(self.design.labels)
        parameters = len(self.params) + 1 + (self.family == "negative_binomial")
        self.aic = -2 * self.llf + 2 * parameters
        self.bic = -2 * self.llf + math.log(self.nobs) * parameters

    @cached_property
    def bse(self) -> pd.Series:
        """The standard errors, from the Hessian over all the parameters."""
        return pd.Series(np.sqrt(self._covariance.diagonal()), self.params.index)

    @property
    def tvalues(self) -> pd.Series:
        """Each coefficient over its standard error."""
        return self.params / self.bse

    @property
    def pvalues(self) -> pd.Series:
        """Two-sided z tests. With few clusters, use `depdata.robust`."""
        return self.tvalues.map(lambda z: math.erfc(abs(z) / math.sqrt(2)))

    def __repr__(self) -> str:
        return f"<{TITLES[self.family]} GLMM: {self.design.formula}; see .summary()>"

    def cov_params(self) -> pd.DataFrame:
        """The covariance of the coefficients. It allows for `group_var` being an estimate."""
        return pd.DataFrame(self._covariance, self.params.index, self.params.index)

    def conf_int(self, alpha: float = 0.05) -> pd.DataFrame:
        """Wald limits by term: the lower in column 0 and the upper in column 1."""
        require_probability("alpha", alpha)
        margin = -NormalDist().inv_cdf(alpha / 2) * self.bse
        return pd.DataFrame({0: self.params - margin, 1: self.params + margin})

    @cached_property
    def random_effects(self) -> dict[Any, pd.Series]:
        """Each cluster's predicted effect (its conditional mode), in the form that MixedLM uses."""
        name = pd.Index([self.design.group_column or "Group"])
        pairs = zip(self.design.labels.tolist(), self._effects, strict=True)
        return {label: pd.Series([effect], name) for label, effect in pairs}

    @property
    def fittedvalues(self) -> pd.Series:
        """Each fitted row's probability or mean count, with its cluster's effect."""
        return self.predict(cluster_effects=True)

    def predict(
        self, exog: Any = None, *, cluster_effects: bool = False, groups: Any = None
    ) -> pd.Series:
        """Probabilities or mean counts, for the fitted rows or for the DataFrame `exog`.

        As in MixedLM, they are for a typical cluster, whose effect is 0. That is not the average
        over clusters. With `cluster_effects=True` each row gets its own cluster's effect, or 0
        if the fit has not seen that cluster. `groups` says where the new rows' clusters are, if
        not in the column used to fit. A row with a missing predictor gives NaN.

        After a fit with `exposure`, a count is for the row's own person-time, so new rows need
        that column. After a fit with `trials`, the result is still a probability.
        """
        design = self.design
        if groups is not None and (exog is None or not cluster_effects):
            raise ValueError("`groups` is used only with new data and cluster_effects=True.")
        if exog is None:
            x, index, clusters = design.x, design.index, design.clusters
        else:
            data = _as_frame(exog)
            x, index = design.new_rows(data), data.index
            if cluster_effects:
                groups = design.group_column if groups is None else groups
                if groups is None:
                    raise ValueError("Say which cluster each new row is in, with `groups`.")
                labels = cluster_labels(groups, data)
                clusters = design.labels.get_indexer(labels)
                if labels[clusters < 0].astype(str).isin(design.labels.astype(str)).any():
                    raise ValueError(
                        "The clusters' labels are numbers in one table and text in the other. "
                        "Give the new rows' labels the type that they had in the fit."
                    )
        eta = x @ self.params.to_numpy()
        if cluster_effects:
            eta += np.where(clusters < 0, 0, self._effects[clusters])
        mean = FAMILIES[self.family].mean(eta)
        if self.family != "binomial" and design.size_column is not None:
            if exog is not None:
                require_column(design.size_column, data)
            mean *= design.sizes if exog is None else data[design.size_column].to_numpy(float)
        return pd.Series(mean, index)

    def working_fit(self, drop_out: bool = False) -> WorkingFit:
        """The fit as `robust` reads it: exact scores, and leverages from the linearised model.

        The scores always allow for the variance being estimated, so `drop_out` changes nothing.
        """
        design, mean = self.design, self.fittedvalues.to_numpy()
        weights = FAMILIES[self.family].variance(mean) / (1 + self.alpha * mean)
        if self.family == "binomial" and design.size_column is not None:
            weights = weights * design.sizes
        root = np.sqrt(weights)[:, None]
        x = whiten(root * design.x, root * self.group_var**0.5, design.clusters)
        # The sandwich adds scores over rows, so each row takes an equal share of its cluster's.
        shares = self._influence @ (x.T @ x) / np.bincount(design.clusters)[:, None]
        scores = shares[design.clusters]
        return WorkingFit(design.names, self.params.to_numpy(), x, np.empty(0), scores=scores)

    def summary(self, alpha: float = 0.05) -> Summary:
        """The fit as a table to print."""
        limits = self.conf_int(alpha)
        columns = {
            "Coef.": self.params,
            "Std.Err.": self.bse,
            "z": self.tvalues.map("{:.2f}".format),
            "P>|z|": self.pvalues.map("{:.3f}".format),
            f"[{alpha / 2:g}": limits[0],
            f"{1 - alpha / 2:g}]": limits[1],
        }
        table = pd.DataFrame(columns).to_string(float_format=_number).splitlines()
        method = "Laplace" if self.nagq == 1 else f"adaptive quadrature, {self.nagq} nodes"
        dropped = f" ({self.n_dropped} dropped for missing values)" if self.n_dropped else ""
        notes = f"Coefficients are cluster-specific, on the {FAMILIES[self.family].scale} scale."
        if self.group_var == 0:
            notes += " The fit is singular: the variance between clusters is estimated as 0."
        if self.design.size_column is not None:
            role = "denominators" if self.family == "binomial" else "person-time"
            notes += f" The {role} came from {self.design.size_column}."
        if self.family == "negative_binomial":
            notes += f" Variance = mean + alpha * mean^2, with alpha = {_number(self.alpha)}."
        width = len(table[0])
        lines = [
            f"Random-intercept {TITLES[self.family]} model (GLMM)",
            "=" * width,
            f"Formula:         {self.design.formula}",
            f"Method:          maximum likelihood ({method})",
            f"Rows:            {self.nobs}{dropped}",
            f"Clusters:        {self.ngroups}",
            f"Log-likelihood:  {self.llf:.2f}",
            f"Group variance:  {_number(self.group_var)} (SD {_number(self.group_var**0.5)})",
            "-" * width,
            *table,
            "=" * width,
            *textwrap.wrap(notes, width),
        ]
        return Summary("\n".join(lines))


def _number(value: float) -> str:
    return f"{value:.3f}" if value == 0 or 0.001 <= abs(value) < 1e5 else f"{value:.1e}"


def _as_frame(exog: Any) -> pd.DataFrame:
    if isinstance(exog, pd.DataFrame):
        return exog
    if not isinstance(exog, dict | pd.Series):
        raise TypeError("predict needs a DataFrame or dict with a column for each predictor.")
    one_row = all(np.ndim(value) == 0 for _, value in exog.items())
    return pd.DataFrame([exog] if one_row else exog)
