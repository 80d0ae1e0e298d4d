"""What differs between exam papers: the study, its columns, its coding and its questions."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import yaml

_ID_ENDINGS = ["_id", "_code", "_no", "_ref", "_key"]
# None is 0 and 1, and statsmodels takes the treated arm as its reference in each, so that every
# paper sets the same two traps.
_YES_AND_NO: list[tuple[str | int, str | int]] = [("Y", "N"), ("T", "F"), (1, 2), (2, 1)]
_TREATED_AND_CONTROL = [
    ("A", "B"),
    ("active", "usual"),
    ("new", "standard"),
    ("offered", "waiting"),
]
_ARM_COLUMNS = ["arm", "allocation", "condition", "assigned"]
_SCHEDULES = [("week", 4), ("week", 6), ("month", 2), ("month", 3), ("day", 30)]


class _Measure(NamedTuple):
    column: str
    name: str
    unit: str
    mean: float
    sd: float


class _Event(NamedTuple):
    column: str
    name: str


class _Covariate(NamedTuple):
    column: str
    name: str
    unit: str
    lowest: int
    highest: int


class _Flag(NamedTuple):
    column: str
    name: str
    low_risk: str
    high_risk: str


@dataclass(frozen=True)
class Variant:
    """All that one paper asks, apart from its data."""

    scenario: dict[str, Any]  # an entry of scenarios.yaml
    cluster_id: str
    person_id: str
    averaged: bool  # the odds ratio is population-averaged, or else cluster-specific
    measure: _Measure  # in the survey
    followed: _Measure  # in the trial
    event: _Event
    yes: str | int
    no: str | int
    numbers: list[_Covariate]  # the model adjusts for the first of these, and the first flag
    flags: list[_Flag]
    arm: str
    treated: str
    control: str
    time: str
    times: list[int]
    span: int  # the time over which the change is asked for


def variants(secret: str) -> Iterator[Variant]:
    """A course's papers in order, without end. No two have an id column of the same name."""
    chance = Random(f"exam papers {secret}")
    scenarios = yaml.safe_load(Path(__file__).with_name("scenarios.yaml").read_text("utf-8"))
    chance.shuffle(scenarios)
    start = chance.randrange(4)
    for number in count():
        lap, place = divmod(number, len(scenarios))
        scenario = scenarios[place]
        ending = _ID_ENDINGS[lap] if lap < len(_ID_ENDINGS) else f"_id{lap}"
        turn = start + place + lap  # a study that comes round again asks about other outcomes
        measures = [_Measure(*entry) for entry in scenario["measures"]]
        time, step = chance.choice(_SCHEDULES)
        yield Variant(
            scenario,
            scenario["cluster"][0] + ending,
            scenario["person"][0] + ending,
            turn % 2 == 0,
            measures[turn % 2],
            measures[1 - turn % 2],
            _Event(*scenario["events"][(start + lap + lap // 2) % 2]),
            *_YES_AND_NO[(turn + place // 4) % 4],
            [_Covariate(*entry) for entry in chance.sample(scenario["numbers"], 2)],
            [_Flag(*entry) for entry in chance.sample(scenario["flags"], 2)],
            chance.choice(_ARM_COLUMNS),
            *chance.choice(_TREATED_AND_CONTROL),
            time,
            [step * visit for visit in range(4)],
            step * chance.choice([2, 3]),
        )
