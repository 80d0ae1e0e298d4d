"""A copy of the instructor's grade file with the marks in it, and nothing else changed."""

import codecs
import io
import re
import warnings
from copy import copy
from pathlib import Path

lazy from openpyxl import load_workbook
lazy from openpyxl.cell import MergedCell

from autograder.errors import CourseError
from autograder.outputs.grade_cells import FilledColumn
from autograder.outputs.saving import csv_bytes, inert, points_text
from autograder.platforms.base import GradeFile
from depdata.spreadsheets import decode, read_tables

DECIMAL_COMMA = re.compile(r"\s*-?\d+,\d+\s*")


def for_upload(file: GradeFile, filled: list[FilledColumn]) -> bytes:
    """The file as its platform imports it: UTF-8, with commas, and nothing above the headings."""
    table = file.table
    rows = {table.header_line: [title.strip() for title in table.header]}
    rows |= {line: list(row) for line, row in table.rows.items()}
    _enter(rows, file, filled, ".")
    if table.separator != ",":  # A spreadsheet made these commas, and the platform reads 7,5 as 7.
        for row in rows.values():
            for column in file.columns:
                if column.index < len(row) and DECIMAL_COMMA.fullmatch(row[column.index]):
                    row[column.index] = row[column.index].replace(",", ".")
    kept = file.platform.columns_to_upload(file, [each.column.index for each in filled])
    return csv_bytes([row[i] if i < len(row) else "" for i in kept] for row in rows.values())


def as_own_csv(path: Path, file: GradeFile, filled: list[FilledColumn]) -> bytes:
    """A lecturer's CSV file with its own separator and decimal mark, titles and empty rows."""
    separator = file.table.separator
    rows = next(table for table in read_tables(path) if table.separator == separator).rows
    numbers = [
        row[c.index] for row in file.table.rows.values() for c in file.columns if c.index < len(row)
    ]
    has_points = any(re.fullmatch(r"\s*-?\d+\.\d+\s*", cell) for cell in numbers)
    has_commas = separator == ";" or (
        separator != "," and any(map(DECIMAL_COMMA.fullmatch, numbers))
    )
    _enter(rows, file, filled, "," if has_commas and not has_points else ".")
    # Without this mark, Excel takes UTF-8 for the older encoding that the file had.
    was_plain_utf8 = decode(data := path.read_bytes()).encode() == data
    return (b"" if was_plain_utf8 else codecs.BOM_UTF8) + csv_bytes(rows.values(), separator)


def as_workbook(path: Path, file: GradeFile, filled: list[FilledColumn]) -> tuple[bytes, list[str]]:
    """The workbook with its formulas and formats, and a sentence on anything that is not kept."""
    with warnings.catch_warnings(record=True, action="always") as lost:
        macros = path.suffix.lower() == ".xlsm"
        book = load_workbook(io.BytesIO(path.read_bytes()), rich_text=True, keep_vba=macros)
    sheet, top = book[file.table.sheet], file.table.header_line
    for each in filled:
        place = each.column.index + 1
        if any(
            span.min_row <= top <= span.max_row and span.min_col <= place < span.max_col
            for span in sheet.merged_cells.ranges
        ):
            raise CourseError(
                f'In {path.name}, "{each.column.title}" stands over several columns. Unmerge it, '
                "and give that title to the column of marks alone."
            )
        if each.column not in file.columns:
            heading = sheet.cell(top, place, each.column.title)
            heading.data_type, heading._style = "s", copy(sheet.cell(top, place - 1)._style)
            sheet.column_dimensions[heading.column_letter].width = len(each.column.title) + 4
        for line, mark in each.marks.items():
            cell = sheet.cell(line, place)
            if isinstance(cell, MergedCell):
                raise CourseError(f"Cell {cell.coordinate} of {path.name} is merged. Unmerge it.")
            is_share = re.search(r"[0#] ?%", cell.number_format) and each.maximum
            cell.value = mark / each.maximum if is_share else mark
    book.save(content := io.BytesIO())
    notes = {f"In the copy of {path.name}: {warning.message}." for warning in lost or []}
    return content.getvalue(), sorted(notes)


def _enter(
    rows: dict[int, list[str]], file: GradeFile, filled: list[FilledColumn], decimal: str
) -> None:
    for each in filled:
        index = each.column.index
        texts = {line: points_text(mark).replace(".", decimal) for line, mark in each.marks.items()}
        if each.column not in file.columns:
            texts = dict.fromkeys(file.table.rows, "") | texts
            texts[file.table.header_line] = inert(each.column.title)
        for line, text in texts.items():
            rows[line] += [""] * (index + 1 - len(rows[line]))
            rows[line][index] = text
