"""What every baseline returns."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from .._support.labelling import membership_frame


@dataclass(frozen=True, eq=False, repr=False)
class BaselineResult:
    """One method's consensus.

    Attributes:
        method: The method's name.
        labels: M integers, numbered by first appearance; -1 where no member placed the object.
        membership: M × K. Rows sum to 1, are one-hot for a crisp method, and are zero where no
            member placed the object.
        index: The objects' ids.
        notes: Sentences on anything that the user should know about this run.
    """

    method: str
    labels: np.ndarray
    membership: np.ndarray
    index: pd.Index
    notes: list[str]

    @property
    def n_clusters(self) -> int:
        return self.membership.shape[1]

    @property
    def sizes(self) -> np.ndarray:
        """The number of objects with each label."""
        return np.bincount(self.labels[self.labels >= 0], minlength=self.n_clusters)

    def to_frame(self) -> pd.DataFrame:
        """A row per object: its label and its memberships."""
        return membership_frame(self.labels, self.membership, self.index)

    def summary(self) -> str:
        """A few lines for a person to read."""
        lines = [
            f"{self.method}: {len(self.labels):,} objects in {self.n_clusters} clusters",
            f"Cluster sizes: {', '.join(map(str, self.sizes))}",
        ]
        return "\n".join(lines + self.notes)

    __repr__ = summary
