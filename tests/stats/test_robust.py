import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from pytest import approx
from scipy import linalg

import depdata

pytestmark = pytest.mark.filterwarnings("ignore::statsmodels.tools.sm_exceptions.ModelWarning")
METHOD = ["bfgs", "powell"]


def draw(seed=0, clusters=12, most=9):
    rng = np.random.default_rng(seed)
    cluster = np.repeat(np.arange(clusters), rng.integers(1, most, clusters))
    data = pd.DataFrame({"cluster": cluster, "region": cluster // 2, "arm": cluster // 2 % 2})
    data["time"] = data.groupby("cluster").cumcount()
    data["x"], data["weight"] = rng.normal(size=len(data)), rng.integers(1, 5, len(data))
    effects = rng.normal(size=(2, clusters))[:, cluster]
    data["y"] = effects[0] + (1 + effects[1]) * data["x"] + rng.normal(size=len(data))
    data["event"] = (data["y"] > 0) * 1
    data["cases"] = rng.binomial(data["weight"], 1 / (1 + np.exp(-data["y"] / 2)))
    return data


DATA = draw()


def by_definition(x, y, clusters, covariance, chosen):
    """CR2 with whole matrices: standard errors, degrees of freedom, and the joint test's."""
    root = linalg.inv(linalg.sqrtm(covariance).real)
    x, y = root @ x, root @ y
    weights = np.linalg.pinv(x)
    maker = np.eye(len(y)) - x @ weights
    g = []
    for cluster in np.unique(clusters):
        rows = np.flatnonzero(clusters == cluster)
        values, axes = np.linalg.eigh(maker[np.ix_(rows, rows)])
        adjust = axes * np.where(values > 1e-9, np.abs(values), np.inf) ** -0.5 @ axes.T
        g.append(weights[chosen][:, rows] @ adjust @ maker[rows])
    g = np.array(g)
    p = np.einsum("isn,jtn->stij", g, g)
    df = [np.trace(p[s, s]) ** 2 / np.sum(p[s, s] ** 2) for s in range(len(chosen))]
    g = linalg.inv(linalg.sqrtm(np.einsum("stii->st", p))) @ g
    p = np.einsum("isn,jtn->stij", g, g)
    total = np.einsum("stij,tsij->", p, p) + np.einsum("ssij,ttij->", p, p)
    joint_df = len(chosen) * (len(chosen) + 1) / total - len(chosen) + 1
    g = linalg.sqrtm(weights[chosen] @ weights[chosen].T) @ g
    return np.sqrt(np.sum((g @ y) ** 2, axis=0)), df, joint_df


def assert_as_defined(fit, groups, covariance, terms=("arm", "x"), rel=1e-6):
    chosen = [fit.model.exog_names.index(term) for term in terms]
    clusters = DATA[groups].to_numpy()
    se, df, joint_df = by_definition(fit.model.exog, fit.model.endog, clusters, covariance, chosen)
    table = depdata.robust(fit, groups).iloc[chosen]
    assert table["se"].to_numpy() == approx(se, rel=rel)
    assert table["df"].to_numpy() == approx(df, rel=rel)
    assert depdata.joint_test(fit, terms, groups)["df_denom"] == approx(joint_df, rel=rel)


SAME = np.equal.outer(*[DATA["cluster"].to_numpy()] * 2)


@pytest.mark.parametrize("groups", ["cluster", "region"])
def test_least_squares(groups):
    assert_as_defined(smf.ols("y ~ arm + x", DATA).fit(), groups, np.eye(len(DATA)))
    weighted = smf.wls("y ~ arm + x", DATA, weights=DATA["weight"]).fit()
    assert_as_defined(weighted, groups, np.diag(1 / DATA["weight"]))


@pytest.mark.parametrize("groups", ["cluster", "region"])
def test_random_slopes(groups):
    fit = smf.mixedlm("y ~ arm + x", DATA, groups="cluster", re_formula="~x").fit(method=METHOD)
    z = fit.model.exog_re
    covariance = SAME * (z @ fit.cov_re.to_numpy() @ z.T) + fit.scale * np.eye(len(z))
    assert_as_defined(fit, groups, covariance, rel=0.002)


def test_variance_components():
    model = smf.mixedlm(
        "y ~ arm + x", DATA, groups="region", re_formula="1", vc_formula={"c": "0 + C(cluster)"}
    )
    fit = model.fit(method=METHOD)
    region = np.equal.outer(*[DATA["region"].to_numpy()] * 2)
    covariance = region * fit.cov_re.iloc[0, 0] + SAME * fit.vcomp[0]
    assert_as_defined(fit, "region", covariance + fit.scale * np.eye(len(DATA)), rel=0.002)


def test_gee_uses_its_working_correlation():
    fit = smf.gee("y ~ arm + x", "cluster", DATA, cov_struct=sm.cov_struct.Exchangeable()).fit()
    alpha = fit.cov_struct.dep_params
    assert_as_defined(fit, "cluster", SAME * alpha + (1 - alpha) * np.eye(len(DATA)), rel=1e-4)
    structure = sm.cov_struct.Autoregressive(grid=True)
    fit = smf.gee("y ~ arm + x", "cluster", DATA, cov_struct=structure).fit()
    lags = np.abs(np.subtract.outer(*[DATA["time"].to_numpy()] * 2))
    assert_as_defined(fit, "region", SAME * fit.cov_struct.dep_params**lags, rel=1e-4)


def test_cluster_fixed_effects_leave_the_other_terms_testable():
    fit = smf.ols("y ~ x + time + C(cluster)", DATA).fit()
    assert_as_defined(fit, "cluster", np.eye(len(DATA)), terms=("x", "time"))
    assert depdata.robust(fit, "cluster").dropna().index.tolist() == ["x", "time"]


def test_a_cluster_with_no_events_does_not_spoil_a_fixed_effects_fit():
    data = DATA.assign(cases=DATA["cases"].where(DATA["cluster"] != 3, 0))
    poisson = sm.families.Poisson()
    fits = [
        smf.glm("cases ~ x + C(cluster)", rows, family=poisson).fit()
        for rows in (data, data[data["cluster"] != 3])
    ]
    with_it, without = (depdata.robust(fit, "cluster").loc["x"] for fit in fits)
    assert with_it.to_numpy() == approx(without.to_numpy(), rel=1e-4)


def test_every_way_to_write_cases_out_of_n_agrees():
    people = DATA.loc[DATA.index.repeat(DATA["weight"])]
    people = people.assign(event=1 * (people.groupby(level=0).cumcount() < people["cases"]))
    binomial = sm.families.Binomial()
    fits = [
        smf.logit("event ~ arm + x", people).fit(disp=0),
        smf.glm("event ~ arm + x", people, family=binomial).fit(),
        smf.glm("cases + I(weight - cases) ~ arm + x", DATA, family=binomial).fit(),
        smf.glm(
            "I(cases / weight) ~ arm + x", DATA, family=binomial, var_weights=DATA["weight"]
        ).fit(),
    ]
    first, *others = (depdata.robust(fit, "cluster").to_numpy() for fit in fits)
    for table in others:
        assert table == approx(first, rel=1e-5)
    long = depdata.glmm("event ~ arm + x", people, "cluster")
    short = depdata.glmm("cases ~ arm + x", DATA, "cluster", trials="weight")
    assert depdata.robust(short).to_numpy() == approx(depdata.robust(long).to_numpy(), rel=1e-4)


FITTERS = {
    "ols": lambda data: smf.ols("y ~ arm + x", data).fit(),
    "glm": lambda data: smf.glm("event ~ arm + x", data, family=sm.families.Binomial()).fit(),
    "gee": lambda data: smf.gee("y ~ arm + x", "cluster", data, missing="drop").fit(),
    "mixed": lambda data: smf.mixedlm("y ~ arm + x", data, groups="cluster", missing="drop").fit(
        method=METHOD
    ),
    "glmm": lambda data: depdata.glmm("event ~ arm + x", data, "cluster"),
    "marginal": lambda data: depdata.marginal("y ~ arm + x", data, "cluster"),
}


@pytest.mark.filterwarnings("ignore:Dropped")
@pytest.mark.parametrize("repeats", [False, True], ids=["unique index", "repeated index"])
@pytest.mark.parametrize("model", FITTERS)
def test_groups_follow_the_rows_that_a_fit_kept(model, repeats):
    data = draw(1, clusters=20).sample(frac=1, random_state=1)
    data.loc[[0, 7, 20], "x"] = np.nan
    data = data.set_axis(np.arange(len(data)) % 10) if repeats else data
    clean = data.dropna().reset_index()
    expected = depdata.robust(FITTERS[model](clean), clean["region"]).to_numpy()
    fit, column, kept = FITTERS[model](data), data["region"], data.dropna()["region"]
    ways = ["region", column, column.to_numpy(), column.astype(str).tolist(), kept, kept.to_numpy()]
    for groups in ways if repeats else [*ways, column.sort_index()]:
        # These two forget which rows they dropped. The index can often tell, and nothing else.
        is_whole = isinstance(groups, str) or len(groups) == len(data)
        by_index = isinstance(groups, pd.Series) and not repeats
        if is_whole and ((model == "mixed" and not by_index) or (model == "gee" and repeats)):
            with pytest.raises(ValueError, match="Drop incomplete rows|Give the labels"):
                depdata.robust(fit, groups)
        else:
            assert depdata.robust(fit, groups).to_numpy() == approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    ("model", "groups", "message"),
    [
        ("ols", None, "no clusters of its own"),
        ("ols", "clustre", 'Did you mean "cluster"'),
        ("ols", ["region", "cluster"], "give the largest"),
        ("ols", np.zeros(len(DATA)), "one cluster"),
        ("ols", DATA["cluster"].where(DATA["x"] > 0), "is missing in"),
        ("ols", DATA["cluster"].set_axis(DATA.index + 5), "different indexes"),
        ("mixed", DATA["time"], "must lie inside"),
    ],
)
def test_wrong_groups_are_refused(model, groups, message):
    with pytest.raises(ValueError, match=message):
        depdata.robust(FITTERS[model](DATA), groups)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("arm", [0, 1])
def test_an_arm_with_no_events_gives_no_p_value(arm):
    data = DATA.assign(event=DATA["event"] * (DATA["arm"] == arm))
    with pytest.raises(ValueError, match="Separation"):
        depdata.robust(FITTERS["glm"](data), "cluster")


def test_a_joint_test_of_one_coefficient_is_its_t_test():
    fit = smf.ols("y ~ arm * x + C(weight)", DATA).fit()
    row = depdata.robust(fit, "cluster").loc["arm:x"]
    expected = [row["t"] ** 2, 1, row["df"], row["p"]]
    assert depdata.joint_test(fit, "x:arm", "cluster").tolist() == approx(expected)
    assert depdata.joint_test(fit, "C(weight)", "cluster")["df_num"] == 3
    with pytest.raises(ValueError, match='no term "age"'):
        depdata.joint_test(fit, "age", "cluster")


def test_equal_clusters_give_the_t_test_on_their_means():
    data = pd.DataFrame({"cluster": np.arange(80) // 10, "arm": np.arange(80) // 40})
    data["y"] = np.random.default_rng(0).normal(data["cluster"] % 3)
    exact = smf.ols("y ~ arm", data.groupby("cluster").mean()).fit().conf_int().loc["arm"]
    for calibrate in (False, True):
        table = depdata.robust(smf.ols("y ~ arm", data).fit(), "cluster", calibrate=calibrate)
        assert depdata.intervals(table).loc["arm", ["low", "high"]].tolist() == approx(list(exact))


def test_large_clusters_need_no_matrix_of_their_size_squared():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"cluster": np.arange(60_000) % 6, "x": rng.normal(size=60_000)})
    fit = smf.ols("y ~ x", data.assign(y=rng.normal(data["cluster"]))).fit()
    tracemalloc.start()
    depdata.robust(fit, "cluster", calibrate=True)
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert most < 20e6  # one cluster's square would be 800 MB


def test_allowing_for_drop_out_changes_nothing_if_nobody_left():
    data = depdata.load_visits().dropna()
    data = data[data.groupby("id")["visit"].transform("size") == 4]
    fit = depdata.marginal(
        "sbp_mmhg ~ arm * C(visit)", data, "id", "gaussian", "unstructured", "visit"
    )
    pd.testing.assert_frame_equal(depdata.robust(fit, drop_out=True), depdata.robust(fit))
    with pytest.raises(ValueError, match="needs a fit that allows for drop-out"):
        depdata.robust(FITTERS["ols"](DATA), "cluster", drop_out=True)


def test_a_glmm_survives_pickling():
    centre = 0.5  # noqa: F841  (the formula uses it)
    formula = "cases ~ standardize(x) + np.abs(x - centre) + C(arm)"
    fit = depdata.glmm(formula, DATA, "cluster", "negative_binomial", exposure="weight")
    again = pickle.loads(pickle.dumps(fit))
    assert again.summary() == fit.summary()
    assert again.predict(DATA.head(5)).equals(fit.predict(DATA.head(5)))
    assert depdata.robust(again, "region").equals(depdata.robust(fit, "region"))


def test_counts_with_no_extra_variance_give_the_poisson_fit():
    fits = [
        depdata.glmm("weight ~ x", DATA, "cluster", f) for f in ("poisson", "negative_binomial")
    ]
    assert fits[1].alpha == 0
    assert fits[1].params.equals(fits[0].params)


def test_person_time_scales_a_prediction():
    fit = depdata.glmm("cases ~ x", DATA, "cluster", "poisson", exposure="weight")
    one, three = fit.predict({"x": [0, 0], "weight": [1, 3]})
    assert [one, three] == approx(np.exp(fit.params["Intercept"]) * np.array([1, 3]))


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("event ~ x", {"exposure": "weight"}, 'needs family="poisson"'),
        ("cases ~ x", {"trials": "weight", "family": "poisson"}, 'needs family="binomial"'),
        ("cases ~ x", {"exposure": "time", "family": "poisson"}, "above 0, but it holds 0"),
        ("I(cases + 1) ~ x", {"trials": "weight"}, "must count everybody"),
        ("event ~ x + (x | cluster)", {}, "Bambi"),
        ("event ~ x", {"groups": ["cluster", "time"]}, "crossed effects, use Bambi"),
    ],
)
def test_glmm_says_what_it_cannot_fit(formula, options, message):
    with pytest.raises(ValueError, match=message):
        depdata.glmm(formula, DATA, **{"groups": "cluster"} | options)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "fit",
    [
        lambda d: smf.poisson("referred ~ age", d).fit_constrained("age = 0.02", disp=0),
        lambda d: smf.glm("sbp ~ age", d).fit_constrained("age = 0.4"),
        lambda d: smf.gee(
            "sbp ~ age", "clinic_id", d, constraint=(np.eye(2)[1:], np.ones(1))
        ).fit(),
        lambda d: smf.ols("sbp ~ age", d).fit_regularized(alpha=1),
        lambda d: smf.ols("sbp ~ age", d).fit_regularized(alpha=1, refit=True),
        lambda d: smf.logit("referred ~ age", d).fit_regularized(alpha=5, disp=0),
    ],
)
def test_constrained_and_penalised_fits_are_refused(fit):
    fitted = fit(depdata.load_clinics())
    for function in depdata.odds_ratios, lambda fit: depdata.robust(fit, "clinic_id"):
        with pytest.raises(ValueError, match="Constrained and penalised"):
            function(fitted)


@pytest.mark.filterwarnings("ignore")
def test_a_penalised_mixed_model_is_refused():
    clinics = depdata.load_clinics().head(200)
    arrays = clinics["sbp"], sm.add_constant(clinics["age"]), clinics["clinic_id"]
    fit = sm.MixedLM(*(each.to_numpy() for each in arrays)).fit_regularized(alpha=1)
    with pytest.raises(ValueError, match="Constrained and penalised"):
        depdata.satterthwaite(fit)


def test_a_prediction_is_never_centred_on_the_new_rows():
    clinics, new = depdata.load_clinics(), pd.DataFrame({"age": [70]})
    clinics = clinics.sort_values("age")  # so that the first rows are alike, as in long data
    terms = [
        "age",
        "center(age)",
        "I(age - age.mean())",
        "I(age > age.median())",
        "pd.qcut(age, 3)",
    ]
    plain, centred, *by_hand = (
        depdata.glmm(f"referred ~ {age}", clinics, "clinic_id") for age in terms
    )
    assert centred.predict(new).item() == approx(plain.predict(new).item(), rel=1e-4)
    for fit in by_hand:
        with pytest.raises(ValueError, match="depends on all the rows together"):
            fit.predict(new)


def test_a_known_cluster_under_another_type_is_not_taken_for_a_new_one():
    clinics = depdata.load_clinics().assign(clinic_id=lambda d: d["clinic_id"].factorize()[0])
    fit = depdata.glmm("referred ~ age", clinics, "clinic_id")
    with pytest.raises(ValueError, match="numbers in one table and text in the other"):
        fit.predict(clinics.astype({"clinic_id": str}), cluster_effects=True)


@pytest.mark.parametrize("change", [0, 2])
def test_rounding_error_is_not_tested_when_everyone_changes_alike(change):
    person, visit = np.indices((50, 3)).reshape(2, -1)
    y = np.random.default_rng(0).normal(130, 10, 50)[person] + change * (visit == 2)
    fit = smf.ols("y ~ C(visit)", pd.DataFrame({"id": person, "visit": visit, "y": y})).fit()
    table = depdata.robust(fit, "id")
    assert table.loc["C(visit)[T.1]", ["estimate", "se", "t", "p"]].tolist() == [0, 0, 0, 1]
    p = 0 if change else 1
    assert table.loc["C(visit)[T.2]", ["estimate", "p"]].tolist() == approx([change, p])
    assert depdata.joint_test(fit, "C(visit)", "id")["p"] == approx(p)
