# Answers that the solution files do not list, so no draw is screened against them. They show
# whether marking is fair beyond the known routes. The format is that of a marking cell.

mean_cluster_size:
  right:
    - {note: value_counts, body: 'return clinics["clinic_id"].value_counts().mean()'}
    - {note: one row a clinic, body: 'return clinics.drop_duplicates("clinic_id")[["clinic_size"]].mean()'}
    - {note: float32, body: 'return np.float32(len(clinics) / clinics.clinic_id.nunique())'}
  wrong:
    - {note: every size, body: 'return clinics.groupby("clinic_id").size()'}

sbp_icc:
  right:
    - &shuffled
      note: shuffled rows
      swap: {"model = ": "clinics = clinics.sample(frac=1, random_state=1); model = "}
    - &shuffled_bare
      note: shuffled rows and a bare fit
      swap:
        "model = ": "clinics = clinics.sample(frac=1, random_state=2); model = "
        method=["bfgs", "powell"]: ""
    - &nelder_mead {note: Nelder-Mead, swap: {'["bfgs", "powell"]': '"nm"'}}
    - &one_by_one {note: a one-by-one DataFrame, swap: {".iloc[0, 0]": ""}}
    - &our_icc
      note: depdata.icc on a bare fit
      swap: {between / (between + within): depdata.icc(fit), 'method=["bfgs", "powell"]': ""}
    - &standardised_bare
      note: a standardised outcome and a bare fit
      swap: {sbp ~: standardize(sbp) ~, 'method=["bfgs", "powell"]': ""}
    - note: arrays, with numbered clinics
      body: |
        codes = pd.factorize(clinics["clinic_id"])[0]
        fit = sm.MixedLM(clinics["sbp"].to_numpy(), np.ones(len(clinics)), codes).fit()
        return fit.cov_re / (fit.cov_re + fit.scale)
    - note: the variance ratio from params, used rightly
      swap: {between / (between + within): "fit.params.iloc[-1] / (1 + fit.params.iloc[-1])"}
    - note: prints, warns and empties its input
      swap:
        within = fit.scale: |-
          within = fit.scale
          print(fit.summary())
          np.log(np.zeros(1))
          clinics.drop(clinics.index, inplace=True)
  wrong:
    - {note: bmi, swap: {sbp ~: bmi ~}}
    - {note: NaN, body: return np.nan}
    - note: equal to everything
      body: |
        class Anything(float):
            __eq__ = __le__ = __lt__ = lambda self, other: True
            __sub__ = __rsub__ = lambda self, other: 0.0
        return Anything()

design_effect:
  right:
    - {note: depdata's, body: 'return depdata.design_effect(icc, mean_size)'}
    - {note: multiplied out, body: return 1 - icc + icc * mean_size}
  wrong:
    - {note: the lesson's size, swap: {mean_size: "32.2"}}
    - {note: the lesson's ICC, swap: {icc: "0.1748"}}
    - {note: plus one, swap: {"- 1": "+ 1"}}

effective_sample_size:
  right:
    - {note: depdata's, body: 'return depdata.effective_sample_size(n, deff)'}
    - {note: a whole number, body: return round(n / deff)}
  wrong:
    - {note: the lesson's n, body: return 966 / deff}
    - {note: one off, body: return n / (deff - 1)}

urban_standard_errors:
  right:
    - {note: a tuple, swap: {'{"naive": ': "(", '"mixed": ': "", "[term]}": "[term])"}}
    - *shuffled
    - *shuffled_bare
    - &powell {note: Powell alone, swap: {'["bfgs", "powell"]': '"powell"'}}
    - note: urban as the reference
      swap:
        sbp ~ clinic_urban: sbp ~ C(clinic_urban, Treatment('urban'))
        clinic_urban[T.urban]: C(clinic_urban, Treatment('urban'))[T.rural]
    - note: a Series with other capitals and an extra key
      swap: {'{"naive"': 'pd.Series({"n": 3, "Naive"', "mixed.bse[term]}": "mixed.bse[term]})"}
  wrong:
    - {note: a set, swap: {'"naive": ': "", '"mixed": ': ""}}
    - {note: a tuple in the wrong order, body: 'return smf.mixedlm("sbp ~ clinic_urban", clinics, groups="clinic_id").fit().bse.iloc[1], smf.ols("sbp ~ clinic_urban", clinics).fit().bse.iloc[1]'}
    - {note: p-values, swap: {.bse: .pvalues}}
    - {note: adjusted for age, swap: {"~ clinic_urban": "~ clinic_urban + age"}}
    - {note: HC3 for the naive, swap: {".fit()": '.fit(cov_type="HC3")', mixed.bse: naive.bse}}
    - note: naive times the root of the design effect
      swap: {"mixed.bse[term]": "naive.bse[term] * 6.45 ** 0.5"}

fixed_effects:
  right:
    - *shuffled
    - *shuffled_bare
    - *nelder_mead
    - note: centred age, another order and a bare fit
      swap:
        age + female + smoker + clinic_urban: clinic_urban + smoker + C(female) + center(age)
        params["age"]: params["center(age)"]
        params["female"]: params["C(female)[T.1]"]
        method=["bfgs", "powell"]: ""
    - note: arrays
      body: |
        x = np.column_stack([np.ones(len(clinics)), clinics.age, clinics.female,
                             clinics.smoker == "Yes", clinics.clinic_urban == "urban"])
        fit = sm.MixedLM(clinics.sbp.to_numpy(), x, clinics.clinic_id.to_numpy()).fit()
        return dict(zip(["intercept", "age", "female", "smoker", "urban"], fit.fe_params))
    - note: recodes its input and returns all of params
      body: |
        clinics["smoker"] = (clinics["smoker"] == "Yes").astype(int)
        clinics["urban"] = (clinics.pop("clinic_urban") == "urban").astype(int)
        formula = "sbp ~ age + female + smoker + urban"
        return smf.mixedlm(formula, clinics, groups=clinics["clinic_id"]).fit().params
  wrong:
    - {note: clinic size too, swap: {+ clinic_urban: + clinic_urban + clinic_size}}
    - {note: age per decade, swap: {'"age": ': '"age": 10 * '}}
    - &linear_gee
      note: linear GEE with independence
      swap: {'model.fit(method=["bfgs", "powell"])': 'smf.gee(formula, "clinic_id", clinics).fit()'}

urban_interval:
  right:
    - {note: a row of conf_int with no names, swap: {'{"low": low, "high": high}': "fit.conf_int().loc[term]"}}
    - *shuffled
    - *shuffled_bare
    - *powell
    - note: 1.96 by hand
      swap: {"fit.conf_int().loc[term]": "fit.params[term] + np.array([-1.96, 1.96]) * fit.bse[term]"}
    - note: a row of conf_int
      swap: {'{"low": low, "high": high}': 'fit.conf_int().set_axis(["low", "high"], axis=1).loc[[term]]'}
  wrong:
    - *linear_gee
    - {note: 99%, swap: {conf_int(): conf_int(0.01)}}

adjusted_icc:
  right: [*shuffled, *shuffled_bare, *nelder_mead, *one_by_one, *our_icc, *standardised_bare]
  wrong:
    - {note: the latent scale, swap: {fit.scale: np.pi**2 / 3}}

highest_clinics:
  right:
    - *shuffled_bare
    - {note: a set, swap: {list(: set(}}
    - {note: an Index, swap: {list(: (}}
    - {note: ascending, swap: {nlargest(3): sort_values().tail(3)}}
    - {note: a Series of effects, swap: {list(effects.nlargest(3).index): effects.nlargest(3)}}
    - {note: an array, swap: {list(: np.array(}}
  wrong:
    - {note: four, swap: {nlargest(3): nlargest(4)}}
    - {note: every clinic, swap: {.nlargest(3): ""}}
    - {note: the highest three times, swap: {nlargest(3).index): nlargest(1).index) * 3}}
    - {note: the effects themselves, swap: {.index: ""}}

urban_glm:
  right:
    - note: dummy columns, and a tuple
      body: |
        x = pd.get_dummies(clinics[["age", "smoker", "clinic_urban"]], drop_first=True, dtype=float)
        fit = sm.GLM(clinics["referred"], sm.add_constant(x), family=sm.families.Binomial()).fit()
        return np.exp(fit.params.iloc[-1]), fit.bse.iloc[-1]
    - &shuffled_fit
      note: shuffled rows
      swap: {"fit = ": "clinics = clinics.sample(frac=1, random_state=1); fit = "}
    - &centred {note: standardised age and another order, swap: {age + smoker: smoker + standardize(age)}}
    - &our_table
      note: a row of depdata.odds_ratios
      swap: {'{"odds_ratio": np.exp(fit.params[term]), "se": fit.bse[term]}': "depdata.odds_ratios(fit).loc[term]"}
    - &turned_round
      note: urban as the reference, turned round again
      swap:
        + clinic_urban: + C(clinic_urban, Treatment('urban'))
        clinic_urban[T.urban]: C(clinic_urban, Treatment('urban'))[T.rural]
        np.exp(: np.exp(-
  wrong:
    - {note: a True or False outcome, swap: {"fit = ": 'clinics["referred"] = clinics["referred"] == 1; fit = '}}
    - &delta {note: the odds ratio's own standard error, swap: {"fit.bse[term]": "fit.bse[term] * np.exp(fit.params[term])"}}
    - {note: probit, swap: {Binomial(): Binomial(sm.families.links.Probit())}}

urban_glmm:
  right:
    - *shuffled_fit
    - *centred
    - *our_table
    - *turned_round
    - {note: 4 points, swap: {groups=: "nagq=4, groups="}}
    - {note: 7 points, swap: {groups=: "nagq=7, groups="}}
    - {note: 25 points, swap: {groups=: "nagq=25, groups="}}
  wrong:
    - *delta
    - {note: Poisson, swap: {groups=: 'family="poisson", groups='}}

urban_gee:
  right:
    - *shuffled_fit
    - *centred
    - *our_table
    - *turned_round
    - note: arrays
      body: |
        x = np.column_stack([np.ones(len(clinics)), clinics.age, clinics.smoker == "Yes",
                             clinics.clinic_urban == "urban"])
        fit = sm.GEE(clinics.referred.to_numpy(), x, pd.factorize(clinics.clinic_id)[0],
                     family=sm.families.Binomial(), cov_struct=sm.cov_struct.Exchangeable()).fit()
        return {"Odds ratio": np.exp(fit.params[3:]), "SE": fit.bse[3], "fit": fit}
  wrong:
    - *delta
    - &misspelt {note: a misspelt cov_struct, swap: {cov_struct=: covstruct=}}
    - &poisson {note: Poisson, swap: {Binomial: Poisson}}

missed_visits:
  right:
    - note: wide format
      body: |
        wide = visits.pivot(index="id", columns="visit", values="sbp_mmhg")
        return pd.Series({"missing": wide.isna().sum().sum(), "complete_people": len(wide.dropna())})
    - {note: dropna, swap: {'visits["sbp_mmhg"].isna().sum()': len(visits) - len(visits.dropna())}}
  wrong:
    - {note: three or more, swap: {== 4: ">= 3"}}
    - {note: a share, swap: {isna().sum(): isna().mean()}}
    - {note: 800 rows, swap: {'visits["sbp_mmhg"].isna().sum()': 800 - len(visits.dropna())}}

sbp_interaction:
  right:
    - &shuffled_visits
      note: shuffled rows and a bare fit
      swap: {visits.dropna: "visits.sample(frac=1, random_state=1).dropna", 'method=["bfgs", "powell"]': ""}
    - &missing_drop {note: missing="drop", swap: {"measured, groups": 'visits, missing="drop", groups'}}
    - *powell
    - note: centred months, written out, with a bare fit
      swap:
        arm * visit: I(visit - 9) + arm + arm:I(visit - 9)
        ":visit": ":I(visit - 9)"
        method=["bfgs", "powell"]: ""
    - note: years, scaled back
      swap:
        "model = ": "measured = measured.assign(visit=measured.visit / 12); model = "
        "[term]": "[term] / 12"
  wrong:
    - {note: adjusted for adherence, swap: {arm * visit: arm * visit + adherent}}
    - &by_arm {note: grouped by arm, swap: {'"id"': '"arm"'}}
    - {note: the intervention arm's own slope, swap: {"fit.params[term]": 'fit.params[term] + fit.params["visit"]'}}
    - {note: month 18 as a category, swap: {arm * visit: arm * C(visit), ":visit": ":C(visit)[T.18]"}}

visit_icc:
  right: [*shuffled_visits, *missing_drop, *nelder_mead, *one_by_one, *our_icc]
  wrong:
    - *by_arm

extra_change:
  right:
    - {note: a NumPy value, body: 'return np.multiply(months, interaction)'}
  wrong:
    - {note: the lesson's interaction, swap: {interaction: "-0.149"}}
    - {note: exponentiated, body: return np.exp(interaction * months)}
    - {note: never a rise, swap: {interaction: "min(interaction, 0)"}}

shares_adherent:
  right:
    - note: a row of a pivot table
      body: return visits.pivot_table("adherent", index="visit", columns="arm").iloc[-1]
    - {note: a one-column DataFrame, swap: {'["adherent"].mean().to_dict()': '[["adherent"]].mean()'}}
  wrong:
    - {note: not adherent, swap: {.mean(): .mean().rsub(1)}}

adherence_interaction:
  right:
    - &shuffled_gee {note: shuffled rows, swap: {visits.dropna: "visits.sample(frac=1, random_state=1).dropna"}}
    - &undropped {note: statsmodels drops the missed visits, swap: {'.dropna(subset="adherent")': ', missing="drop"'}}
    - &centred_months {note: centred months, swap: {"fit = ": "visits['visit'] -= 9; fit = "}}
    - note: 1.96 by hand
      swap: {"fit.conf_int().loc[term]": "fit.params[term] + np.array([-1.96, 1.96]) * fit.bse[term]"}
  wrong:
    - {note: earlier answers carried forward, swap: {visits.dropna: 'visits.assign(adherent=visits.groupby("id")["adherent"].ffill()).dropna'}}
    - *misspelt
    - *poisson
    - *by_arm
    - {note: 90%, swap: {conf_int(): conf_int(0.1)}}
    - {note: the intervention arm's own slope, swap: {arm * visit: "arm + arm:visit", "[T.": "["}}

working_correlation:
  right:
    - *shuffled_gee
    - *undropped
    - *centred_months
    - note: from its own Exchangeable object
      swap:
        "fit = ": "structure = sm.cov_struct.Exchangeable(); fit = "
        =sm.cov_struct.Exchangeable(): =structure
        fit.cov_struct: structure
  wrong:
    - *misspelt
    - note: a GLMM's latent ICC
      body: return depdata.icc(depdata.glmm("adherent ~ arm * visit", visits.dropna(), groups="id"))

odds_ratio_over:
  right:
    - {note: on the log scale, body: return np.exp(months * np.log(odds_ratio))}
  wrong:
    - {note: upside down, body: return months**odds_ratio}
    - {note: the lesson's odds ratio, swap: {odds_ratio: "1.093"}}
    - {note: never a fall, swap: {odds_ratio: "max(odds_ratio, 1)"}}

wheeze_at_ten:
  right:
    - {note: the last visit, swap: {'ohio["age"] + 9 == 10': 'ohio["visit"] == 3'}}
    - {note: the Series as it comes, body: 'return ohio.query("age == 1").groupby("smoke").wheeze.mean()'}
  wrong:
    - {note: age 7, swap: {== 10: == 7}}
    - {note: odds, swap: {"risks[0]": "risks[0] / (1 - risks[0])"}}

ever_wheezed:
  right:
    - {note: distinct children, body: 'return ohio.query("wheeze == 1").child.nunique() / ohio.child.nunique()'}
  wrong:
    - {note: never, swap: {"return ": "return 1 - "}}

wheeze_risk_ratio:
  right:
    - note: depdata.analyse
      body: |
        result = depdata.analyse("wheeze ~ smoke", ohio, "child", kind="binary", time="age", measure="risk_ratio")
        return result.table.loc["smoke"]
    - note: independence GEE
      body: |
        fit = smf.gee("wheeze ~ smoke", "child", ohio, family=sm.families.Poisson()).fit()
        return np.exp([fit.params["smoke"], *fit.conf_int().loc["smoke"]])
    - note: exchangeable GEE with age as a category, and CR2
      body: |
        fit = smf.gee("wheeze ~ smoke + C(age)", "child", ohio, family=sm.families.Poisson(),
                      cov_struct=sm.cov_struct.Exchangeable()).fit()
        return depdata.intervals(depdata.robust(fit), ratios=True).loc["smoke"]
    - {note: log-binomial, swap: {Poisson(): Binomial(sm.families.links.Log()), ~ smoke: ~ smoke + age}}
    - note: log-binomial exchangeable GEE
      body: |
        fit = smf.gee("wheeze ~ smoke + age", "child", ohio, cov_struct=sm.cov_struct.Exchangeable(),
                      family=sm.families.Binomial(sm.families.links.Log())).fit()
        return np.exp([fit.params["smoke"], *fit.conf_int().loc["smoke"]])
    - note: unstructured GEE with age as a category
      body: |
        fit = smf.gee("wheeze ~ smoke + C(age)", "child", ohio, time=ohio.visit.to_numpy(),
                      family=sm.families.Poisson(), cov_struct=sm.cov_struct.Unstructured()).fit()
        return np.exp([fit.params["smoke"], *fit.conf_int().loc["smoke"]])
    - note: each child's count out of four, with the sandwich
      body: |
        fit = smf.poisson("wheeze ~ smoke", ohio.groupby("child").agg({"wheeze": "sum", "smoke": "max"})).fit(cov_type="HC0")
        return np.exp([fit.params["smoke"], *fit.conf_int().loc["smoke"]])
  wrong:
    - {note: age 10 alone, swap: {"model = ": 'ohio = ohio[ohio.age == 1]; model = '}}
    - {note: a 90% interval, swap: {conf_int(): conf_int(0.1)}}
    - note: naive log-binomial
      swap: {Poisson(): Binomial(sm.families.links.Log()), 'cov_type="cluster", cov_kwds={"groups": ohio["child"]}': ""}

wheeze_risk_difference:
  right:
    - note: depdata.analyse
      body: |
        result = depdata.analyse("wheeze ~ smoke", ohio, "child", kind="binary", time="age", measure="risk_difference")
        return result.table.loc["smoke"]
    - note: exchangeable GEE, adjusted for age
      body: |
        fit = smf.gee("wheeze ~ smoke + age", "child", ohio, cov_struct=sm.cov_struct.Exchangeable()).fit()
        return fit.params["smoke"], *fit.conf_int().loc["smoke"]
    - note: Welch's t test on the children
      body: |
        from scipy import stats
        no, yes = (rows.wheeze for _, rows in ohio.groupby("child").mean().groupby("smoke"))
        return yes.mean() - no.mean(), *stats.ttest_ind(yes, no, equal_var=False).confidence_interval()
    - note: standardised from a logistic model
      body: |
        fit = smf.logit("wheeze ~ smoke + age", ohio).fit(cov_type="cluster", cov_kwds={"groups": ohio.child})
        effects = fit.get_margeff(dummy=True)
        return effects.margeff[0], *effects.conf_int()[0]
    - note: the marginal effect in a logistic GEE
      body: |
        effects = smf.gee("wheeze ~ smoke", "child", ohio, family=sm.families.Binomial()).fit().get_margeff()
        return effects.margeff[0], *effects.conf_int()[0]
    - note: a random slope for age, for which a quicker route stands in
      body: |
        fit = smf.mixedlm("wheeze ~ smoke + age", ohio, groups="child", re_formula="~age").fit()
        return fit.params["smoke"], *fit.conf_int().loc["smoke"]
  wrong:
    - {note: robust but not clustered, swap: {'cov_type="cluster", cov_kwds={"groups": ohio["child"]}': cov_type="HC1"}}
    - {note: clustered on age, swap: {'ohio["child"]': 'ohio["visit"]'}}

own_odds_per_year:
  right:
    - note: depdata.analyse
      body: |
        result = depdata.analyse("wheeze ~ age", ohio, "child", kind="binary", time="age", question="cluster-specific")
        return result.table.estimate["age"]
    - {note: visit in place of age, swap: {age: visit, " + smoke": "", nagq=15: nagq=1}}
    - {note: seven points and no smoking, swap: {" + smoke": "", nagq=15: nagq=7}}
    - note: conditional logistic regression
      body: |
        from statsmodels.discrete.conditional_models import ConditionalLogit
        return np.exp(ConditionalLogit(ohio.wheeze, ohio[["age"]], groups=ohio.child).fit().params["age"])
  wrong:
    - note: GEE
      body: return np.exp(smf.gee("wheeze ~ age", "child", ohio, family=sm.families.Binomial()).fit().params["age"])
    - {note: a Poisson GLMM, swap: {nagq=15: family="poisson"}}

seizure_rates:
  right:
    - note: the mean of the rows' rates, which is the same for equal periods
      body: |
        rows = epilepsy[epilepsy.trt == "progabide"]
        return (rows.seizures / rows.weeks).groupby(rows.after).mean()
  wrong:
    - {note: per fortnight, swap: {'totals["seizures"]': '2 * totals["seizures"]'}}

progabide_effect:
  right:
    - note: depdata.analyse
      body: |
        result = depdata.analyse("seizures ~ trt * after", epilepsy, "subject", kind="count", time="after", follow_up="weeks")
        return result.table.iloc[-1]
    - {note: exchangeable, swap: {"family=": "cov_struct=sm.cov_struct.Exchangeable(), family="}}
    - {note: a negative binomial variance, swap: {Poisson(): NegativeBinomial(alpha=0.7)}}
    - note: a GLM with clustered errors and t
      body: |
        model = smf.glm("seizures ~ after * trt", epilepsy, family=sm.families.Poisson(), exposure=epilepsy.weeks)
        fit = model.fit(cov_type="cluster", cov_kwds={"groups": epilepsy.subject}, use_t=True)
        return np.exp([fit.params.iloc[-1], *fit.conf_int().iloc[-1]])
  wrong:
    - note: a Poisson GLMM with its own interval
      body: |
        fit = depdata.glmm("seizures ~ trt * after", epilepsy, "subject", "poisson", exposure="weeks")
        return np.exp([fit.params.iloc[-1], *fit.conf_int().iloc[-1]])
    - {note: clustered on the arm, swap: {'"subject"': '"trt"'}}

effect_without_highest:
  right:
    - {note: the patient's number typed in, swap: {'epilepsy.loc[extreme, "subject"]': "[49]"}}
    - note: by the earlier task
      body: |
        highest = epilepsy.query("after == 0").nlargest(1, "seizures").subject
        return progabide_effect(epilepsy[~epilepsy.subject.isin(highest)])["estimate"]
  wrong:
    - {note: a difference, swap: {'/ change["placebo"]': '- change["placebo"]'}}

infection_rates:
  right:
    - {note: a ratio of means, swap: {.sum(): .mean()}}
  wrong:
    - {note: per thousand, swap: {"100 *": "1000 *"}}

interferon_effect:
  right:
    - note: depdata.analyse
      body: |
        result = depdata.analyse("infections ~ treated", cgd, "patient", kind="count", time=None, follow_up="years")
        return result.table.loc["treated"]
    - note: GEE by patient
      body: |
        fit = smf.gee("infections ~ treated", "patient", cgd, family=sm.families.Poisson(), exposure=cgd.years).fit()
        return np.exp([fit.params["treated"], *fit.conf_int().loc["treated"]])
    - {note: clustered by patient, swap: {cov_type="HC0": 'cov_type="cluster", cov_kwds={"groups": cgd.patient}'}}
    - note: GEE by hospital with CR2
      body: |
        fit = smf.gee("infections ~ treated", "hospital", cgd, family=sm.families.Poisson(), exposure=cgd.years).fit()
        return depdata.intervals(depdata.robust(fit), ratios=True).loc["treated"]
    - note: negative binomial by Newton's method
      body: |
        model = smf.negativebinomial("infections ~ treated", cgd, exposure=cgd.years)
        fit = model.fit(model.fit().params, method="newton")
        return np.exp([fit.params["treated"], *fit.conf_int().loc["treated"]])
    - note: negative binomial GEE by hospital with CR2
      body: |
        fit = smf.gee("infections ~ treated", "hospital", cgd, family=sm.families.NegativeBinomial(alpha=1), exposure=cgd.years).fit()
        return depdata.intervals(depdata.robust(fit), ratios=True).loc["treated"]
    - note: GEE by hospital with Mancl and DeRouen's correction and t
      body: |
        from scipy import stats
        fit = smf.gee("infections ~ treated", "hospital", cgd, family=sm.families.Poisson(), exposure=cgd.years).fit(cov_type="bias_reduced")
        log_ratio = fit.params["treated"]
        return np.exp([log_ratio, *stats.t.interval(0.95, cgd.hospital.nunique() - 2, log_ratio, fit.bse["treated"])])
  wrong:
    - {note: t but no bias reduction, swap: {cov_type="HC0": 'cov_type="cluster", cov_kwds={"groups": cgd.hospital}, use_t=True'}}
    - {note: any infection, swap: {infections ~: np.sign(infections) ~}}
    - {note: a 90% interval, swap: {conf_int(): conf_int(0.1)}}

death_rate:
  right:
    - {note: groupby, swap: {'drop_duplicates("patient", keep="last")': 'groupby("patient").first()'}}
  wrong:
    - {note: the time of those who died, swap: {'patients["followed"]': 'patients.query("status == 2")["followed"]'}}

patient_flow:
  right:
    - note: sets
      body: |
        seen = set(pbc[(pbc.years > year - 0.25) & (pbc.years < year + 0.5)].patient)
        ended = set(pbc[(pbc.status != 0) & (pbc.followed <= year + 0.5)].patient) - seen
        return len(seen), len(ended), len(set(pbc.patient) - seen - ended)
  wrong:
    - {note: a window that ends early, swap: {"+ 0.5": "+ 0.25"}}
    - {note: status ignored, swap: {'(rest["status"] > 0) & ': ""}}
    - {note: transplants ignored, swap: {"> 0": "> 1"}}

one_year_effect:
  right:
    - {note: the change as the outcome, swap: {np.log(bilirubin): np.log(bilirubin / start)}}
    - {note: HC3, swap: {.fit(): .fit(cov_type="HC3")}}
    - {note: HC0, swap: {.fit(): .fit(cov_type="HC0")}}
    - {note: logs to base 10, swap: {np.log: np.log10, np.exp: "10 ** "}}
  wrong:
    - {note: the six-month visit, swap: {"0.75, 1.5": "0.25, 0.75"}}

missing_at_last_visit:
  right:
    - {note: idxmax, swap: {'sort_values("years").groupby("patient").tail(1)': 'loc[pbc.groupby("patient").years.idxmax()]'}}
  wrong:
    - {note: the first visit, swap: {tail: head}}
    - note: any visit
      body: return pbc.hepatomegaly.isna().groupby([pbc.status, pbc.patient]).any().groupby("status").mean()[[2, 0]].tolist()

bilirubin_course:
  right:
    - note: depdata.analyse
      body: |
        result = depdata.analyse("np.log(bilirubin) ~ years", pbc, "patient", kind="continuous", time="years")
        return np.exp(result.table.estimate).tolist()
    - {note: conjugate gradients, swap: {'["bfgs", "powell"]': '"cg"'}}
    - {note: maximum likelihood from a bare fit, swap: {'method=["bfgs", "powell"]': reml=False}}
    - {note: shuffled rows, swap: {"model = ": "pbc = pbc.sample(frac=1, random_state=1); model = "}}
  wrong:
    - {note: the first two years, swap: {", pbc,": ", pbc[pbc.years < 2],"}}

# Exam papers. Their columns differ, but the first is always the id, and the trial's last the outcome.

outcome_icc: &paper_icc
  right:
    - note: depdata.icc on a bare fit
      swap: {"fit.cov_re.iloc[0, 0] / (fit.cov_re.iloc[0, 0] + fit.scale)": depdata.icc(fit), 'method=["bfgs", "powell"]': ""}
    - {note: shuffled rows, swap: {"model = ": "survey = survey.sample(frac=1, random_state=1); model = "}}
  wrong:
    - {note: adjusted for the exposure alone, swap: {'~ 1"': '~ " + next(c for c in survey if survey.groupby(survey.columns[0])[c].nunique().max() == 1 and c != survey.columns[0])'}}

survey_design_effect: *paper_icc

exposure_odds_ratio:
  right:
    - {note: shuffled rows, swap: {"formula = ": "data = data.sample(frac=1, random_state=1); formula = "}}
    - note: logistic regression with a cluster-robust standard error, or seven quadrature points
      swap:
        "term = ": |-
          ids = data.iloc[:, 0]
          if hasattr(fit, "cov_struct"):
              fit = smf.logit(formula, data).fit(cov_type="cluster", cov_kwds={"groups": ids.factorize()[0]})
          else:
              fit = depdata.glmm(formula, data, groups=ids.name, nagq=7)
          term =
    - note: logistic regression with the bias-reduced sandwich, or the mixed model with it
      swap:
        "return ": |-
          if hasattr(fit, "cov_struct"):
              fit = smf.logit(formula, data).fit()
          return np.exp(fit.params[term]), depdata.robust(fit, data.columns[0]).loc[term, "se"]
          #
    - note: depdata.analyse, with the standard error read from its interval
      swap:
        "return ": |-
          question = "population-averaged" if hasattr(fit, "cov_struct") else "cluster-specific"
          row = depdata.analyse(formula, data, data.columns[0], kind="binary", time=None, question=question).table.loc[term]
          return row["estimate"], np.log(row["high"] / row["low"]) / 4.06
          #
  wrong:
    - {note: a robust standard error that ignores the clusters, swap: {"term = ": 'fit = smf.logit(formula, data).fit(cov_type="HC0"); term = '}}
    - {note: a risk ratio, swap: {"term = ": 'fit = smf.gee(formula, data.columns[0], data, family=sm.families.Poisson()).fit(); term = '}}

trial_interaction:
  right:
    - note: time in its own units, scaled afterwards
      swap: {"formula = ": 'data["step"] *= 12; formula = ', fit.params: 12 * fit.params, fit.bse: 12 * fit.bse}
    - {note: Satterthwaite's standard error, swap: {"fit.bse[term]": 'depdata.satterthwaite(fit).loc[term, "se"]'}}
    - note: least squares with the bias-reduced sandwich
      swap: {"return ": 'return depdata.robust(smf.ols(formula, data).fit(), data.columns[0]).loc[term, ["estimate", "se"]] # '}
    - note: depdata.analyse, with the standard error read from its interval
      swap:
        "return ": |-
          row = depdata.analyse(formula, data, data.columns[0], kind="continuous", time="step").table.loc[term]
          return row["estimate"], (row["high"] - row["low"]) / 3.98
          #
    - note: an exchangeable GEE with statsmodels' small-sample correction
      swap: {"term = ": 'fit = smf.gee(formula, data.columns[0], data, cov_struct=sm.cov_struct.Exchangeable()).fit(cov_type="bias_reduced"); term = '}
  wrong:
    - {note: missed visits filled with the mean, swap: {"data = trial.": "data = trial.fillna(trial.iloc[:, -1].mean())."}}
    - {note: the last visit left out, swap: {"formula = ": 'data = data[data["step"] < data["step"].max()]; formula = '}}
