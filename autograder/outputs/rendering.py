"""The HTML templates. Everything put into them is escaped, and no page runs or fetches anything."""

import re
from functools import cache, lru_cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape
lazy from markdown_it import MarkdownIt

from autograder.course.labels import short_label
from autograder.outputs.saving import points_text


def render_page(template: str, **values: object) -> bytes:
    """The page that a template in templates/ makes of these values."""
    return _TEMPLATES.get_template(template).render(values).encode(errors="replace")


@lru_cache(maxsize=1000)
def _with_code(text: str) -> Markup:
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


@lru_cache(maxsize=1000)
def _markdown(text: str) -> Markup:
    return Markup(_parser().render(text))


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark", {"html": False, "breaks": True}).disable(
        ["image", "heading", "lheading"]
    )


_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.filters |= {
    "with_code": _with_code,
    "markdown": _markdown,
    "points": points_text,
    "short": short_label,
}
