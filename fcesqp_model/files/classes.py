"""A class or a population for each object, from a list, a table or a column of the input."""

import re
from collections.abc import Iterable
from functools import partial
from glob import escape
from pathlib import Path

import pandas as pd
import pyarrow as pa

from ..ensemble.columns import FEATURE_CLASS_NAME
from ..ensemble.ids import describe_row, own_ids
from ..ensemble.labels import warn_of_lookalikes
from ..errors import InputError
from .arrays import load_arrays
from .cells import to_values, trim
from .ensembles import read_members_table
from .folders import list_files
from .paths import ARRAY_SUFFIXES, BINARY_SUFFIXES, PathName, kind_of, read_bytes, reading
from .runs import POPULATION, run_reader
from .selection import Selection
from .table import find_column, read_table

_POPULATION_NAME = re.compile(r"pop(ulation)?s?", re.IGNORECASE)


def read_classes(
    source: str,
    index: pd.Index,
    paths: Iterable[PathName] = (),
    *,
    id_column: str | None = None,
    header: bool | None = None,
) -> pd.Series:
    """The class of each object in ``index``, from a file or from a column of ``paths``.

    The column may also be a variable of a MATLAB or NumPy file, or STRUCTURE's ``Pop``.
    """
    if Path(source).is_file():
        with reading(Path(source)):
            return _align(_read_file(Path(source), len(index), header), index)
    paths = list(paths)
    for path in list_files(paths, Selection())[0] if paths else ():
        with reading(path):
            column = _read_column(path, source, id_column, header)
            if column is not None:
                return _align(column, index)
    raise InputError(f"{source!r} is neither a file nor a column of the input")


def _read_file(path: Path, n_objects: int, header: bool | None) -> pd.Series:
    if kind_of(path) not in BINARY_SUFFIXES:
        lines = read_bytes(path).decode("utf-8-sig").strip().splitlines()
        if kind_of(path) == ".fam":  # PLINK's family, which usually holds the population
            return pd.Series([line.split()[0] for line in lines if line.strip()])
        if not header and _is_list(lines, n_objects):
            return to_values(trim(pa.chunked_array([lines])), path.name, decimal_comma=False)
    read = partial(read_table, path, numeric_ids=True, keep_blank_rows=True, quiet=True)
    table = read(header=header)
    # A header looks much like a row of names, but the number of objects tells them apart.
    if header is None and abs(len(table) - n_objects) == 1:
        named = not isinstance(table.columns, pd.RangeIndex)
        if named == (len(table) < n_objects) and not any(map(_is_class_name, table.columns)):
            table = read(header=not named)
    if table.shape[1] == 1:
        return table.iloc[:, 0]
    populations = [name for name in table.columns if _POPULATION_NAME.fullmatch(str(name))]
    name = populations[0] if populations and "class" not in table else "class"
    return table.iloc[:, find_column(table, name)]


def _is_list(lines: list[str], n_objects: int) -> bool:
    """Whether each line is one object's class, which may have spaces in its name.

    Lines with ids would all differ.
    """
    return (
        len(set(lines)) < len(lines) == n_objects
        and not _is_class_name(lines[0].strip())
        and not all(re.search(r"[,;|\t]", line.strip()) for line in lines)
    )


def _is_class_name(name: object) -> bool:
    text = str(name).lower()
    return bool(FEATURE_CLASS_NAME.fullmatch(text) or _POPULATION_NAME.fullmatch(text))


def _read_column(
    path: Path, name: str, id_column: str | None, header: bool | None
) -> pd.Series | None:
    if reader := run_reader(path):
        runs = reader(path) if name == POPULATION else None
        return pd.Series(runs.populations, runs.ids) if runs and runs.populations else None
    if kind_of(path) in ARRAY_SUFFIXES:
        arrays = load_arrays(path)
        if name not in arrays or arrays[name].ndim != 1:
            return None
        return pd.Series(arrays[name], arrays.get(id_column or "id")).convert_dtypes()
    only = Selection(members=(escape(name),), ignore=(escape(name),))  # no column is checked
    table = read_members_table(path, only, id_column, header)
    return table.iloc[:, find_column(table, name)] if name in map(str, table.columns) else None


def _align(classes: pd.Series, index: pd.Index) -> pd.Series:
    if own_ids(classes.index) is not None and own_ids(index) is not None:
        classes = classes.set_axis(classes.index.astype(str)).reindex(index.astype(str))
    elif len(classes) != len(index):
        raise InputError(f"there are {len(classes)} classes for {len(index)} objects")
    if classes.isna().any():
        row = describe_row(int(classes.isna().to_numpy().argmax()), own_ids(index))
        raise InputError(f"there is no true class for {row}")
    warn_of_lookalikes(classes.unique(), "the list of classes")
    return classes.set_axis(index)
