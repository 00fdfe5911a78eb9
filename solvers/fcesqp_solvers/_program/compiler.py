"""From a Pyomo model, as it stands, to a `Program`."""

from dataclasses import dataclass
from importlib.util import find_spec
from itertools import compress
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.core.expr import EqualityExpression, is_potentially_variable

from fcesqp_model.errors import SolverError
from fcesqp_model.formulation.checks import model_variables
from fcesqp_model.formulation.problem import Problem
from fcesqp_model.formulation.state import active_objective, loss_variable, parts_of
from fcesqp_model.formulation.terms import Terms, free_variables
from fcesqp_model.solving.contract import FEASIBILITY_TOLERANCE

from .._refusals import refuse_integers, refuse_non_algebraic
from .program import Curved, Linear, Products, Program
from .residuals import add_residuals


@dataclass(frozen=True)
class Compiled:
    """A program, and the Pyomo objects behind its columns and rows.

    Attributes:
        rows: The component behind each row. The objective stands for the loss's row too.
        unit: The model's objective is this times the program's; negative if it is maximised.
        impossible: The names of constraints that fixed values alone already break.
        loss_row: In a compact model, the row −loss = 0, to which Eq. 18-1 is still to be added.
            It comes after those of the `constraints`.
    """

    program: Program
    variables: list[Any]
    rows: list[Any]
    unit: float
    impossible: list[str]
    loss_row: int | None

    @property
    def constraints(self) -> list[Any]:
        return self.rows[: -1 if self.loss_row is None else self.loss_row]


def compile_model(
    model: pyo.ConcreteModel,
    solver: str,
    beyond_quadratic: bool,
    problem: Problem | None = None,
    unit: float = 1.0,
) -> Compiled:
    """Compile for a continuous solver; ``solver`` is its name in refusals.

    ``problem`` is the one that the model states, if any. The objective is divided by ``unit``.
    """
    refuse_non_algebraic(model, solver)
    variables = [v for v in model_variables(model) if not v.fixed]
    terms = Terms(variables)
    rows, limits, impossible = _read_constraints(model, problem, terms)
    objective, loss_row, inside = active_objective(model), None, []
    if (loss := loss_variable(model)) is not None:
        loss_row, inside = len(rows), [v for v in model.membership.values() if not v.fixed]
        terms.add_row((loss, -1.0))
        rows.append(objective)
        limits += (0.0, 0.0)
    unit *= int(objective.sense)
    terms.add_row((objective.expr, 1 / unit))
    rows.append(objective)

    # Variables that appear in no term are left out.
    linear, products = terms.tables()
    inside += [v for expression in terms.rest.values() for v in free_variables(expression)]
    used = np.zeros(len(variables), dtype=bool)
    used[np.concatenate([linear[1], *products[1:3]])] = True
    used[[terms.column[id(v)] for v in inside]] = True
    variables, column = list(compress(variables, used.tolist())), np.cumsum(used) - 1
    lower, upper = _bounds(variables, solver)
    impossible += [variables[i].name for i in np.flatnonzero(lower > upper)]

    curved: tuple[Curved, ...] = ()
    if names := {row: rows[row].name for row in terms.rest}:
        refusal = f"{solver} cannot honour {names[min(names)]}, which is not quadratic"
        if not beyond_quadratic:
            raise SolverError(f'{refusal}: use "ipopt"')
        if find_spec("casadi") is None:
            raise SolverError(f"{refusal}: its derivatives need CasADi, which is not installed")
        from .nonlinear import differentiate

        curved = (differentiate(terms.rest, names, variables),)
    program = Program(
        lower,
        upper,
        np.array(limits[::2], dtype=np.float64),
        np.array(limits[1::2], dtype=np.float64),
        np.array(terms.constant),
        Linear(linear[0], column[linear[1]], linear[2]),
        Products(products[0], column[products[1]], column[products[2]], products[3]),
        curved,
    )
    return Compiled(program, variables, rows, unit, impossible, loss_row)


def _read_constraints(
    model: pyo.ConcreteModel, problem: Problem | None, terms: Terms
) -> tuple[list[Any], list[float], list[str]]:
    """Add a row to ``terms`` for each constraint that has a free variable.

    Returns those constraints, their lower and upper limits in turn, and the names of the others
    that do not hold.
    """
    rows: list[Any] = []
    limits: list[float] = []
    impossible = []
    for component in model.component_objects(pyo.Constraint, active=True):
        if problem and component.name == "residual" and add_residuals(model, problem, terms):
            rows += parts_of(component)
            limits += (0.0, 0.0) * len(component)
            continue
        for constraint in (part for part in component.values() if part.active):
            relation = constraint.expr
            # This spares Pyomo building left − right. A constant on the left is the limit, though,
            # and the multiplier's sign follows from that.
            is_equation = relation.__class__ is EqualityExpression
            if is_equation and is_potentially_variable(relation.args[0]):
                left, right = relation.args
                varies, low, high = terms.add_row((left, 1.0), (right, -1.0)), 0.0, 0.0
            else:
                varies = terms.add_row((constraint.body, 1.0))
                low = -np.inf if constraint.lb is None else constraint.lb
                high = np.inf if constraint.ub is None else constraint.ub
            if varies:
                rows.append(constraint)
                limits += (low, high)
            elif max(low - (level := terms.constant.pop()), level - high) > FEASIBILITY_TOLERANCE:
                impossible.append(constraint.name)
    return rows, limits, impossible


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
