"""The matrix that Eq. 18 is fitted to, R = Σ_b weight_b · U_b U_bᵀ = B Bᵀ, kept as a rule for B."""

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
from .matched.alignment import Alignment
from .matched.guides import count_separate_groups
from .matched.matching import fit_alignment
from .reliability import fnmi_of, rdfci_of, summed_tables
from .screening import check_ensemble_size
from .summary import CHANCE, EnsembleSummary

TARGETS = ("matched", "normalized", "paper")


@dataclass(frozen=True)
class Target:
    """How any object's base memberships become its row of B.

    Attributes:
        kind: One of `TARGETS`. Only ``"matched"`` fits the aligned members. The others use them
            for the vote alone.
        chosen: The positions of the members that take part, those of the alignment first.
        weights: The coefficient of each one's co-association in R.
        fills: For ``"normalized"``, a K × k matrix for each member. It takes the vote to the
            memberships that stand in where the member did not place an object.
        notes: Sentences on members that are set aside, agree by chance, or leave a choice open.
    """

    kind: str
    chosen: list[int]
    alignment: Alignment
    weights: np.ndarray
    fills: list[np.ndarray]
    notes: list[str]

    @property
    def is_pooled(self) -> bool:
        """Whether R is the co-association of the members' vote."""
        return self.kind == "matched" and self.alignment.pooled is not None

    def shares(self, n_members: int) -> np.ndarray:
        """Each member's share of the weights; 0 for one that was set aside."""
        shares = np.zeros(n_members)
        shares[self.chosen] = self.weights if self.weights.any() else 1
        return shares / shares.sum()

    def transform(self, members: Members) -> list[Member]:
        """The least that R needs to know of the objects. Those equal here are equal in R."""
        chosen = [members[b] for b in self.chosen]
        return self.alignment.encode(chosen) if self.kind == "matched" else chosen

    def terms(self, transformed: Members) -> tuple[Members, np.ndarray, np.ndarray]:
        """The partitions U and the weights in R = Σ weight · U Uᵀ, and the n × K vote."""
        if self.kind == "matched":
            views, vote = self.alignment.views(transformed)
            return views, self.alignment.view_weights, vote
        vote = self.alignment.views(self.alignment.encode(transformed))[1]
        if self.fills:
            pairs = zip(transformed, self.fills, strict=True)
            transformed = [_filled(member, vote, fill) for member, fill in pairs]
        return transformed, self.weights, vote

    def factor_and_vote(self, transformed: Members) -> tuple[np.ndarray | csr_array, np.ndarray]:
        partitions, weights, vote = self.terms(transformed)
        return stack(partitions, weights), vote

    def factor(self, transformed: Members) -> np.ndarray | csr_array:
        """B."""
        return self.factor_and_vote(transformed)[0]

    def vote(self, transformed: Members) -> np.ndarray:
        """The weighted mean of the aligned members that placed each object, n × K."""
        return self.terms(transformed)[2]


def _filled(member: Member, vote: np.ndarray, fill: np.ndarray) -> Member:
    gaps = np.flatnonzero(member.labels < 0)
    if not len(gaps):
        return member
    values = member.membership.copy()
    values[gaps] = vote[gaps] @ fill
    return Member(member.name, values, member.clusters)


def fit_target(blocks: Blocks, summary: EnsembleSummary, n_clusters: int, kind: str) -> Target:
    """Align the members on K clusters, weigh them, and warn of anything amiss with them."""
    check_choice(kind, "target", TARGETS)
    check_limit(n_clusters, MAX_CONSENSUS_CLUSTERS, "consensus clusters", "ask for fewer")
    sample, chosen, given = summary.sample, summary.panel.chosen, summary.weights
    notes = [] if kind == "paper" else list(summary.set_aside)
    if summary.panel.agreement.is_chance:
        notes.append(f"The clusters would not hold with other members: {CHANCE}.")
    for note in notes:
        warnings.warn(note, FcesqpWarning, stacklevel=6)

    alignment = fit_alignment(summary, n_clusters)
    guided = kind == "matched" and alignment.cells is not None
    if guided and 1 < n_clusters < (n_groups := count_separate_groups(summary.resamples)):
        notes.append(
            f"The members never join {n_groups} groups, so they do not say which of them belong "
            f"together at K = {n_clusters}: that choice is arbitrary."
        )
    target = Target(kind, chosen, alignment, alignment.weights, [], notes)
    if kind == "paper":
        check_ensemble_size(sample.members)
        chosen = chosen + sorted(set(range(len(sample.members))) - set(chosen))
        return replace(target, chosen=chosen, weights=printed_weights(blocks, given)[chosen])
    if kind == "normalized":
        weights = (
            rdfci_of(fnmi_of(summed_tables(blocks, target.transform)))
            if given is None
            else given[chosen]
        )
        weights = weights if weights.sum() > 1e-12 else np.ones(len(chosen))
        members = target.transform(sample.members)
        votes = sample.counts[:, None] * target.vote(members)
        tables = [(stack([member], np.ones(1)).T @ votes).T + 1e-12 for member in members]
        fills = [table / table.sum(axis=1, keepdims=True) for table in tables]
        return replace(target, weights=weights / weights.sum(), fills=fills)
    return target


def printed_weights(blocks: Blocks, given: np.ndarray | None) -> np.ndarray:
    """RDFCI_b/β, the coefficients of Eq. 17. Eq. 14 is undefined for one member, which gets 1."""
    if given is None:
        given = rdfci_of(fnmi_of(summed_tables(blocks, list)))
        given = given if len(given) > 1 else np.ones(1)
    return given / len(given)
