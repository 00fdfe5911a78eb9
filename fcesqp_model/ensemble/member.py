"""One validated base clustering."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._numerics.jit import kernel


@dataclass(frozen=True, eq=False)
class Member:
    """A clustering of M objects, crisp or fuzzy.

    Attributes:
        name: What messages and tables call it.
        values: For a crisp member, M int32 positions in ``clusters``, with -1 for an object that
            it did not place. For a fuzzy member, a C-ordered M × k float64 matrix whose rows sum
            to 1, or are all zero for an object that it did not place. Never written to: it may be
            the user's own array.
        clusters: The names of its k clusters. Some may hold no object.
    """

    name: str
    values: np.ndarray
    clusters: tuple[Hashable, ...]

    @property
    def is_crisp(self) -> bool:
        return self.values.ndim == 1

    @property
    def n_objects(self) -> int:
        return len(self.values)

    @property
    def n_clusters(self) -> int:
        return len(self.clusters)

    @cached_property
    def labels(self) -> np.ndarray:
        """The hardened member: each object's strongest cluster as int32, or -1."""
        return self.values if self.is_crisp else _harden(self.values)

    @cached_property
    def strongest(self) -> np.ndarray:
        """A fuzzy member's highest membership of each object, as float32."""
        return self.values[np.arange(self.n_objects), self.labels].astype(np.float32)

    @property
    def membership(self) -> np.ndarray:
        """The dense M × k matrix, with a zero row for an object that it did not place."""
        if not self.is_crisp:
            return self.values
        return (self.values[:, None] == np.arange(self.n_clusters)).astype(np.float64)

    def take(self, rows: np.ndarray | slice) -> Member:
        """The same clusters, on some of the objects."""
        return replace(self, values=self.values[rows])


@kernel
def _harden(membership: np.ndarray) -> np.ndarray:
    labels = np.empty(membership.shape[0], np.int32)
    for i in range(membership.shape[0]):
        best, label = 0.0, -1
        for j in range(membership.shape[1]):
            if membership[i, j] > best:
                best, label = membership[i, j], j
        labels[i] = label
    return labels
