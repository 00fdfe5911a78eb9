"""Pyomo's older plug-ins, for the solvers that its current interface does not have yet."""

from collections.abc import Mapping
from typing import Any

from pyomo.common.tempfiles import TempfileManager
from pyomo.opt.solver import SystemCallSolver
from pyomo.solvers.plugins.solvers.persistent_solver import PersistentSolver

from fcesqp_model.errors import SolverError
from fcesqp_model.formulation.multipliers import Multipliers
from fcesqp_model.formulation.state import active_objective, dual_suffix, value_of
from fcesqp_model.solving.contract import Availability, Status

from .route import Answer, Route, absent, finite_or_none, is_proof, unlicensed

# By the older TerminationCondition. It does not say whether "optimal" or "infeasible" is global.
_STATUS: dict[str, Status] = {
    "optimal": "locally_optimal",
    "locallyOptimal": "locally_optimal",
    "globallyOptimal": "globally_optimal",
    "maxTimeLimit": "time_limit",
    "maxIterations": "iteration_limit",
    "maxEvaluations": "iteration_limit",
    "infeasible": "locally_infeasible",
}


class Legacy(Route):
    def __init__(self, solver: Any, name: str) -> None:
        self.solver, self.name = solver, name

    def availability(self) -> Availability:
        if not self.solver.available(exception_flag=False):
            return absent(self.name)
        if not self.solver.license_is_valid():
            return unlicensed(self.name)
        return Availability(True, ".".join(map(str, self.solver.version() or ())))

    def run(
        self, model: Any, options: Mapping[str, Any], log: bool, seconds: float | None
    ) -> Answer:
        solver = self.solver
        if seconds is not None and not isinstance(solver, SystemCallSolver):
            raise SolverError(
                f"Pyomo's plug-in for {self.name} would ignore time_limit: "
                "give the solver's own limit in solver_options"
            )
        solver.options.update(options)
        if isinstance(solver, PersistentSolver):
            solver.set_instance(model)
        with TempfileManager:
            results = solver.solve(model, tee=log, load_solutions=False, timelimit=seconds)
        condition, said = str(results.solver.termination_condition), results.solver.message
        if condition == "userInterrupt":
            raise KeyboardInterrupt
        status = _STATUS.get(condition, "error")
        message = said.replace("\\x3a", ":") if isinstance(said, str) and said else condition
        objective, problem = active_objective(model), results.problem
        bound = finite_or_none(
            problem.lower_bound if objective.is_minimizing() else problem.upper_bound
        )
        if not len(results.solution):
            return Answer(status, message, has_point=False, bound=bound)
        model.solutions.load_from(results)
        multipliers = Multipliers.of((dual_suffix(model) or {}).items())
        if status == "locally_optimal" and is_proof(value_of(objective), bound):
            status = "globally_optimal"
        return Answer(status, message, True, None, bound, multipliers)
