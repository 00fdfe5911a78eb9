"""What the contingency tables of hardened members say about clusters and about members."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from .._numerics.jit import kernel, thread_map
from .similarity import add_contingency, cluster_edges

PARTNERS = 24  # each member is compared with this many others, so time is linear in their number
_CHANCE_Z = 3.5
_FEWEST_OBJECTS = 30  # below this, χ² cannot tell random labels from useful ones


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

        The sum is made normal by Wilson and Hilferty's cube root.
        """
        tested = (self.overlap >= _FEWEST_OBJECTS) & (self.rank > 0)
        if not tested.any():
            return False
        n = self.overlap[tested]
        # Each pair is listed under both of its members.
        found, expected = (
            self.chi_square[tested].sum() / 2,
            self.freedom[tested] @ (n / (n - 1)) / 2,
        )
        variance = 2 / (9 * expected)
        return bool(np.cbrt(found / expected) < 1 - variance + _CHANCE_Z * np.sqrt(variance))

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
    split, pairs = np.zeros((edges[-1], len(steps))), np.zeros((5, *partners.shape))
    n_shares = 8 if labels.size * len(steps) > 1e7 else 1
    thread_map(
        lambda first: _measure(first, n_shares, labels, edges, counts, partners, split, pairs),
        range(n_shares),
    )
    return Agreement(partners, np.asarray(sizes), split, *pairs)


def split_entropy(labels: np.ndarray, sizes: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The mean entropy in bits with which all the β × n ``labels`` split each of their clusters."""
    labels, n_members = np.ascontiguousarray(labels, np.int32), len(labels)
    agreement = measure_agreement(labels, sizes, np.asarray(counts, np.float64), n_members)
    return agreement.mean_split(np.ones((n_members, 1)))[:, 0]


@kernel
def _measure(
    first: int,
    step: int,
    labels: np.ndarray,
    edges: np.ndarray,
    counts: np.ndarray,
    partners: np.ndarray,
    split: np.ndarray,
    pairs: np.ndarray,
) -> None:
    for a in range(first, len(labels), step):
        for slot in range(partners.shape[1]):
            b, back = partners[a, slot], partners.shape[1] - 1 - slot  # a is b's partner there
            if b < a:
                continue
            split_a, split_b = (
                split[edges[a] : edges[a + 1], slot],
                split[edges[b] : edges[b + 1], back],
            )
            table = np.zeros((len(split_a), len(split_b)))
            add_contingency(labels[a], labels[b], counts, table)
            rows, columns = np.zeros(len(split_a)), np.zeros(len(split_b))
            for p in range(len(rows)):
                for q in range(len(columns)):
                    rows[p] += table[p, q]
                    columns[q] += table[p, q]
            ratio = joint = 0.0
            for p in range(len(rows)):
                for q in range(len(columns)):
                    cell = table[p, q]
                    if cell > 0:
                        ratio += cell * cell / (rows[p] * columns[q])
                        bits = cell * np.log2(cell)
                        split_a[p] += bits
                        split_b[q] += bits
                        joint += bits
            total, used_a, entropy_a = _finish_entropy(split_a, rows)
            total, used_b, entropy_b = _finish_entropy(split_b, columns)
            rank = min(used_a, used_b) - 1.0
            pairs[0, a, slot] = pairs[0, b, back] = total
            if rank > 0:
                shared = max(entropy_a + entropy_b - np.log2(total) + joint / total, 0.0)
                pairs[1, a, slot] = pairs[1, b, back] = shared / max(entropy_a, entropy_b)
                pairs[2, a, slot] = pairs[2, b, back] = total * (ratio - 1.0)
                pairs[3, a, slot] = pairs[3, b, back] = (used_a - 1) * (used_b - 1)
                pairs[4, a, slot] = pairs[4, b, back] = rank


@kernel
def _finish_entropy(bits: np.ndarray, sizes: np.ndarray) -> tuple[float, int, float]:
    """Turn each cluster's Σ n log n into an entropy, in place.

    Returns the number of objects, the number of clusters in use, and the entropy of their sizes.
    """
    total, used, own = 0.0, 0, 0.0
    for p in range(len(sizes)):
        if sizes[p] > 0:
            log_size = np.log2(sizes[p])
            bits[p] = max(log_size - bits[p] / sizes[p], 0.0)
            total += sizes[p]
            own += sizes[p] * log_size
            used += 1
        else:
            bits[p] = np.nan
    return total, used, np.log2(total) - own / total
