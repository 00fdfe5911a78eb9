"""Eq. 18 in the form that the proofs read: as light as it can be, and per pair of objects."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..._numerics.quantisation import cell_means, cut_cells
from ...ensemble.rows import chunks
from ...formulation.problem import Problem

_BLOCK_ENTRIES = 65_536
_SKETCH = 48
_LEAD = 4.0  # the most variance of a fitted direction, over that of the first one left


@dataclass(frozen=True, eq=False)
class Pairs:
    """A `Problem` with only the smaller of R and its factor B, and weights that sum to 1."""

    values: np.ndarray
    is_factor: bool
    shares: np.ndarray
    n_clusters: int
    loss: str

    @classmethod
    def of(cls, problem: Problem) -> Self:
        values = problem.matrix if problem.factor is None else problem.factor
        if values.shape[1] > problem.n_rows:
            values = problem.matrix
        shares = problem.weights / problem.weights.sum()
        return cls(values, values is problem.factor, shares, problem.n_clusters, problem.loss)

    def rows(self, rows: slice) -> np.ndarray:
        """R[rows]."""
        return self.values[rows] @ self.values.T if self.is_factor else self.values[rows]

    def blocks(self) -> Iterator[tuple[slice, np.ndarray]]:
        """R, a few rows at a time."""
        n = len(self.shares)
        return ((rows, self.rows(rows)) for rows in chunks(n, max(_BLOCK_ENTRIES // n, 16)))

    def times(self, columns: np.ndarray) -> np.ndarray:
        """R @ columns."""
        return self.values @ (self.values.T @ columns if self.is_factor else columns)

    def coarsened(self, most: int) -> Self:
        """R averaged over at most ``most`` cells of like rows. Its minimum is no higher.

        The mean residual between two cells is the residual of their mean memberships, and both
        losses are convex. So, by Jensen's inequality, a bound for any cells holds for all pairs.
        """
        n = len(self.shares)
        if n <= most:
            return self
        cells = cut_cells(self._sketch(), self.shares, np.zeros(n, np.intp), most)
        average, shares = cell_means(cells, self.shares)
        means = average @ self.values
        return replace(self, values=means if self.is_factor else average @ means.T, shares=shares)

    def _sketch(self) -> np.ndarray:
        """A point for each row of R, such that averaging near points keeps most of the residual.

        It is a random projection of the row. The K − 1 leading directions, which P Pᵀ fits, are
        scaled down so that they do not drown the others.
        """
        root = np.sqrt(self.shares)[:, None]
        points = self.times(root * np.random.default_rng(0).standard_normal((len(root), _SKETCH)))
        points -= self.shares @ points
        variances, axes = np.linalg.eigh((root * points).T @ (root * points))
        variances = np.maximum(variances, 1e-12 * variances[-1] + 1e-300)
        most = _LEAD * variances[-min(self.n_clusters, _SKETCH)]
        return points @ axes * np.sqrt(np.minimum(most, variances) / variances / most)
