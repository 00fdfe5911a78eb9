"""One point of the Pareto set, and the whole set as a picture."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from matplotlib.figure import Figure

INDEX_NAMES = {"xie_beni": "Xie-Beni index", "wb_index": "WB index"}


@dataclass(frozen=True, eq=False)
class ParetoSolution:
    """A fuzzy partition on weighted features. NumPy sees it as its membership matrix.

    Attributes:
        n_clusters: K.
        n_features: How many features have a weight above zero.
        fuzzifier: m.
        xie_beni, wb_index: The Xie-Beni and WB indices, on the features that the search's
            ``index_on`` names. Lower is better.
        features: The names, or for an array the numbers, of those features, heaviest first.
        weights: One weight in [0, 1] for each column of the input.
        membership: M × K; rows sum to 1.
    """

    n_clusters: int
    n_features: int
    fuzzifier: float
    xie_beni: float
    wb_index: float
    features: tuple[Hashable, ...] = field(repr=False)
    weights: np.ndarray = field(repr=False)
    membership: np.ndarray = field(repr=False)

    @property
    def labels(self) -> np.ndarray:
        return self.membership.argmax(axis=1)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.membership, dtype=dtype, copy=copy)


def plot_pareto(pareto: Sequence[ParetoSolution], picked: ParetoSolution, index: str) -> Figure:
    """The feature count against an index, with a marker for each K, as in the paper's Fig. 3."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.subplots()
    points = np.array([(getattr(solution, index), solution.n_features) for solution in pareto])
    counts = np.array([solution.n_clusters for solution in pareto])
    axes.plot(*points.T, color="0.8", zorder=1)
    for n, k in enumerate(np.unique(counts)):
        axes.scatter(*points[counts == k].T, marker="os^Dv"[n % 5], label=f"K = {k}")
    ring: dict[str, Any] = {"s": 180, "facecolors": "none", "edgecolors": "black"}
    axes.scatter(getattr(picked, index), picked.n_features, label="picked", **ring)
    axes.set(
        title="Pareto set", xlabel=f"{INDEX_NAMES[index]} (lower is better)", ylabel="Features"
    )
    axes.yaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.xaxis.set_major_locator(MaxNLocator(5))
    axes.margins(0.1)
    axes.legend(labelspacing=0.8, borderpad=0.7)
    return figure
