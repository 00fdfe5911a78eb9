"""Identical objects merged into weighted rows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..ensemble.blocks import Blocks, Members
from ..ensemble.rows import concatenate, distinct, placed_by_any, row_keys, take
from ..preprocessing.coassociation import dense
from ..preprocessing.target import Target

ALL_PAIRS, REPRESENTATIVES = "all pairs", "representatives"


@dataclass(frozen=True)
class WeightedRows:
    """The rows of a problem, each standing for some objects.

    Attributes:
        factor: Their rows of B.
        counts: How many objects each stands for.
        votes: The members' aligned mean for each.
        keys: The `object_keys` of the first rows, which stand for exactly the objects so keyed.
        unmerged: The positions of the objects that have a row of their own, or None.
        cells: If the rows are representatives, the row of each sampled object.
    """

    factor: np.ndarray
    counts: np.ndarray
    votes: np.ndarray
    keys: np.ndarray
    unmerged: np.ndarray | None = None
    cells: np.ndarray | None = None

    @classmethod
    def of(
        cls,
        target: Target,
        transformed: Members,
        counts: np.ndarray,
        keys: np.ndarray,
        unmerged: np.ndarray | None,
    ) -> WeightedRows:
        factor, votes = target.factor_and_vote(transformed)
        return cls(dense(factor), counts, votes, keys, unmerged)

    @property
    def route(self) -> str:
        return ALL_PAIRS if self.cells is None else REPRESENTATIVES


class _Distinct(NamedTuple):
    transformed: Members
    counts: np.ndarray
    keys: np.ndarray


def object_keys(transformed: Members, start: int, unmerged: np.ndarray | None) -> np.ndarray:
    """Equal for identical objects, but unique for the objects at the positions ``unmerged``."""
    keys = row_keys([member.values for member in transformed])
    if unmerged is not None:
        here = unmerged[(unmerged >= start) & (unmerged < start + len(keys))]
        keys[here - start] = own_keys(keys[here - start], here)
    return keys


def own_keys(keys: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """``keys`` mixed with the objects' positions, so that no two are equal."""
    return keys ^ row_keys([positions])


def merge_identical(
    blocks: Blocks, target: Target, limit: int, unmerged: np.ndarray | None
) -> WeightedRows | None:
    """A row for each distinct object that some member placed, or None if over ``limit``."""

    def merge(transformed: Members, counts: np.ndarray, keys: np.ndarray) -> _Distinct | None:
        first, inverse = distinct(keys)
        if len(first) > limit:
            return None
        return _Distinct(take(transformed, first), np.bincount(inverse, counts), keys[first])

    def visit(members: Members, start: int) -> _Distinct | None:
        transformed, placed = target.transform(members), placed_by_any(members)
        keys = object_keys(transformed, start, unmerged)
        if not placed.all():
            transformed, keys = take(transformed, placed), keys[placed]
        return merge(transformed, np.ones(len(keys)), keys)

    def join(a: _Distinct | None, b: _Distinct | None) -> _Distinct | None:
        if a is None or b is None:
            return None
        counts, keys = np.append(a.counts, b.counts), np.append(a.keys, b.keys)
        return merge(concatenate([a.transformed, b.transformed]), counts, keys)

    found = blocks.fold(visit, join, "merging")
    return None if found is None else WeightedRows.of(target, *found, unmerged)


def find_rows(keys: np.ndarray, among: np.ndarray) -> np.ndarray:
    """The position of each key ``among`` distinct ones, or -1."""
    return pd.Index(among).get_indexer(keys)
