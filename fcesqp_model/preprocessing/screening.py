"""Which members take part, and their hardened labels in a form that ignores order and names."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import chdtrc

from .._support.limits import MAX_ENSEMBLE_CLUSTERS, MAX_MEMBER_CLUSTERS, MAX_MEMBERS, check_limit
from ..ensemble import Member
from ..ensemble.blocks import Members
from ..ensemble.rows import distinct, row_keys
from .coassociation import sparse_stack
from .contingency import Agreement, measure_agreement
from .sample import Sample
from .similarity import cluster_edges

MIN_OBJECTS_TO_TEST = 30  # below this, the χ² test cannot tell a random member from a useful one
_SIGNIFICANCE = 0.001


@dataclass(frozen=True)
class Panel:
    """Hardened members on the sample's distinct rows, in a canonical order.

    Attributes:
        chosen: Each member's position in the ensemble.
        weights: The user's weight for each, or 1.
        labels: β × n; clusters are numbered by first appearance.
        clusters: For each member, which of its own clusters each number stands for.
        counts: How many objects each row stands for.
        row_of: The row of each sampled object.
    """

    chosen: list[int]
    weights: np.ndarray
    labels: np.ndarray
    clusters: list[np.ndarray]
    counts: np.ndarray
    row_of: np.ndarray
    agreement: Agreement

    @classmethod
    def of(cls, sample: Sample, chosen: list[int], weights: np.ndarray | None) -> Panel:
        first, row_of = distinct(row_keys([sample.members[b].labels for b in chosen]))
        numbered = {b: _by_first_appearance(sample.members[b].labels[first]) for b in chosen}
        chosen = sorted(chosen, key=lambda b: numbered[b][0].tobytes())
        labels = np.array([numbered[b][0] for b in chosen])
        clusters = [numbered[b][1] for b in chosen]
        counts = np.bincount(row_of, sample.counts)
        agreement = measure_agreement(labels, np.array([len(c) for c in clusters]), counts)
        weights = np.ones(len(chosen)) if weights is None else weights[chosen]
        return cls(chosen, weights, labels, clusters, counts, row_of, agreement)

    @property
    def sizes(self) -> list[int]:
        """The number of clusters in each member."""
        return [len(clusters) for clusters in self.clusters]

    def incidence(self) -> csr_array:
        """H: the n × c matrix with a 1 where an object is in a cluster."""
        return sparse_stack(self.labels, cluster_edges(self.sizes), np.ones(len(self.labels)))


def _by_first_appearance(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    clusters = labels[distinct(labels)[0]]
    clusters = clusters[clusters >= 0]
    number = np.full(labels.max() + 2, -1, np.int32)
    number[clusters] = np.arange(len(clusters))
    return number[labels], clusters


def informative_members(
    sample: Sample, weights: np.ndarray | None, n_clusters: int
) -> tuple[list[int], dict[int, str]]:
    """The members that say something about the objects, and what is wrong with each other one."""
    wanted = [b for b in range(len(sample.members)) if weights is None or weights[b] > 0]
    faults = {b: _fault(sample.members[b], sample.sizes[b], n_clusters) for b in wanted}
    chosen = [b for b in wanted if not faults[b]] or [b for b in wanted if sample.sizes[b].any()]
    check_ensemble_size([sample.members[b] for b in chosen])
    return chosen, {b: fault for b, fault in faults.items() if fault and b not in chosen}


def check_ensemble_size(members: Members) -> None:
    check_limit(len(members), MAX_MEMBERS, "members", "use fewer")
    for member in members:
        what = f"clusters in member {member.name!r}"
        check_limit(member.n_clusters, MAX_MEMBER_CLUSTERS, what, "merge some, or leave it out")
    total = sum(member.n_clusters for member in members)
    check_limit(total, MAX_ENSEMBLE_CLUSTERS, "clusters in all members", "use fewer members")


def _fault(member: Member, sizes: np.ndarray, n_clusters: int) -> str:
    used = np.count_nonzero(sizes)
    if used == 0:
        return "places no object"
    if used == 1:
        values = member.values[member.labels >= 0]
        return "has one cluster" if (values == values[:1]).all() else ""
    if member.is_crisp and used == sizes.sum() > max(n_clusters, 2):
        return "gives each object its own cluster"
    return ""


def unrelated_members(panel: Panel, sample: Sample) -> list[int]:
    """The members whose labels have no χ² dependence on those of any other member."""
    if sample.n_placed < MIN_OBJECTS_TO_TEST:
        return []
    chi_square, freedom = panel.agreement.chi_square, panel.agreement.freedom
    chi_square = np.maximum(chi_square, 0) * sample.effective_size / sample.n_placed
    p_values = np.where(freedom > 0, chdtrc(np.maximum(freedom, 1), chi_square), 1)
    related = p_values.min(axis=1) * (len(freedom) - 1) < _SIGNIFICANCE  # Bonferroni
    # With too few objects in common, a member cannot be shown to be related or unrelated.
    testable = (panel.agreement.overlap >= MIN_OBJECTS_TO_TEST) & (freedom > 0)
    return [panel.chosen[b] for b in np.flatnonzero(~related & testable.any(axis=1))]
