"""A bank of right and wrong answers, and what a course's hidden tests make of each.

Listed answers are those in the solution files, against which draws are screened. Unlisted ones,
in unlisted_answers.yaml, play no part in the screening. Every answer is marked as it is computed,
and again rounded as the book prints it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from nbformat import NotebookNode

from autograder.authoring.running import Runner
from autograder.authoring.schema import RouteSettings
from autograder.authoring.solution import read_solution
from autograder.authoring.tasks import Route, Task, read_routes
from autograder.course.rubric import hidden_key
from depdata.checks import Key, judge
from depdata.checks.answers import ShapeError, read, rounded

_read = cache(read_solution)
UNLISTED = yaml.safe_load(Path(__file__).with_name("unlisted_answers.yaml").read_text("utf-8"))

# Rounding can turn a wrong method's result into the right answer as the book prints it, and then
# no marker could tell them apart. Screening rules that out for listed mistakes only.
SAME_ONCE_ROUNDED = "the same as the right answer once rounded"


@dataclass(frozen=True)
class Marked:
    group: str
    task: str
    note: str
    fault: str  # empty when the answer got what it deserves

    @property
    def unfair(self) -> bool:
        unavoidable = self.group == "unlisted wrong" and self.fault == SAME_ONCE_ROUNDED
        return bool(self.fault) and not unavoidable


def mark_bank(solution: Path, source: NotebookNode) -> list[Marked]:
    """Mark every answer in the bank by the hidden tests of this source notebook."""
    activity = read_solution(solution)
    runner = Runner(activity)
    keys = filter(None, map(hidden_key, source.cells))
    return [
        Marked(group, task.name, route.note, _fault(group, route, key, seen))
        for task, key in zip(activity.tasks, keys, strict=True)
        for group, route in _bank(task, runner)
        for seen in [runner.run(task, route, key.arguments)]
    ]


def points_by_pasting(other: Path, paper: Path, source: NotebookNode) -> float:
    """What the solutions of `other` earn on `paper`, each tried under every function's name."""
    activity, pasted = _read(paper), _read(other)
    runner = Runner(activity)
    earned = 0.0
    for task, key in zip(activity.tasks, filter(None, map(hidden_key, source.cells)), strict=True):
        codes = [
            t.reference.source.replace(f"def {t.name}(", f"def {task.name}(") for t in pasted.tasks
        ]
        results = (runner.run(task, Route("", code), key.arguments) for code in codes)
        earned += task.points * any(judge(key, seen).passed for seen in results)
    return earned


def _bank(task: Task, runner: Runner) -> Iterator[tuple[str, Route]]:
    groups = {
        "listed right": [task.reference, *task.right, *task.accept],
        "listed wrong": task.mistakes,
        "unlisted right": _unlisted(task, "right"),
        "unlisted wrong": _unlisted(task, "wrong"),
    }
    if task.inputs:
        [seen] = runner.run(task, task.reference, [task.example])
        copied = f"def {task.name}(*arguments): return {seen['value']!r}"
        groups["copied wrong"] = [Route("the lesson's result", copied)]
    for group, routes in groups.items():
        yield from ((group, route) for route in routes)


def _unlisted(task: Task, group: str) -> list[Route]:
    entries = [RouteSettings(**entry) for entry in UNLISTED.get(task.name, {}).get(group, [])]
    routes = read_routes(entries, group, task.reference.source)
    assert not any(route.fault for route in routes), [f"{r} {r.fault}" for r in routes if r.fault]
    return routes


def _fault(group: str, route: Route, key: Key, observations: list[dict[str, Any]]) -> str:
    verdict = judge(key, observations)
    as_printed = judge(key, [_as_printed(seen, key) for seen in observations])
    if group.endswith("right"):
        return "" if verdict.passed and as_printed.passed else "false fail"
    if verdict.passed:
        return "false pass"
    if verdict.kind == "error":
        return "does not run"
    if group == "listed wrong" and verdict.message != route.note:
        return "wrong hint"
    return SAME_ONCE_ROUNDED if as_printed.passed else ""


def _as_printed(seen: dict[str, Any], key: Key) -> dict[str, Any]:
    try:
        return {"value": rounded(read(seen.get("value"), key.expected[0][0]), key.decimals)}
    except ShapeError:
        return seen
