"""New objects, in the terms of members that were already read."""

import re
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from .ensemble import Ensemble
from .ids import join, own_ids
from .labels import canonical, encode_labels
from .layout import Piece, flat_names, owner_of, split_columns, split_ids, split_members
from .member import Member
from .memberships import check_memberships


def encode_rows(new_rows: Any, like: Sequence[Member]) -> Ensemble:
    """New objects as an ensemble with the members, order and clusters of ``like``.

    ``new_rows`` takes any form of an ensemble, or one object: a label or a row of memberships for
    each member. Members are matched by name, in upper or lower case, or by position where one side
    has no names. A label that a member never used, its noise label included, means "not placed".
    """
    pieces = _in_order(_split(new_rows, like), like)
    members = [_encode(piece, member) for piece, member in zip(pieces, like, strict=True)]
    members, ids = join(members, [piece.ids for piece in pieces])
    return Ensemble(members, index=ids)


def known_columns(names: Sequence[str], like: Sequence[Member]) -> dict[str, Member]:
    """The columns that are named as members, in upper or lower case, and the member of each."""
    members = {m.name.casefold(): m for m in like} | {m.name: m for m in like}
    return {
        name: members[key]
        for name in names
        for key in (owner_of(name).casefold(), owner_of(name), name.casefold(), name)
        if key in members
    }


def split_known(frame: pd.DataFrame, ids: pd.Index | None, like: Sequence[Member]) -> list[Piece]:
    """The members' own columns of a table, as pieces."""
    known = known_columns(flat_names(frame), like)
    crisp = [name for name, member in known.items() if member.is_crisp]
    return split_columns(frame.loc[:, [name in known for name in flat_names(frame)]], ids, crisp)


def _split(new_rows: Any, like: Sequence[Member]) -> list[Piece]:
    if isinstance(new_rows, Ensemble):
        return [Piece(m.name, m, new_rows.index, m.clusters) for m in new_rows.members]
    if isinstance(new_rows, pd.Series):
        new_rows = new_rows.to_frame().T
    if isinstance(new_rows, pd.DataFrame):
        return _split_frame(new_rows, like)
    if isinstance(new_rows, Mapping):
        fuzzy = {member.name.casefold() for member in like if not member.is_crisp}
        if _is_one_object([(data, str(key).casefold() in fuzzy) for key, data in new_rows.items()]):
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
    if known := known_columns(flat_names(frame), like):
        rest = frame.loc[:, [name not in known for name in flat_names(frame)]]
        _, ids = split_ids(rest.assign(_=0.0), of_members=True)
        return split_known(frame, ids, like)
    if frame.shape[1] == sum(1 if member.is_crisp else member.n_clusters for member in like):
        if len(like) == 1 and not like[0].is_crisp:
            clusters = tuple(map(canonical, flat_names(frame)))
            return [Piece(like[0].name, frame.to_numpy(), own_ids(frame.index), clusters)]
        return split_columns(frame, own_ids(frame.index))
    return split_members(frame)


def _in_order(pieces: list[Piece], like: Sequence[Member]) -> list[Piece]:
    known = known_columns([piece.name for piece in pieces], like)
    by_name = {known[piece.name].name: piece for piece in pieces if piece.name in known}
    by_name |= {piece.name: piece for piece in pieces}
    missing = [member.name for member in like if member.name not in by_name]
    if not missing:
        return [by_name[member.name] for member in like]
    if len(pieces) == len(like) and all(
        known[piece.name] is member
        if piece.name in known
        else len(like) == 1 or _is_unnamed(piece.name, b) or _is_unnamed(member.name, b)
        for b, (piece, member) in enumerate(zip(pieces, like, strict=True))
    ):
        return pieces
    given = ", ".join(piece.name for piece in pieces[:5]) + ", ..." * (len(pieces) > 5)
    raise InputError(
        f"the new rows lack member {missing[0]!r}, and have {given}: give all {len(like)} members "
        "under their names, with missing values where one did not place an object"
    )


def _is_unnamed(name: str, position: int) -> bool:
    return bool(re.fullmatch(rf"member_\d+|{position}", name))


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
    return Member(member.name, values, member.clusters)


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
    if given is not None and set(given) != set(wanted):
        if not all(isinstance(name, str) for name in (*given, *wanted)):
            return slice(None)
        given, wanted = (tuple(str(name).casefold() for name in side) for side in (given, wanted))
        if len(set(given) & set(wanted)) < n_columns:
            raise InputError(
                f"member {member.name!r} has the clusters {list(member.clusters)}: name the new "
                "columns alike"
            )
    return slice(None) if given is None or given == wanted else [given.index(c) for c in wanted]
