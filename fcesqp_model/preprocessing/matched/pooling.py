"""Pooling the members where Eq. 18 would otherwise drop a cluster or overrule a majority.

With V the vote, R = V Vᵀ + D, where D = Σ_b weight_b · (U_b − V)(U_b − V)ᵀ is the dissent. Eq. 18
sums over pairs, so a small cluster hardly counts in it, and its optimum will spend that cluster's
column on fitting D. Pooling the members into the one view V leaves D out of R. The dissent still
shows in the memberships, since the optimum is then V itself.
"""

import numpy as np

from ..._numerics.jit import thread_map
from ...ensemble.blocks import Members
from ...ensemble.rows import chunks, take
from ..summary import EnsembleSummary
from .alignment import Alignment

_HALF = 0.5 + 1e-9
_LEAST_CONTRAST = 0.55  # the share of R's contrast below which sharper members drown a majority
_TOLERANCE = 0.03  # the share of a cluster that a member may put elsewhere and still agree
# Times the dissent: a cluster with less of a lead may be dropped, and is likely to be.
_AT_RISK, _WEAK = 0.4, 0.015
_CORE = 0.03  # the share of its usual size that an outvoted cluster gets back
_MOST_RAISE = 8


def winner_and_lead(votes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's strongest cluster, and how far it leads the next."""
    rows, winner, rest = np.arange(len(votes)), votes.argmax(axis=1), votes.copy()
    rest[rows, winner] = 0
    return winner, votes[rows, winner] - rest.max(axis=1)


def pooling(alignment: Alignment, summary: EnsembleSummary, coded: Members) -> np.ndarray | None:
    """`Alignment.pooled`, judged on the sample, which is ``coded`` by the ``alignment``.

    By leaving V, Eq. 18 gains at most Σ|D| ≤ (Σ_i √D_ii)². By giving up a cluster it loses about
    the square of the leads with which the cluster wins its objects, added up. A majority's
    clusters are kept from any such risk, and others from a likely one.
    """
    counts, k = summary.sample.counts, len(alignment.prior)
    parts = thread_map(lambda rows: _count(alignment, take(coded, rows)), chunks(len(counts)))
    vote, roots = map(np.concatenate, zip(*parts, strict=True))
    winner, lead = winner_and_lead(vote)
    leads, dissent = np.bincount(winner, counts * lead, k), counts @ roots

    has_k = np.array([mapping.renumbered for mapping in alignment.mappings])
    seats, majority = summary.trust / summary.trust.sum(), has_k.copy()
    if seats @ has_k > _HALF:
        for b in np.flatnonzero(has_k).tolist():
            majority[b] = _agrees(alignment.renumbered(coded, b).membership, winner, counts)
    if seats @ majority > _HALF:
        contrast = alignment.weights * np.where(has_k, summary.panel.sharpness, 1)
        is_drowned = contrast @ majority < _LEAST_CONTRAST * contrast.sum()
        is_at_risk = leads[np.unique(winner)].min() < _AT_RISK * dissent
        return np.ones(k) if is_drowned or is_at_risk else None
    sizes = counts.sum() * alignment.prior
    if leads[sizes > 0].min() < _WEAK * dissent and not summary.panel.agreement.is_chance:
        return _raise_outvoted(vote, counts, sizes)
    return None


def _count(alignment: Alignment, coded: Members) -> tuple[np.ndarray, np.ndarray]:
    """Each object's vote, and its √D_ii."""
    views, vote = alignment.views(coded)
    squares = -np.einsum("ij,ij->i", vote, vote)
    for view, weight in zip(views, alignment.view_weights, strict=True):
        own = view.values
        squares += weight if view.is_crisp else weight * np.einsum("ij,ij->i", own, own)
    return vote, np.sqrt(np.maximum(squares - 1e-12, 0))


def _agrees(membership: np.ndarray, winner: np.ndarray, counts: np.ndarray) -> bool:
    """Whether a member has the ``winner`` labels. An object counts by how sure it is of its own."""
    label, lead = winner_and_lead(membership)
    k, sure = membership.shape[1], counts * lead
    moved = sure * (label != winner)
    return bool((np.bincount(label, moved, k) <= _TOLERANCE * np.bincount(label, sure, k)).all())


def _raise_outvoted(vote: np.ndarray, counts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """A factor on each cluster's vote, above 1 only if that lets it win any objects at all.

    Members that differ on which small groups get a cluster can outvote one everywhere.
    """
    scale, tried = np.ones(len(sizes)), np.where(sizes > 0, 0, np.inf)
    while True:
        winner, lead = winner_and_lead(vote * scale)
        outvoted = (np.bincount(winner, lead > 1e-3, len(sizes)) == 0) & (tried < 3)
        if not outvoted.any():
            return scale
        j = outvoted.argmax()
        tried[j] += 1  # a raise can take the last objects of another cluster
        behind = vote[:, j] / (vote * scale).max(axis=1)
        order = np.argsort(-behind, kind="stable")
        last = order[np.searchsorted(np.cumsum(counts[order]), _CORE * sizes[j])]
        if behind[last] * _MOST_RAISE > 1:
            scale[j] = 1.02 / behind[last]
