"""Computing a task's keys: run its routes on random inputs, until some mark all of them fairly."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from autograder.authoring.parameters import check_clusters
from autograder.authoring.solution import Solution
from autograder.authoring.stored_keys import TaskKeys, public_digest
from autograder.authoring.tasks import Cases, Route, Task
from autograder.errors import CourseError
from depdata.checks import inputs
from depdata.checks.answers import ShapeError, read, rounded
from depdata.checks.judging import agree, judge
from depdata.checks.keys import Answer, Key, Mistake
from depdata.checks.observing import NOT_FINITE, OTHER, TOO_MANY
from depdata.checks.practice import IGNORES_ARGUMENTS
lazy from autograder.authoring.running import Runner

INSIDE = 0.5  # a right route must be within this many tolerances
OUTSIDE = 3  # and a mistake beyond this many
STORED_DECIMALS = 9  # the later ones differ between machines
# A route is at fault once it has failed a check on this many draws, and passed it on none. Three
# are enough if chance cannot explain the failure.
DRAWS_TO_GIVE_UP = 45
_COPIED = Route(IGNORES_ARGUMENTS, "", "a copied result")
_HARDLY_CHANGES = (
    "its result hardly changes with its inputs, so a copied result would pass. See that the "
    "solution uses its arguments. If it does, lower `tolerance` or raise `decimals`."
)


def complete_keys(
    solution: Solution, task: Task, secret: str, valid: TaskKeys, old: TaskKeys
) -> tuple[TaskKeys, list[str]]:
    """The `valid` keys with those that they lack, and the faults that were found in the task.

    The `old` keys' inputs are tried first, so that the data outlast an edit.
    """
    try:
        maker = _KeyMaker(task, Runner(solution))
    except CourseError as error:
        return valid, [str(error)]
    keys = valid
    try:
        example, practice, hidden = valid.example or maker.example(), valid.practice, None
        if not (practice or solution.form_only):
            practice = maker.first_fair(task.draws(), old.practice, [example])
        if solution.form_only or (secret and not maker.faults):
            public = [example, practice] if practice else [example]
            hidden = maker.first_fair(task.draws(secret), old.hidden, public)
        asked = list(task.inputs), rounded(example.expected[0][0], 4)
        version = valid.version or public_digest(solution, secret, *asked)
        keys = TaskKeys(valid.drawn_from, version, example, practice, hidden)
    except CourseError as error:
        maker.faults.append(str(error))
    return keys, [f"task {task.name}: {fault}" for fault in maker.faults]


class _Unfair(Exception):
    """A route does not get what it deserves on these inputs."""

    def __init__(self, route: Route, problem: str, beyond_chance: bool = False) -> None:
        super().__init__(_HARDLY_CHANGES if route is _COPIED else f"{route} {problem}")
        self.route = route
        self.weight = DRAWS_TO_GIVE_UP // 3 if beyond_chance else 1


class _KeyMaker:
    """Makes one task's keys. A route that is at fault is set aside, so that one run finds all."""

    def __init__(self, task: Task, runner: Runner) -> None:
        self.task, self.runner = task, runner
        self.faults = [f"{route} {route.fault}" for route in task.routes if route.fault]
        self._set_aside = {route for route in task.routes if route.fault}

    def example(self) -> Key:
        """The key for the lesson's own data or numbers."""
        task = self.task
        for name, parameter in task.inputs.items():
            check_clusters(name, parameter)
        seen, again = self.runner.run(task, task.reference, [task.example] * 2)
        if "error" in seen:
            raise CourseError(f"the solution fails with {_error(seen)}. {_what_it_has(task)}")
        if not _is_answer(value := seen["value"]):
            raise CourseError(
                "the solution must return a finite number, a text, a dict or Series of numbers, "
                f"or a list of ids as text. It returns {value!r:.80}."
            )
        parts = set(value) if isinstance(value, dict) else None
        for name, setting in (("tolerance", task.tolerance), ("decimals", task.decimals)):
            if isinstance(setting, dict) and set(setting) != parts:
                raise CourseError(f"`{name}` must have the same keys as the solution's result.")
        expected = [[rounded(value, STORED_DECIMALS)]]
        key = Key(
            task.name, task.title, [task.example], expected, task.tolerance, task.decimals, []
        )
        if not judge(key, [again]).passed:
            raise CourseError("the solution gives a different result each time that it runs.")
        for route in self._sound(task.accept):
            try:
                expected.append(self._values(route, key))
            except _Unfair as unfair:
                self._give_up(unfair)
        for fact in task.facts:
            if cause := self.runner.why_untrue(fact):
                self.faults.append(
                    f"the fact `{fact.strip().splitlines()[-1]}` {cause}. The answer rests on it, "
                    "so look again at the question and its key."
                )
        return key

    def first_fair(self, draws: Iterable[Cases], old: Key | None, public: Sequence[Key]) -> Key:
        """The key for the first draw that marks every route fairly, starting with the `old` one.

        No result that is copied from the `public` keys, the example and any practice, passes it.
        """
        routes = [*self.task.mistakes, *self.task.right]
        problems: Counter[str] = Counter()
        failures: Counter[Route] = Counter()
        most_passed: Counter[Route] = Counter()
        for cases in sorted(draws, key=lambda cases: cases != old.arguments) if old else draws:
            passed: Counter[Route] = Counter()
            try:
                return self._checked(cases, self._sound(routes), public, passed)
            except _Unfair as unfair:
                route = unfair.route
                problems[str(unfair)] += 1
                routes.sort(key=lambda other: other != route)  # to reject the next draw sooner
                most_passed |= passed
                if passed[route] == most_passed[route] and not _has_been_fair(public):
                    failures[route] += unfair.weight
                if failures[route] >= DRAWS_TO_GIVE_UP:
                    if route in (_COPIED, self.task.reference):
                        break
                    self._give_up(unfair)
        raise CourseError(f"no inputs mark it fairly, because {problems.most_common(1)[0][0]}")

    def _checked(
        self, cases: Cases, routes: list[Route], public: Sequence[Key], passed: Counter[Route]
    ) -> Key:
        """The key for these inputs, if they are fair. `passed` counts each route's checks."""
        task = self.task
        key = replace(public[0], arguments=cases)
        key = replace(key, expected=[self._values(task.reference, key)])
        passed[task.reference] += 1
        # First each route is held against the solution alone, since that rejects most draws.
        wrong = [(_COPIED, [each.expected[0][0]] * len(cases)) for each in public if task.inputs]
        for route, answers in wrong:
            _require_wrong(route, answers, key)
        passed[_COPIED] += 1
        values = {}
        for route in routes:
            values[route] = self._values(route, key)
            if route in task.mistakes:
                _require_wrong(route, values[route], key)
            elif not agree(values[route], key.expected[0], key, INSIDE):
                raise _Unfair(route, "is listed as right, but lands outside the tolerance.")
            passed[route] += 1
        # Then each mistake is held against the others.
        wrong += [(route, values[route]) for route in self._sound(task.mistakes)]
        for count, (route, answers) in enumerate(wrong):
            for other, results in wrong[:count]:
                if other.note != route.note and agree(answers, results, key, 2):
                    problem = f"gives the same result as {other}, but has another hint."
                    raise _Unfair(route, problem, _identical(answers, results))
            passed[route] += 1
        # The accepted methods come last, as they tend to be the slowest.
        for route in self._sound(task.accept):
            key.expected.append(self._values(route, key))
            passed[route] += 1
            if _has_been_fair(public):  # so the first clash can end the draw, which is quicker
                for mistake, answers in wrong:
                    _require_wrong(mistake, answers, replace(key, expected=key.expected[-1:]))
        for route, answers in wrong:
            _require_wrong(route, answers, key)
            passed[route] += 1
        return replace(key, mistakes=[Mistake(route.note, answers) for route, answers in wrong])

    def _values(self, route: Route, key: Key) -> list[Answer]:
        values = []
        for seen in self.runner.run(self.task, route, key.arguments):
            if "error" in seen:
                raise _Unfair(route, f"fails with {_error(seen)}", beyond_chance=True)
            try:
                values.append(rounded(read(seen["value"], key.expected[0][0]), STORED_DECIMALS))
            except ShapeError as error:
                raise _Unfair(route, _wrong_form(seen["value"]), beyond_chance=True) from error
        return values

    def _sound(self, routes: list[Route]) -> list[Route]:
        return [route for route in routes if route not in self._set_aside]

    def _give_up(self, unfair: _Unfair) -> None:
        self._set_aside.add(unfair.route)
        self.faults.append(str(unfair))


def _has_been_fair(public: Sequence[Key]) -> bool:
    """Whether there is a practice key beside the example's, which shows no route to be at fault."""
    return len(public) > 1


def _require_wrong(route: Route, answers: list[Answer], key: Key) -> None:
    as_printed = [rounded(answer, key.decimals) for answer in answers]
    for expected in key.expected:
        if _identical(answers, expected):
            raise _Unfair(route, "gives the right answer, so it is no mistake.", beyond_chance=True)
        if agree(answers, expected, key, OUTSIDE) or agree(as_printed, expected, key):
            advice = "Delete it, or lower `tolerance` or raise `decimals`."
            raise _Unfair(route, f"lands too near the right answer. {advice}")


def _identical(answers: list[Answer], others: list[Answer]) -> bool:
    """Counts, ids and letters can match by chance. Nine decimals cannot."""
    return answers == others and answers != [rounded(answer, 4) for answer in answers]


def _error(seen: dict[str, Any]) -> str:
    return f"{seen['error']}: {seen['message'].partition('\n')[0]}"


def _what_it_has(task: Task) -> str:
    tables = {name: p.stored for name, p in task.inputs.items() if not p.is_number}
    columns = [f" `{name}` has: {', '.join(inputs.build(t))}." for name, t in tables.items()]
    return "Only the setup cell runs before it." + "".join(columns)


def _wrong_form(value: Any) -> str:
    if value is None:
        return "returns nothing. A `body` is the inside of the function, with its `return`."
    if NOT_FINITE in repr(value):
        return "gives NaN or infinity, so its model probably makes no sense now."
    return f"returns {value!r:.80}, which has another form than the solution's result."


def _is_answer(value: Any) -> bool:
    if isinstance(value, dict):
        return bool(value) and all(isinstance(item, float) for item in value.values())
    if isinstance(value, list):
        return bool(value) and all(isinstance(item, str) and _is_answer(item) for item in value)
    return isinstance(value, float | str) and value not in (NOT_FINITE, OTHER, TOO_MANY)
