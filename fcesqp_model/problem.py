"""Eq. 18 as numbers: what every solver is asked to minimise."""

from dataclasses import dataclass

import numpy as np

LOSSES = ("absolute", "squared")
_BLOCK = 256


@dataclass(frozen=True, eq=False)
class Problem:
    """Minimise Σ_kl w_k w_l loss(R_kl − (P Pᵀ)_kl) over P ≥ 0 whose rows sum to 1.

    Attributes:
        matrix: R, symmetric, n × n, float64.
        n_clusters: K, the columns of P.
        weights: w, how many objects each row stands for; all ones in the paper.
        loss: ``"absolute"`` (Eq. 18) or ``"squared"``.
        guess: The members' aligned mean, n × K, when R came from an ensemble. It is the first
            start, and settles which of the P with the same P Pᵀ is meant.
    """

    matrix: np.ndarray
    n_clusters: int
    weights: np.ndarray
    loss: str = "absolute"
    guess: np.ndarray | None = None

    @property
    def n_rows(self) -> int:
        return len(self.matrix)

    def objective(self, membership: np.ndarray) -> float:
        """Eq. 18-1 at ``membership``, over all ordered pairs and the diagonal."""
        total = 0.0
        for first in range(0, self.n_rows, _BLOCK):
            rows = slice(first, first + _BLOCK)
            residual = membership[rows] @ membership.T
            residual -= self.matrix[rows]
            total += self.weights[rows] @ pair_loss(residual, self.loss) @ self.weights
        return float(total)


def pair_loss(residual: np.ndarray, loss: str) -> np.ndarray:
    """The loss of each residual, written over ``residual``."""
    return (np.abs if loss == "absolute" else np.square)(residual, out=residual)
