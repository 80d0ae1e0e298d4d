"""The learner's and the instructor's whole paths, on Windows Python under Wine."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import nbformat
import pytest
from openpyxl import load_workbook
from playwright.sync_api import expect

from autograder.course import Course
from autograder.demo.classroom import Classroom, saved
from depdata.paths import ACTIVITIES
from tests.support.browsing import run_in_lab
from tests.support.commandline import grades
from tests.support.hand_ins import FULL, POINTS, answer, hand_in, notebook
from tests.support.kernels import printed_by, solved
from tests.support.wine import PIPES, Windows


@pytest.fixture(scope="module")
def windows(tmp_path_factory):
    """Set WINDOWS to a folder to keep the Python that is fetched, for the next run."""
    folder = Path(os.environ.get("WINDOWS") or tmp_path_factory.mktemp("windows"))
    folder.mkdir(exist_ok=True)
    windows = Windows(folder)
    windows.install()
    yield windows
    subprocess.run(["wineserver", "--kill"], env=windows.environment)  # of this prefix alone


def test_an_instructors_term(windows, tmp_path):
    home = tmp_path / "Documents (été)"
    course = Course(home / "course")
    home.mkdir()

    def autograder(*words, status=0):
        return windows.run("autograder", *words, cwd=home, status=status)

    autograder("new", "course")
    solution = course.solutions / "activity_5_1.md"
    text = solution.read_text("utf-8").replace('"points": 0', '"points": 2')
    solution.write_text(text, "utf-8-sig", newline="\r\n")  # as Notepad may save it
    assert "activity_5_1" in autograder("update", "course")

    hungry = answer("sbp_icc", "return len(b'x' * 3 * 2**30)")
    endless = answer("sbp_icc", "while True: pass")
    students = {
        "Đỗ": notebook(written="Clinics differ."),
        "hungry": notebook(**hungry),
        "endless": notebook(**endless),
    }
    shutil.make_archive(home / "work", "zip", hand_in(tmp_path / "work", **students))
    assert "--unconfined" in autograder("grade", "course", "work.zip", status=1)
    autograder("grade", "course", "work.zip", "--unconfined", "--timeout", "10")
    less = FULL - POINTS["sbp_icc"]
    assert grades(course.root) == {"Đỗ": None, "hungry": less, "endless": less}
    assert "memory" in course.feedback("hungry", "activity_5_1").read_text("utf-8")

    (home / "list.csv").write_text("Login;Activity 5.1\nĐỗ;\nhungry;\n", "utf-8-sig")
    assert "Đỗ" in autograder("export", "course", "list.csv", "--id-column", "Login")

    autograder("written", "course")
    workbook = load_workbook(course.workbook)
    workbook.active.cell(workbook.active.max_row, 3, 2)
    workbook.save(home / "marked.xlsx")
    autograder("written", "course", "marked.xlsx")

    # Excel holds a file open so that it cannot be replaced. So does open() on Windows.
    hand_in(home / "late", late=notebook())
    held = (
        "from autograder import cli; held = open('course/grades.csv');"
        "raise SystemExit(cli.main(['grade', 'course', 'late', '--unconfined']))"
    )
    assert "open in another program" in windows.run("python", "-c", held, cwd=home)

    autograder("exam", "course", "final", "--versions", "2")
    room = Classroom(course)
    paper = saved(room.notebook("final_b", room.right_answers("final_b")))
    hand_in(home / "exam", late={"paper.ipynb": paper})
    autograder("grade", "course", "exam", "--unconfined")
    assert grades(course.root)["Đỗ"] == FULL + 2
    assert "Not right" not in course.feedback("late", "final_b").read_text("utf-8")
    autograder("export", "course", "list.csv", "--id-column", "Login")
    [filled] = (course.root / "export").glob("*list*.csv")
    assert f"Đỗ;{FULL + 2:g}" in filled.read_text("utf-8-sig").replace(",", ";")


def test_every_activity_passes_its_self_checks(windows, tmp_path):
    names = [path.name for path in ACTIVITIES.glob("*.ipynb")]
    for name in names:
        nbformat.write(solved(Path(name).stem), tmp_path / name)
    windows.run("python", "-m", "nbconvert", "--execute", "--inplace", *names, cwd=tmp_path)
    for name in names:
        assert re.search(r"\b(\d+) of \1 tasks pass", printed_by(nbformat.read(tmp_path / name, 4)))


def test_a_learner_starts_the_book_and_jupyterlab(windows, browser, tmp_path):
    command = windows.command("depdata", "start", "my work", "--no-browser", "--book-port", "0")
    with subprocess.Popen(command, cwd=tmp_path, env=windows.environment, **PIPES) as process:
        try:
            printed = ""
            while "Ctrl-C" not in printed and (line := process.stdout.readline()):
                printed += line.decode()
            assert "Ctrl-C" in printed and "warnings" not in printed, printed
            book, lab = re.findall(r"http://\S+", printed)
            with browser.new_page() as page:
                page.goto(f"{book}book/recognising/3-icc.html")
                page.get_by_role("slider", name="ICC").press("ArrowRight")
                expect(page.locator(".explorer .result")).to_contain_text("At an ICC of 0.3,")
                code = "import depdata\ndepdata.explorers.icc()"
                output = run_in_lab(page, lab, tmp_path / "my work" / "mine.ipynb", code)
                output.get_by_role("slider").first.press("ArrowRight")
                expect(output).to_contain_text("At an ICC of 0.3,", timeout=60_000)
        finally:
            subprocess.run(["wineserver", "--kill"], env=windows.environment)
