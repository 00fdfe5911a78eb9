"""Random clouds that are as skewed and as correlated as a table, and have no clusters."""

from collections.abc import Iterator

import numpy as np
from scipy import stats
from scipy.optimize import isotonic_regression


def copula_clouds(
    features: np.ndarray, kept: np.ndarray, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Endless tables from a Gaussian copula with the covariance of the features' normal scores.

    The ``kept`` columns have their own values, and the others those of `single_peaked`.
    """
    scores = stats.norm.ppf(stats.rankdata(features, axis=0) / (len(features) + 1))
    _, lengths, directions = np.linalg.svd(scores - scores.mean(axis=0), full_matrices=False)
    ordered = np.sort(features, axis=0)
    for f in np.flatnonzero(~kept):
        ordered[:, f] = single_peaked(ordered[:, f])
    while True:
        cloud = whitened(rng.standard_normal((len(features), len(lengths)))) * lengths @ directions
        yield np.take_along_axis(ordered, cloud.argsort(axis=0).argsort(axis=0), axis=0)


def whitened(cloud: np.ndarray) -> np.ndarray:
    """The cloud with centred, orthonormal columns."""
    return np.linalg.qr(cloud - cloud.mean(axis=0))[0]


def single_peaked(ordered: np.ndarray) -> np.ndarray:
    """Sorted values, respaced so that they thin out on both sides of their densest fifth.

    This is Grenander's estimate of a density with one mode. It keeps skew, and fills valleys.
    """
    width = max(len(ordered) // 5, 1)
    peak = np.argmin(ordered[width:] - ordered[:-width]) + width // 2
    below, above = np.split(np.diff(ordered), [peak])
    steps = isotonic_regression(below, increasing=False).x, isotonic_regression(above).x
    return np.concatenate([ordered[:1], *steps]).cumsum()
