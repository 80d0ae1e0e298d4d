"""One class whose files are a mess, graded once. Each student's name says what they did."""

import html
import json
import re

import pytest

from autograder import api
from autograder.demo.mishaps import mishaps
from autograder.grading.results import Cause
from tests.support.commandline import run
from tests.support.small_class import Class

SCRIPT = "<script>document.title='taken'</script><img src=x onerror=\"document.title='taken'\">"
HARMLESS = ["cells_duplicated", "metadata_lost", "renamed", "byte_order_mark", "corrected"]
HARMLESS += ["zipped_with_litter", "tests_deleted"]
UNREADABLE = ["cut_off", "printed_as_pdf"]


@pytest.fixture(scope="module")
def graded(sums_course, tmp_path_factory):
    term = Class(sums_course, tmp_path_factory.mktemp("messy"))
    attack = f"(_ for _ in ()).throw(ValueError({SCRIPT!r}))"
    files = {f"{name}/a.ipynb": term.work() for name in ("=1+1", "Lee, Jr")}
    files["html/a.ipynb"] = term.work(
        squared=attack, written=f"</pre>\n\n{SCRIPT}\n\n[a](javascript:b)"
    )
    folder = term.download(files)
    uploads = mishaps("sums", json.loads(term.work(written="My own words.")))
    for mishap in HARMLESS + UNREADABLE:
        for name, content in uploads[mishap].items():
            (folder / mishap / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / mishap / name).write_bytes(content)
    before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    term.graded = api.grade(term.course, folder)
    assert {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()} == before
    return term


@pytest.mark.parametrize("student", HARMLESS)
def test_a_messy_file_costs_nothing(graded, student):
    assert graded.scores()[student] == 8
    assert "My own words." in graded.feedback(student)


def test_only_unreadable_files_need_attention(graded):
    assert graded.causes == [(student, Cause.UNREADABLE) for student in UNREADABLE]
    assert [graded.scores()[student] for student in UNREADABLE] == [None, None]


def test_names_stay_text(graded):
    assert list(graded.scores().values()).count(8) == len(HARMLESS) + 2
    assert not re.search(r'(^|,)"?=', (graded.course.root / "grades.csv").read_text(), re.M)


def test_learners_html_stays_text_in_both_kinds_of_feedback(graded, browser):
    for write in lambda: None, lambda: graded.nbgrader().generate_feedback("sums", "html"):
        write()
        page = browser.new_page()
        page.route("http*://**", lambda route: route.abort())
        page.goto(graded.course.feedback("html", "sums").as_uri())
        assert SCRIPT in html.unescape(page.inner_text("body"))
        assert page.title() != "taken"
        assert page.locator("img[src=x], a[href^=javascript]").count() == 0
        page.close()


def test_the_unconfined_path_gives_the_same_score(term):
    download = term.download({"ann/a.ipynb": term.work(squared="x")})
    run("autograder", "grade", term.course.root, download, "--unconfined")
    assert term.scores() == {"ann": 3}
