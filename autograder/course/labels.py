"""How people write an activity's name in a file name, a column's title or an option."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import pairwise

GAP, LETTER = r"[-_.,\s]", r"[^\W\d_]"


def label(activity: str) -> re.Pattern[str]:
    """Finds activity_5_1 as 5.1, 5-1 or 5_1, and exam_2 as Exam 2 or exam2 but not in Example 2."""
    numbers = re.findall(r"\d+", activity)
    is_numbered = len(numbers) > 1 and activity[-1].isdigit()
    parts = numbers if is_numbered else re.findall(rf"{LETTER}+|\d+", activity)
    first, last = (r"\d" if part.isdigit() else LETTER for part in (parts[0], parts[-1]))
    joined = (GAP if is_numbered else f"{GAP}?").join(parts)
    return re.compile(rf"(?<!{first}){joined}(?!{last})", re.I)


def named_in(text: str, activities: Iterable[str]) -> list[str]:
    """The activities that the text names."""
    text = unicodedata.normalize("NFKC", text)  # as for the wide digits of East Asian keyboards
    return [activity for activity in activities if label(activity).search(text)]


def meant_by(text: str, activities: Iterable[str]) -> list[str]:
    """Those that a title or a setting means: 'Activity 5.1', '5.4 and 5.5' or '5.1-5.5'."""
    names = sorted(activities, key=_by_number)
    found = named_in(text, names)
    # "Exam resit" is not also "Exam".
    meant = {a for a in found if not any(a != b and label(a).search(b) for b in found)} or {*found}
    for first, last in pairwise(found):
        if re.search(rf"{label(first).pattern}\s*(-|–|to)\s*{label(last).pattern}", text, re.I):
            meant.update(names[names.index(first) : names.index(last) + 1])
    return [name for name in names if name in meant]


def meant_exactly_by(text: str, activities: Iterable[str]) -> list[str]:
    """As `meant_by`, but none if a number in the text is no activity's, as in hw1-3."""
    names, rest = list(activities), unicodedata.normalize("NFKC", text)
    for name in sorted(named_in(text, names), key=len, reverse=True):
        rest = label(name).sub(" ", rest)
    return [] if re.search(r"\d", rest) else meant_by(text, names)


def _by_number(activity: str) -> str:
    """So that hw9 comes before hw10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(9), activity)


def short_label(activity: str) -> str:
    """5.1 for activity_5_1. Any other name stays as it is."""
    found = re.fullmatch(r"activity_(\d+)_(\d+)", activity)
    return f"{found[1]}.{found[2]}" if found else activity
