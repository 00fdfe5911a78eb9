"""What the driver solves, and how a point of it is judged: Eq. 18, with any side constraints."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ..problem import Problem
from ..simplex import project_rows
from .contract import FEASIBILITY_TOLERANCE
from .rotation import nearest_permutation, turn_back

if TYPE_CHECKING:
    from ..constraints import SideConstraints


@dataclass(frozen=True)
class Point:
    """Memberships that have been checked; ``values`` holds all variables of an edited model."""

    membership: np.ndarray
    objective: float
    violation: float
    sense: int = 1
    values: list[float] | None = None

    @property
    def rank(self) -> tuple[float, float]:
        """Lower is better: feasible points first, by objective, then the rest by violation."""
        broken = self.violation if self.violation > FEASIBILITY_TOLERANCE else 0.0
        return broken, math.inf if math.isnan(self.objective) else self.sense * self.objective


class Case:
    """A problem, and its Pyomo model once a solver has asked for it."""

    def __init__(
        self, problem: Problem, constraints: SideConstraints | None = None, model: Any = None
    ) -> None:
        self.problem, self.constraints, self.model = problem, constraints, model
        self.edits = [] if constraints is None else constraints.stated

    def model_at(self, membership: np.ndarray) -> Any:
        """The Pyomo model, with ``membership`` loaded."""
        from ..model import formulate
        from ..model_state import load_membership

        if self.model is None:
            self.model = formulate(self.problem)
            if self.constraints is not None:
                self.constraints.add_to(self.model, self.problem.weights)
        load_membership(self.model, self.problem, membership)
        return self.model

    def all_duals(self) -> list[float | None] | None:
        """What the last run left in the model's suffix ``dual``, which the next will overwrite."""
        if self.model is None:
            return None
        from ..model_state import read_all_duals

        return read_all_duals(self.model)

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

    def judge_start(self, start: np.ndarray) -> Point:
        return self.judge(start)

    def judge(self, membership: np.ndarray) -> Point:
        """Project a solver's answer onto the simplex, and recompute what it is worth."""
        point, constraints = project_rows(membership), self.constraints
        violation = float(np.abs(point.sum(axis=1) - 1).max())
        if constraints is not None:
            violation = max(violation, constraints.excess(point, self.problem.weights))
        return Point(point, self.problem.objective(point), violation)

    def settle(self, point: Point) -> Point:
        """The point to hand back, among those that are as good as ``point``."""
        if self.edits:
            return point
        turned = turn_back(self.problem, point.membership, point.objective)
        return point if turned is point.membership else self.judge(turned)
