"""The native solver's inner loops.

Memberships are held transposed, as float32, and padded with zero rows to a multiple of four, so
that every loop runs over objects and vectorises.
"""

import numpy as np

from fcesqp_model.jit import kernel


@kernel
def sweep(
    matrix: np.ndarray,
    weights: np.ndarray,
    point: np.ndarray,
    width: float,
    first: int,
    last: int,
    gradient: np.ndarray,
    curvature: np.ndarray,
) -> tuple[float, float]:
    """Visit the pairs (k, l) with ``first`` ≤ k < ``last`` and l in k's block of 32 or before it.

    Writes their share of the Huber loss's gradient (over 2 w_k) and of the weight of each row's
    residuals that lie within ``width``. Returns their share of the Huber and the absolute loss.
    """
    n = len(weights)
    zero, half, eps = np.float32(0), np.float32(0.5), np.float32(width)
    slope, share = np.empty(n, np.float32), weights.copy()
    gradient.fill(0)
    curvature.fill(0)
    smooth = absolute = 0.0
    for k in range(first, last):
        # Pairs within a block of 32 are visited in both orders, each at half weight, so that the
        # loops below have no remainder.
        block = k - k % 32
        end = block + 32
        if k == block:
            for m in range(end):
                share[m] = half if m >= block else np.float32(1)
        w_k = weights[k]
        if w_k == 0:
            continue
        for m in range(end):
            slope[m] = -matrix[k, m]
        for j in range(0, len(point), 4):
            a, b, c, d = point[j], point[j + 1], point[j + 2], point[j + 3]
            a_k, b_k, c_k, d_k = a[k], b[k], c[k], d[k]
            for m in range(end):
                slope[m] += a_k * a[m] + b_k * b[m] + c_k * c[m] + d_k * d[m]
        row_smooth = row_absolute = row_curvature = zero
        for m in range(end):
            residual = slope[m]
            clipped = residual if residual < eps else eps
            clipped = clipped if clipped > -eps else -eps
            inside = share[m] if clipped == residual else zero
            slope[m] = clipped * share[m]
            row_smooth += weights[m] * slope[m] * (residual - half * clipped)
            row_absolute += weights[m] * share[m] * abs(residual)
            row_curvature += weights[m] * inside
            curvature[m] += w_k * inside
        curvature[k] += row_curvature
        smooth += 2.0 * w_k * row_smooth
        absolute += 2.0 * w_k * row_absolute
        for j in range(0, len(point), 2):
            a, b, g_a, g_b = point[j], point[j + 1], gradient[j], gradient[j + 1]
            a_k, b_k = w_k * a[k], w_k * b[k]
            sum_a = sum_b = zero
            for m in range(end):
                weighted = slope[m] * weights[m]
                sum_a += weighted * a[m]
                sum_b += weighted * b[m]
                g_a[m] += slope[m] * a_k
                g_b[m] += slope[m] * b_k
            g_a[k] += sum_a
            g_b[k] += sum_b
    return smooth, absolute
