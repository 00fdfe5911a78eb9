"""Scoring chromosomes: weighted FCM from a fixed start, then a validity index (Eqs. 1-5)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._numerics.jit import kernel, thread_count, thread_map
from ..clusterers.kernels import has_moved, memberships, move_centres, power, squared_distances

INFEASIBLE = 1e30  # the index of a solution whose centres coincide
_MIN_SEPARATION = 1e-12
_MIN_WEIGHT = 0.05
_MAX_ITER, _TOLERANCE = 15, 0.01  # the paper's stopping rule for FCM


def decode_weights(genes: np.ndarray) -> np.ndarray:
    """Feature weights from genes in [−1, 1], so that a uniform gene is off half the time.

    The largest weight becomes 1. Weights under 0.05 become 0: they would count as features and
    have no effect.
    """
    weights = np.maximum(genes, 0)
    weights /= np.maximum(weights.max(axis=-1, keepdims=True), np.finfo(float).tiny)
    return np.where(weights < _MIN_WEIGHT, 0.0, weights)


class Index(NamedTuple):
    """Which validity index to take, and in which form."""

    plain: bool  # plain distances, not their squares
    exponent_is_m: bool  # memberships raised to m, not to 2
    on_all: bool  # measured on all features, not on the weighted ones
    wb: bool = False  # the WB index, not Xie-Beni's


@dataclass(frozen=True)
class Fitness:
    """What every evaluation shares.

    Attributes:
        points: The scaled features, D × M.
        starts: For each K, the K × M memberships that FCM starts from.
        index: The form of the index.
    """

    points: np.ndarray
    starts: dict[int, np.ndarray]
    index: Index

    def solve(
        self, n_clusters: int, fuzzifier: float, weights: np.ndarray
    ) -> tuple[float, np.ndarray, np.ndarray]:
        """One solution's index, K × M memberships, and centres on its weighted features."""
        return _solve(self.points, self.starts[n_clusters], fuzzifier, weights, self.index)

    def indices(
        self, n_clusters: np.ndarray, fuzzifiers: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        """The index of each solution in a population."""
        indices, n_threads = np.empty(len(n_clusters)), thread_count()

        def score(thread: int) -> None:
            for k, start in self.starts.items():
                rows = np.flatnonzero(n_clusters == k)[thread::n_threads]
                indices[rows] = _indices(
                    self.points, start, fuzzifiers[rows], weights[rows], self.index
                )

        thread_map(score, range(n_threads))
        return indices


@kernel
def _indices(
    points: np.ndarray, start: np.ndarray, fuzzifiers: np.ndarray, weights: np.ndarray, index: Index
) -> np.ndarray:
    indices = np.empty(len(fuzzifiers))
    for s in range(len(indices)):
        indices[s] = _solve(points, start, fuzzifiers[s], weights[s], index)[0]
    return indices


@kernel
def _solve(
    points: np.ndarray, start: np.ndarray, fuzzifier: float, weights: np.ndarray, index: Index
) -> tuple[float, np.ndarray, np.ndarray]:
    selected = np.flatnonzero(weights)
    weighted = np.empty((len(selected), points.shape[1]))
    for row, f in enumerate(selected):
        for i in range(points.shape[1]):
            weighted[row, i] = weights[f] * points[f, i]  # Eq. 2
    membership, centres = start, np.zeros((len(start), len(selected)))
    for _ in range(_MAX_ITER):
        move_centres(weighted, power(membership, fuzzifier), centres)
        previous = membership
        membership = memberships(squared_distances(weighted, centres), fuzzifier)
        if not has_moved(previous, membership, _TOLERANCE):
            break
    mass = power(membership, fuzzifier if index.exponent_is_m else 2.0)
    if not index.on_all:
        return _validity(weighted, mass, centres, index), membership, centres
    whole_centres = np.zeros((len(start), len(points)))
    move_centres(points, mass, whole_centres)
    return _validity(points, mass, whole_centres, index), membership, centres


@kernel
def _validity(points: np.ndarray, mass: np.ndarray, centres: np.ndarray, index: Index) -> float:
    """Xie-Beni's W / (M min ‖v_k − v_t‖²), or the WB index K^(1 + 1/D) M/(M − K) W / B.

    W = Σ mass_ik ‖x_i − v_k‖² is the scatter within clusters, and B = Σ mass_ik ‖v_k − v̄‖² that
    between them. Merely cutting a cloud into K parts divides W by about K^(2/D). The usual WB
    index, K W / B, does not outweigh that on one or two features, hence the larger power of K.
    M/(M − K) allows for the degrees of freedom that the centres take from a short table.
    """
    gaps, separation = squared_distances(centres.T.copy(), centres), np.inf
    for k in range(len(centres)):
        for other in range(k):
            separation = min(separation, gaps[k, other])  # Eq. 4
    if separation < _MIN_SEPARATION:
        return INFEASIBLE
    distances = squared_distances(points, centres)
    if index.plain:
        distances, gaps, separation = np.sqrt(distances), np.sqrt(gaps), np.sqrt(separation)
    within, sizes = 0.0, np.zeros(len(centres))
    for k in range(len(centres)):
        size = 0.0
        for i in range(points.shape[1]):
            within += mass[k, i] * distances[k, i]  # Eq. 3
            size += mass[k, i]
        sizes[k] = size
    if not index.wb:
        return within / (points.shape[1] * separation)  # Eq. 5
    between = 0.0  # Σ n_k n_t ‖v_k − v_t‖² over the pairs, which is B Σ n_k
    for k in range(len(centres)):
        for other in range(k):
            between += sizes[k] * sizes[other] * gaps[k, other]
    (n_features, n_objects), n_clusters = points.shape, len(centres)
    penalty = n_clusters ** (1 + 1 / n_features) * n_objects / max(n_objects - n_clusters, 1)
    return penalty * within / (between / sizes.sum())
