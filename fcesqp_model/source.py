"""The door for Eq. 18 with one row per object: a matrix or an ensemble becomes a `Problem`."""

import math
import warnings
from typing import Any

import numpy as np
import pandas as pd

from .arguments import check_choice, check_n_clusters
from .ensemble import Ensemble
from .errors import FcesqpWarning, InputError
from .limits import check_matrix_rows
from .problem import LOSSES, Problem

_MAX_MODEL_ROWS = 1000
_MAX_MODEL_PRODUCTS = 4_000_000
_ASYMMETRY = 1e-6  # relative to the largest entry; allows for float32 and printed decimals


def model_row_limit(n_clusters: int) -> int:
    """The most rows of a Pyomo model, which holds K products for each pair of rows."""
    return min(_MAX_MODEL_ROWS, math.isqrt(2 * _MAX_MODEL_PRODUCTS // n_clusters))


def count_objects(source: Any) -> int:
    """M, found without forming or copying a matrix."""
    if isinstance(source, Ensemble):
        return source.n_objects
    try:
        return int(source.shape[0] if hasattr(source, "shape") else len(source))
    except (TypeError, IndexError):
        raise InputError(f"expected a square matrix, not {type(source).__name__}") from None


def as_problem(
    source: Any,
    n_clusters: int,
    target: str = "matched",
    loss: str = "absolute",
    object_weights: Any = None,
) -> tuple[Problem, pd.Index]:
    """Eq. 18 for an `Ensemble` or a symmetric matrix, and the id of each of its rows."""
    k = check_n_clusters(n_clusters, count_objects(source))
    check_matrix_rows(count_objects(source))
    check_choice(loss, "loss", LOSSES)
    if not isinstance(source, Ensemble):
        matrix = _check_matrix(source)
        index = source.index if isinstance(source, pd.DataFrame) else pd.RangeIndex(len(matrix))
        return Problem(matrix, k, _check_weights(object_weights, len(matrix)), loss), index

    from .preprocessing import ensemble_problem

    weights = _check_weights(object_weights, source.n_objects)
    problem, row_of_object = ensemble_problem(source, k, target, loss, merge=False)
    placed = row_of_object >= 0
    if not placed.all():
        message = f"no member placed {np.sum(~placed)} of the objects: the rows skip them"
        warnings.warn(message, FcesqpWarning, stacklevel=3)
    return Problem(problem.matrix, k, weights[placed], loss, problem.guess), source.index[placed]


def as_numbers(values: Any, name: str) -> np.ndarray:
    """``values`` as a float64 array."""
    try:
        return np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a dense array of numbers") from None


def _check_matrix(source: Any) -> np.ndarray:
    matrix = as_numbers(source, "the matrix")
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(
            f"the matrix must be square, but its shape is {matrix.shape} "
            "(clusterings go in an fc.Ensemble)"
        )
    if not np.isfinite(matrix).all():
        row, column = np.argwhere(~np.isfinite(matrix))[0]
        raise InputError(f"the matrix must be finite, but ({row}, {column}) is not")
    difference = matrix - matrix.T
    row, column = np.unravel_index(difference.argmax(), matrix.shape)
    if difference[row, column] > _ASYMMETRY * max(matrix.max(), -matrix.min()):
        raise InputError(
            f"the matrix must be symmetric, but ({row}, {column}) is {matrix[row, column]:g} "
            f"and ({column}, {row}) is {matrix[column, row]:g}"
        )
    symmetric = np.add(matrix, matrix.T, out=difference)
    symmetric /= 2
    return np.ascontiguousarray(symmetric)


def _check_weights(object_weights: Any, n_objects: int) -> np.ndarray:
    if object_weights is None:
        return np.ones(n_objects)
    weights = as_numbers(object_weights, "object_weights")
    if weights.shape != (n_objects,) or not np.all(np.isfinite(weights) & (weights > 0)):
        raise InputError(f"object_weights must be {n_objects} positive numbers, one per object")
    return weights
