"""Search, and the glossary's filter."""

import json
import re
from urllib.parse import urljoin

import pytest
from playwright.sync_api import expect

from tests.site.book import PAGES

FIND = "(query) => find(query).map(({address, anchor}) => `${address}#${anchor}`)"


@pytest.fixture(scope="module")
def find(context):
    with context.new_page() as page:
        page.goto("search.html")
        yield lambda query: page.evaluate(FIND, query)


@pytest.fixture(scope="module")
def index(site):
    script = (site / "searchindex.js").read_text("utf-8")
    return json.loads(script.partition("const BOOK_INDEX = ")[2].rstrip(";\n"))


def test_a_search_leads_to_the_page_and_back_to_the_results(page):
    page.goto("search.html?q=sandwich")
    first = page.locator("#search-results li").first
    expect(first.locator("mark").first).to_contain_text("andwich")
    page.locator(".bd-search-container input").fill("intracluster")
    first.get_by_role("link").click()
    expect(page).to_have_url(re.compile("3-icc"))
    page.go_back()
    expect(first.get_by_role("link")).to_have_attribute("href", re.compile("3-icc"))


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("sandwich", "binary/3-sandwich"),
        ("ICC", "recognising/3-icc"),
        ("intraclass correlation", "recognising/3-icc"),
        ("What is a design effect?", "recognising/4-design-effect"),
        ("clusters_needed", "further/false-positives/4-planning"),
        ("DEFF", "recognising/4-design-effect"),
        ("shrinkage", "linear-mixed/5-clinic-effects"),
        ("BLUP", "linear-mixed/5-clinic-effects"),
        ("Satterthwaite", "linear-mixed/3-tests"),
        ("satterth", "linear-mixed/3-tests"),
        ("GEE", "binary/3-gee"),
        ("generalised estimating equations", "binary/3-gee"),
        ("GLMM", "binary/2-glmm"),
        ("missing at random", "repeated/04-why-missing"),
        ("Activity 5.3", "binary/8-practice#activity-5-3"),
        ("activity5.3", "binary/8-practice#activity-5-3"),
        ("activity_5_3", "binary/8-practice#activity-5-3"),
        ("Fig 5.2", "recognising/3-icc#figure-5-2"),
        ("section 3", "binary/index"),
        ("Chapter A", "further/false-positives/index"),
        ("glossary", "reference/glossary"),
        ("walkthrough", "recognising/walkthrough-clinics"),
    ],
)
def test_the_page_that_teaches_it_comes_first(find, query, first):
    assert find(query)[0].startswith(f"book/{first}")


def test_every_term_in_bold_and_every_numbered_item_finds_its_page_first(find, html):
    homes = {}
    for name, page in html.items():
        for item in page.select('strong a[href*="#term-"], .number, .activity > .panel-title'):
            homes.setdefault(item.text.lower(), set()).add(name)
    assert len(homes) > 100
    # The glossary may send the reader on to a page that teaches the term more fully.
    for link in html["book/reference/glossary"].select("dd a:has(.std-ref)"):
        page = urljoin("book/reference/", link["href"]).partition(".html")[0]
        for term in link.find_parent("dd").find_previous_siblings():
            if term.name == "dd":
                break
            for query in homes:
                if query.rstrip("s") == term.text.lower().rstrip("#s"):
                    homes[query].add(page)
    firsts = {query: find(query)[0].partition("#")[0] for query in homes}
    assert {query: first for query, first in firsts.items() if first not in homes[query]} == {}


@pytest.mark.parametrize(
    "spellings",
    [
        ("generalised", "generalized"),
        ("randomisation", "randomization"),
        ("neighbourhoods", "neighborhood"),
        ("programme", "program"),
        ("analyse", "analyze"),
        ("centred", "centered"),
        ("modelling", "modeling"),
        ("drop-out", "dropout"),
        ("Type I error", "type 1 error"),
        ("AR(1)", "AR1"),
        ("Cluster-Specific", "cluster specific"),
    ],
)
def test_either_spelling_finds_the_same(find, spellings):
    british, american = map(find, spellings)
    assert british and british[:1] == american[:1]


def test_the_index_holds_no_answer_and_no_latex(index, html):
    text = json.dumps(index, ensure_ascii=False)
    assert re.findall(r"\\\\[a-z(\[]\S*|[\^_]\{", text) == []
    hidden = ".why > p, .choice label, .solution li > p, .reveal > p"
    answers = {
        " ".join(part.text.split()) for page in html.values() for part in page.select(hidden)
    }
    answers = {re.sub(r"^(Right|Not quite)\. ", "", answer) for answer in answers}
    assert len(answers) > 400
    # A few words, such as the name of a method, may well stand in the teaching too.
    assert [answer for answer in answers if len(answer.split()) > 8 and answer in text] == []


def test_every_page_is_indexed_but_the_question_banks(index):
    names = {name for name, _, _ in index["pages"]}
    assert names == {*PAGES} - {"book/reference/question-banks"}


def test_an_odd_query_finds_nothing_and_breaks_nothing(page):
    page.goto("search.html")
    for query in ["zzzz", "<img src=x onerror=alert(1)>", "\\(", "the", "5.99"]:
        page.locator(".bd-search-container input").fill(query)
        expect(page.locator("#search-results").get_by_role("status")).to_contain_text("Nothing")


def test_the_glossary_filters(page):
    page.goto("book/reference/glossary.html")
    terms, box = page.locator("dl.glossary dt:visible"), page.get_by_label("Filter the glossary")
    everything = terms.count()
    for typed, term in [
        ("  SANDWICH ", "sandwich standard error"),
        ("randomized", "cluster-randomised trial"),
        ("generalised", "GEE"),
        ("mixed-effects", "linear mixed model"),
        ("dropout", "drop-out"),
        ("odds ratios", "attenuation"),
    ]:
        box.fill(typed)
        assert 0 < terms.count() < everything / 4, typed
        expect(terms.filter(has_text=term).first).to_be_visible()
    box.fill("<zzz>")
    expect(terms).to_have_count(0)
    expect(page.get_by_text("No entries match.")).to_be_visible()
    box.fill("")
    expect(terms).to_have_count(everything)
