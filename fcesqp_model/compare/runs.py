"""One timed run of a study, and its row."""

import os
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..formulation.problem import Problem
from ..metrics import adjusted_rand
from ..solving.contract import Solver
from ..solving.driver import solve_instance
from ..solving.instance import Instance
from ..solving.proof.pairs import Pairs
from ..solving.proof.stationarity import stationarity
from ..solving.settings import Settings
from ..solving.solution import OPTIMALITY_GAP
from .instances import StudyInstance

_COLUMNS = (
    "instance solver seed n_objects n_clusters start status objective gap_to_best bound "
    "gap_to_bound stationarity iterations wall_seconds cpu_seconds build_seconds solve_seconds "
    "violation label_agreement coassociation_difference message"
)
COLUMNS = _COLUMNS.split()
NO_LOSS = 1e-6  # per pair of objects; a relative gap says nothing when the best fit is exact


@dataclass(frozen=True, eq=False)
class Run:
    """The columns that need no other run, with the point and the trace if there was an answer."""

    row: dict[str, Any]
    membership: np.ndarray | None = None
    trace: np.ndarray | None = None


def warm_up(solver: str | Solver) -> None:
    """Load a named back end on two objects, so that its first timed run pays for no imports."""
    if isinstance(solver, str):
        problem = Problem(np.array([[0.9, 0.2], [0.2, 0.8]]), 2, np.ones(2))
        with suppress(Exception):  # the timed runs will report it
            solve_instance(Instance(problem), Settings(solver, progress=False), "random")


def timed_run(
    instance: StudyInstance, problem: Problem | None, name: str, settings: Settings, warm: bool
) -> Run:
    """Solve from the start that the seed gives. The bound and stationarity are off the clock."""
    row: dict[str, Any] = {"solver": name, "seed": settings.random_state}
    row |= {"n_objects": instance.n_objects, "n_clusters": instance.n_clusters}
    row |= {"start": "warm" if warm else "cold"}
    if (refusal := instance.refusal(settings.solver)) or problem is None:
        return Run(row | {"status": "too_large", "message": refusal})

    wall, cpu = time.perf_counter(), _cpu_seconds()
    try:
        found, _ = solve_instance(Instance(problem), settings, None if warm else "random")
    except Exception as error:  # a back end, which may be the user's, can raise anything
        return Run(row | {"status": "error", "message": str(error) or type(error).__name__})
    row |= {"wall_seconds": time.perf_counter() - wall, "cpu_seconds": _cpu_seconds() - cpu}
    row |= {
        "status": found.status,
        "objective": found.objective,
        "bound": found.bound,
        "gap_to_bound": found.gap,
        # Not found.stationarity, which is None where a result does not keep its large matrix.
        "stationarity": stationarity(Pairs.of(problem), found.membership),
        "iterations": np.nan if found.iterations is None else found.iterations,
        "build_seconds": sum(found.timings.get(stage, 0.0) for stage in ("build", "compile")),
        "solve_seconds": sum(found.timings.get(stage, 0.0) for stage in ("start", "solve")),
        "violation": found.violation,
        "message": found.message,
    }
    return Run(row, found.membership, found.trace)


def rows_of(runs: list[Run]) -> list[dict[str, Any]]:
    """The rows of one instance's runs, each answer compared with the best of them."""
    answers = [(run.row["objective"], run.membership) for run in runs if run.membership is not None]
    if not answers:
        return [run.row for run in runs]
    least, best = min(answers, key=lambda answer: answer[0])
    fitted = Problem(best @ best.T, best.shape[1], np.full(len(best), 1 / len(best)))

    def against_best(run: Run) -> dict[str, Any]:
        if run.membership is None:
            return {}
        return _refutation(run.row, least) | {
            "gap_to_best": relative_gap(run.row["objective"], least),
            "label_agreement": adjusted_rand(best.argmax(axis=1), run.membership.argmax(axis=1)),
            "coassociation_difference": fitted.objective(run.membership),
        }

    return [run.row | against_best(run) for run in runs]


def relative_gap(objective: Any, best: Any) -> Any:
    """The share by which ``objective`` exceeds ``best``, for numbers or columns."""
    return (objective - best) / np.maximum(best, 1e-6)


def _refutation(row: dict[str, Any], least: float) -> dict[str, Any]:
    """What to change in a row whose solver claims a bound or an optimum that another run beats."""
    claimed = row["objective"] if row["status"] == "globally_optimal" else row["bound"]
    if claimed * (1 - OPTIMALITY_GAP) <= least + NO_LOSS * row["n_objects"] ** 2:
        return {}
    message = f"it claimed that nothing is below {claimed:.6g}, but another run reached {least:.6g}"
    return {"status": "error", "message": message, "bound": np.nan, "gap_to_bound": np.nan}


def _cpu_seconds() -> float:
    """Of all this process's threads, and of the executables that it has waited for."""
    used = os.times()
    return time.process_time() + used.children_user + used.children_system
