"""Parquet: one file, or a folder that holds one table in parts."""

import re
from pathlib import Path

import pandas as pd

from .cells import has_long_integers, to_series
from .paths import kind_of, natural_order

_PART = re.compile(r"part([.-].*|_?\d+)\.parquet")


def is_part(path: Path) -> bool:
    """Whether a file is named as Dask, Spark and Arrow name the parts of a table."""
    return bool(_PART.fullmatch(path.name))


def read_parquet(path: Path) -> pd.DataFrame:
    """The table, with part 2 before part 10."""
    from pyarrow.dataset import dataset

    path = path.resolve(strict=True)
    files = [path]
    if path.is_dir():
        named = kind_of(path) == ".parquet"  # then the parts may have any names, at any depth
        found = dataset(path, format="parquet").files if named else filter(is_part, path.iterdir())
        files = sorted(map(Path, found), key=natural_order)
    table = dataset(
        list(map(str, files)),
        format="parquet",
        partitioning="hive",
        partition_base_dir=str(path if path.is_dir() else path.parent),
    ).to_table()
    frame = table.to_pandas()
    for name, column in zip(table.column_names, table.columns, strict=True):
        if name in frame and has_long_integers(column):
            frame[name] = to_series(column).array
    return frame
