"""Parquet: one file, or a folder that holds one table in parts."""

import re
import warnings
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import pandas as pd
import pyarrow as pa

from ..ensemble.layout import split_ids
from ..ensemble.memberships import rows_sum_to_one
from ..errors import FcesqpWarning, InputError
from .cells import has_long_integers, to_series
from .paths import PRIVATE, kind_of, natural_order, reading

_PART = re.compile(r"part([.-].*|_?\d+)\.parquet")
_PIECE = re.compile(r"(?<![a-z])(part|chunk|shard)(?![a-z])|\d-of-\d", re.IGNORECASE)
_NUMBER = re.compile(r"[0-9a-f-]{8,}|\d+")  # a hash or a counter


def is_part(path: Path) -> bool:
    """Whether a file is named as Dask, Spark and Arrow name the parts of a table."""
    return bool(_PART.fullmatch(path.name))


def find_parts(files: Iterable[Path]) -> tuple[list[Path], bool]:
    """The files that hold rows of one table, and whether that is certain.

    Whatever their names, parts have the same columns. So may members, but those list the same ids.
    Without ids, members have one length, and hold memberships or are named by more than a number.
    Numbered tables of labels could be either.
    """
    alike = _alike(files)
    if len(alike) < 2 or is_part(alike[0]):
        return list(filter(is_part, alike)), True
    tables = (split_ids(read_parquet(file), of_members=True) for file in alike)
    first, ids = next(tables)
    if ids is not None:
        return [] if any(i is None or ids.isin(i).any() for _, i in tables) else alike, True
    if all(_PIECE.search(file.name) for file in alike) or any(
        len(t) != len(first) for t, _ in tables
    ):
        return alike, True
    fuzzy = rows_sum_to_one(first.select_dtypes("number").to_numpy(float, na_value=0))
    numbered = len({_NUMBER.sub("", file.name) for file in alike}) == 1
    return alike if numbered and not fuzzy else [], False


def _alike(files: Iterable[Path]) -> list[Path]:
    """The files named as parts, or else those that share the commonest set of several columns."""
    files = [f for f in files if kind_of(f) == ".parquet" and not f.name.startswith(PRIVATE)]
    if named := list(filter(is_part, files)):
        return named
    columns = {file: _columns(file) for file in sorted(files, key=natural_order) if file.is_file()}
    usual = max(Counter(columns.values()).most_common(1), default=(frozenset(),))[0]
    return [f for f, c in columns.items() if len(c & usual) > 1 and (c <= usual or usual <= c)]


def _columns(file: Path) -> frozenset[str]:
    from pyarrow.parquet import read_schema

    with reading(file):
        return frozenset(read_schema(file).names)


def read_parquet(path: Path) -> pd.DataFrame:
    """The table, with part 2 before part 10."""
    from pyarrow.dataset import dataset

    path = path.resolve(strict=True)
    files = [path]
    if path.is_dir():
        named = kind_of(path) == ".parquet"  # then the parts may have any names, at any depth
        found = dataset(path, format="parquet").files if named else _alike(path.iterdir())
        files = sorted(map(Path, found), key=natural_order)
    top = path if path.is_dir() else path.parent
    layout = {"format": "parquet", "partitioning": "hive", "partition_base_dir": str(top)}
    parts = dataset(list(map(str, files)), **layout)
    schemas = [part.physical_schema for part in parts.get_fragments()]
    names = dict.fromkeys(name for schema in schemas for name in schema.names)
    if partial := [name for name in names if any(name not in s.names for s in schemas)]:
        message = f"only some parts of {path} have {', '.join(partial)}, missing in the other rows"
        warnings.warn(message, FcesqpWarning, stacklevel=2)
    try:
        whole = pa.unify_schemas([parts.schema, *schemas], promote_options="permissive")
    except pa.ArrowTypeError as error:
        raise InputError(f"its parts disagree on a column's type: {error}") from None
    table = dataset(parts.files, schema=whole, **layout).to_table()
    frame = table.to_pandas()
    for name, column in zip(table.column_names, table.columns, strict=True):
        if name in frame and has_long_integers(column):
            frame[name] = to_series(column).array
    return frame
