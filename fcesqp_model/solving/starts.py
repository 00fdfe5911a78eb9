"""Memberships to start a solver from."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..errors import InputError
from ..kmeans import kmeans
from ..problem import Problem
from ..simplex import project_rows
from ..source import as_numbers


def check_start(
    start: Any, shape: tuple[int, int], rows: np.ndarray | slice = slice(None)
) -> np.ndarray:
    """The ``rows`` of a user's start, which must be memberships."""
    membership = np.empty(0) if isinstance(start, str) else as_numbers(start, "start")
    if membership.shape != shape:
        raise InputError(f'start must be "random" or a membership matrix of shape {shape}')
    membership = membership[rows]
    valid = (membership.min(axis=1) > -1e-6) & (np.abs(membership.sum(axis=1) - 1) < 0.05)
    if not valid.all():
        row = np.arange(shape[0])[rows][valid.argmin()]
        raise InputError(f"row {row} of start must be non-negative and sum to 1")
    return project_rows(membership)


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
