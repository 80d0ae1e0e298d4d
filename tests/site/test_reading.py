"""What a reader does on a page, by keyboard wherever there is a control."""

import re

import pytest
from playwright.sync_api import expect

from tests.site.accessibility import serious_faults
from tests.site.book import RELEASE
from tests.support.weight import LIMIT, first_load, heavy_pages

PRACTICE = "book/recognising/7-practice.html"


def tab_to(page, control):
    element = control.element_handle()
    for _ in range(150):
        page.keyboard.press("Tab")
        if element.evaluate("(control) => control === document.activeElement"):
            return
    pytest.fail("The Tab key never reaches it.")


def test_the_sites_first_page_names_its_icon(site):
    assert 'rel="icon" href="_static/favicon.svg"' in (site / "index.html").read_text("utf-8")


def test_the_sites_address_leads_to_the_welcome_page(page):
    page.goto("")
    expect(page.locator("h1")).to_contain_text("Dependent Data")


def test_the_menu_opens_on_a_phone(page):
    page.set_viewport_size({"width": 375, "height": 667})
    page.goto("book/welcome.html")
    link = page.get_by_role("navigation").get_by_role("link", name="Glossary")
    expect(link).not_to_be_in_viewport()
    tab_to(page, page.locator(".primary-toggle"))
    page.keyboard.press("Enter")
    expect(link).to_be_visible()
    page.evaluate("Promise.all(document.getAnimations().map((slide) => slide.finished))")
    assert serious_faults(page, "html") == []
    link.click()
    expect(page.locator("h1")).to_contain_text("Glossary")


def test_a_slider_states_the_right_result(page):
    page.goto("book/recognising/4-design-effect.html")
    page.locator("h1 a").focus()
    tab_to(page, page.get_by_role("slider", name="ICC"))
    page.keyboard.press("ArrowRight")  # to 0.1, with 30 clinics of 30: 1 + 29 * 0.1 = 3.9
    expect(page.locator(".explorer .result")).to_contain_text(
        "3.90, so 900 patients give an effective sample size of 231"
    )


def test_a_card_turns_over(page):
    page.goto("book/recognising/1-clusters.html")
    card = page.locator(".flip-cards details").first
    expect(card.locator("p")).to_be_hidden()
    page.locator("h1 a").focus()
    tab_to(page, card.locator("summary"))
    page.keyboard.press("Space")
    expect(card.locator("p")).to_be_visible()


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_a_question_explains_a_wrong_answer_and_then_the_right_one(page, theme):
    page.emulate_media(color_scheme=theme)
    page.goto(PRACTICE)
    question = page.locator("#question-1")
    question.get_by_role("button").press("Enter")
    expect(question.get_by_role("status")).to_have_text("Choose an option first.")

    page.locator("h1 a").focus()
    tab_to(page, question.get_by_role("radio").first)
    for key in ("Space", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(question.locator(".why:visible")).to_contain_text(["Not quite. Workers"])
    expect(question.locator(".reread a")).to_be_visible()
    expect(question.locator(".reread a")).to_have_attribute("href", "1-clusters.html")
    assert serious_faults(page, "#question-1") == []

    for key in ("Shift+Tab", "ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(question.get_by_role("status")).to_contain_text("Correct.")
    expect(question.locator(".why:visible")).to_have_count(4)
    assert serious_faults(page, "#question-1") == []
    page.keyboard.press("Tab")
    expect(page.locator("#question-2").get_by_role("radio").first).to_be_focused()


def test_a_knowledge_check_is_still_there_after_a_reread(page):
    page.goto(PRACTICE)
    first, second = page.locator("#question-1"), page.locator("#question-2")
    second.locator("input").last.check()
    first.locator("[data-right=false] input").first.check()
    first.get_by_role("button").click()
    first.locator(".reread a").click()
    page.wait_for_url("**/1-clusters.html")
    page.go_back()
    expect(first.get_by_role("status")).to_contain_text("Try again.")
    expect(second.locator("input").last).to_be_checked()

    first.locator("[data-right=true] input").check()
    expect(first.get_by_role("status")).to_be_empty()  # the old verdict was not about this option
    expect(first.locator(".why:visible")).to_have_count(0)
    first.get_by_role("button").click()
    page.get_by_role("button", name="Clear my answers").click()
    page.reload()
    expect(page.locator(".question input:is(:checked, :disabled)")).to_have_count(0)


def test_a_picture_and_its_sentence_stay_together_on_a_slow_or_dropped_connection(unwatched):
    page, held = unwatched, {}
    page.goto("book/recognising/3-icc.html")
    picture, sentence = page.locator(".explorer img"), page.locator(".explorer .result")
    slider, before = page.get_by_role("slider", name="ICC"), sentence.inner_text()
    page.route("**/*.webp", lambda route: held.update({route.request.url: route}))

    def move(key):
        slider.press(key)
        frame = "-".join(each.input_value() for each in page.get_by_role("slider").all())
        expect(page.get_by_text("Loading the picture")).to_be_visible()
        return next(url for url in held if url.endswith(f"/{frame}.webp"))

    overtaken, latest = move("End"), move("Home")
    expect(sentence).to_have_text(before)
    held[latest].continue_()
    expect(sentence).to_contain_text("At an ICC of 0,")
    with page.expect_request_finished():
        held[overtaken].continue_()
    expect(picture).to_have_js_property("src", latest)

    lost = move("ArrowRight")
    held[lost].abort()
    expect(sentence).not_to_contain_text("At an ICC of 0,")
    expect(picture).to_be_hidden()
    page.unroute("**/*.webp")
    page.get_by_role("button", name="Try again").click()
    expect(picture).to_be_visible()
    expect(picture).to_have_js_property("src", lost)
    expect(picture).not_to_have_js_property("naturalWidth", 0)


REFUSALS = {
    "blocked": "Object.defineProperty(window, name, {configurable: true, get() { throw Error() }})",
    "absent": "Object.defineProperty(window, name, {configurable: true, value: null})",
    "full": "Storage.prototype.setItem = () => { throw Error() }",
}


@pytest.mark.parametrize("refusal", REFUSALS)
def test_the_menu_search_and_questions_work_without_storage(page, refusal):
    page.add_init_script(
        f"for (const name of ['localStorage', 'sessionStorage']) {REFUSALS[refusal]}"
    )
    page.set_viewport_size({"width": 375, "height": 667})
    page.goto("book/finish/assessment.html")
    page.locator("#question-1 [data-right=true] input").check()
    page.keyboard.press("Enter")
    expect(page.locator("#questions-progress")).to_contain_text("1 of 15")
    expect(page.locator("#storage-note")).to_contain_text("not saving")
    page.locator(".theme-switch-button").click()
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    page.locator(".primary-toggle").click()
    page.get_by_role("navigation").get_by_role("link", name="Glossary").click()
    page.wait_for_url("**/glossary.html")
    page.locator(".bd-header-article").get_by_role("button", name="Search").click()
    page.keyboard.type("shrinkage\n")
    expect(page.locator("#search-results li").first).to_be_visible()


def test_every_control_in_the_header_shows_the_keyboards_focus(page):
    page.set_viewport_size({"width": 375, "height": 667})
    page.goto(PRACTICE)
    for control in page.locator(".bd-header-article :is(button, a):visible").all():
        tab_to(page, control)
        expect(control).to_have_css("outline-style", re.compile("solid|auto"))
        expect(control).not_to_have_css("outline-width", "0px")


def test_every_address_of_the_first_release_still_opens(page, html):
    moved = [name for name in RELEASE["pages"] if name not in html]
    assert moved
    for name in moved:
        page.goto(f"{name}.html#part", wait_until="commit")
        expect(page.locator("article h1")).to_be_visible()
    page.goto("book/reference/walkthrough-trial.html#check-it", wait_until="commit")
    expect(page.locator("#check-it")).to_be_in_viewport()


def test_the_heaviest_first_loads_are_light(browser, address, site):
    weights = {name: first_load(browser, address + name) for name in heavy_pages(site)}
    assert max(weights.values()) <= LIMIT, weights
