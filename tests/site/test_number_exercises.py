"""The exercises in which the reader types a number."""

import json
import math
import re

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect

import depdata
from book.exercises.problem import VARIANTS, NumberProblem, draw_problems
from tests.site.accessibility import serious_faults
from tests.site.book import pages_with

JUDGE = "(tries) => JSON.stringify(JSON.parse(tries).map((each) => judgeNumber(...each)))"


def inverse_logit(x):
    return 1 / (1 + math.exp(-x))


def odds(risk):
    return risk / (1 - risk)


# Each answer again, from nothing but the numbers that its question prints, in their order.
SOLVED = {
    "icc_from_variances": lambda between, within: between / (between + within),
    "survey_design_effect": lambda n, count, icc: depdata.design_effect(icc, n / count),
    "survey_effective_size": lambda m, count, icc: m * count / depdata.design_effect(icc, m),
    "corrected_standard_error": lambda se, deff: math.sqrt(se**2 * deff),
    "shrunken_mean": lambda overall, between, within, m, mean: (
        (overall / between + mean * m / within) / (1 / between + m / within)
    ),
    "range_of_clinics": lambda mean, _, between, __, z: mean + z * math.sqrt(between),
    "prediction_in_a_clinic": lambda b0, b1, b2, age, effect: b0 + b1 * age + b2 + effect,
    "odds_ratio_limit": lambda beta, se, _, z: math.exp(beta) / math.exp(z * se),
    "risk_in_a_clinic": lambda b0, b1, variance: inverse_logit(b0 + b1 + math.sqrt(variance)),
    "icc_on_the_latent_scale": lambda sd: 1 / (1 + math.pi**2 / 3 / sd**2),
    "averaged_odds_ratio": lambda a, b, c, d, _: odds((c + d) / 2) / odds((a + b) / 2),
    "extra_change_in_a_trial": lambda _, __, interaction, months: interaction * months,
    "odds_ratio_over_time": lambda ratio, months: math.exp(months * math.log(ratio)),
    "proportion_from_an_odds_ratio": lambda percent, ratio: inverse_logit(
        math.log(odds(percent / 100) * ratio)
    ),
}


@pytest.fixture(scope="module")
def problems(html):
    exercises = [each for page in html.values() for each in page.select(".exercise")]
    return {e["data-name"].rpartition(".")[2]: json.loads(e["data-problems"]) for e in exercises}


@pytest.fixture(scope="module")
def judge(context):
    with context.new_page() as page:
        page.goto("book/recognising/exercises.html")
        yield lambda tries: json.loads(page.evaluate(JUDGE, json.dumps(tries)))


def shown(exercise):
    """The problem whose numbers are on the page."""
    name, problems = (exercise.get_attribute(f"data-{key}") for key in ("name", "problems"))
    at = exercise.page.evaluate(
        "(name) => readStored(`dependent-data:exercise:v1:${name}`).at", name
    )
    problem = json.loads(problems)[at]
    for number in re.findall(r"\d[\d.,]*\d", problem["question"]):
        expect(exercise.locator(".stem")).to_contain_text(number)
    return problem


def test_every_answer_follows_from_the_numbers_in_its_question(problems):
    assert problems.keys() == SOLVED.keys()
    for name, drawn in problems.items():
        assert len({problem["question"] for problem in drawn}) == VARIANTS
        for problem in drawn:
            numbers = re.findall(r"-?\d+(?:\.\d+)?", problem["question"].replace(",", ""))
            assert SOLVED[name](*map(float, numbers)) == pytest.approx(problem["answer"], abs=1e-6)


def as_python(latex):
    for pattern, python in [
        (r"\\(?:between|within)\{(.*?)\}", r"\1"),
        (r"e\^\{(.*?)\}", r"exp(\1)"),
        (r"\\frac\{(.*?)\}\{(.*?)\}", r"(\1) / (\2)"),
        (r"\{-\}", "-"),
        (r"\\times", "*"),
        (r"\\div", "/"),
        (r"\^", "**"),
    ]:
        latex = re.sub(pattern, python, latex)
    return latex.replace("{", "(").replace("}", ")").replace("\\", "")


def test_every_line_of_a_worked_solution_checks_on_a_calculator(problems):
    for problem in (problem for drawn in problems.values() for problem in drawn):
        working = BeautifulSoup(problem["solution"], "html.parser").text
        for block in re.findall(r"\\begin\{aligned\}& (.*?)\\end", working):
            for sum_ in block.replace(r"\\ & =", "=").split(r"\\ &"):
                left, right = (as_python(side).strip() for side in sum_.split("="))
                last_place = 10.0 ** -len(right.partition(".")[2])
                assert eval(left, vars(math)) == pytest.approx(float(right), abs=last_place), sum_
        assert float(right) == pytest.approx(problem["answer"], abs=problem["tolerance"])


def test_every_answer_and_slip_is_known_as_typed(problems, judge):
    tries, wanted = [], []
    for problem in (problem for drawn in problems.values() for problem in drawn):
        decimals = round(-math.log10(problem["tolerance"]))
        for value, words in [(problem["answer"], "Correct."), *problem["slips"]]:
            tries.append((f"{value:.{decimals}f}", problem | {"solution": "", "question": ""}))
            wanted.append(words)
    verdicts = zip(tries, judge(tries), wanted, strict=True)
    assert [(tried, said) for tried, (_, said), words in verdicts if words not in said] == []


@pytest.mark.parametrize(
    ("answer", "settings", "right", "not_right"),
    [
        (
            0.175,
            {"tolerance": 0.001, "isProportion": True},
            ["0,175", ".175", ",175", " 0.1749 ", "17.5%", "17,5 %", "17.5", "0·175", "０．１７５"]
            + ["٠٫١٧٥", "+0.175", "= 0.175.", "\u200e0.175"],
            ["0.175%", "175", "1.75", "-0.175", "0.2", "0.1 75", "0.175 or 0.2", "0..175", "1e999"],
        ),
        (
            -2.7,
            {"tolerance": 0.01, "unit": "mmHg"},
            ["-2.7", "−2,70", "– 2.7", "—2.7", "-2.7 mmHg", "-2.7mm Hg"],
            ["2.7", "--2.7", "-270%", "-27", "-", ""],
        ),
        (1200, {"tolerance": 1}, ["1,200", "1 200", "1.200", "1.200,4", "1'200"], ["1.2", "12,00"]),
    ],
)
def test_numbers_as_people_type_them(judge, answer, settings, right, not_right):
    problem = {"answer": answer, "slips": [], "unit": "", "precision": ""} | settings
    typed = right + not_right
    verdicts = judge([(text, problem) for text in typed])
    assert [
        text for text, (state, _) in zip(typed, verdicts, strict=True) if state == "right"
    ] == right


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_a_slip_a_reread_the_answer_and_new_numbers(page, theme):
    page.emulate_media(color_scheme=theme)
    page.set_viewport_size({"width": 320, "height": 568})
    page.goto("book/recognising/exercises.html")
    exercise = page.locator(".exercise").first
    box, status = exercise.get_by_label("Your answer"), exercise.get_by_role("status")
    problem = shown(exercise)
    box.fill(f"{problem['slips'][0][0]:.3f}")
    box.press("Enter")
    expect(status).to_contain_text("Divide by the total.")
    assert serious_faults(page, ".exercise") == []
    exercise.locator(".reread a").click()
    page.wait_for_url("**/3-icc.html")
    page.go_back()
    assert shown(exercise) == problem
    expect(status).to_contain_text("Divide by the total.")

    box.fill(f"{problem['answer']:.3f}".replace(".", ","))
    expect(status).to_be_empty()
    exercise.get_by_role("button", name="Check").click()
    expect(status).to_have_text("Correct.")
    exercise.get_by_text("Worked solution").click()
    expect(exercise.locator(".solution .katex").last).to_contain_text(f"{problem['answer']:.3f}")
    exercise.get_by_role("button", name="New numbers").click()
    expect(exercise.locator(".solution")).to_be_hidden()
    expect(box).to_be_empty()
    second = shown(exercise)
    assert second != problem
    exercise.get_by_text("Worked solution").click()
    page.wait_for_function("Object.values(localStorage).some((v) => v.includes('\"used\":true'))")
    page.reload()
    assert shown(exercise) not in (problem, second)


def test_a_negative_answer_needs_no_minus_key(page):
    page.goto("book/repeated/exercises.html")
    exercise = page.locator(".exercise").first
    while (problem := shown(exercise))["answer"] > 0:
        exercise.get_by_role("button", name="New numbers").click()
    exercise.get_by_label("Your answer").fill(f"{-problem['answer']:.2f}")
    for verdict in ("check the sign", "Correct.", "check the sign"):
        exercise.get_by_role("button", name="Check").click()
        expect(exercise.get_by_role("status")).to_contain_text(verdict)
        exercise.get_by_role("button", name="Change the sign").click()


@pytest.mark.parametrize("name", pages_with("number-exercise"))
def test_the_maths_of_every_problem_is_set_and_fits_a_small_phone(page, name):
    page.set_viewport_size({"width": 320, "height": 568})
    page.goto(f"{name}.html")
    faults = page.evaluate(
        """(count) => [...document.querySelectorAll(".exercise")].flatMap((exercise) =>
            Array.from({length: count}, () => {
                exercise.querySelector(".fresh").click();
                exercise.querySelector("details").open = true;
                return [...exercise.querySelectorAll(".math")]
                    .filter((m) => !m.querySelector(".katex-html")
                        || m.scrollWidth > m.clientWidth + 1)
                    .map((m) => m.textContent);
            }).flat())""",
        VARIANTS,
    )
    assert faults == []


def test_an_exercise_whose_slip_lands_on_its_answer_is_refused():
    def exercise(rng):
        value = rng.uniform()
        return NumberProblem("What?", value, 2, {"A slip.": value + 0.02}, [])

    with pytest.raises(ValueError, match="clear of their slips"):
        draw_problems(exercise)
