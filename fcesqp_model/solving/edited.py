"""A model with edits that go beyond restrictions. Its points are checked by evaluating it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyomo.environ as pyo

from ..formulation.built import as_built, owner
from ..formulation.checks import model_variables
from ..formulation.edits import Edits
from ..formulation.problem import Problem
from ..formulation.state import (
    active_objective,
    load_values,
    loss_variable,
    non_algebraic,
    read_membership,
    residual_violation,
    value_of,
    violation,
)
from ..formulation.terms import evaluate, free_variables
from .instance import Instance, Point

_PAIRS = ("residual", "over", "under")
_NARROWING = ("added", "fixed", "given other bounds or another domain")


@dataclass(frozen=True, eq=False, kw_only=True)
class EditedInstance(Instance):
    """The model's parts are listed once, on first use.

    Attributes:
        changes: How each edited component differs from Eq. 18, by name.
        chooses_labels: Whether the driver has chosen ``assigned``, and not left it to the solver.
    """

    changes: dict[str, str]
    chooses_labels: bool

    @cached_property
    def variables(self) -> list[Any]:
        return model_variables(self.given_model)

    @cached_property
    def _has_plain_pairs(self) -> bool:
        """Whether the M²/2 residuals are as built, so that NumPy can check them."""
        return not self.is_compact and not any(owner(name) in _PAIRS for name in self.changes)

    def _one_by_one(self, parts: Iterable[Any]) -> list[Any]:
        """Those of the ``parts`` that have to be checked through Pyomo."""
        names = _PAIRS if self._has_plain_pairs else ()
        skipped = {id(self.given_model.component(name)) for name in names}
        return [part for part in parts if id(part.parent_component()) not in skipped]

    @cached_property
    def _rows(self) -> list[Any]:
        return self._one_by_one(self.given_model.component_data_objects(pyo.Constraint, True))

    @cached_property
    def _bounded(self) -> list[Any]:
        return self._one_by_one(self.variables)

    @cached_property
    def _initial(self) -> list[float]:
        return [_clip(v, 0.0) if v.value is None else v.value for v in self.variables]

    @property
    def needs_integers(self) -> bool:
        labels = self.given_model.component("assigned") if self.chooses_labels else None
        has_sets = any(
            True for _ in self.given_model.component_objects(pyo.SOSConstraint, active=True)
        )
        return has_sets or any(
            not (v.fixed or v.is_continuous() or v.parent_component() is labels)
            for v in self.variables
        )

    @property
    def holds_labels(self) -> bool:
        return self.chooses_labels

    @property
    def restricts_eq_18(self) -> bool:
        if self.is_compact and "loss" in self.changes:
            return False
        return all(how in _NARROWING for how in self.changes.values()) and all(
            v.value >= 0 if v.fixed else v.lb is not None and v.lb >= 0
            for name in ("membership", "over", "under")
            for v in (self.given_model.component(name) or {}).values()
        )

    def model_at(self, membership: np.ndarray, deadline: float | None = None) -> Any:
        load_values(self.variables, self._initial)
        model = super().model_at(membership)
        if model.component("over") is not None and model.component("under") is not None:
            self._split_edited_residuals()
        return model

    def evaluate_start(self, start: np.ndarray) -> Point:
        self.model_at(start)
        if not np.isfinite((point := self.evaluate(start)).objective):  # as log is at 0
            self.model_at(start + 1e-12)
            point = self.evaluate(start)
        # Only a solver can vouch for components that cannot be evaluated.
        return replace(point, violation=np.inf) if non_algebraic(self.given_model) else point

    def evaluate(self, membership: np.ndarray) -> Point:
        """Move the model's values inside their bounds and row sums, and recheck everything."""
        model = self.given_model
        load_values(self._bounded, [_clip(v, v.value or 0.0) for v in self._bounded])
        rows = model.component("row_sum") or {}
        for i, expression in enumerate(as_built(model).expressions["row_sum"]):
            if i in rows and rows[i].active and rows[i].expr is expression:
                _normalise([model.membership[i, j] for j in model.clusters])
        membership, untied = read_membership(model), 0.0
        if (loss := loss_variable(model)) is not None:
            load_values([loss], [exact := self.problem.objective(membership)])
            untied = abs(loss.value - exact) / max(exact, 1.0)
        elif self._has_plain_pairs:
            untied = residual_violation(model, self.problem, membership)
        objective = active_objective(model)
        return Point(
            membership,
            evaluate(objective.expr),
            max(untied, *map(violation, [*self._rows, *self._bounded])),
            int(objective.sense),
            [variable.value for variable in self.variables],
        )

    def _split_edited_residuals(self) -> None:
        """Set ``over`` and ``under`` to suit the equations that the user has restated."""
        model, names = self.given_model, self.changes
        for found in (model.find_component(name) for name in names if names[name] != "fixed"):
            if found is None or found.ctype is not pyo.Constraint:
                continue
            for row in found.values() if found.is_indexed() else [found]:
                inside = free_variables(row.body) if row.active and row.equality else ()
                overs = [v for v in inside if v.parent_component() is model.over]
                if len(overs) == 1:
                    parts, levels = [overs[0], model.under[overs[0].index()]], []
                    for probe in ([0, 0], [1, 0]):
                        load_values(parts, probe)
                        levels.append(value_of(row.body) - row.ub)
                    residual = levels[0] / ((levels[0] - levels[1]) or 1)
                    load_values(parts, [max(residual, 0), max(-residual, 0)])


def model_instance(
    model: Any, problem: Problem, edits: Edits, labels: np.ndarray | None = None, hold: bool = True
) -> Instance:
    """The model's instance. Unless it is to ``hold`` the ``labels``, they are only a start."""
    has_labels = edits.allowed is not None
    changes = {"assigned": "labels"} | edits.changes if has_labels else edits.changes
    if not changes:
        return Instance(problem, given_model=model)
    named = {name: f"{name} ({how})" for name, how in changes.items()}
    shared = (problem, edits.restrictions(labels), tuple(named.values()), model)
    if hold and not edits.beyond:
        return Instance(*shared)
    beyond = tuple(named[name] for name in edits.beyond)
    chooses = hold and has_labels and not edits.tangled
    return EditedInstance(*shared, beyond, changes=edits.changes, chooses_labels=chooses)


def _clip(variable: Any, value: float) -> float:
    low, high = variable.bounds
    return min(max(value, -np.inf if low is None else low), np.inf if high is None else high)


def _normalise(row: list[Any]) -> None:
    """Scale the variables that are not fixed so that the row sums to 1."""
    free = sum(variable.value for variable in row if not variable.fixed)
    room = 1 - sum(variable.value for variable in row if variable.fixed)
    if free > 0 and room >= 0:
        load_values(row, [variable.value / free * room for variable in row])
