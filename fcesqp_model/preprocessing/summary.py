"""Everything about an ensemble that does not depend on K, so that a range of K can share it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from .contingency import Agreement
from .matched.resampling import Resamples
from .panel import Panel
from .sample import Sample
from .screening import informative_members

CHANCE = "the members agree no more than random labels would"
_FULL_TRUST = 0.25  # times the upper quartile of the members' associations
_LEAST_TRUST = 1e-3


@dataclass(frozen=True)
class EnsembleSummary:
    """The sample, its hardened members with their contingency tables, and their resamples.

    Attributes:
        weights: The user's weight for each member of the ensemble, or None.
        trust: For each member of the panel, the user's weight if there is one. Otherwise 1, or less
            in proportion for a member whose association with the others is far below the usual.
        most_clusters: The largest K that this will be used for.
        set_aside: A sentence for each reason that members are not in the panel.
    """

    sample: Sample
    weights: np.ndarray | None
    panel: Panel
    trust: np.ndarray
    most_clusters: int
    set_aside: list[str]

    @classmethod
    def of(cls, sample: Sample, weights: np.ndarray | None, most_clusters: int) -> Self:
        chosen, set_aside = informative_members(sample, weights, most_clusters)
        panel = Panel.of(sample, chosen, weights)
        trust = _trust(panel.agreement) if weights is None else weights[panel.chosen]
        return cls(sample, weights, panel, trust / trust.max(), most_clusters, set_aside)

    @property
    def is_related(self) -> np.ndarray:
        """Whether each member of the panel agrees with the others about as well as is usual."""
        return _trust(self.panel.agreement) >= 0.5

    @cached_property
    def resamples(self) -> Resamples:
        """Made on first use, since members with K clusters need no guide."""
        return Resamples.of(self.sample, self.panel, self.trust, self.most_clusters)


def _trust(agreement: Agreement) -> np.ndarray:
    association = agreement.association
    full = _FULL_TRUST * np.quantile(association, 0.75, method="higher")
    if full == 0 or agreement.is_chance:
        return np.ones(len(association))
    return np.clip(association / full, _LEAST_TRUST, 1)
