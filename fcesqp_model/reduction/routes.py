"""Which rows Eq. 18 is solved on: every distinct object, or representatives."""

from typing import Any, NamedTuple

import numpy as np

from .._numerics.quantisation import cell_means
from .._support.arguments import check_start
from .._support.limits import MAX_MATRIX_ROWS
from ..ensemble.blocks import Blocks, Members
from ..ensemble.rows import distinct, placed_by_any
from ..errors import SolverError
from ..preprocessing.sample import Sample
from ..preprocessing.target import Target
from .merging import WeightedRows, find_rows, merge_identical, object_keys
from .representatives import representatives


class RowLimits(NamedTuple):
    """How far the objects may be reduced.

    Attributes:
        most: The most distinct objects for which all pairs are solved.
        representatives: How many rows stand for the objects above that; 0 to refuse instead.
        unmerged: The positions of the objects that need a row of their own, or None.
        refusal: What follows "the distinct objects are" in that refusal.
    """

    most: int = MAX_MATRIX_ROWS
    representatives: int = 0
    unmerged: np.ndarray | None = None
    refusal: str = "too many for a matrix"


def reduce_objects(
    blocks: Blocks, sample: Sample, target: Target, limits: RowLimits
) -> WeightedRows:
    """A row for each distinct object if ``limits`` allow so many, and otherwise representatives."""
    transformed = target.transform(sample.members)
    if len(distinct(object_keys(transformed, 0, None))[0]) <= limits.most:
        merged = merge_identical(blocks, target, limits.most, limits.unmerged)
        if merged is not None:
            return merged
    if not limits.representatives:
        raise SolverError(f"the distinct objects are {limits.refusal}")
    return representatives(transformed, sample.counts, target, limits.representatives)


def rows_of_objects(blocks: Blocks, target: Target, rows: WeightedRows) -> np.ndarray:
    """Each object's position among the ``rows``, or -1 if none stands for exactly that object."""

    def visit(members: Members, start: int) -> list[np.ndarray]:
        keys = object_keys(target.transform(members), start, rows.unmerged)
        return [np.where(placed_by_any(members), find_rows(keys, rows.keys), -1)]

    return np.concatenate(blocks.fold(visit, list.__add__, "matching"))


def restate_start(
    start: Any, blocks: Blocks, sample: Sample, target: Target, rows: WeightedRows
) -> Any:
    """A start matrix for the objects, averaged over each row. Any other start stays as it is."""
    if start is None or isinstance(start, str):
        return start
    row_of = rows_of_objects(blocks, target, rows)
    objects = np.flatnonzero(row_of >= 0)
    cells = row_of[objects]
    if rows.cells is not None:
        objects, cells = np.append(objects, sample.positions), np.append(cells, rows.cells)
    start = check_start(start, (blocks.n_objects, rows.votes.shape[1]), objects)
    return cell_means(cells, np.ones(len(cells)))[0] @ start
