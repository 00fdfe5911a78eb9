"""Eqs. 16 and 17 in factored form."""

import numpy as np
from scipy.sparse import csr_array

from ..ensemble.blocks import Members
from .similarity import cluster_edges

_MAX_DENSE_COLUMNS = 256  # up to here, dense products are faster even for crisp members


def stack(members: Members, weights: np.ndarray) -> np.ndarray | csr_array:
    """B, with B Bᵀ = Σ_b weight_b · U_b U_bᵀ: the weighted members side by side."""
    edges, n = cluster_edges([member.n_clusters for member in members]), len(members[0].values)
    if edges[-1] > _MAX_DENSE_COLUMNS and all(member.is_crisp for member in members):
        return sparse_stack(
            np.array([member.values for member in members]), edges, np.sqrt(weights)
        )
    factor = np.zeros((n, edges[-1]))
    for member, root, first in zip(members, np.sqrt(weights), edges, strict=False):
        if member.is_crisp:
            placed = np.flatnonzero(member.values >= 0)
            factor[placed, first + member.values[placed]] = root
        else:
            np.multiply(member.values, root, out=factor[:, first : first + member.n_clusters])
    return factor


def sparse_stack(labels: np.ndarray, edges: np.ndarray, entries: np.ndarray) -> csr_array:
    """The n × c matrix with member b's entry wherever the β × n ``labels`` place an object."""
    placed = labels.T >= 0
    columns = (labels.T + edges[:-1].astype(np.int32))[placed]
    starts = cluster_edges(placed.sum(axis=1)).astype(np.int32)
    values = np.broadcast_to(entries, placed.shape)[placed]
    return csr_array((values, columns, starts), (len(placed), edges[-1]))


def dense(factor: np.ndarray | csr_array) -> np.ndarray:
    return factor if isinstance(factor, np.ndarray) else factor.toarray()


def coassociation(factor: np.ndarray | csr_array) -> np.ndarray:
    """B Bᵀ."""
    return factor @ dense(factor).T


def unit_rows(rows: np.ndarray) -> np.ndarray:
    """Rows scaled to length 1, so that their co-association is a cosine. Zero rows stay zero."""
    return rows / np.maximum(np.sqrt(np.einsum("ij,ij->i", rows, rows)), 1e-300)[:, None]
