"""Section 1: the ICC, the design effect and what follows from them."""

from math import sqrt

from numpy.random import RandomState

from .problem import NumberProblem, number_between, one_of, working

SURVEYS = [
    ("pupils", "schools", "a fitness score"),
    ("patients", "practices", "a quality-of-life score"),
    ("residents", "care homes", "a mobility score"),
    ("workers", "factories", "a stress score"),
]


def icc_from_variances(rng: RandomState) -> NumberProblem:
    """Divide the variance between clusters by the total."""
    people, clusters, outcome = one_of(rng, *SURVEYS)
    between, within = number_between(rng, 4, 40, 1), number_between(rng, 60, 140, 1)
    total = between + within
    return NumberProblem(
        f"A survey records {outcome} for {people} in many {clusters}. The variance is "
        f"{between:.1f} between {clusters} and {within:.1f} within them. What is the ICC?",
        answer=between / total,
        decimals=3,
        is_proportion=True,
        slips={
            "You divided by the variance within clusters. Divide by the total.": between / within,
            "That is the proportion *within* clusters. The ICC is the rest.": within / total,
            "You took square roots. The ICC compares variances, not standard deviations.": (
                sqrt(between) / (sqrt(between) + sqrt(within))
            ),
            "You squared the two numbers, but they are variances already.": (
                between**2 / (between**2 + within**2)
            ),
        },
        steps=[
            "Add the two variances to get the total."
            + working(rf"\between{{{between:.1f}}} + \within{{{within:.1f}}} = {total:.1f}"),
            "Divide the variance between clusters by the total."
            + working(rf"\between{{{between:.1f}}} \div {total:.1f} = {between / total:.3f}"),
        ],
    )


def survey_design_effect(rng: RandomState) -> NumberProblem:
    """Find the cluster size, and from it the design effect."""
    people, clusters, _ = one_of(rng, *SURVEYS)
    count, size = rng.randint(10, 41), rng.randint(8, 61)
    icc = number_between(rng, 0.04, 0.2, 2)
    deff = 1 + (size - 1) * icc
    return NumberProblem(
        f"A survey has {count * size:,} {people} in {count} {clusters} of equal size. "
        f"The ICC is {icc:.2f}. What is the design effect?",
        answer=deff,
        decimals=2,
        slips={
            "You used the number of clusters. The formula needs their size.": 1 + (count - 1) * icc,
            "You used the whole sample. The formula needs the size of one cluster.": (
                1 + (count * size - 1) * icc
            ),
            "Take 1 from the cluster size first: each person overlaps with the *others*.": (
                1 + size * icc
            ),
            "Add the 1 at the front. With no clustering, the design effect is 1.": deff - 1,
            "Multiply by the ICC before you add the 1.": size * icc,
        },
        steps=[
            "Find the size of a cluster." + working(rf"{count * size} \div {count} = {size}"),
            r"The design effect is $1 + (\bar m - 1) \times \text{ICC}$."
            + working(rf"1 + {size - 1} \times {icc:.2f} = {deff:.2f}"),
        ],
    )


def survey_effective_size(rng: RandomState) -> NumberProblem:
    """Find the design effect, and divide the sample size by it."""
    people, clusters, _ = one_of(rng, *SURVEYS)
    count, size = rng.randint(12, 41), 5 * rng.randint(2, 11) + 1
    icc = number_between(rng, 0.02, 0.15, 2)
    n, deff = count * size, 1 + (size - 1) * icc
    return NumberProblem(
        f"A survey takes {size} {people} from each of {count} {clusters}. The ICC is {icc:.2f}. "
        "For estimating a mean, what is the effective sample size?",
        answer=n / deff,
        decimals=0,
        slips={
            "You multiplied by the design effect. Clustering loses information, so divide.": (
                n * deff
            ),
            "That is the design effect. Now divide the sample size by it.": deff,
            "The square root belongs to standard errors. Divide by the design effect itself.": (
                n / sqrt(deff)
            ),
            "Your design effect used the number of clusters. It needs their size.": (
                n / (1 + (count - 1) * icc)
            ),
            "The ICC is not the proportion lost. Work out the design effect.": n * (1 - icc),
        },
        steps=[
            "Count the people." + working(rf"{count} \times {size} = {n}"),
            "Find the design effect." + working(rf"1 + {size - 1} \times {icc:.2f} = {deff:.2f}"),
            "Divide the one by the other." + working(rf"{n} \div {deff:.2f} = {n / deff:.0f}"),
        ],
    )


def corrected_standard_error(rng: RandomState) -> NumberProblem:
    """Inflate a naive standard error by the root of the design effect."""
    people, clusters, outcome = one_of(rng, *SURVEYS)
    naive, deff = number_between(rng, 0.3, 1.5, 2), number_between(rng, 1.5, 7, 1)
    return NumberProblem(
        f"A report compares {outcome} between urban and rural {clusters}. It treats the {people} "
        f"as independent, and gives a standard error of {naive:.2f}. The design effect is "
        f"{deff:.1f}. What should the standard error be?",
        answer=naive * sqrt(deff),
        decimals=2,
        slips={
            "The design effect multiplies the *variance*. Take its square root.": naive * deff,
            "You divided. Clustering makes this comparison less precise.": naive / sqrt(deff),
            "That is the factor. Now multiply the naive standard error by it.": sqrt(deff),
            "That is the corrected variance. Take its square root.": naive**2 * deff,
        },
        steps=[
            "The variance grows by the design effect, so the standard error grows by its root."
            + working(rf"\sqrt{{{deff:.1f}}} = {sqrt(deff):.3f}"),
            "Multiply the naive standard error by that."
            + working(rf"{naive:.2f} \times {sqrt(deff):.3f} = {naive * sqrt(deff):.2f}"),
        ],
    )
