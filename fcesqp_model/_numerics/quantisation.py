"""Cutting weighted points into many small cells, so that one mean can stand for each."""

import numpy as np
from scipy.sparse import csr_array

from .jit import kernel


def cut_cells(points: np.ndarray, counts: np.ndarray, groups: np.ndarray, limit: int) -> np.ndarray:
    """Each point's cell, after halving ``groups`` until there are ``limit`` cells or none splits.

    Most cuts go to the cell with the largest sum of distances to its mean. Every fourth goes
    to the cell with the farthest point, so that a rare group gets a cell however light it is.
    """
    if len(points) <= limit:
        return np.arange(len(points))
    order = np.argsort(groups, kind="stable")
    bounds = np.append(np.unique(groups[order], return_index=True)[1], len(order))
    return _cut(np.ascontiguousarray(points, np.float32), counts, order, bounds, limit)


def cell_means(cells: np.ndarray, counts: np.ndarray) -> tuple[csr_array, np.ndarray]:
    """The matrix that takes points to their cells' weighted means, and the cells' weights."""
    weights = np.bincount(cells, counts)
    return csr_array((counts / weights[cells], (cells, np.arange(len(cells))))), weights


@kernel
def _square_distance(a: np.ndarray, b: np.ndarray) -> np.float32:
    total = np.float32(0)
    for d in range(len(a)):
        total += (a[d] - b[d]) * (a[d] - b[d])
    return total


@kernel
def _describe(
    points: np.ndarray, counts: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, float, float, int]:
    """A cell's mean, its sum of distances, and its farthest point with the squared distance."""
    mean, mass = np.zeros(points.shape[1], np.float32), 0.0
    for i in rows:
        mass += counts[i]
        share = np.float32(counts[i] / mass)
        for d in range(len(mean)):
            mean[d] += share * (points[i, d] - mean[d])
    scatter, radius, farthest = 0.0, 0.0, rows[0]
    for i in rows:
        distance = _square_distance(points[i], mean)
        scatter += counts[i] * np.sqrt(distance)
        if distance > radius:
            radius, farthest = distance, i
    return mean, scatter, radius, farthest


@kernel
def _halve(points: np.ndarray, counts: np.ndarray, rows: np.ndarray) -> int:
    """Reorder ``rows`` into two sides by a few rounds of 2-means; return the first side's size."""
    left, _, _, farthest = _describe(points, counts, rows)
    right, middle = points[farthest].copy(), 0
    for step in range(3):
        if step:
            left = _describe(points, counts, rows[:middle])[0]
            right = _describe(points, counts, rows[middle:])[0]
        middle = 0
        for position in range(len(rows)):
            i = rows[position]
            if _square_distance(points[i], left) < _square_distance(points[i], right):
                rows[position], rows[middle] = rows[middle], i
                middle += 1
        if middle == 0 or middle == len(rows):
            return 0
    return middle


@kernel
def _cut(
    points: np.ndarray, counts: np.ndarray, order: np.ndarray, bounds: np.ndarray, limit: int
) -> np.ndarray:
    n_cells = len(bounds) - 1
    room = max(limit, n_cells)
    first, last = np.zeros(room, np.int64), np.zeros(room, np.int64)
    scatter, radius = np.zeros(room), np.zeros(room)
    for c in range(n_cells):
        first[c], last[c] = bounds[c], bounds[c + 1]
        _, scatter[c], radius[c], _ = _describe(points, counts, order[first[c] : last[c]])
    while n_cells < limit:
        need, c = radius if n_cells % 4 == 0 else scatter, 0
        for other in range(n_cells):
            c = other if need[other] > need[c] else c
        if need[c] <= 1e-10:
            break
        middle = _halve(points, counts, order[first[c] : last[c]])
        if middle == 0:
            scatter[c] = radius[c] = 0.0
            continue
        first[n_cells], last[n_cells] = first[c] + middle, last[c]
        last[c] = first[n_cells]
        for h in (c, n_cells):
            _, scatter[h], radius[h], _ = _describe(points, counts, order[first[h] : last[h]])
        n_cells += 1
    cells = np.empty(len(order), np.int64)
    for c in range(n_cells):
        for position in range(first[c], last[c]):
            cells[order[position]] = c
    return cells
