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
_SIGNS = r"(?:[^\w:]|_)*"
# Up to two words and then a bare number, which is no date, ordinal or maximum.
_SHORT_END = (
    rf"(?P<joint>(?:\s*\([^)]*\))?{_SIGNS}(?:{LETTER}+{_SIGNS}){{0,2}})"
    rf"(?P<end>\d+)(?![.:]?\d|[/-]\d\d|[a-z]|{_UNIT})"
)
_JOINS_NOTHING = (
    r"^[\s_]*\.?$|(?<![a-z])[a-z]$|(?:[(\[#]|[\s(\[]/|(?<![a-z])"
    r"(?:of|max|maximum|points|marks|due|week|day|term|part|attempt|version|section|group"
    rf"|(?:{_MONTH})[a-z]*)\.?)[\s_]*$"
)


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
    text = _with_likely_ends(_with_whole_ends(text, names), names)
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
    """Whether `meant_by` has to guess, as for "5.1 bis 5.3", "5.1 and 3" or "up to 5.3"."""
    names = sorted(activities, key=_by_number)
    text = _with_whole_ends(text, names)
    meant, pieces = set(meant_by(text, names)), _split(text, names)
    if meant and (_with_likely_ends(text, names) != text or _has_unknown_end(pieces)):
        return True
    for first, gap, last in zip(pieces[1::2], pieces[2::2], pieces[3::2], strict=False):
        low, high = sorted(map(names.index, (first, last)))
        joint = re.sub(r"\(.*?\)|_", " ", gap)  # as in "5.1 (ICC) and 5.3"
        is_list = re.fullmatch(rf"{LIST}|[^.…]*[,;+&][^.…]*", joint, re.I)  # or "5.1 ICC, 5.3"
        may_be_maximum = low < high and re.search(r"([(\[]/?|out of|max\.?)\s*$", gap, re.I)
        if may_be_maximum or (set(names[low + 1 : high]) - meant and not is_list):
            return True
    return False


def _split(text: str, activities: list[str]) -> list[str]:
    """The text between the labels and the activities that they name, by turns."""
    text = _with_whole_ends(text, activities)
    if not (found := sorted(named_in(text, activities), key=len, reverse=True)):
        return [text]
    pieces = re.split(f"({'|'.join(label(name).pattern for name in found)})", text, flags=re.I)
    pieces[1::2] = [named_in(piece, found)[0] for piece in pieces[1::2]]
    return pieces


def _has_unknown_end(pieces: list[str]) -> bool:
    """As in "up to 5.3", "5.3 onwards", "5.1-3 marks", or "5.1-5.9" where there is no 5.9."""
    chapters = "|".join(re.findall(r"(\d+)_\d+\b", " ".join(pieces[1::2])))
    other = rf"(?<![\d.])(?:{chapters})\.[1-9]\d*(?!\.?\d|{_UNIT})"
    return bool(
        re.search(rf"\b(?:up to|through|thru|until|till|bis)\b{_WORD}$", pieces[0], re.I)
        or re.match(rf"(?:\s*(?:ff|onwards?)|(?:{DASH})\d\s*(?:points|marks))\b", pieces[-1], re.I)
        or (chapters and re.search(other, " ".join(pieces[::2]), re.I))
    )


def _with_whole_ends(text: str, activities: list[str]) -> str:
    """5.1-3 as "5.1 to 5.3". Not 5.1-10%, 5.1-2nd or 5.1-3 Feb, where it is something else."""

    def whole(found: re.Match[str]) -> str:
        chapter, first, last = found.groups()
        is_range = int(first) < int(last) and named_in(f"{chapter}.{last}", activities)
        return f"{chapter}.{first} to {chapter}.{last}" if is_range else found[0]

    to = rf"{DASH}|[\s_]*(?:to|through|thru)[\s_]*"
    short = rf"(\d+)[._](\d+)(?:{to})(?:\1[._])?(\d+)(?![._/-]?\d|{LETTER}|{_UNIT})"
    return re.sub(short, whole, unicodedata.normalize("NFKC", text), flags=re.I)


def _with_likely_ends(text: str, activities: list[str]) -> str:
    """With the activity's name for a number that may be short for it, as in 5.1 bis 3 or hw1-3."""
    names = {_by_number(name): name for name in activities}
    for name in activities:
        for found in reversed([*re.finditer(label(name).pattern + _SHORT_END, text, re.I)]):
            other = names.get(_by_number(re.sub(r"\d+$", found["end"], name)), name)
            labels = (each for a in activities for each in label(a).finditer(text))
            is_whole = any(found.start("end") in range(*each.span()) for each in labels)
            if other != name and not (is_whole or re.search(_JOINS_NOTHING, found["joint"], re.I)):
                text = f"{text[: found.start('end')]} {other}{text[found.end() :]}"
    return text


def _by_number(activity: str) -> str:
    """So that hw9 comes before hw10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(9), activity)


def short_label(activity: str) -> str:
    """5.1 for activity_5_1. Any other name stays as it is."""
    found = re.fullmatch(r"activity_(\d+)_(\d+)", activity)
    return f"{found[1]}.{found[2]}" if found else activity
