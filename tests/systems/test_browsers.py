"""The book's interactive parts in Firefox and WebKit, on a quick and on a slow connection.

Needs Firefox with geckodriver, and WebKitWebDriver with Xvfb and GStreamer's MP3 decoder.
"""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest
from selenium import webdriver
from selenium.common.exceptions import NoSuchElementException, StaleElementReferenceException
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

from tests.site.book import RELEASE, pages_with
from tests.support.static_host import hosting

SOUNDING = (
    "const audio = document.querySelector('audio'); return !audio.paused && audio.currentTime > 0.2"
)


def program(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.fail(f"Install {names[0]}.")


@contextmanager
def firefox(**preferences):
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr", "firefox")
    options.add_argument("-headless")
    for name, value in {"network.dns.disabled": True, **preferences}.items():
        options.set_preference(name, value)
    with webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver"))) as driver:
        yield driver


@contextmanager
def webkit():
    command = [
        program("Xvfb"),
        "-displayfd",
        "1",
        "-screen",
        "0",
        "1280x900x24",
        "-nolisten",
        "tcp",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as screen:
        try:
            settings = {"DISPLAY": f":{screen.stdout.readline().strip()}", "NO_AT_BRIDGE": "1"}
            settings["WEBKIT_DISABLE_COMPOSITING_MODE"] = "1"  # there is no graphics card
            service = webdriver.WebKitGTKService(
                program("WebKitWebDriver"), env=os.environ | settings
            )
            options = webdriver.WebKitGTKOptions()
            options.set_capability("timeouts", {"pageLoad": 60_000})
            with webdriver.WebKitGTK(options=options, service=service) as driver:
                yield driver
        finally:
            screen.terminate()


class Reader:
    """Someone at a browser, who waits for what they expect to see."""

    def __init__(self, driver, host):
        self.driver, self.host, self.run = driver, host, driver.execute_script

    def open(self, name):
        self.driver.get(self.host.address + name)
        self.until(lambda: self.run("return document.readyState") == "complete")

    def until(self, condition):
        passing = [NoSuchElementException, StaleElementReferenceException]
        return WebDriverWait(self.driver, 30, 0.1, passing).until(lambda _: condition())

    def find(self, selector):
        return self.until(lambda: self.driver.find_element(By.CSS_SELECTOR, selector))

    def click(self, selector):
        element = self.find(selector)
        self.run("arguments[0].scrollIntoView({block: 'center', behavior: 'instant'})", element)
        self.until(element.is_displayed)
        element.click()

    def sees(self, selector, words):
        self.until(lambda: words in self.find(selector).text)


@pytest.fixture(scope="module", params=[firefox, webkit])
def driver(request):
    with request.param() as driver:
        driver.set_window_size(500, 850)  # the narrowest that both allow, and laid out as a phone
        yield driver


@pytest.fixture(params=[0, 0.4], ids=["quick", "slow"])
def reader(request, driver, site):
    """A new address each time, so that the cache and the storage are empty."""
    with hosting(site) as host:
        host.delay = request.param
        yield Reader(driver, host)


def test_a_slider_and_a_dropped_connection(reader):
    reader.open("book/recognising/3-icc.html")
    slider, picture = reader.find(".explorer input"), reader.find(".explorer img")
    assert reader.find(".math .katex-html").is_displayed()
    # Note the picture that stands beside each new sentence.
    reader.run(
        """const [result, picture] = arguments; window.beside = [];
        new MutationObserver(() => beside.push(picture.src)).observe(result, {childList: true})""",
        reader.find(".explorer .result"),
        picture,
    )
    slider.send_keys(Keys.HOME)
    reader.sees(".explorer .result", "At an ICC of 0,")
    reader.until(lambda: picture.get_property("complete") and picture.get_property("naturalWidth"))
    assert "/0-" in reader.run("return beside.at(-1)")

    reader.host.dropped = True
    slider.send_keys(Keys.END)
    reader.sees(".explorer", "The picture did not arrive.")
    assert not picture.is_displayed()
    reader.host.dropped = False
    reader.click(".explorer .failed button")
    reader.until(lambda: picture.is_displayed() and picture.get_property("naturalWidth"))
    assert f"/{slider.get_attribute('max')}-" in picture.get_property("src")


def test_a_knowledge_check_a_reread_and_back(reader):
    reader.open("book/recognising/7-practice.html")
    reader.click("#question-1 [data-right=false] label")
    reader.click("#question-1 button")
    reader.click("#question-1 .reread a")
    reader.until(lambda: "1-clusters" in reader.driver.current_url)
    reader.driver.back()
    reader.sees("#question-1 .verdict", "Try again.")
    assert reader.find("#question-1 [data-right=false] input").is_selected()
    reader.click("#question-1 [data-right=true] label")
    reader.click("#question-1 button")
    reader.sees("#question-1 .verdict", "Correct.")


def test_back_leaves_a_slider_beside_its_own_sentence_and_a_reflection_whole(reader):
    def away_and_back():
        reader.open("book/welcome.html")
        reader.driver.back()
        reader.until(lambda: "welcome" not in reader.driver.current_url)

    reader.open("book/recognising/3-icc.html")
    reader.find(".explorer input").send_keys(Keys.HOME)
    reader.sees(".explorer .result", "At an ICC of 0,")
    away_and_back()
    says_zero = "At an ICC of 0," in reader.find(".explorer .result").text
    assert (reader.find(".explorer input").get_property("value") == "0") == says_zero
    reader.open("book/finish/assessment.html")
    reader.find("#reflection-text").send_keys("My own words")
    away_and_back()
    reader.sees("#reflection-progress", "3 words")
    assert reader.find("#reflection-text").get_property("value") == "My own words"


def test_the_assessment_keeps_old_progress_and_new_picks(reader):
    reader.open("book/finish/assessment.html")
    reader.run("Object.assign(localStorage, arguments[0])", RELEASE["begun"])
    reader.driver.refresh()
    reader.sees("#questions-progress", "3 of 15")
    reader.click("#question-9 [data-right=true] label")
    reader.find("#reflection-text").send_keys(" More words.")
    reader.driver.refresh()
    reader.click("#check-all")
    reader.sees("#questions-progress", "4 of 15")
    reader.sees("#reflection-progress", "6 words")


def test_a_number_exercise(reader):
    reader.open("book/recognising/exercises.html")
    problems = json.loads(reader.find(".exercise").get_attribute("data-problems"))
    reader.click(".exercise .fresh")
    stem = reader.find(".exercise .stem").text
    (problem,) = [problem for problem in problems if stem in problem["question"]]
    typed = f"{100 * problem['answer']:.1f} %".replace(".", ",")
    reader.find(".exercise input").send_keys(typed, Keys.ENTER)
    reader.sees(".exercise .verdict", "Correct.")
    reader.click(".exercise summary")
    reader.until(reader.find(".exercise .solution .katex-html").is_displayed)


def test_the_narration_plays_on_by_itself(reader):
    reader.open(f"{pages_with('narration')[0]}.html")
    reader.click(".player .play")
    reader.until(lambda: reader.run(SOUNDING))
    reader.find(".player select").send_keys("2")
    reader.sees("[aria-current=step]", "There are 30 clinics")
    reader.until(lambda: reader.run(SOUNDING))
    assert reader.find("audio").get_property("playbackRate") == 2
    reader.find(".player .next").click()
    reader.until(lambda: reader.run(SOUNDING))
    reader.find(".player .play").click()
    reader.until(lambda: reader.find("audio").get_property("paused"))
    assert reader.find(".player .play").text == "Play"


def use_the_menu_and_search(reader):
    reader.open("book/reference/walkthrough-trial.html")  # an old address
    reader.sees("article h1", "the trial")
    reader.until(lambda: reader.run("return document.readyState") == "complete")
    reader.click(".primary-toggle")
    reader.until(lambda: not reader.run("return document.getAnimations().length"))
    reader.click("dialog[open] a[href$='glossary.html']")
    reader.find("#glossary-filter").send_keys("randomized")
    reader.sees(".glossary-filter", "match")
    reader.until(lambda: reader.run("return document.readyState") == "complete")
    reader.click(".bd-header-article .search-button__button")
    reader.find("dialog[open] input").send_keys("Activity 5.3", Keys.ENTER)
    assert reader.find("#search-results a").get_attribute("href").endswith("#activity-5-3")


def test_the_menu_the_glossary_and_search(reader):
    use_the_menu_and_search(reader)


def test_a_summary_fits_the_screen(reader):
    reader.open("book/linear-mixed/2-output.html")
    summary = reader.find(".narrow-summary")
    assert "P>|z|" in summary.text and "Converged" in summary.text
    assert summary.get_property("scrollWidth") <= summary.get_property("clientWidth")


def test_firefox_with_site_data_blocked(site):
    with firefox(**{"network.cookie.cookieBehavior": 2}) as driver, hosting(site) as host:
        driver.set_window_size(500, 850)
        reader = Reader(driver, host)
        use_the_menu_and_search(reader)
        assert reader.run("return !(localStorage instanceof Storage)")
