"""Finding a learner's code among their cells, whatever became of the metadata."""

import ast
import re
import textwrap
from collections.abc import Sequence

from autograder.course.files import NotebookNode
from autograder.course.rubric import Rubric, grade_id
from depdata.checks.statements import Form, functions, split


def code_cells(cells: Sequence[NotebookNode], rubric: Rubric) -> dict[int, str]:
    """The code to run, by position.

    An answer that a stray key press turned into text counts, unless a code cell holds another:
    then it is an old attempt, parked on purpose.
    """
    code: dict[int, str] = {}
    for place, cell in enumerate(cells):
        if cell.cell_type == "code" and code and _is_second_half(cell.source):
            code[next(reversed(code))] += f"\n{cell.source}"
        elif cell.cell_type == "code":
            code[place] = cell.source
    texts = [
        (at, grade_id(c), c.source.lstrip()) for at, c in enumerate(cells) if c.cell_type != "code"
    ]
    for name in filter(None, {test.answer for test in rubric.tests}):
        as_text = [at for at, id, text in texts if id == name or text.startswith(f"def {name}(")]
        if as_text and not answer_cells(cells, code, name, rubric):
            code[as_text[-1]] = cells[as_text[-1]].source
    return dict(sorted(code.items()))


def answer_cells(
    cells: Sequence[NotebookNode], code: dict[int, str], name: str, rubric: Rubric
) -> list[int]:
    """The positions of the cells that stand for the answer cell whose grade_id is `name`."""
    theirs = {at: text for at, text in code.items() if text.strip() not in rubric.given_cells}
    mentions = {at: text for at, text in theirs.items() if name in text}
    return (
        [at for at, text in mentions.items() if functions(text).get(name) is False]
        or [at for at, text in mentions.items() if _assigns(text, name)]
        or [at for at in theirs if grade_id(cells[at]) == name]
    )


def _assigns(source: str, name: str) -> bool:
    return any(name in s.binds - s.reads for s in split(source) if s.form is not Form.BLANK)


def _is_second_half(source: str) -> bool:
    """Whether a cell is the rest of a function that was split: it is indented, and returns."""
    if not re.match(r"\n*[ \t]+\S", source):
        return False
    statements = split(textwrap.dedent(source))
    if any(statement.form is Form.UNPARSABLE for statement in statements):
        return bool(re.search(r"^[ \t]+return\b", source, re.M)) and "def " not in source
    return any(isinstance(node, ast.Return) for each in statements for node in each.top_level)
