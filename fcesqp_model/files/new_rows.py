"""What members that are already known say of new objects, from files."""

from collections.abc import Iterable, Sequence
from functools import partial
from glob import escape
from pathlib import Path

import pandas as pd

from ..ensemble import Ensemble, Member, encode_rows
from ..ensemble.encode import known_columns, split_known
from ..ensemble.ids import own_ids
from ..ensemble.labels import canonical
from ..ensemble.layout import Piece, flat_names, split_columns, split_table
from ..errors import InputError
from .ensembles import read_file
from .folders import list_files, member_names
from .paths import ARRAY_SUFFIXES, PathName, kind_of, reading
from .runs import run_reader
from .selection import AS_TEXT, Selection
from .table import read_table


def read_new_rows(
    paths: PathName | Iterable[PathName],
    like: Sequence[Member],
    *,
    id_column: str | None = None,
    header: bool | None = None,
) -> Ensemble:
    """New objects as an ensemble with the members of ``like``; see `encode_rows`.

    A row or two cannot show which columns hold ids or labels, so the members' names decide.
    """
    files = list(list_files(paths, Selection())[0])
    pieces, alone = [], len(files) == 1
    for path, stem in zip(files, member_names(files), strict=True):
        with reading(path):
            if run_reader(path) or kind_of(path) in ARRAY_SUFFIXES:
                pieces += read_file(path, stem, [], Selection(), id_column, header, alone)[0]
            else:
                own = like if alone else [member for member in like if member.name == stem]
                pieces += _from_table(path, stem, like, own, id_column, header)
    return encode_rows(pieces, like)


def _from_table(
    path: Path,
    stem: str,
    like: Sequence[Member],
    own: Sequence[Member],
    id_column: str | None,
    header: bool | None,
) -> list[Piece]:
    """The columns that are named as members or, if none is, the members that the file must hold."""
    read = partial(read_table, path, id_column=id_column, of_members=True)
    try:
        names = flat_names(read(selection=AS_TEXT, header=header is not False))
    except InputError:  # a single row, which is no header
        names = []
    if known := known_columns(names, like):
        # A row or two cannot show that a label such as "1,1" is no decimal.
        text = [name for name, member in known.items() if "," in "".join(map(str, member.clusters))]
        selection = Selection(tuple(known), tuple(map(escape, text)))
        table = read(selection=selection, header=True)
        return split_known(table, own_ids(table.index), like)
    first = Selection((*names[:2], "0", "1"))
    table = read(selection=first, header=header)  # a column holds ids only if it is one too many
    if table.shape[1] != sum(1 if member.is_crisp else member.n_clusters for member in own):
        table = read(header=header)
    return _by_position(table, stem, own)


def _by_position(table: pd.DataFrame, stem: str, own: Sequence[Member]) -> list[Piece]:
    ids = own_ids(table.index)
    if len(own) == 1 and not own[0].is_crisp:
        return [Piece(own[0].name, table.to_numpy(), ids, tuple(map(canonical, flat_names(table))))]
    if len(own) == table.shape[1] == 1:
        return [split_columns(table, ids)[0]._replace(name=own[0].name)]
    return split_columns(table, ids) if own else split_table(stem, table, False)
