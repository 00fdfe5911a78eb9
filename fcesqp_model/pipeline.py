"""The main job: an ensemble goes in, and its fuzzy consensus comes out."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ._numerics.jit import serial_blas
from ._support.arguments import Seed
from ._support.limits import MAX_MEMBERSHIPS, check_limit
from ._support.timing import timed
from .ensemble import Ensemble, as_ensemble
from .ensemble.blocks import Blocks, LocalBlocks, is_dask
from .ensemble.rows import placed_by_any, take
from .ensemble.tendency import NO_CLUSTERS
from .errors import ConstraintError, InputError
from .formulation.constraints import SideConstraints
from .formulation.fitting import first_that_fits
from .formulation.links import reusable
from .formulation.source import ensemble_problem
from .formulation.totals import Capacity, Share
from .preprocessing.choose_k import LEAST_SCORE, choose_k
from .preprocessing.sample import draw_sample
from .preprocessing.summary import EnsembleSummary
from .reduction.merging import ALL_PAIRS
from .reduction.routes import restate_start
from .result.consensus import Consensus
from .result.extension import Extension
from .result.fit import Fit
from .result.imposing import impose
from .result.numbering import Numbering, empty_notes, number_clusters
from .result.objective import whole_objective
from .solving.choice import row_limits
from .solving.contract import Solver
from .solving.driver import solve_instance
from .solving.instance import Instance
from .solving.settings import Settings


def consensus(
    ensemble: Any,
    n_clusters: int | str,
    *,
    solver: str | Solver = "auto",
    target: str = "matched",
    loss: str = "absolute",
    weights: Any = None,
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
    _summary: EnsembleSummary | None = None,  # from `consensus_range`, which shares it
) -> Consensus:
    """The memberships P that minimise Σ_kl |R_kl − (P Pᵀ)_kl| (Eq. 18) for an ensemble's R.

    Args:
        ensemble: An `Ensemble`, or anything that one is built from. Dask collections give a
            `DistributedConsensus`.
        n_clusters: K, or ``"auto"`` to choose it from the ensemble.
        target: R: ``"matched"`` (the members aligned on K clusters), ``"normalized"`` (RFCo over
            the mean RDFCI) or ``"paper"`` (Eq. 17 as printed).
        weights: A weight for each member, as a list or a dict by name, in place of its reliability.

    The other arguments are those of `solve_matrix`.
    """
    settings = Settings(
        solver, n_init, time_limit, random_state, solver_options, log, progress, n_jobs
    )
    asked = {"must_link": must_link, "cannot_link": cannot_link, "known": known}
    asked |= {"min_size": min_size, "max_size": max_size, "constraints": constraints}
    asked = reusable(asked)
    if is_dask(ensemble):
        from .distributed import DaskEnsemble, DistributedConsensus

        if given := [name for name, v in (asked | {"start": start}).items() if v is not None]:
            raise InputError(f"{given[0]} needs an ensemble in memory, not a Dask collection")
        parts = ensemble if isinstance(ensemble, DaskEnsemble) else DaskEnsemble(ensemble)
        weights = Ensemble(parts.like, weights=weights).weights
        fit, _ = solve_blocks(parts, n_clusters, target, loss, weights, settings)
        return DistributedConsensus(**vars(fit), ensemble=parts)  # type: ignore[return-value]

    ensemble = as_ensemble(ensemble) if weights is None else Ensemble(ensemble, weights=weights)
    one_cloud = isinstance(n_clusters, str) and n_clusters == "auto" and ensemble.is_one_cloud()
    blocks = LocalBlocks(ensemble.members, progress)
    if one_cloud:
        constraints_at = partial(_side_constraints, blocks, ensemble.index, asked=asked)
        n_clusters, notes = first_that_fits([1], blocks.n_objects, constraints_at)
    fit, found = solve_blocks(
        blocks,
        n_clusters,
        target,
        loss,
        ensemble.weights,
        settings,
        start,
        ensemble.index,
        asked,
        _summary,
    )
    if one_cloud:
        fit = replace(fit, notes=[NO_CLUSTERS, *notes, *fit.notes])
    # A mode's own consensus is the same job on fewer members.
    job: dict[str, Any] = {"target": target, "loss": loss, "progress": False, **asked}
    refit = partial(consensus, n_clusters=fit.n_clusters, solver="native", **job)
    assert found.membership is not None and found.labels is not None
    return Consensus(
        **vars(fit),
        membership=found.membership,
        labels=found.labels,
        ensemble=ensemble,
        _refit=refit,
    )


def consensus_from_model(model: Any) -> Consensus:
    """The memberships that a model from `build_model` holds, whoever solved it.

    Nothing is solved or renumbered, and the model is left as it is. Its constraints are rechecked.
    """
    from .result.from_model import as_consensus

    return as_consensus(model, consensus)


@serial_blas
def solve_blocks(
    blocks: Blocks,
    n_clusters: int | str,
    kind: str,
    loss: str,
    weights: np.ndarray | None,
    settings: Settings,
    start: Any = None,
    index: pd.Index | None = None,
    asked: Mapping[str, Any] | None = None,
    summary: EnsembleSummary | None = None,
) -> tuple[Fit, Numbering]:
    """The consensus of objects in memory or on Dask, from the first step to the last.

    ``asked`` holds the arguments for side constraints, which name objects by ``index``.
    """
    timings = {"read": settings.seconds_spent()}
    with timed(timings, "preprocess"):
        sample = draw_sample(blocks) if summary is None else summary.sample
        k, k_scores = choose_k(sample, n_clusters, weights, blocks.n_objects)
        constraints_at = partial(_side_constraints, blocks, index, asked=asked or {})
        notes: list[str] = []
        if k_scores is not None:
            ranked = k_scores.sort_values(ascending=False, kind="stable").index.tolist()
            k, notes = first_that_fits(ranked, blocks.n_objects, constraints_at)
            if k_scores.max() < LEAST_SCORE:
                notes.append(f"No K stands out: the best score is only {k_scores.max():.1f}.")
        if isinstance(blocks, LocalBlocks):
            check_limit(blocks.n_objects * k, MAX_MEMBERSHIPS, "memberships", "use Dask")
        side = constraints_at(k)
        limits = row_limits(settings.solver, k)
        summary = summary or EnsembleSummary.of(sample, weights, k)
        target, rows, problem = ensemble_problem(blocks, summary, k, kind, loss, limits)

    start = restate_start(start, blocks, sample, target, rows)
    free, n_distinct = side and settings.for_free_solve(), sample.count_distinct(target.chosen)
    solution, _ = solve_instance(Instance(problem), free or settings, start, n_distinct)
    with timed(timings, "extend"):
        extension = Extension.of(target, loss, rows, solution.membership, solution.objective)
        found = number_clusters(blocks, sample, extension)
    solution, route = solution.reordered(found.order), rows.route
    if side is not None and isinstance(blocks, LocalBlocks):
        try:
            solution, found, route = impose(
                side, blocks, sample, extension, solution, found, settings
            )
        except ConstraintError as proof:
            if k_scores is None:
                raise
            raise ConstraintError(f"at the automatic K = {k}, {proof}; another K may do") from None
    extending = timings.pop("extend")
    timings |= solution.timings | {"extend": extending}

    objective, error = solution.objective, None
    if route != ALL_PAIRS:
        with timed(timings, "objective"):
            objective, error = whole_objective(sample, target, found.sampled, loss)
        solution = solution.for_representatives()

    fit = Fit(
        n_objects=blocks.n_objects,
        sizes=found.sizes,
        objective=float(objective),
        objective_error=error,
        route=route,
        weights=target.shares(len(sample.members)),
        k_scores=k_scores,
        solution=solution,
        timings=timings,
        notes=[*notes, *target.notes, *solution.notes, *empty_notes(found.sizes)],
        violations=list(solution.violations),
        _extension=extension.reordered(found.order),
        _keeps_numbers=side is not None and side.pins_clusters,
        _like=take(sample.members, np.empty(0, np.intp)),
    )
    return fit, found


def _side_constraints(
    blocks: Blocks, index: pd.Index | None, k: int, asked: Mapping[str, Any]
) -> SideConstraints | None:
    if index is None or all(value is None for value in asked.values()):
        return None
    assert isinstance(blocks, LocalBlocks)
    return SideConstraints.from_arguments(index, k, placed_by_any(blocks.members), **asked)
