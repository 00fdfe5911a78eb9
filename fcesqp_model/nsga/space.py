"""The space that is searched: which features, on which scale, and where FCM starts in it."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..clusterers import FuzzyCMeans
from ..clusterers.cmeans import safe_fuzzifier
from ..clusterers.kernels import memberships, squared_distances
from ..ensemble.tendency import SAMPLE_SIZE, has_clusters
from ..errors import FcesqpWarning
from .relevance import relevant_features

_STARTS_TRIED = 10
_NEARLY_CRISP = 1.1
_ALL_NOISE = (
    "no feature depends on another or has several modes, so there may be no clusters; "
    "all features were searched"
)
_ONE_CLOUD = "the features show no clusters, so the solutions may only be cuts through one cloud"


@dataclass(frozen=True)
class Space:
    """Turns a table of features into the points that FCM sees.

    Attributes:
        searched: The positions of the features that a solution may select.
        origin, unit: Each of those is measured as (x − origin) / unit.
    """

    searched: np.ndarray
    origin: np.ndarray
    unit: np.ndarray

    @classmethod
    def by_maximum(cls, features: np.ndarray, one_unit: bool) -> Self:
        """The paper's: every feature, divided by its largest absolute value."""
        n_features = features.shape[1]
        return cls(
            np.arange(n_features), np.zeros(n_features), _unit(np.abs(features).max(0), one_unit)
        )

    @classmethod
    def of_relevant(
        cls, features: np.ndarray, sample: np.ndarray, one_unit: bool, rng: np.random.Generator
    ) -> Self:
        """The features that are not noise in ``sample``, which may have gaps, standardised."""
        relevant = relevant_features(sample, rng)
        searched = np.flatnonzero(relevant) if relevant.any() else np.arange(features.shape[1])
        features = features[:, searched]
        largest = np.abs(features).max(axis=0)  # divided out, so that no square underflows
        deviations = largest * (features / largest).std(axis=0)
        origin = features.mean(axis=0)
        shown = features[np.random.default_rng(0).permutation(len(features))[:SAMPLE_SIZE]]
        if not relevant.any():
            warnings.warn(_ALL_NOISE, FcesqpWarning, stacklevel=3)
        elif not has_clusters((shown - origin) / deviations):
            warnings.warn(_ONE_CLOUD, FcesqpWarning, stacklevel=3)
        return cls(searched, origin, _unit(deviations, one_unit))

    def points(self, features: np.ndarray) -> np.ndarray:
        """The searched features in their units, D × M."""
        return ((features[:, self.searched] - self.origin) / self.unit).T.copy()


def _unit(sizes: np.ndarray, one_unit: bool) -> np.ndarray:
    return sizes.max(keepdims=True) if one_unit else sizes


def first_memberships(
    points: np.ndarray, n_clusters: int, start: str, guided: bool, rng: np.random.Generator
) -> np.ndarray:
    """The K × M memberships that every evaluation starts from, out of ten runs of FCM.

    The paper's runs have m = 2, at which the centres merge on many features.
    """
    fuzzifier = min(_NEARLY_CRISP, safe_fuzzifier(len(points))) if guided else 2.0
    runs = (
        FuzzyCMeans(n_clusters, fuzzifier=fuzzifier, random_state=rng).fit(points.T)
        for _ in range(_STARTS_TRIED)
    )
    run = (max if start == "highest" else min)(runs, key=lambda run: run.objective_)
    if start == "hardened":
        return (np.arange(n_clusters)[:, None] == run.labels_).astype(np.float64)
    return run.membership_.T.copy()


def weighted_memberships(
    points: np.ndarray, weights: np.ndarray, centres: np.ndarray, fuzzifier: float
) -> np.ndarray:
    """The M × K memberships of any points, from centres on the weighted features."""
    weighted = points[weights > 0] * weights[weights > 0, None]
    return memberships(squared_distances(weighted, centres), fuzzifier).T.copy()
