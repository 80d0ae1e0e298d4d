"""The index for search.js, in place of Sphinx's own.

Sphinx's index drops numbers, cannot tell where a term is taught, and quotes whole pages, answers
and LaTeX included. This one holds a passage for each section, numbered item and glossary entry.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from urllib.parse import urljoin

from bs4 import Tag
from docutils import nodes
from sphinx.application import Sphinx
from sphinx.search.en import SearchEnglish

from .built import BuiltPage, built_pages

ANSWERS = ".question, .exercise, .completion, .reveal > :not(summary), .banks"
NOT_TEXT = (
    "div.math, .cell_output, .headerlink, .toctree-wrapper, .downloads, .player, .sliders, "
    ".result, .frame, .glossary-filter"
)
NAMED = re.compile(r"(?:Section|Chapter) \w+")


@dataclass
class Passage:
    """A part of a page that a search can lead to."""

    page: int
    anchor: str
    heading: str
    text: str
    names: list[str] = field(default_factory=list)  # such as Figure 5.1
    teaches: list[str] = field(default_factory=list)  # terms in bold
    defines: list[str] = field(default_factory=list)  # as a glossary entry
    explains: list[str] = field(default_factory=list)  # terms whose glossary entry points here


def _write_index(app: Sphinx, error: Exception | None) -> None:
    if error:
        return
    pages = [page for page in built_pages(app) if "nosearch" not in app.env.metadata[page.name]]
    synonyms: dict[str, list[str]] = {}
    explained: dict[str, list[str]] = defaultdict(list)
    for page in pages:
        for names, meaning in _glossary(page):
            synonyms |= {nodes.make_id(name): names for name in names}
            if see := meaning.select_one("a:has(.std-ref)"):
                explained[urljoin(page.name, str(see["href"])).partition(".html")[0]] += names
    passages = []
    for number, page in enumerate(pages):
        found = list(_passages(number, page, synonyms))
        for name in explained[page.name]:
            # The section that sets the term in bold, or else the top of the page.
            max(found, key=lambda p: (name in p.teaches, not p.anchor)).explains.append(name)
        passages += found
    index = {
        "pages": [[page.name, page.title, page.chapter] for page in pages],
        "passages": [asdict(passage) for passage in passages],
    }
    script = f"{SearchEnglish.js_stemmer_code}\nconst BOOK_INDEX = {json.dumps(index)};\n"
    Path(app.outdir, "searchindex.js").write_text(script, "utf-8")


def _passages(number: int, page: BuiltPage, synonyms: dict[str, list[str]]) -> Iterator[Passage]:
    for part in page.article.select(f"{ANSWERS}, {NOT_TEXT}"):
        part.extract()
    for maths in page.article.select(".math"):
        maths.string = "…"
    for names, meaning in _glossary(page):
        anchor = str(meaning.find_previous_siblings("dt")[len(names) - 1]["id"])
        yield Passage(number, anchor, names[0], _text(meaning), defines=names)
    for entries in page.article.select("dl.glossary"):
        entries.extract()
    for label in page.article.select(".number, .activity > .panel-title"):
        anchor = str(label.find_parents(id=True)[0]["id"])
        whole = label.find_parents(["figcaption", "div"])[0]
        yield Passage(number, anchor, _text(label), _text(whole), names=[_text(label)])
    # Take the innermost sections out first, so that each passage holds only its own text.
    sections = [section.extract() for section in reversed(page.article.select("section"))]
    for section in reversed(sections):
        title = section.select("h1, h2, h3, h4, h5, h6")[0].extract()
        passage = Passage(number, "", "", _text(section))
        if title.name == "h1":
            passage.names = NAMED.findall(page.title.partition(":")[0])
        else:
            passage.anchor, passage.heading = str(section["id"]), _text(title)
        for bold in section.select("strong"):
            passage.teaches += _terms(bold, synonyms)
        yield passage


def _glossary(page: BuiltPage) -> Iterator[tuple[list[str], Tag]]:
    """The names of each entry, and its meaning."""
    names: list[str] = []
    for part in page.article.select("dl.glossary > :is(dt, dd)"):
        if part.name == "dt":
            names.append(_text(part).removesuffix("#"))
        else:
            yield names, part
            names = []


def _terms(bold: Tag, synonyms: dict[str, list[str]]) -> list[str]:
    """The book sets a term in bold where it teaches it. Other bold words may open a paragraph."""
    link = bold.select_one('a[href*="#term-"]')
    entry = str(link["href"]).partition("#term-")[2] if link else bold.text
    names = synonyms.get(nodes.make_id(entry), [])
    return [_text(bold), *names] if names or bold.previous_sibling else []


def _text(element: Tag) -> str:
    for part in element.select("p, td, th, li, summary"):
        part.append(" ")
    return " ".join(element.text.split())


def _leave_out_sphinx_index(app: Sphinx) -> None:
    app.builder.search = False  # type: ignore[attr-defined]


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", _leave_out_sphinx_index)
    app.connect("build-finished", _write_index)
