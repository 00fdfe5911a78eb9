"""A few hundred weighted rows that stand for all objects."""

import numpy as np

from .._numerics.jit import thread_map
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
    parts = thread_map(
        lambda rows: target.factor_and_vote(take(transformed, rows)), chunks(len(counts))
    )
    votes = np.concatenate([vote for _, vote in parts])
    points = votes
    # A narrow B adds how the members differ. A wide one is slow, and its noise averages out.
    if parts[0][0].shape[1] <= _NARROW:
        points = np.hstack([votes, np.concatenate([dense(b) for b, _ in parts])], dtype=np.float32)
    cells = cut_cells(points, counts, votes.argmax(axis=1), limit)
    mean, weights = cell_means(cells, counts)
    by_object = mean.tocsc()
    sums = (by_object[:, rows] @ b for rows, (b, _) in zip(chunks(len(cells)), parts, strict=True))
    factor = np.asarray(sum(map(dense, sums)))
    return WeightedRows(factor, weights, mean @ votes, np.empty(0, np.uint64), cells=cells)
