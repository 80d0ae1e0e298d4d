"""A search for a file, or for a public function or class, finds one thing."""

import ast
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[2]
SOURCE = [path for top in ("autograder", "book", "depdata") for path in (ROOT / top).rglob("*.py")]


def repeated(names, but):
    return {name for name, count in Counter(names).items() if count > 1} - but


def test_no_two_files_have_one_name():
    files = [*SOURCE, *ROOT.glob("benchmarks/*.py"), *ROOT.glob("tests/**/*.py")]
    fixed_by_tools = {"__init__.py", "__main__.py", "conftest.py"}
    assert repeated((path.name for path in files), fixed_by_tools) == set()


def test_each_public_name_stands_once_and_says_what_it_is_for():
    nodes = [node for path in SOURCE for node in ast.parse(path.read_bytes()).body]
    defined = [node for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef)]
    public = [node for node in defined if not node.name.startswith("_")]
    entry_points = {"main", "setup"}
    assert repeated((node.name for node in public), entry_points) == set()
    assert {node.name for node in public if not ast.get_docstring(node)} <= entry_points
