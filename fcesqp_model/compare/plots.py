"""Pictures of a comparison: performance profiles, and the objective against time."""

from __future__ import annotations

from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .._support.arguments import check_choice
from ..errors import InputError
from .runs import NO_LOSS, relative_gap

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_COSTS = {"wall_seconds": "wall time", "cpu_seconds": "CPU time", "iterations": "iterations"}


def performance_profile(
    runs: pd.DataFrame, cost: str = "wall_seconds", tolerance: float = 1e-3
) -> pd.DataFrame:
    """ρ_s(τ): the share of problems that solver s solves within τ times the least cost.

    This is the profile of Dolan and Moré (2002). A problem is an instance with one seed. Those
    that some solver has no row for, as after an interruption, are left out.

    Args:
        runs: Rows from `solver_study`, or from several studies joined.
        cost: ``"wall_seconds"``, ``"cpu_seconds"`` or ``"iterations"``.
        tolerance: A run solves its problem if its ``gap_to_best`` is at most this.

    Returns:
        A column per solver, and a row for each τ at which some share rises.
    """
    check_choice(cost, "cost", tuple(_COSTS))
    keys = ["instance", "seed", "solver"]
    needed = {*keys, cost, "objective", "gap_to_best", "n_objects"}
    if not isinstance(runs, pd.DataFrame) or not needed <= set(runs.columns):
        raise InputError("a profile needs the table that solver_study returns")
    if not isinstance(tolerance, int | float) or not tolerance >= 0:
        raise InputError(f"tolerance must be a number of at least 0, not {tolerance!r}")
    if runs.duplicated(keys).any():
        raise InputError(
            "a profile needs one row per instance, seed and solver: rename the repeats"
        )

    is_exact = runs["objective"] <= NO_LOSS * runs["n_objects"] ** 2
    # Rows from several studies each have the gap to their own study's best.
    best = runs.groupby("instance", sort=False)["objective"].transform("min")
    gap = np.maximum(runs["gap_to_best"], relative_gap(runs["objective"], best))
    is_solved = (gap <= tolerance) | is_exact
    least = 1 if cost == "iterations" else 1e-6  # a cost of 0 would have no ratio
    spent = runs[cost].clip(lower=least).where(is_solved).fillna(np.inf)
    costs = runs.assign(spent=spent).pivot(index=keys[:2], columns="solver", values="spent")
    if (costs := costs[runs["solver"].unique()].dropna()).empty:
        raise InputError("a profile needs an instance and seed that every solver has a row for")
    ratios = costs.div(costs.min(axis=1), axis=0)
    steps = np.union1d([1.0], ratios.to_numpy()[np.isfinite(ratios)])
    shares = {name: np.searchsorted(np.sort(ratios[name]), steps, "right") for name in ratios}
    return pd.DataFrame(shares, pd.Index(steps, name="ratio")) / len(ratios)


def plot_profile(runs: pd.DataFrame, cost: str = "wall_seconds", tolerance: float = 1e-3) -> Figure:
    """Draw `performance_profile`. Higher is better: fastest at the left, solved at the right."""
    from matplotlib.figure import Figure

    profile = performance_profile(runs, cost, tolerance)
    profile.loc[2 * profile.index[-1]] = profile.iloc[-1]
    figure = Figure(figsize=(7, 4.2), layout="constrained")
    axes = figure.subplots()
    for name, dashes in zip(profile, cycle(["-", "--", "-.", ":"])):
        axes.step(profile.index, profile[name], where="post", linestyle=dashes, label=str(name))
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_xlim(1, profile.index[-1])
    axes.set_ylim(-0.02, 1.02)
    axes.set_xlabel(f"{_COSTS[cost]}, as a multiple of the least on the same problem")
    axes.set_ylabel(f"share solved to {100 * tolerance:g}% of the best objective")
    n_instances = runs["instance"].nunique()
    axes.set_title(f"Performance profile on {n_instances} instance{'s' * (n_instances > 1)}")
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right upper")
    return figure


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
