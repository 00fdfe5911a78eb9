"""The Lagrangian bound, which joins the rank of P Pᵀ to the range of its entries.

Write C = R − 1/K and X = P Pᵀ − 1/K. For any symmetric U and any m > 0, add and subtract
Σ_kl w_k w_l m_k m_l (X − C − U)_kl². Eq. 18 then falls into two parts, whose minima are known:

    Σ_kl w_k w_l m_k m_l (X − C − U)_kl²                           over X ⪰ 0 of rank K − 1
    Σ_kl w_k w_l [loss(X − C)_kl − m_k m_l (X − C − U)_kl²]        over the range of each X_kl

The sum of the two is a lower bound, whatever U and m are. The search for good ones can therefore
stop anywhere: only `rank_distance` and `_entry_minimum` have to be right.
"""

import numpy as np

_STEP = 10.0  # of the alternating direction method
_WORK, _FEWEST_STEPS, _MOST_STEPS = 4_000, 20, 100  # steps × rows, and the limits on the steps
_CHECK_EVERY = 5
_FIRST_SCALE, _LARGEST_SCALE = 0.85, 1.41  # from m = √2 on, no U keeps an entry's minimum at C
_SCALE_STEP = 0.05


def dual_bound(matrix: np.ndarray, shares: np.ndarray, k: int, loss: str) -> float:
    """The best bound met in a search for U, by ADMM, and for m, by gradient steps."""
    n, target = len(matrix), matrix - 1 / k
    # An entry of P Pᵀ lies between 0 and 1, and on the diagonal it is at least 1/K.
    low, high = (np.eye(n) - 1) / k - target, 1 - 1 / k - target  # the range of X − C
    nearest = np.clip(0, low, high)
    is_absolute = loss == "absolute"
    if is_absolute:  # the way from C into that range is a fixed cost
        fixed = shares @ np.abs(nearest) @ shares
        target, low, high = target + nearest, low - nearest, high - nearest
    else:
        fixed = 0.0

    scale = np.full(n, _FIRST_SCALE if is_absolute else 1.0)
    shift, fitted, mean_square, best = np.zeros((n, n)), target, np.zeros(n), 0.0
    n_steps = int(np.clip(_WORK // n, _FEWEST_STEPS, _MOST_STEPS))
    for step in range(1, n_steps + 1):
        weights, curvature = shares * scale, np.outer(scale, scale)
        previous = fitted
        fitted, row_squares = _fit_rank(target + shift + _STEP * previous, weights, k - 1)
        error = fitted - target
        wanted = shift + _STEP * (previous - fitted - error)
        # While U is within `reach` of `middle`, an entry's minimum stays at X = C.
        middle = (low + high) / 4 if is_absolute else 0.0
        reach = 1 / (2 * curvature) - (high - low) / 4 if is_absolute else 0.0
        shift = np.clip(wanted, middle - reach, middle + reach)
        shift = np.clip(shift, wanted + _STEP * low, wanted + _STEP * high)
        if (n_steps - step) % _CHECK_EVERY == 0:
            entries = shares @ _entry_minimum(shift, curvature, low, high, loss) @ shares
            best = max(best, entries + rank_distance(target + shift, weights, k - 1))
        if is_absolute:
            # m_k rises if row k of X has a larger square in the first part than in the second.
            side = np.clip((shift - middle) / reach, -1, 1)
            squares = target**2 + error * (2 * (target + shift) - side / curvature)
            slope = scale * (row_squares - squares @ weights)
            mean_square += (slope**2 - mean_square) / min(step, 10)
            size = _SCALE_STEP * min(1, 2 * (1 - step / n_steps))
            scale = scale * np.exp(size * slope / np.sqrt(mean_square + 1e-30))
            scale = np.minimum(scale, _LARGEST_SCALE)
            shift += side * (1 / np.outer(scale, scale) - 1 / curvature) / 2  # follows `reach`
    return float(fixed + best)


def rank_distance(matrix: np.ndarray, weights: np.ndarray, rank: int) -> float:
    """The least Σ_kl w_k w_l (X − matrix)_kl² over X ⪰ 0 of that rank, less its rounding error.

    It is the sum of the squared eigenvalues, leaving out the ``rank`` largest positive ones.
    """
    root = np.sqrt(weights)
    values = np.linalg.eigvalsh(root[:, None] * matrix * root)[::-1]
    left = np.concatenate([np.minimum(values[:rank], 0), values[rank:]])
    rounding = 4 * len(values) * np.finfo(float).eps * np.linalg.norm(values)
    return float(max(np.linalg.norm(left) - rounding, 0) ** 2)


def _entry_minimum(
    shift: np.ndarray, curvature: np.ndarray, low: np.ndarray, high: np.ndarray, loss: str
) -> np.ndarray:
    """The least loss(e) − curvature · (e − shift)² over low ≤ e ≤ high, for each entry.

    With absolute loss it is concave on each side of e = 0. With squared loss, where the curvature
    is 1, it is linear.
    """
    errors = np.array([low, np.clip(0, low, high), high])
    losses = np.abs(errors) if loss == "absolute" else errors**2
    return (losses - curvature * (errors - shift) ** 2).min(axis=0)


def _fit_rank(matrix: np.ndarray, weights: np.ndarray, rank: int) -> tuple[np.ndarray, np.ndarray]:
    """The X of the proximal step on the first part, and each row's weighted sum of squares.

    Eigenvalues that compete for the last places share them, so X is a mixture of matrices of that
    rank, and the squares are the mixture's mean. A plain cut would make the search oscillate.
    """
    root = np.sqrt(weights)
    values, vectors = np.linalg.eigh(root[:, None] * matrix * root)
    positive = values > 1e-12
    values, vectors = values[positive], vectors[:, positive] / root[:, None]

    def places(level: np.ndarray) -> np.ndarray:
        return np.clip((level * values - 1) / _STEP, 0, 1)

    # The places taken rise with the level, piecewise linearly. Find where they total the rank.
    corners = np.sort(np.concatenate([[0], 1 / values, (1 + _STEP) / values]))
    taken = places(np.asarray(np.interp(rank, places(corners[:, None]).sum(axis=1), corners)))
    shrunk = values / (1 + _STEP * taken)
    return (vectors * (taken * shrunk)) @ vectors.T, vectors**2 @ (taken * shrunk**2)
