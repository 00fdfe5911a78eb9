"""The consensus of an ensemble in memory: every object's memberships, and their explanation."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from .._support.labelling import membership_frame
from .._support.limits import check_matrix_rows
from ..ensemble import Ensemble
from ..ensemble.rows import take
from ..preprocessing.steps import matrix_of
from . import explain
from .ambiguity import ambiguous_pairs
from .fit import Fit
from .modes import find_modes
from .numbering import empty_notes

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Consensus(Fit):
    """What `consensus` returns. `Fit` describes the rest of its attributes.

    Attributes:
        membership: M × K. Rows sum to 1, and are zero where no member placed the object.
        labels: M integers, numbered by first appearance; -1 where no member placed the object.
        ensemble: The members.
    """

    membership: np.ndarray
    labels: np.ndarray
    ensemble: Ensemble
    _refit: Callable[[Ensemble], Consensus]

    @property
    def index(self) -> pd.Index:
        """The objects' ids."""
        return self.ensemble.index

    @cached_property
    def reliability(self) -> np.ndarray:
        """Each member's RDFCI (Eq. 14), as the member was given."""
        return explain.reliability(self.ensemble.members)

    @cached_property
    def agreement(self) -> np.ndarray:
        """Eq. 8 between each member's labels and the consensus labels; 1 if they are the same."""
        return explain.agreement(self.ensemble.members, self.labels, self.n_clusters)

    @cached_property
    def uncertainty(self) -> np.ndarray:
        """The entropy of each object's memberships, from 0 to 1; NaN if it was not placed."""
        return explain.uncertainty(self.membership, self.labels)

    @cached_property
    def stability(self) -> np.ndarray:
        """The mean co-association within each cluster, from 0 to 1; NaN for an empty one."""
        return explain.stability(
            self.ensemble.members, self._extension.target, self.labels, self.sizes
        )

    @cached_property
    def pac(self) -> float:
        """The proportion of pairs that between 10% and 90% of the members put together."""
        return ambiguous_pairs(self.ensemble.members, self._extension.target, self.labels)

    @cached_property
    def modes(self) -> list[Mode]:
        """The distinct solutions that the members fall into, the largest first."""
        used = np.flatnonzero(self.weights)
        mode_of = find_modes([self.ensemble.members[b] for b in used], self.membership)
        names = np.array(self.members_used, object)
        return [Mode(names[mode_of == m].tolist(), self) for m in range(mode_of.max() + 1)]

    @property
    def remarks(self) -> list[str]:
        if len(self.modes) == 1:
            return self.notes
        *sizes, last = (str(len(mode.members)) for mode in self.modes)
        return [
            *self.notes,
            f"The members with {self.n_clusters} clusters fall into {len(self.modes)} modes, of "
            f"{', '.join(sizes)} and {last}: distinct solutions, which this consensus blends.",
        ]

    def numbered_like(self, other: Consensus) -> Consensus:
        """This consensus, with each cluster numbered as the one of ``other`` that it overlaps most.

        ``other`` has at most as many clusters. The rest take the next numbers.
        """
        if self._keeps_numbers:
            return self
        ours, theirs = self.membership.T @ self.membership, other.membership.T @ other.membership
        scale = np.sqrt(np.outer(theirs.diagonal(), ours.diagonal())) + 1e-300
        kept = linear_sum_assignment(other.membership.T @ self.membership / scale, maximize=True)[1]
        order = np.concatenate([kept, np.setdiff1d(np.arange(self.n_clusters), kept)])
        labels = np.append(np.argsort(order), -1)[self.labels]
        sizes = self.sizes[order]
        return replace(
            self,
            membership=self.membership[:, order],
            labels=labels,
            sizes=sizes,
            notes=[n for n in self.notes if n not in empty_notes(self.sizes)] + empty_notes(sizes),
            solution=self.solution.reordered(order),
            _extension=self._extension.reordered(order),
        )

    def coassociation(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """The matrix R that was fitted, for the objects at the positions ``rows``."""
        members = take(self.ensemble.members, rows)
        check_matrix_rows(len(members[0].values))
        return matrix_of(self._extension.target, members)

    def to_frame(self) -> pd.DataFrame:
        """A row per object: its label and its memberships."""
        return membership_frame(self.labels, self.membership, self.index)

    def object_table(self) -> pd.DataFrame:
        """A row per object: its label, its membership of that cluster, and its uncertainty."""
        columns = {
            "label": self.labels,
            "membership": self.membership.max(axis=1),
            "uncertainty": self.uncertainty,
        }
        return pd.DataFrame(columns, index=self.index)

    def member_table(self) -> pd.DataFrame:
        """A row per member: its kind, clusters, objects, reliability, weight and agreement."""
        members = self.ensemble.members
        columns = {
            "kind": ["crisp" if member.is_crisp else "fuzzy" for member in members],
            "clusters": [member.n_clusters for member in members],
            "placed": [np.count_nonzero(member.labels >= 0) for member in members],
            "reliability": self.reliability,
            "weight": self.weights,
            "agreement": self.agreement,
        }
        return pd.DataFrame(columns, index=pd.Index(self.ensemble.names, name="member"))

    def cluster_table(self) -> pd.DataFrame:
        """A row per cluster: its objects, the sum of its memberships, and its stability."""
        columns = {
            "size": self.sizes,
            "fuzzy_size": self.membership.sum(axis=0),
            "stability": self.stability,
        }
        return pd.DataFrame(columns).rename_axis("cluster")

    def scores(self, classes: Any) -> dict[str, float]:
        """NMI (Eq. 34) and adjusted Rand against true classes. A Series is joined on the ids."""
        return explain.scores(classes, self.labels, self.index)

    def plot(self, kind: str = "coassociation", groups: Any = None) -> Figure:
        """A figure of the "coassociation", "membership", "modes", "reliability" or "k".

        With ``groups``, a population for each object, the memberships are drawn as a bar plot of
        every object, sorted into those groups.
        """
        from ..report.plots import plot

        return plot(self, kind, groups)

    def save_report(self, path: str | Path, classes: Any = None, groups: Any = None) -> None:
        """Write one self-contained HTML page, with the scores against any true ``classes``."""
        from ..report.page import save_report

        save_report(self, path, None if classes is None else self.scores(classes), groups)

    def _objects(self) -> tuple[np.ndarray, np.ndarray, pd.Index]:
        return self.membership, self.labels, self.index


@dataclass(frozen=True, eq=False)
class Mode:
    """Members that found the same solution.

    Attributes:
        members: Their names.
    """

    members: list[str]
    _whole: Consensus = field(repr=False)

    @cached_property
    def consensus(self) -> Consensus:
        """The consensus of these members alone, numbered like that of all."""
        whole = self._whole
        if len(whole.modes) == 1:
            return whole
        positions = pd.Index(whole.ensemble.names).get_indexer(self.members)
        return whole._refit(whole.ensemble.select(positions)).numbered_like(whole)

    @property
    def membership(self) -> np.ndarray:
        return self.consensus.membership

    @property
    def labels(self) -> np.ndarray:
        return self.consensus.labels
