"""Reading an activity's MyST solution file into cells and tasks."""

import ast
import io
import re
import textwrap
import tokenize
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, NamedTuple

import yaml
lazy from jupytext.myst import MystMetadataParsingError, myst_to_notebook
lazy from nbformat import ValidationError

from autograder.authoring.marking_guides import GUIDE_HEADING
from autograder.authoring.parameters import Parameter, read_parameter
from autograder.authoring.schema import FrontMatter, WrittenSettings, validated
from autograder.authoring.tasks import Task, read_task
from autograder.errors import CourseError
from depdata.checks.statements import split
from depdata.wheel import OLDEST_PYTHON

# A task's name, and "test_" with its name, become the ids of cells.
_TASK_NAME = re.compile(r"(?!test_|setup$|written$|self_check$)\w{1,59}", re.ASCII)


class PlainCell(NamedTuple):
    """A cell that is not a task. A `written` one holds a model answer and its marking guide."""

    kind: Literal["setup", "code", "markdown", "written"]
    source: str
    points: float = 0


@dataclass(frozen=True)
class Solution:
    """A solution file, read and checked. Nothing in it has been run."""

    path: Path
    title: str
    about: FrontMatter
    cells: list[PlainCell | Task]
    files: list[str]  # those beside it that its code names, which learners will need too
    warnings: list[str]  # about what builds, but is probably not what its author meant

    @property
    def tasks(self) -> list[Task]:
        return [cell for cell in self.cells if isinstance(cell, Task)]

    @property
    def form_only(self) -> bool:
        """Whether the self-check says only that an answer has the right form."""
        return self.about.self_check == "form" if self.about.self_check else bool(self.about.exam)

    @property
    def setup(self) -> str:
        return next(c.source for c in self.cells if isinstance(c, PlainCell) and c.kind == "setup")

    @property
    def setup_with_tables(self) -> str:
        """The setup cell, after lines that bring in the instructor's own tables."""
        lines = {
            f'{name} = unpack_table("{parameter.packed}")': None
            for task in reversed(self.tasks)  # where a name has two tables, it keeps the first
            for name, parameter in task.inputs.items()
            if parameter.packed
        }
        opening = [
            "# The data travel in this notebook. There is nothing to change in the long lines.",
            "from depdata.checks.inputs import unpack_table",
        ]
        return "\n".join([*opening, *lines, "", self.setup]) if lines else self.setup


def read_solution(path: Path) -> Solution:
    """Read a solution file, or raise a CourseError with a line for each fault in it."""
    try:
        return parse_solution(path.read_text("utf-8-sig"), path)
    except UnicodeDecodeError as error:
        raise CourseError(f"{path.name} is not UTF-8 text. Save it again as UTF-8.") from error
    except CourseError as error:
        raise CourseError(textwrap.indent(str(error), f"{path.name}: ")) from error


def parse_solution(text: str, path: Path) -> Solution:
    """What `read_solution` would give if the file at `path` held this text."""
    try:
        # Blank lines at the top, and spaces at the ends of lines, cannot be seen.
        notebook = myst_to_notebook("\n".join(map(str.rstrip, text.lstrip().split("\n"))))
    except (MystMetadataParsingError, yaml.YAMLError, ValidationError) as error:
        raise CourseError(
            'its front matter, or a line that starts with +++ such as +++ {"tags": ["written"], '
            f'"points": 2}}, cannot be read. {getattr(error, "message", error)}'
        ) from error
    about = validated(FrontMatter, dict(notebook.metadata), "the front matter")
    shared = {name: read_parameter(name, about.inputs[name], path.parent) for name in about.inputs}
    cells = _cells(notebook.cells, shared, path.parent)
    _check_parts(cells)
    heading = re.match(r"# (.+)", notebook.cells[0].source)
    title = heading[1].strip() if heading else path.stem
    code = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    warnings = list(_warnings(cells, "\n".join(code)))
    return Solution(path, title, about, cells, _files_named(code, path.parent), warnings)


def without_magics(code: str) -> str:
    """The code without lines such as `%matplotlib inline`, which only a kernel can run."""
    return re.sub(r"(?m)^[%!].*", "", code)


def _cells(
    notebook_cells: list[Any], shared: dict[str, Parameter], folder: Path
) -> list[PlainCell | Task]:
    """The cells, with each answer and the marking after it made into one task."""
    cells: list[PlainCell | Task] = []
    faults = []
    setup = next((cell for cell in notebook_cells if cell.cell_type == "code"), None)
    remaining = iter(notebook_cells)
    for cell in remaining:
        try:
            if cell.cell_type == "code" and (cause := _too_new(cell.source)):
                older = "would fail on a learner's older Python, such as Colab's"
                raise CourseError(f"{_where(cell)} {older}. {cause}.")
            if cell.cell_type == "code" and "BEGIN SOLUTION" in cell.source:
                marking = next(remaining, None)
                if marking is None or marking.cell_type != "raw":
                    raise CourseError(f"{_where(cell)} needs its marking, a {{raw-cell}}, next.")
                cells.append(read_task(cell.source, marking.source, shared, folder))
            else:
                cells.append(_other_cell(cell, cell is setup))
        except CourseError as error:
            faults.append(str(error))
    if faults:
        raise CourseError("\n".join(faults))
    return cells


def _other_cell(cell: Any, is_setup: bool) -> PlainCell:
    """A cell that is no answer. It is refused if it would show learners what they must not see."""
    is_text, tags = cell.cell_type == "markdown", cell.metadata.get("tags", [])
    if cell.cell_type == "raw":
        fault = "is marking, but follows no {code-cell} with ### BEGIN SOLUTION."
    elif re.search("(BEGIN|END) (SOLUTION|HIDDEN TESTS)", cell.source):
        fault = (
            "holds a solution or a test, but is no answer cell. That opens with ```{code-cell}, "
            "and has the lines ### BEGIN SOLUTION and ### END SOLUTION."
        )
    elif is_text and "written" in tags:
        written = validated(WrittenSettings, dict(cell.metadata), "the written answer")
        return PlainCell("written", cell.source, written.points)
    elif is_text and re.search(r"(?m)^(self_check|exam|inputs):( \S+)?$", cell.source):
        fault = "holds front matter, which must stand between two lines of --- at the very top."
    elif (
        (is_text and GUIDE_HEADING.search(cell.source))
        or "points" in cell.metadata
        or get_close_matches("written", [tag.casefold() for tag in tags], 1, 0.8)
    ):
        fault = (
            "has points or a marking guide, but learners would see it. A model answer and its "
            'guide are one cell, which opens with +++ {"tags": ["written"]}.'
        )
    else:
        return PlainCell("setup" if is_setup else cell.cell_type, cell.source)
    raise CourseError(f"{_where(cell)} {fault}")


def _too_new(code: str) -> str:
    """Any syntax in the given code that the oldest Python of the learner's wheel cannot read."""
    start, solution, _ = code.partition("### BEGIN SOLUTION")  # which ends its cell
    given = f"{start}pass" if solution else code
    try:
        for statement in (each for each in split(given) if each.node):
            ast.parse(statement.code, feature_version=OLDEST_PYTHON)  # It lets the next two by.
            if any(getattr(node, "is_lazy", False) for node in statement.nodes):
                return "A lazy import needs Python 3.15"
            if _has_new_f_string(statement.code):
                return (
                    "An f-string with its own quotation marks, a backslash, a comment or a line "
                    "break between its braces needs Python 3.12"
                )
    except SyntaxError as error:
        return error.msg
    return ""


def _has_new_f_string(code: str) -> bool:
    quotes: list[str] = []  # of the f-strings that are open
    for kind, text, *_ in tokenize.generate_tokens(io.StringIO(code).readline):
        around = quotes[:-1] if kind in (tokenize.FSTRING_MIDDLE, tokenize.FSTRING_END) else quotes
        is_barred = "\\" in text or kind == tokenize.COMMENT
        if any(is_barred or q in text or (len(q) == 1 and "\n" in text) for q in around):
            return True
        if kind == tokenize.FSTRING_START:
            quotes.append(text.lstrip("fFrR"))
        elif kind == tokenize.FSTRING_END:
            quotes.pop()
    return False


def _check_parts(cells: list[PlainCell | Task]) -> None:
    names = [cell.name for cell in cells if isinstance(cell, Task)]
    kinds = [getattr(cell, "kind", "task") for cell in cells]
    if not names:
        raise CourseError("it is no activity, since no {code-cell} holds ### BEGIN SOLUTION.")
    for name in names:
        if names.count(name) > 1:
            raise CourseError(f"two tasks are named {name}.")
        if not _TASK_NAME.fullmatch(name):
            raise CourseError(f"a task cannot be named {name}. Choose another short name.")
    if kinds.count("written") > 1:
        raise CourseError("it has more than one cell tagged `written`.")
    if "setup" not in kinds[: kinds.index("task")]:
        raise CourseError("its first {code-cell} must be the setup cell, with the imports.")


def _where(cell: Any) -> str:
    return f"the cell that starts `{cell.source.strip().partition('\n')[0]}`"


def _warnings(cells: list[PlainCell | Task], code: str) -> Iterator[str]:
    tasks = {cell.name: cell for cell in cells if isinstance(cell, Task)}
    for name, task in tasks.items():
        for key in task.repeated:
            yield f"task {name}: the marking gives `{key}` twice, and only the last is used."
    calls = " ".join(re.findall(r"self_check\.(?:passed|result)\(((?:\s*[\"']\w+[\"'],?)+)", code))
    for name in sorted(set(re.findall(r"\w+", calls)) - tasks.keys()):
        yield f"a cell asks `self_check` about {name}, which is no task, so that cell will fail."
    for cell, after in pairwise(cells):
        if isinstance(cell, PlainCell) and cell.kind == "written" and isinstance(after, Task):
            yield (
                f"learners see no question for {after.name}. If it stands after the model answer, "
                "put a line +++ between them."
            )


def _files_named(code: list[str], folder: Path) -> list[str]:
    """A comment or a docstring releases nothing: the file may hold private columns."""
    strings = [text for cell in code for statement in split(cell) for text in statement.strings]
    # A magic's line is one string, with any quotation marks inside it.
    quoted = {part.removeprefix("./") for text in strings for part in re.split("[\"']", text)}
    beside = [path for path in folder.rglob("*") if path.is_file() and path.suffix != ".md"]
    return sorted(quoted & {path.relative_to(folder).as_posix() for path in beside})
