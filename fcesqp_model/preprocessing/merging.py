"""Identical objects merged into weighted rows, and Eq. 18 on weighted rows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..blocks import Blocks, Members
from ..problem import Problem
from .coassociation import coassociation, dense
from .rows import concatenate, distinct, placed_by_any, row_keys, take
from .target import Target


@dataclass(frozen=True)
class WeightedRows:
    """The rows of a problem, each standing for some objects.

    Attributes:
        factor: Their rows of B.
        counts: How many objects each stands for.
        votes: The members' aligned mean for each.
        keys: The `object_keys` of the first rows, which stand for exactly the objects so keyed.
    """

    factor: np.ndarray
    counts: np.ndarray
    votes: np.ndarray
    keys: np.ndarray

    @classmethod
    def of(
        cls, target: Target, view: Members, counts: np.ndarray, keys: np.ndarray
    ) -> WeightedRows:
        return cls(dense(target.factor(view)), counts, target.vote(view), keys)

    def problem(self, target: Target, loss: str) -> Problem:
        # The literal RFCo ties a great many answers. A guess would pass itself off as the optimum.
        guess = None if target.kind == "paper" else self.votes
        return Problem(coassociation(self.factor), self.votes.shape[1], self.counts, loss, guess)


class _Distinct(NamedTuple):
    view: Members
    counts: np.ndarray
    keys: np.ndarray


def object_keys(view: Members, start: int, apart: np.ndarray | None) -> np.ndarray:
    """Equal for identical objects, but unique for the objects at the positions ``apart``."""
    keys = row_keys([member.values for member in view])
    if apart is not None:
        here = apart[(apart >= start) & (apart < start + len(keys))]
        keys[here - start] ^= row_keys([here])
    return keys


def merge_identical(
    blocks: Blocks, target: Target, limit: int, apart: np.ndarray | None
) -> WeightedRows | None:
    """A row for each distinct object that some member placed, or None if over ``limit``."""

    def merge(view: Members, counts: np.ndarray, keys: np.ndarray) -> _Distinct | None:
        first, inverse = distinct(keys)
        if len(first) > limit:
            return None
        return _Distinct(take(view, first), np.bincount(inverse, counts), keys[first])

    def visit(members: Members, start: int) -> _Distinct | None:
        view, placed = target.view(members), placed_by_any(members)
        keys = object_keys(view, start, apart)
        if not placed.all():
            view, keys = take(view, placed), keys[placed]
        return merge(view, np.ones(len(keys)), keys)

    def join(a: _Distinct | None, b: _Distinct | None) -> _Distinct | None:
        if a is None or b is None:
            return None
        counts, keys = np.append(a.counts, b.counts), np.append(a.keys, b.keys)
        return merge(concatenate([a.view, b.view]), counts, keys)

    found = blocks.fold(visit, join, "merging")
    return None if found is None else WeightedRows.of(target, *found)


def find_rows(keys: np.ndarray, among: np.ndarray) -> np.ndarray:
    """The position of each key ``among`` distinct ones, or -1."""
    return pd.Index(among).get_indexer(keys)


def rows_of_objects(
    members: Members, target: Target, keys: np.ndarray, apart: np.ndarray | None
) -> np.ndarray:
    """Each object's position among the rows with these ``keys``, or -1 if it has none."""
    rows = find_rows(object_keys(target.view(members), 0, apart), keys)
    return np.where(placed_by_any(members), rows, -1)
