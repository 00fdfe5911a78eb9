"""How an ensemble or a matrix becomes a `Problem`."""

import math
import warnings
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._support.arguments import as_numbers, check_choice, check_n_clusters
from .._support.limits import check_matrix_rows
from ..ensemble import Ensemble
from ..ensemble.blocks import Blocks, LocalBlocks
from ..ensemble.rows import placed_by_any
from ..errors import FcesqpWarning, InputError
from ..preprocessing.coassociation import coassociation
from ..preprocessing.sample import draw_sample
from ..preprocessing.summary import EnsembleSummary
from ..preprocessing.target import Target, fit_target
from ..reduction.merging import WeightedRows
from ..reduction.routes import RowLimits, reduce_objects
from .problem import LOSSES, Problem

_MAX_MODEL_ROWS = 1000
_MAX_MODEL_PRODUCTS = 4_000_000
_LEAST, _MOST = -1.0, 1.5  # correlations pass, but counts of agreement do not
_ASYMMETRY = 1e-6  # relative to the largest entry; allows for float32 and printed decimals


class Origin(NamedTuple):
    """An ensemble, its fitted target, and a row for each object that some member placed."""

    ensemble: Ensemble
    target: Target
    rows: WeightedRows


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


def ensemble_problem(
    blocks: Blocks,
    summary: EnsembleSummary,
    n_clusters: int,
    kind: str,
    loss: str,
    limits: RowLimits,
) -> tuple[Target, WeightedRows, Problem]:
    """Eq. 18 for an ensemble: fit the target, reduce the objects to rows, and form R = B Bᵀ."""
    check_choice(loss, "loss", LOSSES)
    target = fit_target(blocks, summary, n_clusters, kind)
    rows = reduce_objects(blocks, summary.sample, target, limits)
    # The literal RFCo ties a great many answers. A guess would pass itself off as the optimum.
    guess = None if kind == "paper" else rows.votes
    matrix = coassociation(rows.factor)
    return target, rows, Problem(matrix, n_clusters, rows.counts, loss, guess, rows.factor)


def as_problem(
    source: Any,
    n_clusters: int,
    target: str = "matched",
    loss: str = "absolute",
    object_weights: Any = None,
) -> tuple[Problem, pd.Index]:
    """Eq. 18 for an `Ensemble` or a symmetric matrix with a row per object, and the rows' ids."""
    return traced_problem(source, n_clusters, target, loss, object_weights)[:2]


def traced_problem(
    source: Any, n_clusters: int, target: str, loss: str, object_weights: Any
) -> tuple[Problem, pd.Index, Origin | None]:
    """The same, with where R came from if that was an ensemble."""
    k = check_n_clusters(n_clusters, count_objects(source))
    check_matrix_rows(count_objects(source))
    check_choice(loss, "loss", LOSSES)
    if not isinstance(source, Ensemble):
        matrix = check_matrix(source)
        index = source.index if isinstance(source, pd.DataFrame) else pd.RangeIndex(len(matrix))
        return Problem(matrix, k, _check_weights(object_weights, len(matrix)), loss), index, None

    weights = _check_weights(object_weights, source.n_objects)
    blocks, limits = LocalBlocks(source.members), RowLimits(unmerged=np.arange(source.n_objects))
    fitted, rows, problem = ensemble_problem(
        blocks, EnsembleSummary.of(draw_sample(blocks), source.weights, k), k, target, loss, limits
    )
    placed = placed_by_any(source.members)
    if not placed.all():
        message = f"no member placed {np.sum(~placed)} of the objects: the rows skip them"
        warnings.warn(message, FcesqpWarning, stacklevel=4)
    return (
        replace(problem, weights=weights[placed]),
        source.index[placed],
        Origin(source, fitted, rows),
    )


def check_matrix(source: Any) -> np.ndarray:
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
    if (most := matrix.max()) > _MOST or matrix.min() < _LEAST - _ASYMMETRY:
        remedy = f"divide it by {most:g}" if matrix.min() >= 0 else "rescale it"
        raise InputError(
            f"the matrix runs from {matrix.min():g} to {most:g}, but co-associations lie in "
            f"[0, 1]: {remedy}, so that 1 means always together and 0 never"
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
