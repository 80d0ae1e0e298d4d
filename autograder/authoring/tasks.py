"""One task: its answer cell, and the YAML marking cell that follows it."""

import ast
import math
import re
import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

import depdata
from autograder.errors import CourseError
from depdata.checks.answers import FULL_PRECISION
from depdata.checks.inputs import DATA_SETS

MAX_TABLE_BYTES = 500_000
SETTINGS = ("title", "points", "inputs", "tolerance", "decimals", "right", "accept", "mistakes")
SOLUTION_REGION = re.compile(
    r"^(?P<indent> +)### BEGIN SOLUTION\n(?P<body>.*?)\n +### END SOLUTION\s*\Z",
    re.DOTALL | re.MULTILINE,
)


class _Loader(yaml.SafeLoader):
    """Also reads 1e-3 as a number, which PyYAML takes for text."""


_Loader.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"\d+e-\d+$"), "123456789")


@dataclass(frozen=True)
class Route:
    """One way to answer, right or wrong."""

    note: str  # what it is; for a mistake, the hint
    source: str  # a whole answer cell


@dataclass(frozen=True)
class Task:
    name: str
    title: str
    points: float
    inputs: dict[str, dict[str, Any]]  # by parameter: {data}, {csv} or {example, low, high}
    tolerance: float | dict[str, float]
    decimals: int | dict[str, int]
    reference: Route
    right: list[Route]  # give the reference's value
    accept: list[Route]  # give another value, which also earns the points
    mistakes: list[Route]

    @property
    def example(self) -> list[Any]:
        """The arguments that the lesson itself uses."""
        return [given.get("example", given) for given in self.inputs.values()]


def read_task(answer: str, marking: str, folder: Path) -> Task:
    function = _function(answer)
    try:
        return _task(function, answer, yaml.load(marking, _Loader), folder)
    except yaml.YAMLError as error:
        raise CourseError(f"task {function.name}: its marking is not YAML. {error}") from error
    except CourseError as error:
        raise CourseError(f"task {function.name}: {error}") from error


def _function(answer: str) -> ast.FunctionDef:
    where = f"the answer cell that starts `{answer.strip().splitlines()[0]}`"
    body = _parse(answer, where).body
    if not (len(body) == 1 and isinstance(body[0], ast.FunctionDef)):
        raise CourseError(f"{where} must hold one function and nothing else.")
    if not SOLUTION_REGION.search(answer) or answer.count("BEGIN SOLUTION") > 1:
        raise CourseError(
            f"{where} must end with one block from ### BEGIN SOLUTION to ### END SOLUTION."
        )
    return body[0]


def _parse(source: str, where: str) -> ast.Module:
    try:
        return ast.parse(source)
    except SyntaxError as error:
        line = (error.text or "").strip()
        raise CourseError(f"{where} has a syntax error ({error.msg}) in `{line}`.") from error


def _task(function: ast.FunctionDef, answer: str, marking: Any, folder: Path) -> Task:
    _require_keys(marking, SETTINGS, "the marking")
    if not is_amount(marking.get("points")):
        raise CourseError("`points` must be a number, 0 or more.")
    tolerance = marking.get("tolerance", 10**-FULL_PRECISION)
    if not all(map(is_amount, _each(tolerance))):
        raise CourseError("`tolerance` must be a number such as 0.001, or one for each key.")
    decimals = marking.get("decimals", FULL_PRECISION)
    if not all(is_amount(count) and isinstance(count, int) for count in _each(decimals)):
        raise CourseError("`decimals` must be a whole number, or one for each key.")
    parameters = [parameter.arg for parameter in function.args.args]
    inputs = marking.get("inputs", {})
    _require_keys(inputs, tuple(parameters), "`inputs`")
    return Task(
        name=function.name,
        title=str(marking.get("title", function.name)),
        points=marking["points"],
        inputs={name: _input(name, inputs.get(name, name), folder) for name in parameters},
        tolerance=tolerance,
        decimals=decimals,
        reference=Route("the solution", answer),
        right=read_routes(marking, "right", "note", answer),
        accept=read_routes(marking, "accept", "note", answer),
        mistakes=read_routes(marking, "mistakes", "hint", answer),
    )


def _input(name: str, given: Any, folder: Path) -> dict[str, Any]:
    if given in DATA_SETS:
        return {"data": given}
    if isinstance(given, dict) and "file" in given and set(given) <= {"file", "labels", "numbers"}:
        columns = given.get("numbers", []), given.get("labels", [])
        return {"csv": _table(folder / str(given["file"]), *columns)}
    if (
        isinstance(given, dict)
        and set(given) == {"example", "low", "high"}
        and all(map(_is_number, given.values()))
        and given["low"] < given["high"]
    ):
        return given
    raise CourseError(
        f"`inputs` must say what `{name}` is: {', '.join(DATA_SETS)}, a range such as "
        "{example: 5, low: 1, high: 20}, or a table such as "
        "{file: pupils.csv, labels: [school], numbers: [score]}."
    )


def _table(path: Path, numbers: object, labels: object) -> str:
    if not path.is_file():
        raise CourseError(f"there is no file {path.name} beside the solution file.")
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise CourseError(
            f"{path.name} is over {MAX_TABLE_BYTES // 1000} kB, too large to go in a notebook."
        )
    if not (isinstance(numbers, list) and isinstance(labels, list)):
        raise CourseError(f"list the columns of {path.name} in brackets, as `numbers: [score]`.")
    try:
        table = depdata.read_columns(path, list(map(str, numbers)), list(map(str, labels)))
    except ValueError as error:
        raise CourseError(f"{path.name} cannot be read as a table: {error}") from error
    return table.to_csv(index=False, float_format="%.15g", lineterminator="\n")


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise CourseError(f"{path.name} is not UTF-8 text. Save it again as UTF-8.") from error


def read_routes(marking: dict[str, Any], group: str, label: str, answer: str) -> list[Route]:
    entries = marking.get(group) or []
    if not isinstance(entries, list):
        raise CourseError(f"`{group}` must be a list, each entry starting with a dash.")
    return [
        _route(entry, label, answer, f"entry {number} of `{group}`")
        for number, entry in enumerate(entries, start=1)
    ]


def _route(entry: Any, label: str, answer: str, where: str) -> Route:
    _require_keys(entry, (label, "swap", "body"), where)
    if not isinstance(entry.get(label), str) or ("swap" in entry) == ("body" in entry):
        raise CourseError(f"{where} needs a `{label}`, and either `swap` or `body`.")
    region = SOLUTION_REGION.search(answer)
    assert region
    body = str(entry.get("body", textwrap.dedent(region["body"])))
    swaps = entry.get("swap", {})
    if not isinstance(swaps, dict):
        raise CourseError(f"in {where}, `swap` must hold lines of the form `old: new`.")
    for old, new in swaps.items():
        if not (isinstance(old, str) and isinstance(new, str)):
            raise CourseError(f"in {where}, put both sides of the swap `{old}` in quotation marks.")
        if old not in body:
            raise CourseError(f"{where} swaps `{old}`, which is not in the solution.")
        body = body.replace(old, new)
    source = answer[: region.start()] + textwrap.indent(body.rstrip(), region["indent"])
    _parse(source, where)
    return Route(" ".join(entry[label].split()), source)


def _require_keys(given: Any, allowed: tuple[str, ...], where: str) -> None:
    if not isinstance(given, dict):
        raise CourseError(f"{where} must hold lines of the form `name: value`.")
    for name in given:
        if name not in allowed:
            raise CourseError(f"{where} has `{name}`, which is not one of: {', '.join(allowed)}.")


def _each(setting: Any) -> list[Any]:
    return list(setting.values()) if isinstance(setting, dict) else [setting]


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and math.isfinite(value)


def is_amount(value: Any) -> bool:
    return _is_number(value) and value >= 0
