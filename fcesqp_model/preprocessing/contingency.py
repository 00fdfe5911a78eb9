"""What the contingency tables of hardened members say about clusters and about members."""

from dataclasses import dataclass

import numpy as np

from .._numerics.jit import kernel, thread_map
from .similarity import add_contingency, cluster_edges


@dataclass(frozen=True)
class Agreement:
    """Statistics of every pair of crisp members, on the objects that both placed.

    Attributes:
        split: c × β; the entropy in bits of how each member splits each cluster. NaN where the
            member placed none of the cluster's objects.
        chi_square: β × β; Pearson's statistic of each pair's table.
        freedom: β × β; its degrees of freedom.
        overlap: β × β; the number of objects in it.
    """

    split: np.ndarray
    chi_square: np.ndarray
    freedom: np.ndarray
    overlap: np.ndarray


def measure_agreement(labels: np.ndarray, sizes: np.ndarray, counts: np.ndarray) -> Agreement:
    """The `Agreement` of β × n ``labels``, where column i stands for ``counts[i]`` objects."""
    edges, n_members = cluster_edges(sizes), len(labels)
    split = np.zeros((edges[-1], n_members))
    pairs = np.zeros((3, n_members, n_members))
    n_shares = 8 if labels.size * n_members > 1e7 else 1
    thread_map(
        lambda a: _measure(a, n_shares, labels, edges, counts, split, pairs),
        range(n_shares),
    )
    return Agreement(split, *(pairs + pairs.transpose(0, 2, 1)))


def entropy_weights(split: np.ndarray, member_weights: np.ndarray, theta: float) -> np.ndarray:
    """Each cluster's weight, exp(−mean entropy / θ), scaled so that the largest is 1."""
    known = ~np.isnan(split)
    entropy = np.where(known, split, 0) @ member_weights / (known @ member_weights)
    return np.exp((entropy.min() - entropy) / theta)


def cluster_weights(
    labels: np.ndarray, sizes: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """Huang, Wang and Lai's (2018) weight of each cluster of the β × n ``labels``, at θ = 0.4."""
    counts = np.ones(labels.shape[1]) if weights is None else np.asarray(weights, np.float64)
    labels = np.ascontiguousarray(labels, np.int32)
    return entropy_weights(
        measure_agreement(labels, sizes, counts).split, np.ones(len(labels)), 0.4
    )


@kernel
def _measure(
    first: int,
    step: int,
    labels: np.ndarray,
    edges: np.ndarray,
    counts: np.ndarray,
    split: np.ndarray,
    pairs: np.ndarray,
) -> None:
    for a in range(first, len(labels), step):
        for b in range(a + 1, len(labels)):
            k_a, k_b = edges[a + 1] - edges[a], edges[b + 1] - edges[b]
            table = np.zeros((k_a, k_b))
            add_contingency(labels[a], labels[b], counts, table)
            rows, columns = np.zeros(k_a), np.zeros(k_b)
            for p in range(k_a):
                for q in range(k_b):
                    rows[p] += table[p, q]
                    columns[q] += table[p, q]
            ratio = 0.0
            for p in range(k_a):
                for q in range(k_b):
                    cell = table[p, q]
                    if cell > 0:
                        ratio += cell * cell / (rows[p] * columns[q])
                        bits = cell * np.log2(cell)
                        split[edges[a] + p, b] += bits
                        split[edges[b] + q, a] += bits
            total, used_a = _finish_entropy(split[edges[a] : edges[a + 1], b], rows)
            total, used_b = _finish_entropy(split[edges[b] : edges[b + 1], a], columns)
            pairs[0, a, b] = total * (ratio - 1.0)
            pairs[1, a, b] = max(used_a - 1, 0) * max(used_b - 1, 0)
            pairs[2, a, b] = total


@kernel
def _finish_entropy(bits: np.ndarray, sizes: np.ndarray) -> tuple[float, int]:
    """Turn Σ n log n into entropies in place; return the objects and non-empty clusters."""
    total, used = 0.0, 0
    for p in range(len(sizes)):
        if sizes[p] > 0:
            bits[p] = max(np.log2(sizes[p]) - bits[p] / sizes[p], 0.0)
            total += sizes[p]
            used += 1
        else:
            bits[p] = np.nan
    return total, used
