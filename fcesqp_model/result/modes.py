"""Modes: the distinct solutions that repeated runs fall into.

Two members are compared by 1 − RV, where RV = ‖AᵀB‖² / (‖AᵀA‖·‖BᵀB‖) for their centred membership
matrices A and B. That is the cosine between their centred co-associations, so no clusters have to
be matched. For crisp members it is close to the adjusted Rand index.
"""

import itertools

import numpy as np
from scipy.optimize import linear_sum_assignment

from .._numerics.linkage import average_linkage
from ..ensemble import Member
from ..ensemble.blocks import Members
from ..ensemble.rows import take

_SAME_SHARE, _SAME_OBJECTS = 0.04, 2  # solutions that move no more than either are the same
_REASONABLE, _WEAK = 0.5, 0.25  # Kaufman and Rousseeuw's grades of the mean silhouette
_MAX_MODES = 12
_FEWEST_RUNS = 6  # where most members have other cluster counts
_OBJECTS = 2000
_REFERENCE_RUNS = 200
_REFERENCE_CLUSTERS = 2000


def find_modes(members: Members, membership: np.ndarray) -> np.ndarray:
    """Each member's mode, numbered from the largest; ``membership`` is their consensus.

    Only a member with the consensus's K clusters is a solution, and if there are several modes
    the other members get -1. Average linkage groups those runs, and the cut with the best mean
    silhouette is taken if that is high enough. A weak one will do if two modes of three or more
    runs each reach it, since one poor run cannot make it so.
    """
    k = membership.shape[1]
    is_run = np.array([member.n_clusters == k for member in members])
    if k > 1 and (is_run.sum() >= _FEWEST_RUNS or is_run.mean() > 0.5):
        found = _group([m for m in members if m.n_clusters == k], membership)
        if found.any():
            modes = np.full(len(members), -1)
            modes[is_run] = found
            return modes
    return np.zeros(len(members), np.intp)


def _group(members: Members, membership: np.ndarray) -> np.ndarray:
    """The mode of each run. Of very many, some are linked and the rest join the nearest group."""
    k, best = membership.shape[1], np.zeros(len(members), np.intp)
    rng = np.random.default_rng(0)
    most = max(min(_REFERENCE_RUNS, _REFERENCE_CLUSTERS // k), _MAX_MODES)
    runs = np.sort(rng.permutation(len(members))[:most])
    rows = np.sort(rng.choice(len(membership), min(_OBJECTS, len(membership)), replace=False))
    members = take(members, rows)
    distances = _distances(members, runs, membership[rows])

    highest = _WEAK
    for n_modes in range(2, min(len(runs) - 1, _MAX_MODES) + 1):
        groups = average_linkage(1 - distances[runs], np.ones(len(runs)), n_modes)
        inside = groups[:, None] == np.arange(n_modes)
        sizes, totals = inside.sum(axis=0), distances @ inside
        modes = (totals / sizes).argmin(axis=1)
        modes[runs] = groups
        others = np.tile(sizes, (len(members), 1))
        others[runs] -= inside  # a run is not compared with itself
        widths, counts = _silhouettes(totals, others, modes), np.bincount(modes)
        repeated = np.sum((np.bincount(modes, widths) > _WEAK * counts) & (counts >= 3))
        if widths.mean() > max(highest + 1e-6, _WEAK if repeated >= 2 else _REASONABLE):
            medoids = [members[b] for b in runs[np.where(inside, totals[runs], np.inf).argmin(0)]]
            if not any(_are_same(a, b) for a, b in itertools.combinations(medoids, 2)):
                best, highest = modes, widths.mean()
    first = np.unique(best, return_index=True)[1]
    return np.argsort(np.lexsort((first, -np.bincount(best))))[best]


def _distances(members: Members, runs: np.ndarray, membership: np.ndarray) -> np.ndarray:
    """1 − RV between every member and each of the members at the positions ``runs``."""
    references = np.hstack([_normalised(members[b], membership) for b in runs])
    products = (_normalised(member, membership).T @ references for member in members)
    cosines = [np.square(p).sum(axis=0).reshape(len(runs), -1).sum(axis=1) for p in products]
    return np.maximum(1 - np.array(cosines, np.float64), 0)


def _normalised(member: Member, membership: np.ndarray) -> np.ndarray:
    """The member's centred memberships A, scaled so that ‖AᵀA‖ = 1.

    An object that it did not place gets the mean row of the objects in the same consensus cluster,
    so that runs on different samples do not look like different solutions.
    """
    values, gaps = member.membership.astype(np.float32), member.labels < 0
    if gaps.any():
        table = membership.T @ values
        values[gaps] = membership[gaps] @ (table / (table.sum(axis=1, keepdims=True) + 1e-30))
    placed = membership.any(axis=1)
    values = values[placed] - values[placed].mean(axis=0) if placed.any() else values
    return values / np.float32(np.sqrt(np.linalg.norm(values.T @ values)) + 1e-20)


def _are_same(first: Member, second: Member) -> bool:
    """Whether little membership has to move to make two runs equal, with their clusters matched."""
    both = (first.labels >= 0) & (second.labels >= 0)
    a, b = first.membership[both], second.membership[both]
    moved = np.abs(a - b[:, linear_sum_assignment(a.T @ b, maximize=True)[1]]).sum() / 2
    return bool(moved <= max(_SAME_SHARE * len(a), _SAME_OBJECTS))


def _silhouettes(totals: np.ndarray, counts: np.ndarray, modes: np.ndarray) -> np.ndarray:
    """(b − a)/max(a, b), for a member's mean distance a to its own mode and b to the next nearest.

    A member that is alone gets 0.
    """
    means, own = totals / np.maximum(counts, 1), (np.arange(len(modes)), modes)
    within = means[own]
    means[own] = np.inf
    nearest = means.min(axis=1)
    scores = (nearest - within) / np.maximum(np.maximum(within, nearest), 1e-12)
    return scores * (counts[own] > 0)
