"""Memberships to start a solver from."""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from .._numerics.kmeans import kmeans
from .._support.arguments import check_start
from ..formulation.multipliers import Multipliers
from ..formulation.problem import Problem
from ..simplex import project_rows
from .instance import Instance


class Start(NamedTuple):
    """Where a run begins.

    Attributes:
        candidates: The memberships to begin at. Of several, native keeps the best.
        free: Whether native first solves plain Eq. 18, whose clusters are then numbered to suit.
        settle: Whether the point is then moved onto the restrictions, and solved there by native.
        multipliers: Those of the last solve, if the run begins at its answer.
    """

    candidates: list[np.ndarray]
    free: bool = False
    settle: bool = False
    multipliers: Multipliers | None = None


def plan_starts(
    instance: Instance, start: Any, n_init: int, is_native: bool, rng: np.random.Generator
) -> tuple[int, Iterator[Start]]:
    """How many runs there are, and their starts: the user's, random ones, or native's best.

    The later starts are drawn only when they are asked for, so that a time limit covers them.
    """
    problem, is_edited = instance.problem, bool(instance.edits)
    if isinstance(start, str) and start == "random":
        return n_init, (Start([random_start(problem, rng)]) for _ in range(n_init))
    if start is not None:
        if not isinstance(start, Start):
            start = Start([project_rows(check_start(start, (problem.n_rows, problem.n_clusters)))])
        rest = (Start([random_start(problem, rng)], settle=start.settle) for _ in range(n_init - 1))
        return n_init, itertools.chain([start], rest)

    informed, (n_informed, n_random) = informed_starts(problem, rng), _default_counts(problem)
    first = list(itertools.islice(informed, n_informed))
    first += [random_start(problem, rng) for _ in range(n_random)]
    later = (next(informed) if i % 2 else random_start(problem, rng) for i in range(n_init - 1))
    if is_native and not is_edited:
        return len(first) + n_init - 1, (Start([p]) for p in itertools.chain(first, later))
    # Under edits, a free descent would lead every later start back to the same point.
    rest = (Start([p], free=not is_edited, settle=is_edited) for p in later)
    return n_init, itertools.chain([Start(first, free=True, settle=is_edited)], rest)


def _default_counts(problem: Problem) -> tuple[int, int]:
    """How many informed and how many random starts native tries for one default run."""
    if problem.n_rows <= 32:
        return 2, 6
    # With many rows, other starts seldom find a lower minimum than the members' own mean does.
    return (1, 0) if problem.n_rows > 400 and problem.guess is not None else (2, 0)


def random_start(problem: Problem, rng: np.random.Generator) -> np.ndarray:
    """Rows drawn uniformly from the simplex."""
    return rng.dirichlet(np.ones(problem.n_clusters), problem.n_rows)


def informed_starts(problem: Problem, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """The problem's own guess, if it has one, and then k-means partitions of R's rows, forever."""
    if problem.guess is not None:
        yield problem.guess
    k, weights = problem.n_clusters, problem.weights
    # R's leading range keeps the distances between its rows in a few dimensions.
    root = np.sqrt(weights / weights.sum())[:, None]
    probe = problem.matrix @ (root * rng.standard_normal((problem.n_rows, 2 * k + 8)))
    points = problem.matrix @ (root * np.linalg.qr(root * probe)[0])
    while True:
        # A little noise lets a cluster that starts empty, or equal to another, move.
        hard = np.eye(k)[kmeans(points, weights, k, rng, n_init=3)]
        yield 0.9 * hard + 0.1 * random_start(problem, rng)
