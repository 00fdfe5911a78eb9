"""Several solvers on the same problem, from the same starts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ._support.arguments import Seed, as_generator, check_count
from .ensemble import as_ensemble
from .errors import InputError
from .formulation.problem import Problem
from .formulation.source import as_problem
from .metrics import adjusted_rand
from .solving.contract import Solver
from .solving.driver import solve_instance
from .solving.instance import Instance
from .solving.registry import get_solver
from .solving.settings import Settings
from .solving.solution import Solution

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_COLUMNS = (
    "start seeds converged status objective median_objective gap_to_best bound iterations "
    "build_seconds solve_seconds violation label_agreement coassociation_difference message"
)


class _Traces(dict[str, list[np.ndarray]]):
    """Each solver's traces. pandas compares ``attrs`` when it joins tables, which arrays defy."""

    def __eq__(self, other: object) -> bool:
        return self is other


def compare_solvers(
    ensemble: Any,
    n_clusters: int,
    solvers: Sequence[str | Solver] = ("ipopt", "native"),
    *,
    n_seeds: int = 3,
    warm: bool = False,
    target: str = "matched",
    loss: str = "absolute",
    time_limit: float | None = None,
    solver_options: Mapping[str, Mapping[str, Any]] | None = None,
    random_state: Seed = 0,
) -> pd.DataFrame:
    """A row per solver. One that fails gets the status ``"error"`` and its message.

    Args:
        ensemble: An ensemble in any form, or a symmetric array or DataFrame to fit directly.
        n_clusters: K.
        solvers: Names or `Solver` objects.
        n_seeds: How many starts each solver gets. All get the same ones.
        warm: Whether to start from native's solution, and not from random memberships.
        target, loss: As for `consensus`.
        time_limit: Seconds for each run.
        solver_options: Each solver's options, under its name.
        random_state: The seed of the starts.

    Returns:
        The figures of each solver's best run, with the median objective, iterations and times.
        ``label_agreement`` (adjusted Rand) and ``coassociation_difference`` (the mean absolute
        difference in P Pᵀ) are against the best run of all. ``attrs["traces"]`` holds each run's
        objective against time, which `plot_comparison` draws.
    """
    Settings(time_limit=time_limit, solver_options=solver_options)  # refuses bad ones at once
    solvers = [solvers] if isinstance(solvers, str | Solver) else list(solvers)
    names = [solver if solver == "auto" else get_solver(solver).name for solver in solvers]
    if not names or len(set(names)) < len(names):
        raise InputError("give at least one solver, and each solver once")
    if unknown := set(options := solver_options or {}) - set(names):
        raise InputError(f"solver_options must be keyed by solver, not by {unknown.pop()!r}")
    seeds = as_generator(random_state).integers(2**31, size=check_count(n_seeds, "n_seeds"))
    problem, _ = as_problem(_as_source(ensemble), n_clusters, target, loss)

    runs: dict[str, list[Solution]] = {}
    rows: dict[str, dict[str, Any]] = {}
    for name, solver in zip(names, solvers, strict=True):
        runs[name] = []
        rows[name] = {"start": "warm" if warm else "cold", "seeds": n_seeds, "converged": 0}
        for seed in seeds.tolist():
            settings = Settings(solver, 1, time_limit, seed, options.get(name))
            try:
                found, _ = solve_instance(Instance(problem), settings, None if warm else "random")
                runs[name].append(found)
            except Exception as error:  # a back end, which may be the user's, can raise anything
                rows[name] |= {"status": "error", "message": str(error) or type(error).__name__}

    finished = [run for solutions in runs.values() for run in solutions]
    for name, solutions in runs.items():
        if solutions:
            rows[name] |= _figures(problem, solutions, min(finished, key=_rank))
    table = pd.DataFrame.from_dict(rows, orient="index").reindex(columns=_COLUMNS.split())
    table.attrs["traces"] = _Traces({name: [run.trace for run in runs[name]] for name in names})
    return table.rename_axis("solver")


def plot_comparison(table: pd.DataFrame) -> Figure:
    """The best objective so far against time, for every run behind a `compare_solvers` table."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 4.2), layout="constrained")
    axes, best = figure.subplots(), table["objective"].min()
    for colour, (name, traces) in enumerate(table.attrs["traces"].items()):
        for i, (seconds, objective) in enumerate(trace.T for trace in traces):
            # Within a run, the last value is the checked one.
            so_far = np.maximum(np.fmin.accumulate(objective), objective[-1])
            above = 100 * (so_far - best) / (best if best > 1e-6 else 100)
            style: dict[str, Any] = {
                "color": f"C{colour}",
                "alpha": 0.8,
                "marker": "o",
                "markevery": [-1],
            }
            axes.step(seconds, above, where="post", label=None if i else name, **style)
    axes.set_xscale("log")
    axes.set_yscale("symlog", linthresh=1e-3)
    axes.set_ylim(-3e-4, 2 * axes.get_ylim()[1])
    axes.set_xlabel("seconds, model build included")
    axes.set_ylabel("objective above the best found" + (" (%)" if best > 1e-6 else ""))
    axes.set_title(f"Solvers from the same {table['start'].iloc[0]} starts")
    axes.grid(alpha=0.3)
    if axes.lines:
        axes.legend()
    return figure


def _as_source(data: Any) -> Any:
    """A square, symmetric table of numbers is a matrix, and anything else an ensemble."""
    if isinstance(data, np.ndarray) and data.ndim == 2 and data.shape[0] == data.shape[1]:
        return data
    if isinstance(data, pd.DataFrame) and data.shape[0] == data.shape[1]:
        values = data.to_numpy()
        if values.dtype.kind in "fiu" and np.allclose(values, values.T):
            return data
    return as_ensemble(data)


def _rank(run: Solution) -> tuple[bool, float]:
    return not run.feasible, run.objective


def _figures(problem: Problem, runs: list[Solution], best: Solution) -> dict[str, Any]:
    def median_seconds(*stages: str) -> float:
        return float(np.median([sum(run.timings.get(s, 0) for s in stages) for run in runs]))

    own = min(runs, key=_rank)
    counts = [run.iterations for run in runs if run.iterations is not None]
    fitted = Problem(best.membership @ best.membership.T, problem.n_clusters, problem.weights)
    return {
        "converged": sum(run.status.endswith("optimal") for run in runs),
        "status": own.status,
        "objective": own.objective,
        "median_objective": np.median([run.objective for run in runs]),
        "gap_to_best": (own.objective - best.objective) / max(best.objective, 1e-6),
        "bound": np.nan if own.bound is None else own.bound,
        "iterations": np.median(counts) if counts else np.nan,
        "build_seconds": median_seconds("build", "compile"),
        "solve_seconds": median_seconds("start", "solve"),
        "violation": own.violation,
        "label_agreement": adjusted_rand(best.labels, own.labels),
        "coassociation_difference": fitted.objective(own.membership) / problem.n_rows**2,
        "message": own.message,
    }
