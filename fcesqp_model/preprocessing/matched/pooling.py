"""Pooling the members where Eq. 18 would otherwise drop a cluster or overrule a majority.

With V the vote, R = V Vᵀ + D, where D = Σ_b weight_b · (U_b − V)(U_b − V)ᵀ is the dissent. Eq. 18
sums over pairs, so a small cluster hardly counts in it, and its optimum will spend that cluster's
column on fitting D. Pooling the members into the one view V leaves D out of R. The dissent still
shows in the memberships, since the optimum is then V itself.
"""

from dataclasses import replace

import numpy as np

from ..._numerics.jit import thread_map
from ...ensemble.blocks import Members
from ...ensemble.rows import chunks, take
from ..summary import EnsembleSummary
from .alignment import Alignment
from .majority import find_majority, protect_majority, winner_and_lead

_LEAST_CONTRAST = 0.55  # the share of R's contrast below which sharper members drown a majority
_UNDISPUTED = 0.9  # the mean lead of a cluster on which the members all but agree
# Times the dissent: a cluster with less of a lead may be dropped, and is likely to be.
_AT_RISK, _WEAK = 0.4, 0.015
_CORE = 0.03  # the share of its usual size that an outvoted cluster gets back
_MOST_RAISE = 8  # of its vote, and of its usual size


def pool_if_needed(alignment: Alignment, summary: EnsembleSummary, coded: Members) -> Alignment:
    """The ``alignment``, pooled if its ``coded`` sample shows the need.

    By leaving V, Eq. 18 gains at most Σ|D| ≤ (Σ_i √D_ii)². By giving up a cluster it loses about
    the square of the leads with which the cluster wins its objects, added up. A cluster that a
    majority holds, or that nobody disputes, is kept from any such risk, others from a likely one.
    """
    counts, k = summary.sample.counts, len(alignment.prior)
    majority = find_majority(alignment, summary, coded)
    if majority.any() and (protected := protect_majority(alignment, summary, coded, majority)):
        return replace(protected, pooled=np.ones(k))

    parts = thread_map(lambda rows: _count(alignment, take(coded, rows)), chunks(len(counts)))
    vote, roots = map(np.concatenate, zip(*parts, strict=True))
    winner, lead = winner_and_lead(vote)
    leads, dissent = np.bincount(winner, counts * lead, k), counts @ roots
    won, sizes = np.bincount(winner, counts, k), counts.sum() * alignment.prior
    # Soft memberships leave room to fit the dissent, so for them the whole bound can be reached.
    sharpness = summary.panel.sharpness[majority].mean() if majority.any() else 1
    is_at_risk = (won > 0) & (leads < min(_AT_RISK / sharpness, 1) * dissent)
    if majority.any():
        has_k = [mapping.renumbered for mapping in alignment.mappings]
        contrast = alignment.weights * np.where(has_k, summary.panel.sharpness, 1)
        must_pool = is_at_risk.any() or contrast @ majority < _LEAST_CONTRAST * contrast.sum()
    elif leads[sizes > 0].min() < _WEAK * dissent and not summary.panel.agreement.is_chance:
        return replace(alignment, pooled=_raise_outvoted(vote, counts, sizes))
    else:
        must_pool = (is_at_risk & (leads > _UNDISPUTED * won)).any()
    return replace(alignment, pooled=np.ones(k)) if must_pool else alignment


def _count(alignment: Alignment, coded: Members) -> tuple[np.ndarray, np.ndarray]:
    """Each object's vote, and its √D_ii."""
    views, vote = alignment.views(coded)
    squares = -np.einsum("ij,ij->i", vote, vote)
    for view, weight in zip(views, alignment.view_weights, strict=True):
        own = view.values
        squares += weight if view.is_crisp else weight * np.einsum("ij,ij->i", own, own)
    return vote, np.sqrt(np.maximum(squares - 1e-12, 0))


def _raise_outvoted(vote: np.ndarray, counts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """A factor on each cluster's vote, above 1 only if that lets it win any objects at all.

    Members that differ on which small groups get a cluster can outvote one everywhere. No
    cluster is raised to many times its usual size, as it could be by a block of identical objects.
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
        gained = counts[behind * 1.02 > behind[last]].sum()
        if behind[last] * _MOST_RAISE > 1 and gained <= _MOST_RAISE * max(sizes[j], 1):
            scale[j] = 1.02 / behind[last]
