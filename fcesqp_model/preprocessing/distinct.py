"""Identical objects merged into weighted rows, and Eq. 18 on those rows."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..blocks import Blocks, Members
from ..problem import Problem
from .coassociation import coassociation
from .rows import concatenate, distinct, placed_by_any, row_keys, take
from .target import Target


@dataclass(frozen=True)
class DistinctRows:
    """The target's view of each distinct object, in order of first appearance.

    Attributes:
        keys: What identifies each row; see `object_keys`.
        counts: How many objects it stands for.
    """

    view: Members
    keys: np.ndarray
    counts: np.ndarray

    @classmethod
    def merged(cls, view: Members, keys: np.ndarray, counts: np.ndarray) -> DistinctRows:
        first, inverse = distinct(keys)
        return cls(take(view, first), keys[first], np.bincount(inverse, counts))

    def problem(self, target: Target, loss: str) -> Problem:
        return problem_of(target, target.factor(self.view), self.counts, target.vote(self.view), loss)


def problem_of(
    target: Target, factor: np.ndarray, counts: np.ndarray, votes: np.ndarray, loss: str
) -> Problem:
    # The literal RFCo ties a great many answers. A guess would pass itself off as the optimum.
    guess = None if target.kind == "paper" else votes
    return Problem(coassociation(factor), votes.shape[1], counts, loss, guess)


def object_keys(view: Members, start: int, apart: np.ndarray | None) -> np.ndarray:
    """Equal for identical objects, but unique for the objects at the positions ``apart``."""
    keys = row_keys([member.values for member in view])
    if apart is not None:
        here = apart[(apart >= start) & (apart < start + len(keys))]
        keys[here - start] ^= row_keys([here])
    return keys


def distinct_rows(
    blocks: Blocks, target: Target, limit: int, apart: np.ndarray | None
) -> DistinctRows | None:
    """The distinct objects that some member placed, or None if there are more than ``limit``."""

    def visit(members: Members, start: int) -> DistinctRows | None:
        view, placed = target.view(members), placed_by_any(members)
        keys = object_keys(view, start, apart)
        if not placed.all():
            view, keys = take(view, placed), keys[placed]
        rows = DistinctRows.merged(view, keys, np.ones(len(keys)))
        return rows if len(rows.keys) <= limit else None

    def join(a: DistinctRows | None, b: DistinctRows | None) -> DistinctRows | None:
        if a is None or b is None:
            return None
        keys, counts = np.append(a.keys, b.keys), np.append(a.counts, b.counts)
        rows = DistinctRows.merged(concatenate([a.view, b.view]), keys, counts)
        return rows if len(rows.keys) <= limit else None

    return blocks.fold(visit, join, "merging")


def find_rows(keys: np.ndarray, among: np.ndarray) -> np.ndarray:
    """The position of each key ``among`` distinct ones, or -1."""
    return pd.Index(among).get_indexer(keys)


def rows_of_objects(
    members: Members, target: Target, keys: np.ndarray, apart: np.ndarray | None
) -> np.ndarray:
    """Each object's position among the rows with these ``keys``; -1 if no member placed it."""
    rows = find_rows(object_keys(target.view(members), 0, apart), keys)
    return np.where(placed_by_any(members), rows, -1)
