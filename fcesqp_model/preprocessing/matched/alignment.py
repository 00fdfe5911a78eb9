"""The rule that restates any object's base memberships in terms of the K consensus clusters.

A member with K clusters is only renumbered. Any other member U becomes U·T + (U·s)·Q, where

    Q[i, j]  is the share of the guides that put object i in group j,
    s[c]     is how far cluster c spans several groups, from 0 to 1, and
    T[c, j]  is 1 − s[c] times the share of cluster c that lies in group j.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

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
        pooled: None, unless the vote is the only view. Then it holds a factor on each cluster.
    """

    mappings: list[Mapping]
    weights: np.ndarray
    table: np.ndarray
    cells: Cells | None
    guide: np.ndarray
    prior: np.ndarray
    pooled: np.ndarray | None = None

    @property
    def view_weights(self) -> np.ndarray:
        return self._unpooled_weights if self.pooled is None else np.ones(1)

    @property
    def _unpooled_weights(self) -> np.ndarray:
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
        cells = alike[code].astype(np.int32)[self.cells.locate(np.array(clusters))]
        return [*coded, Member("cell", cells[inverse], ())]

    def views(self, coded: Members) -> tuple[list[Member], np.ndarray]:
        """The views of `encode`'s objects, and their weighted mean, which is the vote.

        The others' vote stands in where a member did not place an object.
        """
        k, weights = len(self.prior), self._unpooled_weights
        guide = self.guide if self.cells is None else self.guide[coded[-1].values]
        in_view: list[list[int]] = [[] for _ in weights]
        for b, mapping in enumerate(self.mappings):
            in_view[mapping.view].append(b)
        views = [Member("", self._view(coded, own, guide), tuple(range(k))) for own in in_view]

        vote, crisp = np.zeros((len(coded[0].values), k)), [view.is_crisp for view in views]
        if any(crisp):
            labels = [view.values for view in views if view.is_crisp]
            vote += _sum_rows(labels, weights[crisp], np.eye(k))
        for view, weight in zip(views, weights, strict=True):
            if not view.is_crisp:
                vote += weight * view.values
        placed = vote.sum(axis=1)
        vote[placed == 0] = self.prior
        vote /= np.where(placed > 0, placed, 1)[:, None]
        if self.pooled is not None:
            vote *= self.pooled / (vote @ self.pooled)[:, None]
            return [Member("", vote, tuple(range(k)))], vote
        if (placed < 1 - 1e-12).any():
            views = [_filled(view, vote) for view in views]
        return views, vote

    def renumbered(self, coded: Members, b: int) -> Member:
        """Member b, which has K clusters, with the consensus's numbers for them."""
        member, k = coded[b], len(self.prior)
        in_order = np.argsort(self.mappings[b].codes)[-k:]
        values = member.values if member.is_crisp else np.take(member.values, in_order, axis=1)
        return Member("", values, tuple(range(k)))

    def _view(self, coded: Members, own: list[int], guide: np.ndarray) -> np.ndarray:
        """The weighted mean of the members ``own``, restated. One with K clusters comes alone."""
        if self.mappings[own[0]].renumbered:
            return self.renumbered(coded, own[0]).values
        total = self.weights[own].sum()
        parts = [
            _mix_rows(coded[b], self.mappings[b], self.table, self.weights[b] / total)
            for b in own
            if not coded[b].is_crisp
        ]
        if crisp := [b for b in own if coded[b].is_crisp]:
            codes = [coded[b].values for b in crisp]
            parts.append(_sum_rows(codes, self.weights[crisp] / total, self.table))
        sums = sum(parts[1:], parts[0])
        view = guide * sums[:, -1:]
        view += sums[:, :-1]
        return view


def _sum_rows(codes: list[np.ndarray], weights: np.ndarray, table: np.ndarray) -> np.ndarray:
    """Σ_b weights[b] · table[codes[b]], where code -1 adds nothing."""
    rows = np.stack(codes, axis=1)
    starts = np.arange(0, rows.size + 1, len(codes), dtype=np.int32)
    entries = ((rows >= 0) * weights).ravel(), np.maximum(rows, 0).ravel(), starts
    return csr_array(entries, (len(rows), len(table))) @ table


def _mix_rows(member: Member, mapping: Mapping, table: np.ndarray, weight: float) -> np.ndarray:
    """The rows of ``table`` for a fuzzy member's clusters, mixed by its sharpened memberships."""
    top = np.take_along_axis(member.values, member.labels[:, None], axis=1)
    powers, codes = member.values / np.where(top > 0, top, 1), mapping.codes[:-1]
    for _ in range(mapping.squarings):
        np.square(powers, out=powers)
    mixed = powers @ (table[codes] * (codes >= 0)[:, None])
    mixed *= weight / np.maximum(powers @ (codes >= 0).astype(np.float64), 1e-100)[:, None]
    return mixed


def _filled(view: Member, vote: np.ndarray) -> Member:
    values = view.membership
    missing = np.maximum(1 - values.sum(axis=1, keepdims=True), 0)
    return Member(view.name, values + missing * vote, view.clusters)
