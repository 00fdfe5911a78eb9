"""A few hundred weighted rows that stand for all objects."""

import numpy as np

from ..blocks import Members
from ..cells import cell_means, cut_cells
from ..preprocessing.coassociation import dense
from ..preprocessing.merging import WeightedRows
from ..preprocessing.rows import chunks, take
from ..preprocessing.target import Target

_NARROW = 256


def representatives(
    view: Members, counts: np.ndarray, target: Target, limit: int
) -> tuple[WeightedRows, np.ndarray]:
    """The means of cells of like objects, and the cell of each object in ``view``.

    Cells start from the groups that the members vote for, so no group is ever lost.
    """
    votes = target.vote(view)
    # A narrow B adds how the members differ. A wide one is slow, and its noise averages out.
    narrow = sum(member.n_clusters for member in view) <= _NARROW
    points = np.hstack([votes, dense(target.factor(view))], dtype=np.float32) if narrow else votes
    cells = cut_cells(points, counts, votes.argmax(axis=1), limit)
    mean, weights = cell_means(cells, counts)
    by_object = mean.tocsc()
    parts = (by_object[:, rows] @ target.factor(take(view, rows)) for rows in chunks(len(cells)))
    factor = np.asarray(sum(map(dense, parts)))
    return WeightedRows(factor, weights, mean @ votes, np.empty(0, np.uint64)), cells
