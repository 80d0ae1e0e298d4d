"""Marks a bank of right and wrong answers under many course secrets, and counts the errors.

Listed answers are those in the solution files, against which draws are screened. Unlisted ones,
in fairness_answers.yaml, play no part in the screening. Every answer is marked as it is computed,
and again rounded as the book prints it.

An unlisted wrong method can land on the right value by chance. The remedy is to list it.
"""

import argparse
import multiprocessing
import os
import sys
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import yaml

from autograder.authoring import SOLUTIONS, build_source, hidden_key, read_solution
from autograder.authoring.running import Runner, shared_fits
from autograder.authoring.tasks import Route, Task, read_routes
from depdata.checks import Key, judge
from depdata.checks.answers import ShapeError, read, rounded

SECRETS = 50
UNLISTED = yaml.safe_load(Path(__file__).with_name("fairness_answers.yaml").read_text("utf-8"))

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


def mark_bank(solution: Path, secret: str) -> list[Marked]:
    activity = read_solution(solution)
    runner = Runner(activity)
    with shared_fits():
        keys = filter(None, map(hidden_key, build_source(solution, secret).cells))
        return [
            Marked(group, task.name, route.note, _fault(group, route, key, seen))
            for task, key in zip(activity.tasks, keys, strict=True)
            for group, route in _bank(task, runner)
            for seen in [runner.run(task, route, key.arguments)]
        ]


def _bank(task: Task, runner: Runner) -> Iterator[tuple[str, Route]]:
    answer, unlisted = task.reference.source, UNLISTED.get(task.name, {})
    groups = {
        "listed right": [task.reference, *task.right, *task.accept],
        "listed wrong": task.mistakes,
        "unlisted right": read_routes(unlisted, "right", "note", answer),
        "unlisted wrong": read_routes(unlisted, "wrong", "note", answer),
    }
    if task.inputs:
        [seen] = runner.run(task, task.reference, [task.example])
        copied = f"def {task.name}(*arguments): return {seen['value']!r}"
        groups["copied wrong"] = [Route("the lesson's result", copied)]
    for group, routes in groups.items():
        yield from ((group, route) for route in routes)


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


def main(count: int = SECRETS) -> None:
    jobs = product(sorted(SOLUTIONS.glob("*.md")), [f"secret {n}" for n in range(count)])
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # each new process has a core to itself
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        results = [
            mark for marks in pool.map(mark_bank, *zip(*jobs, strict=True)) for mark in marks
        ]

    print(f"Fairness of marking under {count} course secrets")
    print(f"{'Answers':<16}{'In the bank':>12}{'Marked':>8}{'Unfair':>8}")
    for group, marked in sorted(Counter(mark.group for mark in results).items()):
        faults = sum(mark.unfair for mark in results if mark.group == group)
        print(f"{group:<16}{marked // count:>12}{marked:>8}{faults:>8}")
    faulty = Counter(mark for mark in results if mark.fault)
    for mark, times in faulty.most_common():
        print(f"{mark.fault}, {times} of {count}: {mark.task}, {mark.note}")
    if any(mark.unfair for mark in faulty):
        sys.exit("Some answers were marked unfairly.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--secrets", type=int, default=SECRETS, help="how many (%(default)s)")
    main(parser.parse_args().secrets)
