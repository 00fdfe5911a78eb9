"""Our own evidence on how good a point is, which is the same whichever solver found it."""

from typing import Self

import numpy as np

from ..formulation.problem import Problem


class Certificate:
    """A lower bound on Eq. 18, and the stationarity of a point."""

    def __init__(self, problem: Problem, membership: np.ndarray, constrained: bool) -> None:
        self.n_pairs = float(problem.weights.sum() ** 2)
        self.bound: float | None = 0.0
        self.stationarity: float | None = None

    def without_bound(self) -> Self:
        self.bound = None
        return self
