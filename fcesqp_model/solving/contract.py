"""What a solver back end is given, and what it must give back."""

from __future__ import annotations

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

import numpy as np

from ..formulation.multipliers import Multipliers
from ..formulation.problem import Problem
from ..formulation.restrictions import Restrictions
from ..formulation.rows import FEASIBILITY_TOLERANCE as FEASIBILITY_TOLERANCE
from ..formulation.source import model_row_limit

Status = Literal[
    "locally_optimal",
    "globally_optimal",
    "time_limit",
    "iteration_limit",
    "locally_infeasible",
    "infeasible",
    "error",
    "unknown",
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
        model: For a `ModelSolver`, the Pyomo model, with the start loaded into its variables.
        warm: Whether the start is already close to a minimum of the model, edits included.
        edited: Whether the model is more than Eq. 18, through edits or side constraints.
        multipliers: Those known at a warm start: native's, which leave out ``residual``, or those
            of the model's last solve.
        restrictions: The edits and side constraints as numbers, for a solver that takes them.
    """

    problem: Problem
    start: np.ndarray
    deadline: float | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    log: bool = False
    report: Callable[[float], None] = lambda objective: None
    model: Any = None
    warm: bool = False
    edited: bool = False
    multipliers: Multipliers | None = None
    restrictions: Restrictions | None = None

    def seconds_left(self) -> float | None:
        return None if self.deadline is None else max(self.deadline - time.monotonic(), 0.0)

    def out_of_time(self) -> bool:
        return self.deadline is not None and time.monotonic() >= self.deadline


@dataclass(frozen=True)
class Outcome:
    """Where a run stopped, and why. The driver checks the point and recomputes its objective.

    Attributes:
        membership: The n × K memberships at which it stopped.
        status: Why it stopped.
        message: The same, in the solver's own words.
        iterations: How many it took, if it counts them.
        duals: The objective's rate of change with the right-hand side of each row sum.
        bound: A proven bound on the global optimum.
        compile_seconds: The part of the run spent on translating the model.
        multipliers: Those of all constraints and bounds that the solver has them for.
    """

    membership: np.ndarray
    status: Status
    message: str = ""
    iterations: int | None = None
    duals: np.ndarray | None = None
    bound: float | None = None
    compile_seconds: float = 0.0
    multipliers: Multipliers | None = None


class Solver(ABC):
    """A back end that works from ``task.problem``, and so solves Eq. 18 as it is printed.

    Attributes:
        takes_restrictions: Whether it also honours ``task.restrictions``.
    """

    name: str
    max_rows: ClassVar[int | None] = None
    takes_restrictions: ClassVar[bool] = False

    def availability(self) -> Availability:
        return Availability(usable=True)

    def row_limit(self, n_clusters: int) -> int | None:
        """The most rows that it takes with this many clusters; None for no limit."""
        return self.max_rows

    @abstractmethod
    def solve(self, task: Task) -> Outcome: ...


class ModelSolver(Solver):
    """A back end that solves ``task.model`` as it stands, edits and side constraints included.

    It leaves its point in the model's variables, and raises `SolverError`, naming the component,
    for anything that it cannot honour.

    Attributes:
        takes_compact: Whether it ties the variable ``loss`` of a compact model to Eq. 18-1.
        takes_integers: Whether it chooses ``assigned`` itself. For the others, the driver chooses
            the labels, fixes ``assigned``, and states that each label's membership leads.
    """

    takes_compact: ClassVar[bool] = False
    takes_integers: bool = False

    def row_limit(self, n_clusters: int) -> int:
        limit = model_row_limit(n_clusters)
        return min(limit, self.max_rows or limit)
