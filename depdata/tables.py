"""Read named columns from a CSV file as people and spreadsheets really save one.

The caller says which columns hold numbers, so a stray word is an error and never a new category.
"""

import csv
import io
import re
import unicodedata
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from bs4.dammit import UnicodeDammit

MOST_BYTES = 100_000_000
LINES_ABOVE_HEADER = 50
NO_VALUE = {"", ".", "-", "–", "—", "?", "na", "n/a", "#n/a", "n.a.", "<na>", "nan", "null", "\\n"}
SUMMARY = r"(?:grand |sub-? ?)?totals?\b.*|(?:sum|mean|average):?"
# For each decimal mark: what may separate thousands.
THOUSANDS = {".": "[, '’]", ",": "[. '’]"}


def read_columns(
    path: str | Path,
    numbers: Sequence[str] = (),
    labels: Sequence[str] = (),
    missing: Collection[object] = (),
    decimal: str | None = None,
) -> pd.DataFrame:
    """The named columns, as floats and as text, indexed by their line in the file.

    The separator, the encoding and the header line are found for you. `missing` lists the file's
    own codes for a missing value, such as -99. `decimal` is "." or ",", and is needed only when
    every number could be read both ways. Anything else in doubt raises a ValueError that names it.
    """
    names = [*labels, *numbers]
    if not names or len(set(map(_plain, names))) < len(names):
        raise ValueError(f"Name at least one column, and each only once, not {names}.")
    if decimal not in (None, *THOUSANDS):
        raise ValueError(f'decimal must be "." or ",", not {decimal!r}.')
    try:
        text = _text(Path(path).expanduser())
        separator, header_line, header = _find_header(text, names)
        cells = _cells(text, separator, header_line, header, names)
    except csv.Error as error:
        raise ValueError(f"{path} has a quotation mark out of place: {error}.") from None

    codes = NO_VALUE | {_tidy(str(code)).casefold() for code in missing}
    absent = cells.map(str.casefold).isin(codes)
    for name in labels:
        if cells[name].str.fullmatch(r"\++").any():  # beside a plus, a dash is a negative result
            absent[name] &= ~cells[name].isin({"-", "–"}.difference(missing))
    cells = cells.mask(absent)
    table = pd.DataFrame({name: _labels(cells[name]) for name in labels}, index=cells.index)
    if numbers:
        values = _numbers(cells[list(numbers)], decimal, separator)
        values = values.mask(values.isin(pd.to_numeric(list(codes), errors="coerce")))
        for name in numbers:
            _refuse_missing_code(values[name], cells[name])
        table = table.join(values)
    return table


def _tidy(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFC", cell).split())


def _plain(cell: str) -> str:
    """A column's name without the differences that people do not see as differences."""
    return _tidy(cell.replace("_", " ")).casefold()


def _text(path: Path) -> str:
    if path.stat().st_size > MOST_BYTES:
        raise ValueError(f"{path} is over {MOST_BYTES:,} bytes. Save only the columns you need.")
    text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "cp1252"]).unicode_markup
    if not text or "\0" in text:
        raise ValueError(f'{path} is empty, or is not a CSV file. Save it as "CSV UTF-8".')
    return text


def _reader(text: str, separator: str) -> Any:
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)


def _find_header(text: str, names: list[str]) -> tuple[str, int, list[str]]:
    """The separator under which some early line holds every name, that line's number and cells."""
    wanted = set(map(_plain, names))
    candidates = []
    for separator in ",;\t|":
        reader = _reader(text[:100_000], separator)
        for row, _ in zip(reader, range(LINES_ABOVE_HEADER), strict=False):
            header = [_plain(cell) for cell in row]
            if wanted <= set(header):
                return separator, reader.line_num, header
            candidates.append((len(wanted & set(header)), len(row), row))
    *_, best = max(candidates, key=lambda found: found[:2], default=(0, 0, []))
    absent = [name for name in names if _plain(name) not in map(_plain, best)]
    raise ValueError(f"The file has no column {absent[0]!r}. Its header seems to be {best[:40]}.")


def _cells(
    text: str, separator: str, header_line: int, header: list[str], names: list[str]
) -> pd.DataFrame:
    """The named columns as text, without empty rows or repeats of the header."""
    for name in names:
        if header.count(_plain(name)) > 1:
            raise ValueError(f"The file has two columns called {name!r}. Rename one of them.")
    places = [header.index(_plain(name)) for name in names]
    width = max(place for place, name in enumerate(header) if name) + 1
    reader, rows, end = _reader(text, separator), {}, 0
    for raw in reader:
        line, end = end + 1, reader.line_num
        row = [_tidy(cell) for cell in raw]
        if line <= header_line or not any(row):
            continue
        if _plain(row[0]) == header[0] and list(map(_plain, row)) == header:
            continue
        is_note = width > 2 and " " in row[0] and not any(row[1:])
        if is_note or len(row) < width or any(row[len(header) :]):
            raise ValueError(
                f"Line {line} does not fit the header's {width} columns. If it is a note, "
                f"delete it. Otherwise look for a stray or missing {separator!r}."
            )
        if any(cell.count(separator) >= width - 1 and "\n" in cell for cell in raw):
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
    """Give Rural, rural and RURAL one spelling. Refuse Aa and aa, or 7 and 07, which may differ."""
    first: dict[str, str] = {}
    spelling = {}
    for written in cells.value_counts().index:  # the commonest spelling is the one kept
        label = re.sub(r"^(-?\d+)[.,]00?$", r"\1", written)
        key = unicodedata.normalize("NFKC", label).casefold().rstrip(".").lstrip("0")
        spelling[written] = first.setdefault(key, label)
        is_word = re.fullmatch(r"no|\D{3,}", key)
        case_may_matter = re.search(r"[a-z][A-Z]", f"{label} {first[key]}")  # as in genotype AaBb
        if label != first[key] and (case_may_matter or not is_word):
            line = cells.eq(written).idxmax()
            raise ValueError(
                f"Line {line} has {label!r} in {cells.name!r}, and another line has "
                f"{first[key]!r}. Spell them alike if they are the same. If not, rename one."
            )
    return cells.map(spelling)


def _numbers(cells: pd.DataFrame, decimal: str | None, separator: str) -> pd.DataFrame:
    written = cells.stack().dropna().astype(str)
    if not decimal and separator == "," and not written.str.contains(",").any():
        decimal = "."
    readings = [_read_as(written, mark) for mark in ([decimal] if decimal else THOUSANDS)]
    best, *others = sorted(readings, key=lambda values: values.isna().sum())
    problems = [(best.isna(), "is not a number. Correct it, or list it as a missing code")]
    for other in others:
        if other.notna().all():
            problems.append(
                (other != best, 'can be read two ways. Give the decimal mark, "." or ","')
            )
    for where, problem in problems:
        if where.any():
            line, name = where.idxmax()
            raise ValueError(
                f"Line {line} has {written[line, name]!r} in {name!r}, which {problem}."
            )
    return best.unstack().reindex(index=cells.index, columns=cells.columns).astype(float)


def _read_as(written: pd.Series, mark: str) -> pd.Series:
    """The numbers under one decimal mark, with NaN for any that break its rules."""
    gap, point = THOUSANDS[mark], re.escape(mark)
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}(?:{gap}[0-9]{{3}})+"
    number = (
        rf"[-+]?(?:(?:{whole})(?:{point}[0-9]*)?|{point}[0-9]+)(?:[eE](?:-[0-9]+|\+?[0-9]{{1,2}}))?"
    )
    signed = written.str.replace("−", "-")
    valid = signed.where(signed.str.fullmatch(number))
    return valid.str.replace(gap, "", regex=True).str.replace(mark, ".").astype(float)


def _refuse_missing_code(values: pd.Series, cells: pd.Series) -> None:
    """Refuse a run of nines, such as -99 or 999, that lies far from every other value."""
    nines = values.isin([sign * (10**n - 1) for n in range(2, 7) for sign in (1, -1)])
    low, high = values[~nines].min(), values[~nines].max()
    far = nines & ((values > high + (high - low)) | (values < low - (high - low) / 2))
    far &= ~cells.astype(str).str.endswith(("e0", "E0"))
    if far.any():
        line = far.idxmax()
        raise ValueError(
            f"Line {line} has {cells[line]} in {values.name!r}, far from the other values. List it "
            f"as a missing code. If it is a real value, write it as {values[line]:.0f}e0."
        )
