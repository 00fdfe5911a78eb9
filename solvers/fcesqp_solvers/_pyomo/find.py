"""From the name of a solver to the best way in which Pyomo can reach it."""

import pyomo.environ as pyo
from pyomo.contrib.solver.common.factory import SolverFactory as CurrentFactory
from pyomo.opt import OptSolver

from fcesqp_model.errors import SolverError

from .ampl import Ampl
from .current import Current
from .legacy import Legacy
from .route import Route

# The current gurobi_direct is for linear models only.
_SUCCESSORS = {
    "gurobi": "gurobi_direct_minlp",
    "gurobi_direct": "gurobi_direct_minlp",
    "xpress": "xpress_direct",
}
_OURS = {"cyipopt": 'use solver="cyipopt"', "multistart": "use n_init"}


def plain_name(name: str) -> str:
    """``name`` without the marks of which of Pyomo's interfaces it was meant for."""
    return name.removeprefix("appsi_").removeprefix("asl:").removesuffix("_v2")


def find_route(name: str) -> Route:
    plain = plain_name(name)
    if (current := _SUCCESSORS.get(plain, plain)) in CurrentFactory:
        return Current(CurrentFactory(current))
    if name.startswith("asl:") or plain not in pyo.SolverFactory or plain == "conopt":
        return Ampl(plain)
    kind = pyo.SolverFactory.get_class(plain)
    if not (isinstance(kind, type) and issubclass(kind, OptSolver)):
        remedy = _OURS.get(plain, "run it on build_model's model, then call consensus_from_model")
        raise SolverError(f"pyomo:{name} is a routine with its own arguments: {remedy}")
    return Legacy(pyo.SolverFactory(plain), plain)
