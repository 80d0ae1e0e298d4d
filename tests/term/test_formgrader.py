"""formgrader, in a real server and browser, on a course that `autograder grade` filled."""

import pytest
from playwright.sync_api import expect

from tests.support.browsing import lab_in
from tests.support.small_class import WRONG

ATTACK = "<img src=x onerror=alert(1)>"


@pytest.fixture
def formgrader(term, browser):
    with lab_in(term.course.root) as address, browser.new_page() as page:
        page.route(lambda url: "127.0.0.1" not in url, lambda route: route.abort())
        page.goto(f"{address}/api/status?token=test")

        def open_the_work():
            page.goto(f"{address}/formgrader/gradebook/sums/sums")
            link = page.locator("a[href*='/formgrader/submissions/']").first
            page.goto(link.evaluate("link => link.href"))
            doubled = expect(page.locator("#test_doubled"))
            doubled.to_have_attribute("placeholder", "3", timeout=60_000)
            return page

        yield open_the_work


def press(page, button):
    page.locator(".panel-heading:has(#written)").get_by_text(button).click()


def saving(page):
    return page.expect_response(lambda response: response.request.method == "PUT")


def test_marks_made_in_formgrader_last_through_a_term(term, formgrader):
    term.grade({"ann/a.ipynb": term.work(written=ATTACK, last=f"print({ATTACK!r})", **WRONG)})
    page = formgrader()
    expect(page.locator("#test_squared")).to_have_attribute("placeholder", "0")
    assert page.inner_text("body").count(ATTACK) >= 2  # the written answer and the code
    assert page.locator("img[src=x]").count() == 0
    with saving(page):
        press(page, "Full credit")
    for field, text in [("#test_squared", "0.5"), ("#written-comment", "Clearly put.")]:
        with saving(page):
            page.fill(field, text)
            page.locator(field).blur()
    assert term.grade() == {"ann": 3.5}
    assert "Clearly put." in term.feedback("ann")

    term.essay_points(4)
    assert term.grade() == {"ann": None}  # full credit at no points was no mark
    with saving(page := formgrader()):
        press(page, "Full credit")
    assert term.grade() == {"ann": 7.5}

    assert term.grade({"ann/b.ipynb": term.work(written="Second thoughts.", **WRONG)}) == {
        "ann": None
    }
    assert "Second thoughts." in (page := formgrader()).inner_text("body")
    with saving(page):
        press(page, "Resolve")
    assert term.grade() == {"ann": 7.5}
    assert "Clearly put." not in term.feedback("ann")
