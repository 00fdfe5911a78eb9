"""A few hundred weighted rows that stand for all objects."""

import numpy as np

from .._numerics.quantisation import cell_means, cut_cells
from ..ensemble.blocks import Members
from ..ensemble.rows import chunks, take
from ..preprocessing.coassociation import dense
from ..preprocessing.target import Target
from .merging import WeightedRows

_NARROW = 256


def representatives(
    transformed: Members, counts: np.ndarray, target: Target, limit: int
) -> WeightedRows:
    """The means of cells of like objects.

    Cells start from the groups that the members vote for, so no group is ever lost.
    """
    votes = target.vote(transformed)
    # A narrow B adds how the members differ. A wide one is slow, and its noise averages out.
    narrow = sum(member.n_clusters for member in transformed) <= _NARROW
    points = (
        np.hstack([votes, dense(target.factor(transformed))], dtype=np.float32) if narrow else votes
    )
    cells = cut_cells(points, counts, votes.argmax(axis=1), limit)
    mean, weights = cell_means(cells, counts)
    by_object = mean.tocsc()
    parts = (
        by_object[:, rows] @ target.factor(take(transformed, rows)) for rows in chunks(len(cells))
    )
    factor = np.asarray(sum(map(dense, parts)))
    return WeightedRows(factor, weights, mean @ votes, np.empty(0, np.uint64), cells=cells)
