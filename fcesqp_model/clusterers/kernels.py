"""The steps of fuzzy c-means, compiled.

Objects lie along the last axis: points are D × M, and distances and memberships K × M. Every inner
loop then runs over objects, and vectorises whatever D and K are.
"""

from math import factorial, log

import numpy as np

from .._numerics.jit import kernel

_BLOCK = 512  # objects handled together, so that their rows stay in cache
_SQRT_HALF_BITS = 0x3FE6A09E667F3BCD
_LOG2_SERIES = tuple(2 / log(2) / n for n in range(19, 0, -2))  # log₂((1+s)/(1−s))/s, in s²
_EXP2_SERIES = tuple(log(2) ** n / factorial(n) for n in range(12, -1, -1))


@kernel
def squared_distances(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """‖x_i − v_k‖², from differences, which stay exact far from the origin."""
    n_features, n_objects = points.shape
    distances = np.zeros((len(centres), n_objects))
    for start in range(0, n_objects, _BLOCK):
        for f in range(n_features):
            x = points[f, start : start + _BLOCK]
            for k in range(len(centres)):
                total, v = distances[k, start : start + _BLOCK], centres[k, f]
                for i in range(len(total)):
                    total[i] += (x[i] - v) ** 2
    return distances


@kernel
def whitened_distances(points: np.ndarray, centres: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """‖T_k (x_i − v_k)‖², for the upper triangular matrices T_k in ``factors``."""
    n_features, n_objects = points.shape
    distances = np.zeros((len(centres), n_objects))
    offsets, row = np.empty((n_features, _BLOCK)), np.empty(_BLOCK)
    for start in range(0, n_objects, _BLOCK):
        for k in range(len(centres)):
            total = distances[k, start : start + _BLOCK]
            for r in range(n_features - 1, -1, -1):
                x, v, t = points[r, start : start + _BLOCK], centres[k, r], factors[k, r, r]
                for i in range(len(total)):
                    offsets[r, i] = x[i] - v
                    row[i] = t * (x[i] - v)
                for f in range(r + 1, n_features):
                    t = factors[k, r, f]
                    for i in range(len(total)):
                        row[i] += t * offsets[f, i]
                for i in range(len(total)):
                    total[i] += row[i] * row[i]
    return distances


@kernel
def power(values: np.ndarray, exponent: float) -> np.ndarray:
    """``values ** exponent`` for values in [0, 1]; ``values`` itself at exponent 1.

    The C library's pow does not vectorise, and would take most of FCM's time. This is
    2^(exponent · log₂ x) by two series, good to about 13 digits. Results under 1e-300 become 0.
    """
    if exponent == 1:
        return values
    result = np.empty_like(values)
    x, y = values.ravel(), result.ravel()
    if exponent == 2:
        for i in range(len(x)):
            y[i] = x[i] * x[i]
        return result
    for i in range(len(x)):
        bits = np.float64(x[i]).view(np.int64)
        octave = (bits - _SQRT_HALF_BITS) >> 52
        mantissa = np.int64(bits - (octave << 52)).view(np.float64)  # in [√½, √2)
        s, series = (mantissa - 1) / (mantissa + 1), 0.0
        for coefficient in _LOG2_SERIES:
            series = series * (s * s) + coefficient
        y[i] = exponent * (octave + s * series) if x[i] > 1e-300 else -np.inf
    for i in range(len(y)):
        logarithm = max(y[i], -1000.0)
        whole, series = np.floor(logarithm + 0.5), 0.0
        for coefficient in _EXP2_SERIES:
            series = series * (logarithm - whole) + coefficient
        scale = np.int64((np.int32(whole) + 1023) << 52).view(np.float64)
        y[i] = series * scale if logarithm > -997 else 0.0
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
    sums = np.zeros(centres.shape)
    for start in range(0, n_objects, _BLOCK):
        for f in range(n_features):
            x = points[f, start : start + _BLOCK]
            for k in range(len(centres)):
                w, total = weights[k, start : start + _BLOCK], 0.0
                for i in range(len(w)):
                    total += w[i] * x[i]
                sums[k, f] += total
    for k in range(len(centres)):
        mass = 0.0
        for i in range(n_objects):
            mass += weights[k, i]
        if mass > 1e-200:
            for f in range(n_features):
                centres[k, f] = sums[k, f] / mass


@kernel
def has_moved(before: np.ndarray, after: np.ndarray, tolerance: float) -> bool:
    """Whether any membership changed by ``tolerance`` or more."""
    x, y = before.ravel(), after.ravel()
    for i in range(len(x)):  # noqa: SIM110 (Numba has no generator expressions)
        if abs(x[i] - y[i]) >= tolerance:
            return True
    return False
