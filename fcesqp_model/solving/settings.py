"""How a call is to be solved, checked once."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral, Real
from typing import Any, Self

import numpy as np

from .._support.arguments import Seed, check_count
from ..errors import InputError
from .contract import Solver


@dataclass(frozen=True)
class Settings:
    """The arguments that `solve_matrix` describes. The time limit runs from when they are made."""

    solver: str | Solver = "auto"
    n_init: int = 1
    time_limit: float | None = None
    random_state: Seed = 0
    solver_options: Mapping[str, Any] | None = None
    log: bool = False
    progress: bool = True
    n_jobs: int | None = None
    began: float = field(default_factory=time.monotonic)

    def __post_init__(self) -> None:
        limit, options, n_jobs = self.time_limit, self.solver_options, self.n_jobs
        check_count(self.n_init, "n_init")
        if limit is not None and not (isinstance(limit, Real) and float(limit) > 0):
            raise InputError(f"time_limit must be a positive number of seconds, not {limit!r}")
        if options is not None and not isinstance(options, Mapping):
            raise InputError(f"solver_options must map option names to values, not {options!r}")
        if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
            raise InputError(f"n_jobs must be a whole number other than 0, not {n_jobs!r}")

    @property
    def deadline(self) -> float | None:
        """The ``time.monotonic()`` at which to stop, or None."""
        limit = self.time_limit
        return None if limit is None or limit == np.inf else self.began + float(limit)

    def for_free_solve(self) -> Self:
        """Those for native's solve without constraints, which gets a third of the time."""
        limit, spent = self.time_limit, self.seconds_spent()
        limit = limit and min(limit, spent + (limit - spent) / 3)
        return replace(self, solver="native", solver_options=None, log=False, time_limit=limit)

    def seconds_spent(self) -> float:
        return time.monotonic() - self.began
