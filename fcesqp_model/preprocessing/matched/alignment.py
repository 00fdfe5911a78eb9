"""Giving every member the guide's K clusters, so that its co-association is on their scale.

A member with more clusters has them merged. One with K is only renumbered. One with fewer has
them split: each object takes the group that the ensemble favours among those in its cluster.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..._numerics.jit import kernel
from ...ensemble import Member
from ...ensemble.blocks import Members
from ..sample import Sample
from ..screening import Panel
from ..similarity import add_contingency
from .guide import Guide

_KEPT_LABELS = 0.98
_HARDEN = 8  # squarings; memberships that need so many are hardened instead
_TRIAL_OBJECTS = 2000


@dataclass(frozen=True)
class Mapping:
    """How one member's k clusters relate to the K groups.

    Attributes:
        table: k × K; the objects that each cluster shares with each group.
        group: Each cluster's own group, and a last entry for label -1; -1 if it has none.
        owner: For a member to be split, the cluster that holds most of each group.
        affinity: `Guide.affinity` in the member's own numbering, and a last row for label -1.
        squarings: How often memberships are squared before they are merged; see `_squarings`.
        resolution: k/K for a member to be split, and otherwise 1.
    """

    table: np.ndarray
    group: np.ndarray
    owner: np.ndarray | None
    affinity: np.ndarray
    squarings: int
    resolution: float


def map_members(panel: Panel, sample: Sample, guide: Guide, n_clusters: int) -> list[Mapping]:
    """A `Mapping` for each member of the panel."""
    groups = guide.groups.astype(np.int32)
    mappings, has_outliers = [], guide.outliers.any()
    for b, clusters, known in zip(panel.chosen, panel.clusters, guide.affinity, strict=True):
        member = sample.members[b]
        affinity = np.zeros((member.n_clusters + 1, n_clusters), np.float32)
        affinity[clusters] = known
        table = _overlap_table(member, groups, sample.counts, n_clusters)
        # First appearance, then the clusters that are no object's strongest: an order for ties.
        used = np.flatnonzero(table.any(axis=1))
        used = np.concatenate([clusters, used[~np.isin(used, clusters)]])
        group, owner, squarings = np.full(len(affinity), -1, np.int32), None, 0
        group[used] = table[used].argmax(axis=1)
        # Clusters that are spent on outliers alone do nothing to tell the groups apart.
        spent = len(np.setdiff1d(clusters, member.labels[~guide.outliers])) if has_outliers else 0
        resolution = min(max(len(used) - spent, 1) / n_clusters, 1)
        if resolution < 1:
            owner = np.where(table.any(axis=0), used[table[used].argmax(axis=0)], -1)
        elif len(used) == n_clusters:
            group[used] = linear_sum_assignment(table[used], maximize=True)[1]
        elif not member.is_crisp:
            squarings = _squarings(member, group, n_clusters)
        mappings.append(Mapping(table, group, owner, affinity, squarings, resolution))
    return mappings


def _squarings(member: Member, group: np.ndarray, k: int) -> int:
    """The least sharpening after which merging leaves nearly all objects in their own group.

    Flat memberships add up to the most in whichever group takes the most columns.
    """
    placed = np.flatnonzero(member.labels >= 0)
    trial = placed[:: max(len(placed) // _TRIAL_OBJECTS, 1)]
    values, own = member.values[trial], group[member.labels[trial]]
    for squarings in range(_HARDEN):
        if np.mean(_merge(values, group, k, squarings).argmax(axis=1) == own) >= _KEPT_LABELS:
            return squarings
    return _HARDEN


def _overlap_table(member: Member, groups: np.ndarray, counts: np.ndarray, k: int) -> np.ndarray:
    """The hardened contingency table, with a trace of the memberships to settle ties."""
    table = np.zeros((member.n_clusters, k))
    add_contingency(member.labels, groups, counts, table)
    if not member.is_crisp:
        _add_memberships(member.values, groups, 1e-9 * counts, table)
    return table


def align(members: Members, mappings: list[Mapping]) -> list[Member]:
    """The members with the groups as their clusters. Crisp members stay crisp."""
    n, k = len(members[0].values), mappings[0].table.shape[1]
    scores = np.zeros((n if any(m.owner is not None for m in mappings) else 0, k), np.float32)
    aligned = []
    if len(scores):
        for member, mapping in zip(members, mappings, strict=True):
            _add_rows(member.labels, mapping.affinity, scores)
    scores = np.ascontiguousarray(scores.T)
    for member, mapping in zip(members, mappings, strict=True):
        if mapping.owner is None and (member.is_crisp or mapping.squarings == _HARDEN):
            values = mapping.group[member.labels]
        elif mapping.owner is None:
            values = _merge(member.values, mapping.group, k, mapping.squarings)
        elif member.is_crisp:
            values = _split_labels(member.values, mapping.group, mapping.owner, scores)
        else:
            values = _split(member.values, mapping.group, mapping.owner, scores)
        aligned.append(Member(member.name, values, tuple(range(k))))
    return aligned


@kernel
def _add_memberships(
    values: np.ndarray, groups: np.ndarray, counts: np.ndarray, table: np.ndarray
) -> None:
    for i in range(len(values)):
        for c in range(values.shape[1]):
            table[c, groups[i]] += counts[i] * values[i, c]


@kernel
def _add_rows(labels: np.ndarray, table: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(labels)):
        row = table[labels[i]]
        for g in range(len(row)):
            out[i, g] += row[g]


@kernel
def _merge(values: np.ndarray, group: np.ndarray, k: int, squarings: int) -> np.ndarray:
    merged, row = np.zeros((len(values), k)), np.empty(values.shape[1])
    for i in range(len(values)):
        largest = 1e-300
        for c in range(len(row)):
            largest = values[i, c] if values[i, c] > largest else largest
        for c in range(len(row)):
            row[c] = values[i, c] / largest  # so that the squares cannot all underflow
        for _ in range(squarings):
            for c in range(len(row)):
                row[c] *= row[c]
        total = 1e-300
        for c in range(len(row)):
            if group[c] >= 0:
                merged[i, np.uint32(group[c])] += row[c]
                total += row[c]
        for g in range(k):
            merged[i, g] /= total
    return merged


@kernel
def _split_labels(
    labels: np.ndarray, group: np.ndarray, owner: np.ndarray, scores: np.ndarray
) -> np.ndarray:
    """Each object's best-scoring group among its cluster's own and those that the cluster owns."""
    best, top = np.empty_like(labels), np.empty(len(labels), np.float32)
    for i in range(len(labels)):
        best[i] = group[labels[i]]
        top[i] = scores[best[i], i] if best[i] >= 0 else np.inf
    for g in range(len(owner)):
        cluster = owner[g]
        for i in range(len(labels)):
            label, score, so_far, choice = labels[i], scores[g, i], top[i], best[i]
            better = (label == cluster) & (score > so_far)
            best[i], top[i] = np.int32(g) if better else choice, score if better else so_far
    return best


@kernel
def _split(
    values: np.ndarray, group: np.ndarray, owner: np.ndarray, scores: np.ndarray
) -> np.ndarray:
    split = np.zeros((len(values), len(owner)))
    for c in range(values.shape[1]):
        if group[c] >= 0:
            best = _split_labels(np.full(len(values), c, np.int32), group, owner, scores)
            for i in range(len(values)):
                split[i, best[i]] += values[i, c]
    return split
