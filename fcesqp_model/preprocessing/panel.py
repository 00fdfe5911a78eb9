"""The hardened members on the sample's distinct objects, in a canonical order."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from ..ensemble import Member
from ..ensemble.rows import distinct, row_keys
from .coassociation import sparse_stack
from .contingency import Agreement, measure_agreement
from .hardening import harden, principal_axes
from .sample import Sample
from .similarity import cluster_edges

_WEAK_ASSOCIATION = 0.25  # below this, fuzzy members may be losing too much by hardening


@dataclass(frozen=True)
class Panel:
    """β hardened members on n distinct rows, with c clusters in all.

    Rows, members and clusters are ordered by what they hold. So whatever breaks a tie or draws at
    random by position gives one answer, however the input was ordered and named.

    Attributes:
        chosen: Each member's position in the ensemble.
        axes: For each member, the argument with which `harden` reads it.
        sharpness: Each member's mean of (k Σ_j u_j² − 1)/(k − 1): 1 if crisp, and 0 if uniform.
        labels: β × n; -1 where the member did not place the row.
        numbers: For each member, the label of each of its own clusters, or -1 if it has none.
            A last entry takes its label -1.
        counts: How many objects each row stands for.
        row_of: The row of each sampled object.
    """

    chosen: list[int]
    axes: list[np.ndarray | None]
    sharpness: np.ndarray
    labels: np.ndarray
    numbers: list[np.ndarray]
    counts: np.ndarray
    row_of: np.ndarray
    agreement: Agreement

    @classmethod
    def of(cls, sample: Sample, chosen: list[int], weights: np.ndarray | None) -> Self:
        """Fuzzy members are read whole if that doubles the agreement between members."""
        plain = cls._read(sample, dict.fromkeys(chosen), weights)
        association = plain.agreement.association.mean()
        if association >= _WEAK_ASSOCIATION or all(sample.members[b].is_crisp for b in chosen):
            return plain
        axes = {
            b: None
            if sample.members[b].is_crisp
            else principal_axes(sample.members[b], sample.counts)
            for b in chosen
        }
        whole = cls._read(sample, axes, weights)
        is_better = whole.agreement.association.mean() > 2 * association
        return whole if is_better and not whole.agreement.is_chance else plain

    @classmethod
    def _read(
        cls, sample: Sample, axes: dict[int, np.ndarray | None], weights: np.ndarray | None
    ) -> Self:
        chosen, members = list(axes), [sample.members[b] for b in axes]
        hardened = [harden(sample.members[b], axes[b]) for b in chosen]
        first, row_of = distinct(row_keys(hardened))
        labels, counts = np.array([h[first] for h in hardened]), np.bincount(row_of, sample.counts)
        rows = _row_order(labels, [member.n_clusters for member in members], counts)
        labels, counts, row_of = labels[:, rows], counts[rows], np.argsort(rows)[row_of]

        numbers = [_by_first_row(own, m.n_clusters) for own, m in zip(labels, members, strict=True)]
        labels = np.array([number[own] for number, own in zip(numbers, labels, strict=True)])
        sharpness = np.array([_sharpness(member, sample.counts) for member in members])
        given = np.ones(len(chosen)) if weights is None else weights[chosen]
        keys = list(zip((own.tobytes() for own in labels), given, sharpness, strict=True))
        # Sorting puts like members side by side, and a member's partners must be a fair draw.
        order = np.random.default_rng(0).permutation(sorted(range(len(keys)), key=keys.__getitem__))
        chosen, numbers = [chosen[b] for b in order], [numbers[b] for b in order]
        labels = labels[order]
        # Scaled so that χ² sees as many objects as the sample is worth.
        worth = counts * (sample.effective_size / sample.n_placed)
        agreement = measure_agreement(labels, labels.max(axis=1) + 1, worth)
        return cls(
            chosen,
            [axes[b] for b in chosen],
            sharpness[order],
            labels,
            numbers,
            counts,
            row_of,
            agreement,
        )

    @property
    def sizes(self) -> np.ndarray:
        """The number of clusters in each member."""
        return self.agreement.sizes

    @property
    def edges(self) -> np.ndarray:
        return cluster_edges(self.sizes)

    @cached_property
    def incidence(self) -> csr_array:
        """H: the n × c matrix with a 1 where a row is in a cluster."""
        return sparse_stack(self.labels, self.edges, np.ones(len(self.labels)))


def cluster_components(incidence: csr_array) -> np.ndarray:
    """Each cluster's connected component. No member ever joins objects of two components."""
    n, c = incidence.shape
    starts = np.pad(incidence.indptr, (c, 0))  # a graph of the c clusters and then the n rows
    links = csr_array((incidence.data, incidence.indices, starts), (n + c, n + c))
    return np.unique(connected_components(links, directed=False)[1][:c], return_inverse=True)[1]


def _sharpness(member: Member, counts: np.ndarray) -> float:
    if member.is_crisp:
        return 1.0
    k, weights = member.n_clusters, counts * (member.labels >= 0)
    squares = np.einsum("ij,ij->i", member.values, member.values) @ weights / weights.sum()
    return max(float(np.float32((k * squares - 1) / max(k - 1, 1))), 1e-15)


def _row_order(labels: np.ndarray, sizes: list[int], counts: np.ndarray) -> np.ndarray:
    """The rows sorted by colour refinement: a row's hash takes in those of its cluster-mates.

    Sums do not depend on order or names. Rows that still tie are alike by symmetry.
    """
    incidence = sparse_stack(labels, cluster_edges(sizes), np.ones(len(labels), np.uint64))
    keys = row_keys([(counts / counts.sum()).astype(np.float32).view(np.int32)])
    for _ in range(3):
        keys = row_keys([keys, incidence @ row_keys([incidence.T @ keys])])
    return np.argsort(keys, kind="stable")


def _by_first_row(labels: np.ndarray, n_clusters: int) -> np.ndarray:
    """Numbers for the clusters in use, in the order in which they first appear."""
    first = np.full(n_clusters + 1, len(labels))
    first[labels[::-1]] = np.arange(len(labels))[::-1]
    used = np.argsort(first[:-1])[: np.count_nonzero(first[:-1] < len(labels))]
    numbers = np.full(n_clusters + 1, -1, np.int32)
    numbers[used] = np.arange(len(used))
    return numbers
