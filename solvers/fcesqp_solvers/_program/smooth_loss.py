"""Eq. 18-1 as one smooth function of the memberships, in place of M²/2 rows."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from fcesqp_model.formulation.problem import Problem

_SQUARED = 3  # r² has a curvature of 2, with which objects that all step at once would overshoot
_BLOCK = 32  # rows of residuals at a time, which then stay in the processor's cache


class _Pass(NamedTuple):
    free_values: np.ndarray
    value: float
    gradient: np.ndarray
    curvature: np.ndarray


@dataclass(frozen=True, eq=False)
class SmoothLoss:
    """The `Curved` part scale · Σ_kl w_k w_l √(r_kl² + width²), or that of the squared loss.

    The true Hessian is dense, of order M·K. In its place stands a K × K block for each object,
    2 w_k Σ_l w_l c_kl p_l p_lᵀ, where c_kl is the curvature of the parabola that touches the loss
    from above at r_kl, as in reweighted least squares.

    Attributes:
        membership: P, of which only the entries that are not ``free`` are read.
        free: Which entries are x[columns].
    """

    rows: np.ndarray
    columns: np.ndarray
    problem: Problem
    membership: np.ndarray
    free: np.ndarray
    scale: float = 1.0
    width: float = 1.0
    _last: list[_Pass] = field(default_factory=list, init=False)

    def moved(self, rows: np.ndarray, columns: np.ndarray) -> Self:
        return replace(self, rows=rows, columns=columns)

    def membership_at(self, x: np.ndarray) -> np.ndarray:
        membership = self.membership.copy()
        membership[self.free] = x[self.columns]
        return membership

    def values(self, x: np.ndarray) -> np.ndarray:
        return np.array([self.scale * self._pass(x).value])

    def first_entries(self) -> tuple[np.ndarray, np.ndarray]:
        return self.rows.repeat(len(self.columns)), self.columns

    def first_derivatives(self, x: np.ndarray) -> np.ndarray:
        return self.scale * self._pass(x).gradient[self.free]

    def second_entries(self) -> tuple[np.ndarray, np.ndarray]:
        column = np.full(self.free.shape, -1)
        column[self.free] = self.columns
        first, second = self._triangle
        both = self._free_pairs()
        return column[:, first][both], column[:, second][both]

    def second_derivatives(self, x: np.ndarray, multipliers: np.ndarray) -> np.ndarray:
        factor = self.scale * multipliers[self.rows[0]]
        return abs(factor) * self._pass(x).curvature[self._free_pairs()]

    @cached_property
    def _triangle(self) -> tuple[np.ndarray, ...]:
        """The entries of a K × K block that stand for all of it."""
        return np.triu_indices(self.problem.n_clusters)

    def _free_pairs(self) -> np.ndarray:
        first, second = self._triangle
        return self.free[:, first] & self.free[:, second]

    def _pass(self, x: np.ndarray) -> _Pass:
        """All that is needed of one point, from one visit to the pairs."""
        if self._last and np.array_equal(self._last[0].free_values, x[self.columns]):
            return self._last[0]
        problem, p, w = self.problem, self.membership_at(x), self.problem.weights
        first, second = self._triangle
        weighted = w[:, None] * p
        outer = weighted[:, first] * p[:, second]
        value, gradient, curvature = 0.0, np.empty_like(p), np.empty_like(outer)
        for start in range(0, len(p), _BLOCK):
            rows = slice(start, start + _BLOCK)
            residual = p[rows] @ p.T
            residual -= problem.matrix[rows]
            loss = np.square(residual)
            if problem.loss == "squared":
                value += w[rows] @ loss @ w
                gradient[rows], curvature[rows] = (
                    2 * residual @ weighted,
                    _SQUARED * outer.sum(axis=0),
                )
                continue
            loss += self.width**2
            value += w[rows] @ np.sqrt(loss, out=loss) @ w
            inverse = np.reciprocal(loss, out=loss)
            residual *= inverse
            gradient[rows], curvature[rows] = residual @ weighted, inverse @ outer
        twice = 2 * w[:, None]
        self._last[:] = [_Pass(x[self.columns], value, twice * gradient, twice * curvature)]
        return self._last[0]
