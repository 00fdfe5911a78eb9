"""The linear relaxation of the integer step, solved on groups of objects that move together.

At prices y on the constraints, each object takes the label with the best score − Aᵀy. The program
on groups gives prices, and a group whose objects then disagree is split. Once none is, its optimum
is that of all objects. This is iterative aggregation (Park and Klabjan 2016).
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..._support.timing import is_past
from ...ensemble.rows import distinct, row_keys
from ...formulation.rows import Rows

GAP = 0.005
"""The search stops this close to the optimum, as a share of the score that the constraints cost."""

_ROUNDS = 40
_HEAVY = 30  # times a row's typical coefficient
_DEAR = 0.02  # if a heavy object's label adds this share to the score lost, others are tried
_PENALTY = 1e3  # for breaking a row by one unit, as a multiple of the largest score


class Relaxed(NamedTuple):
    """Labels that nearly obey the rows, each label's score less its price, and their bound.

    No labels that obey the rows have a higher total score than ``bound``.
    """

    labels: np.ndarray
    priced: np.ndarray
    bound: float


def relax(score: np.ndarray, rows: Rows, deadline: float | None) -> Relaxed | None:
    """None if prices prove that nothing obeys the ``rows``. A score of −∞ forbids a label.

    Rounding a heavy object would leave more to mend than a few moves can. So each one that the
    optimum splits is given a label, and the prices are found again.
    """
    allowed, labels = np.isfinite(score), score.argmax(axis=1)
    if not rows.linear.nnz:
        return Relaxed(labels, score, score.max(axis=1).sum())
    kinds, heavy = labels.copy(), heavy_objects(rows, score.shape[1])
    kinds[heavy] = score.shape[1] + heavy
    patterns = [] if allowed.all() else [np.packbits(allowed, axis=1)]
    if (found := _refine(score, rows, distinct(row_keys([kinds, *patterns]))[1], deadline)) is None:
        return None
    relaxed, groups, counts = found
    bound, decided = relaxed.bound, score.copy() if len(heavy) else score
    free = score.max(axis=1).sum()
    while len(split := heavy[counts[groups[heavy]].max(axis=1) < 1 - 1e-6]):
        i, found = split[0], None
        enough = relaxed.bound - _DEAR * (free - relaxed.bound)
        for label in np.argsort(-counts[groups[i]])[:3]:
            is_settled = found is not None and found[0].bound >= enough
            if allowed[i, label] and not (is_settled or is_past(deadline)):
                decided[i], decided[i, label] = -np.inf, score[i, label]
                tried = _refine(decided, rows, groups, deadline)
                if tried is not None and (found is None or tried[0].bound > found[0].bound):
                    found, best = tried, label
        if found is None:
            break
        decided[i], decided[i, best] = -np.inf, score[i, best]
        relaxed, groups, counts = found
    if len(heavy):  # they stay free to move
        priced = np.where(decided == score, relaxed.priced, relaxed.priced.max(axis=1)[:, None])
        relaxed = relaxed._replace(priced=priced, bound=bound)
    return relaxed


def heavy_objects(rows: Rows, k: int) -> np.ndarray:
    """The objects with the largest of the coefficients that are far above their row's others."""
    size = np.repeat(1 / rows.units, np.diff(rows.linear.indptr))
    size = np.abs(np.multiply(size, rows.linear.data, out=size), out=size)
    terms = np.flatnonzero(size > _HEAVY)
    objects = rows.linear.indices[terms[np.argsort(-size[terms])]] // k
    return objects[distinct(objects)[0]][: 10 * k]


def _refine(
    score: np.ndarray, rows: Rows, groups: np.ndarray, deadline: float | None
) -> tuple[Relaxed, np.ndarray, np.ndarray] | None:
    """Split ``groups`` until their optimum is that of all objects; give their labels' counts."""
    (n, k), allowed = score.shape, np.isfinite(score)
    objects, labels = np.arange(n), score.argmax(axis=1)
    free = score[objects, labels].sum()
    best = Relaxed(labels, score, free), groups, np.ones((groups.max() + 1, k))
    penalty = _PENALTY * max(np.abs(score[allowed]).max(), 1e-9)
    for _ in range(_ROUNDS):
        if (solved := _solve_groups(score, rows, groups, penalty)) is None:
            break
        counts, prices, value, is_short = solved
        charges = (rows.linear.T @ prices).reshape(n, k)
        paid = prices[prices > 0] @ rows.upper[prices > 0]
        paid += prices[prices < 0] @ rows.lower[prices < 0]
        if is_short:
            # Farkas's lemma: even the labels that cost least cost more than the limits allow.
            least = charges.min(axis=1, where=allowed, initial=np.inf)
            if least.sum() - paid > 1e-9 * (np.abs(least).sum() + abs(paid) + penalty):
                return None
        priced = np.subtract(score, charges, out=charges)
        labels = priced.argmax(axis=1)
        bound = priced[objects, labels].sum() + paid
        best = Relaxed(_deal(groups, counts), priced, min(bound, best[0].bound)), groups, counts
        groups = distinct(groups * k + labels)[1]
        is_close = not is_short and bound - value <= GAP / 2 * (free - bound) + 1e-9 * n
        if is_close or groups.max() < len(counts) or is_past(deadline):
            break
    return best


def _solve_groups(
    score: np.ndarray, rows: Rows, groups: np.ndarray, penalty: float
) -> tuple[np.ndarray, np.ndarray, float, bool] | None:
    """How many of each group take each label, the prices, the score, and if rows are broken."""
    from scipy.optimize import linprog

    (n, k), sizes = score.shape, np.bincount(groups)
    mean = sparse.csc_array((1 / sizes[groups], groups, np.arange(n + 1))) @ score
    used = np.flatnonzero(np.diff(rows.linear.indptr))
    column = (groups[:, None] * k + np.arange(k)).astype(np.int32).ravel()[rows.linear.indices]
    # Entries that land in one place are added up.
    terms = (rows.linear.data, column, rows.linear.indptr[np.append(used, len(rows))])
    sums = sparse.csr_array(terms, shape=(len(used), mean.size)).toarray()
    units = rows.units[used]
    matrix = sparse.csr_array(sums / np.repeat(sizes, k) / units[:, None])

    # Each row is an equation: its terms, plus what it falls short, less its excess, give its level.
    m, one = len(used), sparse.eye_array(len(used))
    each = sparse.kron(sparse.eye_array(len(sizes)), np.ones((1, k)))
    is_open = np.isfinite(mean).ravel()
    found = linprog(
        np.concatenate([np.where(is_open, -mean.ravel(), 0), np.full(2 * m, penalty), np.zeros(m)]),
        A_eq=sparse.block_array([[matrix, one, -one, -one], [each, None, None, None]]),
        b_eq=np.append(np.zeros(m), sizes),
        bounds=np.column_stack(
            [
                np.append(np.zeros(mean.size + 2 * m), rows.lower[used] / units),
                np.r_[
                    np.where(is_open, np.inf, 0), np.full(2 * m, np.inf), rows.upper[used] / units
                ],
            ]
        ),
        method="highs-ds",
        options={"presolve": False},
    )
    if not found.success:
        return None
    prices = np.zeros(len(rows))
    prices[used] = -found.eqlin.marginals[:m] / units
    prices[np.isinf(np.where(prices > 0, rows.upper, rows.lower))] = 0
    is_short = found.x[mean.size : -m].max() > 1e-7
    return found.x[: mean.size].reshape(-1, k), prices, -found.fun, is_short


def _deal(groups: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Labels that give each group these ``counts`` of each label, rounded."""
    labels = counts.argmax(axis=1)[groups]
    for group in np.flatnonzero(counts.max(axis=1) < counts.sum(axis=1) - 0.5):
        objects = np.flatnonzero(groups == group)
        labels[objects] = np.searchsorted(counts[group].cumsum(), np.arange(len(objects)) + 0.5)
    return labels
