"""The consensus at several K, and the evidence for choosing among them."""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .._support.arguments import check_choice
from .._support.labelling import list_names
from ..preprocessing.choose_k import LEAST_SCORE
from .consensus import Consensus

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class ConsensusRange:
    """What `consensus_range` returns.

    Attributes:
        results: The `Consensus` at each K, from the smallest. A cluster that persists from one K
            to the next keeps its number.
        scores: The ensemble's support for each K, as ``n_clusters="auto"`` measures it.
        notes: Each K that constraints rule out, and any reason to doubt the best K.
    """

    results: dict[int, Consensus]
    scores: pd.Series
    notes: list[str]

    @property
    def best(self) -> int | None:
        """The K with the highest score, or None if none reaches `LEAST_SCORE`."""
        known = self.scores[self.scores >= LEAST_SCORE]
        return int(known.idxmax()) if len(known) else None

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row per K: members used, modes, clusters filled, score, PAC, and the stabilities."""
        rows = {
            k: {
                "members": np.count_nonzero(result.weights),
                "modes": len(result.modes),
                "filled": np.count_nonzero(result.sizes),
                "score": self.scores[k],
                "pac": result.pac if len(result.members_used) > 1 else np.nan,
                "least_stability": np.nanmin(result.stability),
                **{f"stability_{j}": value for j, value in enumerate(result.stability)},
            }
            for k, result in self.results.items()
        }
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("K")

    @cached_property
    def flows(self) -> pd.DataFrame:
        """How many ``objects`` pass from each ``parent`` into each ``cluster`` of the next K.

        ``share`` is their part of that cluster.
        """
        rows = []
        for (before, coarse), (k, fine) in itertools.pairwise(self.results.items()):
            both = (coarse.labels >= 0) & (fine.labels >= 0)
            counts = np.bincount(coarse.labels[both] * k + fine.labels[both])
            for cell in np.flatnonzero(counts).tolist():
                parent, j = divmod(cell, k)
                rows.append((before, parent, k, j, counts[cell], counts[cell] / fine.sizes[j]))
        return pd.DataFrame(
            rows, columns=["parent_K", "parent", "K", "cluster", "objects", "share"]
        )

    def to_frame(self) -> pd.DataFrame:
        """A row per object: ``label_K`` for each K, then the memberships as ``kK:cluster``."""
        columns = {f"label_{k}": result.labels for k, result in self.results.items()}
        for k, result in self.results.items():
            columns |= {f"k{k}:{j}": column for j, column in enumerate(result.membership.T)}
        return pd.DataFrame(columns, index=self._index)

    def plot(self, kind: str = "membership", groups: Any = None) -> Figure:
        """A figure of kind ``"membership"``, ``"tree"`` or ``"evidence"``.

        The first stacks a bar plot for each K, with the objects sorted into any ``groups``.
        """
        from ..report import bars, range_page, range_plots

        if check_choice(kind, "plot", ("membership", "tree", "evidence")) == "membership":
            return bars.bar_plot(range_page.membership_panels(self.results), self._index, groups)
        if kind == "tree":
            return range_plots.split_tree(self.results, self.flows)
        return range_plots.evidence(self.table, self.best)

    def save_report(self, path: str | Path, groups: Any = None) -> None:
        """Write one self-contained HTML page, with the three figures, the table and any modes."""
        from ..report.range_page import save_range_report

        save_range_report(
            self.results,
            self.table,
            self.flows,
            self.best,
            self.notes,
            self.summary(),
            path,
            groups,
        )

    def summary(self) -> str:
        """The table without the single clusters, and what there is to say of each K."""
        table = self.table.loc[:, :"least_stability"].reset_index()
        used = dict.fromkeys(name for r in self.results.values() for name in r.members_used)
        lines = [
            f"Consensus of {len(used):,} members on {len(self._index):,} objects",
            f"Members: {list_names(list(used))}",
            table.to_string(index=False, float_format="{:.3f}".format, na_rep=""),
            f"Best supported K: {self.best or 'none'}",
            *self.notes,
        ]
        for k, result in self.results.items():
            stopped = [] if result.status.endswith("optimal") else [f"Stopped: {result.status}."]
            broken = [f"Violated: {text}" for text in result.violations]
            lines += [f"K = {k}: {line}" for line in (*stopped, *result.remarks, *broken)]
        return "\n".join(lines)

    def __repr__(self) -> str:
        return self.summary()

    @property
    def _index(self) -> pd.Index:
        return next(iter(self.results.values())).index
