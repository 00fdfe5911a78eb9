"""Solvers' tolerances are absolute, so any point would pass as the minimum of a tiny objective."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from pyomo.core.expr import SumExpression, differentiate

from fcesqp_model.formulation.checks import model_variables
from fcesqp_model.formulation.state import active_objective
from fcesqp_model.formulation.terms import Terms, free_variables
from fcesqp_model.solving.contract import Task


def objective_unit(task: Task) -> float:
    """What to divide the model's objective by, so that tolerances mean the same at any scale.

    That is the squared mean weight, or the objective's largest coefficient if that is smaller.
    It never is while Eq. 18-1 is a term of the objective. The coefficient of the compact form's
    ``loss`` is in other units.
    """
    model, unit = task.model, float(task.problem.weights.mean()) ** 2
    built, objective = getattr(model, "_as_built", None), active_objective(model).expr
    if built is None or built.is_compact:
        return unit
    summands = objective.args if isinstance(objective, SumExpression) else ()
    if any(part is built.expressions["objective"][0] for part in (objective, *summands)):
        return unit
    terms = Terms([v for v in model_variables(model) if not v.fixed])
    terms.add_row((objective, 1.0))
    sizes = [table[-1] for table in terms.tables()] + list(map(_slopes, terms.rest.values()))
    largest = np.abs(np.concatenate(sizes)).max(initial=0)
    return float(largest) if 0 < largest < unit else unit


def _slopes(curved: Any) -> np.ndarray:
    """The gradient stands in for the coefficients of terms beyond quadratic; NaN if it has none."""
    try:
        variables = list(free_variables(curved))
        return np.array(differentiate(curved, wrt_list=variables, mode="reverse_numeric"), float)
    except Exception:  # a user's own function can raise anything
        return np.array([np.nan])


@contextmanager
def objective_magnified(task: Task) -> Iterator[float]:
    """Divide a small objective by its unit for a while, and yield that divisor.

    Any other is left as it is, so that a solver's log and options are in the user's terms.
    """
    objective: Any = active_objective(task.model)
    stated, unit = objective.expr, min(objective_unit(task), 1.0)
    if unit < 1:
        objective.expr = (1 / unit) * stated
    try:
        yield unit
    finally:
        objective.expr = stated
