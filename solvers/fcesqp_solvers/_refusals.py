"""Refusing, by the name of the component, what a back end would fail on or silently ignore."""

from collections.abc import Collection, Iterable
from typing import Any

import pyomo.environ as pyo

from fcesqp_model.errors import SolverError
from fcesqp_model.formulation.checks import functions_used
from fcesqp_model.formulation.state import non_algebraic

SMOOTH_FUNCTIONS = {"abs", "exp", "log", "log10", "sqrt"} | {
    name for root in ("sin", "cos", "tan") for name in (root, f"a{root}", f"{root}h", f"a{root}h")
}
"""What a gradient method can take: each has a slope, except at single points."""


def refuse_integers(variables: Iterable[Any], solver: str) -> None:
    for variable in variables:
        if not (variable.fixed or variable.is_continuous()):
            raise SolverError(f'{solver} cannot honour the integer {variable.name}: use "scip"')


def refuse_non_algebraic(model: Any, solver: str, takes_sos: bool = False) -> None:
    """Refuse disjunctions, logical constraints and the like, which solvers would not see."""
    for name in non_algebraic(model):
        if model.find_component(name).ctype is not pyo.SOSConstraint:
            remedy = "make it algebraic first, with one of Pyomo's transformations"
            raise SolverError(f"{solver} cannot honour {name}: {remedy}")
        if not takes_sos:
            raise SolverError(f'{solver} cannot honour the ordered set {name}: use "scip"')


def refuse_functions(model: Any, solver: str, allowed: Collection[str]) -> None:
    for row, functions in functions_used(model):
        if unknown := sorted(functions - set(allowed)):
            raise SolverError(f"{solver} cannot honour {row.name}, which uses {', '.join(unknown)}")
