"""One file of any supported kind, as a DataFrame with its ids in the index."""

import gzip
import re
import warnings
import zlib
from collections.abc import Collection, Hashable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..ensemble.columns import id_columns, is_unnamed
from ..ensemble.ids import check_ids, own_ids
from ..errors import FcesqpWarning, InputError
from .cells import mark_missing, to_ids, to_values, trim
from .delimited import split_text
from .header import find_start, refuse_totals

TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
SUFFIXES = (*TEXT_SUFFIXES, ".xlsx", ".parquet", ".npy", ".npz")

_UNREADABLE = (".h5", ".h5ad", ".html", ".json", ".mat", ".ods", ".pkl", ".rds", ".xls", ".zip")
_HEAD_ROWS, _HEAD_COLUMNS = 500, 60  # the corner of a grid that decides where its header is


def kind_of(path: Path) -> str:
    """The suffix that says what a file holds, in lower case and below any ``.gz``."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn whatever goes wrong with a file into one line that names it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (OSError, ValueError, EOFError, KeyError, BadZipFile, zlib.error) as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        if isinstance(error, UnicodeError) or "invalid UTF8" in cause:
            cause = "it is not UTF-8 text; save it as CSV UTF-8, xlsx or Parquet"
        raise InputError(f"cannot read {path}: {cause}") from None


def read_table(
    path: Path,
    *,
    id_column: str | None = None,
    header: bool | None = None,
    ignore: Collection[str] = (),
    numeric_ids: bool = False,
    keep_blank_rows: bool = False,
    quiet: bool = False,
) -> pd.DataFrame:
    """The table in a file. Without a header its columns are numbered, and without ids its rows.

    Args:
        id_column: The column of ids, or None to look for one.
        header: Whether the first row names the columns, or None to judge from the cells.
        ignore: Columns that are neither ids nor checked; they come back as they are.
        numeric_ids: Whether a first column of distinct integers holds ids whatever its name.
        keep_blank_rows: Whether, in a table without ids, a blank row is an object.
        quiet: Whether to keep doubts about the header back, for a caller that can settle them.
    """
    kind, texts = kind_of(path), None
    if kind in _UNREADABLE:
        raise InputError(f"{kind} files are not supported: save it as {', '.join(SUFFIXES)}")
    if kind == ".parquet" or path.is_dir():
        frame = pd.read_parquet(path.resolve(strict=True))
    elif kind in (".npy", ".npz"):
        frame = _array_table(path)
    else:
        if kind == ".xlsx":
            grid, separator = _read_sheet(path), ""
        else:
            data = path.read_bytes()
            data = gzip.decompress(data) if path.suffix.lower() == ".gz" else data
            grid, separator = split_text(data, kind in (".csv", ".tsv"))
        names, texts = _cut_table(grid, header, None if quiet else path)
        values = [
            mark_missing(text).to_pandas()
            if str(name) in ignore
            else to_values(text, name, separator == ";")
            for name, text in zip(names, texts, strict=True)
        ]
        frame = pd.DataFrame(dict(enumerate(values)), copy=False).set_axis(names, axis=1)
    if frame.empty:
        raise InputError("the table has no data rows")
    blank = np.zeros(len(frame), bool) if texts is None else _blank_rows(texts)
    filled = frame[~blank].reset_index(drop=True) if blank.any() else frame
    found = _id_positions(filled, id_column, ignore, numeric_ids)
    if not found and not keep_blank_rows:
        frame = filled
    elif found:
        j, name = found[-1], frame.columns[found[-1]]
        ids = pd.Index(frame.iloc[:, j]) if texts is None else to_ids(texts[j].filter(~blank))
        numbered = isinstance(frame.columns, pd.RangeIndex)
        frame = filled.iloc[:, [j for j in range(frame.shape[1]) if j not in found]]
        frame.index = ids.rename(name if isinstance(name, str) and not is_unnamed(name) else "id")
        frame.columns = pd.RangeIndex(frame.shape[1]) if numbered else frame.columns
    if own_ids(frame.index) is not None:
        check_ids(frame.index, "the table")
    return frame


def load_arrays(path: Path) -> dict[str, np.ndarray]:
    """The arrays in a NumPy file, by name. Pickled objects are never loaded."""
    with path.open("rb") as file:
        loaded = np.load(file, allow_pickle=False)
        return {path.stem: loaded} if isinstance(loaded, np.ndarray) else dict(loaded)


def find_column(frame: pd.DataFrame, name: str) -> int:
    """The position of the column that the user named."""
    names = [str(column) for column in frame.columns]
    if name not in names:
        listed = ", ".join(names[:8]) + ", ..." * (len(names) > 8)
        raise InputError(f"there is no column {name!r}; the columns are {listed}")
    return names.index(name)


def _id_positions(
    frame: pd.DataFrame, id_column: str | None, ignore: Collection[str], numeric_ids: bool
) -> list[int]:
    if id_column is not None:
        j = find_column(frame, id_column)
        return [0, j] if j and is_unnamed(frame.columns[0]) else [j]
    found = id_columns(frame, numeric_ids)
    return [j for j in found if str(frame.columns[j]) not in ignore]


def _array_table(path: Path) -> pd.DataFrame:
    arrays = list(load_arrays(path).values())
    if len(arrays) != 1 or arrays[0].ndim not in (1, 2):
        raise InputError(f"expected one table, not arrays of shapes {[a.shape for a in arrays]}")
    return pd.DataFrame(arrays[0], copy=False)


def _read_sheet(path: Path) -> list[pa.ChunkedArray]:
    from openpyxl import load_workbook

    with path.open("rb") as file:
        sheets = {}
        for sheet in load_workbook(file, read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()  # some programs record a wrong size
            rows = [[_cell_text(cell) for cell in row] for row in sheet.iter_rows()]
            if sheet.sheet_state == "visible" and any(map(any, rows)):
                sheets[sheet.title] = rows
    if not sheets:
        raise InputError("the workbook is empty")
    title = max(sheets, key=lambda title: sum(map(len, sheets[title])))
    if len(sheets) > 1:
        message = f"{path} has {len(sheets)} sheets, and only the largest, {title!r}, is read"
        warnings.warn(message, FcesqpWarning, stacklevel=2)
    rows = sheets[title]
    while not any(rows[-1]):
        rows.pop()
    return [
        trim(pa.chunked_array([[row[j] if j < len(row) else "" for row in rows]]))
        for j in range(max(map(len, rows)))
    ]


def _cell_text(cell: Any) -> str:
    if cell.value is None:
        return ""
    if isinstance(cell.value, int) and re.fullmatch("00+", cell.number_format):
        return str(cell.value).zfill(len(cell.number_format))  # an id shown with leading zeros
    return str(cell.value)


def _cut_table(
    grid: list[pa.ChunkedArray], header: bool | None, source: Path | None
) -> tuple[Sequence[Hashable], list[pa.ChunkedArray]]:
    """The column names and the cells below them, less titles and empty margins."""
    grid = [column for column in grid if _holds_text(column)]
    if not grid:
        raise InputError("the file is empty")
    corner = [column[:_HEAD_ROWS].to_pylist() for column in grid[:_HEAD_COLUMNS]]
    start, header = find_start(list(zip(*corner, strict=True)), header, source)
    end = len(grid[0])
    while len(grid) > 1 and not any(column[end - 1].as_py() for column in grid):
        end -= 1
    refuse_totals([column[end - 1].as_py() for column in grid])
    grid = [column[start:end] for column in grid]
    grid = [column for column in grid if _holds_text(column)]
    if not header:
        return pd.RangeIndex(len(grid)), grid
    names = [column[0].as_py() or f"column_{j + 1}" * bool(j) for j, column in enumerate(grid)]
    return names, [column[1:] for column in grid]


def _holds_text(column: pa.ChunkedArray) -> bool:
    return bool(column[-1].as_py() or pc.max(pc.binary_length(column)).as_py())


def _blank_rows(texts: list[pa.ChunkedArray]) -> np.ndarray:
    blank = np.ones(len(texts[0]), bool)
    for column in texts:
        blank &= pc.equal(column, "").to_numpy()
        if not blank.any():
            break
    return blank
