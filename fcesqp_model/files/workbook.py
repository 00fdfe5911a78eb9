"""xlsx workbooks: a sheet as columns of text, and a table as a sheet."""

import io
import re
import warnings
from collections.abc import Sequence
from pathlib import Path
from types import NoneType
from typing import Any
from zipfile import ZipFile

import pyarrow as pa
import pyarrow.compute as pc

from .._support.limits import check_limit
from ..errors import FcesqpWarning, InputError
from .cells import trim

_SHEET_ROWS, _SHEET_COLUMNS, _CELL_LENGTH = 1_048_575, 16_384, 32_767
_SHEET_DIGITS = 15
_MAX_CELLS = 25_000_000  # the writer then takes about 4.5 GB
_HEAD = 50
_PLAIN_NUMBERS = 1e10  # from here on, Arrow spells even whole numbers with an exponent

# Marks, in a workbook's XML, of the cells whose value as a float does not tell the whole story.
_SPECIAL_CELLS = (
    re.compile(rb'formatCode="00+"'),  # ids that are shown with leading zeros
    re.compile(rb"v>-?\d{16,}<"),  # integers that are too long for a float
    re.compile(rb"f>\s*<(/(\w+:)?c>|(\w+:)?v( ?/>|>0?<))"),  # formulas that give nothing, or 0
)


def read_sheet(path: Path) -> list[pa.ChunkedArray]:
    """The columns of the largest visible sheet."""
    from python_calamine import CalamineError

    data = path.read_bytes()
    try:
        title, rows = _largest_sheet(data, path)
    except CalamineError as error:
        raise ValueError(f"it is not a readable workbook ({error})") from None
    with ZipFile(io.BytesIO(data)) as archive:
        parts = [name for name in archive.namelist() if re.search(r"sheets/[^/]*$|styles", name)]
        if any(mark.search(xml) for xml in map(archive.read, parts) for mark in _SPECIAL_CELLS):
            calculated = b'fullCalcOnLoad="1"' not in archive.read("xl/workbook.xml")
            _read_special_cells(data, title, rows, calculated)
    while rows and all(cell in (None, "") for cell in rows[-1]):
        rows.pop()
    return list(map(_column, zip(*rows, strict=True)))


def write_sheet(table: pa.Table, path: Path) -> None:
    """Write a workbook of one sheet. Text is never taken for a formula, a link or a number."""
    from rustpy_xlsxwriter import write_worksheet

    if table.num_rows > _SHEET_ROWS or table.num_columns > _SHEET_COLUMNS:
        raise InputError(
            f"a sheet holds {_SHEET_ROWS:,} rows of {_SHEET_COLUMNS:,} cells, and the table is "
            f"{table.num_rows:,} × {table.num_columns:,}: write .csv or .parquet"
        )
    cells = table.num_rows * table.num_columns
    check_limit(cells, _MAX_CELLS, "cells in a workbook", "write .csv or .parquet")
    table = pa.Table.from_arrays(list(map(_fit_for_sheet, table.columns)), table.column_names)
    # With shared strings the library works in memory. Otherwise it streams to a temporary file
    # of its own, and panics if the disk is full.
    content = io.BytesIO()
    write_worksheet(table, content, "fcesqp", freeze_row=1, dedupe_strings=True, inf_value="inf")
    path.write_bytes(content.getbuffer())


def _fit_for_sheet(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_integer(column.type):
        ends = pc.min_max(column).as_py().values()
        if any(abs(end or 0) >= 10**_SHEET_DIGITS for end in ends):
            return column.cast(pa.large_string())
    is_text = pa.types.is_large_string(column.type)
    if is_text and (pc.max(pc.utf8_length(column)).as_py() or 0) > _CELL_LENGTH:
        raise InputError(f"a cell holds {_CELL_LENGTH:,} characters: write .csv or .parquet")
    return column


def _largest_sheet(data: bytes, path: Path) -> tuple[str, list[list[Any]]]:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum, load_workbook

    book = load_workbook(io.BytesIO(data))
    sheets = [
        book.get_sheet_by_name(sheet.name, load_merged_cells=False)
        for sheet in book.sheets_metadata
        if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
    ]
    if not sheets:
        raise InputError("the workbook is empty")
    sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    if (filled := sum(sheet.height > 0 for sheet in sheets)) > 1:
        message = f"{path} has {filled} sheets, and only the largest, {sheet.name!r}, is read"
        warnings.warn(message, FcesqpWarning, stacklevel=2)
    return sheet.name, sheet.to_python(False, preserve_errors=True, empty_as_none=True)


def _read_special_cells(data: bytes, title: str, rows: list[list[Any]], calculated: bool) -> None:
    """Put padded and long integers into ``rows``, and refuse formulas that were never calculated.

    openpyxl sees formats and formulas, which calamine does not, but takes several times as long.
    """
    from openpyxl import load_workbook

    sheet = load_workbook(io.BytesIO(data), read_only=True)[title]
    sheet.reset_dimensions()  # some programs record a wrong size
    results = {}
    for i, cells in enumerate(sheet.iter_rows()):
        for j, cell in enumerate(cells):
            if cell.data_type == "f":
                inside = i < len(rows) and j < len(rows[i])
                results[cell.coordinate] = rows[i][j] if inside else None
            elif type(cell.value) is int:
                padded = re.fullmatch("00+", cell.number_format)
                rows[i][j] = str(cell.value).zfill(len(padded[0]) if padded else 0)
    # Programs that cannot calculate store no result, or 0 for every formula.
    zeros = not calculated and all(result == 0 for result in results.values())
    for place, result in results.items():
        if result is None or zeros:
            raise InputError(
                f"cell {place} has a formula but no stored value: open the workbook in a "
                "spreadsheet program and save it"
            )


def _column(cells: Sequence[Any]) -> pa.ChunkedArray:
    """The cells as text. Below the header most columns hold only numbers, which Arrow spells."""
    head, tail = cells[:_HEAD], cells[_HEAD:]
    if set(map(type, tail)) <= {float, NoneType}:
        numbers = pa.array(tail, pa.float64())
        if (pc.max(pc.abs(numbers)).as_py() or 0) < _PLAIN_NUMBERS:
            texts = [list(map(_text, head)), numbers.cast(pa.string()).fill_null("")]
            return trim(pa.chunked_array(texts, pa.string()))
    return trim(pa.chunked_array([list(map(_text, cells))]))


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return "" if cell is None else str(getattr(cell, "value", cell))  # errors have a value
