"""Fit the theme to the book: it ships far more than the book uses."""

from pathlib import Path
from typing import Any

from docutils import nodes
from fontTools import subset
from sphinx.application import Sphinx

# Menu, sun, moon, half circle, magnifiers, angles, chevron, download, external link, cross.
ICONS = "\uf0c9\uf185\uf186\uf042\uf002\uf010\uf104\uf105\uf078\uf019\uf35d\uf00d"
MATH_FILES = ("_static/katex", "_static/auto-render")
SPHINX_SEARCH = ("_static/sphinx_highlight", "_static/searchtools", "_static/language_data")
UNUSED = ("**/*.map", "scripts/bootstrap.js*", "scripts/fontawesome.js*", "vendor/**/*.ttf")


def _drop_unused_files(
    app: Sphinx, page: str, template: str, context: dict[str, Any], tree: nodes.document | None
) -> None:
    has_maths = 'class="math' in context.get("body", "")
    unused = SPHINX_SEARCH if has_maths else SPHINX_SEARCH + MATH_FILES
    for kind in ("script_files", "css_files"):
        context[kind][:] = [f for f in context[kind] if not str(f.filename).startswith(unused)]


def _name_toggles_by_their_text(
    app: Sphinx, page: str, template: str, context: dict[str, Any], tree: nodes.document | None
) -> None:
    """Voice control needs a name that matches the words on show, and myst-nb gives another."""
    if body := context.get("body"):
        context["body"] = body.replace(' aria-label="Toggle hidden content"', "")


def _trim_static_files(app: Sphinx, error: Exception | None) -> None:
    if error or app.builder.format != "html":
        return
    static = Path(app.outdir) / "_static"
    options = subset.Options(flavor="woff", layout_features=[])
    with subset.load_font(static / "vendor/fontawesome/webfonts/fa-solid-900.ttf", options) as font:
        subsetter = subset.Subsetter(options)
        subsetter.populate(text=ICONS)
        subsetter.subset(font)
        subset.save_font(font, static / "fonts/icons.woff", options)
    for pattern in UNUSED:
        for path in static.glob(pattern):
            path.unlink()
    (static.parent / ".nojekyll").touch()  # or GitHub Pages hides the folders that start with _


def setup(app: Sphinx) -> None:
    app.connect("html-page-context", _drop_unused_files, priority=900)
    app.connect("html-page-context", _name_toggles_by_their_text)
    app.connect("build-finished", _trim_static_files)
