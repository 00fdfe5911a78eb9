"""Berikov's 2018 method for fuzzy members, reconstructed from the FCESQP paper's description.

That description makes the variance of a pair's distance the algorithm's weight, which would reward
inconsistency. Here the weight is its inverse.
"""

from collections.abc import Callable

import numpy as np

from .._numerics.linkage import agglomerate
from ..ensemble import Ensemble, Member
from .pwec import runs_by_algorithm

_LEAST_VARIANCE = 1e-6
_UNKNOWN_VARIANCE = 0.25  # of a single run: the most that a distance in [0, 1] can have


def berikov(ensemble: Ensemble, n_clusters: int, *, linkage: str = "average") -> np.ndarray:
    """Linkage on Hellinger distances, weighing each algorithm by how steady it is on the pair."""
    distance = weighted_distance(ensemble)
    return agglomerate(
        lambda start, stop: -distance(start, stop), np.ones(ensemble.n_objects), n_clusters, linkage
    )


def weighted_distance(ensemble: Ensemble) -> Callable[[int, int], np.ndarray]:
    """The function that gives the block ``[start:stop, start:]`` of H.

    Only runs that placed both objects count. With none, the distance is 1.
    """
    runs = [
        [_hellinger(ensemble.members[b]) for b in group]
        for group in runs_by_algorithm(ensemble).values()
    ]

    def distance(start: int, stop: int) -> np.ndarray:
        shape = stop - start, ensemble.n_objects - start
        weighted, weights = np.zeros((2, *shape))
        for algorithm in runs:
            count, total, squares = np.zeros((3, *shape))
            for hellinger in algorithm:
                squared, placed = hellinger(start, stop)
                count += placed
                total += np.sqrt(squared)
                squares += squared
            variance = np.full(shape, _UNKNOWN_VARIANCE)
            np.divide(count * squares - total**2, count * (count - 1), variance, where=count > 1)
            variance += _LEAST_VARIANCE
            weighted += total / variance
            weights += count / variance
        return np.divide(weighted, weights, out=np.ones(shape), where=weights > 0)

    return distance


def _hellinger(member: Member) -> Callable[[int, int], tuple[np.ndarray, np.ndarray]]:
    """Blocks of ‖√u_i − √u_j‖²/2 = 1 − √u_i·√u_j (0 unless both are placed), and which are."""
    labels, placed = member.labels, member.labels >= 0
    roots = None if member.is_crisp else np.sqrt(member.values)

    def block(start: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
        both = placed[start:stop, None] & placed[start:]
        if roots is None:
            return (both & (labels[start:stop, None] != labels[start:])).astype(np.float64), both
        return np.maximum(both - roots[start:stop] @ roots[start:].T, 0), both

    return block
