"""The smoothed objective, shared out among threads."""

import itertools
from concurrent.futures import Executor

import numpy as np

from fcesqp_model.formulation.problem import Problem
from fcesqp_model.simplex import LANES, aligned_zeros

from .kernels import sweep

_ROWS_PER_SHARE = 512


class Loss:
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
            (first, last, aligned_zeros(len(point) + 1, size), aligned_zeros(3, size))
            for first, last in itertools.pairwise([*cuts.astype(int).tolist(), n + n % 2])
        ]

    def __call__(self, point: np.ndarray, width: float) -> tuple[float, float, np.ndarray]:
        """The Huber loss, the absolute loss, and the gradient above a last row of curvatures."""

        def visit(share: tuple[int, int, np.ndarray, np.ndarray]) -> tuple[float, float]:
            share[2].fill(0)
            return sweep(self.matrix, self.weights, point, width, *share)

        out = self.shares[0][2]
        if len(self.shares) == 1:
            return (*visit(self.shares[0]), out)
        smooth, absolute = np.sum(list(self.pool.map(visit, self.shares)), axis=0)
        for share in self.shares[1:]:
            out += share[2]
        return float(smooth), float(absolute), out
