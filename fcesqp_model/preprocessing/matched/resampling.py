"""The similarity of the cells under each bootstrap resample of the members."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from ..._numerics.jit import kernel
from ..._numerics.quantisation import cell_means
from ..coassociation import coassociation, unit_rows
from ..panel import Panel
from ..sample import Sample
from .cells import Cells

RESAMPLES = 64
_THETAS = (0.12, 0.08, 0.08, 0.12)  # the resamples take them in turn
_FEWEST_CELLS, _MOST_CELLS = 160, 1000
_LEAST_WEIGHT = 1e-8  # of a cluster, so that any split can be used when K calls for it
_LEFT_OUT = 1e-12  # the weight of a member outside a resample, for objects that no other places


@dataclass(frozen=True)
class Resamples:
    """s cells, c clusters and g resamples.

    Attributes:
        cell_of: The cell of each row of the panel.
        counts: The number of objects in each cell.
        component: The connected component of each cell.
        table: c × s; the objects that each cluster shares with each cell.
        similarity: g × s × s; the mean of Σ_c (e_c / size_c) over the clusters c that hold both of
            two objects, one from each cell.
        kinds: g × s; a hash of each cell, equal for cells that the resample does not tell apart.
        overlap: s × s; the cosine between the cells' mean fuzzy memberships.
    """

    cells: Cells
    cell_of: np.ndarray
    counts: np.ndarray
    component: np.ndarray
    table: csr_array
    similarity: np.ndarray
    kinds: np.ndarray
    overlap: np.ndarray

    @classmethod
    def of(cls, sample: Sample, panel: Panel, trust: np.ndarray, most_clusters: int) -> Self:
        """``trust`` weighs the members. There are cells enough for ``most_clusters`` groups."""
        own, incidence = np.repeat(np.arange(len(trust)), panel.sizes), panel.incidence
        size = incidence.T @ (panel.counts / panel.counts.sum())
        limit = min(max(_FEWEST_CELLS, 4 * most_clusters), _MOST_CELLS)
        cells, cell_of, component = Cells.of(panel, trust[own] / size, limit)
        n_cells, rows = len(component), np.arange(len(cell_of))
        by_cell = csr_array((panel.counts, (cell_of, rows)), (n_cells, len(rows)))
        table, counts = (by_cell @ incidence).T.tocsr(), np.maximum(by_cell.sum(axis=1), 1e-9)

        draws = _draw(len(trust))
        probe = np.random.default_rng(0).random((len(own), 1)) * (draws > 0)[own]
        kinds = (table.T @ probe).T / counts
        weights = np.ascontiguousarray(
            _cluster_weights(panel, trust, draws) / size[:, None], np.float32
        )
        shares = (table.data / counts[table.indices]).astype(np.float32)
        lower = np.zeros((n_cells, n_cells, RESAMPLES), np.float32)
        _add_grams(table.indptr, table.indices, shares, weights, lower)
        similarity = np.maximum(lower.transpose(2, 0, 1), lower.transpose(2, 1, 0), order="C")
        overlap = _fuzzy_overlap(sample, panel, cell_of[panel.row_of], n_cells)
        return cls(cells, cell_of, counts, component, table, similarity, kinds, overlap)


def _draw(n_members: int) -> np.ndarray:
    """β × g; how often each member is in each resample. Over all of them, each is drawn g times."""
    draws = np.random.default_rng(0).permutation(np.tile(np.arange(n_members), RESAMPLES))
    return np.transpose([np.bincount(d, minlength=n_members) for d in np.split(draws, RESAMPLES)])


def _cluster_weights(panel: Panel, trust: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """c × g; e = exp(−h/(θ·log₂ k)), after Zhang, Jia, Song and Wang (2024).

    h is the mean entropy with which the resample's members split the cluster, and k is the number
    of clusters in its own member.
    """
    own, draws = np.repeat(np.arange(len(trust)), panel.sizes), np.maximum(draws, _LEFT_OUT)
    entropy = panel.agreement.mean_split(trust[:, None] * draws)
    entropy /= np.log2(np.maximum(panel.sizes, 2))[own, None]
    weights = trust[own, None] * np.exp(
        (entropy.min(axis=0) - entropy) / np.resize(_THETAS, RESAMPLES)
    )
    return np.maximum(weights / weights.max(axis=0), _LEAST_WEIGHT) * draws[own]


def _fuzzy_overlap(sample: Sample, panel: Panel, cells: np.ndarray, n_cells: int) -> np.ndarray:
    fuzzy = [sample.members[b] for b in panel.chosen if not sample.members[b].is_crisp]
    means = np.zeros((n_cells, sum(member.n_clusters for member in fuzzy)))
    if fuzzy:
        mean = cell_means(cells, sample.counts)[0]
        means[: mean.shape[0]] = np.hstack([mean @ member.values for member in fuzzy])
    return np.asarray(coassociation(unit_rows(means)), np.float32)


@kernel
def _add_grams(
    starts: np.ndarray, cells: np.ndarray, shares: np.ndarray, weights: np.ndarray, out: np.ndarray
) -> None:
    """The lower triangle of Σ_c weights[c, g] · x_c x_cᵀ for every g, from the sparse rows x_c."""
    for c in range(len(weights)):
        for a in range(starts[c], starts[c + 1]):
            for b in range(starts[c], a + 1):
                both, row, column = shares[a] * shares[b], cells[a], cells[b]
                for g in range(weights.shape[1]):
                    out[row, column, g] += both * weights[c, g]
