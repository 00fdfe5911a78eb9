"""The matrix that Eq. 18 is fitted to, R = Σ_b weight_b · U_b U_bᵀ = B Bᵀ, kept as a rule for B."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from .._support.arguments import check_choice
from .._support.limits import MAX_CONSENSUS_CLUSTERS, check_limit
from ..ensemble import Member
from ..ensemble.blocks import Blocks, Members
from ..errors import FcesqpWarning
from .coassociation import stack
from .matched.alignment import Mapping, align, map_members
from .matched.guide import find_guide
from .reliability import fnmi_of, rdfci_of, summed_tables
from .sample import Sample
from .screening import Panel, informative_members, unrelated_members

TARGETS = ("matched", "normalized", "paper")


@dataclass(frozen=True)
class Target:
    """How any object's base memberships become its row of B.

    Attributes:
        kind: One of `TARGETS`. Only ``"matched"`` fits the aligned members.
        chosen: The positions of the members that take part.
        mappings: How each of those is aligned with the guide.
        weights: The coefficient of each one's co-association in R.
        notes: A sentence for each reason that members were set aside.
    """

    kind: str
    chosen: list[int]
    mappings: list[Mapping]
    weights: np.ndarray
    notes: list[str]

    def shares(self, n_members: int) -> np.ndarray:
        """Each member's share of the weights; 0 for one that was set aside."""
        shares = np.zeros(n_members)
        shares[self.chosen] = self.weights / self.weights.sum()
        return shares

    def transform(self, members: Members) -> list[Member]:
        """The members as R sees them. Objects that are equal here are equal in R."""
        chosen = [members[b] for b in self.chosen]
        return align(chosen, self.mappings) if self.kind == "matched" else chosen

    def vote(self, transformed: Members) -> np.ndarray:
        """The weighted mean of the aligned members that placed each object, n × K.

        An object that only members set aside placed gets the groups' shares of all objects.
        """
        aligned = transformed if self.kind == "matched" else align(transformed, self.mappings)
        prior = self.mappings[0].table.sum(axis=0)
        votes = np.zeros((len(transformed[0].values), len(prior)))
        for member, weight in zip(aligned, self.weights + 1e-12, strict=True):
            if member.is_crisp:
                placed = np.flatnonzero(member.values >= 0)
                votes[placed, member.values[placed]] += weight
            else:
                votes += weight * member.values
        votes[~votes.any(axis=1)] = prior
        return votes / votes.sum(axis=1, keepdims=True)

    def factor(self, transformed: Members) -> np.ndarray | csr_array:
        """B. Where a member did not place an object, the other members' vote fills in for it."""
        gaps = [np.flatnonzero(member.labels < 0) for member in transformed]
        if not any(map(len, gaps)):
            return stack(transformed, self.weights)
        votes, filled = self.vote(transformed), []
        for member, rows, mapping in zip(transformed, gaps, self.mappings, strict=True):
            values, fill = member.membership.copy(), votes[rows]
            if self.kind != "matched":
                table = mapping.table + 1e-12
                fill = fill @ (table / table.sum(axis=0)).T
            values[rows] = fill
            filled.append(replace(member, values=values))
        return stack(filled, self.weights)


def fit_target(
    blocks: Blocks, sample: Sample, n_clusters: int, kind: str, weights: np.ndarray | None
) -> Target:
    """Screen and align the members on the sample, then weigh them on all objects."""
    check_choice(kind, "target", TARGETS)
    check_limit(n_clusters, MAX_CONSENSUS_CLUSTERS, "consensus clusters", "ask for fewer")
    chosen, faults = informative_members(sample, weights, n_clusters)
    panel = Panel.of(sample, chosen, weights)
    if kind == "matched" and weights is None:
        unrelated = unrelated_members(panel, sample)
        if related := [b for b in chosen if b not in unrelated] if unrelated else []:
            screened = Panel.of(sample, related, weights)
            # Members that cross each other look unrelated, yet may be needed to reach K clusters.
            if len(screened.counts) >= n_clusters:
                panel = screened
                faults |= dict.fromkeys(unrelated, "is unrelated to every other member")
    notes = _notes(sample, faults)
    for note in notes:
        warnings.warn(note, FcesqpWarning, stacklevel=6)
    mappings = map_members(panel, sample, find_guide(panel, sample, n_clusters), n_clusters)
    target = Target(kind, panel.chosen, mappings, panel.weights, notes)
    if weights is None:
        reliability = rdfci_of(fnmi_of(summed_tables(blocks, target.transform)))
        if kind == "matched":
            reliability *= [mapping.resolution for mapping in mappings]
        if reliability.sum() > 1e-12:
            target = replace(target, weights=reliability)
    total = len(panel.chosen) if kind == "paper" else target.weights.sum()
    return replace(target, weights=target.weights / total)


def _notes(sample: Sample, faults: dict[int, str]) -> list[str]:
    notes = []
    for fault in dict.fromkeys(faults.values()):
        names = [repr(sample.members[b].name) for b in sorted(faults) if faults[b] == fault]
        more = f" and {len(names) - 10} more" if len(names) > 10 else ""
        subject = "it" if len(names) == 1 else "each"
        notes.append(f"Set aside {', '.join(names[:10])}{more}: {subject} {fault}.")
    return notes
