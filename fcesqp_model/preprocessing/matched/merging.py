"""What each base cluster says about the K groups: the T and s of `Alignment`."""

import numpy as np

from .resampling import Resamples

_SHARPENING = 1.4  # the power of T, which undoes the blur of taking a mean
_STEPS = 32  # T and s are rounded to 1/this, so that like objects become identical and merge


def merge_table(resamples: Resamples, guide: np.ndarray) -> np.ndarray:
    """T with s as a last column, from Q, the mean ``guide`` of each cell.

    A cluster stands for the mean of Q over its objects, as far as it does not span groups. It spans
    them by the largest share of any group's variance in Q that lies within it. So a coarse cluster
    gives way whether it joins two large groups or hides a tiny one. It also gives way by the
    square of its own variance in Q over that of all objects, or a weak member's mixed clusters
    would all vote for the largest group.
    """
    shared, counts = resamples.table, resamples.counts
    sizes = shared.sum(axis=1)[:, None]
    mean = shared @ guide / sizes
    within = shared @ guide**2 - sizes * mean**2
    total = counts @ (guide - counts @ guide / counts.sum()) ** 2
    total += 1e-9 * counts.sum()
    share = (within / total).max(axis=1)
    impurity = within.sum(axis=1) / sizes[:, 0] / (total.sum() / counts.sum())
    spans = np.clip(np.maximum(share, impurity**2), 0, 1)[:, None]
    table = np.hstack([(1 - spans) * _unit_sums(mean**_SHARPENING), spans])
    steps = np.maximum(_STEPS, 1 / table.max(axis=1, keepdims=True))
    return _unit_sums(np.floor(table * steps + 0.5001))


def _unit_sums(rows: np.ndarray) -> np.ndarray:
    return rows / rows.sum(axis=1, keepdims=True)
