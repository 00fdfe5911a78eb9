"""Spectral cuts of the bipartite graph of objects and clusters: LWGP and GP-MGLA."""

import numpy as np
from scipy.sparse import csr_array, diags_array

from ..ensemble import Ensemble
from ..errors import InputError
from .hardened import Hardened

MAX_CLUSTERS = 8_000  # each C × C matrix then takes 0.5 GB


def lwgp(ensemble: Ensemble, n_clusters: int, rng: np.random.Generator) -> np.ndarray:
    """Locally weighted graph partitioning (Huang, Wang and Lai 2018).

    As in the authors' code, k-means runs three times for at most 100 iterations.
    """
    hard = _hardened(ensemble)
    links = hard.incidence() @ diags_array(hard.local_weights())
    points = _transfer_cut(links, hard.sizes, 0.0, n_clusters)
    k = min(n_clusters, len(points))
    seed = rng.integers(2**31)
    labels = _kmeans(points, hard.sizes, n_clusters=k, n_init=3, random_state=seed)
    return labels[hard.row_of_object]


def _hardened(ensemble: Ensemble) -> Hardened:
    hard = Hardened.of(ensemble.members)
    if hard.n_clusters.sum() > MAX_CLUSTERS:
        raise InputError(
            f"this method takes at most {MAX_CLUSTERS:,} base clusters in all, not "
            f"{hard.n_clusters.sum():,}: use fewer members"
        )
    return hard


def _transfer_cut(
    links: csr_array, sizes: np.ndarray, between: np.ndarray | float, n_clusters: int
) -> np.ndarray:
    """Tcut's embedding of the rows, at unit length, from the eigenvectors of a C × C graph.

    Args:
        links: n × C; the weights of the edges from rows to clusters.
        between: What the bipartite graph's other nodes add to the C × C graph.
    """
    if n_clusters > links.shape[1]:
        raise InputError(
            f"n_clusters is {n_clusters}, but this method finds at most as many clusters as the "
            f"members have in all, which is {links.shape[1]}"
        )
    degree = links.sum(axis=1)
    steps = diags_array(1 / np.where(degree > 0, degree, 1)) @ links
    graph = (links.T @ diags_array(sizes, dtype=np.float64) @ steps).toarray() + between
    scale = graph.sum(axis=1)[:, None] ** -0.5
    graph *= scale * scale.T
    points = steps @ (scale * np.linalg.eigh(graph)[1][:, -n_clusters:])
    return points / (np.linalg.norm(points, axis=1, keepdims=True) + 1e-10)


def _kmeans(points: np.ndarray, sizes: np.ndarray, **options: object) -> np.ndarray:
    from sklearn.cluster import KMeans

    return KMeans(max_iter=100, **options).fit(points, sample_weight=sizes).labels_
