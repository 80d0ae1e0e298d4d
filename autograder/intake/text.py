"""Text as people save it and type it."""

import re
from collections.abc import Iterable

from bs4.dammit import UnicodeDammit


def decode(data: bytes) -> str:
    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


def label(activity: str) -> re.Pattern[str]:
    """Finds an activity in a file name or a heading: activity_5_1 as 5.1, 5-1 or 5_1."""
    numbers = re.findall(r"\d+", activity)
    parts = numbers if len(numbers) > 1 else re.findall(r"[^\W\d_]+|\d+", activity)
    return re.compile(r"(?<!\d)" + r"[-_.,\s]".join(parts) + r"(?!\d)", re.I)


def named_in(text: str, activities: Iterable[str]) -> list[str]:
    return [activity for activity in activities if label(activity).search(text)]
