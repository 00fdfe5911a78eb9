"""The driver: it makes the starts, keeps the time, runs a back end and picks the best point."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, takewhile
from typing import Any

import numpy as np

from .._numerics.jit import serial_blas
from .._support.arguments import as_generator
from .._support.progress import progress_bar
from .._support.timing import is_past
from ..errors import FcesqpWarning, SolverError
from ..formulation.problem import Problem
from .certificate import Certificate
from .choice import choose_solver
from .contract import ModelSolver, Outcome, Solver
from .instance import Instance, Point
from .run import report_run, run_once
from .settings import Settings
from .solution import Solution
from .starts import Start, plan_starts

Run = tuple[Solution, Point]


@serial_blas  # for every solver, so that rounding does not depend on other callers
def solve_instance(
    instance: Instance, settings: Settings, start: Any = None, n_distinct: int = 0
) -> Run:
    """The best of ``settings.n_init`` runs, and its checked point."""
    problem, rng = instance.problem, as_generator(settings.random_state)
    solver = choose_solver(settings.solver, instance, n_distinct, bool(settings.solver_options))
    if problem.n_clusters == 1 and not instance.edits:
        only = instance.evaluate(np.ones((problem.n_rows, 1)))
        outcome = Outcome(only.membership, "globally_optimal", "one cluster leaves no choice", 0)
        solution = report_run(solver.name, only, only, outcome, {}, [(0.0, only.objective)])
        return certified(instance, solution), only

    n_runs, starts = plan_starts(instance, start, settings.n_init, solver.name == "native", rng)
    runs = _run_all(instance, solver, n_runs, starts, settings)
    best = min(runs, key=lambda run: run[1].rank)
    solution, point = best[0], instance.rotate(best[1])

    if not np.isfinite(point.objective) and solution.solver_status != "time_limit":
        raise SolverError(
            f"the objective is {point.objective} at every point that {solver.name} reached: "
            "look for a log, root or quotient of a value that is fixed or held at 0"
        )

    cut_short = len(runs) < n_runs or any(run.solver_status == "time_limit" for run, _ in runs)
    status = (
        "time_limit"
        if cut_short and solution.solver_status == "locally_optimal"
        else solution.solver_status
    )
    stages = dict.fromkeys(stage for run, _ in runs for stage in run.timings)
    solution = replace(
        solution,
        membership=point.membership,
        objective=point.objective,
        violation=point.violation,
        solver_status=status,
        timings={stage: sum(run.timings.get(stage, 0) for run, _ in runs) for stage in stages},
    )
    if not instance.edits and _uniform_is_optimal(problem, solution):
        warnings.warn(note := problem.degeneracy_note(), FcesqpWarning, stacklevel=5)
        solution = replace(solution, notes=(note,))
    if failed := [run.message for run, _ in runs if run.solver_status == "error"]:
        warnings.warn(note := f"{solver.name} failed: {failed[0]}", FcesqpWarning, stacklevel=5)
        solution = replace(solution, notes=(*solution.notes, note))
    if instance.restrictions is not None and point.multipliers is not None:
        found, names = point.multipliers.constraints, instance.restrictions.rows.counts
        solution = replace(solution, multipliers={n: found[n] for n in names if n in found})
    return certified(instance, solution), point


def certified(instance: Instance, solution: Solution) -> Solution:
    if not instance.restricts_eq_18:
        return solution
    certificate = Certificate(instance.problem, solution.membership, bool(instance.edits))
    return replace(solution, certificate=certificate)


def _run_all(
    instance: Instance, solver: Solver, n_runs: int, starts: Iterator[Start], settings: Settings
) -> list[Run]:
    runs: list[Run] = []
    in_time = chain([next(starts)], takewhile(lambda _: not is_past(settings.deadline), starts))
    with progress_bar(solver.name, n_runs, settings.progress) as bar:

        def tick(objective: float) -> None:
            bar.set_postfix_str(f"objective {objective:.6g}", refresh=False)
            bar.update(0)

        bar.miniters = 0
        if settings.n_jobs in (None, 1) or n_runs == 1:
            finished = (run_once(instance, solver, start, settings, tick) for start in in_time)
        else:
            from joblib import Parallel, delayed

            # Model solvers hold the interpreter's lock and write to their model: one process each.
            backend = "loky" if isinstance(solver, ModelSolver) else "threading"
            parallel = Parallel(settings.n_jobs, backend=backend, return_as="generator")
            finished = parallel(delayed(run_once)(instance, solver, s, settings) for s in in_time)
        for run in finished:
            runs.append(run)
            bar.update()
    return runs


def _uniform_is_optimal(problem: Problem, solution: Solution) -> bool:
    """Whether P = 1/K is provably a minimum, or within 1% of the one that was found."""
    if problem.is_degenerate:
        return True
    uniform = problem.objective(np.full_like(solution.membership, 1 / problem.n_clusters))
    return solution.solver_status.endswith("optimal") and uniform <= 1.01 * solution.objective
