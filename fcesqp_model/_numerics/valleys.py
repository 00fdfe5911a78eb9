"""Whether a feature has several modes, judged by the valleys of its histogram."""

import numpy as np
from scipy import stats

_LEVEL = 0.01  # the chance of any error among the features
_LENIENT = 0.02  # for each feature, if it were uniform
MAX_CODES = 10  # a feature with no more distinct values is a code, and its values are no modes
_CELLS, _WINDOWS = 60, (4, 6, 10, 15)
_REFERENCES = 4000
_CLEAR_VALLEY = 0.15  # times √M: about a quarter below peaks that each hold a third of the objects


def has_modes(features: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each column, whether its histogram has a valley that one mode would not give by chance.

    Chance valleys are deepest in a uniform feature, which is therefore the reference. A feature
    that is not uniform and has a clear valley is held to a more lenient level.
    """
    n_objects, n_features = features.shape
    counts = np.array([_histogram(column, rng) for column in features.T])
    depths = _valley_depths(counts)
    flat = _valley_depths(rng.multinomial(n_objects, np.full(_CELLS, 1 / _CELLS), _REFERENCES))
    # The level lies past the references' own quantiles, so a skewed law is fitted to them.
    doubt = stats.pearson3.sf(depths, stats.skew(flat), flat.mean(), flat.std())
    coarse = counts.reshape(n_features, -1, _CELLS // 12).sum(axis=2)
    uneven = stats.chisquare(coarse, axis=1).pvalue < _LEVEL / n_features
    clear = depths > _CLEAR_VALLEY * np.sqrt(n_objects)
    return (doubt < _LEVEL / n_features) | ((doubt < _LENIENT) & uneven & clear)


def unrounded(column: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each value moved at random, by up to half the way to the next lower or higher one.

    The gaps between counts, rounded values or their logarithms then no longer look like valleys.
    """
    values, at = np.unique(column, return_inverse=True)
    halves = np.pad(np.diff(values) / 2, 1, mode="edge")
    return column + rng.uniform(-halves[at], halves[at + 1])


def _histogram(column: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Counts in equal cells, without the most extreme hundredth of the values."""
    column = column[~np.isnan(column)]
    if len(np.unique(column)) <= MAX_CODES:
        return np.ones(_CELLS, int)
    column = unrounded(column - np.median(column), rng)
    return np.histogram(column, _CELLS, tuple(np.quantile(column, [0.005, 0.995])))[0]


def _valley_depths(counts: np.ndarray) -> np.ndarray:
    """For each histogram, the most that a window lies below one on each side, in deviations."""
    totals = np.pad(counts.cumsum(axis=1), ((0, 0), (1, 0)))
    depths = []
    for width in _WINDOWS:
        # A count's root has the deviation ½. Adding 2 stops a tail's few objects making a peak.
        roots = np.sqrt(totals[:, width:] - totals[:, :-width] + 2)
        left = np.maximum.accumulate(roots, axis=1)
        right = np.maximum.accumulate(roots[:, ::-1], axis=1)[:, ::-1]
        depths.append((np.minimum(left, right) - roots).max(axis=1))
    return 2 * np.max(depths, axis=0)
