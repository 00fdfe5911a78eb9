"""A primal-dual start near IPOPT's central path, from a point that is nearly a minimum.

Left alone, IPOPT starts every multiplier at 0 or 1. Its first Hessians are then wrong, and it
spends most of its iterations finding its way back to the point that it was given.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lsqr

from .._program.program import Program
from .._program.splits import Splits

AT_BOUND = 1e-6
_WIDTH = 3e-6  # about how far from 0 native leaves a residual that belongs on the kink
_ACTIVE = 1e-4  # an inequality this close to its limit, per unit of slope, may have a multiplier
_INSIDE = 0.99  # a split's multiplier moves at most this share of the way to its price


class Centred(NamedTuple):
    """A point, with the multipliers of the rows and of the lower and upper bounds."""

    x: np.ndarray
    rows: np.ndarray
    lower: np.ndarray
    upper: np.ndarray


def centre(program: Program, x: np.ndarray, multipliers: np.ndarray, barrier: float) -> Centred:
    """``x`` just inside its bounds: each distance, times its multiplier, is about ``barrier``."""
    splits = Splits(program)
    cost, price = program.reduced_costs(x, multipliers), splits.typical_price
    room = np.minimum((program.upper - program.lower) * price / 4, barrier)
    low = program.lower + room / np.maximum(cost, price)
    high = program.upper - room / np.maximum(-cost, price)
    x = _open_parts(splits, np.clip(x, low, high), barrier)
    least = 1e-12 * barrier  # rounding can leave a large residual's other part at 0
    lower = barrier / np.maximum(x - program.lower, least)
    upper = barrier / np.maximum(program.upper - x, least)
    return Centred(x, multipliers, lower, upper)


def fit_multipliers(splits: Splits, x: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The rows' multipliers y that come nearest to ∇f + Jᵀy = 0 in the variables off their bounds.

    They start at ``known``. Where that is NaN, a split's starts at the slope of its smoothed loss.
    Least squares then moves those near the kink, and those of the other rows that bind.
    """
    program, rows = splits.program, splits.rows
    pattern, m = program.first_pattern, program.n_constraints
    x = _open_parts(splits, x, 2 * _WIDTH * splits.typical_price)
    price, curvature = splits.price[splits.over], splits.curvature[splits.over]
    y = np.zeros(m)
    y[rows] = (price / (x[splits.over] + x[splits.under]) + 2 * curvature) * splits.residuals(x)
    y = np.where(np.isnan(known), y, known)
    y[rows] = np.where(splits.can_fold, np.clip(y[rows], -price, price), y[rows])

    slopes = program.first_derivatives(x)
    norms = np.sqrt(np.bincount(pattern.rows, slopes**2, m + 1))[:-1]
    level = program.values(x)[:-1]
    least = np.where(level <= program.row_lower + _ACTIVE * norms, -np.inf, 0)
    most = np.where(level >= program.row_upper - _ACTIVE * norms, np.inf, 0)
    least[rows] = y[rows] - _INSIDE * (price + y[rows]) * splits.can_fold
    most[rows] = y[rows] + _INSIDE * (price - y[rows]) * splits.can_fold

    # A membership of 1 counts a little, because nothing else settles the multiplier of its row.
    weight = (x > program.lower + AT_BOUND) * np.where(x < program.upper - AT_BOUND, 1, 0.05)
    weight[splits.over] = weight[splits.under] = 0
    starts = np.searchsorted(pattern.columns, np.arange(len(x) + 1))
    entries = (slopes * weight[pattern.columns], pattern.rows, starts)
    transposed = sparse.csr_array(entries, (len(x), m + 1))[np.flatnonzero(weight)]
    for _ in range(2):  # the second pass makes up for the clipping after the first
        freedom = 3 * (most > least) / np.maximum(norms, 1e-12)
        freedom[rows] = np.minimum(most - y, y - least)[rows] / np.maximum(price, 1e-300)
        left = transposed @ np.append(y, 1)
        step = lsqr(transposed * np.append(freedom, 0), -left, damp=0.05, iter_lim=20)[0]
        y = np.clip(y + freedom * step[:-1], least, most)
    return y


def _open_parts(splits: Splits, x: np.ndarray, barrier: float) -> np.ndarray:
    """``x`` with both parts of each residual positive, at the minimum of their barrier problem."""
    x = splits.tighten(x)
    residual, linear = splits.residuals(x), splits.can_fold
    # A split's parts are priced alike: in proportion under absolute loss, by their squares if not.
    price = np.where(linear, splits.price[splits.over], splits.curvature[splits.over])
    width = barrier / np.maximum(price, barrier)
    total = np.where(linear, width + np.hypot(width, residual), np.sqrt(residual**2 + 2 * width))
    x[splits.over], x[splits.under] = (total + residual) / 2, (total - residual) / 2
    return x
