"""Ensembles, matrices, features and true classes, from files."""

import re
import warnings
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from ..ensemble import Ensemble
from ..ensemble.ids import describe_row, own_ids
from ..errors import FcesqpWarning, InputError
from .cells import is_number
from .table import SUFFIXES, TEXT_SUFFIXES, find_column, kind_of, load_arrays, read_table, reading

PathName = str | PathLike[str]

_SAMPLE = 10_000


def read_ensemble(
    paths: PathName | Iterable[PathName],
    *,
    id_column: str | None = None,
    ignore: Collection[str] = (),
    header: bool | None = None,
    noise: Hashable = -1,
    weights: Any = None,
    algorithms: Sequence[str] | Mapping[str, str] | None = None,
) -> Ensemble:
    """Read an ensemble from one wide file, a file for each member, or a folder of such files.

    Args:
        paths: CSV, TSV (either may be gzipped), xlsx, Parquet, ``.npy`` or ``.npz`` files, or
            folders. Files are joined on their ids when they have them.
        id_column: The column of ids, where it is not found unaided.
        ignore: Columns that are not members, such as notes or true classes.
        header: Whether the first row names the columns; by default the cells decide.
        noise, weights, algorithms: As for `Ensemble`.
    """
    files = list_files(paths)
    ignore = {ignore} if isinstance(ignore, str) else set(ignore)
    members: dict[str, Any] = {}
    ignored: set[str] = set()
    for path, stem in zip(files, _stems(files), strict=True):
        with reading(path):
            found = _read_members(path, stem, id_column, ignore, header)
        for name, data in found.items():
            if isinstance(data, pd.DataFrame):
                ignored |= ignore & set(map(str, data.columns))
                data = (
                    data.loc[:, [str(name) not in ignore for name in data.columns]]
                    if ignore
                    else data
                )
            members[f"{stem}_{name}" if name in members else name] = data
    if ignore - ignored:
        raise InputError(f"no input file has a column {min(ignore - ignored)!r}")
    options = {"noise": noise, "weights": weights, "algorithms": algorithms}
    if len(files) > 1:
        return Ensemble(members, **options)  # type: ignore[arg-type]
    table, *others = members.values()
    wide = not others and isinstance(table, pd.DataFrame)
    with reading(files[0]):
        ensemble = Ensemble(table if wide else members, **options)  # type: ignore[arg-type]
    if wide and isinstance(table.columns, pd.RangeIndex) and len(ensemble) > ensemble.n_objects:
        warnings.warn(
            f"{files[0]} is read as {ensemble.n_objects} objects and {len(ensemble)} members; "
            "if its rows are the members, transpose it",
            FcesqpWarning,
            stacklevel=2,
        )
    return ensemble


def read_matrix(
    path: PathName, *, id_column: str | None = None, header: bool | None = None
) -> pd.DataFrame:
    """Read a square matrix of numbers, with the objects' ids on both axes if it names them."""
    path = Path(path)
    with reading(path):
        frame = _read_square(path, id_column, header)
        for name, column in frame.items():
            _refuse_text(name, column)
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
    path = Path(path)
    with reading(path):
        frame = read_table(path, id_column=id_column, header=header, ignore=unchecked)
        for name, column in frame.items():
            if str(name) in unchecked:
                continue
            if not is_numeric_dtype(column) and _is_spoiled(column):
                _refuse_text(name, column)
            if column.dtype.kind == "f" and kind_of(path) in TEXT_SUFFIXES:
                _warn_of_thousands(name, column.dropna().to_numpy())
    return frame


def read_classes(
    source: str,
    index: pd.Index,
    paths: Iterable[PathName] = (),
    *,
    id_column: str | None = None,
    header: bool | None = None,
) -> pd.Series:
    """The true class of each object in ``index``, from a file or from a column of ``paths``."""
    if Path(source).is_file():
        with reading(Path(source)):
            table = read_table(Path(source), header=header, numeric_ids=True, keep_blank_rows=True)
            column = table.iloc[:, find_column(table, "class") if table.shape[1] != 1 else 0]
            return _align_classes(column, index)
    for path in list_files(paths):
        with reading(path):
            table = _read_members(path, "", id_column, [source], header).get("")
            if isinstance(table, pd.DataFrame) and source in map(str, table.columns):
                return _align_classes(table.iloc[:, find_column(table, source)], index)
    raise InputError(f"the classes, {source!r}, are neither a file nor a column of the input")


def list_files(paths: PathName | Iterable[PathName]) -> list[Path]:
    """The files that ``paths`` stand for. A folder gives its tables, with run2 before run10."""
    files = []
    for path in map(Path, [paths] if isinstance(paths, str | PathLike) else paths):
        if not path.is_dir() or kind_of(path) == ".parquet":
            files.append(path)
            continue
        tables = [p for p in path.iterdir() if kind_of(p) in SUFFIXES and p.name[0] not in ".~_"]
        if not tables:
            raise InputError(f"the folder {path} holds no {', '.join(SUFFIXES)} file")
        if all(re.fullmatch(r"part[.-].*\.parquet", p.name) for p in tables):
            files.append(path)  # one table in parts, as Dask and Spark write it
        else:
            files += sorted(tables, key=lambda p: re.sub(r"\d+", lambda n: n[0].zfill(20), p.name))
    if not files:
        raise InputError("no input file was given")
    if len({path.resolve() for path in files}) < len(files):
        raise InputError("the same input file is given twice")
    return files


def _stems(files: list[Path]) -> list[str]:
    """A name for each file: its stem, or its path where stems clash."""
    stems = [Path(path.name.removesuffix(".gz")).stem for path in files]
    return stems if len(set(stems)) == len(stems) else [path.as_posix() for path in files]


def _read_members(
    path: Path, stem: str, id_column: str | None, ignore: Collection[str], header: bool | None
) -> dict[str, Any]:
    """What a file holds, in forms that `Ensemble` takes."""
    if kind_of(path) not in (".npy", ".npz"):
        table = read_table(
            path,
            id_column=id_column,
            header=header,
            ignore=ignore,
            numeric_ids=True,
            keep_blank_rows=True,
        )
        return {stem: table}
    arrays = load_arrays(path)
    ids = arrays.pop(id_column or "id", None) if len(arrays) > 1 else None
    if len(arrays) == 1:
        (array,) = arrays.values()
        stacked = array.ndim == 3
        arrays = {f"{stem}_{b}": a for b, a in enumerate(array)} if stacked else {stem: array}
    if not arrays or any(array.ndim not in (1, 2) for array in arrays.values()):
        raise InputError("expected vectors of labels or matrices of memberships")
    index = None if ids is None else pd.Index(ids, name="id")
    return {name: pd.DataFrame(array, index=index, copy=False) for name, array in arrays.items()}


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
    else:
        other = read(header=header, numeric_ids=True)
    return other if len(other) == other.shape[1] else first


def _align_classes(classes: pd.Series, index: pd.Index) -> pd.Series:
    if own_ids(classes.index) is not None and own_ids(index) is not None:
        classes = classes.set_axis(classes.index.astype(str)).reindex(index.astype(str))
    elif len(classes) != len(index):
        raise InputError(f"there are {len(classes)} classes for {len(index)} objects")
    if classes.isna().any():
        row = describe_row(int(classes.isna().to_numpy().argmax()), own_ids(index))
        raise InputError(f"there is no true class for {row}")
    return classes.set_axis(index)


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


def _refuse_text(name: Hashable, column: pd.Series) -> None:
    if is_numeric_dtype(column):
        return
    cells = column.astype(object).where(column.notna(), "0")
    row = next((i for i, c in enumerate(cells) if not (is_number(str(c)) and str(c).isascii())), 0)
    raise InputError(
        f"column {name!r} has {column.iloc[row]!r} in {describe_row(row, own_ids(column.index))}, "
        "where a number should be"
    )
