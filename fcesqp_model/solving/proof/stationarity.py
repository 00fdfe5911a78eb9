"""How far a point is from meeting the first-order conditions of Eq. 18.

With E = P Pᵀ − R and weights that sum to 1, the measure is the most that a step D can gain in

    Σ_kl w_k w_l |E + P Dᵀ + D Pᵀ|_kl + ½ Σ_k w_k ‖D_k‖²,   where P + D obeys Eqs. 18-2 and 18-3.

Only P Pᵀ is linearised, so the kinks stay in place. The gain is 0 exactly at stationary points, and
unlike the norm of a subgradient it is small near them. Squared loss is linearised as a whole.

The best step is sought with abs smoothed ever less. The slopes S met on the way lie in [−1, 1], so
S·E in place of |E| can only overstate the gain. The least such value is the one reported.
"""

import numpy as np

from ..._numerics.jit import serial_blas
from ...simplex import project_rows
from .pairs import Pairs

_WIDTHS = 0.25 ** np.arange(1, 8)  # of Huber's function, in mean absolute residuals
_WORK = 20_000_000  # steps × pairs at each width
_FEWEST_STEPS, _MOST_STEPS = 20, 300
_SETTLED = 0.01  # a width is done when its own first-order gain is this share of the estimate


@serial_blas
def stationarity(pairs: Pairs, membership: np.ndarray) -> float:
    """The gain per pair of objects, from above."""
    shares, step = pairs.shares, np.zeros_like(membership)
    if pairs.loss == "squared":
        weighted = shares[:, None] * membership
        gradient = 4 * (membership @ (membership.T @ weighted) - pairs.times(weighted))
        return _smooth_gain(membership, gradient, shares)

    least = loss = _sweep(pairs, membership, step, np.inf)[0]  # what slopes of 0 give
    if loss == 0:
        return 0.0
    n_steps = np.clip(_WORK // len(shares) ** 2, _FEWEST_STEPS, _MOST_STEPS)
    for width in loss * _WIDTHS:
        ahead = step
        for i in range(n_steps):  # accelerated projected gradient
            given_up, gradient, curvature = _sweep(pairs, membership, ahead, width)
            least = min(least, given_up + _smooth_gain(membership, gradient, shares))
            inside = project_rows(membership + ahead)
            if _smooth_gain(inside, gradient + ahead, shares) <= _SETTLED * least:
                break
            moved = membership + ahead - (gradient + ahead) / (1 + curvature[:, None])
            step, previous = project_rows(moved) - membership, step
            ahead = step + i / (i + 3) * (step - previous)
    return least


def _smooth_gain(membership: np.ndarray, gradient: np.ndarray, shares: np.ndarray) -> float:
    """The most that a feasible D gains in Σ_k w_k (gradient_k · D_k + ½ ‖D_k‖²)."""
    step = project_rows(membership - gradient) - membership
    return abs(float(shares @ (step * (gradient + step / 2)).sum(axis=1)))


def _sweep(
    pairs: Pairs, membership: np.ndarray, step: np.ndarray, width: float
) -> tuple[float, np.ndarray, np.ndarray]:
    """For Huber's slopes S after ``step``: Σ w w (|E| − S·E), the gradient, and row curvatures."""
    shares, n = pairs.shares, len(membership)
    weighted, sizes = shares[:, None] * membership, (membership**2).sum(axis=1)
    sizes = shares * (sizes - 1 / pairs.n_clusters)
    left, right = np.hstack([membership, step]), np.hstack([step, membership])
    given_up, gradient, curvature = 0.0, np.empty_like(membership), np.empty(n)
    for rows, target in pairs.blocks():
        residual = membership[rows] @ membership.T - target
        after = residual + left[rows] @ right.T
        stiffness = 1 / np.maximum(np.abs(after), width)  # as in reweighted least squares
        slopes = after * stiffness
        given_up += shares[rows] @ (np.abs(residual) - slopes * residual) @ shares
        gradient[rows], curvature[rows] = 2 * slopes @ weighted, 3 * stiffness @ sizes
    return float(given_up), gradient, curvature
