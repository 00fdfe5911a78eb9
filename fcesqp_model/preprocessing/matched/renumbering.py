"""Giving the members with K clusters one numbering. It decides the vote."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array

from ...ensemble import Member
from ..coassociation import stack
from ..summary import EnsembleSummary

_ROUNDS = 10


def renumber_members(
    summary: EnsembleSummary,
    in_use: dict[int, np.ndarray],
    weights: np.ndarray,
    guide: np.ndarray | None,
    k: int,
) -> dict[int, np.ndarray]:
    """`Mapping.codes` for the members of the panel whose K clusters are listed ``in_use``.

    In turns, each is matched to the vote by the Hungarian method, and the vote is counted again.
    The ``guide`` of each row votes for the other members. The guide starts, or if these members
    outweigh it, the heaviest of them in the guide's numbering.
    """
    if not in_use:
        return {}
    sample, panel, kept = summary.sample, summary.panel, list(in_use)
    orders, members = [], []
    for b, used in in_use.items():
        member = sample.members[panel.chosen[b]]
        # An order for ties that does not depend on the clusters' names
        mass = np.zeros(k) if member.is_crisp else (sample.counts @ member.values)[used]
        order = used[np.lexsort((mass, panel.numbers[b][used]))]
        values = (
            _codes(member, order)[member.values] if member.is_crisp else member.values[:, order]
        )
        orders.append(order)
        members.append(Member("", values, tuple(range(k))))
    side_by_side: np.ndarray | csr_array = stack(members, np.ones(len(members)))

    by_guide = np.zeros((1, k)) if guide is None else guide[panel.row_of]
    rest = max(1 - weights[kept].sum(), 0) * by_guide
    vote = members[weights[kept].argmax()].membership
    if guide is not None:
        overlap = np.round(by_guide.T @ (sample.counts[:, None] * vote) / sample.n_placed, 12)
        like_guide = vote[:, linear_sum_assignment(overlap, maximize=True)[1]]
        vote = like_guide if weights[kept].sum() > 0.5 else rest
    matches: list[np.ndarray] = []
    for _ in range(_ROUNDS):
        overlaps = (side_by_side.T @ (sample.counts[:, None] * vote)).reshape(-1, k, k)
        # Rounding keeps ties as ties, whatever the order of the sum.
        overlaps = np.round(overlaps / sample.n_placed, 12)
        before, matches = matches, [linear_sum_assignment(o, maximize=True)[1] for o in overlaps]
        if np.array_equal(before, matches):
            break
        moves = np.eye(k)[np.concatenate(matches)] * np.repeat(weights[kept], k)[:, None]
        vote = side_by_side @ moves + rest
    return {
        b: _codes(sample.members[panel.chosen[b]], order[np.argsort(match)])
        for b, order, match in zip(kept, orders, matches, strict=True)
    }


def _codes(member: Member, order: np.ndarray) -> np.ndarray:
    codes = np.full(member.n_clusters + 1, -1, np.int32)
    codes[order] = np.arange(len(order))
    return codes
