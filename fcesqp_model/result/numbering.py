"""The last pass over the objects: their memberships, and the order of the clusters."""

from dataclasses import dataclass

import numpy as np

from .._support.labelling import first_positions, labels_of, renumber
from ..ensemble.blocks import Blocks, LocalBlocks, Members
from ..preprocessing.sample import Sample
from .extension import Extension


@dataclass(frozen=True)
class Numbering:
    """The clusters in their final order.

    Attributes:
        order: The solver's column for each cluster.
        sizes: The number of objects with each label.
        sampled: The memberships of the sampled objects.
        membership, labels: Those of all objects, or None if the objects are not in memory.
    """

    order: np.ndarray
    sizes: np.ndarray
    sampled: np.ndarray
    membership: np.ndarray | None = None
    labels: np.ndarray | None = None


def empty_notes(sizes: np.ndarray) -> list[str]:
    """A sentence on any empty clusters."""
    empty, k = np.flatnonzero(sizes == 0), len(sizes)
    if not len(empty):
        return []
    which = f"Cluster {empty[0]} is" if len(empty) == 1 else f"{len(empty)} clusters are"
    return [f"{which} empty: the labels use {k - len(empty)} of {k} clusters."]


def number_clusters(blocks: Blocks, sample: Sample, extension: Extension) -> Numbering:
    """Number the clusters by the first appearance of their labels."""
    k = extension.membership.shape[1]

    def count(labels: np.ndarray) -> np.ndarray:
        return np.bincount(labels + 1, minlength=k + 1)[1:]

    if isinstance(blocks, LocalBlocks):
        membership = extension.all_memberships(blocks)
        labels, order = renumber(membership)
        return Numbering(order, count(labels), membership[sample.positions], membership, labels)

    def tally(members: Members, start: int) -> tuple[np.ndarray, np.ndarray]:
        labels = labels_of(extension.memberships(members))
        return count(labels), start + first_positions(labels, k)

    sizes, first = blocks.fold(
        tally, lambda a, b: (a[0] + b[0], np.minimum(a[1], b[1])), "extending"
    )
    order = np.argsort(first, kind="stable")
    sampled = extension.all_memberships(LocalBlocks(sample.members))
    return Numbering(order, sizes[order], sampled[:, order])
