"""Reading an observed value as an answer of the expected form, and comparing two answers."""

import math
import re
import sys
from typing import Any

from depdata.checks.keys import Answer, Key
from depdata.checks.observing import MAX_DEPTH, NOT_FINITE, OTHER, TOO_MANY

FULL_PRECISION = 6  # decimals, past which rounding makes no difference
NO_ROWS = (
    "Look for a filter that leaves no rows. Your function gets the table as it was loaded, without "
    "any change made in another cell."
)


class ShapeError(Exception):
    """A value is not of the form that the task asks for. The message quotes none of it."""


def read(value: Any, like: Answer) -> Answer:
    """An observed value in the same form as `like`. Raises `ShapeError` if it has another."""
    if value is None:
        raise ShapeError(
            "Your function returns nothing (None). It needs a `return` line, since printing a "
            "result does not return it. If it has one, print what that line returns."
        )
    if value in ([], {}):
        raise ShapeError(f"Your result is empty. {NO_ROWS}")
    if isinstance(like, dict):
        return _named_numbers(value, list(like))
    if isinstance(like, list):
        return _ids(value, len(like))
    if isinstance(like, str):
        if not isinstance(text := _unwrap(value), str):
            raise ShapeError("Return one answer as text, in quotation marks.")
        return text
    return _number(value, "The result")


def differences(answer: Any, target: Any, key: Key, margin: float = 1) -> list[str]:
    """The names of the parts that differ ("" for a whole answer). Empty when the two agree."""
    if isinstance(target, dict):
        return [
            part for part in target if not _close(answer[part], target[part], key, part, margin)
        ]
    if isinstance(target, list):
        same = sorted(map(_label, answer)) == sorted(map(_label, target))
    elif isinstance(target, str):
        same = _label(answer) == _label(target)
    else:
        same = _close(answer, target, key, "", margin)
    return [] if same else [""]


def rounded(answer: Any, decimals: int | dict[str, int]) -> Any:
    """An answer with its numbers rounded. Letters and ids stay as they are."""
    if isinstance(answer, dict):
        return {part: round(number, _setting(decimals, part)) for part, number in answer.items()}
    return round(answer, _setting(decimals, "")) if isinstance(answer, float) else answer


def _close(number: float, target: float, key: Key, part: str, margin: float) -> bool:
    """Only a number that has been rounded is allowed the error of that rounding.

    So 0.24 passes for 0.2383 where the book prints two decimals, but 0.2341, from a slightly
    different method, does not.
    """
    allowed = margin * _setting(key.tolerance, part)
    for decimals in range(_setting(key.decimals, part), FULL_PRECISION + 1):
        if math.isclose(number, round(number, decimals), rel_tol=1e-7):  # float32 too
            allowed += 0.5 * 10**-decimals
            break
    return abs(number - target) <= allowed


def _setting(setting: Any, part: str) -> Any:
    return setting[part] if isinstance(setting, dict) else setting


def _unwrap(value: Any) -> Any:
    """The one thing inside a one-element list, Series or DataFrame."""
    for _ in range(MAX_DEPTH):
        if isinstance(value, list | dict) and len(value) == 1:
            [value] = value.values() if isinstance(value, dict) else value
    return value


def _only_column(value: Any) -> Any:
    """A DataFrame of one column stands for that column."""
    columns = list(value.values()) if isinstance(value, dict) else []
    return columns[0] if len(columns) == 1 and isinstance(columns[0], dict) else value


def _number(value: Any, what: str) -> float:
    value = _unwrap(value)
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    if is_number and abs(value) <= sys.float_info.max:
        return float(value)
    if is_number or value == NOT_FINITE:
        raise ShapeError(
            f"{what} is NaN (not a number) or infinite. Look for missing values in the data "
            "that you use, a filter that leaves no rows, and a division by zero."
        )
    if isinstance(value, list | dict) or value == TOO_MANY:
        raise ShapeError(f"{what} should be one number, not several. Pick out the one you need.")
    if value == OTHER:
        raise ShapeError(
            f"{what} should be a number, not a model, a method or another kind of object. Pick "
            "the number out of it, and check that each method has its round brackets."
        )
    raise ShapeError(f"{what} should be a number, not text, True or False.")


def _named_numbers(value: Any, parts: list[str]) -> dict[str, float]:
    """Numbers that come without names are taken in the order of `parts`."""
    wanted = f"Return a dict with the keys {in_words(parts)}."
    value = _only_column(value) if len(parts) > 1 else value
    if isinstance(value, dict) and list(value) == [str(place) for place in range(len(parts))]:
        value = list(value.values())  # a Series with no names, such as a row of conf_int()
    if isinstance(value, list) and len(value) == len(parts):
        value = dict(zip(parts, value, strict=True))
    if not isinstance(value, dict):
        raise ShapeError(wanted)
    by_label = {_label(name): item for name, item in value.items()}
    if absent := [part for part in parts if _label(part) not in by_label]:
        raise ShapeError(f"{wanted} Your result has no {in_words(absent, 'or')}.")
    return {part: _number(value.get(part, by_label[_label(part)]), f"`{part}`") for part in parts}


def _ids(value: Any, count: int) -> list[str]:
    value = _only_column(value)
    if isinstance(value, dict):  # a Series holds ids as its values, or as its index
        as_values = all(isinstance(item, str) for item in value.values())
        value = list(value.values() if as_values else value)
    ids = [_unwrap(item) for item in value] if isinstance(value, list) else [value]
    if len(ids) != count or not all(isinstance(item, str) for item in ids):
        raise ShapeError(f"Return a list of {count} ids, each as text, as the data spell them.")
    return ids


def _label(text: str) -> str:
    """The same for "b", "(B)" and "Option B.", and for "odds_ratio" and "Odds ratio"."""
    words = text.casefold().strip().removeprefix("option ").strip(" ()[].:")
    return re.sub(r"(?<=\w)[ -](?=\w)", "_", words)


def in_words(names: list[str], joiner: str = "and") -> str:
    """The names as a sentence lists them: `a`, `b` and `c`."""
    *others, last = [f"`{name}`" for name in names]
    return f"{', '.join(others)} {joiner} {last}" if others else last
