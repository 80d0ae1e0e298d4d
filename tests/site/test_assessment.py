"""The final assessment: complete only at 100% with a reflection, and kept in the browser."""

import pytest
from playwright.sync_api import expect

from tests.site.accessibility import serious_faults
from tests.site.book import RELEASE, pages_with

(NAME,) = pages_with("completion")
KEY = "dependent-data:assessment:v1"
REFLECTION = "<b>Clinics</b> count, not patients. " + "I would allow for the clusters. " * 9


@pytest.fixture
def assessment(page):
    page.goto(f"{NAME}.html")
    return page


def answer(question, right):
    question.locator(f"[data-right={str(right).lower()}] input").first.press("Space")
    question.page.keyboard.press("Enter")


def expect_complete(page, complete):
    words = "You have completed the lesson." if complete else "The lesson is not complete yet."
    expect(page.locator("#progress-verdict")).to_have_text(words)
    expect(page.locator("#record-sheet")).to_be_visible(visible=complete)
    expect(page.get_by_role("button", name="Print")).to_be_enabled(enabled=complete)


def test_from_a_wrong_answer_to_a_printed_record_and_a_clean_slate(assessment):
    page = assessment
    first, *others = page.locator(".question").all()
    reflection = page.get_by_label("Your reflection")
    answer(first, right=False)
    for question in others:
        answer(question, right=True)
    reflection.fill(REFLECTION)
    page.reload()
    expect(page.locator("#questions-progress")).to_have_text("14 of 15 questions right")
    expect(first.locator(".reread a")).to_be_visible()
    expect(reflection).to_have_value(REFLECTION)
    expect_complete(page, False)

    answer(first, right=True)
    expect_complete(page, True)
    for too_little in ("", "It was fine.", ". " * 80):
        reflection.fill(too_little)
        expect_complete(page, False)
    reflection.fill(REFLECTION)
    page.get_by_label("Name").fill("A. Reader")
    page.reload()
    expect_complete(page, True)
    assert serious_faults(page, ".completion") == []

    page.emulate_media(media="print")
    expect(first).to_be_hidden()
    expect(page.locator("#reader-name")).to_have_value("A. Reader")
    expect(page.locator("#record-reflection")).to_be_visible()
    expect(page.locator("#record-reflection")).to_contain_text("<b>Clinics</b>")
    page.emulate_media(media="screen")

    page.once("dialog", lambda dialog: dialog.dismiss())
    page.get_by_role("button", name="Clear").click()
    expect_complete(page, True)
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Clear").click()
    expect(page.locator("#questions-progress")).to_have_text("0 of 15 questions right")
    expect(reflection).to_have_value("")
    assert page.evaluate("(key) => localStorage.getItem(key)", KEY) is None


def test_a_second_tab_does_not_undo_the_first(assessment, context):
    with context.new_page() as second:
        second.goto(f"{NAME}.html")
        assessment.get_by_label("Your reflection").fill(REFLECTION)
        expect(second.get_by_label("Your reflection")).to_have_value(REFLECTION)
        answer(second.locator(".question").first, right=True)
    assessment.reload()
    expect(assessment.get_by_label("Your reflection")).to_have_value(REFLECTION)
    expect(assessment.locator("#questions-progress")).to_contain_text("1 of 15")


@pytest.mark.parametrize("stored", ["{", "7", '{"answers": {"old": 0}, "reflection": 3}'])
def test_damaged_or_outdated_progress_starts_afresh(assessment, stored):
    assessment.evaluate("([key, value]) => localStorage.setItem(key, value)", [KEY, stored])
    assessment.reload()
    expect(assessment.locator("#questions-progress")).to_contain_text("0 of 15")
    answer(assessment.locator(".question").first, right=True)
    expect(assessment.locator("#questions-progress")).to_contain_text("1 of 15")


def test_answers_that_are_picked_are_kept_and_can_be_checked_together(assessment):
    page = assessment
    page.evaluate(
        "for (const key of document.querySelectorAll('[data-right=true] input')) key.click()"
    )
    page.locator("#question-1 [data-right=false] input").first.check()
    page.reload()
    expect(page.locator(".question input:checked")).to_have_count(15)
    expect(page.locator(".why:visible")).to_have_count(0)
    expect(page.locator("#unchecked")).to_contain_text("15 answers still to check")
    page.get_by_role("button", name="Check all").click()
    expect(page.locator("#questions-progress")).to_have_text("14 of 15 questions right")
    expect(page.locator("#to-revisit a")).to_have_text(["1"])
    expect(page.locator("#unchecked")).to_be_hidden()


def test_one_word_is_a_word(assessment):
    for text, count in [("Clusters", "1 word of"), ("Clusters count", "2 words of")]:
        assessment.get_by_label("Your reflection").fill(text)
        expect(assessment.locator("#reflection-progress")).to_contain_text(count)


def test_progress_that_the_first_release_stored_still_opens(assessment):
    page = assessment
    page.evaluate("(stored) => void Object.assign(localStorage, stored)", RELEASE["begun"])
    page.reload()
    expect(page.locator("#questions-progress")).to_have_text("3 of 15 questions right")
    expect(page.locator("#question-1 .verdict")).to_contain_text("Try again.")
    expect(page.get_by_label("Your reflection")).to_have_value("So far, so good.")
    page.evaluate("(stored) => void Object.assign(localStorage, stored)", RELEASE["finished"])
    page.reload()
    expect_complete(page, True)
    expect(page.locator("#record-summary")).to_contain_text("Completed on 3 November 2026")
    expect(page.get_by_label("Name")).to_have_value("A. Reader")


def test_what_a_reader_does_before_the_script_arrives_is_kept(page):
    held = []
    page.route("**/quiz.js*", lambda route: held.append(route))
    page.goto(f"{NAME}.html", wait_until="commit")
    page.get_by_label("Your reflection").fill("An early start")  # so all the options have arrived
    page.locator("#question-2 input").last.check()
    held.pop().continue_()
    expect(page.locator("#unchecked")).to_contain_text("1 answer still")
    expect(page.locator("#question-2 input").last).to_be_checked()
    expect(page.locator("#reflection-progress")).to_contain_text("3 words")
