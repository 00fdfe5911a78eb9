"""What a consensus is apart from its objects: the part that is small at any size."""

from dataclasses import dataclass
from os import PathLike

import numpy as np
import pandas as pd

from .._support.labelling import list_names
from ..reduction.merging import ALL_PAIRS
from ..solving.contract import Status
from ..solving.solution import Solution
from .saved import Ids, Predictor, SavedConsensus


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Predictor):
    """A solved consensus, which can give any object its memberships.

    Attributes:
        n_objects: M.
        sizes: The number of objects with each label.
        objective: Eq. 18 over all pairs of placed objects, at the returned memberships.
        objective_error: Its standard error where it is an estimate, and otherwise None.
        route: ``"all pairs"``, or ``"representatives"`` if Eq. 18 was solved on a few weighted
            rows and every object was then placed against them.
        weights: Each member's share in the matrix that was fitted; 0 if it was set aside.
        k_scores: With ``n_clusters="auto"``, the score of every K tried.
        solution: The driver's account of the solve, with a row for each row of the problem.
        timings: The seconds that each stage took.
        notes: Sentences on anything that the user should know about this run.
        violations: A sentence for each side constraint that the labels break.
    """

    n_objects: int
    sizes: np.ndarray
    objective: float
    objective_error: float | None
    route: str
    weights: np.ndarray
    k_scores: pd.Series | None
    solution: Solution
    timings: dict[str, float]
    notes: list[str]
    violations: list[str]
    _keeps_numbers: bool

    @property
    def n_clusters(self) -> int:
        return len(self.sizes)

    @property
    def solver(self) -> str:
        return self.solution.solver

    @property
    def status(self) -> Status:
        """Why the solver stopped."""
        return self.solution.status

    @property
    def feasible(self) -> bool:
        """Whether the memberships obey the constraints, whatever the status."""
        return self.solution.feasible

    @property
    def members_used(self) -> list[str]:
        """The names of the members that have a weight."""
        return [m.name for m, weight in zip(self._like, self.weights, strict=True) if weight > 0]

    @property
    def remarks(self) -> list[str]:
        """The notes, with those that take more work to find."""
        return self.notes

    def save(self, path: str | PathLike[str]) -> None:
        """Write a ``.npz`` file that `load` opens, with the table and what `predict` needs."""
        membership, labels, index = self._objects()
        names = "sizes weights objective solver status feasible violations _extension _like"
        SavedConsensus(
            membership=membership,
            labels=labels,
            notes=self.remarks,
            _ids=Ids.of(index),
            _summary=self.summary(),
            **{name: getattr(self, name) for name in names.split()},
        ).save(path)

    def _objects(self) -> tuple[np.ndarray, np.ndarray, pd.Index]:
        """The memberships, labels and ids of the objects that are in memory."""
        return np.empty((0, self.n_clusters)), np.empty(0, np.intp), pd.RangeIndex(0)

    def summary(self) -> str:
        """A few lines for a person to read."""
        solution, unplaced = self.solution, self.n_objects - int(self.sizes.sum())
        chosen = "" if self.k_scores is None else " (chosen automatically)"
        rows = "distinct objects" if self.route == ALL_PAIRS else "representatives"
        steps = "" if solution.iterations is None else f" after {solution.iterations} iterations"
        error = "" if self.objective_error is None else f" ± {self.objective_error:.2g} (estimated)"
        stages = ", ".join(f"{name} {s:.2f}" for name, s in self.timings.items() if s >= 0.005)
        lines = [
            f"Consensus of {len(self.weights):,} members on {self.n_objects:,} objects, "
            f"K = {self.n_clusters}{chosen}",
            f"Members: {list_names(self.members_used)}",
            f"Cluster sizes: {', '.join(f'{size:,}' for size in self.sizes)}",
            *([f"Placed by no member (label -1): {unplaced:,}"] if unplaced else []),
            f"Route: {self.route}, on {len(solution.membership):,} {rows}",
            f"Solver: {self.solver}, {self.status}{steps}",
            f"Objective: {self.objective:.6g}{error}",
            f"Time: {sum(self.timings.values()):.2f} s" + (f" ({stages})" if stages else ""),
        ]
        if self._extension.target.is_pooled:
            lines.insert(
                2,
                "Target: the members pooled into their vote, to keep a majority or a weak cluster",
            )
        if solution.bound is not None:
            lines.append(f"Bound: {solution.bound:.6g}, gap {solution.gap:.2%}")
        if not self.feasible:
            lines.append(f"Not feasible: a constraint is broken by {solution.violation:.3g}")
        return "\n".join([*lines, *self.remarks, *(f"Violated: {v}" for v in self.violations)])

    def __repr__(self) -> str:
        return self.summary()
