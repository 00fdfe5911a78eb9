"""Solving Eq. 18 for a matrix, or a model as its user left it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from .._support.arguments import Seed, check_n_clusters
from ..ensemble import Ensemble
from ..errors import InputError
from ..formulation.constraints import SideConstraints
from ..formulation.source import as_problem, count_objects
from ..formulation.totals import Capacity, Share
from .choice import check_rows
from .constrained import solve_objects
from .contract import Solver
from .settings import Settings
from .solution import Solution


def solve_matrix(
    matrix: Any,
    n_clusters: int,
    *,
    solver: str | Solver = "auto",
    loss: str = "absolute",
    object_weights: Any = None,
    start: Any = None,
    n_init: int = 1,
    time_limit: float | None = None,
    random_state: Seed = 0,
    solver_options: Mapping[str, Any] | None = None,
    log: bool = False,
    progress: bool = True,
    n_jobs: int | None = None,
    must_link: Any = None,
    cannot_link: Any = None,
    known: Any = None,
    min_size: int | Sequence[int] | None = None,
    max_size: int | Sequence[int] | None = None,
    constraints: Sequence[Capacity | Share] | None = None,
) -> Solution:
    """Minimise Σ_kl w_k w_l loss(R_kl − (P Pᵀ)_kl) over memberships P (Eq. 18).

    Args:
        matrix: R, any symmetric array or DataFrame. A DataFrame's index gives the ids.
        n_clusters: K.
        solver: A name from `available_solvers`, ``"auto"``, or a `Solver`.
        loss: ``"absolute"`` or ``"squared"``.
        object_weights: w; all ones by default.
        start: None for a warm start from native's solution, ``"random"``, or M × K memberships.
        n_init: The number of runs, each from another start. The best is returned.
        time_limit: Seconds for all runs together.
        random_state: The seed of the starts.
        solver_options: Passed to the solver untouched.
        log: Whether to show the solver's own log, on standard error.
        progress: Whether long runs show a bar on a terminal.
        n_jobs: How many runs go at once, as in joblib.
        must_link, cannot_link: Pairs of ids that share a cluster, or do not.
        known: A cluster number, or K memberships, for some ids.
        min_size, max_size: Limits on the size of every cluster, or one for each.
        constraints: Limits on each cluster's total or mean of a number per object.
    """
    if isinstance(matrix, Ensemble):
        raise InputError("solve_matrix takes a matrix: give an ensemble to consensus")
    settings = Settings(
        solver, n_init, time_limit, random_state, solver_options, log, progress, n_jobs
    )
    n_objects = count_objects(matrix)
    check_rows(solver, n_objects, check_n_clusters(n_clusters, n_objects))
    problem, index = as_problem(matrix, n_clusters, loss=loss, object_weights=object_weights)
    asked = {"must_link": must_link, "cannot_link": cannot_link, "known": known}
    asked |= {"min_size": min_size, "max_size": max_size, "constraints": constraints}
    side = SideConstraints.from_arguments(index, problem.n_clusters, None, problem.weights, **asked)
    return replace(solve_objects(problem, side, settings, start), index=index)


def solve_model(
    model: Any, solver: str | Solver = "auto", *, start: Any = None, **settings: Any
) -> Solution:
    """Solve a model from `build_model` as it stands, and load the answer into its variables.

    Every edit is honoured or refused by name, and clusters are never renumbered. ``objective``
    is the value of the model's active objective, and every active constraint is rechecked.

    Args:
        model: The model.
        solver: ``"auto"`` is IPOPT for a small model and native for a large one. It is IPOPT for
            edits that native cannot honour, and SCIP for integer variables besides ``assigned``.
        start: As for `solve_matrix`, or ``"current"`` for the memberships that the model holds,
            with the multipliers of the solve that left them.
        settings: ``n_init``, ``time_limit``, ``random_state``, ``solver_options``, ``log``,
            ``progress`` and ``n_jobs``, as for `solve_matrix`.
    """
    from .as_it_stands import solve_as_it_stands

    return solve_as_it_stands(model, Settings(solver, **settings), start)
