"""A class or a population for each object, from a list, a table or a column of the input."""

import re
import warnings
from collections.abc import Iterable
from functools import partial
from glob import escape
from pathlib import Path

import pandas as pd
import pyarrow as pa

from ..ensemble.columns import FEATURE_CLASS_NAME
from ..ensemble.ids import counts_rows, describe_row, own_ids
from ..ensemble.labels import warn_of_lookalikes
from ..errors import FcesqpWarning, InputError
from .arrays import load_arrays
from .cells import to_values, trim
from .folders import list_files
from .paths import ARRAY_SUFFIXES, BINARY_SUFFIXES, PathName, kind_of, read_bytes, reading
from .runs import POPULATION, run_reader
from .selection import AS_TEXT, Selection
from .table import find_column, read_table

_CLASS_NAMES = [  # the likeliest first
    re.compile(name, re.IGNORECASE) for name in ("class", "pop(ulation)?s?", "strata", "cluster")
]
_THREE_COLUMNS = (".clst", ".clust", ".cluster", ".within", ".ind")
_CODE = re.compile(r"[A-Z]{2,4}")


def read_classes(
    source: str,
    index: pd.Index,
    paths: Iterable[PathName] = (),
    *,
    id_column: str | None = None,
    header: bool | None = None,
    gaps: bool = False,
) -> pd.Series:
    """The class of each object in ``index``, from a file or from a column of ``paths``.

    The column may also be a variable of a MATLAB or NumPy file, or STRUCTURE's ``Pop``.
    With ``gaps``, as for groups, an object that has no class gets a missing value.
    """
    if Path(source).is_file():
        with reading(Path(source)):
            return _align(_read_file(Path(source), index, header), index, gaps)
    paths = list(paths)
    for path in list_files(paths, Selection())[0] if paths else ():
        with reading(path):
            column = _read_column(path, source, id_column, header)
            if column is not None:
                return _align(column, index, gaps)
    raise InputError(f"{source!r} is neither a file nor a column of the input")


def _read_file(path: Path, index: pd.Index, header: bool | None) -> pd.Series:
    if kind_of(path) not in BINARY_SUFFIXES:
        lines = read_bytes(path).decode("utf-8-sig").strip().splitlines()
        if not lines:
            raise InputError("the file is empty")
        if kind_of(path) == ".fam":
            return _read_families(lines, index)
        if not header and _is_list(lines, len(index)):
            return _read_list(lines, path.name)
    return _class_column(_read_by_id(path, index, header), kind_of(path))


def _read_by_id(path: Path, index: pd.Index, header: bool | None) -> pd.DataFrame:
    """A table whose ids are in the column that has the objects' ids, if one does."""
    read = partial(read_table, path, of_members=True, quiet=True)
    cells = read(header=False, selection=AS_TEXT)
    key = _matching_column(cells, index)
    if key is not None:
        header = False if cells.iloc[0, key] in set(index.astype(str)) else header
        names = read(header=header, selection=AS_TEXT).columns
        return read(header=header, id_column=str(names[key]))
    table = read(header=header)
    # A header looks much like a row of names, but the number of objects tells them apart.
    if header is None and abs(len(table) - len(index)) == 1:
        named = not isinstance(table.columns, pd.RangeIndex)
        if named == (len(table) < len(index)) and not any(map(_is_class_name, table.columns)):
            return read(header=not named)
    return table


def _class_column(table: pd.DataFrame, kind: str) -> pd.Series:
    """The only column, or the one that its name or the format marks as the class."""
    unnamed = isinstance(table.columns, pd.RangeIndex)
    if unnamed and table.shape[1] == 2:
        # PLINK lists family, individual and cluster, and EIGENSTRAT individual, sex and population.
        first = table.iloc[:, 0].astype(str)
        idle = first.nunique() == 1 or (first == table.index.astype(str)).all()
        if idle or kind in _THREE_COLUMNS:
            return table.iloc[:, 1]
    if table.shape[1] > 1:
        table = table.drop(columns=["FID", "#FID"], errors="ignore")
    if table.shape[1] == 1:
        return table.iloc[:, 0]
    found = [name for p in _CLASS_NAMES for name in table.columns if p.fullmatch(str(name))]
    if not found:
        raise InputError(
            f"there is no column 'class' or 'pop' among {', '.join(map(str, table.columns[:8]))}: "
            "give one of them that name, or keep only it and the ids"
        )
    return table.iloc[:, find_column(table, found[0])]


def _matching_column(cells: pd.DataFrame, index: pd.Index) -> int | None:
    """The column of distinct values that has most of the objects' ids; on a tie, the last."""
    if own_ids(index) is None or own_ids(cells.index) is not None or cells.shape[1] < 2:
        return None
    ids, columns = index.astype(str), [column.dropna().astype(str) for _, column in cells.items()]
    hits, j = max((c.is_unique * c.isin(ids).sum(), j) for j, c in enumerate(columns))
    return j if hits else None


def _read_families(lines: list[str], index: pd.Index) -> pd.Series:
    """The first column of PLINK's ``.fam``, which usually holds the population, by the second."""
    rows = [line.split()[:2] for line in lines if line.strip()]
    families = pd.Series([row[0] for row in rows], [row[-1] for row in rows])
    if own_ids(index) is None:
        return families.reset_index(drop=True)
    if counts_rows(index) and not index.astype(str).isin(families.index).all():
        return families.reset_index(drop=True)  # CLUMPP numbers the individuals in their order
    if not families.index.is_unique:
        twice = families.index[families.index.duplicated()][0]
        raise InputError(
            f"the individual id {twice!r} repeats, so the rows cannot be matched with the objects' "
            "ids: give a list of populations in the objects' order"
        )
    return families


def _read_list(lines: list[str], name: str) -> pd.Series:
    """A class on each line. Among codes such as EU and AF, NA is one too."""
    cells = trim(pa.chunked_array([lines]))
    classes = to_values(cells, name, decimal_comma=False)
    names = classes.dropna().unique()
    if 2 * sum(bool(_CODE.fullmatch(str(name))) for name in names) > len(names):
        return classes.mask(cells.to_pandas() == "NA", "NA")
    return classes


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
    return any(pattern.fullmatch(text) for pattern in (FEATURE_CLASS_NAME, *_CLASS_NAMES))


def _read_column(
    path: Path, name: str, id_column: str | None, header: bool | None
) -> pd.Series | None:
    if reader := run_reader(path, header):
        runs = reader(path) if name == POPULATION else None
        return pd.Series(runs.populations, runs.ids) if runs and runs.populations else None
    if kind_of(path) in ARRAY_SUFFIXES:
        arrays = load_arrays(path)
        if name not in arrays or arrays[name].ndim != 1:
            return None
        return pd.Series(arrays[name], arrays.get(id_column or "id")).convert_dtypes()
    only = Selection(members=(escape(name),), ignore=(escape(name),))  # no column is checked
    table = read_table(path, id_column=id_column, header=header, selection=only, of_members=True)
    return table.iloc[:, find_column(table, name)] if name in map(str, table.columns) else None


def _align(classes: pd.Series, index: pd.Index, gaps: bool) -> pd.Series:
    if own_ids(classes.index) is not None and own_ids(index) is not None:
        theirs, ours = classes.index.astype(str), index.astype(str)
        absent = ours[~ours.isin(theirs)]
        if len(absent) == len(ours):
            raise InputError(
                f"none of its ids, such as {theirs[0]!r}, is an object's id, such as {ours[0]!r}: "
                "spell them alike, or give a list without ids in the objects' order"
            )
        if gaps and len(absent):
            message = f"the groups list {len(ours) - len(absent):,} of the {len(ours):,} objects"
            warnings.warn(f"{message}, so {absent[0]!r} has no group", FcesqpWarning, stacklevel=2)
        classes = classes.set_axis(theirs).reindex(ours)
    elif len(classes) != len(index):
        raise InputError(
            f"there are {len(classes)} {'groups' if gaps else 'classes'} for {len(index)} objects"
        )
    if classes.isna().any():
        if not gaps:
            row = describe_row(int(classes.isna().to_numpy().argmax()), own_ids(index))
            raise InputError(f"there is no true class for {row}")
        classes = classes.convert_dtypes()  # group 1 stays 1 beside a gap, and not 1.0
    warn_of_lookalikes(classes.dropna().unique(), "the list of classes")
    return classes.set_axis(index)
