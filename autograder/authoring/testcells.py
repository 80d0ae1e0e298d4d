"""The text of a test cell, and reading its hidden key back."""

import re
import zlib
from collections.abc import Mapping
from typing import Any

from autograder.errors import CourseError
from depdata.checks.keys import Key, pack, unpack

_HIDDEN_CALL = re.compile(r'^hidden_test\(globals\(\), "([^"]*)"\)$', re.MULTILINE)


def test_source(key: Key, points: float) -> str:
    return f"""\
# Run this cell to check your answer ({points:g} point{"" if points == 1 else "s"}).
self_check("{key.name}")
### BEGIN HIDDEN TESTS
from depdata.checks import hidden_test
hidden_test(globals(), "{pack(key)}")
### END HIDDEN TESTS"""


def hidden_key(cell: Mapping[str, Any]) -> Key | None:
    """The key in a source notebook's test cell, or None if the cell is not one of ours."""
    call = _HIDDEN_CALL.search(cell["source"])
    if call is None:
        return None
    try:
        return Key.from_data(unpack(call[1]))
    except (ValueError, zlib.error) as error:
        raise CourseError(
            f"The hidden test in cell {cell.get('id')} is damaged, or from another version of "
            "dependent-data. Make the source notebook again from its solution file."
        ) from error
