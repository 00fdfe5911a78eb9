"""The rule that restates any object's base memberships in terms of the K consensus clusters.

A member with K clusters is only renumbered. Any other member U becomes U·T + (U·s)·Q, where

    T[c, j]  is the share of guides in which cluster c lies within group j,
    s[c]     is the share in which it spans several groups, and
    Q[i, j]  is the share that put object i in group j.
"""

from dataclasses import dataclass

import numpy as np

from ..._numerics.jit import kernel
from ...ensemble import Member
from ...ensemble.blocks import Members
from ...ensemble.rows import distinct, row_keys
from ..hardening import harden
from .cells import Cells


@dataclass(frozen=True)
class Mapping:
    """How one member's k clusters are restated. Arrays have a last entry for label -1.

    Attributes:
        axes: The argument with which `harden` reads the member.
        clusters: Each cluster's number among those of all members, or -1.
        renumbered: Whether the member has K clusters.
        codes: Each cluster's consensus cluster if so, and otherwise its row of `Alignment.table`.
        squarings: How often memberships are squared before T is applied, or -1 to harden them.
        view: The view that it is part of.
    """

    axes: np.ndarray | None
    clusters: np.ndarray
    renumbered: bool
    codes: np.ndarray
    squarings: int
    view: int


@dataclass(frozen=True)
class Alignment:
    """Turns members into views: fuzzy partitions with the K consensus clusters.

    A view is one member, or the weighted mean of several that needed the guides.

    Attributes:
        weights: Each member's share of the vote.
        table: The distinct rows of T, with s as a last column.
        cells: Where objects lie in the guides; None if no member needs them.
        guide: Q for each cell.
        prior: The clusters' shares, which go to an object that none of these members placed.
        supported: Whether each cluster is some object's strongest in a member with K clusters, or
            has objects in enough of the guides.
    """

    mappings: list[Mapping]
    weights: np.ndarray
    table: np.ndarray
    cells: Cells | None
    guide: np.ndarray
    prior: np.ndarray
    supported: np.ndarray

    @property
    def view_weights(self) -> np.ndarray:
        return np.bincount([m.view for m in self.mappings], self.weights)

    def encode(self, members: Members) -> list[Member]:
        """All that the views depend on: the members' codes or memberships, and then the cell."""
        pairs = list(zip(members, self.mappings, strict=False))
        labels = [harden(member, mapping.axes) for member, mapping in pairs]
        coded = [
            member
            if not member.is_crisp and mapping.squarings >= 0
            else Member(member.name, mapping.codes[own], ())
            for (member, mapping), own in zip(pairs, labels, strict=True)
        ]
        if self.cells is None:
            return coded
        first, inverse = distinct(row_keys(labels))
        clusters = [m.clusters[own[first]] for m, own in zip(self.mappings, labels, strict=True)]
        # Cells that all guides treat alike get one code, so that their objects can be merged.
        alike, code = distinct(row_keys([self.guide]))
        cells = alike[code].astype(np.int32)[self.cells.locate(np.stack(clusters, axis=1))]
        return [*coded, Member("cell", cells[inverse], ())]

    def views(self, coded: Members, fill: bool = True) -> tuple[list[Member], np.ndarray]:
        """The views of `encode`'s objects, and their weighted mean, which is the vote.

        With ``fill``, the others' vote stands in where a member did not place an object.
        """
        n, k, weights = len(coded[0].values), len(self.prior), self.view_weights
        parts: dict[int, np.ndarray] = {}
        pooled: dict[int, np.ndarray] = {}
        for member, mapping, weight in zip(coded, self.mappings, self.weights, strict=False):
            values, view = member.values, mapping.view
            if mapping.renumbered:
                parts[view] = values if member.is_crisp else _moved(values, mapping.codes, k)
                continue
            if view not in pooled:
                pooled[view] = np.zeros((n, k + 1))
            share = weight / weights[view]
            if member.is_crisp:
                _add_rows(values, self.table, share, pooled[view])
            else:
                _add_mixtures(
                    values, mapping.codes, mapping.squarings, self.table, share, pooled[view]
                )
        if pooled:
            guide = self.guide[coded[-1].values]
            parts |= {view: _spread(sums, guide) for view, sums in pooled.items()}

        vote, one_hot = np.zeros((n, k)), np.eye(k)
        for view, values in parts.items():
            if values.ndim == 1:
                _add_rows(values, one_hot, weights[view], vote)
            else:
                vote += weights[view] * values
        placed = vote.sum(axis=1)
        vote[placed == 0] = self.prior
        vote /= np.where(placed > 0, placed, 1)[:, None]
        views = [Member("", parts[view], tuple(range(k))) for view in range(len(weights))]
        if fill and (placed < 1 - 1e-12).any():
            views = [_filled(view, vote) for view in views]
        return views, vote


def _moved(values: np.ndarray, codes: np.ndarray, k: int) -> np.ndarray:
    """The K columns in use, in the order of their codes."""
    return np.take(values, np.argsort(codes)[-k:], axis=1)


def _spread(sums: np.ndarray, guide: np.ndarray) -> np.ndarray:
    spread = guide * sums[:, -1:]
    spread += sums[:, :-1]
    return spread


def _filled(view: Member, vote: np.ndarray) -> Member:
    values = view.membership
    missing = np.maximum(1 - values.sum(axis=1, keepdims=True), 0)
    return Member(view.name, values + missing * vote, view.clusters)


@kernel
def _add_rows(codes: np.ndarray, table: np.ndarray, weight: float, out: np.ndarray) -> None:
    for i in range(len(codes)):
        if codes[i] >= 0:
            row, total = table[codes[i]], out[i]
            for j in range(len(row)):
                total[j] += weight * row[j]


@kernel
def _add_mixtures(
    values: np.ndarray,
    codes: np.ndarray,
    squarings: int,
    table: np.ndarray,
    weight: float,
    out: np.ndarray,
) -> None:
    """Add the table's rows for each object's clusters, by its sharpened memberships."""
    powers = np.empty(values.shape[1])
    for i in range(len(values)):
        largest = 1e-300
        for c in range(len(powers)):
            powers[c] = values[i, c] if codes[c] >= 0 else 0.0
            largest = powers[c] if powers[c] > largest else largest
        for c in range(len(powers)):
            powers[c] /= largest
        for _ in range(squarings):
            for c in range(len(powers)):
                powers[c] = powers[c] * powers[c] if powers[c] > 1e-3 else 0.0
        scale, total = 1e-300, out[i]
        for c in range(len(powers)):
            scale += powers[c]
        for c in range(len(powers)):
            if powers[c] > 0:
                row, share = table[codes[c]], weight * powers[c] / scale
                for j in range(len(row)):
                    total[j] += share * row[j]
