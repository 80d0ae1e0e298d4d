"""The finished pages, for the files that are made from them at the end of a build."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from bs4 import BeautifulSoup, Tag
from sphinx.application import Sphinx


class BuiltPage(NamedTuple):
    """A page's place in the book, and its own content."""

    name: str
    title: str
    chapter: str  # empty for a page that is inside none
    article: BeautifulSoup


def built_pages(app: Sphinx) -> Iterator[BuiltPage]:
    """Each page in reading order."""
    titles = {name: title.astext() for name, title in app.env.titles.items()}
    for name, (parent, _, _) in app.env.collect_relations().items():
        chapter = titles[parent] if parent and parent != app.config.root_doc else ""
        yield BuiltPage(name, titles[name], chapter, article_of(app, name))


def article_of(app: Sphinx, page: str) -> BeautifulSoup:
    """A page's own content, freshly parsed, so that the caller may cut it up."""
    html = Path(app.outdir, f"{page}.html").read_text("utf-8")
    # Most of a page is the contents beside it, which would take longer to parse.
    return BeautifulSoup(html[html.index("<article") : html.rindex("</article>")], "html.parser")


def latex_of(maths: Tag) -> str:
    """An element's LaTeX, without its brackets or the book's own colours for the two variances."""
    return re.sub(r"\\(between|within)(?=\{)", "", maths.text.strip()[2:-2].strip())
