"""A Dask collection as `Blocks`. Every pass reads the partitions anew, so none stays in memory."""

from collections.abc import Callable, Hashable
from functools import reduce
from typing import Any, TypeVar

import dask
import numpy as np
import pandas as pd

from .._support.limits import MAX_MEMBER_CLUSTERS
from ..ensemble import Ensemble, Member, encode_rows
from ..ensemble.blocks import LocalBlocks, Members
from ..ensemble.columns import drop_non_members, id_columns
from ..ensemble.ids import own_ids
from ..ensemble.labels import Noise, crisp_member
from ..ensemble.layout import split_columns
from ..ensemble.measurements import refuse_metadata
from ..errors import InputError
from ..preprocessing.screening import check_ensemble_size
from .frames import delayed_frames

T = TypeVar("T")
_HEAD = 10_000
_FAN_IN = 8


class DaskEnsemble:
    """Clusterings of the same objects, in a Dask collection with a row per object.

    Args:
        members: A Dask data frame laid out like the files, a 2-D Dask array of labels, or a list
            or dict of Dask arrays, each a vector of labels or a matrix of memberships.
        noise: The label that means "not placed", a list of such labels, or None.

    Attributes:
        like: The members with their names and clusters, but no objects.
        lengths: The number of objects in each partition.
        parts: Each partition, as a delayed `Ensemble`.
    """

    def __init__(self, members: Any, *, noise: Noise = -1) -> None:
        frames = delayed_frames(members)
        heads = (dask.delayed(pd.DataFrame.head)(frame, _HEAD).compute() for frame in frames)
        head = next((head for head in heads if len(head)), None)
        if head is None:
            raise InputError("the ensemble has no objects")
        ids = id_columns(head, of_members=True)
        kept = drop_non_members(_set_ids(head, ids), None)
        refuse_metadata({piece.name: piece.values for piece in split_columns(kept, None)})
        names = list(kept.columns)
        surveys = dask.compute(*(dask.delayed(_survey)(frame, names) for frame in frames))
        pieces = split_columns(kept.head(0), None)
        if not pieces:
            raise InputError("the ensemble has no members")
        self.like = [
            Member(name, np.empty(values.shape), clusters)
            if clusters
            else crisp_member(name, np.concatenate([s[1][b] for s in surveys]), None, noise).take(
                slice(0)
            )
            for b, (name, values, _, clusters) in enumerate(pieces)
        ]
        check_ensemble_size(self.like)
        filled = [(frame, s[0]) for frame, s in zip(frames, surveys, strict=True) if s[0]]
        self.lengths = [length for _, length in filled]
        self.n_objects = sum(self.lengths)
        self.starts = np.cumsum([0, *self.lengths[:-1]]).tolist()
        like = dask.delayed(self.like, traverse=False)
        self.parts = [
            dask.delayed(_encode)(frame, ids, like, start)
            for (frame, _), start in zip(filled, self.starts, strict=True)
        ]

    def __dask_graph__(self) -> None:
        """Marks this as Dask data for `consensus`. It has no graph of its own to compute."""

    def fold(self, visit: Callable[[Members, int], T], join: Callable[[T, T], T], stage: str) -> T:
        shared = dask.delayed(visit, traverse=False)  # sent to each worker once
        results = [
            dask.delayed(_fold_part, name=stage)(part, start, shared, join)
            for part, start in zip(self.parts, self.starts, strict=True)
        ]
        while len(results) > 1:
            groups = (results[i : i + _FAN_IN] for i in range(0, len(results), _FAN_IN))
            results = [dask.delayed(reduce)(join, group) for group in groups]
        return results[0].compute()


def _set_ids(frame: pd.DataFrame, ids: list[int]) -> pd.DataFrame:
    rest = frame.iloc[:, [j for j in range(frame.shape[1]) if j not in ids]]
    return rest.set_axis(pd.Index(frame.iloc[:, ids[-1]])) if ids else rest


def _survey(frame: pd.DataFrame, names: list[Hashable]) -> tuple[int, dict[int, np.ndarray]]:
    """A partition's length, and the labels in each crisp member, up to one past the limit."""
    pieces = enumerate(split_columns(frame[names], None))
    return len(frame), {
        b: np.asarray(pd.Series(p.values).dropna().unique()[: MAX_MEMBER_CLUSTERS + 2], object)
        for b, p in pieces
        if not p.clusters
    }


def _encode(frame: pd.DataFrame, ids: list[int], like: Members, start: int) -> Ensemble:
    frame = _set_ids(frame, ids)
    if own_ids(frame.index) is None:
        frame = frame.set_axis(pd.RangeIndex(start, start + len(frame)))
    return encode_rows(frame, like)


def _fold_part(
    part: Ensemble, start: int, visit: Callable[[Members, int], T], join: Callable[[T, T], T]
) -> T:
    blocks = LocalBlocks(part.members)
    return reduce(join, (visit(blocks.at(first), start + first) for first in blocks.starts))
