"""Each page in a real browser. The `page` fixture watches for errors and outside requests."""

import pytest

from tests.site.accessibility import serious_faults
from tests.site.book import PAGES

# What a change of width or theme can break. Every rule runs once, on the desktop.
LOOKS = ["color-contrast", "link-in-text-block", "scrollable-region-focusable", "target-size"]

UNFOLD = """() => {
    for (const folded of document.querySelectorAll("article details")) folded.open = true;
    for (const why of document.querySelectorAll(".why")) why.hidden = false;
    for (const animation of document.getAnimations()) animation.finish();
}"""
UNRENDERED = """() => [...document.querySelectorAll("article .math")]
    .filter((math) => !math.querySelector(".katex") || math.querySelector(".katex-error"))
    .map((math) => math.textContent)"""
PICTURES_LOAD = "Promise.all([...document.images].map((image) => image.decode()))"
NEXT_PAINT = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
STICKING_OUT = """() => [...document.querySelectorAll("article :is(p, li, figure, div, pre, img)")]
    .filter((box) => box.getBoundingClientRect().right > innerWidth)
    .map((box) => box.outerHTML.slice(0, 120))"""


@pytest.mark.parametrize("name", PAGES)
def test_page_works_on_a_desktop_in_light_and_on_a_phone_in_dark(page, name):
    page.goto(f"{name}.html")
    page.evaluate(UNFOLD)
    page.evaluate(PICTURES_LOAD)
    assert page.evaluate(UNRENDERED) == []
    assert page.get_attribute("html", "data-theme") == "light"
    assert serious_faults(page, "main") == []

    page.set_viewport_size({"width": 375, "height": 667})
    page.emulate_media(color_scheme="dark")
    page.reload()
    page.evaluate(UNFOLD)
    page.evaluate(PICTURES_LOAD)
    page.evaluate(NEXT_PAINT)
    assert page.get_attribute("html", "data-theme") == "dark"
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert page.evaluate(STICKING_OUT) == []
    assert serious_faults(page, "main", LOOKS) == []


@pytest.mark.parametrize("theme", ["light", "dark"])
@pytest.mark.parametrize("name", ["book/recognising/3-icc.html", "search.html?q=cluster"])
def test_the_frame_around_the_pages_is_accessible(page, name, theme):
    page.emulate_media(color_scheme=theme)
    page.goto(name, wait_until="networkidle")
    assert serious_faults(page, "html") == []
