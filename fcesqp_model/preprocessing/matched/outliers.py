"""Linkage in which a few outliers cannot take one of the K clusters, but a rare group can.

Items are cells of objects. ``overlap`` counts the objects of each item in each cluster of each
member, and ``edges`` tells the members' clusters apart.
"""

from collections.abc import Callable

import numpy as np

from ..._numerics.linkage import average_linkage
from ..._numerics.quantisation import cell_means
from ..coassociation import coassociation, unit_rows

_TINY, _SMALL = 0.025, 0.1  # times the mean size of a cluster, M/K
_CHANCE = 30  # objects; the fewer a group has of these, the easier it is isolated by chance


def link_groups(
    similarity: np.ndarray, weights: np.ndarray, overlap: np.ndarray, edges: np.ndarray, k: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each item's group, and whether it formed the group or only joined it, as small ones may.

    A tiny group joins another unless the members isolate it. Any small group does if the large
    ones then split cleanly into ``k``; the more objects it has, the cleaner that must be.
    """
    size, cluster_sizes = weights.sum() / k, overlap.sum(axis=0)

    def is_stray(sizes: np.ndarray, shares: np.ndarray) -> np.ndarray:
        # The share of the group in the clusters of its own objects, averaged over the members.
        purity = sizes * (shares**2 @ (1 / cluster_sizes)) / shares.sum(axis=1).clip(1e-300)
        return (sizes < _TINY * size) & (purity < np.maximum(1 - sizes / _CHANCE, 0.5))

    def is_small(sizes: np.ndarray, shares: np.ndarray) -> np.ndarray:
        return sizes < _SMALL * size

    profiles = overlap / weights[:, None]
    everything = np.ones(len(weights), bool)
    groups = average_linkage(similarity, weights, k)
    groups, kept = _relink(similarity, weights, profiles, groups, everything, is_stray, k)
    rival, core = _relink(similarity, weights, profiles, groups, kept, is_small, k)
    if (core == kept).all():
        return groups, kept
    sizes = np.bincount(groups[kept], weights[kept])
    shares = cell_means(rival[core], weights[core])[0] @ profiles[core]
    clean = min(0.5, 2 / sizes[sizes < _SMALL * size].max())
    return (rival, core) if _confusion(shares, edges) < clean else (groups, kept)


def _relink(
    similarity: np.ndarray,
    weights: np.ndarray,
    profiles: np.ndarray,
    groups: np.ndarray,
    kept: np.ndarray,
    unwanted: Callable[[np.ndarray, np.ndarray], np.ndarray],
    k: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Link the ``kept`` items again without ``unwanted`` groups, until there are none.

    Stops early if too few items would be left for ``k`` groups. Returns every item's group, and
    the items that formed the groups.
    """
    core, linked = kept.copy(), groups[kept]
    while True:
        mean, sizes = cell_means(linked, weights[core])
        stays = ~unwanted(sizes, mean @ profiles[core])[linked]
        if stays.all() or stays.sum() < k:
            break
        core[core] = stays
        linked = average_linkage(similarity[np.ix_(core, core)], weights[core], k)
    nearest = (mean @ similarity[core]).argmax(axis=0)
    nearest[core] = linked
    return nearest, core


def _confusion(shares: np.ndarray, edges: np.ndarray) -> float:
    """How badly the members mix up two groups, given each group's ``shares`` of their clusters.

    A member's ratio of co-association between and within groups is taken at its worst pair. The
    result is the upper quartile over the members with enough clusters to keep all groups apart.
    """
    ratios = [
        np.triu(coassociation(unit_rows(profile)), 1).max()
        for profile in np.split(shares, edges[1:-1], axis=1)
        if np.count_nonzero(profile.any(axis=0)) >= len(profile)
    ]
    return float(np.quantile(ratios, 0.75)) if ratios else 1.0
