"""The cells of a CSV file or an Excel workbook, however it was saved. Every table comes in here."""

import csv
import io
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime, time
from functools import lru_cache
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

from bs4.dammit import UnicodeDammit

MOST_BYTES = 100_000_000
MOST_UNPACKED_BYTES = 300_000_000
LINES_ABOVE_HEADER = 50
# For each decimal mark: what may separate thousands.
THOUSANDS = {".": r"[,\s'’]", ",": r"[.\s'’]"}
NUMBER = {
    mark: re.compile(
        rf"[-+]?(?:(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{gap}[0-9]{{3}})+)(?:[{mark}][0-9]*)?"
        rf"|[{mark}][0-9]+)(?:[eE](?:-[0-9]+|\+?[0-9]{{1,2}}))?"
    )
    for mark, gap in THOUSANDS.items()
}


class Numeral(str):
    """The text of a cell that a workbook holds as a number, so its decimal mark is not in doubt."""


@dataclass(frozen=True)
class Table:
    """One sheet of a workbook, or a CSV file split at one separator."""

    rows: dict[int, list[str]]  # By line or row number, from 1.
    sheet: str = ""
    separator: str = ""
    header: list[str] = field(default_factory=list)
    header_line: int = 0
    formulas: frozenset[tuple[int, int]] = frozenset()  # By row number, and column from 0.

    def top(self) -> Iterator[tuple[int, list[str]]]:
        """The rows that could be the header, with their numbers."""
        filled = ((line, row) for line, row in self.rows.items() if "".join(row).strip())
        return islice(filled, LINES_ABOVE_HEADER)

    def under(self, header_line: int) -> "Table":
        """The table with that line as its header, and without empty rows."""
        rows = {n: row for n, row in self.rows.items() if n > header_line and "".join(row).strip()}
        return replace(self, rows=rows, header=self.rows[header_line], header_line=header_line)

    def place(self, title: str) -> int:
        """Where the header has this title, counting from 0."""
        titles = list(map(plain, self.header))
        if titles.count(plain(title)) > 1:
            raise ValueError(f"The file has two columns called {title!r}. Rename one of them.")
        return titles.index(plain(title))


def decode(data: bytes) -> str:
    """The text that these bytes hold."""
    return UnicodeDammit(data, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""


def tidy(cell: str) -> str:
    """The cell without spare spaces, and with its accents composed."""
    if isinstance(cell, Numeral):
        return cell
    return " ".join(unicodedata.normalize("NFC", cell).split())


def plain(title: str) -> str:
    """A column's title without the differences that people do not see as differences."""
    return tidy(title.replace("_", " ")).casefold()


@lru_cache(maxsize=2**16, typed=True)
def number(cell: str, decimal: str | None = None) -> float | None:
    """The number in a cell. None if there is none or, with no `decimal`, if it reads two ways."""
    if isinstance(cell, Numeral):
        return float(cell)
    if decimal is None:
        readings = {number(cell, mark) for mark in THOUSANDS} - {None}
        return readings.pop() if len(readings) == 1 else None
    cell = cell.strip().replace("−", "-")
    if not NUMBER[decimal].fullmatch(cell):
        return None
    return float(re.sub(THOUSANDS[decimal], "", cell).replace(decimal, "."))


def read_tables(path: str | Path) -> Iterator[Table]:
    """Each sheet of a workbook, or a CSV file under each separator, the likeliest first.

    A file that cannot be read raises a ValueError that says why.
    """
    path = Path(path).expanduser()
    if path.stat().st_size > MOST_BYTES:
        raise ValueError(f"{path} is over {MOST_BYTES:,} bytes. Save only the columns you need.")
    data = path.read_bytes()
    if data.startswith(b"PK\3\4"):
        yield from _sheets(path, data)
        return
    text = decode(data).rstrip("\x1a")
    if not text.strip() or "\0" in text:
        raise ValueError(
            f'{path} is empty, or is not a CSV or .xlsx file. Save it as "CSV UTF-8" or as .xlsx.'
        )
    csv.field_size_limit(MOST_BYTES)  # Moodle puts whole essays in a cell.
    start = text[:100_000]
    for separator in sorted(filter(start.count, ",;\t|"), key=start.count, reverse=True) or ",":
        spaced = bool(re.search(rf'[{separator}] +"(?!")', text))
        reader = csv.reader(io.StringIO(text, ""), delimiter=separator, skipinitialspace=spaced)
        rows, end = {}, 0
        for row in reader:
            rows[end + 1], end = row, reader.line_num
        yield Table(rows, separator=separator)


def find_table(path: str | Path, titles: Collection[str], sheet: str | None = None) -> Table:
    """The table whose header has all these titles, whatever stands above it."""
    wanted, found, sheets = set(map(plain, titles)), [], []
    nearest: tuple[int, int, list[str]] = (0, 0, [])
    for table in read_tables(path):
        sheets.append(table.sheet)
        if sheet and table.sheet and plain(table.sheet) != plain(sheet):
            continue
        for line, row in table.top():
            shared = wanted & set(map(plain, row))
            if shared == wanted:
                found.append(table.under(line))
                break
            nearest = max(nearest, (len(shared), sum(map(bool, row)), row), key=lambda n: n[:2])
        if found and not table.sheet:
            break
    if len(found) > 1:
        raise ValueError(
            f"The sheets {found[0].sheet!r} and {found[1].sheet!r} both have these columns. "
            "Save a copy that has only one of them. For a study, you can name the sheet instead."
        )
    if found:
        return found[0]
    if sheet and all(sheets) and plain(sheet) not in map(plain, sheets):
        raise ValueError(f"The workbook has no sheet {sheet!r}. Its sheets are {sheets}.")
    header = nearest[2]
    absent = next(title for title in titles if plain(title) not in map(plain, header))
    raise ValueError(f"The file has no column {absent!r}. Its header seems to be {header[:40]}.")


def _sheets(path: Path, data: bytes) -> list[Table]:
    from openpyxl import load_workbook  # Slow to import, and most tables are CSV.

    try:
        unpacked = sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(data)).filelist)
        if unpacked > MOST_UNPACKED_BYTES:
            raise ValueError(f"it unpacks to more than {MOST_UNPACKED_BYTES:,} bytes")
        with warnings.catch_warnings(action="ignore"):  # About features that hold no cells.
            typed, computed = (
                load_workbook(io.BytesIO(data), read_only=True, data_only=results)
                for results in (False, True)
            )
            return [_sheet(sheet, computed[sheet.title]) for sheet in typed.worksheets]
    except Exception as error:  # A damaged workbook raises many kinds.
        raise ValueError(
            f"{path} is not a CSV file or a readable .xlsx workbook ({error}). "
            'Save it as "CSV UTF-8" or as .xlsx.'
        ) from error


def _sheet(typed: Any, computed: Any) -> Table:
    """A formula gives its saved result. One that was never computed stays as its own text."""
    from openpyxl.worksheet.formula import ArrayFormula

    for sheet in typed, computed:
        sheet.reset_dimensions()  # Some programs state them wrongly.
    rows = [list(row) for row in typed.values]
    formulas = frozenset(
        (line, index)
        for line, row in enumerate(rows, 1)
        for index, cell in enumerate(row)
        if (isinstance(cell, str) and cell.startswith("=")) or isinstance(cell, ArrayFormula)
    )
    if formulas:
        rows = [
            [
                value if result.value is None and result.data_type == "n" else result.value
                for value, result in zip(row, results, strict=True)
            ]
            for row, results in zip(rows, computed.rows, strict=True)
        ]
    width = max(map(len, rows), default=0)
    cells = {
        line: [_text(value) for value, _ in zip_longest(row, range(width))]
        for line, row in enumerate(rows, 1)
        if any(value is not None for value in row)
    }
    return Table(cells, sheet=typed.title, formulas=formulas)


def _text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return Numeral(repr(value).removesuffix(".0"))
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return "" if value is None else str(value)
