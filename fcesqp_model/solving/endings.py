"""The two ways to end without a feasible point: with a proof that there is none, and without."""

from dataclasses import replace

import numpy as np

from .._support.timing import is_past
from .contract import Outcome, Solver
from .driver import Run
from .instance import Instance
from .run import report_run
from .settings import Settings
from .solution import Solution

_NOT_FOUND = "the search ended with no labels that obey the constraints, and no proof that none do"


def proved_infeasible(instance: Instance, solver: Solver, at: np.ndarray, proof: str) -> Run:
    """The ending of a model that no solver need see. It keeps the memberships that it is ``at``."""
    point = instance.evaluate_start(at)
    point = replace(point, violation=1.0) if point.is_feasible else point
    outcome = Outcome(point.membership, "infeasible", proof, 0)
    return report_run(solver.name, point, point, outcome, {}, [(0.0, point.objective)]), point


def without_labels(solution: Solution, settings: Settings) -> Solution:
    """The ending of a solve for which no labels that obey were found, and no proof either."""
    return replace(
        solution,
        solver_status="time_limit" if is_past(settings.deadline) else "locally_infeasible",
        message=_NOT_FOUND,
        violation=max(solution.violation, 1.0),
        multipliers={},
    )
