"""Projection onto the simplex (Eqs. 18-2 and 18-3), and an accelerated projected gradient step.

The fast loops hold P − 1/K, transposed, in float32. As rows of P sum to 1, P Pᵀ is 1/K plus the
same product of those differences, which keep their precision when P is nearly uniform.
"""

import numpy as np

from ._numerics.jit import kernel

LANES = 64
"""Objects are padded to a multiple of this, and clusters to a multiple of four."""


def project_rows(membership: np.ndarray) -> np.ndarray:
    """The nearest matrix whose rows are non-negative and sum to 1."""
    columns = np.array(membership.T, dtype=np.float64, order="C")
    _project_columns(columns, len(columns), np.ones((1, len(membership))))
    columns[columns < 1e-15] = 0  # rounding
    return np.ascontiguousarray(np.minimum(columns, 1.0).T)


def to_columns(membership: np.ndarray) -> np.ndarray:
    """Memberships in the form of the fast loops."""
    n, k = membership.shape
    columns = aligned_zeros(k + -k % 4, n + -n % LANES)
    columns[:k, :n] = membership.T - 1 / k
    return columns


def from_columns(columns: np.ndarray, n: int, k: int) -> np.ndarray:
    """The inverse of `to_columns`, with float32's rounding taken off zeros and row sums."""
    membership = columns[:k, :n].T.astype(np.float64, order="C") + 1 / k
    membership[membership < 3e-7] = 0
    return membership / membership.sum(axis=1, keepdims=True)


def spread(columns: np.ndarray, weights: np.ndarray) -> float:
    """The largest curvature of one row's squared loss against these weighted columns."""
    return max(float(np.linalg.eigvalsh((columns * weights) @ columns.T)[-1]), 1e-20)


@kernel
def aligned_zeros(n_rows: int, n_columns: int) -> np.ndarray:
    """A float32 matrix that starts on a cache line, which makes wide loads a third faster."""
    size = n_rows * n_columns
    buffer = np.zeros(size + 16, np.float32)
    skip = -np.int64(buffer.ctypes.data) % 64 // 4
    return buffer[skip : skip + size].reshape(n_rows, n_columns)


@kernel
def advance(
    point: np.ndarray,
    ahead: np.ndarray,
    gradient: np.ndarray,
    steps: np.ndarray,
    momentum: float,
    k: int,
) -> None:
    """Step from ``ahead`` to the next ``point``, and look ahead of that again, both in place.

    ``steps`` has a row for each cluster, or one row for all.
    """
    uniform, push = np.float32(1 / k), np.float32(momentum)
    for j in range(k):
        step = steps[j % len(steps)]
        for i in range(len(step)):
            ahead[j, i] += uniform - step[i] * gradient[j, i]
    _project_columns(ahead, k, steps)
    for j in range(k):
        for i in range(point.shape[1]):
            new = ahead[j, i] - uniform
            ahead[j, i] = new + push * (new - point[j, i])
            point[j, i] = new


@kernel
def _project_columns(points: np.ndarray, k: int, steps: np.ndarray) -> None:
    """Project each column's first ``k`` entries in place, moving them in proportion to ``steps``.

    This is Michelot's method. All columns advance together, which vectorises. Thresholds only
    rise and the rounds are bounded, so rounding cannot make it cycle.
    """
    n = points.shape[1]
    zero, one = points.dtype.type(0), points.dtype.type(1)
    threshold = np.full(n, -np.inf, points.dtype)
    total, active = np.empty_like(threshold), np.empty_like(threshold)
    for _ in range(k):
        for i in range(n):
            total[i], active[i] = -one, zero
        for j in range(k):
            step = steps[j % len(steps)]
            for i in range(n):
                value, size = points[j, i], step[i]
                inside = value > threshold[i] * size
                total[i] += value if inside else zero
                active[i] += size if inside else zero
        raised = 0
        for i in range(n):
            level = total[i] / active[i]
            raised += level > threshold[i]
            threshold[i] = level if level > threshold[i] else threshold[i]
        if raised == 0:
            break
    for j in range(k):
        step = steps[j % len(steps)]
        for i in range(n):
            value = points[j, i] - threshold[i] * step[i]
            points[j, i] = value if value > zero else zero
