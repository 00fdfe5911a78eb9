"""Accelerated projected gradient, in stages that smooth abs ever less."""

import itertools
from collections.abc import Iterator

import numpy as np

from fcesqp_model.simplex import advance, aligned_zeros, from_columns, to_columns

from .loss import Loss
from .restricted import RestrictedWalk

ROUND = 10  # iterations between looks at the progress
_PATIENCE = 7e5  # over M√K, the iterations after which a stage's tolerance has doubled
_LONGEST_STEP = 0.7  # as a share of the best step for one row with the others held
_SHORTEST_STEP = 1e-4  # when even this overshoots, only rounding is left


class FreeWalk:
    """The point and the point ahead of it, where only the simplex restricts them."""

    easing = 0

    def __init__(self, start: np.ndarray) -> None:
        self.n, self.k = start.shape
        self.point, self.ahead = to_columns(start), to_columns(start)
        self.scratch = aligned_zeros(3, self.point.shape[1])
        self.reach = np.ones((self.k, 1), np.float32)

    @property
    def membership(self) -> np.ndarray:
        return from_columns(self.point, self.n, self.k)

    def restart(self, width: float) -> None:
        self.ahead[:] = self.point

    def rest(self) -> tuple[float, float]:
        return 0.0, 0.0

    def measure(self, weights: np.ndarray, residual: float) -> None:
        """Give each cluster its own step length, so that small ones need not wait for the largest.

        A row's squared loss has the Hessian G = Pᵀ diag(w) P. Along the simplex that is at most
        λ diag(G), where λ is the largest eigenvalue there of G scaled to a unit diagonal.
        The mean ``residual`` bounds what the products' own curvature adds; little of it shows.
        """
        p = self.point[: self.k].astype(np.float64) + 1 / self.k
        gram = (p * weights) @ p.T
        own = np.diag(gram) + 1e-9
        inverse_root = own**-0.5
        along = np.diag(inverse_root) - np.outer(inverse_root, 1 / own) / np.sum(1 / own)
        largest = max(np.linalg.eigvalsh(along @ gram @ along.T)[-1], 1e-20)
        self.reach[:, 0] = 1 / (largest * own + residual / 16)

    def advance(self, out: np.ndarray, scale: float, momentum: float) -> None:
        steps = self.reach * (np.float32(scale) / (out[-1:] + np.float32(1e-12)))
        advance(self.point, self.ahead, out, steps, momentum, self.k, self.scratch)

    def objective(self, loss: float) -> float:
        return loss


Walk = FreeWalk | RestrictedWalk


def descend(loss: Loss, walk: Walk, tol: float, first: float) -> Iterator[tuple[float, float]]:
    """Walk to a minimum, yielding Eq. 18 as estimated before each step, and the width.

    The ``first`` width is a share of the mean residual of uniform memberships.
    """
    unit = loss(aligned_zeros(*walk.ahead.shape), 1.0)[1] + 1e-12
    if loss.problem.loss == "squared":
        for smooth, _ in _stage(loss, walk, 1e30, tol / 10, 1e-13 * unit**2, np.inf):
            yield 2 * smooth * loss.n_pairs, unit
        return
    width, previous = first * unit, np.inf
    patience = _PATIENCE / (loss.problem.n_rows * np.sqrt(loss.problem.n_clusters))
    while True:
        for _, absolute in _stage(loss, walk, width, tol, 1e-8 * unit * width, patience):
            yield absolute * loss.n_pairs, width
        settled = abs(previous - absolute) <= 10 * tol * absolute and width < 0.01 * absolute
        if settled or min(width, absolute) < 1e-6 * unit:
            return
        width, previous = width / 5, absolute


def _stage(
    loss: Loss, walk: Walk, width: float, tol: float, noise: float, patience: float
) -> Iterator[tuple[float, float]]:
    """Minimise at one width, until a round changes the value by under ``tol`` or by ``noise``.

    Beyond ``patience`` iterations it must gain ever more, as a narrower width is the better buy.
    """
    walk.restart(width)
    last, low, high = np.inf, -np.inf, np.inf
    run, scale = 0, _LONGEST_STEP
    for iteration in itertools.count():
        smooth, absolute, out = loss(walk.ahead, width)
        yield smooth, absolute
        rest, added = walk.rest()
        value, size = smooth + rest, smooth + abs(added)
        low, high = min(low, value), max(high, value)
        if walk.easing:  # limits that move raise the value, which then says nothing of the steps
            last, high, run = np.inf, np.inf, min(run, 3)
        if iteration % ROUND == 0:
            worthwhile = tol * (1 + (iteration / patience) ** 4) * size
            if high - low <= worthwhile + noise or scale < _SHORTEST_STEP:
                return
            low = high = value
            walk.measure(loss.weights, absolute)
        if value > last + 1e-6 * size:  # overshot: from momentum, or else from too long a step
            run, scale = 0, scale * (0.8 if run > 3 else 0.5)
        last, run, scale = value, run + 1, min(1.02 * scale, _LONGEST_STEP)
        walk.advance(out, scale, (run - 1) / (run + 2))
