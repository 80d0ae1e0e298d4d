"""The package installed away from the checkout, and used without activating its environment."""

import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.support.commandline import grades
from tests.support.hand_ins import FULL, POINTS, answer, hand_in, marked, notebook
from tests.support.kernels import python_without_the_course

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "hatchling", "build", "--target=wheel", f"--directory={folder}"]
    subprocess.run(build, cwd=ROOT, check=True)
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_the_whole_course(wheel):
    names = set(zipfile.ZipFile(wheel).namelist())
    for pattern in [
        "_*.yml",
        "activities/*.ipynb",
        "book/**/*.md",
        "book/_static/**/*.*",
        "data/**/*.*",
    ]:
        wanted = {f"depdata/_course/{p.relative_to(ROOT).as_posix()}" for p in ROOT.glob(pattern)}
        assert wanted and wanted <= names
    assert {name.split("/")[0] for name in names if ".dist-info" not in name} == {
        "autograder",
        "depdata",
    }


def test_an_installed_autograder_grades_and_hides_its_solutions(wheel, tmp_path):
    environment = tmp_path / "environment"
    pip = [python_without_the_course(environment), "-m", "pip"]
    subprocess.run(
        [*pip, "install", "--no-deps", "--ignore-installed", "--no-index", wheel], check=True
    )
    packages = next(environment.glob("lib/*/site-packages"))
    for solution in packages.glob("autograder/solutions/activity_5_[2-9].md"):
        solution.unlink()  # one activity shows it, and is quicker

    peek = answer("sbp_icc", f"open('{packages}/autograder/solutions/activity_5_1.md')")
    hand_in(tmp_path / "work", student=notebook(), peeker=notebook(**peek))
    for words in (
        "new course",
        "exam course final --versions 1",
        "grade course work",
        "export course",
    ):
        command = [environment / "bin" / "autograder", *words.split()]
        subprocess.run(command, cwd=tmp_path, env={"HOME": str(tmp_path), "PATH": ""}, check=True)
    assert grades(tmp_path / "course") == {"student": FULL, "peeker": FULL - POINTS["sbp_icc"]}
    assert "PermissionError" in str(marked(tmp_path / "course", "peeker"))
