"""Linkage on a weighted co-association matrix: EAC, WEAC and LWEA."""

import numpy as np

from .._numerics.linkage import agglomerate
from ..ensemble import Ensemble
from .hardened import Hardened, count_placed, count_together


def eac(ensemble: Ensemble, n_clusters: int, *, linkage: str = "average") -> np.ndarray:
    """Evidence accumulation (Fred and Jain 2005): the share of members that group each pair."""
    hard = Hardened.of(ensemble.members)
    return link(hard, np.ones(len(ensemble)), 1.0, n_clusters, linkage)


def weac(
    ensemble: Ensemble, n_clusters: int, *, linkage: str = "average", beta: float = 2
) -> np.ndarray:
    """Weighted evidence accumulation (Huang, Lai and Wang 2015): a weight per member."""
    hard = Hardened.of(ensemble.members)
    return link(hard, hard.crowd_weights(beta), 1.0, n_clusters, linkage)


def lwea(ensemble: Ensemble, n_clusters: int) -> np.ndarray:
    """Locally weighted evidence accumulation (Huang, Wang and Lai 2018): a weight per cluster."""
    hard = Hardened.of(ensemble.members)
    return link(hard, np.ones(len(ensemble)), hard.local_weights(), n_clusters, "average")


def link(
    hard: Hardened,
    member_weights: np.ndarray,
    cluster_weights: np.ndarray | float,
    n_clusters: int,
    linkage: str,
) -> np.ndarray:
    """A pair's similarity is a mean over the members that placed both objects, or else 0."""
    exists = np.arange(hard.n_clusters.max()) < hard.n_clusters[:, None]
    weights = np.zeros(exists.shape)
    weights[exists] = np.repeat(member_weights, hard.n_clusters) * cluster_weights
    complete = hard.labels.min() >= 0

    def similarity(start: int, stop: int) -> np.ndarray:
        together = count_together(hard.labels, weights, start, stop)
        if complete:  # every pair would be divided by the same number
            return together
        placed = count_placed(hard.labels, member_weights, start, stop)
        return np.divide(together, placed, out=together, where=placed > 0)

    return agglomerate(similarity, hard.sizes, n_clusters, linkage)[hard.row_of_object]
