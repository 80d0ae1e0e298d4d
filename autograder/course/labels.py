"""How people write an activity's name in a file name, a column's title or an option."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import pairwise

GAP, LETTER = r"[-_.,\s]", r"[^\W\d_]"
DASH = r"[-‐‒–—―−~〜]+|\.{2,}"
_WORD = rf"[\s_]*(?:{LETTER}+\.?[\s_-]*)?"  # as in "5.1 - Activity 5.3"
RANGE = rf"[\s_]*(?:{DASH}|(?:up )?to|through|thru|until|till)(?!(?<={LETTER}){LETTER}){_WORD}"
_MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_UNIT = rf"[\s_-]*(?:%|points|pts|marks|{_MONTH})"
LIST = rf"\s+|\s*(?:,? ?and|[,;+&/]){_WORD}"
_UP_TO = "up to|until|till|bis"
# After a label, as in "5.1 bis 3" or "5.1/2/3". Other words, as in "5.1 week 3", join nothing.
_JOINT = rf"[\s_](?:{_UP_TO}|to|through|thru|à|al|tot|t/m|and|und|et)[\s_]|[至到&+]|[,/] ?\d ?[,/]"
_SHORT_END = rf"\s*(?:{_JOINT})\s*\d(?![.:/]?\d|\. |[a-z]| ?[ap]m|{_UNIT})"


def label(activity: str) -> re.Pattern[str]:
    """Finds activity_5_1 as 5.1, 5-1 or 5_1, and exam_2 as Exam 2 or exam2 but not in Example 2.

    Nor is 5.1 found in 2.5.1.
    """
    numbers = re.findall(r"\d+", activity)
    is_numbered = len(numbers) > 1 and activity[-1].isdigit()
    parts = numbers if is_numbered else re.findall(rf"{LETTER}+|\d+", activity)
    first, last = (r"\d" if part.isdigit() else LETTER for part in (parts[0], parts[-1]))
    joined = (GAP if is_numbered else f"{GAP}?").join(parts)
    return re.compile(rf"(?<!{first})(?<!\d\.(?=\d+\.)){joined}(?!{last})", re.I)


def named_in(text: str, activities: Iterable[str]) -> list[str]:
    """The activities that the text names."""
    text = unicodedata.normalize("NFKC", text)  # as for the wide digits of East Asian keyboards
    return [activity for activity in activities if label(activity).search(text)]


def meant_by(text: str, activities: Iterable[str]) -> list[str]:
    """Those that a title or a setting means: 'Activity 5.1', '5.4 and 5.5' or '5.1-5.5'."""
    names = sorted(activities, key=_by_number)
    text = _with_whole_ends(text, names)
    found = named_in(text, names)
    # "Exam resit" is not also "Exam".
    meant = {a for a in found if not any(a != b and label(a).search(b) for b in found)} or {*found}
    for first, last in pairwise(found):
        ends = label(first).pattern, label(last).pattern
        if any(re.search(RANGE.join(order), text, re.I) for order in (ends, ends[::-1])):
            meant.update(names[names.index(first) : names.index(last) + 1])
    return [name for name in names if name in meant]


def meant_exactly_by(text: str, activities: Iterable[str]) -> list[str]:
    """As `meant_by`, but none if it is in doubt, as in hw1-3 or "5.1 > 5.3"."""
    names = list(activities)
    pieces = _split(text, names)
    is_plain = all(re.fullmatch(f"{RANGE}|{LIST}", gap, re.I) for gap in pieces[2:-1:2])
    return meant_by(text, names) if is_plain and not re.search(r"\d", "".join(pieces[::2])) else []


def is_in_doubt(text: str, activities: Iterable[str]) -> bool:
    """Whether `meant_by` may have misread it, as with "5.1 bis 3" or "up to 5.3"."""
    names = sorted(activities, key=_by_number)
    meant, pieces = set(meant_by(text, names)), _split(text, names)
    has_no_start = re.search(rf"\b(?:{_UP_TO})\b{_WORD}$", pieces[0], re.I)
    if meant and (has_no_start or re.match(_SHORT_END, pieces[-1], re.I)):
        return True
    # "Midterm (resit)" may be for midterm_resit.
    others = [name for name in set(names) - meant if not name[-1].isdigit()]
    if any(_words(a) < _words(b) <= _words(text) for a in meant for b in others):
        return True
    for first, gap, last in zip(pieces[1::2], pieces[2::2], pieces[3::2], strict=False):
        low, high = sorted(map(names.index, (first, last)))
        joint = re.sub(r"\(.*?\)|_", " ", gap)  # as in "5.1 (ICC) and 5.3"
        is_list = re.fullmatch(rf"{LIST}|[^.…]*[,;+&][^.…]*", joint, re.I)  # or "5.1 ICC, 5.3"
        if set(names[low + 1 : high]) - meant and not is_list:
            return True
        # "Mock midterm" and "Midterm - resit" are neither lists nor ranges.
        is_numbered = first[-1].isdigit() and last[-1].isdigit()
        if not (is_numbered or low == high or re.search(r"[,;+&/]|\b(?:and|to)\b", joint, re.I)):
            return True
    return False


def _words(text: str) -> set[str]:
    return set(re.findall(rf"{LETTER}+|\d+", text.casefold()))


def _split(text: str, activities: list[str]) -> list[str]:
    """The text between the labels and the activities that they name, by turns."""
    text = _with_whole_ends(text, activities)
    if not (found := sorted(named_in(text, activities), key=len, reverse=True)):
        return [text]
    pieces = re.split(f"({'|'.join(label(name).pattern for name in found)})", text, flags=re.I)
    pieces[1::2] = [named_in(piece, found)[0] for piece in pieces[1::2]]
    return pieces


def _with_whole_ends(text: str, activities: list[str]) -> str:
    """5.1-3 as "5.1 to 5.3". Not 5.1-10%, 5.1-2nd or 5.1-3 Feb, where it is something else."""

    def whole(found: re.Match[str]) -> str:
        chapter, first, last = found.groups()
        is_range = int(first) < int(last) and named_in(f"{chapter}.{last}", activities)
        return f"{chapter}.{first} to {chapter}.{last}" if is_range else found[0]

    short = rf"(\d+)[._](\d+)(?:{DASH})(?:\1[._])?(\d+)(?![._/-]?\d|{LETTER}|{_UNIT})"
    return re.sub(short, whole, unicodedata.normalize("NFKC", text), flags=re.I)


def _by_number(activity: str) -> str:
    """So that hw9 comes before hw10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(9), activity)


def short_label(activity: str) -> str:
    """5.1 for activity_5_1. Any other name stays as it is."""
    found = re.fullmatch(r"activity_(\d+)_(\d+)", activity)
    return f"{found[1]}.{found[2]}" if found else activity
