"""Members with K clusters that agree with each other and hold most of the seats.

Seats are the user's weights, or else one for each member that is not noise. They do not depend on
how sharp a member is, whereas its pull on the vote does.
"""

from dataclasses import replace

import numpy as np

from ...ensemble.blocks import Members
from ..summary import EnsembleSummary
from .alignment import Alignment

CLEAR_LEAD = 0.15  # of the widest lead; three members against two lead by 0.2
_HALF = 0.5 + 1e-9
_TOLERANCE = 0.03  # the share of a cluster that a member may put elsewhere and still agree
_MOST_DISSENT = 0.9  # the share of a majority's lead that the other members may take away


def winner_and_lead(votes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's strongest cluster, and how far it leads the next."""
    rows, winner, rest = np.arange(len(votes)), votes.argmax(axis=1), votes.copy()
    rest[rows, winner] = 0
    return winner, votes[rows, winner] - rest.max(axis=1)


def find_majority(alignment: Alignment, summary: EnsembleSummary, coded: Members) -> np.ndarray:
    """Whether each member is in the majority. None is if there is no majority."""
    counts, seats = summary.sample.counts, summary.trust / summary.trust.sum()
    agrees = np.array([mapping.renumbered for mapping in alignment.mappings])
    if seats @ agrees > _HALF:
        candidates = np.flatnonzero(agrees).tolist()
        hands = np.zeros((len(counts), len(alignment.prior) + 1))  # label -1 goes to the last
        for b in candidates:
            hands[np.arange(len(counts)), alignment.renumbered(coded, b).labels] += seats[b]
        winner = hands[:, :-1].argmax(axis=1)
        for b in candidates:
            agrees[b] = _agrees(alignment.renumbered(coded, b).membership, winner, counts)
    return agrees & (seats @ agrees > _HALF)


def _agrees(membership: np.ndarray, winner: np.ndarray, counts: np.ndarray) -> bool:
    """Whether a member has the ``winner`` labels. An object counts by how sure it is of its own."""
    label, lead = winner_and_lead(membership)
    k, sure = membership.shape[1], counts * lead
    moved = sure * (label != winner)
    return bool((np.bincount(label, moved, k) <= _TOLERANCE * np.bincount(label, sure, k)).all())


def protect_majority(
    alignment: Alignment, summary: EnsembleSummary, coded: Members, majority: np.ndarray
) -> Alignment | None:
    """The ``alignment`` with the other members turned down just enough, or None if no need.

    The ``majority`` must win the vote on each object that it holds clearly, beside the others of
    its cluster, unless too few of its members placed that object to be a majority there.
    """
    weights, placed = alignment.weights, np.array([m.labels >= 0 for m in coded[: len(majority)]])
    ours = np.zeros((placed.shape[1], len(alignment.prior)))
    for b in np.flatnonzero(majority).tolist():
        ours += weights[b] * alignment.renumbered(coded, b).membership
    theirs = alignment.views(coded)[1] * (weights @ placed)[:, None] - ours
    winner, lead = winner_and_lead(ours)
    widest = np.zeros(ours.shape[1])
    np.maximum.at(widest, winner, lead)
    prevails = np.where(majority, summary.trust, -summary.trust) @ placed > 1e-9
    rows = np.flatnonzero(prevails & (lead > np.maximum(CLEAR_LEAD * widest[winner], 1e-9)))
    ahead = ours[rows, winner[rows], None] - ours[rows]
    against = theirs[rows] - theirs[rows, winner[rows], None]
    taken = (against / np.maximum(ahead, 1e-300)).max(initial=0)
    if taken <= _MOST_DISSENT:
        return None
    weights = weights * np.where(majority, 1, _MOST_DISSENT / taken)
    return replace(alignment, weights=weights / weights.sum())
