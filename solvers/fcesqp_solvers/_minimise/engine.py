"""What an engine, IPOPT or SNOPT, is given for one run on a program, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from fcesqp_model.solving.contract import Status

from .._program.program import Program

Pace = Literal["cold", "careful", "quick", "smoothed"]
"""How a run should go about it.

``cold``: the start is anywhere. ``careful``: it is near a minimum. ``quick``: it is so near that
steps need no safeguard, and the caller will run again if that fails. ``smoothed``: the Hessian is
only an upper estimate, so the run ends when the objective has settled.
"""


@dataclass(frozen=True)
class Run:
    """One run of an engine.

    Attributes:
        watch: To be called with each iterate. It returns whether to go on.
        multipliers: An estimate of the rows' multipliers at ``x``; None for a cold start.
        barrier: About how far from optimal ``x`` is, per variable.
        tolerance: The error in ∇f + Jᵀ multipliers that a quick run may leave.
        gap: The same for the product of a distance to a bound and that bound's multiplier.
        magnify: What brings the objective of a smoothed run well above 1.
    """

    program: Program
    x: np.ndarray
    watch: Callable[[np.ndarray], bool]
    pace: Pace = "cold"
    multipliers: np.ndarray | None = None
    barrier: float = 0.1
    tolerance: float = 0.0
    gap: float = 0.0
    magnify: float = 1.0


@dataclass(frozen=True)
class Stop:
    """Where an engine stopped; ``"time_limit"`` if the watch stopped it.

    The Lagrangian is f + multipliers · g. Its gradient, ``costs``, is added after the last round.
    """

    x: np.ndarray
    multipliers: np.ndarray
    status: Status
    message: str
    iterations: int | None
    costs: np.ndarray | None = None


@dataclass(frozen=True)
class Engine:
    """A solver, with where it reports each objective and how it learns that it must stop."""

    minimise: Callable[[Run], Stop]
    report: Callable[[float], None]
    must_stop: Callable[[], bool]
