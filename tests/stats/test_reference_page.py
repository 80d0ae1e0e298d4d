import doctest
import inspect
import re
from pathlib import Path

import pytest

import depdata

PAGE = (Path(__file__).resolve().parents[2] / "docs/depdata.md").read_text("utf-8")


def test_the_page_lists_every_public_name():
    names = [*depdata.__all__, *depdata.explorers.__all__]
    assert [name for name in names if not re.search(rf"[`.]{name}[`(.]", PAGE)] == []


def test_the_examples_on_the_page_run(capsys):
    names = {}
    for code in re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL):
        exec(code, names)
    assert "Risk ratios for referred = 1" in capsys.readouterr().out


FUNCTIONS = [name for name in depdata.__all__ if callable(getattr(depdata, name))]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_docstring_says_what_is_taken_and_returned_with_an_example_that_runs(name):
    function = getattr(depdata, name)
    text = function.__doc__
    assert "Args:" in text or not inspect.signature(function).parameters
    assert "Returns:" in text
    example = doctest.DocTestParser().get_doctest(text, {}, name, "", 0)
    failed, tried = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(example)
    assert (failed, tried > 0) == (0, True)
