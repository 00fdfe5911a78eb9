"""One run of one solver from one start."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout
from dataclasses import replace
from typing import get_args

import numpy as np
import pandas as pd

from .._support.timing import timed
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
_LOG_LOCK = threading.RLock()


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
        membership = start.candidates[0]
        if start.via_native:
            membership = _best_native(problem, start.candidates, settings.deadline)
        first = instance.evaluate_start(instance.adapt(membership) if start.adapt else membership)
    task = Task(
        problem,
        first.membership.copy(),
        settings.deadline,
        dict(settings.solver_options or {}),
        settings.log,
        report,
        warm=start.via_native and not instance.edits,
        edited=bool(instance.edits),
    )
    if isinstance(solver, ModelSolver) and not task.out_of_time():
        with timed(timings, "build"):
            task = replace(task, model=instance.model_at(first.membership))
    report(first.objective)
    if task.out_of_time():
        stopped = Outcome(first.membership, "time_limit", "no time was left to iterate", 0)
        return report_run(solver, first, first, stopped, timings, trace), first

    with timed(timings, "solve"), _output_to_stderr() if settings.log else nullcontext():
        outcome = solver.solve(task)
    _check_outcome(solver, outcome, first.membership.shape)
    if outcome.compile_seconds:
        timings["compile"] = outcome.compile_seconds
        timings["solve"] = timings.pop("solve") - outcome.compile_seconds
    with timed(timings, "check"):
        point = instance.evaluate(np.asarray(outcome.membership))
    if first.rank[0] == 0 and first.rank < point.rank:
        margin = _CONVERGENCE_ERROR * (abs(first.objective) + problem.weights.sum() ** 2)
        if point.rank[0] > 0 or not abs(point.objective - first.objective) <= margin:
            message = "; ".join(filter(None, [outcome.message, "the start was better and is kept"]))
            outcome = replace(outcome, message=message, duals=None, multipliers=None)
        point = first
    report(point.objective)
    multipliers = outcome.multipliers
    if multipliers is None and outcome.duals is not None and task.model is not None:
        from ..formulation.state import dual_suffix

        multipliers = Multipliers.of((dual_suffix(task.model) or {}).items())
    point = replace(point, multipliers=multipliers)
    return report_run(solver, first, point, outcome, timings, trace), point


def report_run(
    solver: Solver,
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
        solver=solver.name,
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


def _best_native(
    problem: Problem, candidates: list[np.ndarray], deadline: float | None
) -> np.ndarray:
    native = get_solver("native")
    found = (native.solve(Task(problem, start, deadline)).membership for start in candidates)
    return min([*candidates, *found], key=problem.objective)


def _check_outcome(solver: Solver, outcome: Outcome, shape: tuple[int, ...]) -> None:
    if not isinstance(outcome, Outcome) or outcome.status not in get_args(Status):
        statuses = ", ".join(get_args(Status))
        raise SolverError(f"{solver.name} must return an Outcome whose status is one of {statuses}")
    if np.shape(outcome.membership) != shape or not np.isfinite(outcome.membership).all():
        raise SolverError(f"{solver.name} did not return finite memberships of shape {shape}")


@contextmanager
def _output_to_stderr() -> Iterator[None]:
    """Send what Python and compiled code print to standard error, so that tables stay clean."""
    with _LOG_LOCK:
        sys.stdout.flush()
        saved = os.dup(1)
        try:
            os.dup2(2, 1)
            with redirect_stdout(sys.stderr):
                yield
        finally:
            os.dup2(saved, 1)
            os.close(saved)
