"""Making a task's keys: draw inputs from a secret, and keep the first draw that marks fairly."""

import hmac
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

from autograder.authoring.running import Runner
from autograder.authoring.tasks import Route, Task
from autograder.errors import CourseError
from depdata.checks.answers import ShapeError, read, rounded
from depdata.checks.judging import agree, judge
from depdata.checks.keys import Answer, Key, Mistake
from depdata.checks.notebook import IGNORES_ARGUMENTS
from depdata.checks.observing import NOT_FINITE, OTHER, TOO_MANY

PRACTICE_SECRET = "practice"
ARITHMETIC_CASES = 4
MAX_DRAWS = 400
INSIDE = 0.5  # a right route must be within this many tolerances
OUTSIDE = 3  # and a mistake beyond this many


class UnfairDraw(Exception):
    def __init__(self, route: Route, problem: str) -> None:
        super().__init__(f'"{route.note}" {problem}')
        self.route = route


@dataclass(frozen=True)
class KeyMaker:
    task: Task
    runner: Runner

    def example(self) -> Key:
        """The key for the lesson's own data or numbers."""
        task = self.task
        cases = [task.example]
        seen, again = self.runner.run(task, task.reference, cases * 2)
        if "error" in seen:
            raise CourseError(f"the solution fails with {seen['error']}: {seen['message']}")
        if not _is_answer(value := seen["value"]):
            raise CourseError(
                "the solution must return a finite number, a text, a dict or Series of numbers, "
                f"or a list of ids as text. It returns {value!r}."
            )
        parts = set(value) if isinstance(value, dict) else None
        for name, setting in (("tolerance", task.tolerance), ("decimals", task.decimals)):
            if isinstance(setting, dict) and set(setting) != parts:
                raise CourseError(f"`{name}` must have the same keys as the solution's result.")
        expected = [[_stored(value)]]
        key = Key(task.name, task.title, cases, expected, task.tolerance, task.decimals, [])
        if not judge(key, [again]).passed:
            raise CourseError("the solution gives a different result each time that it runs.")
        try:
            return replace(key, expected=expected + [self._values(r, key) for r in task.accept])
        except UnfairDraw as failure:
            raise CourseError(str(failure)) from failure

    def draw(self, secret: str, example: Key, *others: Key) -> Key:
        """A key on which no number copied from `example` or `others` passes."""
        task = self.task
        routes = [*task.mistakes, *task.right]
        problems: Counter[str] = Counter()
        for attempt in range(MAX_DRAWS if task.inputs else 1):
            try:
                return self._screen(self._cases(secret, attempt), routes, example, others)
            except UnfairDraw as unfair:
                problems[str(unfair)] += 1
                if unfair.route in routes:  # try it first next time, to reject a draw sooner
                    routes.insert(0, routes.pop(routes.index(unfair.route)))
        raise CourseError(f"no inputs mark it fairly, because {problems.most_common(1)[0][0]}")

    def _cases(self, secret: str, attempt: int) -> list[list[Any]]:
        inputs = self.task.inputs
        arithmetic = bool(inputs) and all("low" in given for given in inputs.values())
        # A seed ignores the task's name, so tasks try the same data and can share their fits.
        return [
            [
                _argument(given, _seed(secret, f"{name} {attempt} {case}"))
                for name, given in inputs.items()
            ]
            for case in range(ARITHMETIC_CASES if arithmetic else 1)
        ]

    def _screen(
        self, cases: list[list[Any]], routes: list[Route], example: Key, others: tuple[Key, ...]
    ) -> Key:
        task = self.task
        key = replace(example, arguments=cases)
        key = replace(key, expected=[self._values(task.reference, key)])
        values = {}
        for route in routes:
            values[route] = self._values(route, key)
            if route in task.mistakes:
                _require_outside(route, values[route], key)
            elif not agree(values[route], key.expected[0], key, INSIDE):
                raise UnfairDraw(route, "is listed as right, but lands outside the tolerance.")

        wrong = [(route, values[route]) for route in task.mistakes]
        if task.inputs:
            copied = Route(IGNORES_ARGUMENTS, "")
            constants = [known.expected[0][0] for known in (example, *others)]
            wrong = [(copied, [constant] * len(cases)) for constant in constants] + wrong
        accepted = [self._values(route, key) for route in task.accept]
        key = replace(key, expected=key.expected + accepted)
        mistakes: list[Mistake] = []
        for route, answers in wrong:
            _require_outside(route, answers, key)
            for earlier in mistakes:
                if earlier.hint != route.note and agree(answers, earlier.values, key, 2):
                    raise UnfairDraw(route, f'gives the same result as "{earlier.hint}"')
            mistakes.append(Mistake(route.note, answers))
        return replace(key, mistakes=mistakes)

    def _values(self, route: Route, key: Key) -> list[Answer]:
        values = []
        for seen in self.runner.run(self.task, route, key.arguments):
            if "error" in seen:
                raise UnfairDraw(route, f"fails with {seen['error']}: {seen['message']}")
            try:
                values.append(_stored(read(seen["value"], key.expected[0][0])))
            except ShapeError as error:
                raise UnfairDraw(route, f"returns the wrong form of result. {error}") from error
        return values


def _require_outside(route: Route, answers: list[Answer], key: Key) -> None:
    as_printed = [rounded(answer, key.decimals) for answer in answers]
    for expected in key.expected:
        if agree(answers, expected, key, OUTSIDE) or agree(as_printed, expected, key):
            raise UnfairDraw(route, "is a mistake that lands too near the right answer.")


def _seed(secret: str, purpose: str) -> int:
    return int.from_bytes(hmac.digest(secret.encode(), purpose.encode(), "sha256")[:4])


def _argument(given: dict[str, Any], seed: int) -> Any:
    if "low" not in given:
        return {**given, "seed": seed}
    low, high = given["low"], given["high"]
    if isinstance(low, int) and isinstance(high, int):
        return low + seed % (high - low + 1)
    return float(f"{low + (high - low) * seed / 2**32:.5g}")


def _is_answer(value: Any) -> bool:
    if isinstance(value, dict):
        return bool(value) and all(isinstance(item, float) for item in value.values())
    if isinstance(value, list):
        return bool(value) and all(isinstance(item, str) and _is_answer(item) for item in value)
    return isinstance(value, float | str) and value not in (NOT_FINITE, OTHER, TOO_MANY)


def _stored(answer: Any) -> Answer:
    """Without the last digits, which differ between machines."""
    return rounded(answer, 9)
