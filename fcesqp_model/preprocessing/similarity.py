"""Eq. 7: the similarity of clusters in different members.

    sim(a, b) = Σ_t min(a_t, b_t) · (1 − d_t)/(1 + d_t),  with d_t = |a_t − b_t|

Two members give a table, which for crisp ones is their contingency table. As sim is symmetric, each
member keeps only its tables with the members after it, side by side. Tables are sums over objects,
so those of separate blocks of objects add up.
"""

from collections.abc import Sequence

import numpy as np

from .._numerics.jit import kernel
from ..ensemble import Member

_BLOCK = 1024  # objects whose memberships stay in the processor's cache together


def cluster_edges(sizes: Sequence[int] | np.ndarray) -> np.ndarray:
    """Where each member's clusters start when all are numbered in one run, and where they end."""
    return np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64)


def similarity_tables(members: Sequence[Member], counts: np.ndarray) -> list[np.ndarray]:
    """Each member's tables with those after it. Row i stands for ``counts[i]`` objects."""
    n = len(members[0].values)
    edges = cluster_edges([member.n_clusters for member in members])
    crisp = np.array([member.is_crisp for member in members])
    fuzzy = [member.values.T for member in members if not member.is_crisp]
    first = cluster_edges(np.diff(edges) * ~crisp)
    step = _BLOCK if fuzzy else max(n, 1)

    by_member = [
        np.zeros((k, edges[-1] - end)) for k, end in zip(np.diff(edges), edges[1:], strict=True)
    ]
    for start in range(0, n, step):
        rows = slice(start, min(start + step, n))
        labels = np.empty((len(members), rows.stop - start), np.int32)
        for a in np.flatnonzero(crisp).tolist():
            labels[a] = members[a].values[rows]
        soft = np.empty((first[-1], rows.stop - start))
        if fuzzy:
            np.concatenate([values[:, rows] for values in fuzzy], out=soft)
        for a, tables in enumerate(by_member):
            _add_tables_of(a, edges, crisp, labels, first, soft, counts[rows], tables)
    return by_member


def add_tables(total: list[np.ndarray], more: list[np.ndarray]) -> list[np.ndarray]:
    """The tables of two blocks of objects, added up."""
    return [a + b for a, b in zip(total, more, strict=True)]


@kernel
def add_contingency(a: np.ndarray, b: np.ndarray, counts: np.ndarray, table: np.ndarray) -> None:
    """Eq. 7 for two crisp members: count the objects in each pair of clusters."""
    for t in range(len(a)):
        if a[t] >= 0 and b[t] >= 0:
            table[np.uint32(a[t]), np.uint32(b[t])] += counts[t]


@kernel
def _term(x: float, y: float) -> float:
    """One object's term of Eq. 7."""
    distance = abs(x - y)
    return (x if x < y else y) * (1.0 - distance) / (1.0 + distance)


@kernel
def _add_fuzzy(a: np.ndarray, b: np.ndarray, counts: np.ndarray, table: np.ndarray) -> None:
    for p in range(len(a)):
        for q in range(len(b)):
            total = 0.0
            for t in range(len(counts)):
                total += counts[t] * _term(a[p, t], b[q, t])
            table[p, q] += total


@kernel
def _add_mixed(labels: np.ndarray, b: np.ndarray, counts: np.ndarray, table: np.ndarray) -> None:
    for q in range(len(b)):
        for t in range(len(counts)):
            if labels[t] >= 0:
                table[labels[t], q] += counts[t] * _term(1.0, b[q, t])


@kernel
def _add_tables_of(
    a: int,
    edges: np.ndarray,
    crisp: np.ndarray,
    labels: np.ndarray,
    first: np.ndarray,
    soft: np.ndarray,
    counts: np.ndarray,
    tables: np.ndarray,
) -> None:
    soft_a = soft[first[a] : first[a + 1]]
    for b in range(a + 1, len(crisp)):
        table = tables[:, edges[b] - edges[a + 1] : edges[b + 1] - edges[a + 1]]
        soft_b = soft[first[b] : first[b + 1]]
        if crisp[a] and crisp[b]:
            add_contingency(labels[a], labels[b], counts, table)
        elif crisp[a]:
            _add_mixed(labels[a], soft_b, counts, table)
        elif crisp[b]:
            _add_mixed(labels[b], soft_a, counts, table.T)
        else:
            _add_fuzzy(soft_a, soft_b, counts, table)
