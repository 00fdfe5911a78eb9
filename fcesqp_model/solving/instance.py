"""What the driver solves, and how a point of it is evaluated: Eq. 18, with any restrictions."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .._support.timing import is_past
from ..formulation.multipliers import Multipliers
from ..formulation.problem import Problem
from ..formulation.projection import nearest_feasible
from ..formulation.restrictions import Objective, Restrictions
from ..simplex import project_rows
from .contract import FEASIBILITY_TOLERANCE
from .renumbering import bounds_misfit, suitable_order
from .rotation import rotate_back

_NEAR_MISS = 1e-4  # a solver's tolerance may leave this much, which is then projected away


@dataclass(frozen=True)
class Point:
    """Memberships that have been checked.

    Attributes:
        sense: 1 if the objective is minimised, and -1 if it is maximised.
        values: Those of all variables of a model that the memberships do not determine.
        multipliers: Those that the solver found there.
    """

    membership: np.ndarray
    objective: float
    violation: float
    sense: int = 1
    values: list[float] | None = None
    multipliers: Multipliers | None = None

    @property
    def is_feasible(self) -> bool:
        return self.violation <= FEASIBILITY_TOLERANCE

    @property
    def rank(self) -> tuple[float, float]:
        """Lower is better: feasible points first, by objective, then the rest by violation."""
        value = self.sense * self.objective if math.isfinite(self.objective) else math.inf
        return 0.0 if self.is_feasible else self.violation, value


@dataclass(frozen=True, eq=False)
class Instance:
    """A problem with its side constraints or edits, and the user's Pyomo model if there is one.

    Attributes:
        edits: The names of whatever makes this more than Eq. 18.
        beyond: Those of the edits that the ``restrictions`` leave out.
    """

    problem: Problem
    restrictions: Restrictions | None = None
    edits: tuple[str, ...] = ()
    given_model: Any = None
    beyond: tuple[str, ...] = ()
    _stated: list[Any] = field(default_factory=list, init=False, repr=False)

    @property
    def is_compact(self) -> bool:
        return self.given_model is not None and self.given_model._as_built.is_compact

    @property
    def needs_integers(self) -> bool:
        return False

    @property
    def holds_labels(self) -> bool:
        """Whether the solver sees only one choice of labels, so that it can prove nothing."""
        return self.restrictions is not None and bool((self.restrictions.held >= 0).any())

    @property
    def restricts_eq_18(self) -> bool:
        """Whether the objective is Eq. 18-1, on no more points than Eq. 18 allows."""
        return self.restrictions is None or self.restrictions.objective == Objective()

    def model_at(self, membership: np.ndarray, deadline: float | None = None) -> Any:
        """The Pyomo model with ``membership`` loaded; None if the time ran out in building it."""
        from ..formulation.state import load_membership
        from ..model import formulate

        if self.given_model is None and not self._stated:
            model = formulate(self.problem, deadline=deadline)
            if is_past(deadline):
                return None
            if self.restrictions is not None:
                self.restrictions.state_in(model)
            self._stated.append(model)
        model = self._stated[0] if self.given_model is None else self.given_model
        load_membership(model, self.problem, membership)
        return model

    def renumber(self, membership: np.ndarray, deadline: float | None) -> np.ndarray:
        """A solution of plain Eq. 18, with its clusters numbered to suit the restrictions."""
        if (asked := self.restrictions) is None:
            return membership
        misfit = bounds_misfit(membership, asked.low, asked.high)
        if (added := asked.objective.added) is not None:
            misfit += membership.T @ self.in_objects(added.linear.toarray())
        return membership[:, suitable_order(membership, asked.rows, misfit, deadline)]

    def in_objects(self, costs: np.ndarray) -> np.ndarray:
        """Added ``costs`` as an n × K matrix, in units of the loss from moving one mean object.

        That object parts from one cluster of about M/K objects and meets another.
        """
        assert self.restrictions is not None
        w, k = self.problem.weights, self.problem.n_clusters
        unit = self.restrictions.objective.weight * 2 * w.mean() * w.sum() / k
        return costs.reshape(-1, k) / max(unit, 1e-3 * np.abs(costs).max(), 1e-300)

    def nearest(self, membership: np.ndarray, deadline: float | None = None) -> np.ndarray:
        """``membership`` moved onto the restrictions, or as near as it will go."""
        if self.restrictions is None:
            return membership
        return nearest_feasible(self.restrictions, membership, self.problem.weights, deadline)

    def evaluate_start(self, start: np.ndarray) -> Point:
        return self.evaluate(start)

    def evaluate(self, membership: np.ndarray) -> Point:
        """Project a solver's answer onto the simplex, and recompute what it is worth."""
        point, asked = project_rows(membership), self.restrictions
        if asked is None:
            violation = float(np.abs(point.sum(axis=1) - 1).max())
            return Point(point, self.problem.objective(point), violation)
        violation = asked.excess(point)
        if (
            1e-8 < violation <= _NEAR_MISS
            and asked.excess(moved := self.nearest(point)) < violation
        ):
            point = moved
        if (violation := asked.excess(point)) <= 1e-8:
            point = np.clip(point, asked.low, asked.high)  # fixed values come back to the last bit
        objective = asked.objective.reported(self.problem.objective(point), point)
        return Point(point, objective, violation, asked.objective.sense)

    def rotate(self, point: Point) -> Point:
        """The point to hand back, among those that share its P Pᵀ."""
        if self.edits:
            return point
        rotated = rotate_back(self.problem, point.membership, point.objective)
        if rotated is point.membership:
            return point
        return replace(self.evaluate(rotated), multipliers=point.multipliers)
