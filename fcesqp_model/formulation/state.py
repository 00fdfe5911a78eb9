"""Values in and out of the Pyomo model, and what a user has changed in it."""

from __future__ import annotations

import gc
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyomo.environ as pyo
from pyomo.core.base.component import ActiveComponent

from ..errors import InputError
from .problem import Problem

_ALGEBRAIC = (pyo.Constraint, pyo.Objective, pyo.Suffix, pyo.Block)


@contextmanager
def collector_paused() -> Iterator[None]:
    """Stop the cycle collector from rescanning a model's many small objects again and again."""
    if not gc.isenabled():  # whoever paused it, in whatever thread, resumes it
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def read_membership(model: pyo.ConcreteModel) -> np.ndarray:
    """The M × K values of ``model.membership``."""
    values = [variable.value for variable in model.membership.values()]
    return np.array(values, dtype=np.float64).reshape(len(model.objects), len(model.clusters))


def loss_variable(model: pyo.ConcreteModel) -> Any:
    """The variable that stands for Eq. 18-1 in a compact model, or None in a full one."""
    record = getattr(model, "_as_built", None)
    return model.component("loss") if record is not None and record.is_compact else None


def dual_suffix(model: pyo.ConcreteModel) -> pyo.Suffix | None:
    """``model.dual``, if the model asks for duals in Pyomo's usual way."""
    suffix = model.component("dual")
    return suffix if isinstance(suffix, pyo.Suffix) else None


def row_sum_duals(model: pyo.ConcreteModel, dual_of: Callable[[Any], float | None]) -> np.ndarray:
    """``dual_of`` each object's row sum; NaN where there is none."""
    rows = model.component("row_sum") or {}
    return np.array([dual_of(rows[i]) if i in rows else None for i in model.objects], np.float64)


def load_values(variables: Iterable[Any], values: Iterable[float]) -> None:
    """Give each variable that is not fixed its value."""
    for variable, value in zip(variables, values, strict=True):
        if not variable.fixed:
            variable.set_value(value, skip_validation=True)


def load_membership(model: pyo.ConcreteModel, problem: Problem, membership: np.ndarray) -> None:
    """Set the memberships that are not fixed, and the auxiliaries that follow from them."""
    load_values(model.membership.values(), membership.ravel().tolist())
    held = read_membership(model)
    if (loss := loss_variable(model)) is not None:
        load_values([loss], [problem.objective(held)])
        return
    residual = (held @ held.T - problem.matrix)[np.triu_indices(len(held))]
    for name, values in (("over", residual), ("under", -residual)):
        if (part := model.component(name)) is not None:
            load_values(part.values(), np.maximum(values, 0).tolist())


def active_objective(model: pyo.ConcreteModel) -> Any:
    """The model's one active objective."""
    objectives = list(model.component_data_objects(pyo.Objective, active=True))
    if len(objectives) != 1:
        names = ", ".join(objective.name for objective in objectives) or "none"
        raise InputError(f"the model must have exactly one active objective, but it has {names}")
    return objectives[0]


def value_of(expression: Any) -> float:
    """The value of ``expression``, or NaN where it is undefined, as log is at 0."""
    try:
        return float(expression())
    except (ValueError, TypeError, ArithmeticError):
        return math.nan


def violation(part: Any) -> float:
    """How far a constraint or variable is out of bounds or from whole, relative to large bounds."""
    is_variable = part.ctype is pyo.Var
    level = value_of(part if is_variable else part.body)
    if not math.isfinite(level):
        return math.inf
    worst = abs(level - round(level)) if is_variable and not part.is_continuous() else 0.0
    for bound, side in ((part.lb, -1), (part.ub, 1)):
        if bound is not None:
            worst = max(worst, side * (level - bound) / max(1.0, abs(bound)))
    return worst


def non_algebraic(model: pyo.ConcreteModel) -> list[str]:
    """The names of active components other than constraints and objectives, such as SOS."""
    return [
        component.name
        for component in model.component_objects(active=True)
        if isinstance(component, ActiveComponent) and component.ctype not in _ALGEBRAIC
    ]


@dataclass(frozen=True)
class AsBuilt:
    """What `build_model` made. It travels with the model through ``clone`` and pickle."""

    problem: Problem
    index: pd.Index
    expressions: dict[str, list[Any]]

    @property
    def is_compact(self) -> bool:
        return "residual" not in self.expressions


def remember_as_built(model: pyo.ConcreteModel, problem: Problem, index: pd.Index) -> None:
    components = model.component_objects((pyo.Constraint, pyo.Objective))
    expressions = {c.name: [part.expr for part in c.values()] for c in components}
    model._as_built = AsBuilt(problem, index, expressions)


def as_built(model: Any) -> AsBuilt:
    record = getattr(model, "_as_built", None)
    if not isinstance(record, AsBuilt) or model.component("membership") is None:
        raise InputError("the model must come from build_model, and keep its membership variable")
    return record


def find_edits(model: pyo.ConcreteModel) -> dict[str, str]:
    """Each component or part, by name, that makes the model differ from Eq. 18, and how."""
    built = as_built(model).expressions
    edits = dict.fromkeys(non_algebraic(model), "added")
    for name, expressions in built.items():
        component = model.component(name)
        if component is None or len(component) != len(expressions):
            edits[name] = "removed" if component is None else "changed"
        elif not component.active:
            edits[name] = "deactivated"
        else:
            for part, expression in zip(component.values(), expressions, strict=True):
                if not part.active:
                    edits[part.name] = "deactivated"
                elif part.expr is not expression:
                    edits[part.name] = "changed"
                elif part.ctype is pyo.Objective and not part.is_minimizing():
                    edits[part.name] = "maximised"
    for component in model.component_objects((pyo.Constraint, pyo.Objective), active=True):
        if component.name not in built:
            edits[component.name] = "added"
    bounds = {"membership": (0, 1), "over": (0, None), "under": (0, None), "loss": (0, None)}
    for component in model.component_objects(pyo.Var):
        if (expected := bounds.get(component.name)) is None:
            edits[component.name] = "added"
            continue
        for part in component.values():
            if part.fixed:
                edits[part.name] = "fixed"
            elif part.bounds != expected or not part.is_continuous():
                edits[part.name] = "given other bounds or another domain"
    return edits
