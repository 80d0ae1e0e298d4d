"""Numbered things. "Figure 5.1" in any text links to the figure that was given that number."""

import re
from itertools import groupby

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx

from .markup import Directive, Line, block, line, reference

NUMBER = r"(?:5|[A-Z])\.\d+"
MENTION = re.compile(rf"\b((?:Box|Equation|Figure|Table|Worked\sExample)\s{NUMBER})\b")
NOT_PROSE = (
    nodes.FixedTextElement,
    nodes.literal,
    nodes.math,
    nodes.reference,
    nodes.title,
    addnodes.pending_xref,
)


class Numbered(Directive):
    """A directive whose argument is a number, a title, or the number and then the title."""

    optional_arguments = 1
    kind: str

    def heading(self, target: nodes.Element) -> list[nodes.Node]:
        """The number and title to show. Mentions of the number will link to `target`."""
        argument = self.arguments[0] if self.arguments else ""
        number, _, title = argument.partition(" ")
        if not re.fullmatch(NUMBER, number):
            return self.inline(argument)
        name = f"{self.kind} {number}"
        target["names"].append(nodes.make_id(name))
        self.state.document.note_explicit_target(target)
        self.set_source_info(target)
        return [line("span", name, css="number"), nodes.Text(" "), *self.inline(title)]

    def caption(self, figure: nodes.Element, text: list[nodes.Element]) -> nodes.Element:
        if not text or not isinstance(text[0], nodes.paragraph):
            raise self.error(f"{{{self.name}}} needs a caption")
        text[0][:0] = self.heading(figure)
        return block("figcaption", *text)


class Panel(Numbered):
    """A box, an equation or a worked example: a framed passage under a numbered title."""

    def run(self) -> list[nodes.Node]:
        self.kind = self.name.replace("-", " ").title()
        panel = block("div", css=f"panel {self.name}")
        panel += line("p", *self.heading(panel), css="panel-title")
        panel += self.body()
        return [panel]


def _link_mentions(app: Sphinx, document: nodes.document) -> None:
    for parent in list(document.findall(_is_prose)):
        # A line break in the source splits the text, perhaps in the middle of a mention.
        children: list[nodes.Node] = []
        for is_text, run in groupby(parent.children, lambda node: isinstance(node, nodes.Text)):
            if not is_text:
                children += run
                continue
            for index, piece in enumerate(MENTION.split("".join(map(str, run)))):
                children.append(_link(app, piece, parent) if index % 2 else nodes.Text(piece))
        parent[:] = children


def _is_prose(node: nodes.Node) -> bool:
    if not isinstance(node, nodes.TextElement):
        return False
    while node is not None:
        if isinstance(node, NOT_PROSE):
            return False
        if isinstance(node, Line) and (node["tag"] == "summary" or "number" in node["classes"]):
            return False
        node = node.parent
    return True


def _link(app: Sphinx, mention: str, parent: nodes.Element) -> nodes.Node:
    link = reference(app.env.docname, "ref", nodes.make_id(mention), " ".join(mention.split()))
    link.source, link.line = parent.source, parent.line
    return nodes.inline("", "", link, classes=["mention"])


def setup(app: Sphinx) -> None:
    for name in ("box", "equation", "worked-example"):
        app.add_directive(name, Panel)
    app.connect("doctree-read", _link_mentions)
