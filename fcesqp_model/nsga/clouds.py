"""Correlated noise: blocks of features that depend on each other, and yet form one cloud."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist
from scipy.stats import pearsonr

from ..ensemble.tendency import SAMPLE_SIZE, has_clusters

_LINKED = 4  # the mean of (M − 1) r² between two blocks; it is 1 if they are independent
_LEVEL = 0.001
_MIN_SIZE, _MIN_SHARE = 3, 0.1  # a smaller block hardly misleads the search
_MAX_FEATURES = 5000  # the linkage holds a number for each pair


def in_clouds(points: np.ndarray) -> np.ndarray:
    """For each standardised feature, whether it is in a block that has no clusters.

    Blocks are uncorrelated with each other. None is marked unless the other features have clusters.
    """
    (n_objects, n_features), marked = points.shape, np.zeros(points.shape[1], bool)
    if not _MIN_SIZE < n_features <= _MAX_FEATURES:
        return marked
    correlations = 1 - pdist(points.T, "sqeuclidean") / (2 * n_objects)
    tree = linkage(np.maximum(1 - correlations**2, 0), "average")
    blocks = fcluster(tree, 1 - _LINKED / (n_objects - 1), "distance")
    sample = points[np.random.default_rng(0).permutation(n_objects)[:SAMPLE_SIZE]]
    for block, size in enumerate(np.bincount(blocks)):
        inside = blocks == block
        if max(_MIN_SIZE, _MIN_SHARE * n_features) <= size < n_features:
            apart = _are_unrelated(points[:, inside], points[:, ~inside])
            marked[inside] = apart and not has_clusters(sample[:, inside])
    if marked.any() and (marked.all() or not has_clusters(sample[:, ~marked])):
        marked[:] = False
    return marked


def _are_unrelated(*tables: np.ndarray) -> bool:
    """Whether two tables' first principal components are uncorrelated.

    Faint features that follow the same clusters can fall into several blocks, which this rejoins.
    """
    first, second = (np.linalg.svd(table, full_matrices=False).U[:, 0] for table in tables)
    return bool(pearsonr(first, second).pvalue > _LEVEL)
