"""Our own solver: accelerated projected gradient on Eq. 18, with abs smoothed ever less.

Each stage replaces abs by a Huber function, and the next narrows it. A row's step comes from the
quadratic that lies above its loss (the weights of reweighted least squares), so rows on the kink
move carefully while the others move fast.
"""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from numbers import Real
from typing import Any

from fcesqp_model._numerics.jit import thread_count
from fcesqp_model._support.arguments import check_count
from fcesqp_model.errors import SolverError
from fcesqp_model.formulation.projection import nearest_feasible, shaken
from fcesqp_model.solving.contract import Outcome, Solver, Status, Task

from ._native.descent import ROUND, FreeWalk, Walk, descend
from ._native.loss import Loss
from ._native.restricted import RestrictedWalk

_MAX_ITER = 20_000
_TOL, _RESTRICTED_TOL = 3e-6, 1e-5
_FINEST_TOL = 1e-6  # below this, inexact projections keep the value from settling
_COLD, _WARM = 0.2, 0.008  # the first width, as `descend` takes it
_HOPELESS = 1e-3  # no descent mends a start that projection leaves this far from feasible
_ENDINGS: dict[Status, str] = {
    "locally_optimal": "converged",
    "iteration_limit": "max_iter was reached",
    "time_limit": "the time ran out",
    "locally_infeasible": "no point near the start obeys the constraints",
}


class Native(Solver):
    """Options: ``max_iter``, and ``tol``, the relative gain in a round at which a stage ends."""

    name = "native"
    takes_restrictions = True

    def solve(self, task: Task) -> Outcome:
        asked, weights = task.restrictions, task.problem.weights
        max_iter, tol = _check_options(task.options, _TOL if asked is None else _RESTRICTED_TOL)
        if asked is None:
            free = FreeWalk(task.start)
            status, done, _ = _run(task, free, max_iter, tol, _COLD)
            return Outcome(free.membership, status, _ENDINGS[status], done)

        start = nearest_feasible(asked, task.start, weights, task.deadline)
        if asked.excess(start) > _HOPELESS and not task.out_of_time():
            return Outcome(start, "locally_infeasible", _ENDINGS["locally_infeasible"], 0)
        if asked.rows.is_quadratic.any() and not task.warm:  # the walk itself tightens those rows
            linear = replace(asked, rows=asked.rows.only(~asked.rows.is_quadratic))
            start = nearest_feasible(linear, shaken(task.start), weights, task.deadline)
        walk = RestrictedWalk(task, start)
        tol = max(tol, _FINEST_TOL)
        status, done, width = _run(task, walk, max_iter, tol, _WARM if task.warm else _COLD)
        grace = task.deadline and task.deadline + 0.3
        membership = nearest_feasible(asked, walk.membership, 1 / walk.steps, grace)
        if status != "locally_optimal":
            return Outcome(membership, status, _ENDINGS[status], done)
        found = walk.multipliers(membership, width)
        duals = found.constraints["row_sum"]
        return Outcome(membership, status, _ENDINGS[status], done, duals, multipliers=found)


def _run(
    task: Task, walk: Walk, max_iter: int, tol: float, first: float
) -> tuple[Status, int, float]:
    """Why the descent ended, after how many iterations, and at what width."""
    with ThreadPoolExecutor(thread_count()) as pool:
        steps = descend(Loss(task.problem, walk.ahead, pool), walk, tol, first)
        for done, (loss, width) in enumerate(steps):
            if done % ROUND == 0:
                task.report(objective := walk.objective(loss))
                if task.log:
                    print(f"iteration {done:6d}  objective {objective:.8g}")
            if done == max_iter or task.out_of_time():
                return "iteration_limit" if done == max_iter else "time_limit", done, width
    return "locally_optimal", done + 1, width


def _check_options(options: Mapping[str, Any], tol: float) -> tuple[int, float]:
    if unknown := options.keys() - {"max_iter", "tol"}:
        raise SolverError(f"native has no option {min(unknown)!r}: it takes max_iter and tol")
    if not (isinstance(given := options.get("tol", tol), Real) and float(given) >= 0):
        raise SolverError(f"native's tol must be a number of at least 0, not {given!r}")
    return check_count(options.get("max_iter", _MAX_ITER), "max_iter", 0), float(given)
