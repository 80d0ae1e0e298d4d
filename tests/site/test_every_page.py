"""Each page in a real browser. `watch` notes its errors and outside requests."""

import pytest

from tests.site.accessibility import contrast_faults, serious_faults
from tests.site.book import PAGES
from tests.site.conftest import watch

# What a change of width or theme can break. Every rule runs once, on the desktop.
LOOKS = ["link-in-text-block", "scrollable-region-focusable", "target-size"]

UNFOLD = """() => {
    for (const folded of document.querySelectorAll("article details")) folded.open = true;
    for (const why of document.querySelectorAll(".why")) why.hidden = false;
}"""
UNRENDERED = """() => [...document.querySelectorAll("article .math")]
    .filter((math) => !math.querySelector(".katex") || math.querySelector(".katex-error"))
    .map((math) => math.textContent)"""
SETTLED = """async () => {
    const paint = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    await paint();
    await document.fonts.ready;
    await Promise.all([...document.images].map((image) => image.decode()));
    for (const animation of document.getAnimations()) animation.finish();
    await paint();
}"""
STICKING_OUT = """() => [...document.querySelectorAll("article :is(p, li, figure, div, pre, img)")]
    .filter((box) => box.getBoundingClientRect().right > innerWidth)
    .map((box) => box.outerHTML.slice(0, 120))"""
FRAMES_FETCHED = """new Set(performance.getEntriesByType("resource")
    .map(({name}) => name).filter((name) => name.endsWith(".webp"))).size"""
SHOWN = """async (slider) => {
    const explorer = slider.closest(".explorer");
    while (explorer.dataset.state === "loading") await new Promise((done) => setTimeout(done, 20));
    const picture = await (await fetch(explorer.querySelector("img").src)).arrayBuffer();
    const digest = new Uint8Array(await crypto.subtle.digest("SHA-1", picture)).join();
    return [digest, explorer.querySelector(".result").textContent, slider.ariaValueText];
}"""
# Code or output that scrolls sideways, and p-values in a table that lie off the screen.
OUT_OF_SIGHT = """() => [...document.querySelectorAll("article :is(pre, thead th)")]
    .filter((box) => box.checkVisibility())
    .filter((box) => box.matches("pre") || /P>\\||^p(-value)?$/.test(box.textContent.trim()))
    .filter((box) => box.scrollWidth > box.clientWidth + 1
        || box.getBoundingClientRect().right > innerWidth)
    .map((box) => box.textContent.slice(0, 60))"""


@pytest.fixture(scope="module")
def tab(context):
    """One tab for all pages, with its faults and the looks whose contrast has been judged."""
    with context.new_page() as page:
        yield page, watch(page), []


def check_on_a_desktop_in_light(page):
    assert page.get_attribute("html", "data-theme") == "light"
    assert serious_faults(page, "main", rules={"color-contrast": {"enabled": False}}) == []


def check_on_a_small_phone_in_dark(page):
    assert page.get_attribute("html", "data-theme") == "dark"
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    assert page.evaluate(STICKING_OUT) == []
    assert page.evaluate(OUT_OF_SIGHT) == []
    assert serious_faults(page, "main", runOnly=LOOKS) == []


def move_every_slider(page):
    """From one end to the other, each changes the picture, the words and its own readout."""
    explorers = page.locator(".explorer").all()
    assert page.evaluate(FRAMES_FETCHED) == len(explorers)  # the others wait until they are needed
    for explorer in explorers:
        for slider in explorer.get_by_role("slider").all():
            start, seen = slider.input_value(), []
            for key in ("Home", "End"):
                slider.press(key)
                seen.append(slider.evaluate(SHOWN))
            assert [first != last for first, last in zip(*seen, strict=True)] == [True] * 3
            slider.fill(start)


@pytest.mark.parametrize("name", PAGES)
def test_page_works_on_a_desktop_in_light_and_on_a_small_phone_in_dark(tab, name):
    page, faults, looks = tab
    faults.clear()
    page.goto(f"{name}.html")
    page.evaluate(UNFOLD)
    # The contents are the same on every page, and have a test of their own below.
    page.evaluate("document.querySelector('nav.bd-links').remove()")
    assert page.evaluate(UNRENDERED) == []
    views = [
        (1280, "light", check_on_a_desktop_in_light),
        (320, "dark", check_on_a_small_phone_in_dark),
    ]
    # Begin with the view that the last page left.
    for width, theme, check in sorted(
        views, key=lambda view: view[0] != page.viewport_size["width"]
    ):
        page.set_viewport_size({"width": width, "height": 720})
        page.emulate_media(color_scheme=theme)
        page.evaluate(SETTLED)
        check(page)
        assert contrast_faults(page, looks) == []
    move_every_slider(page)
    assert faults == []


def test_a_missing_file_or_one_from_another_site_would_be_caught(unwatched, address):
    unwatched.goto("book/welcome.html")
    faults = watch(unwatched)
    load = "(src) => Object.assign(new Image(), {src}).decode().catch(() => null)"
    unwatched.evaluate(load, "absent.png")
    unwatched.evaluate(load, address.replace("127.0.0.1", "localhost") + "_static/favicon.svg")
    assert "404" in "".join(faults) and "Content Security Policy" in "".join(faults)


def test_faint_text_would_be_caught_in_a_look_that_is_new(page):
    looks = []
    page.goto("book/welcome.html")
    assert contrast_faults(page, looks) == []
    page.evaluate("document.querySelector('article p').style.color = '#bbb'")
    assert contrast_faults(page, looks)


@pytest.mark.parametrize("theme", ["light", "dark"])
@pytest.mark.parametrize("name", ["book/recognising/3-icc.html", "search.html?q=cluster"])
def test_the_frame_around_the_pages_is_accessible(page, name, theme):
    page.emulate_media(color_scheme=theme)
    page.goto(name)
    assert page.get_attribute("html", "data-theme") == theme
    assert serious_faults(page, "html") == []
