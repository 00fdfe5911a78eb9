"""New objects, in the terms of members that were already read."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from .ensemble import Ensemble
from .ids import join, own_ids
from .labels import canonical, encode_labels
from .layout import Piece, flat_names, split_columns, split_ids, split_members
from .member import Member
from .memberships import check_memberships


def encode_rows(new_rows: Any, like: Sequence[Member]) -> Ensemble:
    """New objects as an ensemble with the members, order and clusters of ``like``.

    ``new_rows`` takes any form of an ensemble, or one object: a label or a row of memberships for
    each member. Members are matched by name, or by position if no name matches. A label that a
    member never used, its noise label included, means "not placed".
    """
    pieces = _in_order(_split(new_rows, like), like)
    members = [_encode(piece, member) for piece, member in zip(pieces, like, strict=True)]
    members, ids = join(members, [piece.ids for piece in pieces])
    return Ensemble(members, index=ids)


def _split(new_rows: Any, like: Sequence[Member]) -> list[Piece]:
    if isinstance(new_rows, Ensemble):
        return [Piece(m.name, m, new_rows.index, m.clusters) for m in new_rows.members]
    if isinstance(new_rows, pd.Series):
        new_rows = new_rows.to_frame().T
    if isinstance(new_rows, pd.DataFrame):
        return _split_frame(new_rows, like)
    if isinstance(new_rows, Mapping):
        fuzzy = {member.name for member in like if not member.is_crisp}
        if _is_one_object([(data, str(name) in fuzzy) for name, data in new_rows.items()]):
            new_rows = {name: [data] for name, data in new_rows.items()}
    elif isinstance(new_rows, list | tuple | np.ndarray) and len(new_rows) == len(like):
        items = [(data, not m.is_crisp) for data, m in zip(new_rows, like, strict=True)]
        if not isinstance(new_rows[0], Piece) and _is_one_object(items):
            new_rows = [[data] for data in new_rows]
    return split_members(new_rows)


def _is_one_object(items: Sequence[tuple[Any, bool]]) -> bool:
    """Whether each crisp member has one label, and each fuzzy member one flat row."""
    scalar = pd.api.types.is_scalar
    return all(
        isinstance(data, list | tuple | np.ndarray) and len(data) > 0 and scalar(data[0])
        if is_fuzzy
        else scalar(data)
        for data, is_fuzzy in items
    )


def _split_frame(frame: pd.DataFrame, like: Sequence[Member]) -> list[Piece]:
    """Columns are picked by name, since a few rows cannot show which one holds ids."""
    names = {member.name for member in like}
    ours = np.array([c in names or c.rpartition(":")[0] in names for c in flat_names(frame)], bool)
    if ours.any():
        _, ids = split_ids(frame.loc[:, ~ours].assign(_=0))
        return split_columns(frame.loc[:, ours], ids)
    if frame.shape[1] == sum(1 if member.is_crisp else member.n_clusters for member in like):
        if len(like) == 1 and not like[0].is_crisp:
            clusters = tuple(map(canonical, flat_names(frame)))
            return [Piece(like[0].name, frame.to_numpy(), own_ids(frame.index), clusters)]
        return split_columns(frame, own_ids(frame.index))
    return split_members(frame)


def _in_order(pieces: list[Piece], like: Sequence[Member]) -> list[Piece]:
    by_name = {piece.name: piece for piece in pieces}
    missing = [member.name for member in like if member.name not in by_name]
    if not missing:
        return [by_name[member.name] for member in like]
    if len(pieces) == len(like):
        known = {member.name for member in like}
        pairs = zip(pieces, like, strict=True)
        if all(
            piece.name == member.name
            or len(missing) == len(like)
            or (piece.name not in known and f"member_{b}" in (piece.name, member.name))
            for b, (piece, member) in enumerate(pairs)
        ):
            return pieces
    raise InputError(
        f"the new rows lack member {missing[0]!r}: give all {len(like)} members, with missing "
        "values where one did not place an object"
    )


def _encode(piece: Piece, member: Member) -> Member:
    values = piece.values
    if isinstance(values, Member) and values.is_crisp:
        labels = np.array([*values.clusters, None], dtype=object)
        values = encode_labels(member.name, labels, member.clusters)[values.values]
    elif isinstance(values, Member):
        values = values.values
    elif values.ndim == 1:
        values = encode_labels(member.name, values, member.clusters)
    if (values.ndim == 1) != member.is_crisp:
        expected = "a label" if member.is_crisp else f"{member.n_clusters} memberships"
        raise InputError(f"member {member.name!r} needs {expected} for each new object")
    if not member.is_crisp:
        order = _column_order(piece.clusters, values.shape[1], member)
        values = check_memberships(member.name, values[:, order], piece.ids)
    return replace(member, values=values)


def _column_order(
    given: tuple[Hashable, ...] | None, n_columns: int, member: Member
) -> list[int] | slice:
    """Where the member's clusters are among the new columns: by name, or else as they stand."""
    if n_columns != member.n_clusters:
        raise InputError(
            f"member {member.name!r} has {member.n_clusters} clusters, but the new rows have "
            f"{n_columns} memberships each"
        )
    wanted = tuple(map(canonical, member.clusters))
    if given is None or given == wanted or set(given) != set(wanted):
        return slice(None)
    return [given.index(cluster) for cluster in wanted]
