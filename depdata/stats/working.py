"""Read any supported fit as weighted least squares, and match clusters to its rows."""

from typing import Any

import numpy as np
import pandas as pd

from depdata.stats.design import cluster_labels
from depdata.stats.estimable import refuse_separation
from depdata.stats.optimum import is_mixedlm, optimum, refuse_penalised
from depdata.stats.whitening import WorkingFit, cluster_totals, whiten

SUPPORTED = (
    "robust needs the result of .fit() for smf.ols, wls, glm, logit, poisson, gee or mixedlm, or "
    "of depdata.glmm(...)."
)
REFIT = "Drop incomplete rows before you fit, and give `groups` as the name of a column."


def working_fit(fit: Any, drop_out: bool) -> WorkingFit:
    """The last least-squares step of a statsmodels or depdata fit."""
    if hasattr(fit, "working_fit"):
        return fit.working_fit(drop_out)
    # Imported here so that depdata's own fits do not wait for statsmodels.
    from statsmodels.discrete.discrete_model import Logit, Poisson
    from statsmodels.genmod import families
    from statsmodels.genmod.generalized_estimating_equations import GEE
    from statsmodels.genmod.generalized_linear_model import GLM
    from statsmodels.regression.linear_model import OLS, WLS

    model: Any = getattr(fit, "model", None)
    kind = type(model)
    refuse_penalised(fit)
    if is_mixedlm(fit) and not fit.k_vc:
        return _mixed(fit, drop_out)
    if drop_out:
        raise ValueError(
            "drop_out=True needs a fit that allows for drop-out: MixedLM without vc_formula, "
            "depdata.marginal or depdata.glmm."
        )
    if is_mixedlm(fit):
        params, columns = _with_variance_components(fit)
    elif kind in (OLS, WLS):
        params = np.asarray(fit.params)
        columns = _weighted(model.exog, model.endog - model.exog @ params, model.weights)
    elif kind in (GLM, GEE, Logit, Poisson):
        family = getattr(model, "family", None)
        family = family or (families.Binomial() if kind is Logit else families.Poisson())
        params, columns = np.asarray(fit.params), _generalised(fit, family)
        if kind is GEE:
            return _with_working_correlation(model, params, columns)
    else:
        raise TypeError(f"{SUPPORTED} It was given a {type(model or fit).__name__}.")
    return WorkingFit.from_columns(model.exog_names[: len(params)], params, columns)


def row_clusters(fit: Any, groups: Any) -> np.ndarray:
    """The cluster of each row that the fit used, numbered from 0."""
    if hasattr(fit, "working_fit"):
        design = fit.design
        own, data, kept, index = design.clusters, design.data, design.complete, design.index
    else:
        own, given = getattr(fit.model, "groups", None), fit.model.data
        data, index = getattr(given, "frame", None), given.row_labels
        dropped = getattr(given, "missing_row_idx", [])
        kept = np.ones(len(fit.model.endog) + len(dropped), bool)
        kept[dropped] = False
        if isinstance(data, pd.DataFrame) and len(data) > len(kept) and data.index.is_unique:
            kept = data.index.isin(index)  # GEE does not record what it dropped
        if is_mixedlm(fit) and isinstance(groups, str) and data is not None and groups not in data:
            if groups not in given.exog_re_names[:1]:
                raise ValueError(
                    f'This fit has no column "{groups}". After missing="drop", MixedLM keeps only '
                    f'those in its formula. Give the labels, as in robust(fit, data["{groups}"]).'
                )
            groups = None
        if own is None and groups is None:
            groups = (getattr(fit, "cov_kwds", None) or {}).get("groups")
    if groups is None and own is None:
        raise ValueError(
            'This fit has no clusters of its own. Name them, as in robust(fit, "clinic_id").'
        )
    clusters = pd.factorize(own if groups is None else _aligned(groups, data, kept, index))[0]
    if clusters.min() < 0:
        raise ValueError(
            f"`groups` is missing in {np.sum(clusters < 0)} of the fitted rows. Fill it in, or "
            "drop those rows and refit."
        )
    if own is not None and groups is not None:
        own = pd.factorize(own)[0]
        home = np.empty(own.max() + 1, int)
        home[own] = clusters
        if np.any(home[own] != clusters):
            raise ValueError(
                "Each of the fit's own clusters must lie inside one of `groups`, as a class lies "
                "inside a school. If their labels restart in each larger unit, make them unique "
                "and refit."
            )
    return clusters


def require_sound_glm(fit: Any) -> None:
    """statsmodels returns numbers in both of these cases, with a warning at most."""
    outcome = fit.model.endog_names
    if isinstance(outcome, list) and all(name.endswith("]") for name in outcome):
        raise ValueError(
            f"The outcome is not coded 0 or 1, so statsmodels took {outcome[0]} as the event. "
            "Recode it as numbers, with 1 for the event, and refit."
        )
    converged = getattr(fit, "mle_retvals", {}).get("converged", getattr(fit, "converged", True))
    if not (converged and np.isfinite(fit.params).all()):
        refuse_infinite_estimates(fit)
        raise ValueError(
            "This fit did not converge, so its estimates cannot be trusted. Refit with "
            ".fit(maxiter=200), with fewer predictors, or for GEE with an independence working "
            "correlation."
        )


def refuse_infinite_estimates(fit: Any) -> None:
    """Under separation statsmodels returns a huge coefficient, and the sandwich a small error."""
    model = getattr(fit, "model", None)
    kind = type(getattr(model, "family", model)).__name__
    largest = {"Binomial": 1, "Logit": 1, "Poisson": np.inf}.get(kind)
    if model and largest:
        refuse_separation(model.endog, model.exog, model.exog_names, largest)


def _aligned(groups: Any, data: Any, kept: np.ndarray, index: pd.Index | None) -> np.ndarray:
    """The labels of the fitted rows. `kept` marks those among the rows that the fit was given."""
    if np.ndim(groups) == 0:
        if not isinstance(data, pd.DataFrame):
            raise ValueError("This fit has no table of data. Give `groups` as one label a row.")
        groups = cluster_labels(groups, data)
    if np.ndim(groups) != 1 or len(groups) < kept.sum():
        raise ValueError(
            f"`groups` must be one column's name, or one label for each of the {kept.sum()} "
            "fitted rows. For nested clusters, give the largest unit."
        )
    if isinstance(groups, pd.Series) and index is not None:
        if groups.index.equals(index):
            return groups.to_numpy()
        if len(groups) == len(kept) and groups.index[kept].equals(index):
            return groups.to_numpy()[kept]
        if groups.index.is_unique and index.is_unique and index.isin(groups.index).all():
            return groups.loc[index].to_numpy()
        raise ValueError(
            "`groups` and the fitted data have different indexes, or labels that repeat, so "
            f"their rows may not match. {REFIT}"
        )
    if len(groups) not in (len(kept), kept.sum()):
        raise ValueError(f"`groups` has {len(groups)} labels for {len(kept)} rows. {REFIT}")
    labels = pd.Series(groups).to_numpy()
    return labels[kept] if len(labels) == len(kept) else labels


def _weighted(x: np.ndarray, residuals: np.ndarray, weights: Any = 1.0) -> np.ndarray:
    columns = np.column_stack([x, residuals, np.ones(len(x))])
    columns *= np.sqrt(weights).reshape(-1, 1)
    return columns


def _generalised(fit: Any, family: Any) -> np.ndarray:
    require_sound_glm(fit)
    model = fit.model
    eta = model.exog @ np.asarray(fit.params)
    for name in ("offset", "exposure"):  # statsmodels keeps the logarithm of the exposure
        if getattr(model, name, None) is not None:
            eta = eta + np.asarray(getattr(model, name))
    mean = family.link.inverse(eta)
    weights = family.weights(mean)
    for name in ("freq_weights", "var_weights", "n_trials"):
        weights = weights * np.asarray(getattr(model, name, 1))
    return _weighted(model.exog, (model.endog - mean) * family.link.deriv(mean), weights)


def _with_working_correlation(model: Any, params: np.ndarray, columns: np.ndarray) -> WorkingFit:
    structure, clusters = model.cov_struct, pd.factorize(model.groups)[0]
    kind = type(structure).__name__
    if model.weights is not None:
        weights = pd.Series(np.asarray(model.weights))
        if kind != "Independence" and weights.groupby(clusters).nunique().max() > 1:
            raise ValueError(
                "Weights that vary within a cluster need an independence working correlation."
            )
        columns *= np.sqrt(weights.to_numpy())[:, None]
    if kind == "Exchangeable":
        alpha, sizes = structure.dep_params, np.bincount(clusters)
        if alpha >= 1 or 1 + (sizes.max() - 1) * alpha <= 0:
            raise ValueError(
                f"The working correlation, {alpha:.3g}, is impossible for clusters of "
                f"{sizes.max()} rows. Refit with an independence working correlation."
            )
        removed = (1 - np.sqrt((1 - alpha) / (1 + (sizes - 1) * alpha))) / sizes
        columns -= (removed[:, None] * cluster_totals(columns, clusters))[clusters]
    elif kind != "Independence":
        # Other structures only solve. Any rows with the same cross-products will serve.
        for number, label in enumerate(model.group_labels):
            rows = model.group_indices[label]
            basis, triangle = np.linalg.qr(columns[rows])
            mean, ones = model.cached_means[number][0], np.ones(len(rows))
            (solved,) = structure.covariance_matrix_solve(mean, number, ones, [basis])
            squares, axes = np.linalg.eigh(basis.T @ solved)
            columns[rows] = basis @ (axes * np.sqrt(np.maximum(squares, 0))).T @ triangle
    return WorkingFit.from_columns(model.exog_names, params, columns)


def _mixed(fit: Any, drop_out: bool) -> WorkingFit:
    model, best = fit.model, optimum(fit)
    clusters, loadings = pd.factorize(model.groups)[0], model.exog_re @ best.loadings
    columns = _weighted(model.exog, model.endog - model.exog @ best.estimates)
    names = model.exog_names[: len(best.estimates)]
    working = WorkingFit.from_columns(names, best.estimates, whiten(columns, loadings, clusters))
    if not drop_out:
        return working
    return working.with_estimated_covariance(whiten(model.exog_re, loadings, clusters), clusters)


def _with_variance_components(fit: Any) -> tuple[np.ndarray, np.ndarray]:
    """These differ in number from cluster to cluster, and are taken as they were fitted."""
    model = fit.model
    params = np.asarray(fit.fe_params)
    columns = _weighted(model.exog, model.endog - model.exog @ params)
    variances, axes = np.linalg.eigh(np.asarray(fit.cov_re) / fit.scale)
    for number, label in enumerate(model.group_labels):
        rows = model.row_indices[label]
        parts = zip(model.exog_vc.mats, np.sqrt(fit.vcomp / fit.scale), strict=True)
        loadings = [np.asarray(matrices[number]) * sd for matrices, sd in parts]
        if fit.k_re:
            loadings.append(model.exog_re[rows] @ axes * np.sqrt(np.maximum(variances, 0)))
        columns[rows] = whiten(columns[rows], np.hstack(loadings), np.zeros(len(rows), int))
    return params, columns
