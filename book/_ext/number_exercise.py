"""An exercise in which the reader types a number. exercise.js deals and checks its problems."""

import json
from pkgutil import resolve_name
from typing import Any

from docutils import nodes
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from sphinx.application import Sphinx

from book.exercises.problem import NumberProblem, draw_problems

from .markup import block, line, raw, template
from .questions import Answerable


class NumberExercise(Answerable):
    """A form that carries all the problems of one function in book/exercises/."""

    required_arguments = 1
    has_content = False

    def run(self) -> list[nodes.Node]:
        name = self.arguments[0]
        try:
            problems = [_as_data(p) for p in draw_problems(resolve_name(f"book.exercises.{name}"))]
        except Exception as error:
            raise self.error(f"Cannot draw `{name}`: {error!r}") from error
        first = problems[0]  # for a reader without scripts, and for print
        solution = block("div", raw(first["solution"]), css="solution")
        return [
            block(
                "form",
                block("div", raw(first["question"]), css="stem", tabindex="-1"),
                template("answer_box.html"),
                line("p", css="verdict", role="status"),
                self.reread(),
                block("details", line("summary", "Worked solution"), solution, css="reveal"),
                css="exercise",
                data_name=name,
                data_problems=json.dumps(problems, ensure_ascii=False),
                onsubmit="return false",  # or Enter reloads the page while its script is loading
            )
        ]


def _maths(latex: str, options: dict[str, bool]) -> str:
    latex = latex.replace("&", "&amp;").replace("<", "&lt;")
    return rf"\[{latex}\]" if options["display_mode"] else rf"\({latex}\)"


MARKDOWN = MarkdownIt("commonmark", {"typographer": True}).enable("smartquotes")
MARKDOWN.use(dollarmath_plugin, renderer=_maths)


def _as_data(problem: NumberProblem) -> dict[str, Any]:
    places = {0: "the nearest whole number", 1: "one decimal place"}.get(
        problem.decimals, f"{problem.decimals} decimal places"
    )
    steps = "".join(f"<li>{MARKDOWN.render(step)}</li>" for step in problem.steps)
    return {
        "question": MARKDOWN.render(problem.question),
        "precision": f"to {places}",
        "answer": round(float(problem.answer), 6),
        "tolerance": problem.tolerance,
        "unit": problem.unit,
        "isProportion": problem.is_proportion,
        "slips": [
            [round(float(value), 6), MARKDOWN.renderInline(hint)]
            for hint, value in problem.slips.items()
        ],
        "solution": f"<ol>{steps}</ol>",
    }


def setup(app: Sphinx) -> None:
    app.add_directive("number-exercise", NumberExercise)
