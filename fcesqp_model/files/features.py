"""A table of features, from a file."""

import re
import warnings
from collections.abc import Collection, Hashable
from pathlib import Path

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from ..ensemble.ids import describe_row, own_ids
from ..errors import FcesqpWarning, InputError
from .cells import is_number
from .paths import TEXT_SUFFIXES, PathName, kind_of, reading
from .selection import Selection
from .table import read_table

_SAMPLE = 10_000


def read_features(
    path: PathName,
    *,
    id_column: str | None = None,
    header: bool | None = None,
    unchecked: Collection[str] = (),
) -> pd.DataFrame:
    """Read a table of features, with any ids in the index. Columns of text stay text.

    The ``unchecked`` columns are not features, and come back whatever they hold.
    """
    path, selection = Path(path), Selection.of(None, unchecked)
    with reading(path):
        frame = read_table(path, id_column=id_column, header=header, selection=selection)
        for name, column in frame.items():
            if selection.ignores([str(name)]):
                continue
            refuse_stray_text(name, column)
            if column.dtype.kind == "f" and kind_of(path) in TEXT_SUFFIXES:
                _warn_of_thousands(name, column[np.isfinite(column)].to_numpy())
    return frame


def refuse_stray_text(name: Hashable, column: pd.Series) -> None:
    """Refuse a column of numbers with a few words in it. A column of words may stay."""
    if not is_numeric_dtype(column) and _is_spoiled(column):
        refuse_text(name, column)


def refuse_text(name: Hashable, column: pd.Series) -> None:
    """Refuse a column that is not numeric, pointing to its first cell that is no number."""
    if is_numeric_dtype(column):
        return
    cells = column.astype(object).where(column.notna(), "0")
    row = next((i for i, c in enumerate(cells) if not (is_number(str(c)) and str(c).isascii())), 0)
    raise InputError(
        f"column {name!r} has {column.iloc[row]!r} in {describe_row(row, own_ids(column.index))}, "
        "where a number should be"
    )


def _is_spoiled(column: pd.Series) -> bool:
    """Whether a column of text is really measurements with a few stray cells."""
    cells = column.dropna().iloc[:_SAMPLE].astype(str)
    numbers = [cell for cell in cells if is_number(cell)]
    varied = len(set(numbers)) > min(10, len(cells) / 2) or any("." in cell for cell in numbers)
    codes = any(re.fullmatch(r"0\d+", cell) for cell in numbers)
    return varied and not codes and 2 * len(numbers) > len(cells)


def _warn_of_thousands(name: Hashable, values: np.ndarray) -> None:
    """In a column such as 780, 1.065, 680 the point probably groups thousands."""
    whole = values == np.rint(values)
    pointed = values[~whole]
    if (
        whole.any()
        and len(pointed)
        and 1 < pointed.min() <= pointed.max() < values[whole].min() / 10
    ):
        warnings.warn(
            f"in column {name!r}, {pointed[0]:g} is read as a decimal; if the point marks "
            "thousands, save the file without it",
            FcesqpWarning,
            stacklevel=2,
        )
