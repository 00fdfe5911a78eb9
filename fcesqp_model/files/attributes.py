"""Numbers about the objects, such as workloads, from the columns of a table."""

from collections.abc import Sequence
from glob import escape
from pathlib import Path

import pandas as pd

from ..ensemble.ids import counts_rows, own_ids
from ..errors import InputError
from .paths import reading
from .selection import Selection
from .table import find_column, read_table


def read_attributes(
    path: str, names: Sequence[str], index: pd.Index, id_column: str | None = None
) -> dict[str, pd.Series]:
    """The named columns for the objects in ``index``: by id if both have ids, or else by row."""
    only = Selection(members=tuple(map(escape, names)))
    with reading(Path(path)):
        table = read_table(Path(path), header=True, selection=only, keep_blank_rows=True)
        columns = {name: table.iloc[:, find_column(table, name)] for name in names}
        ids, key = own_ids(table.index), id_column or index.name
        if key in table.columns and key not in names:
            ids = pd.Index(table[key])
        elif ids is None and own_ids(index) is not None:
            ids = _listed_ids(table.drop(columns=[c.name for c in columns.values()]), index)
        if ids is None or own_ids(index) is None:
            if len(table) != len(index):
                raise InputError(f"it has {len(table):,} rows for {len(index):,} objects")
            return {name: column.set_axis(index) for name, column in columns.items()}
        if not (ids := ids.astype(str)).is_unique:
            raise InputError(f"it lists the id {ids[ids.duplicated()][0]} twice")
        return {
            name: column.set_axis(ids).reindex(index.astype(str)).set_axis(index)
            for name, column in columns.items()
        }


def _listed_ids(table: pd.DataFrame, index: pd.Index) -> pd.Index | None:
    """The column that holds most of the ids in ``index``, whatever its heading."""
    wanted = index.astype(str)
    columns = [pd.Index(column.convert_dtypes()).astype(str) for _, column in table.items()]
    found = [ids for ids in columns if wanted.isin(ids).mean() > 0.5]
    # Where the ids are 1, 2, 3, ..., a column of ranks would look just the same.
    is_plain = counts_rows(index.sort_values())
    readings = [*found, wanted] if is_plain else found
    if any(not ids.equals(readings[0]) for ids in readings):
        raise InputError(
            f"column {found[0].name!r} may or may not hold the ids: "
            f"give the column of ids the heading {index.name or 'id'!r}"
        )
    return found[0] if found else None
