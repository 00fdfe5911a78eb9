"""What the contingency tables of hardened members say about clusters and about members."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import xlogy

from .._numerics.jit import kernel, thread_map
from .similarity import cluster_edges

PARTNERS = 24  # each member is compared with this many others, so time is linear in their number
_CHANCE_Z = 3.5
_CHANCE_ASSOCIATION = 0.25  # more than this is not called chance, however few the objects


@dataclass(frozen=True)
class Agreement:
    """Each of β crisp members against p partners, on the objects that both placed.

    Attributes:
        partners: β × p; the partners' positions.
        sizes: The number of clusters in each member. c is their sum.
        split: c × p; the entropy in bits with which each partner of its member splits a cluster.
            NaN where the partner placed none of its objects.
        overlap: β × p; the number of objects in the pair's table.
        fnmi: β × p; Eq. 8.
        chi_square, freedom: β × p; Pearson's statistic, and its degrees of freedom.
        rank: β × p; one less than the shorter side of the table.
    """

    partners: np.ndarray
    sizes: np.ndarray
    split: np.ndarray
    overlap: np.ndarray
    fnmi: np.ndarray
    chi_square: np.ndarray
    freedom: np.ndarray
    rank: np.ndarray

    @property
    def rdfci(self) -> np.ndarray:
        """Eq. 14, over each member's partners."""
        return _row_means(self.fnmi, self.overlap > 0)

    @property
    def association(self) -> np.ndarray:
        """Each member's mean Cramér's V² = χ²/(n·rank), less what chance gives.

        It is near 0 for random labels, and 1 for partitions that are equal or nested.
        """
        most = self.overlap * self.rank - self.freedom
        corrected = (self.chi_square - self.freedom) / np.maximum(most, 1)
        return np.maximum(_row_means(corrected, self.rank > 0), 0)

    @property
    def is_chance(self) -> bool:
        """Whether Σ χ² over all pairs is what independent labels would give.

        The sum is made normal by Wilson and Hilferty's cube root. Nothing is called chance if the
        objects are so few that identical members would not pass either.
        """
        tested = (self.overlap > 1) & (self.rank > 0)
        if not tested.any():
            return False
        n = self.overlap[tested]
        # Each pair is listed under both of its members.
        found, most = self.chi_square[tested].sum() / 2, n @ self.rank[tested] / 2
        expected = self.freedom[tested] @ (n / (n - 1)) / 2
        variance = 2 / (9 * expected)
        needed = expected * (1 - variance + _CHANCE_Z * np.sqrt(variance)) ** 3
        is_weak = found < expected + _CHANCE_ASSOCIATION * (most - expected)
        return bool(found < needed < most and is_weak)

    def mean_split(self, weights: np.ndarray) -> np.ndarray:
        """c × g; the mean entropy with which members split each cluster, for β × g ``weights``.

        A cluster's own member counts too, with entropy 0.
        """
        own = np.repeat(np.arange(len(self.sizes)), self.sizes)
        known = ~np.isnan(self.split)
        layout = self.partners[own].ravel(), np.arange(len(own) + 1) * self.partners.shape[1]
        bits, counted = (
            csr_array((values.ravel(), *layout), (len(own), len(weights))) @ weights
            for values in (np.where(known, self.split, 0), known)
        )
        return bits / (counted + weights[own])


def _row_means(values: np.ndarray, where: np.ndarray) -> np.ndarray:
    return values.sum(axis=1, where=where) / np.maximum(where.sum(axis=1), 1)


def measure_agreement(
    labels: np.ndarray, sizes: np.ndarray, counts: np.ndarray, n_partners: int = PARTNERS
) -> Agreement:
    """The `Agreement` of β × n ``labels``, where column i stands for ``counts[i]`` objects.

    With the members set in a ring, a member's partners are its nearest on either side.
    """
    edges, n_members = cluster_edges(sizes), len(labels)
    steps = np.arange(1, n_members)
    steps = steps[np.minimum(steps, n_members - steps) <= n_partners // 2]
    partners = (np.arange(n_members)[:, None] + steps) % n_members
    held, bits = np.zeros((2, edges[-1], len(steps)))
    ratio, n_shares = np.zeros(partners.shape), 8 if labels.size * len(steps) > 1e7 else 1
    largest = np.sort(sizes)[-2:].prod()

    def tabulate(first: int) -> None:
        table = np.zeros(largest)
        _tabulate(first, n_shares, labels, edges, counts, partners, table, held, bits, ratio)

    thread_map(tabulate, range(n_shares))
    with np.errstate(divide="ignore", invalid="ignore"):
        split = np.maximum(np.log2(held) - bits / held, 0)
    total, used, own, joint = (
        np.add.reduceat(values, edges[:-1], dtype=np.float64)
        for values in (held, held > 0, xlogy(held, held) / np.log(2), bits)
    )
    theirs = partners, np.arange(len(steps))[::-1]  # where the partner keeps the same pair
    rank = np.maximum(np.minimum(used, used[theirs]) - 1, 0)
    n = np.where(total > 0, total, 1)
    entropy, joint_entropy = np.log2(n) - own / n, np.log2(n) - joint / n
    shared = np.maximum(entropy + entropy[theirs] - joint_entropy, 0) * (rank > 0)
    fnmi = shared / np.maximum(np.maximum(entropy, entropy[theirs]), 1e-300)
    chi_square, freedom = total * (ratio + ratio[theirs] - 1), (used - 1) * (used[theirs] - 1)
    return Agreement(partners, np.asarray(sizes), split, total, fnmi, chi_square, freedom, rank)


def split_entropy(labels: np.ndarray, sizes: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The mean entropy in bits with which all the β × n ``labels`` split each of their clusters."""
    labels, n_members = np.ascontiguousarray(labels, np.int32), len(labels)
    agreement = measure_agreement(labels, sizes, np.asarray(counts, np.float64), n_members)
    return agreement.mean_split(np.ones((n_members, 1)))[:, 0]


@kernel
def _tabulate(
    first: int,
    step: int,
    labels: np.ndarray,
    edges: np.ndarray,
    counts: np.ndarray,
    partners: np.ndarray,
    table: np.ndarray,
    held: np.ndarray,
    bits: np.ndarray,
    ratio: np.ndarray,
) -> None:
    """Count each pair's ``table`` n once, and keep only sums over it.

    For each cluster and partner, ``held`` gets Σ n and ``bits`` gets Σ n log₂ n. The pair's
    ``ratio`` gets Σ n²/(row's sum · column's sum).
    """
    n_slots = partners.shape[1]
    for a in range(first, len(labels), step):
        for slot in range(n_slots):
            b, back = partners[a, slot], n_slots - 1 - slot
            if b < a:
                continue
            k_a, k_b = edges[a + 1] - edges[a], edges[b + 1] - edges[b]
            for i in range(len(counts)):
                if labels[a, i] >= 0 and labels[b, i] >= 0:
                    table[np.uint64(labels[a, i] * k_b + labels[b, i])] += counts[i]
            for p in range(k_a):
                for q in range(k_b):
                    held[edges[a] + p, slot] += table[p * k_b + q]
                    held[edges[b] + q, back] += table[p * k_b + q]
            for p in range(k_a):
                for q in range(k_b):
                    n, row, column = table[p * k_b + q], edges[a] + p, edges[b] + q
                    if n > 0:
                        ratio[a, slot] += n * n / (held[row, slot] * held[column, back])
                        term = n * np.log2(n)
                        bits[row, slot] += term
                        bits[column, back] += term
                        table[p * k_b + q] = 0
