"""Scores of a clustering: against known classes, or against the features it was made from.

Labels may be of any type. Objects labelled -1 (not placed) are scored as one more cluster.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

from .errors import InputError

__all__ = ["adjusted_rand", "dunn", "dunn_centroid", "nmi", "xie_beni"]

_BLOCK_CELLS = 2**20  # distances held at once


def nmi(a: ArrayLike, b: ArrayLike) -> float:
    """Eq. 34: two labellings' mutual information over the geometric mean of their entropies."""
    first = _codes(a)
    second = _codes(b, len(first))
    return float(normalized_mutual_info_score(first, second, average_method="geometric"))


def adjusted_rand(a: ArrayLike, b: ArrayLike) -> float:
    """The Rand index of two labellings, shifted so that chance scores 0 and agreement 1."""
    first = _codes(a)
    return float(adjusted_rand_score(first, _codes(b, len(first))))


def dunn(X: ArrayLike, labels: ArrayLike) -> float:
    """Eq. 35: the least distance between objects of different clusters over the largest diameter.

    Higher is better, and one cluster gives NaN. Time is quadratic in the objects, memory linear.
    """
    points = _matrix(X, "X")
    codes = _codes(labels, len(points))
    if codes.max() == 0:
        return np.nan
    return _ratio(*_gap_and_diameter(points, codes))


def dunn_centroid(X: ArrayLike, labels: ArrayLike) -> float:
    """The least distance between centroids over the largest mean distance to a cluster's centroid.

    The paper's Table 11 appears to hold this variant, not Eq. 35. Higher is better, and one
    cluster gives NaN.
    """
    points = _matrix(X, "X")
    codes = _codes(labels, len(points))
    if codes.max() == 0:
        return np.nan
    centres = pd.DataFrame(points).groupby(codes).mean().to_numpy()
    radii = np.bincount(codes, np.linalg.norm(points - centres[codes], axis=1)) / np.bincount(codes)
    return _ratio(_separation(centres), radii.max())


def xie_beni(X: ArrayLike, membership: ArrayLike, fuzzifier: float = 2) -> float:
    """Σ u_ik^m ‖x_i − v_k‖² / (M · min ‖v_k − v_t‖²), with centres v weighted by u^m.

    Lower is better. Empty clusters are ignored, one cluster gives NaN, and coincident centres
    give infinity.
    """
    points, shares = _matrix(X, "X"), _matrix(membership, "membership")
    if len(shares) != len(points):
        raise InputError(f"membership has {len(shares)} rows for {len(points)} objects")
    if shares.min() < 0 or not fuzzifier >= 1:
        raise InputError("memberships must not be negative, and the fuzzifier must be at least 1")
    weights = shares**fuzzifier
    weights = weights[:, weights.any(axis=0)]
    if weights.shape[1] < 2:
        return np.nan
    centres = weights.T @ points / weights.sum(axis=0)[:, None]
    spread = np.sum(weights * cdist(points, centres, "sqeuclidean"))
    separation = _separation(centres)
    return float(spread / (len(points) * separation**2)) if separation else np.inf


def _gap_and_diameter(points: np.ndarray, codes: np.ndarray) -> tuple[float, float]:
    """The least distance between clusters and the largest within one."""
    gap, diameter = np.inf, 0.0
    step = max(1, _BLOCK_CELLS // len(points))
    for start in range(0, len(points), step):
        distances = cdist(points[start : start + step], points[start:])
        together = codes[start : start + step, None] == codes[start:]
        gap = distances.min(where=~together, initial=gap)
        diameter = distances.max(where=together, initial=diameter)
    return gap, diameter


def _separation(centres: np.ndarray) -> float:
    return _gap_and_diameter(centres, np.arange(len(centres)))[0]


def _ratio(gap: float, spread: float) -> float:
    """Clusters that touch score 0, and separate clusters of no extent score infinity."""
    if gap == 0:
        return 0.0
    return float(gap / spread) if spread else np.inf


def _codes(labels: ArrayLike, n_objects: int | None = None) -> np.ndarray:
    values = labels if isinstance(labels, np.ndarray) else np.asarray(labels, dtype=object)
    if values.ndim != 1 or not values.size:
        raise InputError(f"labels must be one value per object, not of shape {values.shape}")
    if n_objects not in (None, len(values)):
        raise InputError(f"there are {len(values)} labels for {n_objects} objects")
    codes = pd.factorize(values)[0]
    if codes.min() < 0:
        raise InputError(f"the label at position {codes.argmin()} is missing")
    return codes


def _matrix(values: ArrayLike, name: str) -> np.ndarray:
    try:
        matrix = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a table of numbers: {error}") from error
    if matrix.ndim != 2 or not matrix.size or not np.isfinite(matrix).all():
        raise InputError(f"{name} must be a 2-D table of finite numbers, with objects in rows")
    return matrix
