"""Weighted k-means for the small problems inside a consensus.

On a few hundred rows scikit-learn's set-up, and its import, take longer than a whole solve.
"""

import numpy as np

from .jit import kernel


def kmeans(
    points: np.ndarray,
    weights: np.ndarray,
    k: int,
    rng: np.random.Generator,
    n_init: int = 1,
    max_rounds: int = 30,
) -> np.ndarray:
    """The labels of the best of ``n_init`` runs of greedy k-means++ and Lloyd's method."""
    columns = np.ascontiguousarray(points.T, np.float32)
    trials = 2 + int(np.log(k))
    runs = [_run(columns, weights, rng.random((k, trials)), max_rounds) for _ in range(n_init)]
    return min(runs, key=lambda run: run[0])[1]


@kernel
def _distances(columns: np.ndarray, centre: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(out)):
        out[i] = 0
    for d in range(len(columns)):
        value = centre[d]
        for i in range(len(out)):
            out[i] += (columns[d, i] - value) * (columns[d, i] - value)


@kernel
def _seed(columns: np.ndarray, weights: np.ndarray, draws: np.ndarray) -> np.ndarray:
    n = len(weights)
    centres = np.empty((len(draws), len(columns)), np.float32)
    nearest, distance = np.full(n, 1e9, np.float32), np.empty(n, np.float32)
    potential = 0.0
    for i in range(n):
        potential += weights[i] * nearest[i]
    for j in range(len(draws)):
        best, best_nearest = np.inf, nearest
        for draw in draws[j, : draws.shape[1] if j else 1]:
            pick, left = 0, draw * potential - weights[0] * nearest[0]
            while left > 0 and pick < n - 1:
                pick += 1
                left -= weights[pick] * nearest[pick]
            centre = columns[:, pick].copy()
            _distances(columns, centre, distance)
            total = 0.0
            for i in range(n):
                distance[i] = min(distance[i], nearest[i])
                total += weights[i] * distance[i]
            if total < best:
                best, best_nearest = total, distance.copy()
                for d in range(len(centre)):
                    centres[j, d] = centre[d]
        potential, nearest = best, best_nearest
    return centres


@kernel
def _run(
    columns: np.ndarray, weights: np.ndarray, draws: np.ndarray, max_rounds: int
) -> tuple[float, np.ndarray]:
    centres = _seed(columns, weights, draws)
    n, k = len(weights), len(centres)
    labels, previous = np.zeros(n, np.int32), np.full(n, -1, np.int32)
    nearest, distance = np.empty(n, np.float32), np.empty(n, np.float32)
    inertia = 0.0
    for _ in range(max_rounds):
        for j in range(k):
            _distances(columns, centres[j], distance)
            for i in range(n):
                closer = j == 0 or distance[i] < nearest[i]
                labels[i] = j if closer else labels[i]
                nearest[i] = distance[i] if closer else nearest[i]
        mass, inertia, moved = np.zeros(k), 0.0, 0
        for i in range(n):
            mass[labels[i]] += weights[i]
            inertia += weights[i] * nearest[i]
            moved += labels[i] != previous[i]
            previous[i] = labels[i]
        if moved == 0:
            break
        for d in range(len(columns)):
            sums = np.zeros(k)
            for i in range(n):
                sums[labels[i]] += weights[i] * columns[d, i]
            for j in range(k):
                if mass[j] > 0:
                    centres[j, d] = sums[j] / mass[j]
    return inertia, labels
