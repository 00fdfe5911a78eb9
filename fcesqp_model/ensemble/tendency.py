"""Whether a table of features has any clusters, judged against clouds that have none.

Members that all cut one round cloud still agree with each other, so an ensemble alone cannot tell.
"""

from collections.abc import Callable

import numpy as np

from .._numerics.kmeans import kmeans

SAMPLE_SIZE = 1000
NO_CLUSTERS = (
    "The features show no clusters: none has several modes, and k-means divides them no better "
    "than one cloud of their shape, so only K = 1 is supported."
)

_COUNTS = (2, 3, 5, 8, 13)
_COMPONENTS = 50
_REFERENCES = 20
_DEVIATIONS = 4  # Student's t exceeds this once in 2,000 draws, and ten statistics are compared
_SCALE_VALUES = 5  # a feature with fewer is a category, and its values do lie apart
_BORDER = 0.4  # the middle share of the way between two centres


def has_clusters(features: np.ndarray) -> bool:
    """Whether a feature has several modes, or k-means finds more than in one cloud."""
    from .._numerics.valleys import has_modes, unrounded  # scipy.stats is slow to import

    rng = np.random.default_rng(0)
    if has_modes(features, rng).any():
        return True
    is_category = np.array([len(np.unique(x)) < _SCALE_VALUES for x in features.T])
    columns = [x if is_category[f] else unrounded(x, rng) for f, x in enumerate(features.T)]
    return _beats_clouds(np.transpose(columns), is_category, rng)


def _beats_clouds(features: np.ndarray, is_category: np.ndarray, rng: np.random.Generator) -> bool:
    """Whether k-means does better than on Gaussian and skewed clouds, and unlike on uniform ones.

    Each reference cloud has exactly the sample's size and covariance. Doing better means tighter
    clusters, or fewer objects on the borders between them. Too few rows to tell give True.
    """
    from scipy.stats import skew

    from .._numerics.copula import copula_clouds, whitened

    counts = [k for k in _COUNTS if 3 * k <= len(features)]
    if not counts:
        return True
    axes, lengths = _components(features)
    observed = _statistics(axes * lengths, counts, rng)

    def advantage(draw: Callable[[], np.ndarray]) -> np.ndarray:
        """The standard deviations by which each statistic lies below those of ``draw``'s clouds."""
        clouds = (draw() * lengths for _ in range(_REFERENCES))
        references = np.array([_statistics(cloud, counts, rng) for cloud in clouds])
        return (references.mean(axis=0) - observed) / (references.std(axis=0, ddof=1) + 1e-9)

    if advantage(lambda: whitened(rng.standard_normal(axes.shape))).max() <= _DEVIATIONS:
        return False
    # A uniform cloud also beats a Gaussian one. Data more peaked than it is not uniform either.
    if np.abs(advantage(lambda: whitened(rng.random(axes.shape)))).max() <= _DEVIATIONS:
        return False
    # So do skewed features, and categories. A few combinations of categories are clusters, though.
    kept = is_category & (len(np.unique(features[:, is_category], axis=0)) > max(_COUNTS))
    skewness = np.abs(skew(features[:, ~is_category])) / np.sqrt(6 / len(features))
    if not kept.any() and not (skewness > _DEVIATIONS).any():
        return True
    alike = copula_clouds(features, kept, rng)
    return bool(advantage(lambda: _components(next(alike))[0]).max() > _DEVIATIONS)


def _components(features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The leading principal components with unit length, and their lengths over the first's."""
    axes, lengths, _ = np.linalg.svd(features - features.mean(axis=0), full_matrices=False)
    n_axes = min(_COMPONENTS, len(features) - 1)
    return axes[:, :n_axes], lengths[:n_axes] / max(lengths[0], 1e-300)


def _statistics(points: np.ndarray, counts: list[int], rng: np.random.Generator) -> np.ndarray:
    """For each k, the log of k-means' sum of squares, and the root of the count on its borders."""
    found, rows = [], np.arange(len(points))
    for k in counts:
        inside = kmeans(points, np.ones(len(points)), k, rng, n_init=3) == np.arange(k)[:, None]
        centres = inside @ points / np.maximum(inside.sum(axis=1, keepdims=True), 1)
        distances = (centres**2).sum(axis=1) - 2 * points @ centres.T
        own, second = np.argsort(distances, axis=1)[:, :2].T
        # Over the squared distance between the centres, this runs from 0 midway to 1 at its own.
        lead = distances[rows, second] - distances[rows, own]
        on_border = lead < _BORDER * ((centres[own] - centres[second]) ** 2).sum(axis=1)
        squares = ((points - centres[own]) ** 2).sum()
        found += [np.log(squares + 1e-12), np.sqrt(on_border.sum())]
    return np.array(found)
