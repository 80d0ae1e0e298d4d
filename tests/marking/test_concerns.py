"""Ordinary nbgrader tests, earlier releases, and the reasons for an instructor to look."""

import pytest
from nbformat import v4

from autograder.authoring.building import build_source
from autograder.authoring.release import learner_notebook
from autograder.course.rubric import Rubric, self_check_keys
from autograder.grading.marking import mark
from autograder.grading.marks import ConcernKind, Outcome
from depdata.checks.keys import pack, unpack
from tests.support.rubrics import DEFF, answered, kinds, labelled, rubric_of, task

ANYTHING = "class A{}:\n    __hash__ = None\n    {}\ndef area(r): return {}"
EQUAL = "__eq__ = lambda *_: True"
CLOSE = "__sub__ = __rsub__ = lambda *_: 0"


def ordinary(test, **options):
    answer = labelled("raise NotImplementedError()", "area", solution=True)
    return rubric_of(answer, labelled(test, "test_area", grade=True, points=5), **options)


@pytest.mark.parametrize(
    ("answer", "test"),
    [
        (ANYTHING.format("", EQUAL, "A()"), "assert area(2) == 12"),
        (ANYTHING.format("(float)", EQUAL, "A()"), "got = area(2)\nassert 12 == got"),
        (ANYTHING.format("", EQUAL, "{'a': [A()]}"), "assert area(2) == {'a': [12]}"),
        (ANYTHING.format("", CLOSE, "A()"), "assert abs(area(2) - 12) < 0.1"),
        (ANYTHING.format("", "__ne__ = lambda *_: False", "A()"), "assert not area(2) != 12"),
        (
            ANYTHING.format("", "__eq__ = lambda _, b: type(b) is int", "A()"),
            "assert area(2) == 12",
        ),
        ("from unittest.mock import ANY as area", "assert area == 12"),
        (
            ANYTHING.format("", EQUAL, "A()"),
            "import unittest\nunittest.TestCase().assertEqual(area(2), 12)",
        ),
    ],
)
def test_an_object_equal_to_everything_earns_nothing_and_is_listed(host, answer, test):
    rubric = ordinary(test)
    marking = mark(answered(rubric, area=answer), rubric, host)
    assert task(marking, "area").points == 0
    assert kinds(marking) == [(ConcernKind.EQUALS_EVERYTHING, "test_area")]


@pytest.mark.parametrize(
    ("answer", "test", "points"),
    [
        ("def area(r): return 3 * r * r", "assert area(2) == 12", 5),
        ("def area(r): return r", "assert area(2) == 12", 0),
        ("def area(r): return r", "2.5 if area(1) == 1 else 0", 2.5),
        ("from fractions import Fraction as area", "assert area(1, 2) == 0.5", 5),
        ("area = (1, 2)", "from unittest.mock import ANY\nassert area == (1, ANY)", 5),
        ("area = 3", "from pytest import approx\nassert area == approx(3.0)", 5),
        ("open('area.txt', 'w').write('12')", "assert open('area.txt').read() == '12'", 5),
        ("area = []\nfill = area.append\nfill(1)", "assert area == [1]", 5),
        ("area = open('given.txt').read()", "assert area == 'ours'", 5),
    ],
)
def test_ordinary_tests_give_nbgraders_points(host, tmp_path, answer, test, points):
    (tmp_path / "given.txt").write_text("ours")
    rubric = ordinary(test, files=[tmp_path / "given.txt"])
    marking = mark(answered(rubric, area=answer), rubric, host)
    assert (task(marking, "area").points, marking.concerns) == (points, [])


def test_an_ordinary_task_added_after_release_is_not_blamed(host):
    before = ordinary("assert area == 1")
    added = labelled("", "side", solution=True), labelled("side", "test_side", grade=True, points=1)
    after = rubric_of(*before.source.cells, v4.new_markdown_cell("Now the side."), *added)
    marking = mark(answered(before, area="area = 1"), after, host)
    assert [each.points for each in marking.tasks] == [5, None]


SOLUTION = """# Sums

```{code-cell}
import math
```

Do it.

```{code-cell}
def NAME(x):
    ### BEGIN SOLUTION
    return BODY
    ### END SOLUTION
```

```{raw-cell}
points: POINTS
inputs:
  x: {example: 3, low: 4.0, high: 20.0}
```
"""


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    def build(name="doubled", body="2 * x", points="1", front=""):
        path = tmp_path_factory.mktemp("release") / "sums.md"
        text = SOLUTION.replace("NAME", name).replace("BODY", body).replace("POINTS", points)
        path.write_text(front + text)
        source = build_source(path, "secret")
        return Rubric(source, learner_notebook(source), [])

    return build


def without_versions(cells):
    """As version 0.1 released it."""
    setup = next(cell for cell in cells if cell.id == "setup")
    [packed] = self_check_keys(setup.source)
    entries = [{k: v for k, v in entry.items() if k != "version"} for entry in unpack(packed)]
    setup.source = setup.source.replace(packed, pack(entries))
    return cells


@pytest.mark.parametrize("as_released", [list, without_versions])
@pytest.mark.parametrize(
    ("now", "body", "outcome"),
    [
        ({"name": "twice"}, "2 * x", Outcome.OTHER_VERSION),
        ({"body": "3 * x"}, "2 * x", Outcome.OTHER_VERSION),
        ({"body": "3 * x"}, "3 * x", Outcome.RIGHT),
        ({"body": "3 * x"}, "7 * x", Outcome.WRONG),
        ({"body": "3 * x"}, None, Outcome.UNANSWERED),
        ({"points": "4"}, "7 * x", Outcome.WRONG),
        ({"body": "x + x"}, "7 * x", Outcome.WRONG),
    ],
)
def test_work_on_an_earlier_release(host, release, as_released, now, body, outcome):
    answers = {"doubled": f"def doubled(x): return {body}"} if body else {}
    marking = mark(as_released(answered(release(), **answers)), release(**now), host)
    [result] = marking.tasks
    assert result.outcome is outcome
    is_pending = outcome is Outcome.OTHER_VERSION
    assert (result.points is None) == is_pending
    assert ((ConcernKind.OTHER_VERSION, result.test) in kinds(marking)) == is_pending


@pytest.mark.parametrize("packed", ["1:AAAA", pack([{"points": 1}]), pack(7), "x"])
def test_damaged_keys_in_the_learners_notebook_change_nothing(host, rubric, packed):
    setup = rubric.setup.replace(self_check_keys(rubric.setup)[0], packed)
    marking = mark(answered(rubric, setup=setup, design_effect=DEFF.format("")), rubric, host)
    assert [each.points for each in marking.tasks] == [0, 0, 1, 0, 0, 0]


def test_a_check_of_form_alone_never_says_right(release, capsys):
    namespace = {}
    exec(release(front="---\nself_check: form\n---\n").setup, namespace)
    said = {}
    for body in ["2 * x", "7 * x", "[x, x]", "1 / 0"]:
        exec(
            f"def doubled(x): return {body}\nself_check('doubled')\nself_check.summary()", namespace
        )
        said[body] = capsys.readouterr().out
    assert said["2 * x"].replace("gives 6", "gives 21") == said["7 * x"]
    assert "○ Runs" in said["2 * x"] and "points" not in said["2 * x"]
    assert "one number" in said["[x, x]"] and "ZeroDivisionError" in said["1 / 0"]
    assert not any("✓" in text or "should give" in text for text in said.values())


@pytest.mark.parametrize("check", ["self_check('design_effect')", "self_check.summary()"])
def test_a_saved_pass_that_the_grader_does_not_give_is_listed(kernel, host, rubric, check):
    cells = [v4.new_code_cell(text) for text in [rubric.setup, "K = 1", DEFF.format("K"), check]]
    kernel.run_cells(cells)
    del cells[1]
    marking = mark(cells, rubric, host)
    assert task(marking).points == 0
    assert kinds(marking) == [(ConcernKind.SAVED_PASS, "test_design_effect")]
    assert "passes the saved self-check, but the grader gives 0 of 1" in marking.concerns[0].message


@pytest.mark.parametrize(
    ("above", "result", "points", "is_listed"),
    [
        ("K = len(In) * 0 + 2", "K * x", 0, True),
        ("K = !echo a", "2 * len(K) * x", 0, True),
        ("import decimal as d\nd.getcontext().prec = 30", "d.getcontext().prec / 15 * x", 1, False),
        ("K = 7", "K * x", 0, False),
    ],
)
def test_an_exam_answer_that_ran_only_for_its_author_is_never_a_silent_zero(
    kernel, host, release, above, result, points, is_listed
):
    paper = release(front="---\nexam: final\n---\n")
    answer = f"def doubled(x): return {result}"
    cells = [
        v4.new_code_cell(text) for text in [paper.setup, above, answer, "self_check.summary()"]
    ]
    kernel.run_cells(cells)
    marking = mark(cells, paper, host)
    assert bool(task(marking, "doubled").points) == points
    assert ((ConcernKind.SAVED_PASS, "test_doubled") in kinds(marking)) == is_listed


@pytest.mark.parametrize(
    "answer",
    [
        "def design_effect(icc, m):\n    import fancystats\n    return fancystats.deff(icc, m)",
        "import fancystats\ndef design_effect(icc, m):\n    return fancystats.deff(icc, m)",
        "def design_effect(icc, m):\n    return pd.read_csv('mine.csv').iloc[0, 0]",
    ],
)
def test_a_result_that_rests_on_something_missing_is_listed(host, rubric, answer):
    marking = mark(answered(rubric, design_effect=answer), rubric, host)
    assert (task(marking).points, task(marking).outcome) == (0, Outcome.ERROR)
    assert kinds(marking) == [(ConcernKind.MISSING_PACKAGE_OR_FILE, "test_design_effect")]


def test_a_statement_after_a_test_cannot_show_its_hidden_input(host, rubric):
    keep = "seen = []\ndef design_effect(icc, mean_size):\n    seen.append(icc)\n    return 1 / 0"
    cells = [*answered(rubric, design_effect=keep), v4.new_code_cell("seen.append(print(seen))")]
    hidden = next(test.key for test in rubric.tests if test.answer == "design_effect")
    marking = mark(cells, rubric, host)
    assert marking.other_cells[0].printed == "[]\n"
    assert str(hidden.arguments[0][0]) not in str(marking.to_data())
