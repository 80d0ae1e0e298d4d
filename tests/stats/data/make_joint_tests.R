# Stores clubSandwich's joint tests (CR2, HTZ) on simulated.csv, in joint_tests.csv.
# Run in this folder: Rscript make_joint_tests.R
suppressMessages({library(clubSandwich); library(lme4)})
sets <- split(read.csv("simulated.csv"), ~name)
tight <- glm.control(epsilon = 1e-12)

joint <- function(name, model, fit, terms = c("x", "arm")) {
  covariance <- vcovCR(fit, cluster = factor(sets[[name]]$cluster), type = "CR2")
  test <- Wald_test(fit, constrain_zero(terms), covariance, test = "HTZ")
  data.frame(name, model, terms = paste(terms, collapse = " "),
             F = test$Fstat, df_denom = test$df_denom, p = test$p_val)
}
write.csv(row.names = FALSE, quote = FALSE, file = "joint_tests.csv", rbind(
  joint("intercepts", "ols", lm(y ~ x + arm + time, sets$intercepts)),
  joint("slopes", "ols", lm(y ~ x + arm + time, sets$slopes), c("x", "arm", "time")),
  joint("slopes", "fixed", lm(y ~ x + time + factor(cluster), sets$slopes), c("x", "time")),
  joint("binary", "binomial", glm(y ~ x + arm, binomial, sets$binary, control = tight)),
  joint("binary_pairs", "binomial", glm(y ~ x + arm, binomial, sets$binary_pairs, control = tight)),
  joint("counts", "poisson", glm(y ~ x + arm, poisson, sets$counts, control = tight)),
  joint("intercepts", "intercept", lmer(y ~ x + arm + time + (1 | cluster), sets$intercepts)),
  joint("slopes", "slope", lmer(y ~ x + arm + time + (time | cluster), sets$slopes))
))
