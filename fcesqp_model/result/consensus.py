"""The consensus of an ensemble in memory: every object's memberships, and their explanation."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .._support.labelling import membership_frame
from .._support.limits import check_matrix_rows
from ..ensemble import Ensemble
from ..ensemble.rows import take
from ..preprocessing.steps import matrix_of
from . import explain
from .fit import Fit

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

    def plot(self, kind: str = "coassociation") -> Figure:
        """A figure of kind ``"coassociation"``, ``"membership"``, ``"reliability"`` or ``"k"``."""
        from ..report.plots import plot

        return plot(self, kind)

    def save_report(self, path: str | Path, classes: Any = None) -> None:
        """Write one self-contained HTML page, with the scores against any true ``classes``."""
        from ..report.page import save_report

        save_report(self, path, None if classes is None else self.scores(classes))
