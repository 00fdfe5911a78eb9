"""Side constraints and edits as numbers: whatever is linear or quadratic in the memberships."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from .rows import Rows

LEAD = 1e-3
"""By this much a held label's membership exceeds the others."""


@dataclass(frozen=True)
class Objective:
    """Minimise weight · Eq. 18-1 + added(P). A model reports sense · (that + constant)."""

    weight: float = 1.0
    added: Rows | None = None
    constant: float = 0.0
    sense: int = 1

    def extra(self, membership: np.ndarray) -> float:
        return 0.0 if self.added is None else float(self.added.values(membership)[0])

    def reported(self, loss: float, membership: np.ndarray) -> float:
        return self.sense * (self.weight * loss + self.extra(membership) + self.constant)


@dataclass(frozen=True, eq=False)
class Restrictions:
    """What is asked of the n × K memberships P besides Eq. 18.

    Attributes:
        rows: The constraints.
        low, high: The bounds on each membership, within [0, 1]; equal where it is fixed.
        held: The label that each row must keep, or -1.
    """

    rows: Rows
    low: np.ndarray
    high: np.ndarray
    held: np.ndarray
    objective: Objective = field(default_factory=Objective)

    @cached_property
    def is_boxed(self) -> np.ndarray:
        """Whether each row of P has bounds other than [0, 1]."""
        return np.asarray(((self.low > 0) | (self.high < 1)).any(axis=1))

    @cached_property
    def possible_labels(self) -> np.ndarray:
        """n × K: whether the bounds let that membership lead the others of its row."""
        possible = np.ones(self.low.shape, dtype=bool)
        low, high = self.low[self.is_boxed], self.high[self.is_boxed]
        for j in range(low.shape[1]):
            least, most = np.delete(low, j, axis=1), np.delete(high, j, axis=1)
            top = np.minimum(high[:, j], 1 - least.sum(axis=1))
            room = np.minimum(most, top[:, None] - LEAD)
            fits = (room >= least - 1e-12).all(axis=1) & (top + room.sum(axis=1) >= 1 - 1e-12)
            possible[self.is_boxed, j] = fits
        return possible

    def lead_rows(self, among: np.ndarray) -> Rows:
        """P[i, held[i]] − P[i, j] ≥ LEAD, for the held rows ``among`` those of P."""
        k = self.low.shape[1]
        i, j = np.nonzero((among & (self.held >= 0))[:, None] & (self.held[:, None] != range(k)))
        entries = np.column_stack([i * k + self.held[i], i * k + j]).ravel()
        terms = (np.tile([1.0, -1.0], len(i)), (np.arange(2 * len(i)) // 2, entries))
        linear = sparse.csr_array(terms, shape=(len(i), self.low.size))
        return Rows.named("held_label", linear, LEAD, np.inf)

    def excess(self, membership: np.ndarray) -> float:
        """The most by which ``membership`` breaks a bound, a held label or, relatively, a row."""
        p, boxed, held = membership, self.is_boxed, np.flatnonzero(self.held >= 0)
        rivals = p[held]
        rivals[np.arange(len(held)), self.held[held]] = -np.inf
        amounts = (
            np.abs(p.sum(axis=1) - 1),
            np.maximum(self.low[boxed] - p[boxed], p[boxed] - self.high[boxed]),
            rivals.max(axis=1) + LEAD - p[held, self.held[held]],
            self.rows.breach(p),
        )
        return float(np.max([amount.max(initial=0) for amount in amounts]))

    def state_in(self, model: Any) -> None:
        """Add the constraints, fixed values and held labels to a Pyomo model of Eq. 18."""
        cells, fixed = list(model.membership.values()), (self.low == self.high).ravel()
        for entry in np.flatnonzero(fixed):
            cells[entry].fix(float(self.low.flat[entry]))
        state_rows(model, self.rows, cells)
        state_rows(model, self.lead_rows(~(self.low == self.high).all(axis=1)), cells)


def state_rows(model: Any, rows: Rows, variables: list[Any]) -> None:
    """Add a list of Pyomo constraints on ``variables`` for each name in ``rows``."""
    import pyomo.environ as pyo
    from pyomo.core.expr import LinearExpression, MonomialTermExpression

    linear = rows.linear
    data, entries, starts = linear.data.tolist(), linear.indices.tolist(), linear.indptr.tolist()
    terms = [MonomialTermExpression((c, variables[e])) for c, e in zip(data, entries, strict=True)]
    bodies: list[Any] = [LinearExpression(terms[a:b]) for a, b in pairwise(starts)]
    for row, left, right, c in zip(*(part.tolist() for part in rows.products), strict=True):
        bodies[row] = bodies[row] + c * (variables[left] * variables[right])
    for name, positions in rows.split(np.arange(len(rows))).items():
        model.add_component(name, stated := pyo.ConstraintList())
        for row in positions:
            low, high = float(rows.lower[row]), float(rows.upper[row])
            own = slice(starts[row], starts[row + 1])
            if low != high:
                lower, upper = (limit if np.isfinite(limit) else None for limit in (low, high))
                stated.add((lower, bodies[row], upper))
            elif low == 0 and data[own] == [1, -1] and not rows.is_quadratic[row]:
                first, second = entries[own]
                stated.add(variables[second] == variables[first])
            else:
                stated.add(bodies[row] == low)
