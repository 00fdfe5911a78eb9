"""A fuzzy member that keeps its clusterer and the features in place of its memberships."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from .._numerics.jit import thread_map
from ..ensemble import Member
from ..ensemble.rows import chunks
from .cmeans import FuzzyCMeans


@dataclass(frozen=True, eq=False)
class DeferredMember(Member):
    """Memberships are computed when ``values`` is read, so a pass in blocks holds few at once.

    Attributes:
        clusterer: A fitted clusterer.
        features: The objects, on the clusterer's scale. The members of an ensemble share them.
        labels, strongest: As for any member. They are stored, since most passes need no more.
    """

    values: np.ndarray = field(init=False, repr=False)
    clusterer: FuzzyCMeans
    features: np.ndarray = field(repr=False)
    labels: np.ndarray = field(repr=False)
    strongest: np.ndarray = field(repr=False)

    @classmethod
    def of(cls, name: str, clusterer: FuzzyCMeans, features: np.ndarray, blank: np.ndarray) -> Self:
        """The clusterer's member on these objects. The ``blank`` ones are not placed."""
        clusters = tuple(range(clusterer.n_clusters))
        labels, strongest = np.empty(len(features), np.int32), np.empty(len(features), np.float32)

        def harden(rows: slice) -> None:
            block = Member(name, _memberships(clusterer, features[rows], blank[rows]), clusters)
            labels[rows], strongest[rows] = block.labels, block.strongest

        thread_map(harden, chunks(len(features)))
        return cls(name, clusters, clusterer, features, labels, strongest)

    @property
    def is_crisp(self) -> bool:
        return False

    @property
    def n_objects(self) -> int:
        return len(self.features)

    def __getattr__(self, name: str) -> np.ndarray:
        """``values`` is computed on request. A property cannot replace a dataclass's field."""
        if name != "values":
            raise AttributeError(name)
        vars(self)["values"] = _memberships(self.clusterer, self.features, self.labels < 0)
        return self.values

    def take(self, rows: np.ndarray | slice) -> Member:
        """A slice is deferred too. Rows that are picked one by one are stored."""
        if "values" in vars(self):
            return Member(self.name, self.values[rows], self.clusters)
        part = replace(
            self,
            features=self.features[rows],
            labels=self.labels[rows],
            strongest=self.strongest[rows],
        )
        return part if isinstance(rows, slice) else Member(self.name, part.values, self.clusters)


def _memberships(clusterer: FuzzyCMeans, features: np.ndarray, blank: np.ndarray) -> np.ndarray:
    membership = np.empty((len(features), clusterer.n_clusters))
    for rows in chunks(len(features)):
        membership[rows] = clusterer.block_memberships(features[rows])
    membership[blank] = 0
    return membership
