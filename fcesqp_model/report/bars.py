"""The bar plot of population genetics: a stacked bar for every object, grouped by population."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .._support.arguments import by_object
from .style import Picture, cluster_colour, drawable

MAX_BARS = 3000  # two to a pixel; above this, a bar is the mean of neighbouring objects
NAMED_OBJECTS = 60
_NAMED_GROUPS = 75  # as many upright names as fit across the picture


def bar_plot(panels: Mapping[str, np.ndarray], index: pd.Index, groups: Any = None) -> Figure:
    """A row of bars for each matrix of memberships, with the objects in the same order in all."""
    codes, names = _group_codes(groups, index)
    order = bar_order(max(panels.values(), key=lambda values: values.shape[1]), codes)
    n, codes = len(order), codes[order]
    edges = np.linspace(0, n, min(n, MAX_BARS) + 1).astype(int)
    borders = np.flatnonzero(np.diff(codes)) + 1
    edges = np.union1d(edges, borders) if len(borders) <= MAX_BARS else edges

    height = 1.2 + (1.9 if len(panels) == 1 else 0.95) * len(panels)
    figure = Picture(figsize=(10, min(height, 60)), layout="constrained")
    axes = figure.subplots(len(panels), squeeze=False)[:, 0]
    for ax, (title, membership) in zip(axes, panels.items(), strict=True):
        heights = np.add.reduceat(membership[order], edges[:-1]) / np.diff(edges)[:, None]
        tops = heights.cumsum(axis=1)
        for j, (top, bottom) in enumerate(zip(tops.T, (tops - heights).T, strict=True)):
            ax.stairs(top, edges, baseline=bottom, fill=True, color=cluster_colour(j), linewidth=0)
        if n <= NAMED_OBJECTS:
            ax.vlines(edges, 0, 1, color="white", linewidth=0.8)
        if len(borders) < MAX_BARS / 10:
            ax.vlines(borders, 0, 1, color="black", linewidth=1)
        ax.set(xlim=(0, n), ylim=(0, 1), xticks=[], yticks=[])
        ax.set_ylabel(title, rotation=0, ha="right", va="center", fontsize=10)

    if n <= NAMED_OBJECTS:
        ids = [drawable(index[i], f"row {i}") for i in order]
        axes[-1].set_xticks(np.arange(n) + 0.5, ids, rotation=90, fontsize=8, parse_math=False)
        axes[-1].tick_params(length=0)
    if groups is not None:
        _name_groups(axes[0], np.array([0, *borders, n]), names)
    return figure


def bar_order(membership: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """The objects by group, then by strongest cluster, the group's main one first, and strength."""
    labels, k = membership.argmax(axis=1), membership.shape[1]
    pairs = pd.factorize(codes.astype(np.int64) * k + labels)[0]
    return np.lexsort((-membership.max(axis=1), labels, -np.bincount(pairs)[pairs], codes))


def _group_codes(groups: Any, index: pd.Index) -> tuple[np.ndarray, list[Any]]:
    """Each object's group, in the order of a Categorical or else of first appearance."""
    if groups is None:
        return np.zeros(len(index), np.intp), [""]
    values = by_object(groups, index, "groups", gaps=True)
    codes, names = values.factorize(isinstance(values.dtype, pd.CategoricalDtype), False)
    return codes, ["no group" if name is pd.NA or name != name else name for name in names]


def _name_groups(ax: Axes, bounds: np.ndarray, names: list[Any]) -> None:
    """Write each group's name above it, upright unless all fit lying down."""
    shown, middles, n = [], (bounds[:-1] + bounds[1:]) / 2, bounds[-1]
    last = -np.inf
    for g, middle in enumerate(middles):
        if middle - last >= n / _NAMED_GROUPS:
            shown.append(g)
            last = middle
    texts = [drawable(names[g], f"group {g}") for g in shown]
    room = 110 * np.diff(bounds)[shown] / n  # in characters
    fits = all(len(text) < width for text, width in zip(texts, room, strict=True))
    top = ax.secondary_xaxis("top")
    top.set_xticks(middles[shown], texts, rotation=0 if fits else 90, fontsize=9, parse_math=False)
    top.tick_params(length=0)
