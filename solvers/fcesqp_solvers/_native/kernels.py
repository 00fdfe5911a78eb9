"""The native solver's inner loop: one pass over the pairs gives the loss and its gradient."""

import numpy as np

from fcesqp_model._numerics.jit import kernel
from fcesqp_model.simplex import LANES


@kernel
def sweep(
    matrix: np.ndarray,
    weights: np.ndarray,
    point: np.ndarray,
    width: float,
    first: int,
    last: int,
    out: np.ndarray,
    scratch: np.ndarray,
) -> tuple[float, float]:
    """Visit the pairs below the diagonal in the rows from ``first`` to ``last``, two rows at once.

    ``point`` is transposed and padded. Adds these pairs' share of the Huber loss's gradient
    (over 2 w_k) to ``out[:-1]``, and of each row's curvature, Σ_l w_l min(1, width/|residual|),
    to ``out[-1]``. Returns their share of the Huber loss and of the absolute loss.
    ``scratch`` has three rows.
    """
    zero, half, eps = np.float32(0), np.float32(0.5), np.float32(width)
    slope_0, slope_1, share, curve = scratch[0], scratch[1], scratch[2], out[-1]
    smooth = absolute = np.float64(0)
    for k in range(first, last, 2):
        # A block on the diagonal is visited whole, at half weight, so no loop has a remainder.
        block = k - k % LANES
        end = block + LANES
        if k == block:
            for m in range(end):
                share[m] = half if m >= block else np.float32(1)
        w_0, w_1 = weights[k], weights[k + 1]

        for m in range(end):
            slope_0[m], slope_1[m] = -matrix[k, m], -matrix[k + 1, m]
        for j in range(0, len(point), 4):
            a, b, c, d = point[j], point[j + 1], point[j + 2], point[j + 3]
            a_0, b_0, c_0, d_0 = a[k], b[k], c[k], d[k]
            a_1, b_1, c_1, d_1 = a[k + 1], b[k + 1], c[k + 1], d[k + 1]
            for m in range(end):
                a_m, b_m, c_m, d_m = a[m], b[m], c[m], d[m]
                slope_0[m] += a_0 * a_m + b_0 * b_m + c_0 * c_m + d_0 * d_m
                slope_1[m] += a_1 * a_m + b_1 * b_m + c_1 * c_m + d_1 * d_m

        huber = plain = curve_0 = curve_1 = zero
        for m in range(end):
            r_0, r_1, h, w = slope_0[m], slope_1[m], share[m], weights[m]
            c_0, c_1 = r_0 if r_0 < eps else eps, r_1 if r_1 < eps else eps
            c_0, c_1 = c_0 if c_0 > -eps else -eps, c_1 if c_1 > -eps else -eps
            size_0, size_1 = abs(r_0), abs(r_1)
            ratio_0 = h * eps / (size_0 if size_0 > eps else eps)
            ratio_1 = h * eps / (size_1 if size_1 > eps else eps)
            slope_0[m], slope_1[m] = c_0 * h, c_1 * h
            huber += w * h * (w_0 * c_0 * (r_0 - half * c_0) + w_1 * c_1 * (r_1 - half * c_1))
            plain += w * h * (w_0 * size_0 + w_1 * size_1)
            curve_0 += w * ratio_0
            curve_1 += w * ratio_1
            curve[m] += w_0 * ratio_0 + w_1 * ratio_1
        curve[k] += curve_0
        curve[k + 1] += curve_1
        smooth += 2.0 * np.float64(huber)
        absolute += 2.0 * np.float64(plain)

        for j in range(0, len(point), 2):
            a, b, gradient_a, gradient_b = point[j], point[j + 1], out[j], out[j + 1]
            a_0, b_0, a_1, b_1 = w_0 * a[k], w_0 * b[k], w_1 * a[k + 1], w_1 * b[k + 1]
            sum_a_0 = sum_b_0 = sum_a_1 = sum_b_1 = zero
            for m in range(end):
                s_0, s_1, a_m, b_m = slope_0[m], slope_1[m], a[m] * weights[m], b[m] * weights[m]
                sum_a_0 += s_0 * a_m
                sum_b_0 += s_0 * b_m
                sum_a_1 += s_1 * a_m
                sum_b_1 += s_1 * b_m
                gradient_a[m] += s_0 * a_0 + s_1 * a_1
                gradient_b[m] += s_0 * b_0 + s_1 * b_1
            gradient_a[k] += sum_a_0
            gradient_b[k] += sum_b_0
            gradient_a[k + 1] += sum_a_1
            gradient_b[k + 1] += sum_b_1
    return smooth, absolute
