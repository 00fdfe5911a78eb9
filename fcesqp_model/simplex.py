"""Projection onto the simplex (Eqs. 18-2 and 18-3), and an accelerated projected gradient step.

The fast loops hold P − 1/K, transposed, in float32. As rows of P sum to 1, P Pᵀ is 1/K plus the
same product of those differences, which keep their precision when P is nearly uniform.
"""

import numpy as np

from ._numerics.jit import kernel

LANES = 64
"""Objects are padded to a multiple of this, and clusters to a multiple of four."""


def project_rows(membership: np.ndarray) -> np.ndarray:
    """The nearest matrix whose rows are non-negative and sum to 1.

    A row x becomes max(x − τ, 0), where τ = max over j of (its j largest entries' sum − 1)/j.
    """
    rows = np.array(membership, dtype=np.float64, order="C")
    sums = np.sort(rows, axis=1)[:, ::-1].cumsum(axis=1)
    rows -= ((sums - 1) / np.arange(1, rows.shape[1] + 1)).max(axis=1, keepdims=True)
    rows[rows < 1e-15] = 0  # with what rounding leaves
    return np.minimum(rows, 1.0, out=rows)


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


def aligned_zeros(n_rows: int, n_columns: int) -> np.ndarray:
    """A float32 matrix that starts on a cache line, which makes wide loads a third faster."""
    size = n_rows * n_columns
    buffer = np.zeros(size + 16, np.float32)
    skip = -buffer.ctypes.data % 64 // 4
    return buffer[skip : skip + size].reshape(n_rows, n_columns)


@kernel
def advance(
    point: np.ndarray,
    ahead: np.ndarray,
    gradient: np.ndarray,
    steps: np.ndarray,
    momentum: float,
    k: int,
    scratch: np.ndarray,
) -> None:
    """Step from ``ahead`` to the next ``point``, and look ahead of that again, both in place.

    ``steps`` has a row for each cluster, or one row for all. ``scratch`` has three rows.

    Each object is projected back onto the simplex, with its memberships moved in proportion to
    their steps, by Michelot's method. All objects advance together, which vectorises. Thresholds
    only rise and the rounds are bounded, so rounding cannot make it cycle.
    """
    n, zero, uniform, push = point.shape[1], np.float32(0), np.float32(1 / k), np.float32(momentum)
    threshold, total, active = scratch[0], scratch[1], scratch[2]
    for j in range(k):
        step = steps[j % len(steps)]
        for i in range(n):
            ahead[j, i] += uniform - step[i] * gradient[j, i]

    for i in range(n):
        threshold[i] = -np.inf
    for _ in range(k):
        for i in range(n):
            total[i], active[i] = -1, zero
        for j in range(k):
            step = steps[j % len(steps)]
            for i in range(n):
                value, size = ahead[j, i], step[i]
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
            value = ahead[j, i] - threshold[i] * step[i]
            new = (value if value > zero else zero) - uniform
            ahead[j, i] = new + push * (new - point[j, i])
            point[j, i] = new
