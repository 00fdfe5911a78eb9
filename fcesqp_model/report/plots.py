"""The pictures of one consensus."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from .._support.arguments import check_choice
from ..errors import InputError
from .bars import bar_plot
from .style import INK, MUTED, Picture, cluster_colour, drawable, tidy
from .subject import Subject

SHOWN_OBJECTS = 300
NAMED_MEMBERS = 40  # more than these are drawn by rank

_KEPT_PER_CLUSTER = 8


def plot(result: Subject, kind: str = "coassociation", groups: Any = None) -> Figure:
    """One picture of ``result``. `Consensus.plot` lists the kinds."""
    drawers = {
        "coassociation": _coassociation,
        "membership": _membership,
        "reliability": _reliability,
        "k": _choice_of_k,
    }
    if check_choice(kind, "plot", [*drawers, "modes"]) == "modes":
        return bar_plot(mode_panels(result), result.index, groups)
    if groups is None:
        return drawers[kind](result)
    if kind != "membership":
        raise InputError(f'groups go with the plots "membership" and "modes", not with {kind!r}')
    return bar_plot({f"K = {result.n_clusters}": result.membership}, result.index, groups)


def mode_panels(result: Subject) -> dict[str, np.ndarray]:
    total = sum(len(mode.members) for mode in result.modes)
    return {
        f"Mode {number}\n{len(mode.members)} of {total}": mode.membership
        for number, mode in enumerate(result.modes)
    }


def shown_rows(result: Subject) -> np.ndarray:
    """The objects to draw: by cluster, and within each from the surest to the least sure.

    A large cluster is thinned evenly along that order, and a small one keeps a visible width.
    """
    labels = result.labels
    placed = np.flatnonzero(labels >= 0)
    strength = result.membership[placed, labels[placed]]
    order = placed[np.argsort(labels[placed] - strength / 2, kind="stable")]
    if len(order) <= SHOWN_OBJECTS:
        return order
    sizes = np.bincount(labels[placed])
    least = np.clip(SHOWN_OBJECTS // len(sizes), 1, _KEPT_PER_CLUSTER)
    counts = np.minimum(sizes, np.maximum(least, sizes * SHOWN_OBJECTS // len(order)))
    steps = [
        start + (np.arange(count) + 0.5) * size / count
        for start, size, count in zip(np.cumsum(sizes) - sizes, sizes, counts, strict=True)
        if count
    ]
    return order[np.concatenate(steps).astype(int)]


def _coassociation(result: Subject) -> Figure:
    rows = shown_rows(result)
    membership = result.membership[rows]
    panels = {
        "The ensemble's co-association, R": result.coassociation(rows),
        "The consensus, P Pᵀ": membership @ membership.T,
    }
    figure = Picture(figsize=(9, 4.5), layout="constrained")
    axes = figure.subplots(1, 2)
    extent = (0, len(rows), len(rows), 0)
    for ax, (title, matrix) in zip(axes, panels.items(), strict=True):
        image = ax.imshow(
            matrix, "Blues", vmin=0, vmax=1, extent=extent, aspect="auto", interpolation="nearest"
        )
        ax.set_title(title, fontsize=11)
        _mark_clusters(ax, result.labels[rows], both_axes=True)
        ax.spines[:].set_color(MUTED)
    figure.colorbar(image, ax=axes, shrink=0.8, pad=0.02, label="How much two objects go together")
    figure.supxlabel(_describe_rows(result, rows), fontsize=10)
    return figure


def _membership(result: Subject) -> Figure:
    rows = shown_rows(result)
    membership, labels = result.membership[rows], result.labels[rows]
    figure = Picture(figsize=(9, 3), layout="constrained")
    ax = figure.subplots()
    # An object's own cluster is drawn at the bottom, where its share can be read off the axis.
    own = membership[np.arange(len(rows)), labels]
    bottom, edges = own, np.arange(len(rows) + 1)
    for j in range(membership.shape[1]):
        draw = partial(ax.stairs, edges=edges, fill=True, color=cluster_colour(j), linewidth=0)
        top = bottom + np.where(labels == j, 0, membership[:, j])
        draw(np.where(labels == j, own, 0))
        draw(top, baseline=bottom, alpha=0.55)
        bottom = top
    ax.vlines(np.flatnonzero(np.diff(labels)) + 1, 0, 1, color="white", linewidth=1)
    ax.set(xlim=(0, len(rows)), ylim=(0, 1), ylabel="Membership")
    ax.set_xlabel(_describe_rows(result, rows))
    _mark_clusters(ax, labels, both_axes=False)
    ax.spines[["top", "right", "bottom"]].set_visible(False)
    return figure


def _reliability(result: Subject) -> Figure:
    panels = {
        "Reliability (RDFCI)": np.asarray(result.reliability),
        "Weight in the fit": np.asarray(result.weights),
        "Agreement": np.asarray(result.agreement),
    }
    order = np.argsort(-np.asarray(result.reliability), kind="stable")
    named, places = len(order) <= NAMED_MEMBERS, np.arange(len(order))
    figure = Picture(figsize=(9, 0.9 + 0.24 * len(order) if named else 3), layout="constrained")
    axes = figure.subplots(1, 3, sharex=not named, sharey=named, gridspec_kw={"wspace": 0.08})
    for ax, (title, values) in zip(axes, panels.items(), strict=True):
        values = np.nan_to_num(values[order])
        limits = (0, 1.05 * values.max() if title.startswith("Weight") else 1)
        if named:
            ax.barh(places, values, 0.7, color=INK)
            ax.set_xlim(limits)
            ax.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 2.5, 5]))
        else:
            ax.plot(places + 1, values, ".", color=INK, markersize=3, clip_on=False)
            ax.set_ylim(limits)
        ax.set_title(title, fontsize=11)
        tidy(ax, "x" if named else "y")
    if named:
        names = [drawable(result.ensemble.members[b].name, f"member {b}") for b in order]
        axes[0].set_yticks(places, names, parse_math=False)
        axes[0].set_ylim(len(order) - 0.4, -0.6)
    else:
        figure.supxlabel(f"{len(order):,} members, the most reliable first", fontsize=10)
    return figure


def _choice_of_k(result: Subject) -> Figure:
    scores = result.k_scores
    if scores is None:
        raise InputError("there is no choice of K to plot: solve with n_clusters='auto'")
    figure = Picture(figsize=(9, 2.4), layout="constrained")
    ax = figure.subplots()
    colours = [INK if k == result.n_clusters else MUTED for k in scores.index]
    ax.bar(scores.index, scores.to_numpy(), 0.7, color=colours)
    ax.set(xlabel="Number of clusters, K", ylabel="Score")
    ax.set_title(f"K = {result.n_clusters} was chosen", fontsize=11)
    ax.xaxis.set_major_locator(MaxNLocator(25, integer=True, min_n_ticks=1))
    if len(scores):
        ax.set_xlim(scores.index.min() - 0.7, scores.index.max() + 0.7)
    tidy(ax, "y")
    return figure


def _mark_clusters(ax: Axes, labels: np.ndarray, both_axes: bool) -> None:
    """Number each cluster's block, where there is room for its number."""
    clusters, starts, counts = np.unique(labels, return_index=True, return_counts=True)
    room = len(labels) / (19 if both_axes else 42)
    ticks: list[float] = []
    names = []
    for cluster, middle in zip(clusters, starts + counts / 2, strict=True):
        if not ticks or middle - ticks[-1] >= room * (1 if cluster > 9 else 0.65):
            ticks.append(middle)
            names.append(str(cluster))
    for axis in (ax.xaxis, ax.yaxis) if both_axes else (ax.xaxis,):
        axis.set_ticks(ticks, names, fontsize=9)
        axis.set_tick_params(length=0)


def _describe_rows(result: Subject, rows: np.ndarray) -> str:
    placed = int((result.labels >= 0).sum())
    if len(rows) == placed:
        return "Objects by cluster, the surest first"
    return f"{len(rows):,} of {placed:,} objects by cluster, the surest first (not to scale)"
