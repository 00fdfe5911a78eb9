"""A primal-dual start on IPOPT's central path, from a point that is nearly a minimum.

Left alone, IPOPT starts every multiplier at 0 or 1. Its first Hessians are then wrong, and it
spends most of its iterations finding its way back to the point that it was given.
"""

from typing import NamedTuple

import numpy as np

from .program import Program
from .splits import Splits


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
    over, under = splits.over[splits.can_fold], splits.under[splits.can_fold]
    residual, width = x[over] - x[under], barrier / splits.price[over]
    total = width + np.hypot(width, residual)
    x[over], x[under] = (total + residual) / 2, (total - residual) / 2
    multipliers = np.append(np.zeros(program.n_constraints), 1.0)
    multipliers[splits.rows[splits.can_fold]] = splits.price[over] * residual / total

    # The other rows, which in Eq. 18 share no variable, cancel the gradient away from the bounds.
    slopes, size = program.first_derivatives(x), len(multipliers)
    gradient = np.bincount(pattern.columns, slopes * multipliers[pattern.rows], len(x))
    weighted = slopes * np.minimum(x - program.lower, 1)[pattern.columns] ** 2
    fitted = -np.bincount(pattern.rows, weighted * gradient[pattern.columns], size)
    fitted /= np.maximum(np.bincount(pattern.rows, weighted * slopes, size), 1e-300)
    fitted[splits.rows[splits.can_fold]] = fitted[-1] = 0
    rows = (multipliers + fitted)[:-1]
    return Centred(x, rows, barrier / (x - program.lower), barrier / (program.upper - x))
