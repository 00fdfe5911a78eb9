"""Weighted k-means for the small problems inside a consensus.

On a few hundred rows scikit-learn's set-up, and its import, take longer than a whole solve.
"""

import numpy as np


def kmeans(
    points: np.ndarray,
    weights: np.ndarray,
    k: int,
    rng: np.random.Generator,
    n_init: int = 1,
    max_rounds: int = 30,
) -> np.ndarray:
    """The labels of the best of ``n_init`` runs of greedy k-means++ and Lloyd's method."""
    points = points - weights @ points / weights.sum()  # which keeps rounding out of the distances
    trials = 2 + int(np.log(k))
    seeds = (_seed(points, weights, rng.random((k, trials))) for _ in range(n_init))
    runs = (_lloyd(points, weights, centres, max_rounds) for centres in seeds)
    return min(runs, key=lambda run: run[0])[1]


def _seed(points: np.ndarray, weights: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """Each centre is the best of a few points, drawn by their squared distance from the others."""
    squares = np.einsum("ij,ij->i", points, points)
    nearest, chosen = np.full(len(points), 4 * squares.max() + 1), []
    for trials in [draws[0, :1], *draws[1:]]:
        odds = np.cumsum(weights * nearest)
        picks = np.minimum(np.searchsorted(odds, trials * odds[-1]), len(points) - 1)
        after = np.clip(squares + squares[picks, None] - 2 * points[picks] @ points.T, 0, nearest)
        best = (after @ weights).argmin()
        nearest = after[best]
        chosen.append(picks[best])
    return points[chosen]


def _lloyd(
    points: np.ndarray, weights: np.ndarray, centres: np.ndarray, max_rounds: int
) -> tuple[float, np.ndarray]:
    """The weighted sum of squares, less that of the points themselves, and the labels."""
    rows, labels = np.arange(len(points)), np.full(len(points), -1)
    for _ in range(max_rounds):
        distances = points @ (-2 * centres.T) + np.einsum("ij,ij->i", centres, centres)
        previous, labels = labels, distances.argmin(axis=1)
        if (labels == previous).all():
            break
        shares = np.zeros((len(centres), len(points)))
        shares[labels, rows] = weights
        mass = shares.sum(axis=1, keepdims=True)
        np.divide(shares @ points, mass, out=centres, where=mass > 0)
    return float(weights @ distances[rows, labels]), labels
