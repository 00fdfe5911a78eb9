"""From a Pyomo model, as it stands, to a `Program`."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.core.expr import EqualityExpression

from fcesqp_model.errors import SolverError
from fcesqp_model.formulation.state import active_objective, non_algebraic
from fcesqp_model.formulation.terms import Terms, free_variables
from fcesqp_model.solving.contract import FEASIBILITY_TOLERANCE

from .program import Linear, Products, Program


@dataclass(frozen=True)
class Compiled:
    """A program, and the Pyomo objects behind its columns and rows.

    Attributes:
        unit: The model's objective is this times the program's; negative if it is maximised.
        impossible: The names of constraints that fixed values alone already break.
    """

    program: Program
    variables: list[Any]
    constraints: list[Any]
    unit: float
    impossible: list[str]


def compile_model(
    model: pyo.ConcreteModel, solver: str, beyond_quadratic: bool, unit: float = 1.0
) -> Compiled:
    """Compile for a continuous solver; ``solver`` is its name in refusals.

    The objective is divided by ``unit``, so that tolerances mean the same under any weights.
    """
    if others := non_algebraic(model):
        raise SolverError(f"{solver} cannot honour {', '.join(others)}: it is not algebraic")
    variables = [v for v in model.component_data_objects(pyo.Var) if not v.fixed]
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
    objective = active_objective(model)
    terms.add_row((objective.expr, int(objective.sense) / unit))

    linear, products = terms.tables()
    inside = [terms.column[id(v)] for e in terms.rest.values() for v in free_variables(e)]
    used = np.zeros(len(variables), dtype=bool)
    used[np.concatenate([linear[1], *products[1:3], np.array(inside, dtype=np.intp)])] = True
    variables, column = [variables[i] for i in np.flatnonzero(used)], np.cumsum(used) - 1
    lower, upper = _bounds(variables, solver)
    impossible += [variables[i].name for i in np.flatnonzero(lower > upper)]

    nonlinear = None
    if terms.rest:
        names = {row: [*constraints[row : row + 1], objective][0].name for row in terms.rest}
        if not beyond_quadratic:
            name = next(iter(names.values()))
            raise SolverError(f'{solver} cannot honour {name}, which is not quadratic: use "ipopt"')
        from .nonlinear import differentiate

        nonlinear = differentiate(terms.rest, names, variables)
    program = Program(
        lower,
        upper,
        np.array(row_bounds[::2], dtype=np.float64),
        np.array(row_bounds[1::2], dtype=np.float64),
        np.array(terms.constant),
        Linear(linear[0], column[linear[1]], linear[2]),
        Products(products[0], column[products[1]], column[products[2]], products[3]),
        nonlinear,
    )
    return Compiled(program, variables, constraints, int(objective.sense) * unit, impossible)


def refuse_integers(variables: Iterable[Any], solver: str) -> None:
    for variable in variables:
        if not (variable.fixed or variable.is_continuous()):
            raise SolverError(f'{solver} cannot honour the integer {variable.name}: use "scip"')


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
