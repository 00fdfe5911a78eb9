"""A square matrix of numbers, from a file."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from pandas.api.types import is_integer_dtype, is_numeric_dtype

from ..ensemble.ids import describe_row, own_ids
from ..errors import InputError
from .cells import is_number
from .features import refuse_text
from .paths import PathName, reading
from .table import read_table


def read_matrix(
    path: PathName, *, id_column: str | None = None, header: bool | None = None
) -> pd.DataFrame:
    """Read a square matrix of numbers, with the objects' ids on both axes if it names them."""
    path = Path(path)
    with reading(path):
        frame = _read_square(path, id_column, header)
        for name, column in frame.items():
            refuse_text(name, column)
        if len(frame) != frame.shape[1]:
            raise InputError(f"the matrix must be square, not {len(frame)} × {frame.shape[1]}")
        rows, columns = list(map(str, frame.index)), list(map(str, frame.columns))
        if own_ids(frame.index) is None:
            named = frame.columns.is_unique and columns != rows
            frame.index = frame.columns if named else frame.index
        elif set(rows) == set(columns):
            frame = frame.iloc[:, pd.Index(columns).get_indexer(rows)]
        values = frame.to_numpy(np.float64, na_value=np.nan)
        if not np.isfinite(values).all():
            i, j = np.argwhere(~np.isfinite(values))[0].tolist()
            raise InputError(
                f"the matrix has a missing or infinite entry in column {frame.columns[j]!r}, "
                f"{describe_row(i, own_ids(frame.index))}"
            )
    return pd.DataFrame(values, index=frame.index, columns=frame.index, copy=False)


def _read_square(path: Path, id_column: str | None, header: bool | None) -> pd.DataFrame:
    """Numbers can be names or entries, and the reading that gives a square settles which."""
    read = partial(read_table, path, id_column=id_column, quiet=True)
    first = read(header=header)
    extra_rows = len(first) - first.shape[1]
    if abs(extra_rows) != 1 or not all(map(is_numeric_dtype, first.dtypes)):
        return first
    named = not isinstance(first.columns, pd.RangeIndex)
    if extra_rows > 0:
        other = read(header=True if header is None else header)
    elif header is None and named and all(is_number(str(name)) for name in first.columns):
        other = read(header=False)
    elif is_integer_dtype(first.iloc[:, 0]) and first.iloc[:, 0].is_unique and not id_column:
        other = read(header=header, id_column=str(first.columns[0]))
    else:
        return first
    return other if len(other) == other.shape[1] else first
