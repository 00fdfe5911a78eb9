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
        factor: B, with R = B Bᵀ, when R came from an ensemble.
    """

    matrix: np.ndarray
    n_clusters: int
    weights: np.ndarray
    loss: str = "absolute"
    guess: np.ndarray | None = None
    factor: np.ndarray | None = None

    @property
    def n_rows(self) -> int:
        return len(self.matrix)

    @property
    def is_degenerate(self) -> bool:
        """Whether no entry of R exceeds 1/K.

        The entries of P Pᵀ sum to at least M²/K, so the loss is at least M²/K − ΣR, which the
        uniform P = 1/K then attains.
        """
        k = self.n_clusters
        return self.loss == "absolute" and k > 1 and bool(self.matrix.max() <= 1 / k)

    def degeneracy_note(self) -> str:
        """What to tell a user when uniform memberships are as good as any."""
        k, shares = self.n_clusters, self.weights / self.weights.sum()
        fit = f"uniform memberships of 1/{k} fit them as well as any others"
        if shares @ self.matrix @ shares >= 0.99 / k:
            return f"The labels mean nothing: the co-associations hardly vary, so {fit}."
        return (
            f"The labels mean nothing: the co-associations are too small for {k} clusters, "
            f'so {fit}. Give the ensemble with target="matched".'
        )

    def objective(self, membership: np.ndarray) -> float:
        """Eq. 18-1 at ``membership``, over all ordered pairs and the diagonal."""
        total = 0.0
        for first in range(0, self.n_rows, _BLOCK):
            rows = slice(first, first + _BLOCK)
            residual = membership[rows] @ membership.T
            residual -= self.matrix[rows]
            total += self.weights[rows] @ pair_loss(residual, self.loss) @ self.weights
        return float(total)

    def smoothed(self, membership: np.ndarray, width: float) -> tuple[float, np.ndarray]:
        """Eq. 18-1 and its n × K gradient, with |r| made a parabola where it is below ``width``.

        That is Huber's loss over ``width``, within width/2 of |r|. Squared loss is left as it is.
        """
        total, gradient = 0.0, np.empty_like(membership)
        weighted = self.weights[:, None] * membership
        for first in range(0, self.n_rows, _BLOCK):
            rows = slice(first, first + _BLOCK)
            residual = membership[rows] @ membership.T
            residual -= self.matrix[rows]
            if self.loss == "absolute":
                slope = np.clip(residual / width, -1, 1)
                losses = slope * (residual - slope * (width / 2))
            else:
                slope, losses = 2 * residual, residual**2
            total += self.weights[rows] @ losses @ self.weights
            gradient[rows] = 2 * self.weights[rows, None] * (slope @ weighted)
        return float(total), gradient


def pair_loss(residual: np.ndarray, loss: str) -> np.ndarray:
    """The loss of each residual, written over ``residual``."""
    return (np.abs if loss == "absolute" else np.square)(residual, out=residual)
