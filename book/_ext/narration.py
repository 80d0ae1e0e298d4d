"""A page that reads itself aloud. narration.js plays it, and book/record_voice.py records it.

Each paragraph under the page's subheadings is a passage with a recording of its own, named after
its words. So a recording can never be played beside other words or numbers than it speaks.
"""

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.osutil import relative_uri

from book.speech import RECORDINGS, recording_name

from .markup import Block, Directive, block, line, template


class Narration(Directive):
    """The player, after a note on whose voice it is."""

    def run(self) -> list[nodes.Node]:
        return [template("narration.html"), block("div", template("player.html"), css="player")]


def _mark_passages(app: Sphinx, document: nodes.document, page: str) -> None:
    player = document.next_node(
        lambda node: isinstance(node, Block) and "player" in node["classes"]
    )
    if not player:
        return
    for section in player.parent.findall(nodes.section, include_self=False):
        for paragraph in [node for node in section if isinstance(node, nodes.paragraph)]:
            passage = line("p", *paragraph.children, css="passage")
            name = recording_name(paragraph.astext())
            # Without one the passage is skipped, and the book still builds. A test objects.
            if (RECORDINGS / name).exists():
                passage["html"]["data_recording"] = relative_uri(page, f"_static/voice/{name}")
            paragraph.replace_self(passage)


def setup(app: Sphinx) -> None:
    app.add_directive("narration", Narration)
    app.connect("doctree-resolved", _mark_passages)
