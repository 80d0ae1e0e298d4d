"""Computed numbers in prose, {eval}, and in maths, {calc}."""

import ast
import re
from collections.abc import Callable

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util import logging
from sphinx.util.docutils import SphinxRole

from .execution import evaluate
from .formats import format_value, with_minus_signs
from .markup import Directive

logger = logging.getLogger(__name__)


def _field(document: nodes.document, text: str, line: int) -> str:
    """The value of `expression:format`, as in the braces of an f-string."""
    expression, spec = " ".join(text.split()), ""
    try:
        try:
            ast.parse(expression, mode="eval")
        except SyntaxError:
            expression, _, spec = expression.rpartition(":")
        return format_value(evaluate(document, expression), spec)
    except Exception as error:
        place = f"{document['source']}:{line}"
        logger.warning("Cannot compute `%s`: %r", text, error, location=place)
        return "?"


def filled(
    document: nodes.document, text: str, line: int, typeset: Callable[[str], str] = with_minus_signs
) -> str:
    """The text with each `<<expression:format>>` replaced by its value."""
    return re.sub(r"<<(.+?)>>", lambda m: typeset(_field(document, m[1], line)), text, flags=re.S)


def _latex(number: str) -> str:
    return re.sub(r"(?<=\d),(?=\d)", "{,}", number).replace("%", r"\%")


class Eval(SphinxRole):
    """A number in prose, written as inside the braces of an f-string."""

    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        text = with_minus_signs(_field(self.inliner.document, self.text, self.lineno))
        return [nodes.Text(re.sub(r"(?<=[<=]) |(?<=^p) ", "\N{NO-BREAK SPACE}", text))], []


class InlineCalc(SphinxRole):
    """Maths within a line, with numbers between `<<` and `>>`."""

    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        latex = filled(self.inliner.document, self.text, self.lineno, _latex)
        return [nodes.math(latex, latex)], []


class Calc(Directive):
    """Displayed maths, with numbers between `<<` and `>>`."""

    def run(self) -> list[nodes.Node]:
        latex = filled(self.state.document, "\n".join(self.content), self.lineno, _latex)
        return [nodes.math_block(latex, latex, nowrap=False, number=None, label=None)]


def setup(app: Sphinx) -> None:
    app.add_role("eval", Eval(), override=True)
    app.add_role("calc", InlineCalc())
    app.add_directive("calc", Calc)
