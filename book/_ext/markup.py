"""HTML elements that docutils has no node for, such as <details>, and their directives' base."""

from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective
from sphinx.util.osutil import relative_uri
from sphinx.writers.html5 import HTML5Translator

TEMPLATES = Path(__file__).parent / "templates"


class Block(nodes.General, nodes.Element):
    """An element that holds paragraphs or other blocks."""


class Line(nodes.General, nodes.TextElement):
    """An element that holds running text."""


def block(tag: str, *children: nodes.Node, css: str = "", **attributes: str) -> Block:
    """`<tag class=css>`. An underscore in an attribute's name stands for a hyphen."""
    return Block("", *children, tag=tag, classes=css.split(), html=attributes)


def line(tag: str, *children: nodes.Node | str, css: str = "", **attributes: str) -> Line:
    """The same as `block`, around running text."""
    text = [nodes.Text(child) if isinstance(child, str) else child for child in children]
    return Line("", "", *text, tag=tag, classes=css.split(), html=attributes)


def download_link(page: str, path: str, label: str, **attributes: str) -> Line:
    """A link from a page that saves the file at this path in the site."""
    href, name = relative_uri(page, path), Path(path).name
    return line("a", label, css="reference download", href=href, download=name, **attributes)


def reference(page: str, kind: str, target: str, title: str | None = None) -> nodes.Element:
    """A link that Sphinx resolves, to a "ref" or a "doc". With no title, it takes the target's."""
    options = {"refdoc": page, "refdomain": "std", "reftype": kind, "reftarget": target}
    text = nodes.inline("", title or target)
    return addnodes.pending_xref("", text, refexplicit=bool(title), refwarn=True, **options)


def raw(html: str) -> nodes.raw:
    """HTML that goes into the page as it is."""
    return nodes.raw("", html, format="html")


def template(name: str) -> nodes.raw:
    """The fixed piece of HTML that is kept under this name in templates/."""
    return raw((TEMPLATES / name).read_text("utf-8"))


class Directive(SphinxDirective):
    """A directive with Markdown inside."""

    has_content = True
    final_argument_whitespace = True

    def body(self) -> list[Any]:
        self.assert_has_content()
        return list(self.parse_content_to_nodes())

    def inline(self, text: str) -> list[nodes.Node]:
        return self.parse_inline(text, lineno=self.lineno)[0]

    def required(self, option: str) -> str:
        if not self.options.get(option):
            raise self.error(f"{{{self.name}}} needs :{option}:")
        return self.options[option]


def _open(writer: HTML5Translator, node: nodes.Element) -> None:
    attributes = {name.replace("_", "-"): value for name, value in node["html"].items()}
    writer.body.append(writer.starttag(node, node["tag"], "", **attributes))


def _close(writer: HTML5Translator, node: nodes.Element) -> None:
    writer.body.append(f"</{node['tag']}>")


def setup(app: Sphinx) -> None:
    app.add_node(Block, html=(_open, _close))
    app.add_node(Line, html=(_open, _close))
