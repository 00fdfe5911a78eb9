"""What the driver solves, and how a point of it is evaluated: Eq. 18, with any side constraints."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..formulation.constraints import SideConstraints
from ..formulation.multipliers import Multipliers
from ..formulation.problem import Problem
from ..simplex import project_rows
from .contract import FEASIBILITY_TOLERANCE
from .rotation import nearest_permutation, rotate_back


@dataclass(frozen=True)
class Point:
    """Memberships that have been checked.

    Attributes:
        sense: 1 if the objective is minimised, and -1 if it is maximised.
        values: Those of all variables of an edited model.
        multipliers: Those that the solver found there.
    """

    membership: np.ndarray
    objective: float
    violation: float
    sense: int = 1
    values: list[float] | None = None
    multipliers: Multipliers | None = None

    @property
    def rank(self) -> tuple[float, float]:
        """Lower is better: feasible points first, by objective, then the rest by violation."""
        broken = self.violation if self.violation > FEASIBILITY_TOLERANCE else 0.0
        return broken, math.inf if math.isnan(self.objective) else self.sense * self.objective


@dataclass(frozen=True, eq=False)
class Instance:
    """A problem with its side constraints, and the user's Pyomo model if it came from one."""

    problem: Problem
    constraints: SideConstraints | None = None
    given_model: Any = None

    @property
    def edits(self) -> list[str]:
        """The names of whatever makes this more than Eq. 18."""
        return [] if self.constraints is None else self.constraints.stated

    @property
    def is_compact(self) -> bool:
        return self.given_model is not None and self.given_model._as_built.is_compact

    @property
    def needs_integers(self) -> bool:
        return False

    @property
    def restricts_eq_18(self) -> bool:
        """Whether the objective is Eq. 18-1, on no more points than Eq. 18 allows."""
        return True

    @cached_property
    def model(self) -> Any:
        """The Pyomo model, which is built only if a solver asks for it."""
        if self.given_model is not None:
            return self.given_model
        from ..model import formulate

        model = formulate(self.problem)
        if self.constraints is not None:
            self.constraints.add_to(model, self.problem.weights)
        return model

    def model_at(self, membership: np.ndarray) -> Any:
        """The Pyomo model, with ``membership`` loaded."""
        from ..formulation.state import load_membership

        load_membership(self.model, self.problem, membership)
        return self.model

    def adapt(self, start: np.ndarray) -> np.ndarray:
        """A start made for plain Eq. 18, moved to suit what else is asked."""
        constraints, weights = self.constraints, self.problem.weights
        if constraints is None:
            return start
        overlap = 1e-6 * np.eye(self.problem.n_clusters)
        for row, values in constraints.known.items():
            overlap += np.outer(start[row], values)
        start = start @ nearest_permutation(overlap)
        return self.relabel(start, constraints.nearest_labels(start, weights))

    def relabel(self, membership: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """``membership`` with as few rows hardened to ``labels`` as the constraints allow."""
        assert self.constraints is not None
        crisp = np.eye(self.problem.n_clusters)[labels]
        for row, values in self.constraints.known.items():
            crisp[row] = values
        moved = labels != membership.argmax(axis=1)
        moved[self.constraints.objects] = True
        mixed = np.where(moved[:, None], crisp, membership)
        excess = self.constraints.excess(mixed, self.problem.weights)
        return mixed if excess <= FEASIBILITY_TOLERANCE else crisp

    def evaluate_start(self, start: np.ndarray) -> Point:
        return self.evaluate(start)

    def evaluate(self, membership: np.ndarray) -> Point:
        """Project a solver's answer onto the simplex, and recompute what it is worth."""
        point, constraints = project_rows(membership), self.constraints
        violation = float(np.abs(point.sum(axis=1) - 1).max())
        if constraints is not None:
            violation = max(violation, constraints.excess(point, self.problem.weights))
        return Point(point, self.problem.objective(point), violation)

    def rotate(self, point: Point) -> Point:
        """The point to hand back, among those that share its P Pᵀ."""
        if self.edits:
            return point
        rotated = rotate_back(self.problem, point.membership, point.objective)
        if rotated is point.membership:
            return point
        return replace(self.evaluate(rotated), multipliers=point.multipliers)
