"""The book's clean build, its pages' weight, and every slider in the book and in JupyterLab."""

import argparse
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser, Locator

import depdata
from depdata.start import LAB_PORT, free_port, jupyterlab
from tests.support.browsing import chromium, run_in_lab, started
from tests.support.commandline import timed
from tests.support.static_host import hosting
from tests.support.weight import LIMIT, first_load, heavy_pages

# From a key press until the new picture is decoded, on the browser's own clock.
TIME_NEXT_MOVE = """(image) => { window.moved = new Promise((done) => {
    let pressed;
    addEventListener("keydown", (key) => (pressed = key.timeStamp), {capture: true, once: true});
    const decoded = () => image.decode().then(() => done(performance.now() - pressed));
    image.addEventListener("load", decoded, {once: true});
}) }"""
# The steps from a slider to its far end: positive if that is on the right.
ROOM = """(slider) => {
    const [now, last] = [slider.value ?? slider.ariaValueNow, slider.max ?? slider.ariaValueMax];
    return Math.round(last - now >= now ? last - now : -now);
}"""
HEADING = f"{'ms from key to picture (limit 100)':40}{'moves':>7}{'median':>7}{'worst':>7}"
STOCK_PAGE = "# A stock page\n\n$$\\text{ICC} = \\frac{\\sigma^2_u}{\\sigma^2_u + \\sigma^2_e}$$\n"


def main(built: Path | None = None) -> None:
    with tempfile.TemporaryDirectory() as name, chromium() as browser:
        folder = Path(name)
        site = folder / "work" / ".book"
        if built:
            shutil.copytree(built, site)
        else:
            print(f"clean build: {timed('depdata', 'book', site):.0f} s (limit 120)")
        with hosting(site) as host:
            _weights(browser, host.address, site, folder / "stock")
            print(f"\n{HEADING}")
            _report("the book", _book_moves(browser, host.address, site))
        began = time.perf_counter()
        with started(site.parent, "--book-port", "0", "--lab-port", "0") as course:
            seconds = time.perf_counter() - began
            _report("JupyterLab", _lab_moves(browser, course.lab, site.parent / "explorers.ipynb"))
        state = "rebuilt" if "Building" in course.printed else "already built"
        print(f"\ndepdata start, book {state}, until both addresses answer: {seconds:.1f} s")


def lab_only() -> None:
    """Time the sliders in the JupyterLab of `depdata start`, with no book to build."""
    with (
        tempfile.TemporaryDirectory() as name,
        chromium() as browser,
        jupyterlab(Path(name), free_port(0, LAB_PORT)) as (_, lab),
    ):
        print(HEADING)
        _report("JupyterLab", _lab_moves(browser, lab, Path(name, "explorers.ipynb")))


def _weights(browser: Browser, book: str, site: Path, stock: Path) -> None:
    stock.mkdir()
    (stock / "page.md").write_text(STOCK_PAGE)
    (stock / "_toc.yml").write_text("format: jb-book\nroot: page\n")
    # Stock maths comes from another site, so it is switched off and not counted.
    (stock / "_config.yml").write_text("sphinx: {config: {mathjax_path: absent.js}}")
    timed("jupyter-book", "build", stock)
    with hosting(stock / "_build" / "html") as host:
        peer = first_load(browser, f"{host.address}page.html")
    weights = sorted((first_load(browser, book + page), page) for page in heavy_pages(site))
    print(f"\nfirst load, gzipped, figures included (limit {LIMIT // 1000} kB)")
    for label, (weight, page) in [
        ("welcome", (first_load(browser, f"{book}book/welcome.html"), "book/welcome.html")),
        ("heaviest", weights[-1]),
        ("stock", (peer, "a one-line Jupyter Book, before its maths")),
    ]:
        print(f"{label:10}{weight / 1000:5.0f} kB{weight / peer:6.2f} of stock  {page}")


def _book_moves(browser: Browser, book: str, site: Path) -> Iterator[tuple[float, str]]:
    with browser.new_page() as page:
        for path in sorted(site.glob("book/**/*.html")):
            if "data-frames" in path.read_text("utf-8"):
                page.goto(book + path.relative_to(site).as_posix())
                for explorer in page.locator(".explorer").all():
                    yield from _moves(explorer, str(explorer.get_attribute("data-call")))


def _lab_moves(browser: Browser, lab: str, notebook: Path) -> Iterator[tuple[float, str]]:
    names = depdata.explorers.__all__  # type: ignore[attr-defined]
    code = f"import depdata\nfor name in {names}:\n    display(getattr(depdata.explorers, name)())"
    with browser.new_page() as page:
        output = run_in_lab(page, lab, notebook, code)
        output.locator("img").nth(len(names) - 1).wait_for()
        page.wait_for_timeout(2000)  # JupyterLab goes on loading for a moment
        explorers = output.locator(".jp-OutputArea-child:has(img)").all()
        for name, explorer in zip(names, explorers, strict=True):
            yield from _moves(explorer, name)


def _moves(explorer: Locator, name: str) -> Iterator[tuple[float, str]]:
    """Move each slider two steps towards its far end, and one back."""
    image = explorer.locator("img")
    for slider in explorer.get_by_role("slider").all():
        room = slider.evaluate(ROOM)
        ahead, back = ("ArrowRight", "ArrowLeft") if room > 0 else ("ArrowLeft", "ArrowRight")
        for key in [ahead] * min(2, abs(room)) + [back]:
            image.evaluate(TIME_NEXT_MOVE)
            slider.press(key)
            # Two settings may draw the same picture, and then nothing is sent.
            wait = "() => Promise.race([moved, new Promise(_ => setTimeout(_, 3000))])"
            if milliseconds := image.evaluate(wait):
                yield milliseconds, name


def _report(label: str, moves: Iterator[tuple[float, str]]) -> None:
    times = sorted(moves)
    middle, (worst, name) = median(ms for ms, _ in times), times[-1]
    print(f"{label:40}{len(times):7}{middle:7.0f}{worst:7.0f}  {name}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--built", type=Path, help="an earlier build, to skip timing a new one")
    parser.add_argument("--lab-only", action="store_true", help="time only JupyterLab's sliders")
    options = parser.parse_args()
    if options.lab_only:
        lab_only()
    else:
        main(options.built)
