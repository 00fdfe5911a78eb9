"""Choosing among the memberships that share one P Pᵀ.

For an orthogonal Q with Q 1 = 1, the matrix P Q has the same row sums and the same P Pᵀ. Unless
the bounds stop it, a solver can therefore end anywhere along such a rotation, with any labels.
"""

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..formulation.problem import Problem, pair_loss
from ..simplex import project_rows

_ROUNDING = 1e-9
_SOLVER_PRECISION = 1e-4
_BISECTIONS = 8


def rotate_back(problem: Problem, membership: np.ndarray, objective: float) -> np.ndarray:
    """``membership`` rotated toward the problem's guess, or without one toward a crisp partition.

    The objective stays the same, and each cluster keeps its column.
    """
    weights, guess = problem.weights[:, None], problem.guess
    if guess is not None:
        below, above = weights.sum() ** 2 * pair_loss(
            np.array([_ROUNDING, _SOLVER_PRECISION]), problem.loss
        )
        if -below <= objective - problem.objective(guess) <= above:
            return guess @ nearest_permutation(guess.T @ (weights * membership))
    aim = _crisp_partition(membership, weights) if guess is None else guess
    rotation = _nearest_rotation(membership.T @ (weights * aim))
    rotation = rotation @ nearest_permutation(rotation).T

    # Go as far along the rotation as the simplex allows.
    best, share, step = membership, 1.0, 0.5
    for _ in range(_BISECTIONS):
        rotated = membership @ _nearest_rotation(
            share * rotation + (1 - share) * np.eye(len(rotation))
        )
        if inside := rotated.min() >= -_ROUNDING:
            best = rotated
            if share == 1.0:
                break
        share, step = share + (step if inside else -step), step / 2
    return membership if best is membership else project_rows(best)


def nearest_permutation(overlap: np.ndarray) -> np.ndarray:
    """The permutation matrix that covers the most of ``overlap``."""
    return np.eye(len(overlap))[linear_sum_assignment(overlap, maximize=True)[1]]


def _nearest_rotation(overlap: np.ndarray) -> np.ndarray:
    """The orthogonal Q with Q 1 = 1 that maximises trace(Qᵀ overlap)."""
    centred = overlap - overlap.mean(axis=0)
    centred -= centred.mean(axis=1, keepdims=True)
    # The constant makes the ones vector the leading singular vector on both sides.
    left, _, right = np.linalg.svd(centred + max(np.abs(centred).max(), _ROUNDING) * 2)
    return left @ right


def _crisp_partition(membership: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A crisp partition close to some rotation of ``membership``, and the same for all of them."""
    k = membership.shape[1]
    rest, corners = membership.copy(), []
    for _ in range(k):  # the K rows that span the most
        corners.append(int(np.square(rest).sum(axis=1).argmax()))
        corner = rest[corners[-1]]
        rest = rest - np.outer(rest @ corner, corner) / max(corner @ corner, _ROUNDING**2)
    overlap = membership[corners].T
    for _ in range(_BISECTIONS):
        crisp = np.eye(k)[(membership @ _nearest_rotation(overlap)).argmax(axis=1)]
        overlap = membership.T @ (weights * crisp)
    return crisp
