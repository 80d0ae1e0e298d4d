"""A chapter as one notebook. It is made from the built pages, which hold the computed numbers."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import urljoin

from bs4 import BeautifulSoup, Tag
from markdownify import MarkdownConverter
from nbformat import NotebookNode, v4
from sphinx.application import Sphinx

from depdata.paths import BOOK_URL
from depdata.wheel import KERNEL, install_code

from .built import article_of, latex_of
from .execution import PRELUDE

LEFT_OUT = ".headerlink, .cell_output, .downloads, .toctree-wrapper, script, button, [hidden]"
LEFT_OUT += ", .player, .about-voice"
NEEDS_THE_PAGE = ".explorer, .question, .exercise, .activity"
CODE_HERE = "\N{OBJECT REPLACEMENT CHARACTER}"


class _Markdown(MarkdownConverter):
    def convert_span(self, element: Tag, text: str, *_: Any, **__: Any) -> str:
        return f"${latex_of(element)}$" if element.css.match(".math") else text

    def convert_div(self, element: Tag, text: str, *_: Any, **__: Any) -> str:
        text = f"$${latex_of(element)}$$" if element.css.match(".math") else text
        return f"\n\n{text}\n\n"


def chapter_notebook(app: Sphinx, pages: list[str]) -> NotebookNode:
    """The pages' text, code and explorers, after a cell that installs and imports all they need."""
    prelude = PRELUDE.read_text("utf-8").partition("\n")[2].strip()
    title, *cells = (cell for page in pages for cell in _cells(app, page))
    cells = [title, v4.new_code_cell(f"{install_code(BOOK_URL)}\n\n{prelude}"), *cells]
    for number, cell in enumerate(cells):
        cell.id = f"cell-{number}"
    return v4.new_notebook(cells=cells, metadata={"kernelspec": KERNEL})


def _cells(app: Sphinx, page: str) -> Iterator[NotebookNode]:
    article = article_of(app, page)
    address = f"{BOOK_URL}{page}.html"
    code = _take_code(article)
    _link_to_page(article, address)
    for element in article.select(LEFT_OUT):
        element.extract()
    for name, attribute in [("a", "href"), ("img", "src")]:
        for element in article.select(f"{name}[{attribute}]"):
            element[attribute] = urljoin(address, str(element[attribute]))
    for element in article.select(".panel-title, .term, summary"):
        element.name = "strong"
        element.wrap(article.new_tag("p"))
    markdown = _Markdown(heading_style="atx", bullets="-").convert_soup(article)
    for text, source in zip(markdown.split(CODE_HERE), [*code, ""], strict=True):
        if text.strip():
            yield v4.new_markdown_cell(text.strip())
        if source:
            yield v4.new_code_cell(source)


def _take_code(article: BeautifulSoup) -> list[str]:
    """Leave a mark in place of each code cell and each of depdata's explorers, and return them."""
    code = []
    for element in article.select('.cell_input pre, .explorer[data-call^="depdata."]'):
        code.append(str(element.get("data-call") or element.text.strip()))
        element.replace_with(CODE_HERE, *element.select("figcaption"))
    return code


def _link_to_page(article: BeautifulSoup, address: str) -> None:
    """Send the reader to the book for what works only there, once for a run of such parts."""
    parts = article.select(NEEDS_THE_PAGE)
    opening = [part.find_previous_sibling() not in parts for part in parts]
    for part, opens_run in zip(parts, opening, strict=True):
        if opens_run:
            link = article.new_tag("a", href=address, string="Try this part in the book.")
            part.insert_before(link)
            link.wrap(article.new_tag("p"))
        part.extract()
