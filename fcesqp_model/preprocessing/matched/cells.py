"""Cutting the objects into a few small cells, so that each guide clusters a small matrix."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..._numerics.jit import kernel
from ..panel import Panel, cluster_components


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
        incidence, weights = panel.incidence(), weights.astype(np.float32)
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
        by_row = np.ascontiguousarray(clusters.T)
        _flood(by_row, weights, totals, cell, closeness.astype(np.float64), nearest, strength)
        cells = cls(np.ascontiguousarray(clusters[:, rows]), weights, nearest, strength)
        return cells, cells.locate(by_row), rank[of_row[rows]]

    def locate(self, clusters: np.ndarray) -> np.ndarray:
        """The cell of each object, from its row of the n × β ``clusters``."""
        return _locate(clusters, self.seeds, self.weights, self.nearest, self.strength)


@kernel
def _spread_seeds(
    clusters: np.ndarray,
    weights: np.ndarray,
    totals: np.ndarray,
    odds: np.ndarray,
    first: np.ndarray,
    n_more: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The seeds' rows, and each row's nearest seed with the share of its weight that they share."""
    n = len(odds)
    rows, cell = np.empty(len(first) + n_more, np.int64), np.zeros(n, np.int64)
    closeness, shared = np.zeros(n, np.float32), np.empty(n, np.float32)
    for s in range(len(rows)):
        if s < len(first):
            rows[s] = first[s]
        else:
            best = 0.0
            for i in range(n):
                far = np.float64(1 - closeness[i])
                # Every fourth seed is the farthest row, which finds a rare group however light.
                score = far if s % 4 == 0 else far * far * odds[i]
                if score > best and far > 1e-5 and odds[i] > 0:
                    best, rows[s] = score, i
            if best == 0:
                return rows[:s], cell, closeness
        for i in range(n):
            shared[i] = 0
        for b in range(len(clusters)):
            own, c = clusters[b], clusters[b, rows[s]]
            weight = weights[c] if c >= 0 else np.float32(0)
            for i in range(n):
                shared[i] += weight if own[i] == c else np.float32(0)
        for i in range(n):
            share = shared[i] / totals[i]
            cell[i] = s if share > closeness[i] else cell[i]
            closeness[i] = max(share, closeness[i])
        closeness[rows[s]] = 1
    return rows, cell, closeness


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
        for i in range(len(clusters)):
            for c in clusters[i]:
                if c >= 0 and closeness[i] > strength[c]:
                    strength[c], nearest[c] = closeness[i], cell[i]
        for i in range(len(clusters)):
            for c in clusters[i]:
                if c >= 0 and strength[c] * weights[c] > 1.001 * closeness[i] * totals[i]:
                    closeness[i], cell[i] = strength[c] * weights[c] / totals[i], nearest[c]
                    changed = True


@kernel
def _locate(
    clusters: np.ndarray,
    seeds: np.ndarray,
    weights: np.ndarray,
    nearest: np.ndarray,
    strength: np.ndarray,
) -> np.ndarray:
    cells, shared = np.zeros(len(clusters), np.int32), np.empty(seeds.shape[1], np.float32)
    for i in range(len(clusters)):
        best = -1.0
        for s in range(len(shared)):
            shared[s] = 0
        for b in range(len(seeds)):
            c = clusters[i, b]
            if c >= 0:
                own, weight = seeds[b], weights[c]
                for s in range(len(shared)):
                    shared[s] += weight if own[s] == c else np.float32(0)
                if strength[c] * weight > best:
                    best, cells[i] = strength[c] * weight, nearest[c]
        for s in range(len(shared)):
            if shared[s] > best:
                best, cells[i] = shared[s], s
    return cells
