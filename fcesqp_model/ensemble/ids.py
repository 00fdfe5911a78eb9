"""Objects' ids: checking them, and joining members on them."""

import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd
from pandas.api.types import is_integer_dtype, is_numeric_dtype

from ..errors import FcesqpWarning, InputError
from .member import Member


def own_ids(index: pd.Index) -> pd.Index | None:
    """``index``, or None if it is only pandas' default row counter."""
    counts = isinstance(index, pd.RangeIndex) and (index.start, index.step) == (0, 1)
    return None if counts and index.name is None else index


def counts_rows(ids: pd.Index | pd.Series) -> bool:
    """Whether ids only number the rows, from 0 or from 1."""
    rows = np.arange(len(ids))
    return is_integer_dtype(ids) and any((ids == rows + start).all() for start in (0, 1))


def check_ids(ids: pd.Index, owner: str) -> None:
    """Refuse missing and duplicate ids."""
    if not isinstance(ids, pd.MultiIndex) and ids.hasnans:
        raise InputError(f"{owner} has no id for {describe_row(int(ids.isna().argmax()), None)}")
    if not ids.is_unique:
        duplicate = ids[ids.duplicated()].tolist()[0]
        raise InputError(f"{owner} has the duplicate id {duplicate!r}: give each object one row")


def describe_row(row: int, ids: pd.Index | None) -> str:
    """How a message points to an object."""
    if ids is None:
        return f"row {row} (counting from 0)"
    return f"row {ids[row : row + 1].tolist()[0]!r}"


def join(
    members: Sequence[Member], ids: Sequence[pd.Index | None]
) -> tuple[list[Member], pd.Index | None]:
    """The members on one list of objects, and its ids: every id that any member has.

    Members without ids are matched by position, which needs the others to agree on an order.
    """
    named = [(m, index) for m, index in zip(members, ids, strict=True) if index is not None]
    if all(index is named[0][1] or index.equals(named[0][1]) for _, index in named):
        for member in members:
            if member.n_objects != members[0].n_objects:
                raise InputError(
                    f"members differ in length: {members[0].name!r} has {members[0].n_objects} "
                    f"rows and {member.name!r} has {member.n_objects}; give them ids, or mark "
                    "the objects that a member left out as missing"
                )
        return list(members), named[0][1] if named else None
    for member, index in zip(members, ids, strict=True):
        if index is None:
            raise InputError(
                f"member {member.name!r} has no ids, so it cannot be matched with the others, "
                "whose ids differ in order or number"
            )
    # Members of one table share an index object, which is then looked up once.
    owners = {id(index): member.name for member, index in reversed(named)}
    indexes = {id(index): index for _, index in named}
    for key, index in indexes.items():
        check_ids(index, f"member {owners[key]!r}")
    if len({is_numeric_dtype(index) for index in indexes.values()}) > 1:
        indexes = {key: index.astype(str) for key, index in indexes.items()}
    _check_counters(list(indexes.values()))
    first, *others = indexes.values()
    codes, union = first.append(others).factorize()
    if len(union) > len(first) and is_integer_dtype(union):
        codes, union = union.argsort().argsort()[codes], union.sort_values()
    ends = np.cumsum([len(index) for index in indexes.values()])
    rows = dict(zip(indexes, np.split(codes, ends[:-1]), strict=True))
    listings = np.bincount(codes)
    for key, index in indexes.items():
        if listings[rows[key]].max(initial=0) < 2:
            raise InputError(
                f"member {owners[key]!r} shares no id with the other members: its ids look like "
                f"{index[:2].tolist()}"
            )
    spread = [_spread(member, rows[id(index)], len(union)) for member, index in named]
    return spread, union.set_names(first.names)


def _check_counters(indexes: Sequence[pd.Index]) -> None:
    """Ids that only count rows may not say which object a row is."""
    counters = [
        (index[0], len(index))
        for index in indexes
        if is_integer_dtype(index) and len(index) and (np.diff(index) == 1).all()
    ]
    if any((0, n) in counters and (1, n) in counters for _, n in counters):
        raise InputError(
            "some members number their rows from 0 and others from 1: give them the same ids"
        )
    if len(counters) == len(indexes) and {first for first, _ in counters} in ({0}, {1}):
        warnings.warn(
            "the members differ in length and their ids only count rows, so the shorter ones are "
            "taken to lack the last objects",
            FcesqpWarning,
            stacklevel=2,
        )


def _spread(member: Member, rows: np.ndarray, n_objects: int) -> Member:
    shape = (n_objects, *member.values.shape[1:])
    values = np.full(shape, -1 if member.is_crisp else 0, member.values.dtype)
    values[rows] = member.values
    return Member(member.name, values, member.clusters)
