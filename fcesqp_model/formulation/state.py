"""Values in and out of the Pyomo model."""

from __future__ import annotations

import gc
import math
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.core.base.component import ActiveComponent
from pyomo.core.staleflag import StaleFlagManager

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


def parts_of(component: Any) -> Collection[Any]:
    """``component.values()`` for one that `formulate` made, at a tenth of the cost."""
    return component._data.values()


def read_membership(model: pyo.ConcreteModel) -> np.ndarray:
    """The M × K values of ``model.membership``."""
    values = [variable.value for variable in parts_of(model.membership)]
    return np.array(values, dtype=np.float64).reshape(len(model.objects), len(model.clusters))


def loss_variable(model: pyo.ConcreteModel) -> Any:
    """The variable that stands for Eq. 18-1 in a compact model, or None in a full one."""
    record = getattr(model, "_as_built", None)
    return model.component("loss") if record is not None and record.is_compact else None


def dual_suffix(model: pyo.ConcreteModel) -> pyo.Suffix | None:
    """``model.dual``, if the model asks for duals in Pyomo's usual way."""
    suffix = model.component("dual")
    return suffix if isinstance(suffix, pyo.Suffix) else None


def load_values(variables: Iterable[Any], values: Iterable[float]) -> None:
    """Give each variable that is not fixed its value."""
    fresh = StaleFlagManager.get_flag(0)
    for variable, value in zip(variables, values, strict=True):
        if not variable._fixed:  # set_value takes five times as long
            variable._value, variable._stale = value, fresh


def load_membership(model: pyo.ConcreteModel, problem: Problem, membership: np.ndarray) -> None:
    """Set the memberships that are not fixed, and the auxiliaries that follow from them."""
    load_values(parts_of(model.membership), membership.ravel().tolist())
    held = read_membership(model)
    load_labels(model, held)
    if (loss := loss_variable(model)) is not None:
        load_values([loss], [problem.objective(held)])
        return
    residual = _residuals(problem, held)
    for name, values in (("over", residual), ("under", -residual)):
        if (part := model.component(name)) is not None:
            load_values(parts_of(part), np.maximum(values, 0).tolist())


def residual_violation(model: pyo.ConcreteModel, problem: Problem, membership: np.ndarray) -> float:
    """Raise ``over`` and ``under`` to their bound of 0, and say how far they then miss P Pᵀ − R."""
    missed = _residuals(problem, membership)
    for sign, parts in ((-1, parts_of(model.over)), (1, parts_of(model.under))):
        values = np.maximum([part._value or 0.0 for part in parts], 0)
        load_values(parts, values.tolist())
        missed += sign * values
    return float(np.nan_to_num(np.abs(missed).max(), nan=np.inf))


def _residuals(problem: Problem, membership: np.ndarray) -> np.ndarray:
    """P Pᵀ − R, in the order of the model's ``pairs``."""
    return (membership @ membership.T - problem.matrix)[np.triu_indices(len(membership))]


def load_labels(model: pyo.ConcreteModel, membership: np.ndarray) -> None:
    """Set the variables that ``labels=True`` adds, if the model has them."""
    if (record := getattr(model, "_as_built", None)) is not None and record.has_labels:
        crisp = np.eye(membership.shape[1])[membership.argmax(axis=1)]
        for name, values in (("assigned", crisp), ("strongest", membership.max(axis=1))):
            if name in record.ranges and (part := model.component(name)) is not None:
                load_values(parts_of(part), values.ravel().tolist())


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
    except Exception:  # a user's own function can raise anything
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
