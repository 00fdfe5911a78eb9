"""Maximise Σ_i score[i, label_i] under linear constraints on the labels' one-hot matrix.

Prices settle nearly all objects. HiGHS then chooses among the moves that cost least at those
prices, and is offered more of them until it finds labels that obey, or has been offered all.
"""

import time
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
from scipy import sparse

from ..._support.labelling import one_hot
from ..._support.output import output_to_stderr
from ..._support.timing import is_past
from ...formulation.rows import Rows
from ...formulation.totals import ROUNDING
from .prices import GAP, heavy_objects, relax

_SEARCH_SECONDS = 30.0  # without a time limit
_GRACE_SECONDS = 0.5  # with one that has run out
_FEW_OBJECTS = 30  # a row with no more terms gets no price: all its objects are left to HiGHS
_MOVES = 30  # per cluster, at first
_MOST_MOVES = 200_000
_NODES = 200  # of HiGHS's search tree, at first
_MOST_GROWTH = 10**6


class Labelling(NamedTuple):
    """Labels. Unless they were ``"found"``, they break a constraint."""

    labels: np.ndarray
    verdict: Literal["found", "infeasible", "not found"]


def best_labels(
    score: np.ndarray, rows: Rows, allowed: np.ndarray, deadline: float | None
) -> Labelling:
    """The best labels among those ``allowed``. The verdict ``"infeasible"`` is a proof."""
    score, k = np.where(allowed, score, -np.inf), score.shape[1]
    labels, rows = score.argmax(axis=1), rows.with_terms(*rows.dwarfing_terms(helpful=True))
    if not allowed.any(axis=1).all():
        return Labelling(labels, "infeasible")
    if not _broken(rows, labels, k).any():
        return Labelling(labels, "found")
    if deadline is not None:
        deadline = max(deadline, time.monotonic() + _GRACE_SECONDS)
    is_wide = np.diff(rows.linear.indptr) > _FEW_OBJECTS
    if (relaxed := relax(score, rows.only(is_wide), deadline)) is None:
        return Labelling(labels, "infeasible")
    labels, objects = relaxed.labels, np.arange(len(score))
    kept, free = score[objects, labels].sum(), score.max(axis=1).sum()
    obeys = not _broken(rows, labels, k).any()
    if obeys and relaxed.bound - kept <= GAP * (free - kept):
        return Labelling(labels, "found")

    now = time.monotonic()
    deadline = (
        now + _SEARCH_SECONDS if deadline is None else max(deadline, now + _GRACE_SECONDS / 2)
    )
    cost = relaxed.priced[objects, labels][:, None] - relaxed.priced
    cost[objects, labels] = np.inf
    named = np.unique(rows.linear[~is_wide].indices // k)
    n_moves, widest, growth = np.isfinite(cost).sum(), max(_MOST_MOVES // (_MOVES * k), 1), 1
    while True:
        # A limit on nodes keeps HiGHS from spending all the time on proving good labels the best.
        moves = _cheapest_moves(cost, labels, named, min(growth, widest))
        found = _choose_moves(score, rows, labels, moves, free - kept, deadline, _NODES * growth)
        is_exhausted = found.verdict == "infeasible"
        if found.verdict == "found" or (is_exhausted and len(moves) == n_moves):
            return found
        if growth == 1 and not obeys:
            few = np.union1d(named, heavy_objects(rows, k))
            if _cannot_be_placed(few, rows, allowed, labels, deadline):
                return Labelling(labels, "infeasible")
        if obeys or is_past(deadline) or growth > (widest - 1 if is_exhausted else _MOST_GROWTH):
            return Labelling(labels, "found" if obeys else "not found")
        growth *= 4


def _broken(rows: Rows, labels: np.ndarray, k: int) -> np.ndarray:
    return rows.breach(one_hot(labels, k)) > ROUNDING


def _cannot_be_placed(
    few: np.ndarray, rows: Rows, allowed: np.ndarray, labels: np.ndarray, deadline: float
) -> bool:
    """Whether no labels of these ``few`` objects obey, however the others help each row.

    That proves at any size what a search of all objects could not, such as that K + 1 objects
    are too heavy for any two to share a cluster.
    """
    k, is_few = allowed.shape[1], np.isin(np.arange(len(labels)), few)[:, None]
    chosen, others = one_hot(labels, k), (allowed & ~is_few).ravel().astype(np.float64)
    now = rows.linear @ (chosen * ~is_few).ravel()
    least, most = rows.linear.minimum(0) @ others, rows.linear.maximum(0) @ others
    eased = replace(rows, lower=rows.lower - (most - now), upper=rows.upper + (now - least))
    moves = np.flatnonzero(allowed & is_few & (chosen == 0))
    if not _broken(eased, labels, k).any():
        return False
    found = _choose_moves(np.zeros(allowed.shape), eased, labels, moves, 0, deadline, 10 * _NODES)
    return found.verdict == "infeasible"


def _cheapest_moves(
    cost: np.ndarray, labels: np.ndarray, named: np.ndarray, growth: int
) -> np.ndarray:
    """Entries of ``cost``: all those of the ``named`` objects, and the cheapest of the others.

    Each pair of clusters has a quota, so that ties between one pair cannot crowd out the rest.
    """
    k, flat = cost.shape[1], cost.ravel()
    limit = _MOVES * k * growth
    quota, offered = max(2 * limit // k**2, 4 * growth), []
    for j in range(k):
        objects = np.flatnonzero(labels == j)[:, None]
        if len(objects) > quota and cost.size > 2 * limit:
            own = cost[objects[:, 0]] if growth == 1 else _thinned(cost[objects[:, 0]], growth // 2)
            objects = objects[np.argpartition(own, quota, axis=0)[:quota], 0]
        offered.append((objects * k + np.arange(k)).ravel())
    moves = np.concatenate(offered)
    if cost.size > 2 * limit:
        moves = moves[np.argsort(flat[moves], kind="stable")[:limit]]
    moves = np.union1d(moves, (named[:, None] * k + np.arange(k)).ravel())
    return moves[np.isfinite(flat[moves])]


def _thinned(cost: np.ndarray, most: int) -> np.ndarray:
    """``cost`` with all but ``most`` of each column's equal entries put last.

    Equal costs come from interchangeable objects, and more of the same would mend nothing new.
    """
    order = np.argsort(cost, axis=0, kind="stable")
    ranked = np.take_along_axis(cost, order, axis=0)
    ranked[most:][ranked[most:] == ranked[:-most]] = np.inf
    np.put_along_axis(thinned := np.empty_like(cost), order, ranked, axis=0)
    return thinned


def _choose_moves(
    score: np.ndarray,
    rows: Rows,
    labels: np.ndarray,
    moves: np.ndarray,
    lost: float,
    deadline: float,
    nodes: int,
) -> Labelling:
    """The best labels within these ``moves`` of ``labels``, which have already ``lost`` so much."""
    from scipy.optimize import Bounds, LinearConstraint, milp

    k, units = score.shape[1], rows.units
    movers, destinations = np.divmod(moves, k)
    origins = movers * k + labels[movers]
    if not len(moves):
        return Labelling(labels, "infeasible")
    change = sparse.diags_array(1 / units) @ (rows.linear[:, moves] - rows.linear[:, origins])
    once = sparse.csr_array(
        (np.ones(len(moves)), (np.unique(movers, return_inverse=True)[1], np.arange(len(moves))))
    )
    # A last variable, fixed at 1, carries what is lost already, so that the gap is a share of all.
    matrix = sparse.vstack([change, once], format="csr")
    matrix.resize((matrix.shape[0], len(moves) + 1))
    level, margin = rows.values(one_hot(labels, k)), np.zeros(len(rows))
    while True:
        lower = np.append((rows.lower - level) / units + margin, np.zeros(once.shape[0]))
        upper = np.append((rows.upper - level) / units - margin, np.ones(once.shape[0]))
        seconds = max(deadline - time.monotonic(), 0.01)
        with output_to_stderr():  # HiGHS now and then prints a line of its own
            found = milp(
                np.append(score.flat[origins] - score.flat[moves], lost),
                constraints=LinearConstraint(matrix, lower, upper),
                integrality=np.ones(len(moves) + 1),
                bounds=Bounds(np.append(np.zeros(len(moves)), 1), 1),
                options={"time_limit": seconds, "mip_rel_gap": GAP, "node_limit": nodes},
            )
        if found.x is None:
            is_proof = found.status == 2 and not margin.any()
            return Labelling(labels, "infeasible" if is_proof else "not found")
        moved, taken = labels.copy(), found.x[:-1] > 0.5
        moved[movers[taken]] = destinations[taken]
        if not (broken := _broken(rows, moved, k)).any():
            return Labelling(moved, "found")
        # HiGHS has used its tolerance to overstep a limit, so it is given a tighter one.
        margin[broken] = np.maximum(10 * margin[broken], 3e-6)
