"""The manual's commands run, and its links lead somewhere."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.commandline import SCRIPTS, grades
from tests.support.hand_ins import FULL, hand_in, notebook

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def test_the_instructors_commands_run_in_order(tmp_path):
    shutil.make_archive(tmp_path / "submissions", "zip", hand_in(tmp_path / "class", a=notebook()))
    hand_in(tmp_path / "late", b=notebook())
    (tmp_path / "gradebook.csv").write_text(
        "Student,ID,SIS User ID,SIS Login ID,Section,Activity 5.1 (7)\n"
        "Points Possible,,,,,10\n"
        "Student A,1,,a,One,\n"
    )
    lines = "".join(blocks(ROOT / "docs/instructors.md", "sh")).splitlines()
    commands = [line for line in lines if line.startswith("autograder ")]
    environment = os.environ | {"PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run(["sh", "-ec", "\n".join(commands)], cwd=tmp_path, env=environment, check=True)
    assert grades(tmp_path / "course") == {"a": FULL, "b": FULL}
    assert "Student A,1,,a,One,10" in (tmp_path / "course/export/canvas_grades.csv").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_make_targets_and_links_exist(page):
    text = page.read_text("utf-8")
    for target in set(re.findall(r"(?:^|`)make (\w+)", text, re.M)):
        subprocess.run(
            ["make", "--dry-run", "MAKE=true", target], cwd=ROOT, check=True, capture_output=True
        )
    prose = re.sub(r"^(`{3,}).*?^\1|`[^`\n]+`", "", text, flags=re.M | re.S)
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_is_short():
    assert len(PAGES[0].read_text("utf-8").splitlines()) <= 120
