"""SCIP, whose spatial branch and bound proves the global optimum of tiny instances."""

import itertools
import math
from typing import Any

from fcesqp_model.errors import SolverError, install_hint
from fcesqp_model.solving.contract import Availability, ModelSolver, Outcome, Status, Task
from fcesqp_model.solving.solution import OPTIMALITY_GAP

from ._options import plain_options
from ._pyomo.route import is_proof
from ._signals import killed_at_once, on_main_thread

_DEFAULT_SECONDS = 60.0  # beyond about eight objects, the search would never end
_STATUS: dict[str, Status] = {
    "optimal": "globally_optimal",
    "infeasible": "infeasible",
    "timelimit": "time_limit",
}


class Scip(ModelSolver):
    name = "scip"
    max_rows = 60
    takes_integers = True

    def availability(self) -> Availability:
        try:
            import pyscipopt
        except ImportError as error:
            return Availability(usable=False, remedy=f"{error}: {install_hint('scip')}")
        version = f"PySCIPOpt {pyscipopt.__version__}, SCIP {pyscipopt.Model().version()}"
        return Availability(usable=True, version=version)

    def solve(self, task: Task) -> Outcome:
        import pyscipopt

        from fcesqp_model.formulation.state import load_values, read_membership

        from ._scaling import objective_magnified

        scip = pyscipopt.Model()
        scip.hideOutput(not task.log)
        with objective_magnified(task) as unit:
            variables, symbols = _copy_model(task.model, scip)
        if not task.edited:
            _add_cuts(task, scip, symbols)
        scip.attachEventHandlerCallback(
            lambda scip, _: task.report(unit * scip.getSolObjVal(scip.getBestSol())),
            [pyscipopt.SCIP_EVENTTYPE.BESTSOLFOUND],
        )
        seconds = task.seconds_left()
        defaults = {
            "limits/time": _DEFAULT_SECONDS if seconds is None else min(seconds, scip.infinity()),
            "limits/gap": OPTIMALITY_GAP,
            "limits/absgap": 1e-6,
            "misc/catchctrlc": on_main_thread(),
        }
        for name, value in {**defaults, **plain_options(task.options)}.items():
            try:
                scip.setParam(name, value)
            except (LookupError, ValueError, TypeError) as error:
                raise SolverError(f"SCIP cannot set {name} to {value!r}") from error
        with killed_at_once():
            scip.optimize()

        verdict = scip.getStatus()
        if verdict == "userinterrupt":
            raise KeyboardInterrupt
        status = _STATUS.get(verdict, "iteration_limit" if verdict.endswith("limit") else "error")
        bound = scip.getDualbound()
        if scip.getNSols():
            best = scip.getBestSol()
            load_values(variables, [scip.getSolVal(best, symbol) for symbol in symbols.values()])
            if is_proof(scip.getPrimalbound(), bound):
                status = "globally_optimal"
        proven = unit * bound if abs(bound) < scip.infinity() else None
        return Outcome(read_membership(task.model), status, verdict, scip.getNNodes(), bound=proven)


def _copy_model(model: Any, scip: Any) -> tuple[list[Any], dict[int, Any]]:
    """Copy the model and its start into SCIP. Returns the free variables, and SCIP's by id."""
    import pyomo.environ as pyo
    import pyscipopt

    from fcesqp_model.formulation.checks import model_variables
    from fcesqp_model.formulation.state import active_objective, value_of

    from ._refusals import refuse_non_algebraic
    from ._translate import translate

    refuse_non_algebraic(model, "scip", takes_sos=True)
    variables = [v for v in model_variables(model) if not v.fixed]
    symbols = {
        id(v): scip.addVar(vtype="C" if v.is_continuous() else "I", lb=v.lb, ub=v.ub)
        for v in variables
    }
    functions = {name: getattr(pyscipopt, name) for name in ("exp", "log", "sqrt", "sin", "cos")}
    functions |= {"abs": abs, "log10": lambda x: pyscipopt.log(x) / math.log(10)}

    def copy(expression: Any, part: Any) -> Any:
        refusal = f"scip cannot honour {part.name}"
        try:
            copied = translate(expression, lambda v: symbols[id(v)], functions, refusal)
        except (NotImplementedError, TypeError, ValueError) as error:  # such as a variable power
            raise SolverError(f"{refusal}: {error}") from error
        return pyscipopt.Expr() + copied

    for constraint in model.component_data_objects(pyo.Constraint, active=True):
        body = copy(constraint.body, constraint)
        if constraint.equality:
            scip.addCons(body == constraint.ub)
            continue
        for side, bound in ((-1, constraint.lb), (1, constraint.ub)):
            if bound is not None:
                scip.addCons(side * body <= side * bound)
    for ordered in model.component_data_objects(pyo.SOSConstraint, active=True):
        members, weights = zip(*ordered.get_items(), strict=True)
        copies = [
            scip.addVar(lb=v.value, ub=v.value) if v.fixed else symbols[id(v)] for v in members
        ]
        (scip.addConsSOS1 if ordered.level == 1 else scip.addConsSOS2)(copies, list(weights))
    # SCIP's objective must be linear, so a variable stands for it.
    objective, level = active_objective(model), scip.addVar(lb=None)
    scip.addCons(int(objective.sense) * (copy(objective.expr, objective) - level) <= 0)
    scip.setObjective(level, objective.sense.name)

    if math.isfinite(first := value_of(objective)):
        start = scip.createSol()
        scip.setSolVal(start, level, first)
        for variable in variables:
            scip.setSolVal(start, symbols[id(variable)], variable.value or 0.0)
        scip.addSol(start)
    return variables, symbols


def _add_cuts(task: Task, scip: Any, symbols: dict[int, Any]) -> None:
    """Add what is true of plain Eq. 18, and shortens the proof."""
    from pyscipopt import quicksum

    model, problem = task.model, task.problem
    # Clusters can be renumbered, so one row may keep the order that it has at the start.
    row = int(task.start.max(axis=1).argmax())
    ranked = [symbols[id(model.membership[row, j])] for j in task.start[row].argsort().tolist()]
    for smaller, larger in itertools.pairwise(ranked):
        scip.addCons(smaller <= larger)
    # The cluster sizes Pᵀw sum to Σw, so their squares, wᵀ P Pᵀ w, sum to at least (Σw)²/K.
    w = problem.weights / problem.weights.mean()
    residuals = quicksum(
        (1 if a == b else 2)
        * float(w[a] * w[b])
        * (symbols[id(over)] - symbols[id(model.under[a, b])])
        for (a, b), over in model.over.items()
    )
    scip.addCons(residuals >= w.sum() ** 2 / problem.n_clusters - w @ problem.matrix @ w)
