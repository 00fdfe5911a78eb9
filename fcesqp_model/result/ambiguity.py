"""The proportion of ambiguous clustering, PAC (Şenbabaoğlu, Michailidis and Li, 2014)."""

from dataclasses import replace

import numpy as np

from ..ensemble import Member
from ..ensemble.blocks import Members
from ..ensemble.rows import take
from ..preprocessing.coassociation import coassociation
from ..preprocessing.target import Target

_AMBIGUOUS = 0.1 + 1e-6, 0.9 - 1e-6
_OBJECTS = 2000


def ambiguous_pairs(members: Members, target: Target, labels: np.ndarray) -> float:
    """The share of pairs whose co-association lies strictly between 0.1 and 0.9.

    The members are hardened first, so an object that all of them call mixed is not ambiguous.
    Above 2,000 objects it is estimated from that many.
    """
    placed = np.flatnonzero(labels >= 0)
    rows = np.random.default_rng(0).choice(placed, min(len(placed), _OBJECTS), replace=False)
    hardened = [Member(m.name, m.labels, m.clusters) for m in take(members, rows)]
    target = replace(target, alignment=replace(target.alignment, pooled=None))
    together = coassociation(target.factor(target.transform(hardened))) / (
        target.weights.sum() or 1
    )
    ambiguous = (together > _AMBIGUOUS[0]) & (together < _AMBIGUOUS[1])
    return float(np.triu(ambiguous, 1).sum() / max(len(rows) * (len(rows) - 1) / 2, 1))
