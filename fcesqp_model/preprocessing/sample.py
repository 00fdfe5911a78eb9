"""A weighted sample of the objects that keeps rare groups. A small ensemble is taken whole."""

from dataclasses import dataclass

import numpy as np

from .._numerics.jit import kernel
from ..ensemble.blocks import Blocks, Members
from ..ensemble.rows import concatenate, distinct, placed_by_any, row_keys, take
from ..errors import InputError

SAMPLE_SIZE = 20_000


@dataclass(frozen=True)
class Sample:
    """Objects that stand for all those that some member placed.

    Attributes:
        members: Every member, on the sampled objects.
        positions: Where those objects are in the ensemble.
        counts: How many objects each stands for.
        sizes: The size of each hardened cluster of each member, over all objects.
        n_placed: The number of objects that some member placed.
    """

    members: Members
    positions: np.ndarray
    counts: np.ndarray
    sizes: list[np.ndarray]
    n_placed: int

    def count_distinct(self, chosen: list[int]) -> int:
        """How many of the sampled objects the ``chosen`` members tell apart."""
        return len(distinct(row_keys([self.members[b].values for b in chosen]))[0])

    @property
    def effective_size(self) -> float:
        """Kish's number of equally weighted objects that would be as informative."""
        return float(self.counts.sum() ** 2 / (self.counts @ self.counts))


def draw_sample(blocks: Blocks) -> Sample:
    """Half of the sample is uniform, and half is shared equally among all members' clusters.

    An object is drawn by a hash of its position, so the cut into blocks does not matter.
    """
    *sizes, placed = blocks.fold(_census, _add, "counting")
    n_placed = int(placed[0])
    if n_placed == 0:
        raise InputError("no member places any object: every label is missing or noise")
    # The last entry of each table is for label -1.
    rarity = [
        np.append(1 / np.maximum(np.count_nonzero(size) * size * len(sizes), 1), 0)
        for size in sizes
    ]

    def draw(members: Members, start: int) -> list[tuple[Members, np.ndarray, np.ndarray]]:
        positions = np.arange(start, start + len(members[0].values))
        keep, chance = placed_by_any(members), np.ones(len(positions))
        if n_placed > SAMPLE_SIZE:
            chance /= n_placed
            for member, table in zip(members, rarity, strict=True):
                _add_by_label(member.labels, table, chance)
            chance = np.minimum(chance * (SAMPLE_SIZE / 2), 1)
            keep &= row_keys([positions]) < chance * 2.0**64
        rows = np.flatnonzero(keep)
        return [(take(members, rows), positions[rows], 1 / chance[rows])]

    parts, positions, counts = zip(*blocks.fold(draw, list.__add__, "sampling"), strict=True)
    weights = np.concatenate(counts)
    weights *= n_placed / weights.sum()
    return Sample(concatenate(parts), np.concatenate(positions), weights, sizes, n_placed)


def _census(members: Members, start: int) -> list[np.ndarray]:
    sizes = [_count(member.labels, member.n_clusters) for member in members]
    return [*sizes, np.array([np.count_nonzero(placed_by_any(members))])]


def _add(left: list[np.ndarray], right: list[np.ndarray]) -> list[np.ndarray]:
    return [a + b for a, b in zip(left, right, strict=True)]


@kernel
def _count(labels: np.ndarray, k: int) -> np.ndarray:
    sizes = np.zeros(k + 1, np.int64)
    for label in labels:
        sizes[label] += 1
    return sizes[:k]


@kernel
def _add_by_label(labels: np.ndarray, table: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(labels)):
        out[i] += table[labels[i]]
