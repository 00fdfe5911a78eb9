"""Giving every member the guide's K clusters, so that its co-association is on their scale.

A member with more clusters has them merged. One with K is only renumbered. One with fewer has
them split: each object takes the group that the ensemble favours among those in its cluster.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..blocks import Members
from ..ensemble import Member
from ..jit import kernel
from .guide import Guide
from .sample import Sample
from .screening import Panel
from .similarity import add_contingency

_NEARLY_UNIFORM = 1.5  # times 1/k, as a member's mean largest membership


@dataclass(frozen=True)
class Mapping:
    """How one member's k clusters relate to the K groups.

    Attributes:
        table: k × K; the objects that each cluster shares with each group.
        group: Each cluster's own group, and a last entry for label -1; -1 if it has none.
        allowed: For a member to be split, k × K: the groups open to each cluster's objects.
        affinity: `Guide.affinity` in the member's own numbering, and a last row for label -1.
        harden: Whether the memberships are so flat that their sums would only count columns.
        resolution: k/K for a member to be split, and otherwise 1.
    """

    table: np.ndarray
    group: np.ndarray
    allowed: np.ndarray | None
    affinity: np.ndarray
    harden: bool
    resolution: float


def map_members(panel: Panel, sample: Sample, guide: Guide, n_clusters: int) -> list[Mapping]:
    """A `Mapping` for each member of the panel."""
    groups = guide.groups.astype(np.int32)
    mappings = []
    for b, clusters, known in zip(panel.chosen, panel.clusters, guide.affinity, strict=True):
        member = sample.members[b]
        affinity = np.zeros((member.n_clusters + 1, n_clusters), np.float32)
        affinity[clusters] = known
        table = overlap_table(member, groups, sample.counts, n_clusters)
        # First appearance, then the clusters that are no object's strongest: an order for ties.
        used = np.flatnonzero(table.any(axis=1))
        used = np.concatenate([clusters, used[~np.isin(used, clusters)]])
        group, allowed, harden = np.full(len(affinity), -1, np.int32), None, False
        group[used] = table[used].argmax(axis=1)
        if len(used) == n_clusters:
            group[used] = linear_sum_assignment(table[used], maximize=True)[1]
        elif len(used) < n_clusters:
            allowed = np.zeros(table.shape, bool)
            allowed[used, group[used]] = True
            allowed[used[table[used].argmax(axis=0)], np.arange(n_clusters)] |= table.any(axis=0)
        elif not member.is_crisp:
            placed = np.flatnonzero(member.labels >= 0)
            largest = member.values[placed, member.labels[placed]].mean()
            harden = len(used) * largest < _NEARLY_UNIFORM
        mappings.append(
            Mapping(table, group, allowed, affinity, harden, min(len(used) / n_clusters, 1))
        )
    return mappings


def overlap_table(member: Member, groups: np.ndarray, counts: np.ndarray, k: int) -> np.ndarray:
    """The hardened contingency table, with a trace of the memberships to settle ties."""
    table = np.zeros((member.n_clusters, k))
    add_contingency(member.labels, groups, counts, table)
    if not member.is_crisp:
        _add_memberships(member.values, groups, 1e-9 * counts, table)
    return table


def align(members: Members, mappings: list[Mapping]) -> list[Member]:
    """The members with the groups as their clusters. Crisp members stay crisp."""
    n, k = len(members[0].values), mappings[0].table.shape[1]
    scores = np.zeros((n if any(m.allowed is not None for m in mappings) else 0, k), np.float32)
    aligned = []
    if len(scores):
        for member, mapping in zip(members, mappings, strict=True):
            _add_rows(member.labels, mapping.affinity, scores)
    for member, mapping in zip(members, mappings, strict=True):
        if mapping.allowed is None and (member.is_crisp or mapping.harden):
            values = mapping.group[member.labels]
        elif mapping.allowed is None:
            values = _merge(member.values, mapping.group, k)
        elif member.is_crisp:
            values = _split_labels(member.values, mapping.allowed, scores)
        else:
            values = _split(member.values, mapping.allowed, scores)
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
def _merge(values: np.ndarray, group: np.ndarray, k: int) -> np.ndarray:
    merged = np.zeros((len(values), k))
    for i in range(len(values)):
        for c in range(values.shape[1]):
            if group[c] >= 0:
                merged[i, np.uint32(group[c])] += values[i, c]
    return merged


@kernel
def _favourite(allowed: np.ndarray, c: int, scores: np.ndarray, i: int) -> int:
    best, top = -1, np.float32(-np.inf)
    for g in range(scores.shape[1]):
        if allowed[c, g] and scores[i, g] > top:
            best, top = g, scores[i, g]
    return best


@kernel
def _split_labels(labels: np.ndarray, allowed: np.ndarray, scores: np.ndarray) -> np.ndarray:
    split = np.empty_like(labels)
    for i in range(len(labels)):
        split[i] = _favourite(allowed, labels[i], scores, i) if labels[i] >= 0 else -1
    return split


@kernel
def _split(values: np.ndarray, allowed: np.ndarray, scores: np.ndarray) -> np.ndarray:
    split = np.zeros(scores.shape)
    for i in range(len(values)):
        for c in range(values.shape[1]):
            g = _favourite(allowed, c, scores, i)
            if g >= 0:
                split[i, g] += values[i, c]
    return split
