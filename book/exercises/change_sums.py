"""Section 4: from a change per month to the whole of a trial."""

from numpy.random import RandomState

from .problem import NumberProblem, number_between, working


def extra_change_in_a_trial(rng: RandomState) -> NumberProblem:
    """Multiply an interaction per month by the length of a trial."""
    arm, slope = number_between(rng, 0.5, 2.5, 1), number_between(rng, -0.2, -0.05, 2)
    interaction = int(rng.choice([-1, -1, -1, 1])) * number_between(rng, 0.08, 0.4, 2)
    months = int(rng.choice([9, 12, 18, 24]))
    answer = months * interaction
    return NumberProblem(
        "A trial's mixed model for blood pressure has time in months, and control as the "
        f"reference arm. The coefficients are ${arm:.1f}$ for the arm, ${slope:.2f}$ for time and "
        f"${interaction:.2f}$ for their interaction. What is the extra change in the intervention "
        f"arm over {months} months? Give an extra fall as a negative number.",
        answer=answer,
        decimals=2,
        unit="mmHg",
        slips={
            "That is the extra change in one month. Multiply by the months.": interaction,
            "That is the intervention arm's whole change. Part of it happens in the control arm "
            "too.": months * (slope + interaction),
            "That is the difference between the arms at the end. Part of it was there at the "
            "start.": arm + answer,
            "That is the change in the control arm.": months * slope,
            "The size is right, but check the sign.": -answer,
        },
        steps=[
            "The interaction is the difference between the arms' slopes: "
            f"${interaction:.2f}$ mmHg a month. The other two coefficients are not needed.",
            "Multiply it by the months."
            + working(rf"{months} \times ({interaction:.2f}) = {answer:.2f}"),
        ],
    )


def odds_ratio_over_time(rng: RandomState) -> NumberProblem:
    """Compound a monthly odds ratio."""
    monthly, months = number_between(rng, 1.03, 1.12, 3), int(rng.choice([6, 9, 12, 18]))
    return NumberProblem(
        f"In a trial of adherence, the odds ratio for the interaction of arm and time is "
        f"{monthly:.3f} a month. What is it over {months} months?",
        answer=monthly**months,
        decimals=2,
        slips={
            "You multiplied by the months. Raise the odds ratio to that power.": monthly * months,
            "You added the same percentage each month. Odds ratios multiply, like compound "
            "interest.": 1 + months * (monthly - 1),
            "That is the odds ratio for one month.": monthly,
            "That is the increase alone. The odds ratio is 1 more.": monthly**months - 1,
        },
        steps=[
            f"Each month multiplies the odds ratio between the arms by {monthly:.3f} again.",
            f"So raise it to the power {months}."
            + working(f"{monthly:.3f}^{{{months}}} = {monthly**months:.2f}"),
        ],
    )


def proportion_from_an_odds_ratio(rng: RandomState) -> NumberProblem:
    """Apply an odds ratio to the control arm's proportion."""
    control, ratio = number_between(rng, 0.2, 0.6, 2), number_between(rng, 1.5, 4.5, 1)
    odds = control / (1 - control)
    answer = ratio * odds / (1 + ratio * odds)
    return NumberProblem(
        f"At a trial's last visit, {control:.0%} of the control arm adhere to treatment. The "
        f"population-averaged odds ratio for the intervention is {ratio:.1f} at that visit. "
        "What proportion of the intervention arm adhere?",
        answer=answer,
        decimals=2,
        is_proportion=True,
        slips={
            "You treated it as a risk ratio. It multiplies the *odds*.": control * ratio,
            "Those are the odds. The proportion is odds ÷ (1 + odds).": ratio * odds,
            "Turn the control arm's proportion into odds before you multiply.": (
                ratio * control / (1 + ratio * control)
            ),
        },
        steps=[
            "Find the control arm's odds."
            + working(rf"{control:.2f} \div {1 - control:.2f} = {odds:.4f}"),
            "Multiply by the odds ratio."
            + working(rf"{odds:.4f} \times {ratio:.1f} = {ratio * odds:.3f}"),
            "Turn those odds back into a proportion."
            + working(rf"{ratio * odds:.3f} \div {1 + ratio * odds:.3f} = {answer:.2f}"),
        ],
    )
