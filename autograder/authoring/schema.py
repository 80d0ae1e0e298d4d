"""What the YAML in a solution file may say. A field's description finishes "`name` must be"."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictStr,
    ValidationError,
    model_validator,
)

from autograder.errors import CourseError
from depdata.checks.answers import FULL_PRECISION


def _not_yes_or_no(value: object) -> object:
    return None if isinstance(value, bool) else value


def _as_list(value: object) -> object:
    return [] if value is None else [value] if isinstance(value, str | int | float) else value


type Listed[Entry] = Annotated[list[Entry], BeforeValidator(_as_list)]
Number = Annotated[int | float, BeforeValidator(_not_yes_or_no), Field(allow_inf_nan=False)]
Amount = Annotated[Number, Field(ge=0)]
Count = Annotated[int, BeforeValidator(_not_yes_or_no), Field(ge=0)]

_COLUMNS = "a list of column names in brackets, such as [age, score]"
_ROUTES = "a list, each entry starting with a dash"
_INPUTS = "lines of the form `parameter: what it is`"


class _Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=True)


class Range(_Settings):
    """A number that is drawn between two limits."""

    example: Number = Field(description="a number")
    low: Number = Field(description="a number")
    high: Number = Field(description="a number")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.low >= self.high:
            raise ValueError("needs a `low` that is below its `high`")
        return self


class _Sampled(_Settings):
    cluster: str = Field("", description="the name of one column")
    sample: int | None = Field(None, ge=2, description="a whole number of clusters, 2 or more")


class DataSet(_Sampled):
    """A table that comes with depdata."""

    data: str = Field(description="the name of a data set")


class OwnTable(_Sampled):
    """Columns of a file that lies beside the solution file."""

    file: str = Field(description="a file's name")
    labels: Listed[str] = Field([], description=_COLUMNS)
    numbers: Listed[str] = Field([], description=_COLUMNS)
    missing: dict[str, Listed[str]] = Field({}, description="codes by column, as {score: [-99]}")
    sheet: str | None = Field(None, description="the name of a workbook's sheet")
    decimal: Literal[".", ","] | None = Field(None, description='"." or ","')

    @model_validator(mode="after")
    def _of_clusters(self) -> Self:
        if self.sample is not None and not self.cluster:
            raise ValueError("has a `sample`, so it needs `cluster`, the column to sample by")
        return self


class RouteSettings(_Settings):
    """Another way to earn the points."""

    note: str = Field(description="text")
    body: str | None = Field(None, description="Python code. Put `|` before code on several lines")
    swap: dict[StrictStr, StrictStr] | None = Field(
        None, description="pairs of the form `old: new`, with a number or YAML's marks in quotes"
    )

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if (self.body is None) == (self.swap is None):
            raise ValueError("needs either `swap` or `body`")
        return self


class MistakeSettings(RouteSettings):
    """A known mistake."""

    note: str = Field(alias="hint", description="text. Put it in quotes if it holds a colon")


class TaskSettings(_Settings):
    """The raw cell after an answer."""

    title: str = Field("", description="text")
    points: Amount = Field(description="a number, 0 or more")
    inputs: dict[str, Any] = Field({}, description=_INPUTS)
    tolerance: Amount | dict[str, Amount] = Field(
        10**-FULL_PRECISION, description="a number such as 0.001, or one for each key"
    )
    decimals: Count | dict[str, Count] = Field(
        FULL_PRECISION, description="a whole number, or one for each key"
    )
    right: Listed[RouteSettings] = Field([], description=_ROUTES)
    accept: Listed[RouteSettings] = Field([], description=_ROUTES)
    mistakes: Listed[MistakeSettings] = Field([], description=_ROUTES)
    facts: Listed[str] = Field([], description="a list of Python conditions, each in quotes")


class WrittenSettings(_Settings):
    """The line that opens a written answer."""

    model_config = ConfigDict(extra="ignore")
    points: Amount = Field(0, description="a number, 0 or more")


class FrontMatter(_Settings):
    """The lines between the two --- at the top."""

    section: str | None = Field(None, description="text")
    book: str | None = Field(None, description="an address")
    exam: str = Field("", pattern=r"^(\w[\w.-]*)?$", description="a name, with no spaces")
    self_check: Literal["answer", "form"] | None = Field(None, description="`answer` or `form`")
    inputs: dict[str, Any] = Field({}, description=_INPUTS)

    @model_validator(mode="before")
    @classmethod
    def _without_other_tools(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Jupytext has settings here too. But a misspelt `self_check` would release the key."""
        ours = cls.model_fields
        return {k: v for k, v in given.items() if get_close_matches(str(k).lower(), ours, 1, 0.75)}


def validated[Model: _Settings](model: type[Model], given: object, where: str) -> Model:
    """`given` as a `model`, or a CourseError with a line for each thing that is wrong in it."""
    try:
        return model.model_validate(given)
    except ValidationError as error:
        lines = [_in_plain_words(fault, model, where) for fault in error.errors()]
        raise CourseError("\n".join(dict.fromkeys(lines))) from None


def _in_plain_words(fault: Mapping[str, Any], model: type[_Settings], where: str) -> str:
    path = fault["loc"]
    if len(path) > 1 and path[0] in ("right", "accept", "mistakes"):
        model = MistakeSettings if path[0] == "mistakes" else RouteSettings
        where, path = f"entry {path[1] + 1} of `{path[0]}`", path[2:]
    if not path:
        cause = fault.get("ctx", {}).get("error", "must hold lines of the form `name: value`")
        return f"{where} {cause}."
    fields = {field.alias or name: field for name, field in model.model_fields.items()}
    if path[0] not in fields:
        return f"{where} has `{path[0]}`, which is not one of: {', '.join(fields)}."
    if fault["type"] == "missing":
        return f"{where} needs `{path[0]}`."
    return f"in {where}, `{path[0]}` must be {fields[path[0]].description}."
