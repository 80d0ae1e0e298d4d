"""The class report and the feedback pages, as a browser shows them."""

import re
from dataclasses import replace

import pytest

from autograder.course import Course
from autograder.grading.marks import Marking, OtherCell, Outcome, TaskMark
from autograder.grading.results import Part, Status
from autograder.outputs.feedback import write_feedback
from autograder.outputs.report import write_report
from tests.export.classes import FIRST, SECOND, class_of, result
from tests.intake.platform_downloads import ONE, THREE, TWO
from tests.site.accessibility import serious_faults
from tests.support.browsing import lab_in

ESSAY = "Clinics differ.\n\n<b>So</b> patients in one are alike."
COMMENT = "Use `cov_re`, **not** <img src=x> ![a](a.png) [b](javascript:alert(1))"
TASKS = [
    TaskMark("test_a", "a", "Task 1", 3, 3, Outcome.RIGHT, "Right.", "def a(): return 1"),
    TaskMark("test_b", "b", "Task 2", 0, 1, Outcome.UNANSWERED, "Write the function."),
    TaskMark("test_c", "c", "Task 3", 0, 1, Outcome.MISTAKE, "That is `ML`.", "x" * 300),
]
OTHERS = [OtherCell("markdown", "Clinics differ."), OtherCell("markdown", "A note in the margin.")]


def worked(who, essay_points, activity=FIRST):
    parts = [Part(task.test, task.title, task.out_of, task.points, task=task) for task in TASKS]
    parts[0] = replace(parts[0], extra_credit=3, comment=COMMENT)
    parts.append(Part("written", "Written answer", 3, essay_points, text=ESSAY))
    found = result(who, activity, Status.PENDING if essay_points is None else 9, "Moodle")
    marking = Marking(TASKS, {"written": ESSAY}, [], OTHERS)
    return replace(
        found, parts=tuple(parts), marking=marking, notes=("Attempt 2 (b.ipynb) counts.",)
    )


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    course = Course(tmp_path_factory.mktemp("pages") / "course")
    again = worked(ONE._replace(number=201), 3, SECOND)
    again = replace(again, student=replace(again.student, person="Student One_101"))
    results = class_of(worked(ONE, 3), worked(TWO, None), worked(THREE, None), again)
    for each in results.results.values():
        write_feedback(course, results, each)
    write_report(course, results)
    return course


@pytest.fixture
def phone(browser):
    with browser.new_page(viewport={"width": 375, "height": 700}) as page:
        yield page


def opened(page, path):
    page.goto(path.as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    return page.inner_text("main")


def test_feedback_explains_itself(graded, phone):
    text = opened(phone, graded.feedback("Student One_101", FIRST))
    for said in "9 out of 8", "includes 3 of extra credit", "Not answered", "b.ipynb", "margin":
        assert said in text
    assert ESSAY in text and text.count("Clinics differ.") == 1
    assert phone.inner_text(".comment code") == "cov_re" and "<img src=x>" in text
    assert phone.locator("img, b, [href^=javascript]").count() == 0
    assert not serious_faults(phone, "main")


def test_a_pending_total_is_no_number(graded, phone):
    text = opened(phone, graded.feedback("Student Three_103", FIRST))
    assert "No total yet" in text and "not marked yet" in text and "out of" not in text


def test_the_report_has_a_row_a_person_and_no_pending_mark_in_its_mean(graded, phone):
    text = opened(phone, graded.report)
    rows = [row.split()[-2:] for row in phone.locator(".marks tbody tr").all_inner_texts()]
    assert rows == [["9", "9"], ["pending", "none"], ["pending", "none"]]
    assert "Mean: 9.0 out of 8. Pending, and so in no total here: 2" in text
    assert re.search(r"(?s)Deux-Trois.*Student Three.*It is unread\.\s+Mark it", text)
    assert phone.locator(".entry").count() == 1
    assert phone.locator(".marks tbody th").first.bounding_box()["width"] > 130
    assert not serious_faults(phone, "main")
    phone.locator(".marks button").first.click()
    phone.get_by_role("link", name="The student's feedback page").click()
    assert "Feedback for Student One" in phone.inner_text("main")


def test_a_mark_opens_in_jupyterlab(graded, browser):
    with lab_in(graded.root) as address, browser.new_page() as page:
        page.set_default_timeout(90_000)
        page.goto(f"{address}/lab/tree/report.html?token=test")
        report = page.frame_locator(".jp-HTMLViewer iframe")
        report.locator(".marks button").first.click()
        assert "patients in one are alike" in report.locator(":popover-open").inner_text()
        assert report.locator("a[href^=feedback]:visible, a[href^='#']:visible").count() == 0


def test_an_unchanged_page_is_not_written_again(tmp_path):
    course, results = Course(tmp_path), class_of(worked(ONE, 3))
    files = []
    for each in worked(ONE, 3), worked(ONE, 3), worked(ONE, 2):
        write_feedback(course, results, each)
        files.append(course.feedback(each.student.id, FIRST).stat().st_ino)
    assert files[0] == files[1] != files[2]
