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
        # A random projection keeps the distances between rows.
        sketch = np.random.default_rng(0).standard_normal((n, _SKETCH))
        points = self.times(sketch * np.sqrt(self.shares)[:, None])
        cells = cut_cells(points, self.shares, np.zeros(n, np.intp), most)
        average, shares = cell_means(cells, self.shares)
        means = average @ self.values
        return replace(self, values=means if self.is_factor else average @ means.T, shares=shares)
