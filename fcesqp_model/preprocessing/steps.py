"""Each step of the preprocessing as a function of an ensemble."""

from typing import Any

import numpy as np
import pandas as pd

from .._support.limits import (
    MAX_MATRIX_ROWS,
    check_limit,
    check_matrix_rows,
)
from ..ensemble import as_ensemble
from ..ensemble.blocks import LocalBlocks, Members
from ..ensemble.rows import placed_by_any
from .choose_k import choose_k, score_cluster_counts
from .coassociation import coassociation, stack
from .reliability import fnmi_of, rdfci_of, summed_tables
from .sample import draw_sample
from .screening import check_ensemble_size
from .similarity import cluster_edges, similarity_tables
from .summary import EnsembleSummary
from .target import Target, fit_target, printed_weights


def cluster_similarity(ensemble: Any) -> np.ndarray:
    """Eq. 7 for every pair of clusters, c × c, with the members' clusters in one run."""
    members = as_ensemble(ensemble).members
    edges = cluster_edges([member.n_clusters for member in members])
    check_limit(edges[-1], MAX_MATRIX_ROWS, "clusters in a c × c table", "use fewer members")
    table, ones = np.zeros((edges[-1], edges[-1])), np.ones(len(members[0].values))
    for a, tables in enumerate(summed_tables(LocalBlocks(members), list)):
        own, later = slice(edges[a], edges[a + 1]), slice(edges[a + 1], None)
        table[own, later], table[later, own] = tables, tables.T
        table[own, own] = similarity_tables([members[a]] * 2, ones)[0]
    return table


def fnmi(ensemble: Any) -> np.ndarray:
    """Eq. 8 for every pair of members, β × β; NaN where two placed no object in common."""
    members = as_ensemble(ensemble).members
    check_ensemble_size(members)
    return fnmi_of(summed_tables(LocalBlocks(members), list))


def rdfci(ensemble: Any) -> np.ndarray:
    """Eq. 14: each member's mean FNMI with the other members."""
    return rdfci_of(fnmi(ensemble))


def cluster_count_scores(ensemble: Any) -> pd.Series:
    """The ensemble's support for each K. ``n_clusters="auto"`` takes the largest."""
    ensemble = as_ensemble(ensemble)
    return score_cluster_counts(
        EnsembleSummary.of(draw_sample(LocalBlocks(ensemble.members)), ensemble.weights, 2)
    )


def rfco(ensemble: Any) -> np.ndarray:
    """Eq. 17, M × M, exactly as printed. The ensemble's own weights, if any, replace RDFCI."""
    ensemble = as_ensemble(ensemble)
    check_matrix_rows(ensemble.n_objects)
    check_ensemble_size(ensemble.members)
    weights = printed_weights(LocalBlocks(ensemble.members), ensemble.weights)
    return coassociation(stack(ensemble.members, weights))


def target_matrix(ensemble: Any, n_clusters: int | str, target: str = "matched") -> np.ndarray:
    """The M × M matrix that `consensus` fits; zero for an object that no member placed."""
    ensemble = as_ensemble(ensemble)
    check_matrix_rows(ensemble.n_objects)
    blocks = LocalBlocks(ensemble.members)
    sample = draw_sample(blocks)
    k, _ = choose_k(sample, n_clusters, ensemble.weights, ensemble.n_objects)
    fitted = fit_target(blocks, EnsembleSummary.of(sample, ensemble.weights, k), k, target)
    return matrix_of(fitted, ensemble.members)


def matrix_of(target: Target, members: Members) -> np.ndarray:
    matrix, unplaced = (
        coassociation(target.factor(target.transform(members))),
        ~placed_by_any(members),
    )
    matrix[unplaced] = matrix[:, unplaced] = 0
    return matrix
