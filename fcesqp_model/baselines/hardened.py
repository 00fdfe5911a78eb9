"""What the methods that read only hard labels share."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from .._numerics.jit import kernel
from ..ensemble import Member
from ..ensemble.rows import distinct, row_keys
from ..errors import InputError
from ..preprocessing.contingency import split_entropy
from ..preprocessing.reliability import fnmi_of, rdfci_of
from ..preprocessing.similarity import cluster_edges, similarity_tables


@dataclass(frozen=True)
class Hardened:
    """Hardened members without their empty clusters, and with identical objects in one row.

    Attributes:
        labels: β × n; each row's cluster in each member, or -1.
        n_clusters: Each member's number of clusters. C is their sum.
        sizes: How many objects each row stands for.
        row_of_object: Each object's row.
    """

    labels: np.ndarray
    n_clusters: np.ndarray
    sizes: np.ndarray
    row_of_object: np.ndarray

    @classmethod
    def of(cls, members: Sequence[Member]) -> "Hardened":
        first, row = distinct(row_keys([member.labels for member in members]))
        labels = np.array([member.labels[first] for member in members], np.int32)
        for column in labels:
            column[column >= 0] = pd.factorize(column[column >= 0])[0]
        return cls(labels, labels.max(axis=1) + 1, np.bincount(row).astype(np.float64), row)

    def incidence(self) -> csr_array:
        """B: n × C, with a 1 where the row lies in the cluster."""
        edges = cluster_edges(self.n_clusters)
        member, row = np.nonzero(self.labels >= 0)
        cells = row, edges[member] + self.labels[member, row]
        return csr_array((np.ones(len(row)), cells), shape=(len(self.sizes), edges[-1]))

    def local_weights(self) -> np.ndarray:
        """Each cluster's weight in LWEA and LWGP: exp(−h/0.4), with h its `split_entropy`."""
        entropy = split_entropy(self.labels, self.n_clusters, self.sizes)
        return np.exp((entropy.min() - entropy) / 0.4)

    def crowd_weights(self, beta: float) -> np.ndarray:
        """Each member's weight in WEAC and GP-MGLA: its relative crowd agreement to the power β.

        Crowd agreement is the mean NMI with the other members, over the larger entropy. That is
        Eq. 14 on hardened members. Where there is none, all weigh 1.
        """
        if not (isinstance(beta, Real) and 0 <= float(beta) < np.inf):
            raise InputError(f"beta must be a number of at least 0, not {beta!r}")
        members = [Member("", labels, tuple(range(labels.max() + 1))) for labels in self.labels]
        agreement = rdfci_of(fnmi_of(similarity_tables(members, self.sizes)))
        best = agreement.max()
        return (agreement / best) ** beta if best > 1e-12 else np.ones(len(members))


@kernel
def count_together(labels: np.ndarray, weights: np.ndarray, start: int, stop: int) -> np.ndarray:
    """The block ``[start:stop, start:]`` of the total weight of the clusters that hold both rows.

    ``weights[b, k]`` is the weight of member b's cluster k.
    """
    block = np.zeros((stop - start, labels.shape[1] - start))
    for b in range(len(labels)):
        later = labels[b, start:]
        for i in range(stop - start):
            if later[i] >= 0:
                label, weight, total = later[i], weights[b, later[i]], block[i]
                for j in range(len(later)):
                    total[j] += weight if later[j] == label else 0.0
    return block


def count_placed(labels: np.ndarray, weights: np.ndarray, start: int, stop: int) -> np.ndarray:
    """The same block of the total weight of the members that placed both rows."""
    placed = labels[:, start:] >= 0
    return (placed[:, : stop - start].T * weights) @ placed
