"""Spectral cuts of the bipartite graph of objects and clusters: LWGP and GP-MGLA."""

import numpy as np
from scipy.sparse import csr_array, diags_array

from .._numerics.jit import kernel
from .._support.limits import check_limit
from ..ensemble import Ensemble
from ..errors import InputError
from .hardened import Hardened

MAX_CLUSTERS = 8_000  # each C × C matrix then takes 0.5 GB
_ALPHA = 0.5  # GP-MGLA's weight of an object's edge against an edge between clusters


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


def gp_mgla(ensemble: Ensemble, n_clusters: int, *, beta: float = 2) -> np.ndarray:
    """Graph partitioning with multi-granularity link analysis (Huang, Lai and Wang 2015).

    Clusters are linked to their objects and to each other. As in the authors' code, k-means starts
    from the first object and the objects farthest from it.
    """
    hard = _hardened(ensemble)
    weights = np.repeat(hard.crowd_weights(beta), hard.n_clusters)
    incidence, weights = hard.incidence()[:, weights > 0], weights[weights > 0]
    triples = _connected_triples(_overlaps(incidence, incidence, hard.sizes), weights)
    between = triples.T @ (triples / triples.sum(axis=1, keepdims=True))
    links = incidence @ diags_array(_ALPHA * weights)
    points = _transfer_cut(links, hard.sizes, between, n_clusters)
    centres = _farthest_first(points, n_clusters)
    labels = _kmeans(points, hard.sizes, n_clusters=len(centres), init=centres, n_init=1)
    return labels[hard.row_of_object]


@kernel
def _connected_triples(overlaps: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """SACT: Σ_t w_t min(J_pt, J_qt) with J the Jaccard index, over its maximum; diagonal 1."""
    sizes = np.diag(overlaps)
    triples = np.zeros(overlaps.shape)
    for t in range(len(sizes)):
        jaccard = weights[t] * overlaps[t] / (sizes + sizes[t] - overlaps[t])
        near = np.flatnonzero(jaccard)
        for p in near:
            for q in near:
                triples[p, q] += min(jaccard[p], jaccard[q])
    triples /= triples.max()
    np.fill_diagonal(triples, 1.0)
    return triples


def _farthest_first(points: np.ndarray, count: int) -> np.ndarray:
    """Up to ``count`` distinct points, each the farthest from those before it."""
    chosen, distance = [0], np.linalg.norm(points - points[0], axis=1)
    while len(chosen) < count and distance.max() > 1e-6:
        chosen.append(int(distance.argmax()))
        distance = np.minimum(distance, np.linalg.norm(points - points[chosen[-1]], axis=1))
    return points[chosen]


def _overlaps(left: csr_array, right: csr_array, sizes: np.ndarray) -> np.ndarray:
    """The dense product of two matrices' columns, summed over objects."""
    return (left.T @ diags_array(sizes) @ right).toarray(order="C")


def _hardened(ensemble: Ensemble) -> Hardened:
    hard = Hardened.of(ensemble.members)
    check_limit(
        hard.n_clusters.sum(), MAX_CLUSTERS, "base clusters in a graph", "use fewer members"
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
    graph = _overlaps(links, steps, sizes) + between
    scale = graph.sum(axis=1)[:, None] ** -0.5
    graph *= scale * scale.T
    points = steps @ (scale * np.linalg.eigh(graph)[1][:, -n_clusters:])
    return points / (np.linalg.norm(points, axis=1, keepdims=True) + 1e-10)


def _kmeans(points: np.ndarray, sizes: np.ndarray, **options: object) -> np.ndarray:
    from sklearn.cluster import KMeans

    return KMeans(max_iter=100, **options).fit(points, sample_weight=sizes).labels_
