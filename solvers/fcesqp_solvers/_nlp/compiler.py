"""From a Pyomo model, as it stands, to a `Program`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.core.expr import EqualityExpression

from fcesqp_model.errors import SolverError
from fcesqp_model.formulation.checks import model_variables
from fcesqp_model.formulation.state import active_objective, loss_variable
from fcesqp_model.formulation.terms import Terms, free_variables
from fcesqp_model.solving.contract import FEASIBILITY_TOLERANCE

from .._refusals import refuse_integers, refuse_non_algebraic
from .program import Curved, Linear, Products, Program


@dataclass(frozen=True)
class Compiled:
    """A program, and the Pyomo objects behind its columns and rows.

    Attributes:
        unit: The model's objective is this times the program's; negative if it is maximised.
        impossible: The names of constraints that fixed values alone already break.
        loss_row: In a compact model, the row −loss = 0, to which Eq. 18-1 is still to be added.
            It comes after those of ``constraints``.
    """

    program: Program
    variables: list[Any]
    constraints: list[Any]
    unit: float
    impossible: list[str]
    loss_row: int | None
    objective: Any

    def row_name(self, row: int) -> str:
        return [*self.constraints[row : row + 1], self.objective][0].name


def compile_model(
    model: pyo.ConcreteModel, solver: str, beyond_quadratic: bool, unit: float = 1.0
) -> Compiled:
    """Compile for a continuous solver; ``solver`` is its name in refusals.

    The objective is divided by ``unit``, so that tolerances mean the same under any weights.
    """
    refuse_non_algebraic(model, solver)
    variables = [v for v in model_variables(model) if not v.fixed]
    terms = Terms(variables)
    constraints, impossible = [], []
    row_bounds: list[float] = []
    for constraint in model.component_data_objects(pyo.Constraint, active=True):
        relation = constraint.expr
        if relation.__class__ is EqualityExpression:  # spares Pyomo building left − right
            left, right = relation.args
            varies, low, high = terms.add_row((left, 1.0), (right, -1.0)), 0.0, 0.0
        else:
            varies = terms.add_row((constraint.body, 1.0))
            low = -np.inf if constraint.lb is None else constraint.lb
            high = np.inf if constraint.ub is None else constraint.ub
        if varies:
            constraints.append(constraint)
            row_bounds += (low, high)
        elif max(low - (level := terms.constant.pop()), level - high) > FEASIBILITY_TOLERANCE:
            impossible.append(constraint.name)
    loss_row = None
    if (loss := loss_variable(model)) is not None:
        loss_row = len(constraints)
        terms.add_row((loss, -1.0))
        row_bounds += (0.0, 0.0)
    objective = active_objective(model)
    terms.add_row((objective.expr, int(objective.sense) / unit))

    linear, products = terms.tables()
    inside = [terms.column[id(v)] for e in terms.rest.values() for v in free_variables(e)]
    if loss_row is not None:
        inside += [terms.column[id(v)] for v in model.membership.values() if not v.fixed]
    used = np.zeros(len(variables), dtype=bool)
    used[np.concatenate([linear[1], *products[1:3], np.array(inside, dtype=np.intp)])] = True
    variables, column = [variables[i] for i in np.flatnonzero(used)], np.cumsum(used) - 1
    lower, upper = _bounds(variables, solver)
    impossible += [variables[i].name for i in np.flatnonzero(lower > upper)]

    curved: tuple[Curved, ...] = ()
    if terms.rest:
        names = {row: [*constraints[row : row + 1], objective][0].name for row in terms.rest}
        if not beyond_quadratic:
            name = next(iter(names.values()))
            raise SolverError(f'{solver} cannot honour {name}, which is not quadratic: use "ipopt"')
        from .nonlinear import differentiate

        curved = (differentiate(terms.rest, names, variables),)
    program = Program(
        lower,
        upper,
        np.array(row_bounds[::2], dtype=np.float64),
        np.array(row_bounds[1::2], dtype=np.float64),
        np.array(terms.constant),
        Linear(linear[0], column[linear[1]], linear[2]),
        Products(products[0], column[products[1]], column[products[2]], products[3]),
        curved,
    )
    unit *= int(objective.sense)
    return Compiled(program, variables, constraints, unit, impossible, loss_row, objective)


def _bounds(variables: list[Any], solver: str) -> tuple[np.ndarray, np.ndarray]:
    """Each variable's bounds. Nearly all share a few settings, so each is worked out once."""
    known: dict[tuple[int, int, int], int] = {}
    distinct: list[tuple[float, float]] = []
    setting = []
    for variable in variables:
        key = (id(variable.domain), id(variable._lb), id(variable._ub))
        if key not in known:
            refuse_integers([variable], solver)
            low, high = variable.bounds
            known[key] = len(distinct)
            distinct.append((-np.inf if low is None else low, np.inf if high is None else high))
        setting.append(known[key])
    lower, upper = np.array(distinct, dtype=np.float64).reshape(-1, 2)[setting].T
    return lower.copy(), upper.copy()
