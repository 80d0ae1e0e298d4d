"""A task's marking key as plain data, and how keys are packed to travel in a notebook."""

import base64
import json
import zlib
from dataclasses import asdict, dataclass
from typing import Any

FORMAT = 1
MOST_BYTES = 50_000_000  # once unpacked

# A number, an option's letter, numbers by name, or ids in any order.
Answer = float | str | dict[str, float] | list[str]


@dataclass(frozen=True)
class Mistake:
    """What a known wrong solution gives, and the hint that it earns."""

    hint: str
    values: list[Answer]  # one a case


@dataclass(frozen=True)
class Key:
    """All that is needed to judge one task: its inputs, right answers and known mistakes."""

    name: str
    title: str
    arguments: list[list[Any]]  # one list a case: see inputs.py
    expected: list[list[Answer]]  # the reference's values by case, then other accepted methods'
    tolerance: float | dict[str, float]
    decimals: int | dict[str, int]  # the fewest that an answer may be rounded to
    mistakes: list[Mistake]

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> "Key":
        return cls(**{**data, "mistakes": [Mistake(**mistake) for mistake in data["mistakes"]]})


def pack(content: Any) -> str:
    """One line of text that a glance cannot read. It is no encryption."""
    text = json.dumps(content, default=asdict, allow_nan=False, separators=(",", ":"))
    return f"{FORMAT}:{base64.b64encode(zlib.compress(text.encode(), 9)).decode()}"


def unpack(packed: str) -> Any:
    """What `pack` was given, as plain data."""
    version, _, content = packed.partition(":")
    if version != str(FORMAT):
        raise ValueError(
            "This notebook was made for another version of dependent-data. "
            "Install the version that your course uses, or get a fresh copy of the notebook."
        )
    return json.loads(zlib.decompressobj().decompress(base64.b64decode(content), MOST_BYTES))
