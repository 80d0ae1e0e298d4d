"""settings.toml: what the instructor decides for a term, read and checked."""

import re
import tomllib
from collections.abc import Mapping
from datetime import date, datetime, time, tzinfo
from pathlib import Path
from typing import Annotated, Any

from dateutil import tz
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator
lazy import tomlkit

from autograder.course import Course
from autograder.course.files import write_whole
from autograder.errors import CourseError
from autograder.sandbox import limits
from depdata.site import CommandError, web_address

TEMPLATE = Path(__file__).with_name("settings.toml")


def _moment(value: object) -> object:
    """A day with no time of day lasts to its end."""
    value = value.strip() if isinstance(value, str) else value
    if isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", value):
        value = date.fromisoformat(value)
    if type(value) is date:
        return datetime.combine(value, time.max)
    if not isinstance(value, str | datetime) or not re.match(r"\d{4}-", str(value)):
        raise ValueError('write it as "2027-03-01 17:00", with the year first')
    return value


def _undotted(table: object) -> object:
    """TOML reads `5.1 = x` as a table 5 that holds 1, and people leave the quotation marks out."""
    if not isinstance(table, dict):
        return table
    flat: dict[str, object] = {}
    for key, value in table.items():
        inner = _undotted(value)
        flat |= (
            {f"{key}.{k}": v for k, v in inner.items()} if isinstance(inner, dict) else {key: value}
        )
    return flat


def _listed(value: object) -> object:
    return value if isinstance(value, list) else [value]


Moment = Annotated[datetime, BeforeValidator(_moment)]
type ByActivity[Value] = Annotated[dict[str, Value], BeforeValidator(_undotted)]
Names = Annotated[list[str], BeforeValidator(_listed)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class LateRule(_Table):
    """Late work loses these percentages of the activity's points."""

    percent: float = Field(default=0, ge=0, le=100)
    percent_a_day: float = Field(default=0, ge=0, le=100)
    grace_minutes: float = Field(default=0, ge=0, allow_inf_nan=False)


class StudentSettings(_Table):
    """What applies to one student."""

    extension: ByActivity[Moment] = {}
    excused: Names = []
    attempt: ByActivity[int] = {}
    handed_in: ByActivity[Moment] = {}
    same_as: str = ""
    removed: bool = False


class Settings(_Table):
    """A course's settings. Activities and students are named as the instructor typed them."""

    book: str = ""
    timeout: float = Field(default=limits.SECONDS, gt=0, allow_inf_nan=False)
    timezone: str = ""
    activities: Names = []
    checked: Names = []
    due: ByActivity[Moment] = {}
    late: LateRule = LateRule()
    students: dict[str, StudentSettings] = {}

    @field_validator("book")
    @classmethod
    def _is_an_address(cls, url: str) -> str:
        try:
            return url and web_address(url)
        except CommandError as error:
            raise ValueError(error) from None

    @field_validator("timezone")
    @classmethod
    def _is_known(cls, name: str) -> str:
        if name and tz.gettz(name) is None:
            raise ValueError('name a time zone such as "Europe/London"')
        return name

    @property
    def zone(self) -> tzinfo | None:
        return tz.gettz(self.timezone) if self.timezone else tz.tzlocal()

    def aware(self, moment: datetime) -> datetime:
        """A time with its zone. One that has none is on the course's clock."""
        return moment if moment.tzinfo else moment.replace(tzinfo=self.zone)


def load_settings(course: Course) -> Settings:
    """The course's settings, or the defaults if it has no settings.toml."""
    if not course.settings.exists():
        return Settings()
    try:
        return Settings.model_validate(tomllib.loads(course.settings.read_text("utf-8-sig")))
    except ValidationError as error:
        faults = "; ".join(map(_described, error.errors()))
        raise CourseError(f"{course.settings} needs mending. {faults}.") from None
    except ValueError as error:
        raise CourseError(
            f"{course.settings} needs mending: {error}. Save it as UTF-8, put names and dates in "
            'straight "quotation marks", and give each [heading] once.'
        ) from None


def remember_timeout(course: Course, seconds: float) -> None:
    """Write the time limit into settings.toml, and keep the rest as it was typed."""
    document = tomlkit.parse(course.settings.read_text("utf-8-sig"))
    document["timeout"] = int(seconds) if seconds == int(seconds) else seconds
    write_whole(course.settings, tomlkit.dumps(document))


def _described(fault: Mapping[str, Any]) -> str:
    cause = fault["msg"].removeprefix("Value error, ")
    if fault["type"] == "extra_forbidden":
        cause = "there is no such setting under that heading"
    return f"{' > '.join(map(str, fault['loc']))}: {cause}"
