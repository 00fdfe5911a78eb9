"""A lower bound on Eq. 18 for any symmetric R.

As the rows of P sum to 1, P Pᵀ − 1/K is positive semidefinite with rank at most K − 1. Every
bound here follows from that, and from 0 ≤ P Pᵀ ≤ 1. Constraints on P can only raise the minimum.
"""

import numpy as np

from ..._numerics.jit import serial_blas
from ...formulation.problem import pair_loss
from .duality import dual_bound, rank_distance
from .pairs import Pairs

_DUAL_CELLS, _MOST_DUAL_CELLS = 96, 400  # four for each cluster, within these
_SPECTRAL_CELLS = 1_500
_ROUNDING = 1e-14  # covers the sums over pairs, whose terms are of order 1


@serial_blas
def lower_bound(pairs: Pairs) -> float:
    """A loss per pair of objects that no memberships go below."""
    k = pairs.n_clusters
    if k == 1:  # P Pᵀ is all ones
        losses = (pair_loss(1 - block, pairs.loss) @ pairs.shares for _, block in pairs.blocks())
        return float(np.concatenate(list(losses)) @ pairs.shares)
    cells = pairs.coarsened(min(max(4 * k, _DUAL_CELLS), _MOST_DUAL_CELLS))
    matrix, shares = cells.rows(slice(None)), cells.shares
    # The mean of P Pᵀ is at least 1/K: the bound M²/K − ΣR.
    shortfall = max(1 / k - shares @ matrix @ shares, 0.0)
    bounds = [shortfall if pairs.loss == "absolute" else shortfall**2]
    bounds.append(dual_bound(matrix, shares, k, pairs.loss))
    if pairs.loss == "squared":
        cells = pairs.coarsened(_SPECTRAL_CELLS)
        bounds.append(rank_distance(cells.rows(slice(None)) - 1 / k, cells.shares, k - 1))
    return max(float(max(bounds)) - _ROUNDING, 0.0)
