"""A solver study: every solver on every instance, from the same starts."""

import warnings
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._support.arguments import Seed, as_generator, check_count
from .._support.progress import progress_bar
from ..errors import FcesqpWarning, InputError
from ..solving.contract import Solver
from ..solving.registry import get_solver
from ..solving.settings import Settings
from .instances import StudyInstance, check_instances, naming
from .runs import COLUMNS, Run, rows_of, timed_run, warm_up


@dataclass(frozen=True)
class Study:
    """The finished runs: a row for each, and each one's objective against time, if it has one."""

    runs: pd.DataFrame
    traces: list[np.ndarray | None]
    interrupted: bool


def solver_study(
    instances: Mapping[Any, tuple[Any, int]],
    solvers: Sequence[str | Solver] = ("ipopt", "native"),
    *,
    n_seeds: int = 3,
    warm: bool = False,
    target: str = "matched",
    loss: str = "absolute",
    time_limit: float | None = None,
    solver_options: Mapping[str, Mapping[str, Any]] | None = None,
    random_state: Seed = 0,
    progress: bool = True,
) -> pd.DataFrame:
    """A row per instance, solver and seed. Ctrl-C returns the finished rows, with a warning.

    Args:
        instances: A pair (data, K) under each name. The data is an ensemble in any form, or a
            symmetric array or DataFrame to fit directly. Every object is a row of the problem.
        solvers: Names or `Solver` objects.
        n_seeds: How many starts each solver gets. All get the same ones.
        warm: Whether to start from native's solution, and not from random memberships.
        target, loss: As for `consensus`.
        time_limit: Seconds for each run.
        solver_options: Each solver's options, under its name.
        random_state: The seed of the starts.
        progress: Whether a long study shows a bar on a terminal.

    Returns:
        The columns that docs/studies.md lists. A run that fails has the status ``"error"``, and
        one past its solver's limit ``"too_large"``; ``message`` says why.
    """
    study = run_study(
        check_instances(instances, target, loss),
        solvers,
        n_seeds=n_seeds,
        warm=warm,
        time_limit=time_limit,
        solver_options=solver_options,
        random_state=random_state,
        progress=progress,
    )
    if study.interrupted:
        message = f"the study was interrupted: these are its {len(study.runs)} finished runs"
        warnings.warn(message, FcesqpWarning, stacklevel=2)
    return study.runs


def run_study(
    instances: Mapping[Hashable, StudyInstance],
    solvers: Sequence[str | Solver],
    *,
    n_seeds: int,
    warm: bool,
    time_limit: float | None,
    random_state: Seed,
    solver_options: Mapping[str, Mapping[str, Any]] | None = None,
    progress: bool = True,
) -> Study:
    """Make the runs one at a time, so that none disturbs another's clock."""
    Settings(time_limit=time_limit, solver_options=solver_options)  # refuses bad ones at once
    named, options = _by_name(solvers), solver_options or {}
    for name, given in options.items():
        if name not in named:
            raise InputError(f"solver_options must be keyed by solver, not by {name!r}")
        Settings(solver_options=given)
    seeds = as_generator(random_state).integers(2**31, size=check_count(n_seeds, "n_seeds"))

    # A bad instance must not end a study halfway. Problems are large, so none is kept for later.
    for label, instance in list(instances.items())[1:]:
        with naming(label):
            instance.problem(list(named.values()))

    finished: dict[Hashable, list[Run]] = {name: [] for name in instances}
    interrupted = False
    try:
        with progress_bar("runs", len(instances) * len(named) * len(seeds), progress) as bar:
            for solver in named.values():
                warm_up(solver)
            for label, instance in instances.items():
                with naming(label):
                    problem = instance.problem(list(named.values()))
                for name, solver in named.items():
                    bar.set_postfix_str(f"{label}, {name}", refresh=False)
                    for seed in seeds.tolist():
                        settings = Settings(
                            solver, 1, time_limit, seed, options.get(name), progress=False
                        )
                        finished[label].append(timed_run(instance, problem, name, settings, warm))
                        bar.update()
    except KeyboardInterrupt:
        interrupted = True
    rows = [{"instance": label} | row for label, runs in finished.items() for row in rows_of(runs)]
    traces = [run.trace for runs in finished.values() for run in runs]
    return Study(pd.DataFrame(rows, columns=COLUMNS), traces, interrupted)


def _by_name(solvers: Sequence[str | Solver]) -> dict[str, str | Solver]:
    listed = [solvers] if isinstance(solvers, str | Solver) else list(solvers)
    named = {"auto" if solver == "auto" else get_solver(solver).name: solver for solver in listed}
    if not named or len(named) < len(listed):
        raise InputError("give at least one solver, and each solver once")
    return named
