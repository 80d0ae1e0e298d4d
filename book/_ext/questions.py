"""Knowledge-check questions and the final assessment. quiz.js makes them answer."""

from hashlib import sha256

from docutils import nodes
from docutils.parsers.rst import directives
from sphinx.application import Sphinx

from .markup import Directive, block, line, raw, reference, template

RIGHT, WRONG = "[x] ", "[ ] "


class Answerable(Directive):
    """A question of any kind. A wrong answer leads to the page that `:reread:` names."""

    option_spec = {"reread": directives.unchanged}

    def reread(self) -> nodes.Node:
        link = reference(self.env.docname, "doc", self.required("reread").removesuffix(".md"))
        self.set_source_info(link)
        return line("p", "Reread: ", link, css="reread", hidden="")


class Question(Answerable):
    """A multiple-choice question, with a reason under each option."""

    def run(self) -> list[nodes.Node]:
        *stem, choices = self.body()
        if not stem or not isinstance(choices, nodes.bullet_list):
            raise self.error("A question is some text, and then a list of options")
        if sum(item.astext().startswith(RIGHT) for item in choices) != 1:
            raise self.error(f"Mark exactly one option with {RIGHT}")
        number = self.env.new_serialno("question") + 1
        name = f"question-{number}"
        # A stored answer counts only while the question and its options are the same.
        wording = "".join(node.astext() for node in [*stem, *(item[0] for item in choices)])
        options = [self._option(name, index, item) for index, item in enumerate(choices)]
        text = block("div", *stem, css="stem")
        text["ids"] = [f"{name}-stem"]
        question = block(
            "fieldset",
            line("legend", f"Question {number}", css="panel-title"),
            text,
            *options,
            block(
                "div",
                line("button", "Check", type="button"),
                line("p", css="verdict", role="status", tabindex="-1"),
                self.reread(),
                css="actions",
            ),
            css="question",
            aria_describedby=f"{name}-stem",
            data_version=sha256(wording.encode()).hexdigest()[:10],
        )
        question["ids"] = [name]
        return [question]

    def _option(self, name: str, index: int, item: nodes.Element) -> nodes.Element:
        mark = item.astext()[: len(RIGHT)]
        if mark not in (RIGHT, WRONG) or not isinstance(item[-1], nodes.block_quote):
            raise self.error(f"Write each option as `- {WRONG}Text`, and `> Why` below it")
        first, *rest = item[0].children
        radio = raw(f'<input type="radio" name="{name}" value="{index}" autocomplete="off">')
        why = item[-1].children
        why[0][:0] = [nodes.strong("", "Right. " if mark == RIGHT else "Not quite. ")]
        return block(
            "div",
            line("label", radio, line("span", first.astext().removeprefix(mark), *rest)),
            block("div", *why, css="why", hidden=""),
            css="choice",
            data_right=str(mark == RIGHT).lower(),
        )


class Completion(Directive):
    """The reflection and the printed record that end an assessment."""

    def run(self) -> list[nodes.Node]:
        prompt = block("div", *self.body())
        prompt["ids"] = ["reflection-prompt"]
        return [block("div", prompt, template("completion.html"), css="completion")]


def setup(app: Sphinx) -> None:
    app.add_directive("question", Question)
    app.add_directive("completion", Completion)
