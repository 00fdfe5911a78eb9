"""The steps of a consensus on any blocks of objects, in memory or on Dask."""

import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from .arguments import check_choice
from .blocks import Blocks
from .constraints import SideConstraints
from .errors import FcesqpWarning
from .fit import Fit
from .jit import serial_blas
from .preprocessing.api import prepare
from .preprocessing.rows import distinct, row_keys, take
from .problem import LOSSES, Problem
from .scaling.estimate import whole_objective
from .scaling.placement import Placer
from .scaling.reduction import ALL_PAIRS, reduce_objects
from .solving.driver import check_settings, solve_problem
from .solving.registry import AUTO_IPOPT_ROWS, check_size


class Job:
    """One consensus under way. Call `prepare`, `reduce`, `solve` and `finish` in that order.

    ``settings`` are the driver's arguments, apart from the start and the constraints.
    """

    def __init__(self, loss: str, **settings: Any) -> None:
        self.loss, self.settings = check_choice(loss, "loss", LOSSES), settings
        check_settings(settings["time_limit"], settings["solver_options"], settings["n_jobs"])
        if settings["solver"] != "auto":
            check_size(settings["solver"], 1, 1)  # an unknown name is refused before any long step
        self.began = time.monotonic()
        self.timings: dict[str, float] = {}

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        began = time.monotonic()
        with serial_blas:
            yield
        self.timings[name] = self.timings.get(name, 0) + time.monotonic() - began

    def prepare(
        self, blocks: Blocks, n_clusters: int | str, target: str, weights: np.ndarray | None
    ) -> None:
        with self.stage("preprocess"):
            self.blocks, self.prepared = blocks, prepare(blocks, n_clusters, target, weights)
        self.notes = list(self.prepared.target.notes)

    def reduce(self, constraints: SideConstraints | None = None) -> None:
        with self.stage("preprocess"):
            solver = self.settings["solver"]
            self.reduction = reduce_objects(self.blocks, self.prepared, solver, constraints)

    def solve(self, start: Any = None, constraints: SideConstraints | None = None) -> Placer:
        """Solve Eq. 18 on the reduced rows, to which ``start`` and ``constraints`` refer."""
        rows, target, settings = self.reduction.rows, self.prepared.target, dict(self.settings)
        with self.stage("preprocess"):
            problem = rows.problem(target, self.loss)
        if settings["time_limit"] is not None:
            spent = time.monotonic() - self.began
            settings["time_limit"] = max(settings["time_limit"] - spent, 1e-9)
        if settings["solver"] == "auto" and constraints is None and self._has_many_objects():
            settings["solver"] = "native"
        self.solution = solve_problem(problem, start=start, constraints=constraints, **settings)
        self.timings |= self.solution.timings
        if target.kind != "matched" and constraints is None:
            self._warn_if_uniform_is_optimal(problem)
        self.placer = Placer.of(
            target, self.loss, rows, self.solution.membership, self.solution.objective
        )
        return self.placer

    def finish(self, order: np.ndarray, sampled: np.ndarray, sizes: np.ndarray) -> Fit:
        """The fit, with its clusters in ``order``.

        ``sampled`` holds the memberships of the sample, and ``sizes`` the count of each label,
        both in that order already.
        """
        sample, target, solution = self.prepared.sample, self.prepared.target, self.solution
        objective, error = solution.objective, None
        if self.reduction.route != ALL_PAIRS:
            with self.stage("objective"):
                objective, error = whole_objective(sample, target, sampled, self.loss)
        if empty := np.flatnonzero(sizes == 0).tolist():
            which = f"Cluster {empty[0]} is" if len(empty) == 1 else f"{len(empty)} clusters are"
            filled = len(sizes) - len(empty)
            self.notes.append(f"{which} empty: the labels use {filled} of {len(sizes)} clusters.")
        weights = np.zeros(len(sample.members))
        weights[target.chosen] = target.weights / target.weights.sum()
        return Fit(
            n_objects=self.blocks.n_objects,
            sizes=sizes,
            objective=float(objective),
            objective_error=error,
            route=self.reduction.route,
            weights=weights,
            k_scores=self.prepared.k_scores,
            solution=replace(solution, membership=solution.membership[:, order]),
            timings=self.timings,
            notes=self.notes,
            _placer=self.placer.reordered(order),
            _like=take(sample.members, np.empty(0, np.intp)),
        )

    def _has_many_objects(self) -> bool:
        """Whether the members as given tell more objects apart than ``auto`` takes to IPOPT."""
        members = self.prepared.sample.members
        keys = row_keys([members[b].values for b in self.prepared.target.chosen])
        return len(distinct(keys)[0]) > AUTO_IPOPT_ROWS

    def _warn_if_uniform_is_optimal(self, problem: Problem) -> None:
        k = problem.n_clusters
        uniform = problem.objective(np.full((problem.n_rows, k), 1 / k))
        if k > 1 and uniform <= 1.01 * self.solution.objective:
            self.notes.append(
                "The labels mean nothing: the co-associations are too small for "
                f"{k} clusters, so uniform memberships of 1/{k} fit them as well as any others. "
                'Use target="matched".'
            )
            warnings.warn(self.notes[-1], FcesqpWarning, stacklevel=4)
