"""Numbering the clusters of an unconstrained solution to suit constraints that tell them apart."""

import itertools

import numpy as np
from scipy import sparse

from .._support.timing import is_past
from ..formulation.rows import Rows


def suitable_order(
    membership: np.ndarray, rows: Rows, misfit: np.ndarray, deadline: float | None
) -> np.ndarray:
    """The old column for each new one, so that about the fewest objects have to move.

    ``misfit[a, b]`` is what else it costs, in objects, to make column a into column b.
    """
    from scipy.optimize import linear_sum_assignment

    n, k = membership.shape
    linear, count = rows.linear, np.diff(rows.linear.indptr)
    objects, columns = np.divmod(linear.indices, k)
    first, last = np.zeros((2, len(rows)), np.intp)
    first[count > 0] = np.minimum.reduceat(columns, linear.indptr[:-1][count > 0])
    last[count > 0] = np.maximum.reduceat(columns, linear.indptr[:-1][count > 0])

    # The rows that concern one cluster each make an assignment problem.
    is_single = (first == last) & ~rows.is_quadratic
    levels = sparse.csr_array((linear.data, objects, linear.indptr), (len(rows), n)) @ membership
    cost = misfit - 1e-9 * np.eye(k)
    cost += (rows.outside(levels.T) / rows.units * is_single) @ (first[:, None] == np.arange(k))
    order = linear_sum_assignment(cost.T)[1]
    if is_single.all():
        return order

    others = rows.only(~is_single)

    def total(order: np.ndarray) -> float:
        outside = others.outside(others.values(membership[:, order])) / rows.units
        return cost[order, np.arange(k)].sum() + outside.sum()

    least = total(order)
    for a, b in [*itertools.combinations(range(k), 2)] * 2:
        if is_past(deadline):
            break
        swapped = order.copy()
        swapped[[a, b]] = order[[b, a]]
        if (amount := total(swapped)) < least - 1e-10:
            order, least = swapped, amount
    return order


def bounds_misfit(membership: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """How far column a of ``membership`` lies outside the bounds of column b, as a K × K matrix."""
    boxed = ((low > 0) | (high < 1)).any(axis=1)
    p, columns = membership[boxed], zip(low[boxed].T, high[boxed].T, strict=True)
    return np.column_stack(
        [np.abs(np.clip(p, a[:, None], b[:, None]) - p).sum(axis=0) for a, b in columns]
    )
