"""What the driver returns."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from .._support.labelling import membership_frame
from .contract import FEASIBILITY_TOLERANCE, Status


@dataclass(frozen=True, eq=False, repr=False)
class Solution:
    """The best point that a solver found, checked, and how it got there.

    Attributes:
        membership: P, one row per row of the problem.
        objective: Recomputed at ``membership``; for an edited model, its active objective.
        solver: The back end that ran.
        status: Why it stopped.
        message: The same, in its own words.
        violation: The most by which the point breaks a constraint.
        start_objective: The objective where the best run started.
        iterations: Of the best run, if the solver counts them.
        timings: Seconds in each stage, summed over the runs.
        duals: The objective's rate of change with each row sum, if the solver has them.
        bound: A proven bound on the global optimum, if the solver has one.
        trace: Rows of (seconds since the call, objective) along the best run.
        index: The id of each row.
        notes: Sentences on anything that the user should know about the answer.
    """

    membership: np.ndarray
    objective: float
    solver: str
    status: Status
    message: str
    violation: float
    start_objective: float
    iterations: int | None
    timings: dict[str, float]
    duals: np.ndarray | None
    bound: float | None
    trace: np.ndarray
    index: pd.Index
    notes: tuple[str, ...] = ()

    @property
    def labels(self) -> np.ndarray:
        """Each row's strongest cluster."""
        return self.membership.argmax(axis=1)

    @property
    def n_clusters(self) -> int:
        return self.membership.shape[1]

    @property
    def feasible(self) -> bool:
        """Whether the point obeys the constraints, whatever the status."""
        return bool(self.violation <= FEASIBILITY_TOLERANCE)

    @property
    def gap(self) -> float | None:
        """The distance from the objective to the bound, as a share of the larger."""
        if self.bound is None:
            return None
        distance = abs(self.objective - self.bound)
        return distance / max(abs(self.objective), abs(self.bound), FEASIBILITY_TOLERANCE)

    def to_frame(self) -> pd.DataFrame:
        """A row per object: its label and its memberships."""
        return membership_frame(self.labels, self.membership, self.index)

    def summary(self) -> str:
        sizes = ", ".join(map(str, np.bincount(self.labels, minlength=self.n_clusters)))
        steps = "" if self.iterations is None else f" after {self.iterations} iterations"
        stages = ", ".join(f"{stage} {seconds:.2f} s" for stage, seconds in self.timings.items())
        lines = [
            f"{len(self.membership)} objects in {self.n_clusters} clusters of sizes {sizes}",
            f"solver: {self.solver}, {self.status}{steps}"
            + (f" ({self.message})" if self.message else ""),
            f"objective: {self.objective:.6g}, from {self.start_objective:.6g}",
            f"time: {stages}",
        ]
        if self.bound is not None:
            lines.append(f"bound: {self.bound:.6g}, gap {self.gap:.2%}")
        if not self.feasible:
            lines.append(f"not feasible: a constraint is broken by {self.violation:.3g}")
        return "\n".join([*lines, *self.notes])

    def __repr__(self) -> str:
        return self.summary()
