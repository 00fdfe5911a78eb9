"""Fitting the `Alignment`: what each base cluster means in terms of the K consensus clusters."""

from dataclasses import replace

import numpy as np

from ...ensemble import Member
from ...ensemble.rows import distinct, row_keys
from ..summary import EnsembleSummary
from .alignment import Alignment, Mapping
from .guides import find_guides
from .merging import merge_table
from .pooling import pool_if_needed
from .renumbering import renumber_members
from .weighting import level_weights, prefer_printed

_SHARP = 0.9  # the mean top membership to which a member is sharpened before it is merged
_MOST_SQUARINGS = 30
_POOLED_VIEWS = 10


def fit_alignment(summary: EnsembleSummary, k: int) -> Alignment:
    """Find the guides if any member needs them, then weigh and renumber the members."""
    sample, panel = summary.sample, summary.panel
    members = [sample.members[b] for b in panel.chosen]
    in_use = [_clusters_in_use(sample.members[b], sample.sizes[b]) for b in panel.chosen]
    has_k = np.array([len(used) == k for used in in_use])

    cells, guide, table, guide_of_row = None, np.empty((0, k)), np.empty((0, k + 1)), None
    restated = panel.labels
    if not has_k.all():
        resamples = summary.resamples
        guide = np.eye(k)[find_guides(resamples, k)].mean(axis=0)
        cells, table = resamples.cells, merge_table(resamples, guide)
        guide_of_row = guide[resamples.cell_of]
        restated = _restate_labels(summary, has_k, table, guide_of_row)
    weights = level_weights(summary, restated, has_k, k)
    kept = {b: used for b, used in enumerate(in_use) if has_k[b]}
    orders = renumber_members(summary, kept, weights, guide_of_row, k)

    first, table_row = distinct(row_keys([table]))
    table_row = np.append(table_row, -1).astype(np.int32)
    views = np.where(has_k, np.cumsum(has_k), len(kept) + 1 + np.cumsum(~has_k) % _POOLED_VIEWS)
    views = np.unique(views, return_inverse=True)[1].tolist()
    sizes = np.zeros(k)
    guided_sizes = 0 if guide_of_row is None else panel.counts @ guide_of_row
    mappings, edges = [], panel.edges
    for b, (member, axes) in enumerate(zip(members, panel.axes, strict=True)):
        clusters = np.where(panel.numbers[b] >= 0, panel.numbers[b] + int(edges[b]), -1)
        if b in kept:
            codes, squarings = orders[b], 0
            own_sizes = sample.sizes[panel.chosen[b]][kept[b]]
            sizes = sizes + weights[b] * np.bincount(codes[kept[b]], own_sizes, k)
        else:
            codes, sizes = table_row[clusters], sizes + weights[b] * guided_sizes
            squarings = _squarings(member, sample.counts) if axes is None else -1
        mappings.append(Mapping(axes, clusters, b in kept, codes, squarings, views[b]))
    alignment = Alignment(mappings, weights, table[first], cells, guide, sizes / sizes.sum())
    coded = alignment.encode(members)
    if has_k.all() and summary.weights is None:
        own = [alignment.renumbered(coded, b) for b in range(len(members))]
        alignment = replace(alignment, weights=prefer_printed(own, sample.counts, weights))
    return pool_if_needed(alignment, summary, coded)


def _clusters_in_use(member: Member, sizes: np.ndarray) -> np.ndarray:
    if member.is_crisp or sizes.all():
        return np.flatnonzero(sizes)
    return np.flatnonzero(member.values.any(axis=0))


def _restate_labels(
    summary: EnsembleSummary, has_k: np.ndarray, table: np.ndarray, guide: np.ndarray
) -> np.ndarray:
    """The panel's labels, where each member without K clusters has its likeliest groups instead."""
    panel, k = summary.panel, guide.shape[1]
    restated, likeliest = panel.labels.copy(), guide.argmax(axis=1)
    by_member = np.split(table.argmax(axis=1), panel.edges[1:-1])
    for b in np.flatnonzero(~has_k):
        groups = np.append(by_member[b], -1)[panel.labels[b]]
        restated[b] = np.where(groups == k, likeliest, groups)
    return restated


def _squarings(member: Member, counts: np.ndarray) -> int:
    """How often a fuzzy member is squared to become `_SHARP`.

    Flat memberships would add up to the most in whichever group takes the most clusters.
    """
    if member.is_crisp:
        return 0
    placed = member.labels >= 0
    powers, weights, ones = member.values[placed], counts[placed], np.ones(member.n_clusters)
    powers /= np.take_along_axis(powers, member.labels[placed, None], axis=1)
    for squarings in range(_MOST_SQUARINGS):
        if weights @ (1 / (powers @ ones)) >= _SHARP * weights.sum():
            return squarings
        np.square(powers, out=powers)
    return _MOST_SQUARINGS
