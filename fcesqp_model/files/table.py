"""One file of any supported kind, as a DataFrame with its ids in the index."""

from collections.abc import Hashable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..ensemble.columns import id_columns, is_unnamed, warn_of_doubtful_ids
from ..ensemble.ids import check_ids, own_ids
from ..ensemble.memberships import rows_sum_to_one
from ..errors import InputError
from .arrays import load_arrays
from .cells import are_subclusters, mark_missing, to_ids, to_values
from .delimited import split_text
from .header import cut_table
from .parquet import read_parquet
from .paths import ARRAY_SUFFIXES, SUFFIXES, kind_of, read_bytes
from .selection import Selection, column_names
from .workbook import read_sheet

_EVERYTHING = Selection()
_UNREADABLE = {
    **dict.fromkeys(
        (".h5", ".html", ".json", ".ods", ".pkl", ".xls"), f"save it as {', '.join(SUFFIXES)}"
    ),
    **dict.fromkeys((".zip", ".tar", ".tgz"), "unpack it and give the folder"),
    ".h5ad": 'save the clusterings with adata.obs.to_csv("obs.csv")',
    ".rds": 'save the table with write.csv, for Seurat write.csv(object[[]], "meta.csv")',
}


def read_table(
    path: Path,
    *,
    id_column: str | None = None,
    header: bool | None = None,
    selection: Selection = _EVERYTHING,
    of_members: bool = False,
    keep_blank_rows: bool = False,
    quiet: bool = False,
) -> pd.DataFrame:
    """The table in a file. Without a header its columns are numbered, and without ids its rows.

    Args:
        id_column: The column of ids, or None to look for one.
        header: Whether the first row names the columns, or None to judge from the cells.
        selection: The columns that it names or ignores are never ids. Those that it ignores or
            does not pick come back unchecked.
        of_members: Whether the table holds clusterings. Then `id_columns` finds more kinds of
            ids, a cell such as "1,0" may be a label, and blank rows are kept.
        keep_blank_rows: Whether, in a table without ids, a blank row is an object.
        quiet: Whether to keep doubts about the header back, for a caller that can settle them.
    """
    kind, texts = kind_of(path), None
    if kind in _UNREADABLE:
        raise InputError(f"{kind} files are not supported: {_UNREADABLE[kind]}")
    if kind == ".parquet" or path.is_dir():
        frame = read_parquet(path)
    elif kind in ARRAY_SUFFIXES:
        frame = _array_table(path)
    else:
        if kind == ".xlsx":
            grid, separator = read_sheet(path), ""
        else:
            grid, separator = split_text(read_bytes(path), kind in (".csv", ".tsv"))
        names, texts = cut_table(grid, header, None if quiet else path)
        frame = _typed(names, texts, selection, decimal_comma=separator == ";")
        if of_members:
            _restore_subclusters(frame, texts, decimal_comma=separator == ";")
    if frame.empty:
        raise InputError("the table has no data rows")
    blank = np.zeros(len(frame), bool) if texts is None else _blank_rows(texts)
    filled = frame[~blank].reset_index(drop=True) if blank.any() else frame
    found = _id_positions(filled, id_column, selection, of_members)
    if of_members and id_column is None and not quiet:
        warn_of_doubtful_ids(filled, found)
    if not (found or of_members or keep_blank_rows):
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


def find_column(frame: pd.DataFrame, name: str) -> int:
    """The position of the column that the user named, in any letter case if only one fits."""
    names = [str(column) for column in frame.columns]
    if name in names:
        return names.index(name)
    alike = [j for j, other in enumerate(names) if other.casefold() == name.casefold()]
    if len(alike) != 1:
        listed = ", ".join(names[:8]) + ", ..." * (len(names) > 8)
        raise InputError(f"there is no column {name!r}; the columns are {listed or 'only ids'}")
    return alike[0]


def _typed(
    names: Sequence[Hashable],
    texts: Sequence[pa.ChunkedArray],
    selection: Selection,
    decimal_comma: bool,
) -> pd.DataFrame:
    """Columns of numbers where the cells allow it. Ignored columns stay text."""
    entries = [column_names(str(name)) for name in names]
    picking = any(map(selection.picks, entries))
    columns = {}
    for j, (name, text) in enumerate(zip(names, texts, strict=True)):
        try:
            if not selection.ignores(entries[j]):
                columns[j] = to_values(text, name, decimal_comma)
                continue
        except InputError:
            if not picking or selection.picks(entries[j]):
                raise
        columns[j] = mark_missing(text).to_pandas()
    return pd.DataFrame(columns, copy=False).set_axis(names, axis=1)


def _restore_subclusters(
    frame: pd.DataFrame, texts: Sequence[pa.ChunkedArray], decimal_comma: bool
) -> None:
    """Turn labels that were read as decimals back into text, unless they are memberships."""
    floats = [j for j, dtype in enumerate(frame.dtypes) if dtype.kind == "f"]
    plain = [j for j in floats if ":" not in str(frame.columns[j])]
    found = [j for j in plain if are_subclusters(texts[j], decimal_comma)]
    if found and not (len(floats) > 1 and rows_sum_to_one(frame.iloc[:, floats].to_numpy())):
        for j in found:
            frame.isetitem(j, mark_missing(texts[j]).to_pandas())


def _id_positions(
    frame: pd.DataFrame, id_column: str | None, selection: Selection, of_members: bool
) -> list[int]:
    if id_column is not None:
        j = find_column(frame, id_column)
        return [0, j] if j and is_unnamed(frame.columns[0]) else [j]
    found = id_columns(frame, of_members)
    return [j for j in found if not selection.rules_on(str(frame.columns[j]))]


def _array_table(path: Path) -> pd.DataFrame:
    arrays = list(load_arrays(path).values())
    if len(arrays) != 1 or arrays[0].ndim not in (1, 2):
        raise InputError(f"expected one table, not arrays of shapes {[a.shape for a in arrays]}")
    return pd.DataFrame(arrays[0], copy=False)


def _blank_rows(texts: list[pa.ChunkedArray]) -> np.ndarray:
    blank = np.ones(len(texts[0]), bool)
    for column in texts:
        blank &= pc.equal(column, "").to_numpy()
        if not blank.any():
            break
    return blank
