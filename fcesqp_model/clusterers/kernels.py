"""The steps of fuzzy c-means, compiled.

Objects lie along the last axis: points are D × M, and distances and memberships K × M. Every inner
loop then runs over objects, and vectorises whatever D and K are.
"""

import numpy as np

from ..jit import kernel

_BLOCK = 1024  # objects handled together, so that their rows stay in cache


@kernel
def squared_distances(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """‖x_i − v_k‖², from differences, which stay exact far from the origin."""
    n_features, n_objects = points.shape
    distances = np.zeros((len(centres), n_objects))
    for start in range(0, n_objects, _BLOCK):
        for k in range(len(centres)):
            total = distances[k, start : start + _BLOCK]
            for f in range(n_features):
                x, v = points[f, start : start + _BLOCK], centres[k, f]
                for i in range(len(total)):
                    total[i] += (x[i] - v) ** 2
    return distances


@kernel
def power(values: np.ndarray, exponent: float) -> np.ndarray:
    """``values ** exponent``; ``values`` itself at exponent 1."""
    if exponent == 1:
        return values
    result = np.empty_like(values)
    x, y = values.ravel(), result.ravel()
    if exponent == 2:
        for i in range(len(x)):
            y[i] = x[i] * x[i]
    else:
        for i in range(len(x)):
            y[i] = x[i] ** exponent
    return result


@kernel
def memberships(distances: np.ndarray, fuzzifier: float) -> np.ndarray:
    """u_ik ∝ δ_ik^(−1/(m−1)). An object on one or more centres is shared equally among those.

    Each δ is divided into the object's smallest first, so no power overflows.
    """
    n_clusters, n_objects = distances.shape
    nearest = distances[0].copy()
    for k in range(1, n_clusters):
        for i in range(n_objects):
            nearest[i] = min(nearest[i], distances[k, i])
    shares = np.empty_like(distances)
    for k in range(n_clusters):
        for i in range(n_objects):
            shares[k, i] = nearest[i] / distances[k, i] if distances[k, i] > nearest[i] else 1.0
    shares = power(shares, 1 / (fuzzifier - 1))
    total = np.zeros(n_objects)
    for k in range(n_clusters):
        for i in range(n_objects):
            total[i] += shares[k, i]
    for k in range(n_clusters):
        for i in range(n_objects):
            shares[k, i] /= total[i]
    return shares


@kernel
def move_centres(points: np.ndarray, weights: np.ndarray, centres: np.ndarray) -> None:
    """Set v_k to the mean of the points under row k of ``weights``. An emptied cluster stays."""
    n_features, n_objects = points.shape
    sums, mass = np.zeros(centres.shape), np.zeros(len(centres))
    for start in range(0, n_objects, _BLOCK):
        for k in range(len(centres)):
            w = weights[k, start : start + _BLOCK]
            total = 0.0
            for i in range(len(w)):
                total += w[i]
            mass[k] += total
            for f in range(n_features):
                x, total = points[f, start : start + _BLOCK], 0.0
                for i in range(len(w)):
                    total += w[i] * x[i]
                sums[k, f] += total
    for k in range(len(centres)):
        if mass[k] > 1e-200:
            for f in range(n_features):
                centres[k, f] = sums[k, f] / mass[k]


@kernel
def has_moved(before: np.ndarray, after: np.ndarray, tolerance: float) -> bool:
    """Whether any membership changed by ``tolerance`` or more."""
    x, y = before.ravel(), after.ravel()
    for i in range(len(x)):  # noqa: SIM110 (Numba has no generator expressions)
        if abs(x[i] - y[i]) >= tolerance:
            return True
    return False
