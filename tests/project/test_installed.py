"""The package installed away from the checkout, and used without activating its environment."""

import re
import subprocess
import sys
import sysconfig
import tomllib
import zipfile
from pathlib import Path

import pytest
import yaml

from tests.grading.helpers import FULL, grades, hand_in, marked, notebook

ROOT = Path(__file__).parents[2]
NOT_FROM_CONDA = {"landlock", "pyseccomp", "sphinxcontrib-katex"}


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
        "data/*",
    ]:
        wanted = {f"depdata/_course/{p.relative_to(ROOT).as_posix()}" for p in ROOT.glob(pattern)}
        assert wanted and wanted <= names
    assert {name.split("/")[0] for name in names if ".dist-info" not in name} == {
        "autograder",
        "depdata",
    }


def test_an_installed_autograder_grades_and_hides_its_solutions(wheel, tmp_path):
    environment = tmp_path / "environment"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    pip = [sys.executable, "-m", "pip", "--python", environment / "bin" / "python"]
    subprocess.run([*pip, "install", "--no-deps", "--no-index", wheel], check=True)
    packages = next(environment.glob("lib/*/site-packages"))
    # The libraries are borrowed, to save downloading them. The checkout is not on this path.
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    for solution in packages.glob("autograder/solutions/activity_5_[2-9].md"):
        solution.unlink()  # one activity shows it, and is quicker

    peek = f"open('{packages}/autograder/solutions/activity_5_1.md')"
    hand_in(tmp_path / "work", student=notebook(last=peek))
    for arguments in (["new", "course"], ["grade", "course", "work"], ["export", "course"]):
        command = [environment / "bin" / "autograder", *arguments]
        subprocess.run(command, cwd=tmp_path, env={"HOME": str(tmp_path), "PATH": ""}, check=True)
    assert grades(tmp_path / "course") == {"student": FULL}
    assert "PermissionError" in str(marked(tmp_path / "course", "student")["cells"][-1])


def test_conda_gets_the_same_dependencies():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    wanted = [d for d in project["dependencies"] if re.match(r"[\w-]+", d)[0] not in NOT_FROM_CONDA]
    python, *listed, _, _ = yaml.safe_load((ROOT / "environment.yml").read_text())["dependencies"]
    assert python.startswith(f"python{project['requires-python']}")
    assert [name.replace("matplotlib-base", "matplotlib") for name in listed] == wanted
