"""Solvers' tolerances are absolute, so any point would pass as the minimum of a tiny objective."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from fcesqp_model.formulation.checks import model_variables
from fcesqp_model.formulation.state import active_objective
from fcesqp_model.formulation.terms import Terms
from fcesqp_model.solving.contract import Task


def objective_unit(task: Task) -> float:
    """What to divide the model's objective by, so that tolerances mean the same at any scale.

    That is the squared mean weight, or the objective's largest coefficient if that is smaller.
    The coefficients of Eq. 18-1 never are. They say nothing of the size of a term beyond
    quadratic, or of the compact form's ``loss``.
    """
    model, unit = task.model, float(task.problem.weights.mean()) ** 2
    built, objective = getattr(model, "_as_built", None), active_objective(model).expr
    if built is None or built.is_compact or objective is built.expressions["objective"][0]:
        return unit
    terms = Terms([v for v in model_variables(model) if not v.fixed])
    terms.add_row((objective, 1.0))
    largest = max(np.abs(table[-1]).max(initial=0) for table in terms.tables())
    return float(largest) if 0 < largest < unit and not terms.rest else unit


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
