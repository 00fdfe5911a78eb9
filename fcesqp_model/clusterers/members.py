"""One base clusterer of an ensemble: setting it up, fitting it and placing objects with it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.neighbors import NearestNeighbors

from .._support.arguments import check_choice
from ..ensemble import Member
from ..errors import InputError
from .cmeans import FuzzyCMeans, KernelFuzzyCMeans
from .deferred import DeferredMember
from .ellipsoids import GathGeva, GustafsonKessel

FUZZY_ALGORITHMS = {
    "fcm": FuzzyCMeans,
    "gk": GustafsonKessel,
    "gg": GathGeva,
    "kfcm": KernelFuzzyCMeans,
}


def template(member: Any, options: dict[str, Any]) -> tuple[str, Any]:
    """The algorithm's name and an unfitted clusterer, from a name or a scikit-learn clusterer.

    ``options`` go to a fuzzy algorithm that is given by name.
    """
    if isinstance(member, str):
        check_choice(member, "member", [*FUZZY_ALGORITHMS, "kmeans"])
        if member == "kmeans":
            return member, KMeans(n_init=1)
        return member, FUZZY_ALGORITHMS[member](**options)
    if isinstance(member, type) or not all(
        hasattr(member, method) for method in ("get_params", "fit_predict")
    ):
        raise InputError(
            f"a member is an algorithm's name or a scikit-learn clusterer object, not {member!r}"
        )
    return type(member).__name__, member


def configured(clusterer: Any, n_clusters: int, seed: int) -> Any:
    """A fresh copy with this seed and, if it takes one, this cluster count; also in a Pipeline."""
    clusterer = clone(clusterer)
    last_step = clusterer.steps[-1][1] if hasattr(clusterer, "steps") else clusterer
    count = "n_clusters" if hasattr(last_step, "n_clusters") else "n_components"
    if isinstance(getattr(last_step, count, None), int | np.integer):
        last_step.set_params(**{count: n_clusters})
    seeds = [name for name in clusterer.get_params() if name.split("__")[-1] == "random_state"]
    return clusterer.set_params(**dict.fromkeys(seeds, seed))


@dataclass(frozen=True)
class FittedMember:
    """A fitted clusterer that can place any object.

    One that has no ``predict`` gives each object the label of its nearest fitted object.
    """

    name: str
    clusterer: Any
    labels: np.ndarray
    neighbours: NearestNeighbors | None

    @classmethod
    def fit(cls, name: str, clusterer: Any, sample: np.ndarray) -> Self:
        try:
            labels = np.asarray(clusterer.fit_predict(sample))
        except ValueError as error:
            raise InputError(f"member {name} failed: {' '.join(str(error).split())}") from error
        predicts = hasattr(clusterer, "predict")
        neighbours = None if predicts else NearestNeighbors(n_neighbors=1).fit(sample)
        return cls(name, clusterer, labels, neighbours)

    @property
    def deferrable(self) -> int:
        """How many memberships of each object `predict` can leave uncomputed."""
        is_ours = type(self.clusterer) in FUZZY_ALGORITHMS.values()
        return self.clusterer.n_clusters if is_ours else 0

    def predict(self, features: np.ndarray, blank: np.ndarray, defer: bool) -> Member:
        """The member on these objects. Noise and ``blank`` rows are not placed."""
        if defer and self.deferrable:
            return DeferredMember.of(self.name, self.clusterer, features, blank)
        if hasattr(self.clusterer, "predict_proba"):
            membership = np.ascontiguousarray(self.clusterer.predict_proba(features), np.float64)
            membership[blank] = 0
            return Member(self.name, membership, tuple(range(membership.shape[1])))
        if self.neighbours is None:
            labels = self.clusterer.predict(features)
        else:
            labels = self.labels[self.neighbours.kneighbors(features, return_distance=False)[:, 0]]
        n_clusters = max(int(self.labels.max()), 0) + 1
        placed = ~blank & (labels >= 0) & (labels < n_clusters)
        labels = np.where(placed, labels, -1).astype(np.int32)
        return Member(self.name, labels, tuple(range(n_clusters)))
