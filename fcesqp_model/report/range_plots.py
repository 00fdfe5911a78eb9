"""The pictures of a range of K: how clusters split, and the evidence for each K."""

import itertools
from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from .style import INK, MUTED, Picture, cluster_colour, tidy
from .subject import Subject

_LEAST_FLOW = 0.02  # the share of a cluster below which an edge into it is not drawn


def split_tree(results: Mapping[int, Subject], flows: pd.DataFrame) -> Figure:
    """A row of clusters for each K, and edges as wide as the objects that pass between them."""
    figure = Picture(figsize=(9, min(0.8 + 0.8 * len(results), 40)), layout="constrained")
    ax, level = figure.subplots(), {k: row for row, k in enumerate(results)}
    x = {(k, j): (j + 0.5) / k for k in list(results)[:1] for j in range(k)}
    for coarse, k in itertools.pairwise(results):
        # Each cluster goes below the mean position of its objects, which keeps edges from crossing.
        into = flows[flows["K"] == k]
        above = np.array([x[coarse, j] for j in into["parent"]])
        pull = np.bincount(into["cluster"], into["objects"] * above, k)
        means = pull / np.maximum(np.bincount(into["cluster"], into["objects"], k), 1)
        x |= {(k, int(j)): (rank + 0.5) / k for rank, j in enumerate(means.argsort(kind="stable"))}

    total = max(next(iter(results.values())).sizes.sum(), 1)
    shown = flows[flows["share"] >= _LEAST_FLOW]
    ends = shown[["parent_K", "parent", "K", "cluster"]].to_numpy()
    ax.add_collection(
        LineCollection(
            [[(x[a, i], level[a]), (x[b, j], level[b])] for a, i, b, j in ends.tolist()],
            colors=[cluster_colour(j) for j in shown["parent"]],
            linewidths=(0.6 + 22 * shown["objects"] / total).tolist(),
            alpha=0.45,
            zorder=1,
        )
    )
    for k, result in results.items():
        across = [x[k, j] for j in range(k)]
        areas = (170 + 1100 * result.sizes / total) * min(1, (30 / k) ** 2)
        ax.scatter(across, [level[k]] * k, areas, [cluster_colour(j) for j in range(k)])
        for j in range(k) if k <= 30 else ():
            ax.text(across[j], level[k], str(j), ha="center", va="center", color="white", size=8)
    ax.set(xlim=(0, 1), ylim=(len(results) - 0.5, -0.5), xticks=[])
    ax.set_yticks(list(level.values()), [f"K = {k}" for k in level])
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    return figure


def evidence(table: pd.DataFrame, best: int | None) -> Figure:
    """The score, the proportion of ambiguous pairs and each cluster's stability, against K."""
    figure = Picture(figsize=(9, 2.6), layout="constrained")
    score, pac, stability = figure.subplots(1, 3, sharex=True)
    score.bar(
        table.index, table["score"], 0.7, color=[INK if k == best else MUTED for k in table.index]
    )
    pac.plot(table.index, table["pac"], "o-", color=INK, clip_on=False)
    for j, (_, values) in enumerate(table.filter(regex=r"^stability_\d").items()):
        stability.plot(
            table.index, values, "o-", color=cluster_colour(j), ms=4, lw=0.8, clip_on=False
        )
    titles = ("Score (high is good)", "Ambiguous pairs (low is good)", "Stability of each cluster")
    for ax, title in zip((score, pac, stability), titles, strict=True):
        ax.set_title(title, fontsize=11)
        ax.set(xlabel="K", ylim=(0, 1 if ax is stability else None))
        ax.xaxis.set_major_locator(MaxNLocator(10, integer=True, min_n_ticks=1))
        tidy(ax, "y")
    return figure
