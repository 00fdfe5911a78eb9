"""Moving memberships onto their restrictions."""

import numpy as np

from .._numerics.dual_ascent import ascend, priced_excess
from .._support.timing import is_past
from .restrictions import LEAD, Restrictions
from .rows import Rows

_PRECISION = 1e-9  # as a share of a typical coefficient, or of a hundredth of a long row
_STEPS, _ROUNDS = 100, 40
_WORK = 2_000_000  # entries visited between two looks at the clock


class Projector:
    """Projects onto the restrictions, with each quadratic row replaced by its tangent.

    Attributes:
        rows: Those of the restrictions, and then the held labels of rows with bounds.
        prices: y, with the Lagrangian f + y · rows. Each projection starts from the last one's.
    """

    def __init__(self, restrictions: Restrictions) -> None:
        asked, boxed = restrictions, restrictions.is_boxed
        leads = asked.lead_rows(boxed & (asked.low < asked.high).any(axis=1))
        self.rows = Rows.stack([asked.rows, leads], asked.low.size) if len(leads) else asked.rows
        self.prices = np.zeros(len(self.rows))
        self._sets = (asked.low, asked.high, boxed, asked.held.astype(np.int64), LEAD)
        self._slack = _PRECISION * self.rows.units * (1 + np.diff(self.rows.linear.indptr) / 100)
        self._lower, self._upper = self.rows.lower, self.rows.upper

        # A product has two terms in the tangent. They are sorted in among the linear terms.
        linear, (row, left, right, _) = self.rows.linear, self.rows.products
        starts, entries, values = linear.indptr, linear.indices, linear.data
        if len(row):
            owners = np.concatenate([linear.tocoo().row, row, row])
            order = np.argsort(owners, kind="stable")
            starts = np.searchsorted(owners[order], np.arange(len(self.rows) + 1))
            entries = np.concatenate([entries, left, right])[order]
            values = np.concatenate([values, np.zeros(2 * len(row))])[order]
            self._places = np.argsort(order)[linear.nnz :].reshape(2, -1)
        self._terms = (starts.astype(np.int64), entries.astype(np.int32, copy=False), values)

    def linearise(self, at: np.ndarray, ease: np.ndarray | float = 0.0) -> None:
        """Take the tangents of the quadratic rows at this point, with limits wider by ``ease``."""
        x, (row, left, right, coefficient) = at.ravel(), self.rows.products
        if len(row):
            self._terms[2][self._places] = coefficient * x[right], coefficient * x[left]
            offset = np.bincount(row, coefficient * x[left] * x[right], len(self.rows))
            self._lower, self._upper = (
                self.rows.lower + offset - ease,
                self.rows.upper + offset + ease,
            )

    def priced_excess(self, x: np.ndarray) -> float:
        return priced_excess(x, self._terms, self._lower, self._upper, self.prices)

    def project(
        self, target: np.ndarray, steps: np.ndarray, point: np.ndarray, share: float, limit: int
    ) -> bool:
        """Move ``point`` to the projection of ``target``, as `ascend` describes."""
        problem = (self._sets, self._terms, self._lower, self._upper)
        return ascend(target, steps, *problem, self.prices, point, share, self._slack, limit)


def shaken(membership: np.ndarray) -> np.ndarray:
    """``membership`` with a little noise, or identical rows that must part would move alike."""
    return membership + 1e-3 * np.random.default_rng(0).random(membership.shape)


def nearest_feasible(
    restrictions: Restrictions,
    membership: np.ndarray,
    weights: np.ndarray,
    deadline: float | None = None,
) -> np.ndarray:
    """The memberships nearest to these that obey ``restrictions``, or a near miss.

    With quadratic rows, it is Gauss and Newton's method, and the result is only locally nearest.
    """
    projector, steps = Projector(restrictions), weights.mean() / weights
    target, point = np.array(membership, np.float64, order="C"), np.zeros(membership.shape)
    is_curved = projector.rows.is_quadratic.any()
    if is_curved and restrictions.excess(target) > 1e-4:
        target = shaken(target)
    limit = int(np.clip(_WORK // target.size, 10, _STEPS))
    for _ in range(_ROUNDS):
        projector.linearise(target)
        settled = projector.project(target, steps, point, 0.0, limit)
        if is_curved:
            settled = restrictions.excess(point) <= 10 * _PRECISION
            target[:], projector.prices[:] = point, 0
        if settled or is_past(deadline):
            break
    return point
