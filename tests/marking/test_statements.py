from hypothesis import given
from hypothesis import strategies as st
from nbformat import v4

from autograder.grading.planning import Plan, RunMode
from autograder.grading.prose import written_answers
from depdata.checks.statements import Dependencies, functions, split

STATEMENTS = ["a = 1", "b = a + 1", "@g\ndef f(x):\n    return x + 'é'", "import os", "print(f(2))"]
ODD_TEXT = st.text() | st.text("def x():\n\t\r\f %!?'\"\\{}f#return")


def needed_for_f(statements):
    return [statements[at].code for at in sorted(Dependencies(statements).needed_for(["f"]))]


@given(st.lists(st.sampled_from(STATEMENTS)), st.sampled_from(["\n", "\r\n", "  # note\n\n"]))
def test_a_cell_splits_into_its_statements(lines, between):
    assert [each.code for each in split(between.join(lines))] == lines


@given(st.lists(st.tuples(st.sampled_from(["code", "markdown", "raw"]), ODD_TEXT)))
def test_any_cells_can_be_planned(rubric, texts):
    cells = [v4.new_raw_cell(text) for _, text in texts]
    for cell, (kind, _) in zip(cells, texts, strict=True):
        cell.cell_type = kind
    assert written_answers(cells, rubric).keys() == {"written"}
    for mode in RunMode:
        job = Plan(cells, rubric, 1).job(mode, rubric.tests)
        assert {test.name for test in rubric.tests} <= {each.subject for each in job.requests}


@given(st.lists(st.tuples(*[st.sampled_from("abcd")] * 3, st.integers(0, 3))))
def test_the_needed_statements_give_what_all_of_them_give(steps):
    forms = [
        "{} = {} + {}",
        "{}.append(len({} + {}))",
        "{}[:] = {} + {}",
        "def f(): return {} + {}",
    ]
    lines = ["a, b, c, d = [1], [2], [3], [4]", "def f(): return a"]
    statements = split(
        "\n".join(lines + [forms[form].format(*names) for *names, form in steps[:12]])
    )
    whole, part = {}, {}
    exec("\n".join(each.code for each in statements), whole)
    exec("\n".join(needed_for_f(statements)), part)
    assert part["f"]() == whole["f"]()


def test_an_answer_needs_nothing_but_what_it_uses():
    needed = "import numpy as np\nbase = 2\nscale = base * 3"
    others = "fit = slow()\nlow = slow()\nnp.seterr(all='raise')\nprint(f(data))"
    answer = "def f(data):\n    fit = model('y ~ np.log(x)', data)\n    return {'low': fit * scale}"
    statements = split(f"{needed}\n{others}\n{answer}")
    assert needed_for_f(statements) == [*needed.splitlines(), answer]


def test_functions_are_found_in_any_state():
    source = "%%time\ndef a():\n    raise NotImplementedError\nb = lambda: 1\nif b:\n  def c(): 1"
    assert functions(f"{source}\ndef d(:\n    return") == {"a": True} | dict.fromkeys("bcd", False)


def test_pylab_is_a_star_import():
    assert [each.code for each in split("%pylab inline\nx = 1")] == ["from pylab import *", "x = 1"]
