"""A weighted sample of the objects that keeps rare groups. A small ensemble is taken whole."""

import operator
from dataclasses import dataclass

import numpy as np

from .._numerics.jit import kernel
from ..ensemble.blocks import Blocks, Members
from ..ensemble.rows import concatenate, distinct, placed_by_any, row_keys, take
from ..errors import InputError

SAMPLE_SIZE = 20_000
_BUCKETS = 2**17

_Drawn = tuple[Members, np.ndarray, np.ndarray, np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Sample:
    """Objects that stand for all those that some member placed.

    Attributes:
        members: Every member, on the sampled objects.
        positions: Where those objects, or others just like them, are in the ensemble.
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
    """All objects that some member placed, or about `SAMPLE_SIZE` of them."""
    *sizes, placed = blocks.fold(_census, _add, "counting")
    n_placed = int(placed[0])
    if n_placed == 0:
        raise InputError("no member places any object: every label is missing or noise")
    if n_placed > SAMPLE_SIZE:
        return _draw_by_content(blocks, sizes, n_placed)

    def keep(members: Members, start: int) -> list[tuple[Members, np.ndarray]]:
        rows = np.flatnonzero(placed_by_any(members))
        return [(take(members, rows), start + rows)]

    parts, positions = zip(*blocks.fold(keep, list.__add__, "sampling"), strict=True)
    return Sample(concatenate(parts), np.concatenate(positions), np.ones(n_placed), sizes, n_placed)


def _draw_by_content(blocks: Blocks, sizes: list[np.ndarray], n_placed: int) -> Sample:
    """Half of the sample is uniform, and half is shared equally among all members' clusters.

    An object is drawn by a hash of what the members say of it, so neither order nor names nor the
    cut into blocks matters. Identical objects are then drawn together. Their chances must add
    up, so a first pass counts the hashes in buckets.
    """
    # The last entry of each table is for label -1.
    rarity = [np.append(1 / np.maximum(np.count_nonzero(s) * s * len(sizes), 1), 0) for s in sizes]
    tags = [np.append(_cluster_tags(size), np.uint64(0)) for size in sizes]

    def hashes(members: Members) -> tuple[np.ndarray, np.ndarray]:
        keys = np.zeros(members[0].n_objects, np.uint64)
        for member, table in zip(members, tags, strict=True):
            _add_by_label(member.labels, table, keys)
            if not member.is_crisp:
                keys += member.strongest.view(np.uint32)
        keys = row_keys([keys])
        return keys, (keys & np.uint64(_BUCKETS - 1)).astype(np.intp)

    def count(members: Members, start: int) -> np.ndarray:
        return np.bincount(hashes(members)[1], minlength=_BUCKETS)

    by_accident = n_placed / _BUCKETS + 3 * np.sqrt(n_placed / _BUCKETS)
    copies = np.maximum(blocks.fold(count, operator.add, "hashing") - int(by_accident), 1)

    def draw(members: Members, start: int) -> list[_Drawn]:
        keys, buckets = hashes(members)
        chance = np.full(len(keys), 1 / n_placed)
        for member, table in zip(members, rarity, strict=True):
            _add_by_label(member.labels, table, chance)
        chance = np.minimum(chance * (SAMPLE_SIZE / 2), 1)
        together = np.minimum(chance * copies[buckets], 1)
        rows = np.flatnonzero((keys <= together * 2.0**64) & placed_by_any(members))
        first, inverse = distinct(row_keys([member.values for member in take(members, rows)]))
        weights, rows = np.bincount(inverse, 1 / together[rows]), rows[first]
        return [(take(members, rows), start + rows, keys[rows], weights, chance[rows])]

    parts, *columns = zip(*blocks.fold(draw, list.__add__, "sampling"), strict=True)
    members, (positions, keys, weights, chance) = concatenate(parts), map(np.concatenate, columns)
    first, inverse = distinct(row_keys([member.values for member in members]))
    order = np.argsort(keys[first], kind="stable")
    first, weights = first[order], np.bincount(inverse, weights)[order]
    # A frequent kind of object appears as often as separate draws would have brought it.
    repeats = np.maximum(weights * chance[first] + 0.4999, 1).astype(np.intp)
    rows, counts = np.repeat(first, repeats), np.repeat(weights / repeats, repeats)
    counts *= n_placed / counts.sum()
    return Sample(take(members, rows), positions[rows], counts, sizes, n_placed)


def _cluster_tags(sizes: np.ndarray) -> np.ndarray:
    """A hash of each cluster's size, or of its number if the member made all sizes equal."""
    if len(sizes) == 0 or np.ptp(sizes) <= 1:
        sizes = np.arange(len(sizes))
    return row_keys([sizes, np.full(len(sizes), row_keys([sizes[sizes > 0]]).sum())])


def _census(members: Members, start: int) -> list[np.ndarray]:
    sizes = [np.bincount(m.labels + 1, minlength=m.n_clusters + 1)[1:] for m in members]
    return [*sizes, np.array([np.count_nonzero(placed_by_any(members))])]


def _add(left: list[np.ndarray], right: list[np.ndarray]) -> list[np.ndarray]:
    return [a + b for a, b in zip(left, right, strict=True)]


@kernel
def _add_by_label(labels: np.ndarray, table: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(labels)):
        out[i] += table[labels[i]]
