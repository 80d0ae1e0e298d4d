"""Read named columns from a CSV file or a workbook, as people really save one.

The caller says which columns hold numbers, so a stray word is an error and never a new category.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from depdata.spellings import as_typed, folded, respellings
from depdata.spreadsheets import THOUSANDS, Table, find_table, number, plain, tidy

NO_VALUE = {"", ".", "-", "–", "—", "?", "na", "n/a", "n.a.", "nan", "null"}
NO_VALUE |= {"#n/a", "#null!", "<na>", "\\n"}  # from Excel, SPSS, pandas and MySQL
SUMMARY = r"(?:grand |sub-? ?)?totals?\b.*|(?:sum|mean|average):?"
NINES = [float("9" * digits + tail) for digits in range(2, 7) for tail in ("", ".9", ".99")]
MOST_CATEGORIES = 10  # A column of labels with more whole numbers than this holds ids.


def read_columns(
    path: str | Path,
    numbers: Sequence[str] = (),
    labels: Sequence[str] = (),
    missing: Mapping[str, Collection[object]] | Collection[object] = (),
    decimal: str | None = None,
    *,
    categories: Sequence[str] = (),
    sheet: str | None = None,
) -> pd.DataFrame:
    """Read the named columns of a CSV file or an .xlsx workbook.

    The separator, the encoding, the sheet and the header line are found for you.

    Args:
        path: The file.
        numbers, labels, categories: The columns to read as floats, as text, and as categories in
            their natural order ("6" before "12"). Yes, yes and Y become one label.
        missing: Each column's codes for a missing value, such as {"bmi": [99]}. A plain list,
            such as [-99], is for every column but one of ids.
        decimal: "." or ",". It is needed only when every number could be read both ways.
        sheet: The sheet's name. It is needed only when several sheets have these columns.

    Returns:
        A DataFrame indexed by line in the file. A cell in doubt raises a ValueError that names it.

    Example:
        >>> import depdata
        >>> from depdata.paths import DATA
        >>> path = DATA / "phaa_clinics.csv"
        >>> depdata.read_columns(path, ["bmi"], ["smoker"], missing={"bmi": [99]}).shape
        (966, 2)
    """
    if any(isinstance(given, str) for given in (numbers, labels, categories)):
        raise ValueError('Give the columns in brackets, as ["age"].')
    texts = [*labels, *categories]
    names = [*texts, *numbers]
    if not names or len(set(map(plain, names))) < len(names):
        raise ValueError(f"Name at least one column, and each only once, not {names}.")
    if decimal not in (None, *THOUSANDS):
        raise ValueError(f'decimal must be "." or ",", not {decimal!r}.')
    source = find_table(path, names, sheet)
    cells = _cells(source, names)
    by_column = isinstance(missing, Mapping)
    codes = _codes(missing, names, source.header)

    table = pd.DataFrame(index=cells.index)
    for name in texts:
        column = _without_codes(cells[name], codes.get(name, []), spare_ids=not by_column)
        table[name] = _in_order(_labels(column)) if name in categories else _labels(column)
    words = {name: NO_VALUE.union(codes.get(name, [])) for name in numbers}
    written = {
        name: cells[name][~cells[name].map(str.casefold).isin(words[name])] for name in words
    }
    for name, values in _numbers(written, decimal, source.separator).items():
        coded = values.isin([_code_value(code) for code in codes.get(name, [])])
        table[name] = values[~coded]
        if not by_column and len(numbers) > 1:
            _refuse_code_among_values(table[name], cells[name], codes[name])
        if not (by_column and codes.get(name) == []):
            _refuse_unlisted_code(table[name], cells[name])
    return table


def _codes(missing: Collection, names: list[str], header: list[str]) -> dict[str, list[str]]:
    """Each column's own codes, as lower-case text."""
    given = missing if isinstance(missing, Mapping) else dict.fromkeys(names, missing)
    asked, codes = {plain(name): name for name in names}, {}
    for title, listed in given.items():
        if plain(str(title)) not in map(plain, header):
            raise ValueError(f"Missing codes are given for {title!r}, but no column has that name.")
        several = isinstance(listed, Collection) and not isinstance(listed, str)
        texts = [tidy(str(code)).casefold() for code in (listed if several else [listed])]
        codes[asked.get(plain(str(title)), title)] = texts
    return codes


def _code_value(code: str) -> float | None:
    value = number(code, ".")
    return number(code, ",") if value is None else value


def _without_codes(cells: pd.Series, codes: list[str], spare_ids: bool) -> pd.Series:
    values = {cell: _code_value(cell) for cell in cells.unique()}
    coded = {value for value in map(_code_value, codes) if value is not None}
    absent = NO_VALUE | {code for code in codes if _code_value(code) is None}
    others = {value for value in values.values() if value is not None} - coded
    if spare_ids and others:
        reach = 1 if len(others) > MOST_CATEGORIES else 0  # Person 99 may be the last of 99.
        coded = {code for code in coded if not min(others) - reach <= code <= max(others) + reach}
    if any(re.fullmatch(r"\++", cell) for cell in values):
        absent -= {"-", "–"}.difference(codes)  # Beside a plus, a dash is a negative result.
    return cells.mask(
        cells.isin([c for c, value in values.items() if c.casefold() in absent or value in coded])
    )


def _cells(table: Table, names: list[str]) -> pd.DataFrame:
    """The named columns as text, without repeats of the header."""
    places, header = [table.place(name) for name in names], list(map(plain, table.header))
    width = max(place for place, name in enumerate(header) if name) + 1
    separator, rows = table.separator, {}
    for line, raw in table.rows.items():
        row = [tidy(cell) for cell in raw]
        if plain(row[0]) == header[0] and list(map(plain, row)) == header:
            continue
        is_note = width > 2 and " " in row[0] and not any(row[1:])
        if is_note or len(row) < width or any(row[len(header) :]):
            stray = f" Otherwise look for a stray or missing {separator!r}." if separator else ""
            raise ValueError(
                f"Line {line} does not fit the header's {width} columns. If it is a note, delete "
                f"it.{stray}"
            )
        if separator and any("\n" in cell and cell.count(separator) >= width - 1 for cell in raw):
            raise ValueError(f"Line {line} seems to open a quotation mark and not close it.")
        rows[line] = row
    if not rows:
        raise ValueError("The file has a header but no data.")
    _refuse_summary_rows(rows)
    kept = [[row[place] for place in places] for row in rows.values()]
    return pd.DataFrame(kept, index=pd.Index(rows, name="line"), columns=names, dtype=object)


def _refuse_summary_rows(rows: dict[int, list[str]]) -> None:
    for line, row in rows.items():
        first = next(cell for cell in row if cell)
        if re.fullmatch(SUMMARY, first, re.IGNORECASE):
            raise ValueError(
                f"Line {line} starts with {first!r}, like a row of totals. Delete it. "
                "If it is data, move another column to the front."
            )


def _labels(cells: pd.Series) -> pd.Series:
    """Give each label one spelling. Refuse Aa beside aa, or 7 beside 07, which may differ."""
    changes = respellings(cells)
    labels = cells.map(
        {cell: as_typed(changes.get(cell, cell)) for cell in cells.dropna().unique()}
    )
    first: dict[str, str] = {}
    for label in labels.value_counts().index:
        other = first.setdefault(folded(label).lstrip("0"), label)
        if label != other:
            raise ValueError(
                f"Line {labels.eq(label).idxmax()} has {label!r} in {cells.name!r}, and another "
                f"line has {other!r}. Spell them alike if they are the same. If not, rename one."
            )
    return labels


def _in_order(labels: pd.Series) -> pd.Categorical:
    def natural(label: str) -> list[tuple[float, str]]:
        if (value := _code_value(label)) is not None:
            return [(value, "")]
        parts = re.findall(r"(\d+(?:\.\d+)?)|(\D+)", label.casefold())
        return [(float(digits or "inf"), word) for digits, word in parts]

    return pd.Categorical(labels, sorted(labels.dropna().unique(), key=natural))


def _numbers(
    written: dict[str, pd.Series], decimal: str | None, separator: str
) -> dict[str, pd.Series]:
    """The columns as floats, under the one decimal mark that fits the whole file."""
    if not decimal and separator == "," and not any("," in "".join(c) for c in written.values()):
        decimal = "."

    def read_with(mark: str) -> dict[str, pd.Series]:
        read = partial(number, decimal=mark)
        return {name: cells.map(read).astype(float) for name, cells in written.items()}

    readings = [read_with(mark) for mark in ([decimal] if decimal else THOUSANDS)]
    for name, cells in written.items():
        unread = cells[readings[0][name].isna() & readings[-1][name].isna()]
        if 2 * len(unread) > len(cells):
            raise ValueError(
                f"Line {unread.index[0]} has {unread.iloc[0]!r} in {name!r}, which is not a "
                "number, and most of that column is text. List it as a label or a category. If "
                "it is a quantity, remove any units, and give a date as days since the start."
            )
    readings.sort(key=lambda reading: sum(values.isna().sum() for values in reading.values()))
    best, other = readings[0], readings[-1]
    problems = [
        (name, best[name].isna(), "is not a number. Correct it, or list it as a missing code")
        for name in best
    ]
    if all(values.notna().all() for values in other.values()):
        two_ways = 'can be read two ways. Give the decimal mark, "." or ","'
        problems += [(name, other[name] != best[name], two_ways) for name in best]
    for name, where, problem in problems:
        if where.any():
            line = where.idxmax()
            raise ValueError(
                f"Line {line} has {written[name][line]!r} in {name!r}, which {problem}."
            )
    return best


def _refuse_code_among_values(values: pd.Series, cells: pd.Series, codes: list[str]) -> None:
    """A code for every column would take a pressure of 99 along with a BMI of 99."""
    inside = [
        v for v in map(_code_value, codes) if v is not None and values.min() < v < values.max()
    ]
    hit = cells[values.isna()].map(_code_value).isin(inside)
    if hit.any():
        line = hit.idxmax()
        raise ValueError(
            f"Line {line} has {cells[line]} in {values.name!r}, where it could be a real value. "
            f'Say which columns the code belongs to, in the form {{"column": [{cells[line]}]}}.'
        )


def _refuse_unlisted_code(values: pd.Series, cells: pd.Series) -> None:
    """Refuse nines, such as -9 or 999.9, that lie far from every other value."""
    nines = values.abs().isin(NINES) | values.isin([-9, -9.9])
    others = values[~nines].dropna()
    low, high = others.min(), others.max()
    far = nines & ((values > high + (high - low)) | (values < low - (high - low) / 2))
    if len(others) >= 10:
        far |= nines & (values < 0) & (low >= 0)
    far &= ~((values > -10) & (values < 0) & (low < 0))  # A change of -9 is an ordinary value.
    far &= ~cells.astype(str).str.endswith(("e0", "E0"))
    if far.any():
        line, name = far.idxmax(), values.name
        raise ValueError(
            f"Line {line} has {cells[line]} in {name!r}, far from the other values. List it as a "
            f'missing code, {{"{name}": [{values[line]:g}]}}. If it is a real value, give that '
            f'column no codes, {{"{name}": []}}, or write it as {values[line]:g}e0.'
        )
