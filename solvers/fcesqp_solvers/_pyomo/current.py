"""Pyomo's current solver interface, in which limits, bounds and duals mean the same for all."""

import io
import sys
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from typing import Any

from pyomo.contrib.solver.common import util
from pyomo.contrib.solver.common.base import Availability as PyomoAvailability
from pyomo.contrib.solver.common.results import SolutionStatus

from fcesqp_model.formulation.multipliers import Multipliers
from fcesqp_model.solving.contract import Availability, Status
from fcesqp_model.solving.solution import OPTIMALITY_GAP

from .._ipopt.options import NO_METIS
from .._signals import killed_at_once
from .route import Answer, Route, absent, finite_or_none, is_proof, unlicensed

# By Pyomo's TerminationCondition. Any other is an error.
STATUS: dict[str, Status] = {
    "convergenceCriteriaSatisfied": "locally_optimal",
    "maxTimeLimit": "time_limit",
    "iterationLimit": "iteration_limit",
    "objectiveLimit": "iteration_limit",
    "provenInfeasible": "infeasible",
    "locallyInfeasible": "locally_infeasible",
    "infeasibleOrUnbounded": "locally_infeasible",
}
_NO_MULTIPLIERS = (util.NoDualsError, util.NoReducedCostsError, NotImplementedError)


class Current(Route):
    def __init__(self, solver: Any) -> None:
        self.solver = solver

    def availability(self) -> Availability:
        found = self.solver.available()
        if found:
            return Availability(True, ".".join(map(str, self.solver.version())))
        is_unlicensed = found == PyomoAvailability.BadLicense
        return (unlicensed if is_unlicensed else absent)(self.solver.name)

    def run(
        self, model: Any, options: Mapping[str, Any], log: bool, seconds: float | None
    ) -> Answer:
        solver, config, said = self.solver, self.solver.config, io.StringIO()
        if "rel_gap" in config:
            config.rel_gap = OPTIMALITY_GAP
        if solver.name == "ipopt":
            # Presolve loses duals. Any option that needs a file makes Pyomo write its own, and
            # IPOPT then passes over a stray ipopt.opt.
            config.writer_config.linear_presolve = config.writer_config.scale_model = False
            options = {**NO_METIS, **options}
        with nullcontext() if "executable" in config else killed_at_once():
            results = solver.solve(
                model,
                tee=[said, sys.stdout] if log else [said],
                time_limit=None if seconds is None else max(seconds, 1e-3),
                solver_options=dict(options),
                load_solutions=False,
                raise_exception_on_nonoptimal_result=False,
            )
        if results.termination_condition.name == "interrupted":
            raise KeyboardInterrupt
        return read_results(results, said.getvalue())


def read_results(results: Any, log: str) -> Answer:
    """Load the point of Pyomo's ``Results`` into the model, if they have one."""
    condition, loader = results.termination_condition.name, results.solution_loader
    status = STATUS.get(condition, "error")
    message = getattr(results.extra_info, "solver_message", None) or condition
    bound = finite_or_none(results.objective_bound)
    if results.solution_status == SolutionStatus.noSolution or not loader.get_number_of_solutions():
        return Answer(
            status, f"{log} {message}" if status == "error" else message, False, None, bound
        )
    loader.load_vars()
    multipliers = None
    if status == "locally_optimal" and bound is None:  # branch and bound has no multipliers
        multipliers = Multipliers.of(_pairs(loader.get_duals), _pairs(loader.get_reduced_costs))
    elif status == "locally_optimal":  # a search that ends at a wider gap has met a user's limit
        is_proved = is_proof(results.incumbent_objective, bound)
        status = "globally_optimal" if is_proved else "iteration_limit"
    iterations = getattr(results.extra_info, "iteration_count", None)
    return Answer(status, message, True, iterations, bound, multipliers)


def _pairs(get: Callable[[], Mapping[Any, float]]) -> list[tuple[Any, float]]:
    try:
        return list(get().items())
    except _NO_MULTIPLIERS:
        return []
