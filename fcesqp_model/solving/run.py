"""One run of one solver from one start."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, redirect_stdout
from dataclasses import dataclass, replace
from typing import Any, get_args

import numpy as np

from ..errors import SolverError
from .case import Case, Point
from .contract import ModelSolver, Outcome, Solver, Status, Task
from .registry import get_solver

_CONVERGENCE_ERROR = 1e-5  # a solver that ends this close above its start has not done worse
_LOG_LOCK = threading.RLock()


@dataclass(frozen=True)
class Start:
    """Where a run begins: at the one candidate, or ``via_native`` at native's best from all."""

    candidates: list[np.ndarray]
    via_native: bool = False
    adapt: bool = False


@dataclass(frozen=True)
class Settings:
    """What all runs of a call share. ``began`` and ``deadline`` are ``time.monotonic()`` values."""

    solver: Solver
    began: float
    deadline: float | None
    options: Mapping[str, Any]
    log: bool
    tick: Callable[[float], None] | None = None


@dataclass(frozen=True)
class Run:
    point: Point
    outcome: Outcome
    start_objective: float
    timings: dict[str, float]
    trace: list[tuple[float, float]]
    all_duals: list[float | None] | None = None


def run_once(case: Case, start: Start, settings: Settings) -> Run:
    """Solve from ``start``. The point that comes back is no worse than a feasible start."""
    solver, trace = settings.solver, []
    timings: dict[str, float] = {}

    def report(objective: float) -> None:
        trace.append((time.monotonic() - settings.began, float(objective)))
        if settings.tick is not None:
            settings.tick(objective)

    with _timed(timings, "start"):
        membership = start.candidates[0]
        if start.via_native:
            membership = _best_native(case, start.candidates, settings.deadline)
        first = case.judge_start(case.adapt(membership) if start.adapt else membership)
    task = Task(
        case.problem,
        first.membership.copy(),
        settings.deadline,
        settings.options,
        settings.log,
        report,
        warm=start.via_native and not case.edits,
        edited=bool(case.edits),
    )
    if isinstance(solver, ModelSolver) and not task.out_of_time():
        with _timed(timings, "build"):
            task = replace(task, model=case.model_at(first.membership))
    report(first.objective)
    if task.out_of_time():
        stopped = Outcome(first.membership, "time_limit", "no time was left to iterate", 0)
        return Run(first, stopped, first.objective, timings, trace)

    with _timed(timings, "solve"), _output_to_stderr() if settings.log else nullcontext():
        outcome = solver.solve(task)
    _check_outcome(solver, outcome, first.membership.shape)
    if outcome.compile_seconds:
        timings["compile"] = outcome.compile_seconds
        timings["solve"] = timings.pop("solve") - outcome.compile_seconds
    with _timed(timings, "check"):
        point = case.judge(np.asarray(outcome.membership))
    if first.rank[0] == 0 and first.rank < point.rank:
        margin = _CONVERGENCE_ERROR * (abs(first.objective) + case.problem.weights.sum() ** 2)
        if point.rank[0] > 0 or not abs(point.objective - first.objective) <= margin:
            message = "; ".join(filter(None, [outcome.message, "the start was better and is kept"]))
            outcome = replace(outcome, message=message, duals=None)
        point = first
    report(point.objective)
    all_duals = None if outcome.duals is None else case.all_duals()
    return Run(point, outcome, first.objective, timings, trace, all_duals)


def _best_native(case: Case, candidates: list[np.ndarray], deadline: float | None) -> np.ndarray:
    native, problem = get_solver("native"), case.problem
    found = (native.solve(Task(problem, start, deadline)).membership for start in candidates)
    return min([*candidates, *found], key=problem.objective)


def _check_outcome(solver: Solver, outcome: Outcome, shape: tuple[int, ...]) -> None:
    if not isinstance(outcome, Outcome) or outcome.status not in get_args(Status):
        statuses = ", ".join(get_args(Status))
        raise SolverError(f"{solver.name} must return an Outcome whose status is one of {statuses}")
    if np.shape(outcome.membership) != shape or not np.isfinite(outcome.membership).all():
        raise SolverError(f"{solver.name} did not return finite memberships of shape {shape}")


@contextmanager
def _timed(timings: dict[str, float], stage: str) -> Iterator[None]:
    began = time.perf_counter()
    yield
    timings[stage] = time.perf_counter() - began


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
