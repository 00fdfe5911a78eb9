"""Eqs. 8-14: how much each member shares with the others."""

from collections.abc import Callable

import numpy as np

from .._numerics.jit import kernel
from ..ensemble.blocks import Blocks, Members
from ..ensemble.rows import distinct, row_keys, take
from .similarity import add_tables, cluster_edges, similarity_tables


def summed_tables(blocks: Blocks, transform: Callable[[Members], Members]) -> list[np.ndarray]:
    """Eq. 7 for any ``transform`` of the members, summed block by block."""

    def visit(members: Members, start: int) -> list[np.ndarray]:
        members = transform(members)
        first, inverse = distinct(row_keys([member.values for member in members]))
        return similarity_tables(take(members, first), np.bincount(inverse).astype(np.float64))

    return blocks.fold(visit, add_tables, "reliability")


def fnmi_of(by_member: list[np.ndarray]) -> np.ndarray:
    """Eq. 8 for every pair of members; NaN for a pair that placed no object in common."""
    edges = cluster_edges([len(tables) for tables in by_member])
    table = np.eye(len(by_member))
    for a, tables in enumerate(by_member):
        table[a, a + 1 :] = table[a + 1 :, a] = _fnmi_row(tables, edges[a + 1 :] - edges[a + 1])
    return table


def rdfci_of(fnmi: np.ndarray) -> np.ndarray:
    """Eq. 14: each member's mean FNMI with the others that it can be compared with, or 0."""
    others = ~np.isnan(fnmi) & ~np.eye(len(fnmi), dtype=bool)
    return fnmi.sum(axis=1, where=others) / np.maximum(others.sum(axis=1), 1)


@kernel
def _plogp(p: float) -> float:
    return p * np.log(p) if p > 0 else 0.0


@kernel
def _fnmi_row(tables: np.ndarray, edges: np.ndarray) -> np.ndarray:
    row = np.full(len(edges) - 1, np.nan)
    for b in range(len(row)):
        sim = tables[:, edges[b] : edges[b + 1]]
        sums_a, sums_b, total = np.zeros(sim.shape[0]), np.zeros(sim.shape[1]), 0.0
        for p in range(len(sums_a)):
            for q in range(len(sums_b)):
                sums_a[p] += sim[p, q]  # Eq. 12
                sums_b[q] += sim[p, q]
                total += sim[p, q]  # Eq. 13
        if total == 0:
            continue
        entropy_a = entropy_b = joint_entropy = 0.0
        for p in range(len(sums_a)):
            entropy_a -= _plogp(sums_a[p] / total)  # Eq. 11
            for q in range(len(sums_b)):
                joint_entropy -= _plogp(sim[p, q] / total)  # Eq. 10
        for q in range(len(sums_b)):
            entropy_b -= _plogp(sums_b[q] / total)
        information = max(entropy_a + entropy_b - joint_entropy, 0.0)  # Eq. 9
        larger = max(entropy_a, entropy_b)
        row[b] = information / larger if larger > 1e-12 else 0.0  # Eq. 8
    return row
