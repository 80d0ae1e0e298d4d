"""The book's extension, on a tiny book that has one of each of an author's slips."""

import inspect
import re
import shutil
import subprocess

import myst_nb.sphinx_
import pytest
from bs4 import BeautifulSoup

from book._ext import execution
from book._ext.formats import format_value, p_equals, with_minus_signs
from depdata.paths import ROOT
from tests.support.commandline import SCRIPTS

COMPUTES = "---\nfile_format: mystnb\n---\n"
SOUND = r"""
```{code-cell}
x = -1234.567
print("printed")
pd.DataFrame({"a": ["<b>"]})
```
Before: {eval}`x:,.1f`, {calc}`<<x:,.0f>> + <<0.5:.0%>>`.
```{code-cell}
:tags: [show-warnings]
x = 2
import warnings
warnings.warn("on purpose")
```
After: {eval}`x`, {eval}`"abc"[:2]`. See Box
5.1, not `Box 5.7`.

:::{box} 5.1 A title
Text.
:::
"""
SLIPS = {
    "exception": ("```{code-cell}\n1 / 0\n```", "ZeroDivisionError"),
    "warning": ("```{code-cell}\n_ = np.log(np.zeros(1))\n```", "RuntimeWarning"),
    "z-name-from-another-page": ("{eval}`x`", "NameError"),
    "no-format": ("{eval}`1 / 3`", "needs a format"),
    "missing-number": ("See Figure 5.9.", "figure-5-9"),
    "number-used-twice": (":::{box} 5.2\nA.\n:::\n:::{box} 5.2\nB.\n:::", "Duplicate"),
    "no-alt": (":::{chart}\n:draw: None\n\nCaption.\n:::", "needs :alt:"),
    "no-key": (":::{question}\nWhy?\n\n- [ ] A\n  > No.\n:::", "exactly one"),
    "no-such-exercise": (":::{number-exercise} odds_sums.absent\n:::", "Cannot draw"),
    "no-reason": (":::{question}\nWhy?\n\n- [x] A\n:::", "> Why"),
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    shutil.copy(ROOT / "_config.yml", folder)
    shutil.copytree(ROOT / "book", folder / "book", ignore=shutil.ignore_patterns("*.md"))
    for name, text in {"sound": SOUND, **{name: slip for name, (slip, _) in SLIPS.items()}}.items():
        (folder / f"{name}.md").write_text(f"{COMPUTES}# Title\n\n{text}\n")
    chapters = "".join(f"- file: {name}\n" for name in SLIPS)
    (folder / "_toc.yml").write_text(f"format: jb-book\nroot: sound\nchapters:\n{chapters}")
    command = [SCRIPTS / "jupyter-book", "build", "."]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True), folder


@pytest.mark.parametrize("name", SLIPS)
def test_a_slip_fails_the_build_and_is_named_with_its_page(built, name):
    run, _ = built
    assert run.returncode
    _, *parts = re.split(r"([\w-]+)\.md", run.stderr)
    reports = [text for page, text in zip(parts[::2], parts[1::2], strict=True) if page == name]
    assert SLIPS[name][1] in "".join(reports)


def test_a_sound_page_shows_each_value_as_it_stood_at_that_point(built):
    run, folder = built
    assert "sound.md" not in run.stderr
    page = BeautifulSoup((folder / "_build/html/sound.html").read_text("utf-8"), "html.parser")
    text = page.article.text
    assert "Before: \N{MINUS SIGN}1,234.6" in text
    assert r"-1{,}235 + 50\%" in text
    assert "After: 2, ab." in text
    outputs = [output.text.split() for output in page.select(".cell_output")]
    assert outputs == [["printed", "a", "0", "<b>"], ["UserWarning:", "on", "purpose"]]
    assert [link["href"] for link in page.select(".mention a")] == ["#box-5-1"]


@pytest.mark.parametrize(
    ("value", "spec", "text"),
    [
        (-0.001, ".2f", "0.00"),
        (-0.01, ".2f", "\N{MINUS SIGN}0.01"),
        (0.0004, "p", "< 0.001"),
        (0.0496, "p", "0.050"),
        (0.342, "p", "0.34"),
        ("C-12, -3 to -1", "", "C-12, \N{MINUS SIGN}3 to \N{MINUS SIGN}1"),
    ],
)
def test_how_numbers_are_written(value, spec, text):
    assert with_minus_signs(format_value(value, spec)) == text


def test_a_p_value_in_a_sentence():
    assert [p_equals(0.5), p_equals(1e-9)] == ["p = 0.50", "p < 0.001"]


def test_myst_nb_still_makes_its_client_where_the_book_steps_in():
    # myst-nb has no hook for this. If this fails, keep its version capped in pyproject.toml.
    theirs = inspect.signature(myst_nb.sphinx_.create_client).parameters
    assert list(theirs) == list(inspect.signature(execution.page_client).parameters)
    assert "create_client" in myst_nb.sphinx_.Parser.parse.__code__.co_names


def test_a_narrow_summary_holds_every_word_and_number_of_the_wide_one(html):
    narrow = [pre for page in html.values() for pre in page.select(".narrow-summary")]
    assert len(narrow) >= 5
    for pre in narrow:
        words = [
            sorted(re.sub(r"[=-]{20,}", "", summary.text).split())
            for summary in (pre, pre.find_previous_sibling(class_="wide-summary"))
        ]
        assert words[0] == words[1]
