"""Reading the keys back from a notebook that was built earlier, and telling which still hold."""

import ast
import re
import zlib
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from autograder.authoring.parameters import Parameter
from autograder.authoring.solution import Solution, without_magics
from autograder.authoring.tasks import Task
from autograder.course.files import digest
from autograder.course.rubric import hidden_key, read_notebook, self_check_keys
from autograder.errors import CourseError
from depdata.checks.keys import Key, Mistake, unpack
from depdata.checks.practice import public_tasks

HIDDEN_EXAMPLE = "# The key for the notebook's own data: "  # where only the form is self-checked


@dataclass(frozen=True)
class TaskKeys:
    """One task's keys, as far as they are known."""

    drawn_from: str = ""  # a digest of all that decides their values
    version: str = ""  # changes when the task asks for another answer
    example: Key | None = None
    practice: Key | None = None
    hidden: Key | None = None
    is_stale: bool = False  # they were computed with other versions of the libraries


def read_keys(notebook: Path, recompute: bool = False) -> dict[str, TaskKeys]:
    """The keys in a source or released notebook, by task. Damaged ones are left out.

    With `recompute`, `still_valid` will accept none of them, so only their inputs are used again.
    """
    found = {}
    with suppress(FileNotFoundError, CourseError, ValueError, zlib.error):
        cells = read_notebook(notebook).cells
        text = "\n".join(cell.source for cell in cells)
        hidden = {key.name: key for key in map(hidden_key, cells) if key}
        packed = re.findall(HIDDEN_EXAMPLE + r"(\S+)", text)
        examples = {key["name"]: Key.from_data(key) for key in map(unpack, packed)}
        for line in self_check_keys(text):
            for name, task in public_tasks(line).items():
                digests = task.drawn_from, task.version or ""
                example = task.example if task.practice else examples.get(name)
                found[name] = TaskKeys(
                    *digests, example, task.practice, hidden.get(name), recompute
                )
    return found


def still_valid(old: TaskKeys, solution: Solution, task: Task, secret: str) -> TaskKeys:
    """Those of the `old` keys that need not be computed again, with the task's present wording."""
    drawn_from = public_digest(solution, secret, _all_that_decides(task, solution))
    if old.drawn_from != drawn_from:
        return TaskKeys(drawn_from)
    if old.is_stale:  # it asks the same, even if the last decimals of its answer move
        return TaskKeys(drawn_from, old.version)
    has_this_secret = old.hidden and old.hidden.arguments in task.draws(secret)
    keys = old.example, old.practice, old.hidden if has_this_secret else None
    example, practice, hidden = (key and _reworded(key, task) for key in keys)
    return TaskKeys(drawn_from, old.version, example, practice, hidden)


def public_digest(solution: Solution, secret: str, *parts: object) -> str:
    """A digest for the released notebook. Where that holds no key, it must confirm no guess."""
    return digest(f"hidden {secret}" if solution.form_only else "", parts)


def keep_old_tables(solution: Solution, earlier: dict[str, TaskKeys]) -> None:
    """Go on sampling by rows a table that version 0.1 did, until it changes or gets a `cluster`."""
    arguments = (each for k in earlier.values() if k.hidden for each in k.hidden.arguments[0])
    tables = {each.get("csv") for each in arguments if isinstance(each, dict)}
    for task in [] if solution.form_only else solution.tasks:
        for name, given in task.inputs.items():
            if given.csv in tables:
                task.inputs[name] = Parameter({"csv": given.csv})


def bare_code(source: str) -> str:
    """Code without its comments, its layout and its functions' docstrings."""
    try:
        module = ast.parse(without_magics(source))
    except SyntaxError:
        return source
    for node in module.body:
        if isinstance(node, ast.FunctionDef) and ast.get_docstring(node):
            node.body = node.body[1:]
    return ast.unparse(module)


def _reworded(key: Key, task: Task) -> Key:
    hints = [mistake.hint for mistake in key.mistakes]  # those for a copied result come first
    hints[len(hints) - len(task.mistakes) :] = [route.note for route in task.mistakes]
    mistakes = [Mistake(hint, old.values) for hint, old in zip(hints, key.mistakes, strict=False)]
    return replace(key, title=task.title, mistakes=mistakes)


def _all_that_decides(task: Task, solution: Solution) -> list[object]:
    """What a task's keys are computed from. Points, prose, comments and hints are not."""
    code = [*(route.source for route in task.routes), *task.facts]
    others = [other for other in solution.tasks if other is not task]
    if any(other.name in source for other in others for source in code):
        code += [other.reference.source for other in others]
    hints = [route.note for route in task.mistakes]
    return [
        [bare_code(source) for source in (solution.setup, *code)],
        [len(task.right), len(task.accept), [hints.index(hint) for hint in hints]],
        [bool(route.fault) for route in task.routes],
        [[name, given.stored] for name, given in task.inputs.items()],
        [task.tolerance, task.decimals],
        [(solution.path.parent / name).read_bytes().hex() for name in solution.files],
    ]
