"""Section 3: from log-odds to odds ratios, risks and the latent ICC."""

from math import exp, pi

from numpy.random import RandomState
from scipy.special import expit

from .problem import NumberProblem, number_between, working

LATENT_VARIANCE = pi**2 / 3


def odds_ratio_limit(rng: RandomState) -> NumberProblem:
    """Find a confidence limit in log-odds, and then as an odds ratio."""
    beta, se = number_between(rng, 0.3, 1.2, 2), number_between(rng, 0.12, 0.4, 2)
    limit = beta - 1.96 * se
    return NumberProblem(
        f"A GEE for referral gives smoking a coefficient of {beta:.2f} in log-odds, with a "
        f"sandwich standard error of {se:.2f}. What is the lower 95% confidence limit of the "
        "odds ratio? Use 1.96 standard errors.",
        answer=exp(limit),
        decimals=2,
        slips={
            "That limit is still in log-odds. Take its exponential.": limit,
            "The standard error is in log-odds. Find the limit there, and take the exponential "
            "last.": exp(beta) - 1.96 * se,
            "That is the odds ratio itself. Now find its lower limit.": exp(beta),
            "That is the upper limit.": exp(beta + 1.96 * se),
            "You went down by one standard error. Go down by 1.96 of them.": exp(beta - se),
        },
        steps=[
            "Find the lower limit in log-odds."
            + working(rf"{beta:.2f} - 1.96 \times {se:.2f} = {limit:.4f}"),
            "Take the exponential." + working(f"e^{{{limit:.4f}}} = {exp(limit):.2f}"),
        ],
    )


def risk_in_a_clinic(rng: RandomState) -> NumberProblem:
    """Turn a GLMM's log-odds into a probability at a high-referring clinic."""
    intercept, beta = number_between(rng, -2.2, -0.6, 2), number_between(rng, 0.3, 0.9, 2)
    variance = number_between(rng, 0.15, 0.7, 2)
    sd = variance**0.5
    log_odds = intercept + beta + sd
    return NumberProblem(
        f"A logistic GLMM for referral has an intercept of ${intercept:.2f}$, a coefficient of "
        f"{beta:.2f} for smoking, and a clinic variance of {variance:.2f}. What is a smoker's "
        "probability of referral at a clinic one standard deviation above the typical one?",
        answer=expit(log_odds),
        decimals=2,
        is_proportion=True,
        slips={
            "Those are the odds. The probability is odds ÷ (1 + odds).": exp(log_odds),
            "Those are the log-odds. Turn them into a probability.": log_odds,
            "You added the variance. Add its square root.": expit(intercept + beta + variance),
            "That is for a typical clinic. Add this clinic's effect.": expit(intercept + beta),
            "That is the probability of *not* being referred.": expit(-log_odds),
        },
        steps=[
            "The clinic's effect is one standard deviation."
            + working(rf"\sqrt{{\between{{{variance:.2f}}}}} = {sd:.3f}"),
            "Add up the log-odds."
            + working(f"{intercept:.2f} + {beta:.2f} + {sd:.3f} = {log_odds:.3f}"),
            "Turn them into a probability."
            + working(rf"\frac{{1}}{{1 + e^{{{-log_odds:.3f}}}}} = {expit(log_odds):.2f}"),
        ],
    )


def icc_on_the_latent_scale(rng: RandomState) -> NumberProblem:
    """Find a logistic GLMM's ICC from a reported standard deviation."""
    sd = number_between(rng, 0.4, 1.8, 2)
    variance = sd**2
    icc = variance / (variance + LATENT_VARIANCE)
    return NumberProblem(
        "A paper fits a logistic GLMM for vaccination, with a random intercept for each village. "
        f"It reports a standard deviation of {sd:.2f} between villages. "
        "What is the ICC on the latent scale?",
        answer=icc,
        decimals=3,
        is_proportion=True,
        slips={
            "The paper gives a standard deviation. Square it first.": sd / (sd + LATENT_VARIANCE),
            "Divide by the total, which includes the variance between villages.": (
                variance / LATENT_VARIANCE
            ),
            r"The variance within clusters is $\pi^2/3$ on this scale, and not 1.": (
                variance / (variance + 1)
            ),
            "That is the proportion *within* villages. The ICC is the rest.": 1 - icc,
        },
        steps=[
            "Square the standard deviation." + working(rf"{sd:.2f}^2 = \between{{{variance:.4f}}}"),
            r"On the latent scale, the variance within clusters is $\pi^2/3$."
            + working(
                rf"\frac{{\between{{{variance:.4f}}}}}"
                rf"{{\between{{{variance:.4f}}} + \within{{{LATENT_VARIANCE:.2f}}}}} = {icc:.3f}"
            ),
        ],
    )


def averaged_odds_ratio(rng: RandomState) -> NumberProblem:
    """Average two clinics' risks, and see the odds ratio attenuate."""
    ratio = int(rng.choice([2, 3, 4, 5, 6]))
    before = [int(rng.choice([5, 10, 15, 20])) / 100, int(rng.choice([50, 60, 70, 80])) / 100]
    after = [round(ratio * risk / (1 - risk + ratio * risk), 3) for risk in before]
    unexposed, exposed = sum(before) / 2, sum(after) / 2
    answer = _odds(exposed) / _odds(unexposed)
    return NumberProblem(
        f"Two clinics are the same size, and have the same proportion of smokers. Non-smokers' "
        f"risk of referral is {before[0]:.2f} at one and {before[1]:.2f} at the other. Smokers' "
        f"risks are {after[0]:.3f} and {after[1]:.3f}, so the odds ratio is {ratio} in each "
        "clinic. What is the population-averaged odds ratio?",
        answer=answer,
        decimals=2,
        slips={
            "That is the cluster-specific odds ratio. Average the *risks* over the clinics, "
            "and only then take odds.": ratio,
            "That is the risk ratio. Turn each average risk into odds.": exposed / unexposed,
            "That is upside down. Put the smokers' odds on top.": 1 / answer,
        },
        steps=[
            "Average each group's risk over the two clinics."
            + working(
                rf"({before[0]:.2f} + {before[1]:.2f}) \div 2 = {unexposed:.4f}",
                rf"({after[0]:.3f} + {after[1]:.3f}) \div 2 = {exposed:.4f}",
            ),
            "Turn each average into odds."
            + working(
                rf"{unexposed:.4f} \div {1 - unexposed:.4f} = {_odds(unexposed):.4f}",
                rf"{exposed:.4f} \div {1 - exposed:.4f} = {_odds(exposed):.4f}",
            ),
            f"Divide. The result lies nearer to 1 than {ratio} does, which is attenuation."
            + working(rf"{_odds(exposed):.4f} \div {_odds(unexposed):.4f} = {answer:.2f}"),
        ],
    )


def _odds(risk: float) -> float:
    return risk / (1 - risk)
