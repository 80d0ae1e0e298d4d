"""The code that a reader sees runs after the welcome page's lines, with no hidden cell."""

import ast
import re
import runpy
import symtable

import pytest

from depdata.paths import ROOT
from tests.site.book import PAGES

FENCE = re.compile(r"^(`{3,})(\{code-cell\}|python)[^\n]*\n(.*?)^\1$", re.M | re.S)


def cells(page):
    """Each piece of Python as (code, whether it is shown, whether the build runs it)."""
    for _, kind, body in FENCE.findall((ROOT / f"{page}.md").read_text("utf-8")):
        options, code = re.fullmatch(r"((?::[^\n]*\n)*)(.*)", body, re.S).groups()
        yield code, "remove-input" not in options, kind != "python"


WITH_CODE = [page for page in PAGES if any(shown for _, shown, _ in cells(page))]


def names(code):
    """The names that the code takes from earlier cells, and those that it defines."""
    taken, defined = set(), set()
    for statement in ast.parse(code).body:
        read = {
            node.id
            for node in ast.walk(statement)
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)
        }
        taken |= read - defined
        symbols = symtable.symtable(ast.unparse(statement), "cell", "exec").get_symbols()
        defined |= {symbol.get_name() for symbol in symbols if symbol.is_assigned()}
    return taken, defined


@pytest.mark.filterwarnings("ignore")  # the build itself fails on a warning that is not meant
@pytest.mark.parametrize("page", WITH_CODE)
def test_it_runs_and_leaves_the_first_lines_names_for_the_next_page(page, monkeypatch):
    monkeypatch.chdir(ROOT / "data")
    first = runpy.run_path(str(ROOT / "book/prelude.py"))
    tables = {name: first[name].copy() for name in ("clinics", "visits")}
    scope = dict(first)
    for code, shown, built in cells(page):
        # A fence that names a file of the reader's own is a pattern to fill in.
        if shown and (built or "own-data" not in page):
            exec(compile(code, page, "exec"), scope)

    # A chapter's notebook runs its pages one after another.
    for name, table in tables.items():
        assert scope[name][table.columns].equals(table), name
    for name in ("np", "pd", "sm", "smf", "depdata"):
        assert scope[name] is first[name], name


def test_every_line_fits_a_phone():
    shown = [code for page in WITH_CODE for code, is_shown, _ in cells(page) if is_shown]
    assert [line for code in shown for line in code.splitlines() if len(line) > 46] == []


@pytest.mark.parametrize("page", WITH_CODE)
def test_what_it_prints_owes_nothing_to_a_hidden_cell(page):
    from_hidden = set()
    for code, shown, _ in cells(page):
        taken, defined = names(code)
        if shown:
            assert taken & from_hidden == set(), code
            from_hidden -= defined
        else:
            from_hidden |= defined
