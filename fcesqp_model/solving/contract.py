"""What a solver back end is given, and what it must give back."""

from __future__ import annotations

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

import numpy as np

from ..problem import Problem

Status = Literal[
    "locally_optimal",
    "globally_optimal",
    "time_limit",
    "iteration_limit",
    "locally_infeasible",
    "infeasible",
    "error",
]


@dataclass(frozen=True)
class Availability:
    """Whether a back end can run here; if not, ``remedy`` gives the cause and the cure."""

    usable: bool
    version: str = ""
    remedy: str = ""


@dataclass(frozen=True)
class Task:
    """One run from one start.

    Attributes:
        problem: Eq. 18 as numbers.
        start: The n × K memberships to start from; rows lie on the simplex.
        deadline: The ``time.monotonic()`` at which to stop, or None.
        options: The user's solver options, untouched.
        log: Whether to show the solver's own log.
        report: To be called with the current objective as the solver goes, where it can.
    """

    problem: Problem
    start: np.ndarray
    deadline: float | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    log: bool = False
    report: Callable[[float], None] = lambda objective: None

    def out_of_time(self) -> bool:
        return self.deadline is not None and time.monotonic() >= self.deadline


@dataclass(frozen=True)
class Outcome:
    """Where a run stopped, and why. The driver checks the point and recomputes its objective."""

    membership: np.ndarray
    status: Status
    message: str = ""
    iterations: int | None = None


class Solver(ABC):
    """A back end."""

    name: ClassVar[str]
    max_rows: ClassVar[int | None] = None

    def availability(self) -> Availability:
        return Availability(usable=True)

    @abstractmethod
    def solve(self, task: Task) -> Outcome: ...
