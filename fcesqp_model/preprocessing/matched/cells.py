"""Cutting the objects into a few small cells, so that each guide clusters a small matrix."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..._numerics.jit import kernel
from ...ensemble.rows import chunks
from ..panel import Panel, cluster_components

_SAME = 1 - 1e-5  # a row that shares this much with a seed needs no seed of its own


@dataclass(frozen=True)
class Cells:
    """Gives any object a cell: that of the seed with which it shares the most.

    Shared clusters count by their ``weights``. An object that shares little with any seed goes
    where its cluster-mates went, so it never lands in another connected component.

    Attributes:
        seeds: β × s; the cluster of each seed in each member, numbered in one run of c.
        weights: c.
        nearest, strength: c; the cell to which each cluster is tied most, and how strongly.
    """

    seeds: np.ndarray
    weights: np.ndarray
    nearest: np.ndarray
    strength: np.ndarray

    @classmethod
    def of(
        cls, panel: Panel, weights: np.ndarray, n_cells: int
    ) -> tuple[Self, np.ndarray, np.ndarray]:
        """The cells, the cell of each row of the panel, and the component of each cell.

        Each connected component gets a seed, up to ``n_cells`` of them, and ``n_cells`` more are
        spread as k-means++ would.
        """
        labels = panel.labels
        clusters = np.where(labels >= 0, labels + panel.edges[:-1, None].astype(np.int32), -1)
        incidence, weights = panel.incidence, weights.astype(np.float32)
        component = cluster_components(incidence)
        of_row = clusters.max(axis=0)
        placed = np.flatnonzero(of_row >= 0)
        mass = np.bincount(component[of_row[placed]], panel.counts[placed])
        rank = np.argsort(np.argsort(-mass, kind="stable"))[component]
        first = placed[np.unique(rank[of_row[placed]], return_index=True)[1][:n_cells]]
        # Components past the limit share the cells of the smaller half of those within it.
        nearest = np.where(rank < n_cells, rank, n_cells - 1 - rank % (n_cells // 2))
        odds = panel.counts * ((of_row >= 0) & (rank[of_row] < n_cells))
        odds /= np.random.default_rng(0).exponential(size=len(odds))

        totals = np.maximum(incidence @ weights, 1e-30).astype(np.float32)
        rows, cell, closeness = _spread_seeds(clusters, weights, totals, odds, first, n_cells)
        strength = np.zeros(len(weights))
        _flood(clusters, weights, totals, cell, closeness.astype(np.float64), nearest, strength)
        cells = cls(np.ascontiguousarray(clusters[:, rows]), weights, nearest, strength)
        return cells, cells.locate(clusters), rank[of_row[rows]]

    def locate(self, clusters: np.ndarray) -> np.ndarray:
        """The cell of each object, from its column of the β × n ``clusters``."""
        cells = np.empty(clusters.shape[1], np.int32)
        pull = np.append(self.strength * self.weights, -1)  # the last entry is for cluster -1
        for part in chunks(len(cells)):
            own = np.ascontiguousarray(clusters[:, part].T)
            rows, shared = np.arange(len(own)), _shared_weight(own, self.seeds, self.weights)
            seed, strongest = shared.argmax(axis=1), own[rows, pull[own].argmax(axis=1)]
            is_near = shared[rows, seed] > pull[strongest]
            cells[part] = np.where(is_near, seed, self.nearest[strongest])
        return cells


def _spread_seeds(
    clusters: np.ndarray,
    weights: np.ndarray,
    totals: np.ndarray,
    odds: np.ndarray,
    first: np.ndarray,
    n_more: int,
) -> tuple[list[int], np.ndarray, np.ndarray]:
    """The seeds' rows, and each row's nearest seed with the share of its weight that they share."""
    rows: list[int] = []
    cell, closeness = np.zeros(len(odds), np.int64), (odds == 0).astype(np.float32)
    odds = odds.astype(np.float32)
    for s in range(len(first) + n_more):
        far = 1 - closeness
        if s >= len(first) and far.max() == 0:
            break
        # Every fourth seed is the farthest row, which finds a rare group however light it is.
        row = first[s] if s < len(first) else (far if s % 4 == 0 else far * far * odds).argmax()
        share = _shared_weight(clusters[None, :, row].copy(), clusters, weights)[0] / totals
        closer = np.flatnonzero(share > closeness)
        cell[closer], closeness[closer] = s, np.where(share[closer] > _SAME, 1, share[closer])
        closeness[row] = 1
        rows.append(row)
    return rows, cell, closeness * (odds > 0)


def _shared_weight(some: np.ndarray, others: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """n × m; the weight of the clusters that n × β objects share with β × m ``others``."""
    shared = np.zeros((len(some), others.shape[1]), np.float32)
    _add_shared(some, others, weights, shared)
    return shared


@kernel
def _add_shared(some: np.ndarray, others: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(some)):
        for b in range(len(others)):
            c = some[i, b]
            if c >= 0:
                weight = weights[c]
                for j in range(others.shape[1]):
                    out[i, j] += weight if others[b, j] == c else np.float32(0)


@kernel
def _flood(
    clusters: np.ndarray,
    weights: np.ndarray,
    totals: np.ndarray,
    cell: np.ndarray,
    closeness: np.ndarray,
    nearest: np.ndarray,
    strength: np.ndarray,
) -> None:
    """Pass cells from rows to their clusters and back, along the strongest paths from the seeds."""
    changed = True
    while changed:
        changed = False
        for b in range(len(clusters)):
            for i in range(len(cell)):
                c = clusters[b, i]
                if c >= 0 and closeness[i] > strength[c]:
                    strength[c], nearest[c] = closeness[i], cell[i]
            for i in range(len(cell)):
                c = clusters[b, i]
                if c >= 0 and strength[c] * weights[c] > 1.001 * closeness[i] * totals[i]:
                    closeness[i], cell[i] = strength[c] * weights[c] / totals[i], nearest[c]
                    changed = True
