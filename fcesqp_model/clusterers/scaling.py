"""How far to stretch a standardised feature, so that groups along it stay apart.

The distance between groups adds to a feature's deviation, so dividing by that deviation shrinks
the very features that separate best.
"""

import numpy as np

from .._numerics.valleys import has_modes, unrounded

_QUANTILES, _MIN_GROUP = 60, 3  # a group holds at least 3 of 60 quantiles, so outliers are none
_MAX_GROUPS = 6
_MAX_RATIO = 3  # past this the groups are already far apart, and would only hide other features


def stretches(sample: np.ndarray) -> np.ndarray:
    """A factor for each column of an M × D table, larger for those with several modes.

    The factors' mean square is 1, so the total variance stays D.
    """
    rng = np.random.default_rng(0)
    factors, modal = np.ones(sample.shape[1]), has_modes(sample, rng)
    factors[modal] = [_stretch(unrounded(column, rng)) for column in sample.T[modal]]
    return factors / np.sqrt(np.mean(factors**2))


def _stretch(column: np.ndarray) -> float:
    """1 + (g − 1)(r − 1), for the number of groups g with the largest ratio r = s_1 / (g s_g).

    s_g is the deviation within g groups, so r is 1 for a uniform feature and more where groups lie
    apart. The factor grows with g because the g − 1 gaps share the feature's range. It never
    passes s_1 / s_g, at which the spread within groups is that of any other feature.
    """
    values = np.quantile(column, (np.arange(_QUANTILES) + 0.5) / _QUANTILES)
    squares = _least_squares((values - values[0]) / (np.ptp(values) or 1))
    within, groups = np.sqrt(np.maximum(squares, 1e-12)), np.arange(1, _MAX_GROUPS + 1)
    ratios = within[0] / (groups * within)
    return float(1 + (groups[ratios.argmax()] - 1) * (min(ratios.max(), _MAX_RATIO) - 1))


def _least_squares(values: np.ndarray) -> np.ndarray:
    """The least sum of squares within 1, 2, ... groups of sorted values, by dynamic programming."""
    totals = np.pad(np.cumsum([values**0, values, values**2], axis=1), ((0, 0), (1, 0)))
    sizes, sums, squares = totals[:, None, :] - totals[:, :, None]  # of values[i:j], at [i, j]
    cost = np.where(sizes >= _MIN_GROUP, squares - sums**2 / np.maximum(sizes, 1), np.inf)
    best = [cost[0]]  # best[g - 1][j] is the least for values[:j] in g groups
    while len(best) < _MAX_GROUPS:
        best.append((best[-1][:, None] + cost).min(axis=0))
    return np.array(best)[:, -1]
