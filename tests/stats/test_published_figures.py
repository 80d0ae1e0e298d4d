"""Every figure that the lesson prints, within the rounding that it is printed with."""

from pathlib import Path

import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf

import depdata

URBAN = "clinic_urban[T.urban]"
TRIAL_TERMS = {
    "arm": "arm[T.intervention]",
    "visit": "visit",
    "interaction": "arm[T.intervention]:visit",
}


def mixed(formula, data, groups):
    return smf.mixedlm(formula, data, groups=groups).fit(method=["bfgs", "powell"])


def gee(formula, data, groups, correlation):
    binomial = sm.families.Binomial()
    return smf.gee(formula, groups, data, family=binomial, cov_struct=correlation).fit()


def variances(fit):
    return {"between": fit.cov_re.iloc[0, 0], "within": fit.scale, "icc": depdata.icc(fit)}


def recognising(clinics):
    sizes = clinics["clinic_id"].value_counts()
    null = variances(mixed("sbp ~ 1", clinics, "clinic_id"))
    deff = depdata.design_effect(null["icc"], sizes.mean())
    naive = smf.ols("sbp ~ clinic_urban", clinics).fit()
    aware = depdata.satterthwaite(mixed("sbp ~ clinic_urban", clinics, "clinic_id")).loc[URBAN]
    return {
        "clinics": {
            "patients": len(clinics),
            "clinics": len(sizes),
            "smallest": sizes.min(),
            "largest": sizes.max(),
            "urban": clinics.query("clinic_urban == 'urban'")["clinic_id"].nunique(),
            "referred": clinics["referred"].sum(),
        },
        "null": null | {"deff": deff, "n_eff": depdata.effective_sample_size(len(clinics), deff)},
        "urban": {
            "naive_se": naive.bse[URBAN],
            "naive_significant": naive.pvalues[URBAN] < 0.05,
            "mixed_se": aware["se"],
            "mixed_significant": aware["p"] < 0.05,
        },
    }


def linear(clinics):
    formula = "sbp ~ age + female + smoker + clinic_urban"
    fit = mixed(formula, clinics, "clinic_id")
    table = depdata.satterthwaite(fit)
    table["low"] = table["estimate"] - 1.959964 * table["se"]
    table["high"] = table["estimate"] + 1.959964 * table["se"]
    figures = variances(fit) | {
        "singular": depdata.is_singular(fit),
        "smoker_naive_se": smf.ols(formula, clinics).fit().bse["smoker[T.Yes]"],
    }
    terms = {"age": "age", "female": "female", "smoker": "smoker[T.Yes]", "urban": URBAN}
    for name, term in terms.items():
        figures |= {name: table.loc[term, "estimate"], **table.loc[term].add_prefix(f"{name}_")}
    return {"lmm": figures}


def odds(fit, term, name):
    return dict(depdata.odds_ratios(fit).loc[term].rename({"odds_ratio": "or"}).add_prefix(name))


def binary(clinics):
    formula = "referred ~ age + smoker + clinic_urban"
    naive = smf.glm(formula, clinics, family=sm.families.Binomial()).fit()
    glmm = depdata.glmm(formula, clinics, groups="clinic_id")
    exchangeable = gee(formula, clinics, "clinic_id", sm.cov_struct.Exchangeable())
    independence = gee(formula, clinics, "clinic_id", sm.cov_struct.Independence())
    return {
        "glm": odds(naive, URBAN, "urban_"),
        "glmm": odds(glmm, URBAN, "urban_")
        | {"between": glmm.group_var, "between_sd": glmm.group_var**0.5},
        "gee": odds(exchangeable, URBAN, "urban_")
        | odds(independence, URBAN, "independence_")
        | {"alpha": exchangeable.cov_struct.dep_params},
    }


def cell_means(visits, column, pattern):
    means = visits.groupby(["arm", "visit"])[column].mean()
    return {pattern.format(*cell): mean for cell, mean in means.items()}


def blood_pressure(visits):
    attended = visits.groupby("id")["sbp_mmhg"].count()
    first_rows = [
        ["R0001", "control", 0, 132, 0],
        ["R0001", "control", 6, 131, 0],
        ["R0001", "control", 12, 141, 0],
        ["R0001", "control", 18, 126, 0],
        ["R0002", "control", 0, 127, 1],
    ]
    trial = cell_means(visits, "sbp_mmhg", "{}_mean_{}") | {
        "rows": len(visits),
        "people": len(attended),
        "control": visits.query("arm == 'control'")["id"].nunique(),
        "missing": visits["sbp_mmhg"].isna().sum(),
        "complete": (attended == 4).sum(),
        "people_used": (attended > 0).sum(),
        "first_rows": visits.head().to_numpy().tolist() == first_rows,
    }
    fit = mixed("sbp_mmhg ~ arm * visit", visits.dropna(subset="sbp_mmhg"), "id")
    table, change = depdata.satterthwaite(fit), variances(fit)
    for name, term in TRIAL_TERMS.items():
        change |= {name: table.loc[term, "estimate"], **table.loc[term].add_prefix(f"{name}_")}
    return {"trial": trial, "change": change | {"extra_18": 18 * change["interaction"]}}


def adherence(visits):
    seen = visits.dropna(subset="adherent")
    fit = gee("adherent ~ arm * visit", seen, "id", sm.cov_struct.Exchangeable())
    figures = cell_means(seen, "adherent", "{}_{}") | {"alpha": fit.cov_struct.dep_params}
    for name, term in TRIAL_TERMS.items():
        figures |= odds(fit, term, f"{name}_")
    return {"adherence": figures | {"six_month_or": figures["interaction_or"] ** 6}}


def test_all_87_published_figures():
    clinics, visits = depdata.load_clinics(), depdata.load_visits()
    parts = recognising(clinics) | linear(clinics) | binary(clinics)
    parts |= blood_pressure(visits) | adherence(visits)
    ours = {f"{part}.{key}": float(v) for part, found in parts.items() for key, v in found.items()}
    published = pd.read_csv(Path(__file__).parent / "data/published_figures.csv", index_col="key")
    published["ours"] = [ours[key] for key in published.index]
    agrees = (published["ours"] - published["value"]).abs() <= published["tolerance"]
    assert agrees.sum() == 87, published[~agrees]
