"""A primal-dual start on IPOPT's central path, from a point that is nearly a minimum.

Left alone, IPOPT starts every multiplier at 0 or 1. Its first Hessians are then wrong, and it
spends most of its iterations finding its way back to the point that it was given.
"""

from typing import NamedTuple

import numpy as np

from .program import Program
from .splits import Splits

_TINY = 1e-20  # rounding can leave a large residual's other part at 0


class Centred(NamedTuple):
    """A point, with the multipliers of the rows and of the lower and upper bounds."""

    x: np.ndarray
    rows: np.ndarray
    lower: np.ndarray
    upper: np.ndarray


def centre(program: Program, x: np.ndarray, barrier: float) -> Centred:
    """Each variable's distance to a bound, times that bound's multiplier, becomes ``barrier``."""
    splits, pattern = Splits(program), program.first_pattern
    x = splits.tighten(np.clip(x, program.lower + barrier, program.upper - barrier))
    # A split's parts are priced alike: in proportion under absolute loss, by their squares if not.
    residual, price, curvature = splits.residuals(x), splits.price, splits.curvature
    price, curvature, linear = price[splits.over], curvature[splits.over], splits.can_fold
    width = barrier / np.where(linear, price, curvature)
    total = np.where(linear, width + np.hypot(width, residual), np.sqrt(residual**2 + 2 * width))
    x[splits.over], x[splits.under] = (total + residual) / 2, (total - residual) / 2
    multipliers = np.append(np.zeros(program.n_constraints), 1.0)
    multipliers[splits.rows] = (price / total + 2 * curvature) * residual

    # The other rows, which in Eq. 18 share no variable, cancel the gradient away from the bounds.
    slopes, size = program.first_derivatives(x), len(multipliers)
    gradient = np.bincount(pattern.columns, slopes * multipliers[pattern.rows], len(x))
    weighted = slopes * np.minimum(x - program.lower, 1)[pattern.columns] ** 2
    excess = np.bincount(pattern.rows, weighted * gradient[pattern.columns], size)
    fitted = -excess / np.maximum(np.bincount(pattern.rows, weighted * slopes, size), 1e-300)
    fitted[splits.rows] = fitted[-1] = 0
    rows = (multipliers + fitted)[:-1]
    return Centred(
        x, rows, barrier / np.maximum(x - program.lower, _TINY), barrier / (program.upper - x)
    )
