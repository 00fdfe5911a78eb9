"""Fitting the `Alignment`: what each base cluster means in terms of the K consensus clusters."""

from dataclasses import replace

import numpy as np

from ..._numerics.jit import kernel
from ...ensemble import Member
from ...ensemble.rows import distinct, row_keys
from ..summary import EnsembleSummary
from .alignment import Alignment, Mapping
from .guides import find_guides
from .renumbering import renumber_members
from .resampling import Resamples
from .weighting import level_weights, prefer_printed

_PURE = 0.75  # a cluster lies within a group that holds this much of it
_SHARP = 0.9  # the mean top membership to which a member is sharpened before it is merged
_MOST_SQUARINGS = 30
_POOLED_VIEWS = 20
_LEAST_SUPPORT = 0.1  # the share of the guides that must put some object in a cluster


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
        guides = find_guides(resamples, k)
        cells, guide = resamples.cells, np.eye(k)[guides].mean(axis=0)
        table = _merge_table(resamples, guides, k)
        guide_of_row = guide[resamples.cell_of]
        restated = _restate_labels(summary, has_k, table, guide_of_row)
    weights = level_weights(summary, restated, has_k, k)
    kept = {b: used for b, used in enumerate(in_use) if has_k[b]}
    orders = renumber_members(summary, kept, weights, guide_of_row, k)

    first, table_row = distinct(row_keys([table]))
    table_row = np.append(table_row, -1).astype(np.int32)
    views = np.where(has_k, np.cumsum(has_k), len(kept) + 1 + np.cumsum(~has_k) % _POOLED_VIEWS)
    views = np.unique(views, return_inverse=True)[1].tolist()
    sizes, supported = np.zeros(k), guide.max(axis=0, initial=0) >= _LEAST_SUPPORT
    guided_sizes = 0 if guide_of_row is None else panel.counts @ guide_of_row
    mappings, edges = [], panel.edges
    for b, (member, axes) in enumerate(zip(members, panel.axes, strict=True)):
        clusters = np.where(panel.numbers[b] >= 0, panel.numbers[b] + int(edges[b]), -1)
        if b in kept:
            codes, squarings = orders[b], 0
            own = np.bincount(codes[kept[b]], sample.sizes[panel.chosen[b]][kept[b]], k)
            sizes, supported = sizes + weights[b] * own, supported | (own > 0)
        else:
            codes, sizes = table_row[clusters], sizes + weights[b] * guided_sizes
            squarings = _squarings(member, sample.counts) if axes is None else -1
        mappings.append(Mapping(axes, clusters, b in kept, codes, squarings, views[b]))
    alignment = Alignment(
        mappings, weights, table[first], cells, guide, sizes / sizes.sum(), supported
    )
    if has_k.all() and summary.weights is None:
        renumbered = alignment.views(alignment.encode(members), fill=False)[0]
        return replace(alignment, weights=prefer_printed(renumbered, sample.counts, weights))
    return alignment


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


def _merge_table(resamples: Resamples, guides: np.ndarray, k: int) -> np.ndarray:
    """T, with s as a last column.

    A cluster spans groups if none holds `_PURE` of it, or if it holds most of a second group.
    """
    table, sizes = resamples.table, np.array([np.bincount(g, resamples.counts, k) for g in guides])
    merged, needed = np.zeros((table.shape[0], k + 1)), _PURE * table.sum(axis=1)
    shared = np.zeros_like(sizes)
    _count_merges(
        table.indptr, table.indices, table.data, guides.T.copy(), needed, sizes, shared, merged
    )
    return merged / len(guides)


@kernel
def _count_merges(
    starts: np.ndarray,
    cells: np.ndarray,
    counts: np.ndarray,
    guides: np.ndarray,
    needed: np.ndarray,
    sizes: np.ndarray,
    shared: np.ndarray,
    out: np.ndarray,
) -> None:
    n_guides, k = sizes.shape
    for c in range(len(out)):
        for entry in range(starts[c], starts[c + 1]):
            for g in range(n_guides):
                shared[g, guides[cells[entry], g]] += counts[entry]
        for g in range(n_guides):
            group, holds_another = k, False
            for j in range(k):
                if shared[g, j] >= needed[c]:
                    group = j
                elif 2 * shared[g, j] > sizes[g, j]:
                    holds_another = True
                shared[g, j] = 0
            out[c, k if holds_another else group] += 1
