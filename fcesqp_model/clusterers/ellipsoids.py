"""Fuzzy clusterers that give each cluster a covariance: Gustafson-Kessel and Gath-Geva.

The safeguards are a reconstruction. Constant features are left out, each covariance is shrunk a
little toward a sphere, and its eigenvalues are floored.
"""

import numpy as np
from scipy.special import softmax

from ..errors import InputError
from .cmeans import FuzzyCMeans
from .kernels import whitened_distances

_SHRINKAGE = 1e-6
_MAX_CONDITION = 1e10
_MAX_COVARIANCE_ENTRIES = 10**8


class _Ellipsoids(FuzzyCMeans):
    """Keeps F_k, the covariance of cluster k under u^m, and measures distances by it."""

    def _measure(self, points: np.ndarray) -> None:
        if self.n_clusters * len(points) ** 2 > _MAX_COVARIANCE_ENTRIES:
            raise InputError(
                f"{self.n_clusters} covariances of {len(points)} features are too large: "
                "reduce the features first, or use FuzzyCMeans"
            )
        varies = np.ptp(points, axis=1) > 0
        self._features = np.flatnonzero(varies) if varies.any() else np.arange(1)
        self._mean_variance = points[self._features].var(axis=1).mean() or 1.0

    def _move(self, points: np.ndarray, membership: np.ndarray) -> None:
        super()._move(points, membership)
        points, centres = points[self._features], self.cluster_centers_[:, self._features]
        scatter = np.empty((len(centres), len(points), len(points)))
        for k, weights in enumerate(self._weights(membership)):
            offsets = points - centres[k, :, None]
            scatter[k] = offsets * (weights / (weights.sum() or 1.0)) @ offsets.T
        variances, axes = np.linalg.eigh(scatter)
        variances = (1 - _SHRINKAGE) * variances + _SHRINKAGE * self._mean_variance
        variances = np.maximum(variances, variances[:, -1:] / _MAX_CONDITION)
        self._log_determinants = np.log(variances).sum(axis=1)[:, None]
        # A rotation makes each whitener triangular, which halves the work of applying it.
        self._whiteners = np.linalg.qr(axes.mT / np.sqrt(variances)[:, :, None]).R

    def _mahalanobis(self, points: np.ndarray) -> np.ndarray:
        """M_ik = (x_i − v_k)ᵀ F_k⁻¹ (x_i − v_k)."""
        centres = self.cluster_centers_.take(self._features, axis=1)
        return whitened_distances(points[self._features], centres, self._whiteners)

    @property
    def precisions_(self) -> np.ndarray:
        """F_k⁻¹ for each cluster, over the features that vary."""
        return self._whiteners.mT @ self._whiteners


class GustafsonKessel(_Ellipsoids):
    """Gustafson-Kessel: δ_ik = det(F_k)^(1/D) M_ik, for ellipsoids of equal volume.

    It has the arguments and attributes of `FuzzyCMeans`, and also ``precisions_`` and
    ``norm_matrices_``.
    """

    @property
    def norm_matrices_(self) -> np.ndarray:
        """det(F_k)^(1/D) F_k⁻¹ for each cluster, over the features that vary."""
        return self._volumes()[:, :, None] * self.precisions_

    def _volumes(self) -> np.ndarray:
        return np.exp(self._log_determinants / len(self._features))

    def _distances(self, points: np.ndarray) -> np.ndarray:
        return self._volumes() * self._mahalanobis(points)


class GathGeva(_Ellipsoids):
    """Gath-Geva: δ_ik = √det(F_k) exp(M_ik/2)/π_k, for ellipsoids of any volume and weight.

    The prior π_k, in ``priors_``, is the cluster's mean membership (a reconstruction). δ would
    overflow, so only its logarithm is formed, and ``objective_`` is Σ u^m log δ. It has the
    arguments and attributes of `FuzzyCMeans`, and also ``precisions_``.
    """

    def _move(self, points: np.ndarray, membership: np.ndarray) -> None:
        super()._move(points, membership)
        self.priors_ = np.maximum(membership.mean(axis=1), np.finfo(float).tiny)

    def _distances(self, points: np.ndarray) -> np.ndarray:
        log_priors = np.log(self.priors_)[:, None]
        return (self._log_determinants + self._mahalanobis(points)) / 2 - log_priors

    def _memberships(self, distances: np.ndarray) -> np.ndarray:
        return softmax(distances / (1 - self.fuzzifier), axis=0)
