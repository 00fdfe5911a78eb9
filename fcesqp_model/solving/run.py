"""One run of one solver from one start."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from typing import get_args

import numpy as np
import pandas as pd

from .._support.output import output_to_stderr
from .._support.timing import is_past, timed
from ..errors import SolverError
from ..formulation.multipliers import Multipliers
from ..formulation.problem import Problem
from .contract import ModelSolver, Outcome, Solver, Status, Task
from .instance import Instance, Point
from .registry import get_solver
from .settings import Settings
from .solution import Solution
from .starts import Start

_CONVERGENCE_ERROR = 1e-5  # a solver that ends this close above its start has not done worse
_ROUGH = 1e-3  # native's tolerance for a solution that restrictions will move anyway
_READING = 1.5e-6  # seconds for IPOPT to read one term of the model
_FACTORISING = 3e-10  # seconds for one of its steps, over (M·K)³
_UNPROVED: dict[Status, Status] = {
    "globally_optimal": "locally_optimal",
    "infeasible": "locally_infeasible",
}


def run_once(
    instance: Instance,
    solver: Solver,
    start: Start,
    settings: Settings,
    tick: Callable[[float], None] = lambda objective: None,
) -> tuple[Solution, Point]:
    """Solve from ``start``. The point that comes back is no worse than a feasible start."""
    problem = instance.problem
    trace: list[tuple[float, float]] = []
    timings: dict[str, float] = {}

    def report(objective: float) -> None:
        trace.append((settings.seconds_spent(), float(objective)))
        tick(objective)

    with timed(timings, "start"):
        membership, multipliers, warm = _prepare(instance, solver, start, settings.deadline)
        is_moved = start.settle and solver.takes_restrictions  # by the solver, as it sees fit
        near = instance.nearest(membership, settings.deadline) if is_moved else membership
        first = instance.evaluate_start(near)
    task = Task(
        problem,
        (membership if is_moved else first.membership).copy(),
        settings.deadline,
        dict(settings.solver_options or {}),
        settings.log,
        report,
        warm=warm,
        edited=bool(instance.edits),
        multipliers=multipliers,
        restrictions=instance.restrictions,
    )
    latest = _latest_start(instance, solver, task.deadline)
    if isinstance(solver, ModelSolver) and not is_past(latest):
        with timed(timings, "build"):
            task = replace(task, model=instance.model_at(first.membership, latest))
    report(first.objective)
    if is_past(latest):
        stopped = Outcome(first.membership, "time_limit", "no time was left to iterate", 0)
        return report_run(solver.name, first, first, stopped, timings, trace), first

    with timed(timings, "solve"), output_to_stderr() if settings.log else nullcontext():
        outcome = solver.solve(task)
    _check_outcome(solver, outcome, first.membership.shape)
    if outcome.compile_seconds:
        timings["compile"] = outcome.compile_seconds
        timings["solve"] = timings.pop("solve") - outcome.compile_seconds
    with timed(timings, "check"):
        point = instance.evaluate(np.asarray(outcome.membership))
    outcome, point = _judge(instance, outcome, first, point)
    report(point.objective)
    point = replace(point, multipliers=outcome.multipliers)
    return report_run(solver.name, first, point, outcome, timings, trace), point


def report_run(
    solver: str,
    first: Point,
    last: Point,
    outcome: Outcome,
    timings: dict[str, float],
    trace: list[tuple[float, float]],
) -> Solution:
    """The account of a run that went from the point ``first`` to ``last``."""
    return Solution(
        membership=last.membership,
        objective=last.objective,
        solver=solver,
        solver_status=outcome.status,
        message=outcome.message,
        violation=last.violation,
        start_objective=first.objective,
        iterations=outcome.iterations,
        timings=timings,
        duals=outcome.duals,
        solver_bound=outcome.bound,
        trace=np.array(trace),
        index=pd.RangeIndex(len(last.membership)),
    )


def solve_free(
    problem: Problem, candidates: list[np.ndarray], deadline: float | None, rough: bool = False
) -> np.ndarray:
    """Native's best solution of plain Eq. 18 from these starts."""
    native, options = get_solver("native"), {"tol": _ROUGH} if rough else {}
    found = [native.solve(Task(problem, p, deadline, options)).membership for p in candidates]
    return found[0] if is_past(deadline) else min([*candidates, *found], key=problem.objective)


def _latest_start(instance: Instance, solver: Solver, deadline: float | None) -> float | None:
    """When a solver must begin: nothing can interrupt its reading the model or its first step."""
    if deadline is None or instance.is_compact or not isinstance(solver, ModelSolver):
        return deadline
    n, k = instance.problem.n_rows, instance.problem.n_clusters
    return deadline - _READING * (k + 4) * n**2 / 2 - _FACTORISING * (n * k) ** 3


def _prepare(
    instance: Instance, solver: Solver, start: Start, deadline: float | None
) -> tuple[np.ndarray, Multipliers | None, bool]:
    """The memberships to hand the solver, any multipliers, and whether they are near a minimum."""
    membership, asked = start.candidates[0], instance.restrictions
    if start.free:
        found = solve_free(instance.problem, start.candidates, deadline, rough=asked is not None)
        membership = instance.renumber(found, deadline)
    if not start.settle or asked is None:
        is_warm = start.multipliers is not None or (start.free and not instance.edits)
        return membership, start.multipliers, is_warm
    if solver.takes_restrictions:
        return membership, start.multipliers, start.multipliers is not None
    task = Task(instance.problem, membership, deadline, restrictions=asked)
    settled = get_solver("native").solve(task)
    is_warm = settled.status == "locally_optimal" and not instance.beyond
    return settled.membership, settled.multipliers, is_warm


def _judge(
    instance: Instance, outcome: Outcome, first: Point, last: Point
) -> tuple[Outcome, Point]:
    """The point to keep, and the solver's account less whatever the checks do not bear out."""
    status, remark = outcome.status, ""
    if instance.holds_labels:  # what was proved of one choice of labels is not proved of all
        status, outcome = _UNPROVED.get(status, status), replace(outcome, bound=None)
    if status.endswith("optimal") and not last.is_feasible:
        status = "error" if first.is_feasible else "locally_infeasible"
        remark = f"its point breaks a constraint by {last.violation:.3g}"
    if first.is_feasible and first.rank < last.rank:
        margin = _CONVERGENCE_ERROR * (abs(first.objective) + instance.problem.weights.sum() ** 2)
        if not (last.is_feasible and abs(last.objective - first.objective) <= margin):
            if status.endswith("infeasible") or not np.isfinite(last.objective):
                status = "error"
            status = _UNPROVED.get(status, status)
            outcome = replace(outcome, duals=None, multipliers=None)
            remark = "the start was better and is kept"
        last = first
    message = "; ".join(filter(None, [outcome.message, remark]))
    return replace(outcome, status=status, message=message), last


def _check_outcome(solver: Solver, outcome: Outcome, shape: tuple[int, ...]) -> None:
    if not isinstance(outcome, Outcome) or outcome.status not in get_args(Status):
        statuses = ", ".join(get_args(Status))
        raise SolverError(f"{solver.name} must return an Outcome whose status is one of {statuses}")
    if np.shape(outcome.membership) != shape or not np.isfinite(outcome.membership).all():
        raise SolverError(f"{solver.name} did not return finite memberships of shape {shape}")
