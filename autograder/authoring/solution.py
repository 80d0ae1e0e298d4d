"""Reading an activity's MyST solution file into cells and tasks."""

import re
from dataclasses import dataclass
from pathlib import Path

import jupytext
import yaml
from jupytext.myst import MystMetadataParsingError
from nbformat import NotebookNode

from autograder.authoring.tasks import Task, is_amount, read_task, read_text
from autograder.errors import CourseError
from depdata.paths import BOOK_URL

SOLUTIONS = Path(__file__).resolve().parent.parent / "solutions"
RESERVED_NAMES = {"setup", "written", "self_check"}
TASK_NAME = re.compile(r"(?!test_)\w{1,59}", re.ASCII)  # "test_<name>" has to be a cell's id


@dataclass(frozen=True)
class Solution:
    title: str
    section: str  # what to reteach when a class gets the activity wrong
    book: str  # its address
    cells: list[NotebookNode | Task]
    setup: NotebookNode
    written_points: float

    @property
    def tasks(self) -> list[Task]:
        return [cell for cell in self.cells if isinstance(cell, Task)]


def read_solution(path: Path) -> Solution:
    try:
        lines = read_text(path).split("\n")  # spaces at their ends cannot be seen in an editor
        notebook = jupytext.reads("\n".join(map(str.rstrip, lines)), fmt="md:myst")
        return _solution(notebook, path)
    except (MystMetadataParsingError, yaml.YAMLError) as error:
        raise CourseError(f"{path.name}: its metadata is not YAML. {error}") from error
    except CourseError as error:
        raise CourseError(f"{path.name}: {error}") from error


def is_written(cell: NotebookNode) -> bool:
    return cell.cell_type == "markdown" and "written" in cell.metadata.get("tags", [])


def _solution(notebook: NotebookNode, path: Path) -> Solution:
    cells = _pair_answers_with_marking(notebook.cells, path.parent)
    names = [cell.name for cell in cells if isinstance(cell, Task)]
    if not names:
        raise CourseError("it has no task: no {code-cell} holds ### BEGIN SOLUTION.")
    for name in names:
        if names.count(name) > 1:
            raise CourseError(f"two tasks are named {name}.")
        if name in RESERVED_NAMES or not TASK_NAME.fullmatch(name):
            raise CourseError(f"a task cannot be named {name}. Choose another short name.")
    written = [cell.metadata.get("points", 0) for cell in notebook.cells if is_written(cell)]
    if len(written) > 1:
        raise CourseError("it has more than one cell tagged `written`.")
    if not all(map(is_amount, written)):
        raise CourseError("the written answer's `points` must be a number, 0 or more.")
    setup = next(cell for cell in cells if isinstance(cell, Task) or cell.cell_type == "code")
    if isinstance(setup, Task):
        raise CourseError("its first {code-cell} must be the setup cell, with the imports.")
    heading = re.match(r"# (.+)", notebook.cells[0].source)
    title = heading[1].strip() if heading else path.stem
    section = str(notebook.metadata.get("section", title))
    book = str(notebook.metadata.get("book") or BOOK_URL)
    return Solution(title, section, book, cells, setup, sum(written))


def _pair_answers_with_marking(
    cells: list[NotebookNode], folder: Path
) -> list[NotebookNode | Task]:
    paired: list[NotebookNode | Task] = []
    remaining = iter(cells)
    for cell in remaining:
        first_line = cell.source.strip().partition("\n")[0]
        where = f"the cell that starts `{first_line}`"
        if cell.cell_type == "code" and "BEGIN SOLUTION" in cell.source:
            marking = next(remaining, None)
            if marking is None or marking.cell_type != "raw":
                raise CourseError(f"{where} needs its marking, a {{raw-cell}}, right after it.")
            paired.append(read_task(cell.source, marking.source, folder))
        elif cell.cell_type == "raw":
            raise CourseError(f"{where} is marking, but follows no cell with ### BEGIN SOLUTION.")
        elif re.search("(BEGIN|END) (SOLUTION|HIDDEN TESTS)", cell.source):
            raise CourseError(f"{where} holds a solution or a test, but is no answer cell.")
        else:
            paired.append(cell)
    return paired
