"""A study of one instance, summed up in a row per solver."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._support.arguments import Seed
from ..solving.contract import Solver
from .instances import StudyInstance
from .study import Study, run_study

_COLUMNS = (
    "start seeds converged status objective median_objective gap_to_best bound iterations "
    "build_seconds solve_seconds violation label_agreement coassociation_difference "
    "gap_to_bound stationarity message"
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
    """`solver_study` on one ensemble or matrix, summed up in a row per solver.

    Returns:
        The figures of each solver's best run, with the median objective, iterations and times.
        ``label_agreement`` (adjusted Rand) and ``coassociation_difference`` (the mean absolute
        difference in P Pᵀ) are against the best run of all. ``attrs["traces"]`` holds each run's
        objective against time, which `plot_comparison` draws.
    """
    study = run_study(
        {"": StudyInstance.of(ensemble, n_clusters, target, loss)},
        solvers,
        n_seeds=n_seeds,
        warm=warm,
        time_limit=time_limit,
        solver_options=solver_options,
        random_state=random_state,
    )
    if study.interrupted:
        raise KeyboardInterrupt
    return summarise(study)


def summarise(study: Study) -> pd.DataFrame:
    """Each solver's best run, with medians over its seeds."""
    rows, traces = {}, _Traces()
    for name, runs in study.runs.groupby("solver", sort=False):
        medians = runs[["objective", "iterations", "build_seconds", "solve_seconds"]].median()
        rows[name] = {
            **runs.sort_values("objective", kind="stable").iloc[0],
            **medians.rename({"objective": "median_objective"}),
            "seeds": len(runs),
            "converged": runs["status"].str.endswith("optimal").sum(),
        }
        traces[name] = [trace for i in runs.index if (trace := study.traces[i]) is not None]
    table = pd.DataFrame.from_dict(rows, orient="index").reindex(columns=_COLUMNS.split())
    table.attrs["traces"] = traces
    return table.rename_axis("solver")
