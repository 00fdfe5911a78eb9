"""Splitting lists, dicts and tables into one piece of unchecked data per member."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from os import PathLike
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import is_integer_dtype

from ..errors import InputError
from .columns import drop_non_members, id_columns, warn_of_doubtful_ids
from .ids import own_ids
from .labels import FEATURES_HINT, canonical
from .measurements import refuse_metadata
from .member import Member
from .memberships import rows_fall_short, rows_sum_to_one

_SAMPLE = 1000


class Piece(NamedTuple):
    """One member as the user gave it: 1-D labels, a 2-D matrix or a finished `Member`."""

    name: str
    values: Any
    ids: pd.Index | None = None
    clusters: tuple[Hashable, ...] | None = None


def split_members(ensemble: Any) -> list[Piece]:
    """The members of a list, dict or DataFrame, each with a name of its own."""
    if isinstance(ensemble, pd.DataFrame):
        pieces = split_table("member_0", _indexed(ensemble), is_ensemble=True)
    else:
        items = _named_items(ensemble)
        pieces = [piece for name, data in items for piece in _split_item(name, data)]
        pieces = _match_counters(pieces, items)
    if not pieces:
        raise InputError("the ensemble has no members")
    names = _distinct([piece.name for piece in pieces])
    return [piece._replace(name=name) for piece, name in zip(pieces, names, strict=True)]


def flat_names(frame: pd.DataFrame) -> list[str]:
    """Column names as text; the two levels (member, cluster) become ``member:cluster``."""
    if isinstance(frame.columns, pd.MultiIndex):
        return [":".join(str(part) for part in name if part != "") for name in frame.columns]
    return [str(name).strip() for name in frame.columns]


def split_columns(
    frame: pd.DataFrame, ids: pd.Index | None, crisp: Collection[str] = ()
) -> list[Piece]:
    """A crisp member for each plain column, and a fuzzy one for each ``member:cluster`` group.

    The ``crisp`` columns are plain whatever their names.
    """
    names = flat_names(frame)
    groups: dict[str | int, list[int]] = {}
    for j, name in enumerate(names):
        groups.setdefault((name not in crisp and owner_of(name)) or j, []).append(j)
    pieces = []
    for group, columns in groups.items():
        if len(columns) == 1:
            pieces.append(Piece(names[columns[0]], _labels(frame.iloc[:, columns[0]]), ids))
            continue
        clusters = tuple(canonical(names[j].rpartition(":")[2]) for j in columns)
        if len(set(clusters)) < len(clusters):
            raise InputError(f"member {group!r} has two columns for the same cluster")
        pieces.append(Piece(str(group), frame.iloc[:, columns].to_numpy(), ids, clusters))
    return pieces


def owner_of(column: str) -> str:
    """The member in a name ``member:cluster``; empty for a plain name."""
    return column.rpartition(":")[0].strip()


def split_ids(
    frame: pd.DataFrame, of_members: bool = False
) -> tuple[pd.DataFrame, pd.Index | None]:
    """The table without its id columns, and its ids; see `id_columns`."""
    return _without(frame, id_columns(frame, of_members))


def _without(frame: pd.DataFrame, found: list[int]) -> tuple[pd.DataFrame, pd.Index | None]:
    if not found:
        return frame, own_ids(frame.index)
    rest = frame.iloc[:, [j for j in range(frame.shape[1]) if j not in found]]
    ids = pd.Index(frame.iloc[:, found[-1]])
    if list(frame.columns) == list(range(frame.shape[1])):  # no header: count again from 0
        return rest.set_axis(pd.RangeIndex(rest.shape[1]), axis=1), ids.rename("id")
    return rest, ids


def _indexed(frame: pd.DataFrame) -> pd.DataFrame:
    """A user's table with its ids in the index, as a file's are."""
    found = id_columns(frame, of_members=True)
    warn_of_doubtful_ids(frame, found)
    rest, ids = _without(frame, found)
    return rest.set_axis(ids) if found else frame


def _named_items(ensemble: Any) -> list[tuple[str, Any]]:
    if isinstance(ensemble, Mapping):
        return [(str(name), data) for name, data in ensemble.items()]
    if isinstance(ensemble, str | PathLike):
        raise InputError(f"the ensemble is a path: read it with read_ensemble({str(ensemble)!r})")
    if getattr(ensemble, "ndim", None) == 2:
        raise InputError(
            "a 2-D array could lie either way round: use Ensemble.from_labels(array) for objects "
            f"in rows, list(array) for members in rows, or [array] for memberships; {FEATURES_HINT}"
        )
    if not isinstance(ensemble, Iterable):
        raise InputError(
            f"an ensemble is a list, dict or DataFrame of members, not {type(ensemble).__name__}"
        )
    items = []
    for b, data in enumerate(ensemble):
        name = data.name if isinstance(data, Member | Piece | pd.Series) else None
        items.append((f"member_{b}" if name is None else str(name), data))
    return items


def _split_item(name: str, data: Any) -> list[Piece]:
    if isinstance(data, Piece):
        return [data]
    if isinstance(data, Member):
        return [Piece(name, data)]
    if isinstance(data, Mapping):
        data = pd.Series(data)
    if isinstance(data, pd.DataFrame):
        return split_table(name, _indexed(data), is_ensemble=False)
    if isinstance(data, pd.Series):
        return [Piece(name, _labels(data), own_ids(data.index))]
    values = _as_array(name, data)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim not in (1, 2):
        given = f"an array of shape {values.shape}" if values.ndim else type(data).__name__
        raise InputError(
            f"member {name!r} must be a vector of labels or a matrix of memberships, not {given}; "
            "an ensemble is a list of such members, even of one"
        )
    return [Piece(name, values)]


def _as_array(name: str, data: Any) -> np.ndarray:
    if isinstance(data, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(data), np.array(None), data.data)
    if hasattr(data, "toarray"):  # SciPy's sparse matrices
        return data.toarray()
    try:
        return np.asarray(data)
    except ValueError:
        row = next((i for i, row in enumerate(data) if np.size(row) != np.size(data[0])), 0)
        raise InputError(f"member {name!r} has rows of unequal length, from row {row} on") from None


def _labels(column: pd.Series) -> Any:
    """The column's values, without expanding text or categories into Python objects."""
    return column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array


def split_table(
    name: str, frame: pd.DataFrame, is_ensemble: bool, picked: Collection[str] = ()
) -> list[Piece]:
    """The members in a table, which is the whole ensemble or an item called ``name``.

    ``picked`` holds the names and patterns by which the user chose its columns, if any.
    """
    frame, ids = split_ids(frame)
    frame = drop_non_members(frame, None if is_ensemble else name, picked)
    names = flat_names(frame)
    own = [j for j, column in enumerate(names) if column.startswith("membership_")]
    if len(own) > 1 and names == ["label", *(names[j] for j in own)]:  # a saved consensus
        return [Piece(name, frame.iloc[:, own].to_numpy(), ids)]
    if not any(":" in column for column in names) and _holds_memberships(frame, is_ensemble):
        return [Piece(name, frame.to_numpy(), ids, tuple(map(canonical, names)))]
    pieces = split_columns(frame, ids, _labels_with_colons(frame))
    if len(pieces) == 1 and not is_ensemble:
        return [pieces[0]._replace(name=name)]
    if isinstance(frame.columns, pd.RangeIndex):
        stem = "member" if is_ensemble else name
        return [piece._replace(name=f"{stem}_{piece.name}") for piece in pieces]
    refuse_metadata({piece.name: piece.values for piece in pieces}, bool(picked))
    return pieces


def _labels_with_colons(frame: pd.DataFrame) -> list[str]:
    """The columns such as ``res:0.5`` that are named like memberships, but cannot hold them."""
    names, crisp = np.array(flat_names(frame), object), []
    owners = np.array(list(map(owner_of, names)), object)
    sample = frame.iloc[:: max(1, len(frame) // _SAMPLE)]
    for owner in set(owners) - {""}:
        cells = sample.loc[:, owners == owner].dropna()
        if cells.empty or (cells.select_dtypes("floating") % 1).any(axis=None):
            continue
        values = cells.astype(object).apply(pd.to_numeric, errors="coerce").to_numpy(np.float64)
        has_words = np.isnan(values).all(axis=0).any()
        # Percents and counts of votes are whole numbers too, but their rows have one sum.
        sums = values.sum(axis=1)
        is_even = np.isclose(sums, np.median(sums), rtol=0.1).mean() >= 0.8
        if has_words or (values.max() > 1 and not is_even):
            crisp += list(names[owners == owner])
    return crisp


def _holds_memberships(frame: pd.DataFrame, is_ensemble: bool) -> bool:
    """Whether a table with plain column names is one fuzzy member, and not several crisp ones."""
    sample = frame.iloc[:: max(1, len(frame) // _SAMPLE)].select_dtypes(["number", "bool"])
    values = sample.to_numpy(np.float64, na_value=np.nan)
    fractions = bool((np.modf(values)[0] > 0).any())
    if frame.shape[1] < 2 or (sample.shape[1] < frame.shape[1] and is_ensemble):
        return False
    if is_ensemble:
        sums = rows_sum_to_one(values) or rows_sum_to_one(values.T) or rows_fall_short(values)
        return fractions and sums
    whole = ~(np.modf(values)[0] > 0).any(axis=0) & (values > 1).any(axis=0)
    if fractions and whole.any() and not rows_sum_to_one(values):  # labels beside measurements
        return False
    return fractions or (sample.shape[1] == frame.shape[1] and rows_sum_to_one(values))


def _match_counters(pieces: list[Piece], items: Sequence[tuple[str, Any]]) -> list[Piece]:
    """Let pandas' default index count as ids beside a shuffled or sampled one, as pandas does."""
    unnamed = [piece.ids for piece in pieces if piece.ids is not None and piece.ids.name is None]
    if not any(map(is_integer_dtype, unnamed)):
        return pieces
    indexed = {name for name, data in items if isinstance(data, pd.Series | pd.DataFrame | Piece)}
    return [
        piece._replace(ids=pd.RangeIndex(len(piece.values)))
        if piece.ids is None and piece.name in indexed
        else piece
        for piece in pieces
    ]


def _distinct(names: Sequence[str]) -> list[str]:
    counts = Counter(names)
    return [name if counts[name] == 1 else f"{name}_{b}" for b, name in enumerate(names)]
