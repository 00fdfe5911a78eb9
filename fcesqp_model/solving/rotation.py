"""Choosing among the memberships that share one P Pᵀ.

For an orthogonal Q with Q 1 = 1, the matrix P Q has the same row sums and the same P Pᵀ. Unless
the bounds stop it, a solver can therefore end anywhere along such a turn, with any labels.
"""

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..problem import Problem, pair_loss
from ..simplex import project_rows

_ROUNDING = 1e-9
_SOLVER_PRECISION = 1e-4
_BISECTIONS = 8


def turn_back(problem: Problem, membership: np.ndarray, objective: float) -> np.ndarray:
    """``membership`` turned toward the problem's guess, or without one toward a crisp partition.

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
    turn = _nearest_turn(membership.T @ (weights * aim))
    turn = turn @ nearest_permutation(turn).T

    # Go as far along the turn as the simplex allows.
    best, share, step = membership, 1.0, 0.5
    for _ in range(_BISECTIONS):
        turned = membership @ _nearest_turn(share * turn + (1 - share) * np.eye(len(turn)))
        if inside := turned.min() >= -_ROUNDING:
            best = turned
            if share == 1.0:
                break
        share, step = share + (step if inside else -step), step / 2
    return membership if best is membership else project_rows(best)


def nearest_permutation(overlap: np.ndarray) -> np.ndarray:
    """The permutation matrix that covers the most of ``overlap``."""
    return np.eye(len(overlap))[linear_sum_assignment(overlap, maximize=True)[1]]


def _nearest_turn(overlap: np.ndarray) -> np.ndarray:
    """The orthogonal Q with Q 1 = 1 that maximises trace(Qᵀ overlap)."""
    centred = overlap - overlap.mean(axis=0)
    centred -= centred.mean(axis=1, keepdims=True)
    # The constant makes the ones vector the leading singular vector on both sides.
    left, _, right = np.linalg.svd(centred + max(np.abs(centred).max(), _ROUNDING) * 2)
    return left @ right


def _crisp_partition(membership: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A crisp partition close to some turn of ``membership``, and the same for every turn."""
    k = membership.shape[1]
    rest, corners = membership.copy(), []
    for _ in range(k):  # the K rows that span the most
        corners.append(int(np.square(rest).sum(axis=1).argmax()))
        corner = rest[corners[-1]]
        rest = rest - np.outer(rest @ corner, corner) / max(corner @ corner, _ROUNDING**2)
    overlap = membership[corners].T
    for _ in range(_BISECTIONS):
        crisp = np.eye(k)[(membership @ _nearest_turn(overlap)).argmax(axis=1)]
        overlap = membership.T @ (weights * crisp)
    return crisp
