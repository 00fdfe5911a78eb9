"""Our own evidence on how good a point is, which is the same whichever solver found it."""

from functools import cached_property
from typing import Any, Self

import numpy as np

from ..formulation.problem import Problem
from .proof.bound import lower_bound
from .proof.pairs import Pairs
from .proof.stationarity import stationarity

_MOST_VALUES = 1_500**2  # of R or its factor, which a result keeps alive: 18 MB
_KEPT_CELLS = 1_000


class Certificate:
    """A lower bound on Eq. 18 and the stationarity of a point, each computed on first use.

    Stationarity is None for a ``constrained`` point, of which the conditions of plain Eq. 18 say
    nothing, and for a problem so large that only its means over cells are kept.
    """

    def __init__(self, problem: Problem, membership: np.ndarray, constrained: bool) -> None:
        pairs = Pairs.of(problem)
        is_large = pairs.values.size > _MOST_VALUES
        self.n_pairs = float(problem.weights.sum() ** 2)
        self._pairs = pairs.coarsened(_KEPT_CELLS) if is_large else pairs
        self._membership = None if constrained or is_large else membership.copy()

    @cached_property
    def bound(self) -> float | None:
        return self.n_pairs * lower_bound(self._pairs)

    @cached_property
    def stationarity(self) -> float | None:
        return None if self._membership is None else stationarity(self._pairs, self._membership)

    def without_bound(self) -> Self:
        other = object.__new__(type(self))
        vars(other).update(vars(self), bound=None)
        return other

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the two answers in place of a matrix. A factor is small, and stays."""
        if "_pairs" in vars(self) and not self._pairs.is_factor:
            return {"n_pairs": self.n_pairs, "bound": self.bound, "stationarity": self.stationarity}
        return vars(self)
