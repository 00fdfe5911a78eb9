"""Keeping the labels on which the members are clear.

Eq. 18 sums over pairs, so a small cluster hardly counts in it. Its optimum will give such a
cluster's column to a large one as slack, even if most members agree on the small cluster.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..preprocessing.matched.weighting import CLEAR_LEAD, winner_and_lead

_CORE = 0.1  # of an outvoted cluster's total vote


@dataclass(frozen=True)
class Majority:
    """An object whose vote has a clear winner takes that vote if Eq. 18 gave it another label.

    Attributes:
        columns: The column of the vote for each column of the solution.
        boost: A factor on each cluster's vote. It is above 1 only for a cluster that the members
            support but that is outvoted everywhere, and lets its likeliest objects keep it.
        lead: How far each cluster must lead the next to be a clear winner. For one that Eq. 18
            would leave with none of its objects, half of them do.
    """

    columns: np.ndarray
    boost: np.ndarray
    lead: np.ndarray

    @classmethod
    def of(
        cls, votes: np.ndarray, counts: np.ndarray, membership: np.ndarray, supported: np.ndarray
    ) -> Self:
        """From the solved rows: their ``votes``, weights and solution."""
        columns = linear_sum_assignment((membership.T * counts) @ votes, maximize=True)[1]
        votes, supported = votes[:, columns], supported[columns]
        boost = _boost(votes, counts, supported)
        winner, lead = winner_and_lead(votes * boost)
        least = np.full(len(columns), CLEAR_LEAD * lead.max())
        for j in np.setdiff1d(winner, winner[winner == membership.argmax(axis=1)]):
            median = np.quantile(
                lead[winner == j], 0.5, weights=counts[winner == j], method="inverted_cdf"
            )
            least[j] = min(least[j], median)
        return cls(columns, boost, np.maximum(0.999 * least, 1e-9))

    def reordered(self, order: np.ndarray) -> Self:
        return replace(
            self, columns=self.columns[order], boost=self.boost[order], lead=self.lead[order]
        )

    def keep(self, membership: np.ndarray, votes: np.ndarray) -> np.ndarray:
        """``membership``, with the vote in every row where it overrules a clear winner."""
        votes = votes[:, self.columns] * self.boost
        rows = np.flatnonzero(votes.argmax(axis=1) != membership.argmax(axis=1))
        winner, lead = winner_and_lead(votes[rows])
        rows, kept = rows[lead >= self.lead[winner]], membership.copy()
        kept[rows] = votes[rows] / votes[rows].sum(axis=1, keepdims=True)
        return kept


def _boost(votes: np.ndarray, counts: np.ndarray, supported: np.ndarray) -> np.ndarray:
    k = votes.shape[1]
    boost = np.ones(k)
    for _ in range(2 * k):  # a boost can take the last objects of another cluster
        winner, lead = winner_and_lead(votes * boost)
        won = np.bincount(winner, lead > 1e-6, k)
        outvoted = np.flatnonzero(supported & (won == 0) & votes.any(axis=0))
        if not len(outvoted):
            return boost
        j = outvoted[0]
        behind = votes[:, j] * boost[j] / (votes * boost).max(axis=1)
        order = np.argsort(-behind, kind="stable")
        last = np.searchsorted(np.cumsum(counts[order]), _CORE * (counts @ votes[:, j]))
        boost[j] *= 1.01 / behind[order[last]]
    return np.ones(k)  # the votes tell fewer than K kinds of object apart
