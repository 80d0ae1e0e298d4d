"""A paper's worked solutions: each question with its code, its result and how it is marked."""

import re

from markdown_it import MarkdownIt
from markupsafe import Markup

from autograder.authoring.solution import read_solution
from autograder.authoring.stored_keys import TaskKeys, read_keys
from autograder.authoring.tasks import Task
from autograder.course import Course
from autograder.course.files import write_whole
from autograder.outputs.rendering import render_page
from depdata.checks.keys import Key
from depdata.checks.practice import as_text


def write_worked_solutions(course: Course, exam: str, activity: str) -> None:
    """Write exams/EXAM/ACTIVITY.html, from the paper's solution file and the keys built from it."""
    solution = read_solution(course.solutions / f"{activity}.md")
    keys = read_keys(course.source(activity))
    parts = []
    for cell in solution.cells:
        if isinstance(cell, Task):
            parts += _worked(cell, keys.get(cell.name, TaskKeys()).example)
        elif cell.kind == "written":
            parts += [f"### Model answer ({cell.points:g} points)", cell.source]
        elif cell.kind == "markdown":
            parts.append(cell.source)
    text = MarkdownIt("commonmark", {"html": False}).enable("table").render("\n\n".join(parts))
    page = render_page("worked_solutions.html", title=solution.title, text=Markup(text))
    write_whole(course.exams / exam / f"{activity}.html", page)


def _worked(task: Task, example: Key | None) -> list[str]:
    code = re.sub(r"(?m)^ *### (BEGIN|END) SOLUTION\n?", "", task.reference.source)
    parts = [f"### Solution ({task.points:g} points)", f"```\n{code.rstrip()}\n```"]
    results = [f": `{as_text(values[0])}`" for values in example.expected] if example else []
    if results:
        parts.append(f"**Result on the paper's data**{results.pop(0)}")
    others = [route.note + result for route, result in zip(task.accept, results, strict=False)]
    for heading, lines in [
        ("These earn the points too:", [route.note for route in task.right] + others),
        ("These mistakes get a hint:", dict.fromkeys(route.note for route in task.mistakes)),
    ]:
        if lines:
            parts += [heading, "\n".join(f"- {line}" for line in lines)]
    return parts
