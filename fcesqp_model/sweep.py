"""The consensus of one ensemble at several K."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from ._support.arguments import check_n_clusters
from ._support.progress import progress_bar
from .ensemble import Ensemble, as_ensemble
from .ensemble.blocks import LocalBlocks, is_dask
from .ensemble.tendency import NO_CLUSTERS
from .errors import ConstraintError, InputError
from .formulation.links import reusable
from .pipeline import consensus
from .preprocessing.choose_k import LEAST_SCORE, score_cluster_counts
from .preprocessing.sample import draw_sample
from .preprocessing.summary import CHANCE, EnsembleSummary
from .result.consensus import Consensus
from .result.range import ConsensusRange


def consensus_range(
    ensemble: Any,
    n_clusters: Iterable[int],
    *,
    own_runs: bool = False,
    weights: Any = None,
    **options: Any,
) -> ConsensusRange:
    """A consensus for each K in ``n_clusters``, with the evidence for choosing among them.

    Args:
        ensemble: An `Ensemble` in memory, or anything that one is built from.
        n_clusters: The K to try, such as ``range(2, 9)``.
        own_runs: Whether each K uses only the members that have K clusters.
        weights, options: As for `consensus`. A ``time_limit`` applies to each K.
    """
    if is_dask(ensemble):
        raise InputError("a range of K needs an ensemble in memory, not a Dask collection")
    ensemble = as_ensemble(ensemble) if weights is None else Ensemble(ensemble, weights=weights)
    counts = _check_counts(n_clusters, ensemble.n_objects)
    ensembles = {k: runs_with(ensemble, k) if own_runs else ensemble for k in counts}
    summary = EnsembleSummary.of(
        draw_sample(LocalBlocks(ensemble.members)), ensemble.weights, counts[-1]
    )

    results: dict[int, Consensus] = {}
    previous, options, left_out = None, reusable(options), {}
    with progress_bar("K", len(counts), options.get("progress", True)) as bar:
        for k, members in ensembles.items():
            try:
                result = consensus(members, k, _summary=None if own_runs else summary, **options)
            except ConstraintError as error:
                left_out[k] = error
            else:
                results[k] = previous = (
                    result if previous is None else result.numbered_like(previous)
                )
            bar.update()
    if not results:
        raise ConstraintError(
            f"no K suits the constraints: at K = {counts[0]}, {left_out[counts[0]]}"
        )
    notes = [f"K = {k} is left out: {error}." for k, error in left_out.items()]

    scores, doubts = _scores(ensemble, summary, list(results), own_runs)
    return ConsensusRange(results, scores.reindex(pd.Index(results, name="K")), notes + doubts)


def _scores(
    ensemble: Ensemble, summary: EnsembleSummary, counts: list[int], own_runs: bool
) -> tuple[pd.Series, list[str]]:
    """The score of every K that has one, and any reason to doubt the best of ``counts``."""
    unknown = pd.Series(name="score", dtype=float)
    if ensemble.is_one_cloud():
        return unknown, [NO_CLUSTERS]
    if own_runs and len({m.n_clusters for m in ensemble.members}) == len(ensemble.members):
        return unknown, ["One run for each K cannot show which K repeats: make several for each."]
    try:
        scores = score_cluster_counts(summary)
    except InputError:
        return unknown, [f"No number of clusters is supported: {CHANCE}."]
    if scores.max() < LEAST_SCORE:
        return scores, [f"No K stands out: data with no groups also score up to {LEAST_SCORE}."]
    if scores.idxmax() not in counts:
        return scores, [f"K = {scores.idxmax()}, which is not in this range, scores higher."]
    return scores, []


def _check_counts(n_clusters: Any, n_objects: int) -> list[int]:
    listed = () if isinstance(n_clusters, str) or not np.iterable(n_clusters) else n_clusters
    if counts := sorted({check_n_clusters(k, n_objects) for k in listed}):
        return counts
    raise InputError(f"n_clusters must list the K to try, as range(2, 9) does, not {n_clusters!r}")


def runs_with(ensemble: Ensemble, k: int) -> Ensemble:
    """The members that have ``k`` clusters."""
    sizes = [member.n_clusters for member in ensemble.members]
    if k not in sizes:
        present = ", ".join(map(str, sorted(set(sizes))))
        raise InputError(f"no member has {k} clusters, so K = {k} has no runs; they have {present}")
    return ensemble.select(np.flatnonzero(np.equal(sizes, k)))
