"""The teaching blocks: opener, cards, takeaways and their kin."""

from docutils import nodes
from sphinx.application import Sphinx

from .markup import Directive, block, line, raw


class Titled(Directive):
    """A panel whose title is fixed by its directive's name."""

    TITLES = {"report": "How to report it", "takeaways": "Takeaways"}

    def run(self) -> list[nodes.Node]:
        title = line("p", self.TITLES[self.name], css="panel-title")
        return [block("div", title, *self.body(), css=f"panel {self.name}")]


class Terms(Directive):
    """An opener, cards or flip cards, each written as a definition list."""

    def run(self) -> list[nodes.Node]:
        body = self.body()
        if not all(isinstance(node, nodes.definition_list) for node in body):
            raise self.error(f"{{{self.name}}} holds only terms, each with a `: meaning` below it")
        items = [self._item(*item.children) for terms in body for item in terms]
        return [block("div", *items, css=self.name)]

    def _item(self, term: nodes.Element, *meanings: nodes.Element) -> nodes.Element:
        text = block("div", *(node for meaning in meanings for node in meaning.children))
        if self.name == "flip-cards":
            return block("details", line("summary", line("span", *term.children)), text)
        return block("div", line("p", *term.children, css="term"), text)


class Reveal(Directive):
    """A question whose answer unfolds."""

    required_arguments = 1

    def run(self) -> list[nodes.Node]:
        question = line("summary", *self.inline(self.arguments[0]))
        return [block("details", question, *self.body(), css="reveal")]


class GlossaryFilter(Directive):
    """The box that page.js filters the glossary by."""

    def run(self) -> list[nodes.Node]:
        return [
            raw(
                '<div class="glossary-filter"><label for="glossary-filter">Filter the glossary'
                '</label><input id="glossary-filter" type="search" autocomplete="off">'
                '<p role="status"></p></div>'
            )
        ]


def setup(app: Sphinx) -> None:
    for name in Titled.TITLES:
        app.add_directive(name, Titled)
    for name in ("opener", "cards", "flip-cards"):
        app.add_directive(name, Terms)
    app.add_directive("reveal", Reveal)
    app.add_directive("glossary-filter", GlossaryFilter)
