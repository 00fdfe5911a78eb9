"""Placing objects against solved rows: Eq. 18 for one row of P, with the others held."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..blocks import LocalBlocks, Members
from ..jit import kernel
from ..preprocessing.merging import WeightedRows, find_rows, object_keys
from ..preprocessing.rows import chunks, distinct, placed_by_any, take
from ..preprocessing.target import Target
from ..simplex import advance, aligned_zeros, from_columns, project_rows, spread, to_columns

# The width within which abs is smoothed, for each step.
_WIDTHS = {"absolute": np.geomspace(0.1, 0.004, 16), "squared": np.full(12, 1e3)}
_TILE = 256


@dataclass(frozen=True)
class Placer:
    """Gives any object its memberships.

    Attributes:
        anchors: The rows that were solved.
        membership: Their solution.
        from_votes: K × K; takes an object's votes to a first guess at its memberships.
    """

    target: Target
    loss: str
    anchors: WeightedRows
    membership: np.ndarray
    from_votes: np.ndarray

    @classmethod
    def of(cls, target: Target, loss: str, anchors: WeightedRows, membership: np.ndarray) -> Placer:
        root = np.sqrt(anchors.counts)[:, None]
        from_votes = np.linalg.lstsq(root * anchors.votes, root * membership, rcond=1e-6)[0]
        return cls(target, loss, anchors, membership, from_votes)

    def reordered(self, order: np.ndarray) -> Placer:
        """The same, with the clusters in another order."""
        membership, from_votes = self.membership[:, order], self.from_votes[:, order]
        return replace(self, membership=membership, from_votes=from_votes)

    def place_all(self, blocks: LocalBlocks, apart: np.ndarray | None = None) -> np.ndarray:
        """The memberships of all objects in memory."""
        membership = np.empty((blocks.n_objects, self.membership.shape[1]))

        def visit(members: Members, start: int) -> None:
            membership[start : start + len(members[0].values)] = self.place(members, start, apart)

        blocks.fold(visit, lambda done, more: None, "placing")
        return membership

    def place(
        self, members: Members, start: int = 0, apart: np.ndarray | None = None
    ) -> np.ndarray:
        """The memberships of a block of objects; zero for one that no member placed.

        An object that is identical to a solved row takes that row's solution.
        """
        view = self.target.view(members)
        keys = object_keys(view, start, apart)
        first, inverse = distinct(keys)
        rows = find_rows(keys[first], self.anchors.keys)
        found, new = self.membership[rows], np.flatnonzero(rows < 0)
        if len(new):
            found[new] = self._fit(take(view, first[new]))
        membership = found[inverse]
        membership[~placed_by_any(members)] = 0
        return membership

    def _fit(self, view: Members) -> np.ndarray:
        (n, k), anchors = self.membership.shape, to_columns(self.membership)
        weights = aligned_zeros(1, anchors.shape[1])[0]
        weights[:n] = self.anchors.counts / self.anchors.counts.sum()
        factor = np.zeros((self.anchors.factor.shape[1], len(weights)), np.float32)
        factor[:, :n] = self.anchors.factor.T
        step, widths = 1 / spread(anchors, weights), _WIDTHS[self.loss]
        fitted = project_rows(self.target.vote(view) @ self.from_votes)
        for rows in chunks(len(fitted)):
            targets = self.target.factor(take(view, rows)).astype(np.float32) @ factor
            for tile in chunks(len(targets), _TILE):
                point = to_columns(fitted[rows][tile])
                _descend(targets[tile], anchors, weights, point, k, step, widths)
                fitted[rows][tile] = from_columns(point, len(targets[tile]), k)
        return fitted


@kernel
def _descend(
    targets: np.ndarray,
    anchors: np.ndarray,
    weights: np.ndarray,
    point: np.ndarray,
    k: int,
    step: float,
    widths: np.ndarray,
) -> None:
    """Accelerated projected gradient on each column of ``point``, with a shrinking Huber width."""
    ahead, gradient = point.copy(), np.zeros_like(point)
    steps, slope = np.full(point.shape[1], step, np.float32), aligned_zeros(1, len(weights))[0]
    uniform = np.float32(1 / k)
    for iteration in range(len(widths)):
        eps = np.float32(widths[iteration])
        for i in range(len(targets)):
            for m in range(len(weights)):
                slope[m] = uniform - targets[i, m]
            for j in range(0, len(anchors), 4):
                a, b, c, d = ahead[j, i], ahead[j + 1, i], ahead[j + 2, i], ahead[j + 3, i]
                for m in range(len(weights)):
                    slope[m] += (
                        a * anchors[j, m]
                        + b * anchors[j + 1, m]
                        + c * anchors[j + 2, m]
                        + d * anchors[j + 3, m]
                    )
            for m in range(len(weights)):
                clipped = slope[m] if slope[m] < eps else eps
                slope[m] = weights[m] * (clipped if clipped > -eps else -eps)
            for j in range(0, len(anchors), 4):
                a = b = c = d = np.float32(0)
                for m in range(len(weights)):
                    a += slope[m] * anchors[j, m]
                    b += slope[m] * anchors[j + 1, m]
                    c += slope[m] * anchors[j + 2, m]
                    d += slope[m] * anchors[j + 3, m]
                gradient[j, i], gradient[j + 1, i], gradient[j + 2, i], gradient[j + 3, i] = (
                    a,
                    b,
                    c,
                    d,
                )
        advance(point, ahead, gradient, steps, iteration / (iteration + 3), k)
