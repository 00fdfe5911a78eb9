"""Rows for objects that side constraints tell apart, however alike the members find them."""

from typing import NamedTuple

import numpy as np

from .._numerics.quantisation import cell_means, cut_cells
from .._support.limits import MAX_MATRIX_ROWS, check_limit
from ..ensemble.blocks import LocalBlocks
from ..ensemble.rows import chunks, distinct, take
from ..preprocessing.coassociation import dense
from ..preprocessing.target import Target
from .merging import WeightedRows
from .routes import RowLimits, rows_of_objects

_PER_CELL = 32  # objects whose mean stands for a cell


class Regrouped(NamedTuple):
    """Each placed object's row, the rows of B, and whether only identical objects share a row."""

    row_of: np.ndarray
    factor: np.ndarray
    is_exact: bool


def regroup(
    blocks: LocalBlocks,
    target: Target,
    rows: WeightedRows,
    placed: np.ndarray,
    kinds: np.ndarray,
    points: np.ndarray,
    limits: RowLimits,
) -> Regrouped:
    """The free solve's ``rows`` parted by ``kinds``, or if those are too many, cells of ``points``.

    ``placed`` holds the positions of the objects, and ``kinds`` numbers them from 0.
    """
    n_kinds = int(kinds.max()) + 1
    check_limit(n_kinds, MAX_MATRIX_ROWS // 2, "objects that links name", "link fewer")
    if rows.cells is None:
        old = rows_of_objects(blocks, target, rows)[placed]
        first, row_of = distinct(old * n_kinds + kinds)
        if len(first) <= limits.most + n_kinds or not limits.representatives:
            return Regrouped(row_of, rows.factor[old[first]], True)
    row_of = cut_cells(points, np.ones(len(points)), kinds, limits.representatives + n_kinds)
    chance = _PER_CELL / np.bincount(row_of)[row_of]
    is_drawn = np.random.default_rng(0).random(len(row_of)) < chance
    is_drawn[distinct(row_of)[0]] = True
    drawn = placed[is_drawn]
    mean = cell_means(row_of[is_drawn], np.ones(len(drawn)))[0].tocsc()
    parts = (
        mean[:, part] @ target.factor(target.transform(take(blocks.members, drawn[part])))
        for part in chunks(len(drawn))
    )
    return Regrouped(row_of, np.asarray(sum(map(dense, parts))), False)
