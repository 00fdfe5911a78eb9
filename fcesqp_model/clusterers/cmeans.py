"""Fuzzy c-means, whose loop the other fuzzy clusterers share, and its kernel form."""

from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import kmeans_plusplus
from sklearn.utils.validation import check_is_fitted

from .._numerics.jit import thread_map
from .._support.arguments import Seed, as_generator, check_count, check_n_clusters
from ..errors import InputError
from .columns import check_magnitude, validated
from .kernels import has_moved, memberships, move_centres, power, squared_distances

_PREDICT_BLOCK = 4096


class FuzzyCMeans(ClusterMixin, BaseEstimator):
    """Fuzzy c-means: minimise Σ u_ik^m δ_ik, where δ_ik = ‖x_i − v_k‖².

    Centres and memberships are updated in turn. The safeguards of this class and its subclasses
    are our reconstruction: the FCESQP paper only names these algorithms.

    Args:
        n_clusters: K.
        fuzzifier: m, above 1. Memberships harden as it nears 1.
        init: An M × K membership matrix to start from. By default FCM starts from k-means++, and
            the other clusterers from FCM.
        max_iter: The most iterations. ``converged_`` says whether they were enough.
        tol: Stop when no membership changes by this much.
        random_state: The seed of the start.

    Attributes:
        membership_: M × K; rows sum to 1.
        labels_: Each object's strongest cluster.
        cluster_centers_: K × D.
        objective_: Σ u_ik^m δ_ik at the end.
        n_iter_, converged_: The iterations run, and whether ``tol`` was met.
    """

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        fuzzifier: float = 2.0,
        init: Any = None,
        max_iter: int = 300,
        tol: float = 1e-4,
        random_state: Seed = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.fuzzifier = fuzzifier
        self.init = init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the rows of ``X``. ``y`` is ignored."""
        points = np.ascontiguousarray(validated(self, X, reset=True).T)
        check_magnitude(points)
        check_n_clusters(self.n_clusters, points.shape[1])
        check_count(self.max_iter, "max_iter")
        check_above(self.fuzzifier, "fuzzifier", 1)
        check_above(self.tol, "tol", 0)
        self._measure(points)
        self.cluster_centers_, membership = self._start(points)
        self.n_iter_, self.converged_ = 0, False
        while self.n_iter_ < self.max_iter and not self.converged_:
            self._move(points, membership)
            distances = self._distances(points)
            previous, membership = membership, self._memberships(distances)
            self.converged_ = not has_moved(previous, membership, float(self.tol))
            self.n_iter_ += 1
        self.objective_ = float(np.vdot(self._weights(membership), distances))
        self.membership_ = np.ascontiguousarray(membership.T)
        self.labels_ = self.membership_.argmax(axis=1)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """The memberships of new objects in the fitted clusters."""
        check_is_fitted(self)
        X = validated(self, X, reset=False)
        membership = np.empty((len(X), len(self.cluster_centers_)))

        def predict_block(start: int) -> None:
            rows = slice(start, start + _PREDICT_BLOCK)
            membership[rows] = self.block_memberships(X[rows])

        thread_map(predict_block, range(0, len(X), _PREDICT_BLOCK))
        return membership

    def block_memberships(self, X: np.ndarray) -> np.ndarray:
        """`predict_proba` for a few rows of float64 that have been checked, on this thread."""
        return self._memberships(self._distances(X.T.copy())).T

    def predict(self, X: Any) -> np.ndarray:
        """The strongest cluster of each new object."""
        return self.predict_proba(X).argmax(axis=1)

    def _start(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The first centres, and the first K × M memberships."""
        if self.init is not None:
            membership = _checked_start(self.init, points.shape[1], self.n_clusters)
            centres = np.tile(points.mean(axis=1), (self.n_clusters, 1))
            move_centres(points, self._weights(membership), centres)
            return centres, membership
        if type(self) is not FuzzyCMeans:
            shared = {name: getattr(self, name) for name in FuzzyCMeans().get_params()}
            fcm = FuzzyCMeans(**shared).fit(points.T)
            return fcm.cluster_centers_, fcm.membership_.T.copy()
        centres = _spread_centres(points, self.n_clusters, as_generator(self.random_state))
        return centres, self._memberships(squared_distances(points, centres))

    def _weights(self, membership: np.ndarray) -> np.ndarray:
        return power(membership, float(self.fuzzifier))

    def _measure(self, points: np.ndarray) -> None:
        """Note what the distance needs to know about the data as a whole."""

    def _move(self, points: np.ndarray, membership: np.ndarray) -> None:
        move_centres(points, self._weights(membership), self.cluster_centers_)

    def _distances(self, points: np.ndarray) -> np.ndarray:
        return squared_distances(points, self.cluster_centers_)

    def _memberships(self, distances: np.ndarray) -> np.ndarray:
        return memberships(distances, float(self.fuzzifier))


class KernelFuzzyCMeans(FuzzyCMeans):
    """Kernel FCM: δ_ik = 1 − κ_ik, where κ_ik = exp(−‖x_i − v_k‖²/σ²).

    Centres are weighted by u^m κ, so far objects hardly pull on them. ``sigma`` defaults to the
    root mean squared distance to the data's mean (a reconstruction), and ``sigma_`` is the value
    used. The other arguments and attributes are those of `FuzzyCMeans`.
    """

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        sigma: float | None = None,
        fuzzifier: float = 2.0,
        init: Any = None,
        max_iter: int = 300,
        tol: float = 1e-4,
        random_state: Seed = 0,
    ) -> None:
        super().__init__(
            n_clusters,
            fuzzifier=fuzzifier,
            init=init,
            max_iter=max_iter,
            tol=tol,
            random_state=random_state,
        )
        self.sigma = sigma

    def _measure(self, points: np.ndarray) -> None:
        if self.sigma is None:
            self.sigma_ = float(np.sqrt(points.var(axis=1).sum())) or 1.0
        else:
            self.sigma_ = check_above(self.sigma, "sigma", 0)

    def _move(self, points: np.ndarray, membership: np.ndarray) -> None:
        weights = self._weights(membership) * np.exp(self._log_kernel(points))
        move_centres(points, weights, self.cluster_centers_)

    def _distances(self, points: np.ndarray) -> np.ndarray:
        return -np.expm1(self._log_kernel(points))

    def _log_kernel(self, points: np.ndarray) -> np.ndarray:
        return squared_distances(points, self.cluster_centers_) / -(self.sigma_**2)


def safe_fuzzifier(n_features: int) -> float:
    """1 + 2/D, at most 2. All of FCM's centres can merge once m reaches D/(D − 2)."""
    return min(2.0, 1 + 2 / n_features)


def check_above(value: Any, name: str, bound: float) -> float:
    """``value`` as a finite number above ``bound``."""
    if not isinstance(value, Real) or not bound < float(value) < np.inf:
        raise InputError(f"{name} must be a number above {bound}, not {value!r}")
    return float(value)


def _checked_start(init: Any, n_objects: int, n_clusters: int) -> np.ndarray:
    start = np.asarray(init)
    if not (
        start.shape == (n_objects, n_clusters)
        and start.dtype.kind in "biuf"
        and start.min() >= 0
        and np.allclose(start.sum(axis=1), 1)
    ):
        raise InputError(
            f"init must be a {n_objects} × {n_clusters} membership matrix whose rows sum to 1"
        )
    return np.ascontiguousarray(start.T, dtype=np.float64)


def _spread_centres(points: np.ndarray, n_clusters: int, rng: np.random.Generator) -> np.ndarray:
    """scikit-learn's k-means++ seeds, drawn on centred points, where its distances are exact."""
    seed = int(rng.integers(2**31))
    _, rows = kmeans_plusplus(points.T - points.mean(axis=1), n_clusters, random_state=seed)
    return points.T[rows].copy()
