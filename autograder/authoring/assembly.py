"""Assembling the nbgrader source notebook from a solution file's cells and keys."""

from collections import Counter
from typing import Any

from nbformat import NotebookNode, v4

from autograder.authoring.solution import Solution
from autograder.authoring.stored_keys import HIDDEN_EXAMPLE, TaskKeys
from autograder.authoring.tasks import Task
from autograder.course.rubric import id_from_text
from depdata.checks.keys import Answer, Key, pack
from depdata.paths import BOOK_URL
from depdata.wheel import KERNEL, install_code


def assemble(solution: Solution, keys: dict[str, TaskKeys], book: str) -> NotebookNode:
    """The source notebook, given each task's keys. Its links lead to the address `book`."""
    book = book or solution.about.book or BOOK_URL
    cells = []
    repeats: Counter[str] = Counter()
    for cell in solution.cells:
        if isinstance(cell, Task):
            test = _test_source(cell, keys[cell.name], solution.form_only)
            answer = cell.reference.source
            cells.append(v4.new_code_cell(answer, **_role(cell.name, is_answer=True)))
            cells.append(v4.new_code_cell(test, **_role(f"test_{cell.name}", cell.points)))
        elif cell.kind == "setup":
            cells.append(v4.new_code_cell(_setup_source(solution, keys, book), **_role("setup")))
            if sampling := _sampling(solution):
                cells.append(v4.new_markdown_cell(sampling, id="how-tables-are-sampled"))
        elif cell.kind == "written":
            role = _role("written", cell.points, is_answer=True)
            cells.append(v4.new_markdown_cell(cell.source, **role))
        else:
            repeats[cell.source] += 1
            new_cell = v4.new_code_cell if cell.kind == "code" else v4.new_markdown_cell
            text = cell.source.replace("](book/", f"]({book.rstrip('/')}/book/")
            cells.append(new_cell(text, id=id_from_text(cell.source, repeats[cell.source])))
    about = {"title": solution.title, "section": solution.about.section or solution.title}
    if solution.about.exam:
        about["exam"] = solution.about.exam
    return v4.new_notebook(cells=cells, metadata={"kernelspec": KERNEL, "depdata": about})


def _setup_source(solution: Solution, keys: dict[str, TaskKeys], book: str) -> str:
    tasks = solution.tasks
    entries = [_self_check_entry(task, keys[task.name]) for task in tasks]
    old_tables = {name for t in tasks for name, given in t.inputs.items() if "csv" in given.stored}
    return "\n".join(
        [
            install_code(book),
            "",
            solution.setup_with_tables,
            "",
            "# The self-checks. There is nothing to read or change in the long line.",
            "from depdata.checks import SelfCheck",
            f'self_check = SelfCheck(globals(), "{pack(entries)}")',
            *(f'{name} = self_check.table("{name}")' for name in sorted(old_tables)),
        ]
    )


def _self_check_entry(task: Task, keys: TaskKeys) -> dict[str, Any]:
    entry = {
        "points": task.points,
        "parameters": list(task.inputs),
        "version": keys.version,
        "drawn_from": keys.drawn_from,
    }
    if keys.practice:
        return entry | {"example": keys.example, "practice": keys.practice}
    assert keys.hidden
    # The public draw shows up an answer that ignores its arguments.
    arguments = [task.example, *(next(task.draws()) if task.inputs else [])]
    forms = [_form(keys.hidden.expected[0][0])] * len(arguments)
    return entry | {"form": Key(task.name, task.title, arguments, [forms], 0, 0, [])}


def _form(answer: Answer) -> Answer:
    if isinstance(answer, dict):
        return dict.fromkeys(answer, 0.0)
    if isinstance(answer, list):
        return [""] * len(answer)
    return "?" if isinstance(answer, str) else 0.0


def _test_source(task: Task, keys: TaskKeys, form_only: bool) -> str:
    what = "the form of your answer" if form_only else "your answer"
    example = f"{HIDDEN_EXAMPLE}{pack(keys.example)}\n" if form_only else ""
    return f"""\
# Run this cell to check {what} ({task.points:g} point{"" if task.points == 1 else "s"}).
self_check("{task.name}")
### BEGIN HIDDEN TESTS
{example}from depdata.checks import hidden_test
hidden_test(globals(), "{pack(keys.hidden)}")
### END HIDDEN TESTS"""


def _sampling(solution: Solution) -> str:
    usual: dict[str, str] = {}  # by parameter
    exceptions = []
    for task in solution.tasks:
        for name, given in task.inputs.items():
            if (sentence := given.sampling(name)) and usual.setdefault(name, sentence) != sentence:
                exceptions.append(f"For `{task.name}`, {sentence}")
    if not usual:
        return ""
    return (
        "**Your functions are marked on a sample of the data.** "
        + " ".join([*usual.values(), *exceptions])
        + " So compute each result from the function's arguments, and type in no counts or results."
    )


def _role(name: str, points: float | None = None, is_answer: bool = False) -> dict[str, Any]:
    """The id and metadata of a cell that nbgrader knows."""
    nbgrader = {
        "grade_id": name,
        "grade": points is not None,
        "solution": is_answer,
        "locked": not is_answer,
        "task": False,
        "schema_version": 3,
        **({} if points is None else {"points": points}),
    }
    return {"id": name, "metadata": {"nbgrader": nbgrader}}
