"""A fuzzy member that keeps its clusterer and the features in place of its memberships."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..ensemble import Member
from ..ensemble.rows import chunks
from .cmeans import FuzzyCMeans


@dataclass(frozen=True, eq=False)
class DeferredMember(Member):
    """Memberships are computed for the rows that are taken, so a pass in blocks holds few at once.

    Attributes:
        clusterer: A fitted clusterer.
        features: All objects, on the clusterer's scale. The members of an ensemble share them.
        blank: Which objects have no features, and are not placed.
    """

    values: np.ndarray = field(init=False, repr=False)
    clusterer: FuzzyCMeans
    features: np.ndarray = field(repr=False)
    blank: np.ndarray = field(repr=False)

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
        vars(self)["values"] = self.take(slice(None)).values
        return self.values

    @cached_property
    def labels(self) -> np.ndarray:
        return np.concatenate([self.take(rows).labels for rows in chunks(self.n_objects)])

    def take(self, rows: np.ndarray | slice) -> Member:
        features = self.features[rows]
        membership = np.empty((len(features), self.n_clusters))
        for block in chunks(len(features)):
            membership[block] = self.clusterer.block_memberships(features[block])
        membership[self.blank[rows]] = 0
        return Member(self.name, membership, self.clusters)
