"""The driver: it makes the starts, keeps the time, runs a back end and picks the best point."""

from __future__ import annotations

import itertools
import time
from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..arguments import Seed, as_generator, check_count
from ..errors import InputError
from ..jit import serial_blas
from ..problem import Problem
from ..progress import progress_bar
from .case import Case
from .contract import ModelSolver, Outcome, Solver
from .registry import choose_solver
from .run import Run, Settings, Start, run_once
from .solution import Solution
from .starts import check_start, informed_starts, random_start

if TYPE_CHECKING:
    from ..constraints import SideConstraints


def default_starts(problem: Problem) -> tuple[int, int]:
    """How many informed and how many random starts native tries for one default run."""
    if problem.n_rows <= 32:
        return 2, 6
    # With many rows, other starts seldom find a lower minimum than the members' own mean does.
    return (1, 0) if problem.n_rows > 400 and problem.guess is not None else (2, 0)


def solve_problem(
    problem: Problem, *, constraints: SideConstraints | None = None, **settings: Any
) -> Solution:
    """Minimise Eq. 18 under any side constraints; ``settings`` are those of `solve_case`."""
    return solve_case(Case(problem, constraints), **settings)[0]


def solve_case(
    case: Case,
    *,
    solver: str | Solver = "auto",
    start: Any = None,
    n_init: int = 1,
    time_limit: float | None = None,
    random_state: Seed = 0,
    solver_options: Mapping[str, Any] | None = None,
    log: bool = False,
    progress: bool = True,
    n_jobs: int | None = None,
) -> tuple[Solution, Run]:
    """The best of ``n_init`` runs. `solve_matrix` describes the arguments."""
    began, problem = time.monotonic(), case.problem
    check_settings(time_limit, solver_options, n_jobs)
    n_init, rng = check_count(n_init, "n_init"), as_generator(random_state)
    back_end = choose_solver(solver, problem.n_rows, problem.n_clusters, case.edits)
    deadline = None if time_limit is None or time_limit == np.inf else began + float(time_limit)
    settings = Settings(back_end, began, deadline, dict(solver_options or {}), log)

    with serial_blas:  # for every solver, so that rounding does not depend on other callers
        if problem.n_clusters == 1 and not case.edits:
            only = case.judge(np.ones((problem.n_rows, 1)))
            outcome = Outcome(
                only.membership, "globally_optimal", "one cluster leaves no choice", 0
            )
            runs = [Run(only, outcome, only.objective, {"solve": 0.0}, [(0.0, only.objective)])]
        else:
            starts = _plan_starts(case, start, n_init, back_end.name == "native", rng)
            runs = _run_all(case, starts, settings, n_jobs, progress)
        best = min(runs, key=lambda run: run.point.rank)
        if (held := _hold_labels(case, best, settings)) is not None:
            runs.append(best := held)
        point, outcome = case.settle(best.point), best.outcome

    cut_short = any(run.outcome.status == "time_limit" for run in runs)
    status = "time_limit" if cut_short and outcome.status == "locally_optimal" else outcome.status
    stages = dict.fromkeys(stage for run in runs for stage in run.timings)
    solution = Solution(
        membership=point.membership,
        objective=point.objective,
        solver=back_end.name,
        status=status,
        message=outcome.message,
        violation=point.violation,
        start_objective=best.start_objective,
        iterations=outcome.iterations,
        timings={stage: sum(run.timings.get(stage, 0) for run in runs) for stage in stages},
        duals=outcome.duals,
        bound=outcome.bound,
        trace=np.array(best.trace),
        index=pd.RangeIndex(problem.n_rows),
    )
    return solution, replace(best, point=point)


def check_settings(time_limit: Any, options: Any, n_jobs: Any) -> None:
    if time_limit is not None and not (isinstance(time_limit, Real) and float(time_limit) > 0):
        raise InputError(f"time_limit must be a positive number of seconds, not {time_limit!r}")
    if options is not None and not isinstance(options, Mapping):
        raise InputError(f"solver_options must map option names to values, not {options!r}")
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(f"n_jobs must be a whole number other than 0, not {n_jobs!r}")


def _plan_starts(
    case: Case, start: Any, n_init: int, is_native: bool, rng: np.random.Generator
) -> list[Start]:
    problem = case.problem
    if start is not None:
        is_random = isinstance(start, str) and start == "random"
        given = [] if is_random else [check_start(start, (problem.n_rows, problem.n_clusters))]
        drawn = [random_start(problem, rng) for _ in range(n_init - len(given))]
        return [Start([membership]) for membership in given + drawn]

    informed, (n_informed, n_random) = informed_starts(problem, rng), default_starts(problem)
    first = list(itertools.islice(informed, n_informed))
    first += [random_start(problem, rng) for _ in range(n_random)]
    later = [next(informed) if i % 2 else random_start(problem, rng) for i in range(n_init - 1)]
    if is_native:
        return [Start([membership]) for membership in first + later]
    # Native knows nothing of edits, and would lead every later start back to the same point.
    return [
        Start(first, via_native=True, adapt=True),
        *(Start([membership], via_native=not case.edits, adapt=True) for membership in later),
    ]


def _run_all(
    case: Case, starts: list[Start], settings: Settings, n_jobs: int | None, progress: bool
) -> list[Run]:
    runs: list[Run] = []
    with progress_bar(settings.solver.name, len(starts), progress) as bar:

        def tick(objective: float) -> None:
            bar.set_postfix_str(f"objective {objective:.6g}", refresh=False)
            bar.update(0)

        bar.miniters = 0
        if n_jobs in (None, 1) or len(starts) == 1:
            finished = (run_once(case, start, replace(settings, tick=tick)) for start in starts)
        else:
            from joblib import Parallel, delayed

            # Model solvers hold the interpreter's lock and write to their model: one process each.
            backend = "loky" if isinstance(settings.solver, ModelSolver) else "threading"
            parallel = Parallel(n_jobs, backend=backend, return_as="generator")
            finished = parallel(delayed(run_once)(case, start, settings) for start in starts)
        for run in finished:
            runs.append(run)
            bar.update()
    return runs


def _hold_labels(case: Case, best: Run, settings: Settings) -> Run | None:
    """If the best run's hard labels break a side constraint, one more run that holds them to it."""
    constraints, weights = case.constraints, case.problem.weights
    membership = best.point.membership
    if constraints is None or not constraints.violations(membership.argmax(axis=1), weights):
        return None
    labels = constraints.nearest_labels(membership, weights)
    held = Case(case.problem, constraints.holding(labels))
    run = run_once(held, Start([held.relabel(membership, labels)]), settings)
    if run.point.rank[0] > best.point.rank[0]:
        return None
    # Holding labels narrows the search, so what was proved there is not proved of the whole.
    status = "locally_optimal" if run.outcome.status == "globally_optimal" else run.outcome.status
    return replace(run, outcome=replace(run.outcome, status=status, bound=best.outcome.bound))
