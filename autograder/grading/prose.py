"""Finding everything that a learner wrote in words, wherever they put it.

Any text that we did not give them is theirs. Under a question it all counts, even as comments or
in a code cell. Elsewhere it counts if it is long enough to be more than a name or a label.
"""

import ast
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from autograder.course.files import NotebookNode
from autograder.course.rubric import Rubric, grade_id, is_answer
from depdata.checks.statements import Form, functions, split

ELSEWHERE = "[From elsewhere in the notebook]"
_FEWEST_WORDS = {"text": 6, "code": 12}  # of a passage that is not under a question
_WORD = re.compile(r"[\u2e80-\ud7ff]|\S+")  # Chinese and Japanese leave no spaces
_SHORTEST_GIVEN = 12  # characters of a line of ours that is looked for inside one of theirs
# The links that Deepnote and Colab add to a notebook as they save it.
_BADGE = re.compile(
    r"<a [^<>]{,300}(?:created-in-deepnote|colab\.research)[^<>]{,300}>\s*<img.{,3000}?</a>", re.S
)


def written_answers(cells: Sequence[NotebookNode], rubric: Rubric) -> dict[str, str]:
    """The learner's text for each cell that a person marks, by grade_id."""
    release = _release(rubric)
    asked, want_code = release.asked, release.want_code
    places = list(release.places(cells))
    under = release.questions_by_place(set(places))

    found: list[tuple[str | None, str]] = []  # each passage, with the question that it lies under
    for cell, place in zip(cells, places, strict=True):
        if rubric.is_untouched(cell):
            continue
        question, is_labelled = under.get(place), grade_id(cell) in rubric.written
        is_code = cell.cell_type == "code" or cell.source.lstrip().startswith("def ")
        if is_code and question in want_code:
            found.append((question, cell.source))
            continue
        if is_code and not is_labelled and functions(cell.source):
            question = None  # a task's cell, whatever became of the cells around it
        passages = list(_words_in_code(cell.source, bool(question))) if is_code else []
        if not any(passages) and (is_labelled or not is_code):
            passages = [cell.source]
        fewest = 1 if question else _FEWEST_WORDS["code" if is_code else "text"]
        theirs = (release.without_ours(passage) for passage in passages)
        found += [(question, text) for text in theirs if len(_WORD.findall(text)) >= fewest]

    answers = {}
    for name in asked.values():
        own = [text for question, text in found if question == name]
        # Two questions may have been answered in one place, so a blank one is shown all the prose.
        others = [
            text
            for question, text in found
            if not question or not (own or {name, question} & want_code)
        ]
        answers[name] = "\n\n".join([*own, *([ELSEWHERE, *others] if others else [])])
    return answers


class _Release:
    """The cells that we gave, as landmarks in a learner's notebook."""

    def __init__(self, rubric: Rubric) -> None:
        self._cells = cells = rubric.release.cells
        self.asked = {
            at: grade_id(c) for at, c in enumerate(cells) if grade_id(c) in rubric.written
        }
        self.want_code = {name for at, name in self.asked.items() if cells[at].cell_type == "code"}
        self._given = {_unlinked(line) for text in rubric.given_cells for line in text.splitlines()}
        # A learner may type on the same line as the question, or as the words in the answer's cell.
        prompts = (cell for at in self.asked for cell in cells[max(at - 1, 0) : at + 1])
        self._prompts = [line for cell in prompts for line in _lines(cell)]
        self._known: dict[tuple[str, str], int] = {}
        for at, cell in enumerate(cells):
            for key in _identifiers(cell):  # one that two cells share tells nothing
                self._known[key] = -1 if key in self._known else at

    def places(self, cells: Sequence[NotebookNode]) -> Iterator[int]:
        """For each cell, our position of the latest cell that could be recognised."""
        place = -1
        for cell in cells:
            found = (self._known.get(key, -1) for key in _identifiers(cell))
            place = next((at for at in found if at >= 0), place)
            yield place

    def questions_by_place(self, seen: set[int]) -> dict[int, str]:
        """Which question each of our cells lies under.

        That is from the question to the next task or, if the question cannot be recognised, from
        the last cell before it that can.
        """
        under: dict[int, str] = {}
        for at, name in self.asked.items():
            start = max((place for place in seen if 0 <= place < at), default=at)
            later = (n for n in range(at + 1, len(self._cells)) if is_answer(self._cells[n]))
            under |= dict.fromkeys(range(start, next(later, len(self._cells))), name)
        return under | self.asked

    def without_ours(self, text: str) -> str:
        kept = []
        for line in _BADGE.sub("", text).splitlines():
            if not line.strip() or not {_unlinked(line), f"# {line.strip()}"} & self._given:
                for prompt in self._prompts:
                    line = line.replace(prompt, "")
                kept.append(line)
        return re.sub(r"\n\s*\n", "\n\n", "\n".join(kept)).strip()


_release = lru_cache(64)(_Release)


def _identifiers(cell: NotebookNode) -> Iterator[tuple[str, str]]:
    text = cell.source.strip()
    pairs = ("grade_id", grade_id(cell)), ("text", text), ("first line", text.partition("\n")[0])
    return (pair for pair in pairs if pair[1])


def _words_in_code(source: str, is_under_question: bool) -> Iterator[str]:
    """A cell's blocks of comments and strings of text, or all of it if it is not Python."""
    statements = split(source)
    if {each.form for each in statements} == {Form.UNPARSABLE} and "def " not in source:
        yield re.sub(r"^[ \t]*#+ ?|^%%(?:markdown|html)", "", source, flags=re.M)
        return
    if "SelfCheck(" not in source:
        for block in re.findall(r"(?:^[ \t]*#.*\n?)+|(?<= )# .*", source, re.M):
            text = re.sub(r"^[ \t]*#+ ?", "", block, flags=re.M)
            if is_under_question or (len(text) > 40 and _is_prose(text)):
                yield text
    for each in statements:
        if each.form is Form.UNPARSABLE and "def " not in each.code:
            yield each.code
        elif isinstance(each.node, ast.Expr | ast.Assign):
            value = each.node.value  # under a question, print("...") is an answer too
            parts = ast.walk(value) if is_under_question else [value]
            texts = [str(part.value) for part in parts if isinstance(part, ast.Constant)]
            yield "\n".join(text for text in texts if len(text.split()) > 2 and "~" not in text)


def _is_prose(comment: str) -> bool:
    """Whether a comment is anything but code that was switched off."""
    return any(statement.form is Form.UNPARSABLE for statement in split(comment))


def _lines(cell: NotebookNode) -> list[str]:
    return [line.strip() for line in cell.source.splitlines() if len(line) >= _SHORTEST_GIVEN]


def _unlinked(line: str) -> str:
    """The same wherever the book is served from."""
    return re.sub(r"\]\([^)\s]*\)", "]", line.strip()) if "](" in line else line.strip()
