"""From a file's bytes to the cells that the learner wrote, and from those to a clean notebook.

Only a cell's type, text, ids and self-check are read, so nothing else can make the file invalid.
"""

import hashlib
import json
import re
import zlib
from typing import Any, NamedTuple

lazy import jupytext

from autograder.intake.records import Unreadable
from autograder.intake.tree import MB

MAX_CELLS = 2_000
MAX_SCRIPT_LINES = 5_000
MAX_PRINTED = 5_000
CELL_ID = re.compile(r"[A-Za-z0-9_-]{1,64}")
METADATA = {"kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"}}


class Cell(NamedTuple):
    """As much of a learner's cell as is kept."""

    type: str
    source: str
    id: str = ""
    grade_id: str = ""
    printed: str = ""  # What a self-check showed when the notebook was saved.


def looks_like_notebook(text: str) -> bool:
    """Whether the text is meant to be a notebook, even one that is cut off."""
    return text.lstrip().startswith("{") and bool(re.search(r'"(cell_type|nbformat)"', text))


def read_cells(text: str) -> list[Cell]:
    """The cells in a notebook's JSON. Raises `Unreadable` if that is damaged."""
    try:
        return cells_of(json.loads(text.strip(), strict=False))
    except json.JSONDecodeError as error:
        fault = "damaged" if text.rstrip().endswith("}") else "cut off"
        raise Unreadable(f"The notebook is {fault}: not valid JSON ({error}).") from error
    except (RecursionError, ValueError) as error:
        raise Unreadable("The notebook holds data too deep or too long to read.") from error


def looks_like_script(text: str) -> bool:
    """Python, and not Markdown, HTML or rich text that quotes it."""
    code = "".join(text.split('"""')[::2])  # Colab puts the notebook's Markdown in strings.
    return bool(re.search("^def ", text, re.M)) and not re.search(r"\A\s*[<{]|^```", code, re.M)


def read_script(text: str) -> list[Cell]:
    """A notebook that was exported as Python."""
    lines = text.replace("\r\n", "\n").split("\n")
    if len(lines) > MAX_SCRIPT_LINES or len(text) > MB:
        raise Unreadable(f"The script is over the limit of {MAX_SCRIPT_LINES:,} lines or 1 MB.")
    form = "py:percent" if any(line.startswith("# %%") for line in lines) else "py:light"
    try:
        # With a line of ours first, jupytext takes no settings from the file's header.
        notebook = jupytext.reads("\n".join(["# Handed in as a script.", "", *lines]), form)
    except Exception as error:  # jupytext passes on whatever its parsers raise.
        raise Unreadable(f"The script cannot be read as a notebook ({error}).") from error
    return [cell._replace(id="") for cell in cells_of(notebook)]  # Its ids are random.


def cells_of(notebook: Any) -> list[Cell]:
    """The cells of a parsed notebook, in any version of the format."""
    sheets = _get(notebook, "worksheets", list) or [notebook]  # nbformat 3 has worksheets.
    cells = [cell for sheet in sheets for cell in _get(sheet, "cells", list)]
    if len(cells) > MAX_CELLS:
        raise Unreadable(f"The notebook has more than the limit of {MAX_CELLS:,} cells.")
    return [_cell(cell) for cell in cells if isinstance(cell, dict)]


def clean_copy(cells: list[Cell], with_checks: bool = True) -> bytes:
    """A valid notebook with no output but, if wanted, that of the self-checks."""
    written: list[dict[str, Any]] = []
    ids: set[str] = set()
    for number, cell in enumerate(cells):
        id = cell.id if CELL_ID.fullmatch(cell.id) else f"cell-{number}"
        while id in ids:
            id, number = f"cell-{number}", number + MAX_CELLS
        ids.add(id)
        metadata = {"nbgrader": {"grade_id": cell.grade_id}} if cell.grade_id else {}
        stream = {"output_type": "stream", "name": "stdout", "text": cell.printed}
        outputs = [stream] if cell.printed and with_checks else []
        written.append(
            {"cell_type": cell.type, "id": id, "metadata": metadata, "source": cell.source}
            | ({"execution_count": None, "outputs": outputs} if cell.type == "code" else {})
        )
    notebook = {"cells": written, "metadata": METADATA, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(notebook, ensure_ascii=False).encode(errors="replace")


def add_copy(notebooks: dict[str, bytes], cells: list[Cell]) -> tuple[str, str]:
    """Add a clean, compressed copy. Returns the digest of the work, and the copy's name."""
    clean = clean_copy(cells)
    bare = clean_copy(cells, with_checks=False) if any(c.printed for c in cells) else clean
    work, copy = (hashlib.sha256(each).hexdigest()[:32] for each in (bare, clean))
    notebooks[copy] = zlib.compress(clean, 1)
    return work, copy


def _cell(cell: dict[str, Any]) -> Cell:
    kind = _get(cell, "cell_type", str) or "code"
    source = _text(cell.get("source", cell.get("input")))
    outputs = _get(cell, "outputs", list) if "self_check" in source else []
    printed = (_text(each.get("text")) for each in outputs if _get(each, "name", str) == "stdout")
    metadata = _get(cell, "metadata", dict)
    return Cell(
        kind if kind in ("code", "raw") else "markdown",
        source,
        _get(cell, "id", str) or _get(metadata, "id", str),
        _get(_get(metadata, "nbgrader", dict), "grade_id", str),
        "".join(printed)[:MAX_PRINTED],
    )


def _text(value: Any) -> str:
    lines = value if isinstance(value, list) else [value]
    return "".join(line for line in lines if isinstance(line, str)).replace("\r\n", "\n")


def _get(mapping: Any, key: str, kind: type) -> Any:
    """The value if it is there and of this kind, else an empty one."""
    value = mapping.get(key) if isinstance(mapping, dict) else None
    return value if isinstance(value, kind) else kind()
