"""What `build_model` made, and what a user has changed since.

A full model has a million parts, so they are scanned through their slots: Pyomo's properties
would take ten times as long as the native solver does.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from itertools import repeat
from operator import attrgetter, is_
from typing import Any

import numpy as np
import pandas as pd
import pyomo.environ as pyo

from ..errors import InputError
from .problem import Problem
from .source import Origin, check_matrix
from .state import non_algebraic, parts_of

LABEL_LINK = ("one_label", "label_is_strongest", "label_leads")
_RANGE = ("_lb", "_ub", "_domain")


@dataclass(frozen=True)
class AsBuilt:
    """What `build_model` made. It travels with the model through ``clone`` and pickle.

    Attributes:
        index: The id of each row.
        expressions: Those of each constraint and objective.
        ranges: The own bounds and the domain of each variable, and the bounds that follow.
        origin: Where R came from, if that was an ensemble.
    """

    problem: Problem
    index: pd.Index
    expressions: dict[str, list[Any]]
    ranges: dict[str, tuple[Any, ...]]
    is_mutable: bool
    origin: Origin | None = field(repr=False)

    @property
    def is_compact(self) -> bool:
        return "loss" in self.ranges

    @property
    def has_labels(self) -> bool:
        return "assigned" in self.ranges


def remember_as_built(
    model: pyo.ConcreteModel, problem: Problem, index: pd.Index, origin: Origin | None
) -> None:
    components = model.component_objects((pyo.Constraint, pyo.Objective))
    expressions = {c.name: [part.expr for part in parts_of(c)] for c in components}
    firsts = {v.name: next(iter(parts_of(v))) for v in model.component_objects(pyo.Var)}
    ranges = {name: (*attrgetter(*_RANGE)(v), v.bounds) for name, v in firsts.items()}
    is_mutable = model.component("target") is not None
    model._as_built = AsBuilt(problem, index, expressions, ranges, is_mutable, origin)


def as_built(model: Any) -> AsBuilt:
    record = getattr(model, "_as_built", None)
    if not isinstance(record, AsBuilt) or model.component("membership") is None:
        raise InputError("the model must come from build_model, and keep its membership variable")
    return record


def current_problem(model: pyo.ConcreteModel) -> Problem:
    """Eq. 18 with R as the model now holds it."""
    built = as_built(model)
    if not built.is_mutable or model.component("target") is None:
        return built.problem
    values = np.array([part.value for part in parts_of(model.target)], np.float64)
    if not np.isfinite(values).all():
        raise InputError("every value of the Param target must be a finite number")
    matrix, upper = np.empty_like(built.problem.matrix), np.triu_indices(built.problem.n_rows)
    if np.array_equal(values, built.problem.matrix[upper]):
        return built.problem
    matrix[upper] = matrix.T[upper] = values
    return replace(built.problem, matrix=check_matrix(matrix), guess=None, factor=None)


def find_edits(model: pyo.ConcreteModel) -> dict[str, str]:
    """Each component or part, by name, that makes the model differ from Eq. 18, and how."""
    built = as_built(model)
    edits = dict.fromkeys(non_algebraic(model), "added")
    for name, expressions in built.expressions.items():
        edits |= _changed_rows(name, model.component(name), expressions)
    for component in model.component_objects((pyo.Constraint, pyo.Objective), active=True):
        if component.name not in built.expressions:
            edits[component.name] = "added"
    edits |= {name: "removed" for name in built.ranges if model.component(name) is None}
    for component in model.component_objects(pyo.Var):
        if component.name in built.ranges:
            edits |= _changed_variables(parts_of(component), *built.ranges[component.name])
        else:
            edits[component.name] = "added"
    return edits


def owner(name: str) -> str:
    """The component that a part belongs to: ``membership`` for ``membership[0,1]``."""
    return name.partition("[")[0]


def _changed_rows(name: str, component: Any, expressions: list[Any]) -> dict[str, str]:
    if component is None or len(component) != len(expressions):
        return {name: "removed" if component is None else "changed"}
    if not component.active:
        return {name: "deactivated"}
    parts, edits = parts_of(component), {}
    if (
        component.ctype is pyo.Constraint
        and _all_are(parts, "_active", True)
        and all(map(is_, map(attrgetter("_expr"), parts), expressions))
    ):
        return {}
    for part, expression in zip(parts, expressions, strict=True):
        if not part.active:
            edits[part.name] = "deactivated"
        elif part.expr is not expression:
            edits[part.name] = "changed"
        elif part.ctype is pyo.Objective and not part.is_minimizing():
            edits[part.name] = "maximised"
    return edits


def _changed_variables(parts: Any, lb: Any, ub: Any, domain: Any, bounds: Any) -> dict[str, str]:
    slots = zip((*_RANGE, "_fixed"), (lb, ub, domain, False), strict=True)
    if all(_all_are(parts, slot, value) for slot, value in slots):
        return {}
    return {
        part.name: "fixed" if part.fixed else "given other bounds or another domain"
        for part in parts
        if part.fixed or part.bounds != bounds or part.is_continuous() == domain.isdiscrete()
    }


def _all_are(parts: Any, slot: str, value: Any) -> bool:
    return all(map(is_, map(attrgetter(slot), parts), repeat(value)))
