"""The out-of-sample extension: Eq. 18 for one row p of P, with the solved rows held.

An object whose row of B is b gets the p on the simplex that minimises Σ_m w_m loss(b·B_m − p·P_m)
over the solved rows m.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from .._numerics.jit import kernel, serial_blas
from .._numerics.quantisation import cell_means, cut_cells
from ..ensemble.blocks import LocalBlocks, Members
from ..ensemble.rows import chunks, distinct, placed_by_any, take
from ..preprocessing.target import Target
from ..reduction.merging import WeightedRows, find_rows, object_keys
from ..simplex import advance, aligned_zeros, from_columns, project_rows, spread, to_columns

# For each step of a quick and of a thorough descent, the width
# within which the loss is quadratic, as a multiple of the mean loss.
_WIDTHS = {
    "absolute": (np.geomspace(1, 0.03, 14), np.geomspace(3, 0.03, 60)),
    "squared": (np.full(10, 1e5), np.full(10, 1e5)),
}
_LEAST_LOSS, _EXACT = 1e-4, 1e-9  # mean losses: the floor under the widths, and a perfect fit
_FAR, _LEAST_FAR = 3, 0.01  # a move of this many times the mean loss, and in membership
_TILE = 256
_HELD_REPRESENTATIVES = 192


@dataclass(frozen=True)
class Extension:
    """Gives any object its memberships.

    Attributes:
        anchors: The rows that were solved.
        membership: Their solution.
        from_votes: K × K; takes an object's votes to a first guess at its memberships.
        residual: The mean loss per pair of anchors, which sets the scale of smoothing.
    """

    target: Target
    loss: str
    anchors: WeightedRows
    membership: np.ndarray
    from_votes: np.ndarray
    residual: float

    @classmethod
    def of(
        cls,
        target: Target,
        loss: str,
        anchors: WeightedRows,
        membership: np.ndarray,
        objective: float,
    ) -> Extension:
        root = np.sqrt(anchors.counts)[:, None]
        from_votes = np.linalg.lstsq(root * anchors.votes, root * membership, rcond=1e-6)[0]
        return cls(
            target,
            loss,
            anchors,
            membership,
            from_votes,
            objective / anchors.counts.sum() ** 2,
        )

    def reordered(self, order: np.ndarray) -> Extension:
        """The same, with the clusters in another order."""
        membership, from_votes = self.membership[:, order], self.from_votes[:, order]
        return replace(self, membership=membership, from_votes=from_votes)

    def all_memberships(self, blocks: LocalBlocks) -> np.ndarray:
        """The memberships of all objects in memory."""
        membership = np.empty((blocks.n_objects, self.membership.shape[1]))

        def visit(members: Members, start: int) -> None:
            membership[start : start + len(members[0].values)] = self.memberships(members)

        with serial_blas:
            blocks.fold(visit, lambda done, more: None, "extending")
        return membership

    def memberships(self, members: Members) -> np.ndarray:
        """The memberships of a block of objects; zero for one that no member placed.

        An object that is identical to a solved row takes that row's solution.
        """
        transformed = self.target.transform(members)
        keys = object_keys(transformed, 0, None)
        first, inverse = distinct(keys)
        rows = find_rows(keys[first], self.anchors.keys)
        found, new = self.membership[rows], np.flatnonzero(rows < 0)
        if len(new):
            found[new] = self._fit(take(transformed, first[new]))
        membership = found[inverse]
        membership[~placed_by_any(members)] = 0
        return membership

    def _held_rows(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The anchors' memberships, rows of B and weights.

        Representatives come with many objects, each of which takes time in proportion to their
        number, so the most alike are merged further.
        """
        membership, factor, counts = self.membership, self.anchors.factor, self.anchors.counts
        if self.anchors.cells is None:
            return membership, factor, counts
        limit = max(_HELD_REPRESENTATIVES, 4 * membership.shape[1])
        cells = cut_cells(factor, counts, membership.argmax(axis=1), limit)
        mean, weights = cell_means(cells, counts)
        return mean @ membership, mean @ factor, weights

    def _fit(self, transformed: Members) -> np.ndarray:
        if self.target.is_pooled and self.residual < _EXACT:
            # R = V Vᵀ and the anchors fit it, so a new object's vote fits it too.
            return project_rows(self.target.vote(transformed) @ self.from_votes)
        membership, rows_of_b, counts = self._held_rows()
        (n, k), shares = membership.shape, counts / counts.sum()
        anchors = aligned_zeros(*to_columns(membership).shape)
        weights = aligned_zeros(1, anchors.shape[1])[0]
        factor = np.zeros((rows_of_b.shape[1], len(weights)), np.float32)
        anchors[:k, :n], weights[:n], factor[:, :n] = membership.T, shares, rows_of_b.T
        reach = _reach(membership, shares)
        quick, thorough = (
            max(self.residual, _LEAST_LOSS) * widths for widths in _WIDTHS[self.loss]
        )

        def descend(targets: np.ndarray, starts: np.ndarray, widths: np.ndarray) -> np.ndarray:
            found, pairs = np.empty_like(starts), aligned_zeros(2, len(weights))
            for tile in chunks(len(targets), _TILE):
                point = to_columns(starts[tile])
                _descend(targets[tile], anchors, weights, point, k, reach, widths, pairs)
                found[tile] = from_columns(point, len(starts[tile]), k)
            return found

        fitted = np.empty((len(transformed[0].values), k))
        for rows in chunks(len(fitted)):
            own, votes = self.target.factor_and_vote(take(transformed, rows))
            targets, guess = own.astype(np.float32) @ factor, project_rows(votes @ self.from_votes)
            found = descend(targets, guess, quick)
            # The few objects that moved far from their first guess may have further to go.
            far = np.abs(found - guess).max(axis=1) > max(_FAR * self.residual, _LEAST_FAR)
            found[far] = descend(targets[far], found[far], thorough)
            fitted[rows] = found
        return fitted


def _reach(membership: np.ndarray, shares: np.ndarray) -> float:
    """How many times too short `_descend`'s steps are, which are safe even for crisp anchors.

    That is 1 over the largest curvature in the steps' scale, among the moves that keep a row's sum.
    """
    sizes, k = shares @ membership, membership.shape[1]
    root = np.sqrt(sizes + 1e-3 / k) / (sizes + 0.1 / k)
    scaled, normal = membership * root, root / np.linalg.norm(root)
    scaled -= np.outer(scaled @ normal, normal)
    return 1 / max(spread(scaled.T, shares), 0.02)


@kernel
def _descend(
    targets: np.ndarray,
    anchors: np.ndarray,
    weights: np.ndarray,
    point: np.ndarray,
    k: int,
    reach: float,
    widths: np.ndarray,
    pairs: np.ndarray,
) -> None:
    """Reweighted least squares on each column of ``point``, one accelerated step per width.

    As an anchor's memberships sum to 1, Jensen's inequality bounds the weighted squared loss by a
    sum over clusters, which gives each cluster its own step.
    """
    ahead, gradient, steps = point.copy(), np.zeros_like(point), np.ones_like(point)
    scratch, uniform = np.empty((3, point.shape[1]), np.float32), np.float32(1 / k)
    slope, curve = pairs[0], pairs[1]  # room for one object's pairs with the anchors
    for iteration in range(len(widths)):
        eps = np.float32(widths[iteration])
        for i in range(len(targets)):
            for m in range(len(weights)):
                slope[m] = uniform - targets[i, m]
            for j in range(0, len(anchors), 4):
                a, b, c, d = anchors[j], anchors[j + 1], anchors[j + 2], anchors[j + 3]
                p_a, p_b, p_c, p_d = ahead[j, i], ahead[j + 1, i], ahead[j + 2, i], ahead[j + 3, i]
                for m in range(len(weights)):
                    slope[m] += p_a * a[m] + p_b * b[m] + p_c * c[m] + p_d * d[m]
            for m in range(len(weights)):
                size = abs(slope[m])
                curve[m] = weights[m] / (size if size > eps else eps)
                slope[m] *= curve[m]
            for j in range(0, k, 2):
                a, b = anchors[j], anchors[j + 1]
                slope_a = slope_b = curve_a = curve_b = np.float32(0)
                for m in range(len(weights)):
                    slope_a += slope[m] * a[m]
                    slope_b += slope[m] * b[m]
                    curve_a += curve[m] * a[m]
                    curve_b += curve[m] * b[m]
                gradient[j, i], gradient[j + 1, i] = slope_a, slope_b
                steps[j, i], steps[j + 1, i] = curve_a, curve_b
        for i in range(point.shape[1]):
            total = np.float32(0)
            for j in range(k):
                total += steps[j, i]
            # The step is 1/c for a cluster whose curvature c is near the mean c̄, but
            # (c + c̄/1000)/(c + c̄/10)² in general, so it shrinks again for c below c̄/10. Few anchors
            # resist a move into such a cluster, and objects that all made it would co-associate.
            for j in range(k):
                own = steps[j, i]
                steps[j, i] = reach * (own + 1e-3 * total / k) / (own + 0.1 * total / k) ** 2
        advance(point, ahead, gradient, steps, iteration / (iteration + 3), k, scratch)
