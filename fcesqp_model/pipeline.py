"""The main job: an ensemble goes in, and its fuzzy consensus comes out."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from .arguments import Seed
from .blocks import LocalBlocks, is_dask
from .cells import cell_means
from .constraints import SideConstraints
from .ensemble import Ensemble, as_ensemble
from .errors import InputError
from .job import Job
from .labelling import labels_of, renumber
from .limits import MAX_MEMBERSHIPS, check_limit
from .preprocessing.merging import rows_of_objects
from .result import Consensus
from .solving.contract import Solver
from .solving.starts import check_start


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
    min_size: int | None = None,
    max_size: int | None = None,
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
    job = Job(
        loss,
        solver=solver,
        n_init=n_init,
        time_limit=time_limit,
        random_state=random_state,
        solver_options=solver_options,
        log=log,
        progress=progress,
        n_jobs=n_jobs,
    )
    asked = {"must_link": must_link, "cannot_link": cannot_link, "known": known}
    asked |= {"min_size": min_size, "max_size": max_size}
    if is_dask(ensemble):
        from .distributed.solve import solve_collection

        if given := [name for name, v in (asked | {"start": start}).items() if v is not None]:
            raise InputError(f"{given[0]} needs an ensemble in memory, not a Dask collection")
        return solve_collection(ensemble, n_clusters, target, weights, job)  # type: ignore[return-value]

    with job.stage("read"):
        ensemble = as_ensemble(ensemble) if weights is None else Ensemble(ensemble, weights=weights)
    blocks = LocalBlocks(ensemble.members, progress)
    job.prepare(blocks, n_clusters, target, ensemble.weights)
    k, sample = job.prepared.n_clusters, job.prepared.sample
    check_limit(ensemble.n_objects * k, MAX_MEMBERSHIPS, "memberships", "use Dask")
    placed = np.array([sample.n_placed])
    constraints = SideConstraints.from_arguments(ensemble.index, k, weights=placed, **asked)
    job.reduce(constraints)
    placer = job.solve(*_on_rows(job, ensemble, start, constraints))

    with job.stage("place"):
        membership = placer.place_all(blocks, job.reduction.apart)
        pinned = constraints is not None and constraints.pins_clusters
        labels, order = (labels_of(membership), np.arange(k)) if pinned else renumber(membership)
    sizes = np.bincount(labels + 1, minlength=k + 1)[1:]
    return Consensus(
        **vars(job.finish(order, membership[sample.positions], sizes)),
        membership=membership,
        labels=labels,
        ensemble=ensemble,
        violations=[] if constraints is None else constraints.violations(labels),
    )


def _on_rows(
    job: Job, ensemble: Ensemble, start: Any, constraints: SideConstraints | None
) -> tuple[Any, SideConstraints | None]:
    """The start and the constraints, which name objects, restated for the job's rows."""
    has_matrix = start is not None and not isinstance(start, str)
    if constraints is None and not has_matrix:
        return start, None
    prepared, reduction = job.prepared, job.reduction
    rows = rows_of_objects(ensemble.members, prepared.target, reduction.rows.keys, reduction.apart)
    if has_matrix:
        objects = np.flatnonzero(rows >= 0)
        cells = rows[objects]
        if reduction.cells is not None:
            objects = np.append(objects, prepared.sample.positions)
            cells = np.append(cells, reduction.cells)
        start = check_start(start, (ensemble.n_objects, prepared.n_clusters), objects)
        start = cell_means(cells, np.ones(len(cells)))[0] @ start
    return start, None if constraints is None else constraints.on_rows(rows)
