"""Times as platforms write them, in the language of the person who downloaded the file."""

import re
from collections import defaultdict
from contextlib import suppress
from datetime import datetime
from functools import cache

lazy from babel import Locale

from autograder.course.names import name_words

LANGUAGES = "ar ca cs cy da de el es fi fr fr_CA ga he hr hu id it nb nl pl pt ro ru sv tr uk"
ENGLISH = "january february march april may june july august september october november december"
CLOCK = re.compile(
    r"(?<!\d)(?P<hour>\d\d?) ?[_:.h]? ?(?P<minute>\d\d)(:\d\d)?\s*(?P<half>[ap]\.?\s?m\.?)?\s*$",
    re.I,
)
HALVES = {"上午": "a", "午前": "a", "오전": "a", "下午": "p", "午後": "p", "오후": "p"}


def read_time(text: str) -> datetime | None:
    """The time in "11 okt 2026 1405" or "Friday, 2 May 2026, 9:05 PM". None if it is in doubt."""
    if not (clock := CLOCK.search(text)):
        return None
    day, hour = text[: clock.start()], int(clock["hour"])
    if half := clock["half"] or "".join(HALVES[word] for word in HALVES if word in day):
        hour = hour % 12 + 12 * (half[0] in "pP")
    numbers = [int(digits) for digits in re.findall(r"\d{1,4}", day)]
    if len(numbers) == 2:
        dates = {(max(numbers), month, min(numbers)) for month in _months(day)}
    elif len(numbers) != 3:
        return None
    elif numbers[0] > 31:
        dates = {(numbers[0], numbers[1], numbers[2])}
    else:
        first, second, year = numbers
        dates = {(year, second, first)} | (set() if "." in day else {(year, first, second)})
    times = []
    for date in dates:
        with suppress(ValueError):
            times.append(datetime(*date, hour, int(clock["minute"])))
    return times[0] if len(times) == 1 and 1990 < times[0].year < 2200 else None


def _months(day: str) -> set[int]:
    """The months that these words could name."""
    said = set(name_words(day))
    english = {n for n, name in enumerate(ENGLISH.split(), 1) if said & {name, name[:3]}}
    return english or {month for word in said for month in _month_names().get(word, ())}


@cache
def _month_names() -> dict[str, set[int]]:
    names = defaultdict(set)
    for language in LANGUAGES.split():
        for context in Locale.parse(language).months.values():
            for month, name in [*context["wide"].items(), *context["abbreviated"].items()]:
                for word in name_words(name)[-1:]:
                    names[word].add(month)
    return names
