"""Reading one label for each object from a fuzzy member."""

import numpy as np
from scipy.linalg import eigh

from ..ensemble import Member

_DIRECTIONS = 32


def harden(member: Member, axes: np.ndarray | None) -> np.ndarray:
    """Each object's strongest cluster, after a projection on any `principal_axes`; -1 if none."""
    if axes is None or member.is_crisp:
        return member.labels
    scores = member.values @ axes[0] @ axes[1].T
    return np.where(member.labels >= 0, scores.argmax(axis=1), -1).astype(np.int32)


def principal_axes(member: Member, counts: np.ndarray) -> np.ndarray:
    """Two k × r matrices with u A₀ A₁ᵀ ≈ (u − mean) C², where C is the covariance of the rows.

    In a long mixed row, such as a document's topics, the largest entry is mostly noise. C² pools
    the columns that rise and fall together, so that the whole row decides the label.
    """
    weights = counts * (member.labels >= 0)
    weights = weights / weights.sum()
    mean = weights @ member.values
    covariance = (member.values.T * weights) @ member.values - np.outer(mean, mean)
    k = member.n_clusters
    variances, directions = eigh(covariance, subset_by_index=(max(k - _DIRECTIONS, 0), k - 1))
    axes = directions * variances / max(variances[-1], 1e-300)
    # Rows sum to 1, so taking mean·A off every row of A₀ centres them.
    return np.stack([axes - mean @ axes, axes])
