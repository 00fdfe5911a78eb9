"""Eight voting methods: four rules, each applied directly or iteratively.

The sum, Borda and Copeland rules are published. The product rule's floor, the treatment of ties and
the meaning of "direct" and "iterative" are reconstructions.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .._support.limits import check_limit
from ..ensemble import Ensemble
from .relabelling import align, choose_reference

MAX_COPELAND_CELLS = 250_000_000  # M × K × K, which then takes 1 GB
_FLOOR = 1e-12


@dataclass(frozen=True)
class Rule:
    """How an aligned member votes, and how the sum of the votes becomes an M × K score."""

    votes: Callable[[np.ndarray], np.ndarray]
    scores: Callable[[np.ndarray], np.ndarray] = np.asarray


def _log_shares(membership: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(membership, _FLOOR))


def _products(tally: np.ndarray) -> np.ndarray:
    return np.exp(tally - tally.max(axis=1, keepdims=True))


def _borda_points(membership: np.ndarray) -> np.ndarray:
    """K for the largest membership, down to 1 for the smallest. Ties share their points."""
    from scipy.stats import rankdata

    return rankdata(membership, axis=1)


def _preferences(membership: np.ndarray) -> np.ndarray:
    """M × K × K: +1 where cluster k is preferred to t, −1 in reverse, and 0 if they tie."""
    cells = membership.size * membership.shape[1]
    check_limit(cells, MAX_COPELAND_CELLS, "Copeland counts (M × K × K)", "use another rule")
    above = membership[:, :, None] > membership[:, None, :]
    return np.subtract(above, above.swapaxes(1, 2), dtype=np.int32)


def _rivals_beaten(tally: np.ndarray) -> np.ndarray:
    """With ties as half a vote, half the voters prefer k to t exactly when the tally is ≥ 0."""
    return np.sum(tally >= 0, axis=2) - 1.0


SUM = Rule(np.copy)
PRODUCT = Rule(_log_shares, _products)
BORDA = Rule(_borda_points)
COPELAND = Rule(_preferences, _rivals_beaten)


def vote(rule: Rule, iterative: bool, ensemble: Ensemble, n_clusters: int) -> np.ndarray:
    """The fuzzy consensus: each object's scores, normalised.

    Direct voting aligns every member to one reference member. Iterative voting aligns each, in
    order, to the consensus of those before it. A member abstains on objects that it did not place.
    """
    first, reference = choose_reference(ensemble.members, n_clusters)
    tally, voted = _ballot(rule, reference), ensemble.members[first].labels >= 0
    for member in ensemble.members[:first] + ensemble.members[first + 1 :]:
        tally += _ballot(rule, align(member, reference))
        voted |= member.labels >= 0
        if iterative:
            reference = _consensus(rule, tally, voted)
    return _consensus(rule, tally, voted)


def _ballot(rule: Rule, membership: np.ndarray) -> np.ndarray:
    votes = rule.votes(membership)
    votes[~membership.any(axis=1)] = 0
    return votes


def _consensus(rule: Rule, tally: np.ndarray, voted: np.ndarray) -> np.ndarray:
    scores = rule.scores(tally)
    total = scores.sum(axis=1, keepdims=True)
    return np.divide(scores, total, out=np.zeros(scores.shape), where=voted[:, None])
