"""What each label is worth to each object, which the integer step maximises."""

import numpy as np

from ...formulation.problem import Problem

_AFFINITY = 0.1  # its weight beside the free membership, which it should seldom overrule


def label_scores(free: np.ndarray, affinity: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each object's free membership, and then its ``affinity``, times its relative weight.

    An object with no affinity for any other cluster prefers those that border on its own.
    """
    borders = free.T @ affinity / np.maximum(free.sum(axis=0), 1e-12)[:, None]
    score = free + affinity @ (_AFFINITY * (np.eye(len(borders)) + 0.1 * borders))
    score *= (weights / weights.mean())[:, None]
    return score


def matrix_affinity(problem: Problem, membership: np.ndarray) -> np.ndarray:
    """Each row's mean co-association with each cluster."""
    weighted = problem.weights[:, None] * membership
    return problem.matrix @ (weighted / np.maximum(weighted.sum(axis=0), 1e-12))
