"""Whatever we import is declared, and whatever is declared has a tested version."""

import ast
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from depdata import wheel
from depdata.checks.older_libraries import GRADERS_NUMPY

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
RUNNING = PROJECT["dependencies"]
TESTING = RUNNING + PROJECT["optional-dependencies"]["test"]
OURS = {"autograder", "benchmarks", "book", "depdata", "tests"}


def names(requirements):
    return {canonicalize_name(Requirement(each).name) for each in requirements}


def imported_by(paths):
    modules = set()
    for node in (node for path in paths for node in ast.walk(ast.parse(Path(path).read_bytes()))):
        if isinstance(node, ast.Import):
            modules |= {alias.name.partition(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and not node.level:
            modules.add(node.module.partition(".")[0])
    return modules - sys.stdlib_module_names


def undeclared(paths, requirements):
    providers = packages_distributions() | {"piper": ["piper-tts"]}  # it need not be installed
    return {
        module
        for module in imported_by(paths) - OURS
        if not names(providers.get(module, [module])) & names(requirements)
    }


def sources(*folders):
    return [path for folder in folders for path in (ROOT / folder).rglob("*.py")]


def test_every_import_is_declared():
    recorder = ROOT / "book" / "record_voice.py"
    assert undeclared(set(sources("autograder", "depdata", "book")) - {recorder}, RUNNING) == set()
    assert undeclared([recorder], RUNNING + PROJECT["optional-dependencies"]["voice"]) == set()
    assert undeclared(sources("tests", "benchmarks"), TESTING) == set()


def test_the_learners_wheel_declares_what_it_imports_and_is_never_stricter():
    code = [path for path in wheel.contents() if path.endswith(".py")]
    assert undeclared(code, [*wheel.REQUIREMENTS, "ipython"]) == set()  # a notebook has IPython
    assert imported_by(code) & OURS == {"depdata"}
    assert names(wheel.REQUIREMENTS) <= names(RUNNING)
    assert all(each.count(">=") == 1 and "<" not in each for each in wheel.REQUIREMENTS)


@pytest.mark.parametrize("declared", [*map(Requirement, TESTING)], ids=lambda each: each.name)
def test_the_constraints_pin_it_within_its_bounds(declared):
    """If they do not, run `make lock`."""
    lines = (ROOT / "constraints.txt").read_text("utf-8").splitlines()
    pins = [Requirement(line) for line in lines if not line.startswith("#")]
    versions = [
        next(iter(pin.specifier)).version
        for pin in pins
        if canonicalize_name(pin.name) == canonicalize_name(declared.name)
    ]
    assert versions and all(declared.specifier.contains(each, True) for each in versions)


def test_the_self_check_knows_which_numpy_the_grader_has():
    """After `make lock`, bring older_libraries.py up to date with what the new NumPy refuses."""
    assert f"numpy=={GRADERS_NUMPY}" in (ROOT / "constraints.txt").read_text("utf-8").split()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no make")
def test_make_names_the_python_that_it_needs_and_recovers(tmp_path):
    for name in ("Makefile", "pyproject.toml", "constraints.txt"):
        (tmp_path / name).write_bytes((ROOT / name).read_bytes())
    old = tmp_path / ".venv" / "bin" / "python"
    old.parent.mkdir(parents=True)
    old.write_text('#!/bin/sh\n[ "$1" = --version ] && echo Python 3.9.18\n')
    old.chmod(0o755)

    def make(python):
        command = ["make", "install", f"PYTHON={python}", "INSTALL=true"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    refused = make(old)
    assert refused.returncode and "Python 3.15 or later" in refused.stdout
    assert "3.9.18" in refused.stdout
    assert make(sys.executable).returncode == 0
    assert subprocess.check_output([old, "-c", "import sys; print(sys.version)"], text=True) == (
        f"{sys.version}\n"
    )
