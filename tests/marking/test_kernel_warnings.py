"""The last cell warns when a pass rests on something that marking will not see."""

import nbformat
import pytest
from nbformat import v4

from tests.support.rubrics import DEFF

GONE = "no longer in the notebook"
HELPER = "def helper(): return K"


@pytest.fixture
def summary(kernel, rubric):
    """A learner whose answer passes, with a helper and a constant in cells of their own."""
    cells = {"setup": rubric.setup, "k": "K = 1", "helper": HELPER, "deff": DEFF.format("helper()")}
    for name, source in cells.items():
        kernel.run(source, name)
    return lambda **about: " ".join(kernel.run("self_check.summary()", "last", **about).split())


def save(folder, *sources):
    notebook = v4.new_notebook(cells=[v4.new_code_cell(source) for source in sources])
    nbformat.write(notebook, folder / "work.ipynb")


def test_nothing_is_said_when_all_is_in_place(summary, kernel, rubric, tmp_path):
    kernel.run("unused = 1", "scratch")
    kernel.run(f"# tidied\n{HELPER}", "helper")
    kernel.run(rubric.setup, "setup")
    assert "Warning" not in summary(deleted=["scratch"])
    save(tmp_path, rubric.setup, "K = (1)  # one", HELPER, DEFF.format("helper()"))
    assert "Warning" not in summary() and "1 of 6 tasks pass" in summary()


@pytest.mark.parametrize(
    ("cell", "name"), [("k", "K"), ("helper", "helper"), ("deff", "design_effect")]
)
def test_a_deleted_cell(summary, cell, name):
    assert f"relies on `{name}`, from code that is {GONE}" in summary(deleted=[cell])


def test_a_cell_that_was_run_again_with_other_code(summary, kernel):
    kernel.run("L = 1", "k")
    assert "relies on `K`" in summary()
    kernel.run("K = 1", "new")
    assert GONE not in summary()


def test_the_saved_file_shows_what_the_front_end_did_not_say(summary, rubric, tmp_path):
    save(tmp_path, rubric.setup, "K = 1", DEFF.format("helper()"))
    assert "relies on `helper`" in summary()
    save(tmp_path, rubric.setup, "K = 1", HELPER, DEFF.format("edited_but_not_run()"))
    assert "relies on `design_effect`" in summary()


def test_a_file_saved_before_the_work_was_done_proves_nothing(kernel, rubric, tmp_path):
    save(tmp_path, rubric.setup)
    kernel.run(rubric.setup)
    kernel.run(DEFF.format(""))
    assert "Warning" not in kernel.run("self_check.summary()")


def test_an_old_attempt_further_down(summary, rubric, tmp_path):
    old = "def design_effect(icc, mean_size): return 0"
    save(tmp_path, rubric.setup, "K = 1", HELPER, DEFF.format("helper()"), old)
    assert "defines `design_effect` again further down" in summary()


def test_a_failure_of_a_function_that_was_pasted_over_says_so(summary, kernel):
    kernel.run("def design_effect(icc, mean_size): return 0", "deff")
    assert "earlier" not in kernel.run("self_check('design_effect')")
    kernel.run("def mean_cluster_size(icc, mean_size): return 1", "deff")
    assert "ran an earlier `design_effect`" in kernel.run("self_check('design_effect')")


def test_a_package_that_marking_lacks(summary, kernel):
    kernel.run(DEFF.format("import fancyplot, seaborn"), "deff")
    assert "may not have `fancyplot`" in summary() and "seaborn" not in summary()


@pytest.mark.parametrize("line", ["from depdata import *", "from depdata import design_effect"])
def test_an_import_is_not_taken_for_the_answer(summary, kernel, line):
    kernel.run("def design_effect(icc, mean_size): return 0", "deff")
    kernel.run(line, "new")
    assert "0 of 6 tasks pass" in summary()
    assert "has replaced your function" in " ".join(
        kernel.run("self_check('design_effect')").split()
    )


def test_a_syntax_error_is_not_judged_by_the_function_that_it_replaced(summary, kernel):
    kernel.run(DEFF.format("1 x 2"), "parked")
    assert "1 of 6 tasks pass" in summary()
    kernel.run(f"{DEFF.format('')}\nprint(", "deff")
    assert "0 of 6 tasks pass" in summary()
    assert "has a syntax error" in kernel.run("self_check('design_effect')")
    kernel.run(DEFF.format("“icc”"), "deff")
    assert "straight quotation marks" in kernel.run("self_check('design_effect')")
    kernel.run(DEFF.format(""), "deff")
    assert "1 of 6 tasks pass" in summary()


def test_colab_is_asked_for_the_open_notebook(summary, kernel, rubric):
    def summary_on_colab(reply):
        colab = f"__import__('unittest.mock').mock.Mock(blocking_request=lambda *_, **__: {reply})"
        kernel.run(f"import sys; sys.modules['google.colab._message'] = {colab}")
        said = summary()
        kernel.run("del sys.modules['google.colab._message']")
        return said

    def holding(*sources):
        return {"ipynb": {"cells": [{"cell_type": "code", "source": [text]} for text in sources]}}

    cells = rubric.setup, "K = 1", DEFF.format("helper()")
    assert "relies on `helper`" in summary_on_colab(holding(*cells))
    for reply in (holding(*cells, HELPER), None, "1 / 0", {"ipynb": {}}):
        said = summary_on_colab(reply)
        assert "Warning" not in said and "1 of 6 tasks pass" in said
