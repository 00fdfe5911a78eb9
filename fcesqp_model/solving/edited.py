"""A model that a user has edited. Its points are judged by evaluating the model itself."""

import itertools
from dataclasses import replace
from typing import Any

import numpy as np
import pyomo.environ as pyo

from ..model_state import (
    active_objective,
    as_built,
    evaluate,
    load_values,
    non_algebraic,
    read_membership,
    violation,
)
from .case import Case, Point
from .rotation import nearest_permutation


class EditedCase(Case):
    def __init__(self, model: pyo.ConcreteModel, edits: dict[str, str]) -> None:
        super().__init__(as_built(model).problem, model=model)
        self.edits = [f"{name} ({how})" for name, how in edits.items()]
        self.objective = active_objective(model)
        self.variables = list(model.component_data_objects(pyo.Var))
        self.constraints_stated = list(model.component_data_objects(pyo.Constraint, active=True))
        self.initial = [
            _clip(variable, 0.0) if variable.value is None else variable.value
            for variable in self.variables
        ]

    @property
    def needs_integers(self) -> bool:
        return any(not (v.fixed or v.is_continuous()) for v in self.variables)

    def model_at(self, membership: np.ndarray) -> pyo.ConcreteModel:
        load_values(self.variables, self.initial)
        return super().model_at(membership)

    def adapt(self, start: np.ndarray) -> np.ndarray:
        """Number the start's clusters so as to break the edits least, by swapping columns."""
        load_values(self.variables, self.initial)
        cells = list(self.model.membership.values())
        low = np.reshape([v.value if v.fixed else v.lb or 0 for v in cells], start.shape)
        high = np.reshape([v.value if v.fixed else _clip(v, 1.0) for v in cells], start.shape)
        start = start @ nearest_permutation(1e-6 * np.eye(start.shape[1]) + start.T @ (low + high))
        built = as_built(self.model).expressions
        added = [c for c in self.constraints_stated if c.parent_component().name not in built]

        def breach(membership: np.ndarray) -> float:
            inside = np.clip(membership, low, high)
            load_values(cells, inside.ravel().tolist())
            return np.abs(inside - membership).sum() + sum(map(violation, added))

        least = breach(start)
        for a, b in [*itertools.combinations(range(start.shape[1]), 2)] * 2:
            swapped = start.copy()
            swapped[:, [a, b]] = start[:, [b, a]]
            if least > 0 and (amount := breach(swapped)) < least:
                start, least = swapped, amount
        return start

    def judge_start(self, start: np.ndarray) -> Point:
        self.model_at(start)
        point = self.judge(start)
        # Only a solver can vouch for components that cannot be evaluated.
        return replace(point, violation=np.inf) if non_algebraic(self.model) else point

    def judge(self, membership: np.ndarray) -> Point:
        """Move the model's values inside their bounds and row sums, and recheck everything."""
        model = self.model
        load_values(self.variables, [_clip(v, v.value or 0.0) for v in self.variables])
        rows = model.component("row_sum") or {}
        for i, expression in enumerate(as_built(model).expressions["row_sum"]):
            if i in rows and rows[i].active and rows[i].expr is expression:
                _normalise([model.membership[i, j] for j in model.clusters])
        return Point(
            read_membership(model),
            evaluate(self.objective),
            max(map(violation, [*self.constraints_stated, *self.variables])),
            int(self.objective.sense),
            [variable.value for variable in self.variables],
        )


def _clip(variable: Any, value: float) -> float:
    low, high = variable.bounds
    return min(max(value, -np.inf if low is None else low), np.inf if high is None else high)


def _normalise(row: list[Any]) -> None:
    """Scale the variables that are not fixed so that the row sums to 1."""
    free = sum(variable.value for variable in row if not variable.fixed)
    room = 1 - sum(variable.value for variable in row if variable.fixed)
    if free > 0 and room >= 0:
        load_values(row, [variable.value / free * room for variable in row])
