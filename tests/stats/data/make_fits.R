# Simulates simulated.csv and stores lme4's and lmerTest's fits to it in fits.json.
# Run in this folder: Rscript make_fits.R
suppressMessages({library(lmerTest); library(jsonlite)})
set.seed(5)

# A data set has a person-level x, a cluster-level arm and a visit time.
draw <- function(name, sizes, outcome, sd, base = 0, slope_sd = 0) {
  cluster <- rep(seq_along(sizes), sizes)
  x <- round(rnorm(length(cluster)), 2)
  arm <- cluster %% 2
  time <- sequence(sizes) - 1
  eta <- base + 0.5 * x + 0.4 * arm + rnorm(length(sizes), sd = sd)[cluster] +
    time * rnorm(length(sizes), sd = slope_sd)[cluster]
  data.frame(name, cluster, x, arm, time, y = outcome(eta))
}
binary <- function(eta) rbinom(length(eta), 1, plogis(eta))
count <- function(eta) rpois(length(eta), exp(eta))
normal <- function(eta) round(rnorm(length(eta), eta), 2)
# Draws until lme4 finds a singular fit.
on_boundary <- function(make, fit) repeat { d <- make(); if (isSingular(fit(d))) return(d) }

tight <- list(rhobeg = 0.05, rhoend = 1e-9, maxfun = 1e5)
fit_glmm <- function(d, family, nagq = 1) suppressMessages(glmer(
  y ~ x + arm + (1 | cluster), d, family, nAGQ = nagq,
  control = glmerControl("bobyqa", optCtrl = tight, tolPwrss = 1e-12, calc.derivs = TRUE)))
fit_lmm <- function(d, effects = "1", reml = TRUE) suppressMessages(lmer(
  as.formula(sprintf("y ~ x + arm + time + (%s | cluster)", effects)), d, REML = reml,
  control = lmerControl("bobyqa", optCtrl = tight)))

common <- function(d, fit, ...) {
  table <- unname(coef(summary(fit)))
  list(name = d$name[1], params = table[, 1], bse = table[, 2], singular = isSingular(fit),
       group_var = VarCorr(fit)[[1]][1, 1], ...)
}
glmm_case <- function(d, family, nagq) {
  fit <- fit_glmm(d, family, nagq)
  # With more than one node, lme4 measures the log-likelihood from the saturated model.
  saturated <- if (nagq > 1 && family == "poisson") sum(dpois(d$y, d$y, log = TRUE)) else 0
  common(d, fit, family = family, nagq = nagq, llf = c(logLik(fit)) + saturated,
         effects = head(ranef(fit)[[1]][, 1]), fitted = head(unname(fitted(fit))))
}
lmm_case <- function(d, effects, reml) {
  fit <- fit_lmm(d, effects, reml)
  table <- unname(coef(summary(fit)))
  common(d, fit, effects = effects, reml = reml, df = table[, 3], p = table[, 5],
         scale = sigma(fit)^2)
}

uneven <- function(clusters, most) sample(most, clusters, replace = TRUE)
sets <- list(
  binomial = list(
    draw("binary", uneven(20, 20), binary, 0.9, -0.5),
    draw("binary_pairs", uneven(90, 2), binary, 1.5),
    draw("binary_large_variance", uneven(40, 8), binary, 4),
    on_boundary(function() draw("binary_boundary", uneven(10, 20), binary, 0),
                function(d) fit_glmm(d, "binomial"))),
  poisson = list(
    draw("counts", uneven(25, 8), count, 0.8),
    draw("large_counts", uneven(12, 6), count, 0.5, 6),
    draw("counts_in_singletons", rep(1, 60), count, 0.7, 1)),
  "1" = list(
    draw("intercepts", uneven(8, 15), normal, 0.8),
    draw("intercepts_large_variance", uneven(10, 8), normal, 30),
    on_boundary(function() draw("intercepts_boundary", uneven(8, 10), normal, 0), fit_lmm)),
  time = list(
    draw("slopes", uneven(25, 8), normal, 1.5, slope_sd = 0.6),
    on_boundary(function() draw("slopes_boundary", uneven(12, 8), normal, 2),
                function(d) fit_lmm(d, "time"))))

cases <- list(version = format(packageVersion("lme4")))
for (kind in names(sets)) for (d in sets[[kind]]) {
  if (kind %in% c("binomial", "poisson")) {
    cases$glmm <- c(cases$glmm, lapply(c(1, 4, 25), function(k) glmm_case(d, kind, k)))
  } else {
    cases$lmm <- c(cases$lmm, lapply(c(TRUE, FALSE), function(reml) lmm_case(d, kind, reml)))
  }
}
write.csv(do.call(rbind, unlist(sets, recursive = FALSE)), "simulated.csv",
          row.names = FALSE, quote = FALSE)
writeLines(toJSON(cases, auto_unbox = TRUE, digits = I(9), pretty = TRUE), "fits.json")
