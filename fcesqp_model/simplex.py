"""Projection onto the simplex (Eqs. 18-2 and 18-3), and a projected gradient step."""

import numpy as np

from .jit import kernel

LANES = 64


def project_rows(membership: np.ndarray) -> np.ndarray:
    """The nearest matrix whose rows are non-negative and sum to 1."""
    columns = np.array(membership.T, dtype=np.float64, order="C")
    project_columns(columns, len(columns))
    return np.ascontiguousarray(np.minimum(columns, 1.0).T)


@kernel
def project_columns(points: np.ndarray, k: int) -> None:
    """Project the first ``k`` entries of every column, in place, by Michelot's method.

    All columns advance together, which vectorises. Thresholds only rise and the rounds are
    bounded, so rounding cannot make it cycle.
    """
    n = points.shape[1]
    zero, one = points.dtype.type(0), points.dtype.type(1)
    threshold = np.full(n, -np.inf, points.dtype)
    total, active = np.empty(n, points.dtype), np.empty(n, points.dtype)
    for _ in range(k):
        for i in range(n):
            total[i], active[i] = -one, zero
        for j in range(k):
            for i in range(n):
                inside = points[j, i] > threshold[i]
                total[i] += points[j, i] if inside else zero
                active[i] += one if inside else zero
        raised = 0
        for i in range(n):
            level = total[i] / active[i]
            raised += level > threshold[i]
            threshold[i] = level if level > threshold[i] else threshold[i]
        if raised == 0:
            break
    for j in range(k):
        for i in range(n):
            value = points[j, i] - threshold[i]
            points[j, i] = value if value > zero else zero


def padded_columns(membership: np.ndarray) -> np.ndarray:
    """The transpose in float32, padded with zeros so that vectorised loops have no remainder."""
    n, k = membership.shape
    columns = np.zeros((k + -k % 4, n + -n % LANES), np.float32)
    columns[:k, :n] = membership.T
    return columns


@kernel
def advance(
    point: np.ndarray,
    ahead: np.ndarray,
    gradient: np.ndarray,
    steps: np.ndarray,
    momentum: float,
    k: int,
) -> None:
    """Step from ``ahead`` to the next ``point``, and look ahead of that again, both in place."""
    for j in range(k):
        for i in range(len(steps)):
            ahead[j, i] -= steps[i] * gradient[j, i]
    project_columns(ahead, k)
    push = np.float32(momentum)
    for j in range(k):
        for i in range(len(steps)):
            new = ahead[j, i]
            ahead[j, i] = new + push * (new - point[j, i])
            point[j, i] = new
