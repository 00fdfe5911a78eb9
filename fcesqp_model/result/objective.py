"""Eq. 18's objective over all objects, when they were not all in the problem."""

import numpy as np

from .._numerics.jit import thread_map
from ..ensemble.rows import chunks, take
from ..formulation.problem import pair_loss
from ..preprocessing.coassociation import coassociation, dense
from ..preprocessing.sample import Sample
from ..preprocessing.target import Target

EXACT_OBJECTS = 5_000
_GROUP, _MOST_GROUPS = 64, 128


def whole_objective(
    sample: Sample, target: Target, membership: np.ndarray, loss: str
) -> tuple[float, float | None]:
    """The objective and its standard error, from the sampled objects' ``membership``.

    Up to `EXACT_OBJECTS` objects it is exact, and the error is None. Above, the sample is dealt
    into random groups, and the pairs within each group give one independent estimate.
    """
    n = len(membership)
    if sample.n_placed <= EXACT_OBJECTS:
        factor = dense(target.factor(target.transform(sample.members)))
        plus, minus = np.hstack([factor, membership]), np.hstack([factor, -membership])
        return sum(pair_loss(plus[rows] @ minus.T, loss).sum() for rows in chunks(n, 256)), None
    order = np.random.default_rng(0).permutation(n)

    def group_totals(part: slice) -> list[tuple[float, float]]:
        factor, totals = target.factor(target.transform(take(sample.members, order[part]))), []
        fitted, counts = membership[order[part]], sample.counts[order[part]]
        for rows in chunks(len(counts), _GROUP):
            losses = pair_loss(coassociation(factor[rows]) - fitted[rows] @ fitted[rows].T, loss)
            w = counts[rows]
            totals.append((w @ losses @ w - losses.diagonal() @ w**2, w.sum() ** 2 - w @ w))
        return totals

    parts = chunks(_GROUP * min(n // _GROUP, _MOST_GROUPS), 32 * _GROUP)
    losses, pairs = np.concatenate(thread_map(group_totals, parts)).T
    mean = losses.sum() / pairs.sum()
    error = np.std(losses - mean * pairs, ddof=1) / pairs.mean() / np.sqrt(len(pairs))
    return float(mean * sample.n_placed**2), float(error * sample.n_placed**2)
