"""Section 2: shrinkage, the spread of clusters and prediction."""

from math import sqrt

from numpy.random import RandomState

from .problem import NumberProblem, number_between, working


def shrunken_mean(rng: RandomState) -> NumberProblem:
    """Pull one clinic's mean towards the overall mean."""
    between, within, size = rng.randint(8, 31), rng.randint(60, 141), rng.randint(3, 16)
    overall = rng.randint(120, 136)
    distance = int(rng.choice([-1, 1]) * rng.randint(6, 15))
    raw, noise = overall + distance, within / size
    weight = between / (between + noise)
    answer = overall + weight * distance
    return NumberProblem(
        f"Mean blood pressure over all clinics is {overall} mmHg. The variance is {between} "
        f"between clinics and {within} within them. One clinic's {size} patients have a mean of "
        f"{raw} mmHg. What is that clinic's shrunken mean?",
        answer=answer,
        decimals=1,
        unit="mmHg",
        slips={
            "You used the ICC as the weight. First divide the variance within clinics by the "
            "number of patients.": overall + distance * between / (between + within),
            "Your weights are the wrong way round. The weight is the part of the difference "
            "that the clinic *keeps*.": overall + (1 - weight) * distance,
            "That is the clinic's effect. Add it to the overall mean.": weight * distance,
            "You shrank the mean towards zero. Shrink its difference from the overall mean.": (
                weight * raw
            ),
            "That is the raw mean. With so few patients, part of its difference is luck.": raw,
        },
        steps=[
            f"Find the chance variance of a mean of {size} patients."
            + working(rf"\within{{{within}}} \div {size} = {noise:.2f}"),
            "The weight is the real variance as a proportion of real and chance together."
            + working(
                rf"\frac{{\between{{{between}}}}}{{\between{{{between}}} + {noise:.2f}}}"
                f" = {weight:.3f}"
            ),
            "The clinic keeps that proportion of its difference from the overall mean."
            + working(rf"{overall} + {weight:.3f} \times ({raw} - {overall})", f"= {answer:.1f}"),
        ],
    )


def range_of_clinics(rng: RandomState) -> NumberProblem:
    """Turn a model's printed variance into a 95% range of clinic means."""
    between, within = number_between(rng, 6, 40, 1), number_between(rng, 60, 130, 1)
    mean, sd = number_between(rng, 118, 138, 1), sqrt(between)
    return NumberProblem(
        "The summary of a mixed model for blood pressure, with no predictors, shows `Intercept` "
        f"{mean:.1f}, `Scale` {within:.1f} and `clinic_id Var` {between:.1f}. About 95% of "
        "clinics have true means within 1.96 standard deviations of the intercept. "
        "What is the upper end of that range?",
        answer=mean + 1.96 * sd,
        decimals=1,
        unit="mmHg",
        slips={
            "The summary prints a variance. Take its square root first.": mean + 1.96 * between,
            "`Scale` is the variance of patients within a clinic. Use the one between clinics.": (
                mean + 1.96 * sqrt(within)
            ),
            "That range is for single patients. For clinics, leave out `Scale`.": (
                mean + 1.96 * sqrt(between + within)
            ),
            "That is the lower end.": mean - 1.96 * sd,
            "That is the distance from the intercept. Add the intercept.": 1.96 * sd,
        },
        steps=[
            "`clinic_id Var` is the variance between clinics. Take its square root."
            + working(rf"\sqrt{{\between{{{between:.1f}}}}} = {sd:.3f}"),
            "Go 1.96 standard deviations up from the intercept."
            + working(rf"{mean:.1f} + 1.96 \times {sd:.3f} = {mean + 1.96 * sd:.1f}"),
        ],
    )


def prediction_in_a_clinic(rng: RandomState) -> NumberProblem:
    """Add a known clinic's effect to the fixed effects."""
    intercept, slope = number_between(rng, 98, 110, 1), number_between(rng, 0.3, 0.6, 2)
    smoker, age = number_between(rng, 3, 7, 1), rng.randint(35, 76)
    effect = int(rng.choice([-1, 1])) * number_between(rng, 1.5, 8, 1)
    typical = intercept + slope * age + smoker
    return NumberProblem(
        f"A mixed model for blood pressure has an intercept of {intercept:.1f} mmHg. Each year of "
        f"age adds {slope:.2f}, and smoking adds {smoker:.1f}. What does it predict for a smoker "
        f"aged {age}, at a clinic whose estimated effect is ${effect:+.1f}$?",
        answer=typical + effect,
        decimals=1,
        unit="mmHg",
        slips={
            "That is for a typical clinic. This clinic is known, so add its effect.": typical,
            "Check the sign of the clinic's effect.": typical - effect,
            "This patient smokes, so add that coefficient too.": typical + effect - smoker,
            "Multiply the age coefficient by the age.": intercept + slope + smoker + effect,
        },
        steps=[
            "The fixed effects give the prediction for a typical clinic."
            + working(
                rf"{intercept:.1f} + {slope:.2f} \times {age} + {smoker:.1f}", f"= {typical:.2f}"
            ),
            "Add this clinic's effect."
            + working(f"{typical:.2f} + {effect:.1f} = {typical + effect:.2f}"),
        ],
    )
