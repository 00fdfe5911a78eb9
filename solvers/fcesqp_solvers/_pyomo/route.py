"""What every way of reaching a solver through Pyomo offers."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from fcesqp_model.formulation.multipliers import Multipliers
from fcesqp_model.solving.contract import Availability, Status
from fcesqp_model.solving.solution import OPTIMALITY_GAP


@dataclass(frozen=True)
class Answer:
    """How a solve ended. If it has a point, that is in the model."""

    status: Status
    message: str
    has_point: bool
    iterations: int | None = None
    bound: float | None = None
    multipliers: Multipliers | None = None


class Route(ABC):
    """One solver, by one of Pyomo's interfaces. It may raise anything.

    An executable that overruns its time is ended, and raises ``subprocess.TimeoutExpired``.
    """

    @abstractmethod
    def availability(self) -> Availability: ...

    @abstractmethod
    def run(
        self, model: Any, options: Mapping[str, Any], log: bool, seconds: float | None
    ) -> Answer: ...


def absent(name: str) -> Availability:
    remedy = f"Pyomo cannot find {name}: install its Python package, or put it on the PATH"
    return Availability(usable=False, remedy=remedy)


def unlicensed(name: str) -> Availability:
    return Availability(usable=False, remedy=f"{name} is unlicensed: install its licence")


def finite_or_none(bound: Any) -> float | None:
    return float(bound) if isinstance(bound, int | float) and math.isfinite(bound) else None


def is_proof(objective: float, bound: float | None) -> bool:
    return bound is not None and math.isclose(
        objective, bound, rel_tol=OPTIMALITY_GAP, abs_tol=2e-6
    )
