"""Weighted average linkage in which ties go to the smallest pair."""

import numpy as np

from ..jit import kernel

_TIE = 1e-7  # what a pair's share of all objects costs it, in similarity


def average_linkage(similarity: np.ndarray, weights: np.ndarray, n_groups: int) -> np.ndarray:
    """Each item's group, numbered by first appearance, when at most ``n_groups`` remain."""
    roots = _merge(np.array(similarity, order="C"), weights / weights.sum(), n_groups)
    return np.unique(roots, return_inverse=True)[1]


@kernel
def _best_partner(similarity: np.ndarray, weights: np.ndarray, a: int) -> tuple[int, float]:
    partner, best = -1, -np.inf
    for b in range(a + 1, len(weights)):
        score = similarity[a, b] - _TIE * (weights[a] + weights[b])
        if weights[b] > 0 and score > best:
            partner, best = b, score
    return partner, best


@kernel
def _merge(similarity: np.ndarray, weights: np.ndarray, n_groups: int) -> np.ndarray:
    n = len(weights)
    roots, partner, score = np.arange(n), np.empty(n, np.int64), np.empty(n)
    for a in range(n):
        partner[a], score[a] = _best_partner(similarity, weights, a)
    for _ in range(n - n_groups):
        a = 0
        for c in range(n):
            a = c if score[c] > score[a] else a
        b = partner[a]
        share = weights[b] / (weights[a] + weights[b])
        weights[a], weights[b], score[b] = weights[a] + weights[b], 0.0, -np.inf
        for c in range(n):
            similarity[a, c] += share * (similarity[b, c] - similarity[a, c])
            similarity[c, a] = similarity[a, c]
            roots[c] = a if roots[c] == b else roots[c]
        # A merged group is never nearer than both its parts, so other partners still hold.
        for c in range(b):
            if weights[c] > 0 and (partner[c] == a or partner[c] == b):
                partner[c], score[c] = _best_partner(similarity, weights, c)
    return roots
