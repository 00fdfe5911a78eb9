"""What the driver returns."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from .._support.labelling import membership_frame
from .certificate import Certificate
from .contract import FEASIBILITY_TOLERANCE, Status

OPTIMALITY_GAP = 1e-4
_ROUNDING = 1e-8  # a loss per pair of objects below which relative gaps mean nothing


@dataclass(frozen=True, eq=False, repr=False)
class Solution:
    """The best point that a solver found, checked, and how it got there.

    Attributes:
        membership: P, one row per row of the problem.
        objective: Recomputed at ``membership``; for an edited model, its active objective.
        solver: The back end that ran.
        solver_status: Why it stopped.
        message: The same, in its own words.
        violation: The most by which the point breaks a constraint.
        start_objective: The objective where the best run started.
        iterations: Of the best run, if the solver counts them.
        timings: Seconds in each stage, summed over the runs.
        duals: The objective's rate of change with each row sum, if the solver has them.
        solver_bound: A proven bound on the global optimum, if the solver has one.
        trace: Rows of (seconds since the call, objective) along the best run.
        index: The id of each row.
        notes: Sentences on anything that the user should know about the answer.
        violations: A sentence for each side constraint that the labels break.
        multipliers: The objective's rate of change with each added constraint's limits, by name.
        certificate: Our own evidence on the point; None if the model is no longer Eq. 18.
    """

    membership: np.ndarray
    objective: float
    solver: str
    solver_status: Status
    message: str
    violation: float
    start_objective: float
    iterations: int | None
    timings: dict[str, float]
    duals: np.ndarray | None
    solver_bound: float | None
    trace: np.ndarray
    index: pd.Index
    notes: tuple[str, ...] = ()
    violations: tuple[str, ...] = ()
    multipliers: dict[str, np.ndarray] = field(default_factory=dict)
    certificate: Certificate | None = None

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
    def bound(self) -> float | None:
        """A value that no feasible point improves on: the better of ours and the solver's."""
        ours = None if self.certificate is None else self.certificate.bound
        if ours is None:
            return self.solver_bound
        best = max(ours, self.solver_bound or 0.0)
        # A point may break its constraints within their tolerance, and so dip below a bound.
        return min(best, max(self.objective, 0.0)) if self.feasible else best

    @property
    def gap(self) -> float | None:
        """The distance from the objective to the bound, as a share of the larger."""
        if (bound := self.bound) is None:
            return None
        least = _ROUNDING * (1 if self.certificate is None else self.certificate.n_pairs)
        return abs(self.objective - bound) / max(abs(self.objective), abs(bound), least)

    @property
    def status(self) -> Status:
        """``"globally_optimal"`` within 0.01% of the bound; otherwise why the solver stopped."""
        gap = self.gap if self.feasible and self.solver_status != "error" else None
        is_proved = gap is not None and gap <= OPTIMALITY_GAP
        return "globally_optimal" if is_proved else self.solver_status

    @property
    def stationarity(self) -> float | None:
        """What a first-order step could gain per pair of objects. None under constraints."""
        return None if self.certificate is None else self.certificate.stationarity

    def reordered(self, order: np.ndarray) -> Self:
        """The same, with the clusters in another order."""
        multipliers = {name: by_cluster[order] for name, by_cluster in self.multipliers.items()}
        return replace(self, membership=self.membership[:, order], multipliers=multipliers)

    def for_representatives(self) -> Self:
        """This solution without its proofs, which say nothing of all pairs of objects."""
        was_searched = self.solver_status == "globally_optimal" and self.n_clusters > 1
        return replace(
            self,
            solver_status="locally_optimal" if was_searched else self.solver_status,
            solver_bound=None,
            certificate=self.certificate and self.certificate.without_bound(),
        )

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
        return "\n".join([*lines, *self.notes, *(f"Violated: {v}" for v in self.violations)])

    def __repr__(self) -> str:
        return self.summary()
