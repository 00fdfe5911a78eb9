"""An ensemble, from files and folders."""

import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import pandas as pd

from ..ensemble import Ensemble
from ..ensemble.labels import Noise
from ..ensemble.layout import Piece, flat_names, split_table
from ..errors import FcesqpWarning, InputError
from .archive import FORMAT
from .arrays import load_arrays, matlab_members, numpy_members
from .folders import list_files, member_names
from .paths import ARRAY_SUFFIXES, PathName, kind_of, reading
from .runs import POPULATION, Runs, run_reader
from .selection import Names, Patterns, Selection, column_names
from .table import read_table

# A file's chosen members, and the names of all that could have been chosen.
Found = tuple[list[Piece], list[Names]]


def read_ensemble(
    paths: PathName | Iterable[PathName],
    *,
    members: Patterns = None,
    ignore: Patterns = (),
    id_column: str | None = None,
    header: bool | None = None,
    noise: Noise = -1,
    weights: Any = None,
    algorithms: Sequence[str] | Mapping[str, str] | None = None,
) -> Ensemble:
    """Read an ensemble from one wide file, a file for each member, or a folder of such files.

    Args:
        paths: Tables (CSV, TSV, xlsx, Parquet), NumPy or MATLAB files, runs of ADMIXTURE,
            fastStructure, STRUCTURE or CLUMPP, or folders. Files are joined on their ids when
            they have them.
        members: The columns, variables or files to use, as a name or a shell pattern, or a list
            of those. By default, all.
        ignore: Those not to use, in the same form.
        id_column: The column of ids, where it is not found unaided.
        header: Whether the first row names the columns; by default the cells decide.
        noise, weights, algorithms: As for `Ensemble`.
    """
    selection = Selection.of(members, ignore)
    files, seen, notes = list_files(paths, selection)
    for note in notes:
        warnings.warn(note, FcesqpWarning, stacklevel=2)
    pieces, alone = [], len(files) == 1
    for (path, names), stem in zip(files.items(), member_names(list(files)), strict=True):
        with reading(path):
            chosen, entries = read_file(path, stem, names, selection, id_column, header, alone)
        pieces += chosen
        seen += [*entries, names]
    selection.check_used(seen)
    if not pieces and (selection.members or selection.ignore):
        raise InputError("every member is ignored")
    with reading(next(iter(files))) if alone else nullcontext():
        return Ensemble(pieces, noise=noise, weights=weights, algorithms=algorithms)


def read_file(
    path: Path,
    stem: str,
    file: Names,
    selection: Selection,
    id_column: str | None,
    header: bool | None,
    alone: bool,
) -> Found:
    """One file's members. It answers to the names ``file``, and is ``alone`` if it is the input."""
    if reader := run_reader(path, header):
        return _from_runs(reader(path), stem, file, selection)
    if kind_of(path) in ARRAY_SUFFIXES:
        return _from_arrays(path, stem, file, selection, id_column, alone)
    table = read_table(
        path, id_column=id_column, header=header, selection=selection, of_members=True
    )
    return _from_table(table, stem, file, selection, alone)


def _from_runs(runs: Runs, stem: str, file: Names, selection: Selection) -> Found:
    several = len(runs.matrices) > 1
    pieces = [
        Piece(f"{stem}_{b}" if several else stem, matrix, runs.ids)
        for b, matrix in enumerate(runs.matrices)
    ]
    entries: list[Names] = [[piece.name] for piece in pieces]
    chosen = [pieces[b] for b in selection.choose(entries, file)]
    return chosen, entries + [[POPULATION]] * bool(runs.populations)


def _from_table(
    table: pd.DataFrame, stem: str, file: Names, selection: Selection, alone: bool
) -> Found:
    entries = [column_names(name) for name in flat_names(table)]
    numbered = isinstance(table.columns, pd.RangeIndex)
    if numbered:
        entries = [[f"{'member' if alone else stem}_{j}", str(j)] for j in table.columns]
    kept = selection.choose(entries, file)
    if not kept:
        return [], entries
    if len(kept) < len(entries):
        table = table.iloc[:, kept]
        table = table.set_axis([entries[j][0] for j in kept], axis=1) if numbered else table
    picked = selection.members if any(map(selection.picks, entries)) else ()
    pieces = split_table("member_0" if alone else stem, table, alone, picked)
    if alone and numbered:
        _warn_if_turned(stem, pieces)
    return pieces, entries


def _from_arrays(
    path: Path, stem: str, file: Names, selection: Selection, id_column: str | None, alone: bool
) -> Found:
    arrays = load_arrays(path)
    if "header" in arrays and FORMAT.encode() in arrays["header"].tobytes():
        raise InputError(
            "it is a saved consensus, not an ensemble: apply it to new objects with "
            "`fcesqp predict`, or open it with load()"
        )
    ids = arrays.pop(id_column or "id", None) if len(arrays) > 1 else None
    index = None if ids is None else pd.Index(ids, name="id")
    matlab = kind_of(path) == ".mat"
    if matlab:
        members = matlab_members(arrays, selection.members)
    else:
        members = numpy_members(arrays, stem, selection.members)
    tables = {name: pd.DataFrame(array, index, copy=False) for name, array in members.items()}
    if not matlab and len(arrays) == len(tables) == 1:
        return _from_table(tables[stem], stem, file, selection, alone)
    others = [name for name in arrays if name not in members] if len(arrays) > 1 else []
    unasked = [name for name in others if not selection.ignores([name])]
    if unasked and not selection.members:
        warnings.warn(
            f"in {path}, these are not read as members: {', '.join(unasked)}; "
            "--members can name those that are",
            FcesqpWarning,
            stacklevel=4,
        )
    found = [(p, name) for name, table in tables.items() for p in split_table(name, table, False)]
    entries: list[Names] = [
        [piece.name, name, re.sub(r"(_\d+)+$", "", name)] for piece, name in found
    ]
    pieces = [found[b][0] for b in selection.choose(entries, file)]
    if matlab and len(arrays) == 1:
        _warn_if_turned(stem, pieces)
    return pieces, entries + [[name] for name in others]


def _warn_if_turned(stem: str, pieces: Sequence[Piece]) -> None:
    if pieces and len(pieces) > len(pieces[0].values):
        warnings.warn(
            f"{stem} is read as {len(pieces[0].values)} objects and {len(pieces)} members; "
            "if its rows are the members, transpose it",
            FcesqpWarning,
            stacklevel=5,
        )
