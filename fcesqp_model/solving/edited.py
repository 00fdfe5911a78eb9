"""A model that a user has edited. Its points are checked by evaluating the model itself."""

import itertools
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pyomo.environ as pyo

from ..formulation.state import (
    active_objective,
    as_built,
    find_edits,
    load_values,
    loss_variable,
    non_algebraic,
    read_membership,
    value_of,
    violation,
)
from .instance import Instance, Point
from .rotation import nearest_permutation


@dataclass(frozen=True, eq=False, kw_only=True)
class EditedInstance(Instance):
    """The model's parts, listed once.

    Attributes:
        changes: How each edited component differs from Eq. 18, by name.
        initial: The value of each variable before any run.
    """

    changes: dict[str, str]
    objective: Any
    variables: list[Any] = field(repr=False)
    rows: list[Any] = field(repr=False)
    initial: list[float] = field(repr=False)

    @classmethod
    def of(cls, model: pyo.ConcreteModel) -> Self:
        problem, variables = as_built(model).problem, list(model.component_data_objects(pyo.Var))
        return cls(
            problem,
            given_model=model,
            changes=find_edits(model),
            objective=active_objective(model),
            variables=variables,
            rows=list(model.component_data_objects(pyo.Constraint, active=True)),
            initial=[_clip(v, 0.0) if v.value is None else v.value for v in variables],
        )

    @property
    def edits(self) -> list[str]:
        return [f"{name} ({how})" for name, how in self.changes.items()]

    @property
    def needs_integers(self) -> bool:
        return any(not (v.fixed or v.is_continuous()) for v in self.variables)

    @property
    def restricts_eq_18(self) -> bool:
        narrowing = ("added", "fixed", "given other bounds or another domain")
        return all(how in narrowing for how in self.changes.values()) and all(
            v.value >= 0 if v.fixed else v.lb is not None and v.lb >= 0
            for name in ("membership", "over", "under")
            for v in (self.model.component(name) or {}).values()
        )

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
        added = [c for c in self.rows if c.parent_component().name not in built]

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

    def evaluate_start(self, start: np.ndarray) -> Point:
        self.model_at(start)
        point = self.evaluate(start)
        # Only a solver can vouch for components that cannot be evaluated.
        return replace(point, violation=np.inf) if non_algebraic(self.model) else point

    def evaluate(self, membership: np.ndarray) -> Point:
        """Move the model's values inside their bounds and row sums, and recheck everything."""
        model = self.model
        load_values(self.variables, [_clip(v, v.value or 0.0) for v in self.variables])
        rows = model.component("row_sum") or {}
        for i, expression in enumerate(as_built(model).expressions["row_sum"]):
            if i in rows and rows[i].active and rows[i].expr is expression:
                _normalise([model.membership[i, j] for j in model.clusters])
        if (loss := loss_variable(model)) is not None:
            load_values([loss], [self.problem.objective(read_membership(model))])
        return Point(
            read_membership(model),
            value_of(self.objective),
            max(map(violation, [*self.rows, *self.variables])),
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
