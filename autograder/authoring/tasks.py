"""One task: its answer cell, and the YAML marking cell that follows it."""

import ast
import hmac
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from autograder.authoring.parameters import Parameter, read_parameter
from autograder.authoring.schema import RouteSettings, TaskSettings, validated
from autograder.errors import CourseError

Cases = list[list[Any]]  # the arguments of each call that a key makes

MAX_DRAWS = 400
ARITHMETIC_CASES = 4  # where every argument is a number, one case is too easy to hit by chance
_SOLUTION_BLOCK = re.compile(
    r"^(?P<indent> +)### BEGIN SOLUTION\n(?P<body>.*?)\n +### END SOLUTION\s*\Z",
    re.DOTALL | re.MULTILINE,
)


@dataclass(frozen=True)
class Route:
    """One way to answer, right or wrong."""

    note: str  # what it is; for a mistake, the hint
    source: str  # a whole answer cell
    place: str = "the solution"  # where the instructor finds it
    fault: str = ""  # why it cannot be run

    def __str__(self) -> str:
        note = textwrap.shorten(self.note, 70, placeholder=" ...")
        return f'{self.place} ("{note}")' if note else self.place


@dataclass(frozen=True)
class Task:
    """A function to complete, with all the ways of doing so that the solution file lists."""

    name: str
    title: str
    points: float
    inputs: dict[str, Parameter]
    tolerance: float | dict[str, float]
    decimals: int | dict[str, int]
    reference: Route
    right: list[Route]  # give the reference's value
    accept: list[Route]  # give another value, which also earns the points
    mistakes: list[Route]
    facts: list[str]  # code whose last line must be true
    repeated: list[str]  # settings that the marking gives twice

    @property
    def example(self) -> list[Any]:
        """The arguments that the lesson itself uses."""
        return [parameter.example for parameter in self.inputs.values()]

    @property
    def routes(self) -> list[Route]:
        return [self.reference, *self.right, *self.accept, *self.mistakes]

    def draws(self, secret: str | None = None) -> Iterator[Cases]:
        """Random inputs to try in turn: the hidden ones of a secret, or else the practice ones."""
        key = b"practice" if secret is None else f"hidden {secret}".encode()

        def seed(purpose: str) -> int:
            return int.from_bytes(hmac.digest(key, purpose.encode(), "sha256")[:4])

        inputs = self.inputs.items()
        is_arithmetic = inputs and all(given.is_number for _, given in inputs)
        one_sided = []
        for draw in range(MAX_DRAWS):
            # A seed ignores the task's name, so tasks try the same data and can share their fits.
            cases = [
                [given.draw(seed(f"{name} {draw} {case}")) for name, given in inputs]
                for case in range(ARITHMETIC_CASES if is_arithmetic else 1)
            ]
            if self._one_sided_inputs(cases):
                one_sided.append(cases)
            else:
                yield cases
        # One-sided draws come last, but are not left out: a course may have stored one.
        yield from sorted(one_sided, key=self._one_sided_inputs)

    def _one_sided_inputs(self, cases: Cases) -> int:
        """How many inputs could lie on either side of no effect, but keep to one in these cases."""
        return sum(
            not min(values) < no_effect < max(values)
            for given, values in zip(self.inputs.values(), zip(*cases, strict=True), strict=True)
            if (no_effect := _no_effect(given)) is not None
        )


def read_task(answer: str, marking: str, shared: dict[str, Parameter], folder: Path) -> Task:
    """The task in an answer cell and its marking. `shared` are the front matter's inputs."""
    function = _function(answer)
    try:
        settings = validated(TaskSettings, yaml.safe_load(marking), "the marking")
        names = [argument.arg for argument in function.args.args]
        if unknown := [name for name in settings.inputs if name not in names]:
            raise CourseError(f"`inputs` has `{unknown[0]}`, which the function does not take.")
        given = {name: name for name in names if name not in shared} | settings.inputs
        known = shared | {name: read_parameter(name, given[name], folder) for name in given}
    except yaml.YAMLError as error:
        cause = " ".join(str(error).replace('in "<unicode string>", ', "at ").split())
        raise CourseError(
            f"task {function.name}: its marking is not YAML. Indent with spaces, put a space after "
            f"each `name:`, and put text that holds a colon in quotation marks. YAML says: {cause}"
        ) from error
    except CourseError as error:
        raise CourseError(textwrap.indent(str(error), f"task {function.name}: ")) from error
    return Task(
        name=function.name,
        title=settings.title or function.name,
        points=settings.points,
        inputs={name: known[name] for name in names},
        tolerance=settings.tolerance,
        decimals=settings.decimals,
        reference=Route("", answer),
        right=read_routes(settings.right, "right", answer),
        accept=read_routes(settings.accept, "accept", answer),
        mistakes=read_routes(settings.mistakes, "mistakes", answer),
        facts=settings.facts,
        repeated=list(_repeated_keys(yaml.compose(marking))),
    )


def read_routes(entries: Sequence[RouteSettings], group: str, answer: str) -> list[Route]:
    """Each entry as a whole answer cell, made from the solution's."""
    region = _SOLUTION_BLOCK.search(answer)
    assert region
    routes = []
    for number, entry in enumerate(entries, start=1):
        body, fault = entry.body or textwrap.dedent(region["body"]), ""
        for old, new in (entry.swap or {}).items():
            if old not in body:
                fault = f"swaps `{old}`, which is not in the solution."
            body = body.replace(old, new)
        source = answer[: region.start()] + textwrap.indent(body.rstrip(), region["indent"])
        note, place = " ".join(entry.note.split()), f"entry {number} of `{group}`"
        routes.append(Route(note, source, place, fault or _syntax_error(source)))
    return routes


def _no_effect(given: Parameter) -> int | None:
    """0 for a range that could be of differences, and 1 for one that could be of ratios."""
    if not given.is_number:
        return None
    low, high = given.stored["low"], given.stored["high"]
    if low < 0 < high:
        return 0
    is_whole = isinstance(low, int) and isinstance(high, int)
    return 1 if low < 1 < high and not is_whole else None


def _function(answer: str) -> ast.FunctionDef:
    where = f"the answer cell that starts `{answer.strip().splitlines()[0]}`"
    if fault := _syntax_error(answer):
        raise CourseError(f"{where} {fault}")
    body = ast.parse(answer).body
    if not (len(body) == 1 and isinstance(body[0], ast.FunctionDef)):
        raise CourseError(f"{where} must hold one function. Put all else in the setup cell.")
    if not _SOLUTION_BLOCK.search(answer) or answer.count("BEGIN SOLUTION") > 1:
        raise CourseError(
            f"{where} must end with one block from ### BEGIN SOLUTION to ### END SOLUTION."
        )
    return body[0]


def _repeated_keys(node: yaml.Node) -> Iterator[str]:
    if isinstance(node, yaml.MappingNode):
        keys = [key.value for key, _ in node.value]
        yield from (key for place, key in enumerate(keys) if key in keys[:place])
        yield from (key for _, value in node.value for key in _repeated_keys(value))
    elif isinstance(node, yaml.SequenceNode):
        yield from (key for item in node.value for key in _repeated_keys(item))


def _syntax_error(source: str) -> str:
    try:
        compile(source, "a solution file", "exec")
    except SyntaxError as error:
        return f"has a syntax error ({error.msg}) in `{(error.text or '').strip()}`."
    return ""
