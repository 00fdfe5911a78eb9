"""Each step of the preprocessing as a function of an ensemble."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..arguments import check_choice, check_n_clusters
from ..blocks import Blocks, LocalBlocks, Members
from ..ensemble import as_ensemble
from ..limits import MAX_CONSENSUS_CLUSTERS, MAX_MATRIX_ROWS, check_limit, check_matrix_rows
from ..problem import LOSSES, Problem
from .choose_k import score_cluster_counts
from .coassociation import coassociation, stack
from .merging import merge_identical, rows_of_objects
from .reliability import fnmi_of, rdfci_of, strips_of
from .rows import placed_by_any
from .sample import Sample, draw_sample
from .screening import check_size
from .similarity import cluster_edges, similarity_strips
from .target import TARGETS, Target, fit_target


def cluster_similarity(ensemble: Any) -> np.ndarray:
    """Eq. 7 for every pair of clusters, c × c, with the members' clusters in one run."""
    members = as_ensemble(ensemble).members
    edges = cluster_edges([member.n_clusters for member in members])
    check_limit(edges[-1], MAX_MATRIX_ROWS, "clusters in a c × c table", "use fewer members")
    table, ones = np.zeros((edges[-1], edges[-1])), np.ones(len(members[0].values))
    for a, strip in enumerate(strips_of(LocalBlocks(members), list)):
        own, later = slice(edges[a], edges[a + 1]), slice(edges[a + 1], None)
        table[own, later], table[later, own] = strip, strip.T
        table[own, own] = similarity_strips([members[a]] * 2, ones)[0]
    return table


def fnmi(ensemble: Any) -> np.ndarray:
    """Eq. 8 for every pair of members, β × β; NaN where two placed no object in common."""
    members = as_ensemble(ensemble).members
    check_size(members)
    return fnmi_of(strips_of(LocalBlocks(members), list))


def rdfci(ensemble: Any) -> np.ndarray:
    """Eq. 14: each member's mean FNMI with the other members."""
    return rdfci_of(fnmi(ensemble))


def cluster_count_scores(ensemble: Any) -> pd.Series:
    """The ensemble's support for each K. ``n_clusters="auto"`` takes the largest."""
    ensemble = as_ensemble(ensemble)
    return score_cluster_counts(draw_sample(LocalBlocks(ensemble.members)), ensemble.weights)


def rfco(ensemble: Any) -> np.ndarray:
    """Eq. 17, M × M, exactly as printed. The ensemble's own weights, if any, replace RDFCI."""
    ensemble = as_ensemble(ensemble)
    check_matrix_rows(ensemble.n_objects)
    weights = rdfci(ensemble) if ensemble.weights is None else ensemble.weights
    return coassociation(stack(ensemble.members, weights / len(ensemble)))


def target_matrix(ensemble: Any, n_clusters: int | str, target: str = "matched") -> np.ndarray:
    """The M × M matrix that `consensus` fits; zero for an object that no member placed."""
    ensemble = as_ensemble(ensemble)
    check_matrix_rows(ensemble.n_objects)
    fitted = prepare(LocalBlocks(ensemble.members), n_clusters, target, ensemble.weights).target
    return matrix_of(fitted, ensemble.members)


def matrix_of(target: Target, members: Members) -> np.ndarray:
    matrix, unplaced = coassociation(target.factor(target.view(members))), ~placed_by_any(members)
    matrix[unplaced] = matrix[:, unplaced] = 0
    return matrix


def ensemble_problem(
    ensemble: Any,
    n_clusters: int | str,
    target: str = "matched",
    loss: str = "absolute",
    merge: bool = True,
) -> tuple[Problem, np.ndarray]:
    """Eq. 18 over all pairs, and each object's row in it (-1 if no member placed the object).

    With ``merge``, identical objects share one weighted row.
    """
    ensemble = as_ensemble(ensemble)
    check_choice(loss, "loss", LOSSES)
    blocks = LocalBlocks(ensemble.members)
    fitted = prepare(blocks, n_clusters, target, ensemble.weights).target
    apart = None if merge else np.arange(ensemble.n_objects)
    rows = merge_identical(blocks, fitted, MAX_MATRIX_ROWS, apart)
    check_matrix_rows(ensemble.n_objects if rows is None else len(rows.keys))
    assert rows is not None
    return rows.problem(fitted, loss), rows_of_objects(ensemble.members, fitted, rows.keys, apart)


@dataclass(frozen=True)
class Prepared:
    """Everything that is settled before Eq. 18 is stated."""

    sample: Sample
    n_clusters: int
    k_scores: pd.Series | None
    target: Target


def prepare(
    blocks: Blocks, n_clusters: int | str, target: str, weights: np.ndarray | None
) -> Prepared:
    """Sample the objects, choose K if that is asked, and fit the target."""
    check_choice(target, "target", TARGETS)
    sample, scores = draw_sample(blocks), None
    if isinstance(n_clusters, str) and n_clusters == "auto":
        scores = score_cluster_counts(sample, weights)
        n_clusters = int(scores.idxmax())
    k = check_n_clusters(n_clusters, blocks.n_objects)
    check_limit(k, MAX_CONSENSUS_CLUSTERS, "consensus clusters", "ask for fewer")
    return Prepared(sample, k, scores, fit_target(blocks, sample, k, target, weights))
