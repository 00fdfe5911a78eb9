"""Our own solver: accelerated projected gradient on Eq. 18, with abs smoothed ever less.

Each stage replaces abs by a Huber function, and the next narrows it. A row's step comes from the
quadratic that lies above its loss (the weights of reweighted least squares), so rows on the kink
move carefully while the others move fast.
"""

import itertools
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from numbers import Real

import numpy as np

from fcesqp_model._numerics.jit import thread_count
from fcesqp_model._support.arguments import check_count
from fcesqp_model.errors import SolverError
from fcesqp_model.formulation.problem import Problem
from fcesqp_model.simplex import LANES, advance, aligned_zeros, from_columns, spread, to_columns
from fcesqp_model.solving.contract import Outcome, Solver, Task

from ._native.kernels import sweep

_OPTIONS = {"max_iter": 20_000, "tol": 3e-6}
_ROUND = 10  # iterations between looks at the progress
_LONGEST_STEP = 0.7  # as a share of the best step for one row with the others held
_SHORTEST_STEP = 1e-4  # when even this overshoots, only rounding is left
_ROWS_PER_SHARE = 512


class Native(Solver):
    """Options: ``max_iter``, and ``tol``, the relative gain in a round at which a stage ends."""

    name = "native"

    def solve(self, task: Task) -> Outcome:
        if unknown := task.options.keys() - _OPTIONS:
            raise SolverError(f"native has no option {min(unknown)!r}: it takes max_iter and tol")
        options = {**_OPTIONS, **task.options}
        max_iter, tol = check_count(options["max_iter"], "max_iter", 0), options["tol"]
        if not (isinstance(tol, Real) and float(tol) >= 0):
            raise SolverError(f"native's tol must be a number of at least 0, not {tol!r}")

        point, done = to_columns(task.start), 0
        with ThreadPoolExecutor(thread_count()) as pool:
            loss = _Loss(task.problem, point, pool)
            for objective in _descend(loss, point, float(tol)):
                if done % _ROUND == 0:
                    task.report(objective)
                    if task.log:
                        print(f"iteration {done:6d}  objective {objective:.8g}")
                if done == max_iter or task.out_of_time():
                    membership = from_columns(point, *task.start.shape)
                    if done == max_iter:
                        return Outcome(membership, "iteration_limit", "max_iter was reached", done)
                    return Outcome(membership, "time_limit", "the time ran out", done)
                done += 1
        return Outcome(from_columns(point, *task.start.shape), "locally_optimal", "converged", done)


class _Loss:
    """The smoothed objective per pair of objects, on all threads."""

    def __init__(self, problem: Problem, point: np.ndarray, pool: Executor) -> None:
        n, size = problem.n_rows, point.shape[1]
        self.problem, self.pool, self.n_pairs = problem, pool, problem.weights.sum() ** 2
        self.matrix, self.weights = aligned_zeros(size, size), aligned_zeros(1, size)[0]
        centre = 1 / problem.n_clusters
        np.subtract(problem.matrix, centre, out=self.matrix[:n, :n], casting="same_kind")
        self.weights[:n] = problem.weights / problem.weights.sum()
        # Shares of equal area. Their number depends on the size alone, so rounding does too.
        n_shares = min(2 ** int(np.log2(max(n / _ROWS_PER_SHARE, 1))), 16)
        cuts = np.sqrt(np.linspace(0, 1, n_shares + 1))[:-1] * n // LANES * LANES
        self.shares = [
            (first, last, aligned_zeros(len(point) + 1, size))
            for first, last in itertools.pairwise([*cuts.astype(int).tolist(), n + n % 2])
        ]

    def __call__(self, point: np.ndarray, width: float) -> tuple[float, float, np.ndarray]:
        """The Huber loss, the absolute loss, and the gradient above a last row of curvatures."""

        def visit(share: tuple[int, int, np.ndarray]) -> tuple[float, float]:
            return sweep(self.matrix, self.weights, point, width, *share)

        out = self.shares[0][2]
        if len(self.shares) == 1:
            return (*visit(self.shares[0]), out)
        smooth, absolute = np.sum(list(self.pool.map(visit, self.shares)), axis=0)
        for share in self.shares[1:]:
            out += share[2]
        return float(smooth), float(absolute), out


def _descend(loss: _Loss, point: np.ndarray, tol: float) -> Iterator[float]:
    """Move ``point`` to a minimum, yielding Eq. 18 as estimated before each step."""
    # The mean residual of uniform memberships sets the scale of all others.
    unit = loss(aligned_zeros(*point.shape), 1.0)[1] + 1e-12
    if loss.problem.loss == "squared":
        for smooth, _ in _stage(loss, point, 1e30, tol / 10, 1e-13 * unit**2):
            yield 2 * smooth * loss.n_pairs
        return
    width, previous = 0.2 * unit, np.inf
    while True:
        for _, absolute in _stage(loss, point, width, tol, 1e-8 * unit * width):
            yield absolute * loss.n_pairs
        settled = abs(previous - absolute) <= 10 * tol * absolute and width < 0.01 * absolute
        if settled or min(width, absolute) < 1e-6 * unit:
            return
        width, previous = width / 5, absolute


def _stage(
    loss: _Loss, point: np.ndarray, width: float, tol: float, noise: float
) -> Iterator[tuple[float, float]]:
    """Minimise at one width, until a round changes the value by under ``tol`` or by ``noise``."""
    ahead, k = aligned_zeros(*point.shape), loss.problem.n_clusters
    ahead[:] = point
    last, low, high = np.inf, 0.0, np.inf
    run, scale = 0, _LONGEST_STEP
    for iteration in itertools.count():
        smooth, absolute, out = loss(ahead, width)
        yield smooth, absolute
        low, high = min(low, smooth), max(high, smooth)
        if iteration % _ROUND == 0:
            if high - low <= tol * low + noise or scale < _SHORTEST_STEP:
                return
            low, high, curvature = smooth, smooth, spread(point, loss.weights) + absolute
        if smooth > last * (1 + 1e-6):  # overshot: from momentum, or else from too long a step
            run, scale = 0, scale * (0.8 if run > 3 else 0.5)
        last, run, scale = smooth, run + 1, min(1.02 * scale, _LONGEST_STEP)
        steps = np.float32(scale / curvature) / (out[-1:] + np.float32(1e-12))
        advance(point, ahead, out, steps, (run - 1) / (run + 2), k)
