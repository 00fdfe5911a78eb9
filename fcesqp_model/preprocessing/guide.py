"""The guide: a first, crisp partition into K groups, on which the members are then aligned."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from ..cells import cell_means, cut_cells
from .linkage import average_linkage
from .sample import Sample
from .screening import Panel
from .similarity import cluster_edges
from .spectrum import Spectrum, walk_spectrum

_MEAN_COSINE = 0.5  # times 1/K
_CELLS = 400
_FUZZY_HINT = 1e-3
_SMALL = 0.1  # times M/K


@dataclass(frozen=True)
class Guide:
    """K groups, or fewer if the members tell fewer kinds of object apart.

    Attributes:
        groups: The group of each sampled object.
        affinity: For each member of the panel, a row per cluster and a column per group. The sum
            of the rows of an object's clusters is largest for its group.
    """

    groups: np.ndarray
    affinity: list[np.ndarray]


def find_guide(panel: Panel, sample: Sample, n_clusters: int) -> Guide:
    """Embed the objects by diffusion, link them into K groups, and settle the boundaries."""
    spectrum = walk_spectrum(panel, rank=4 * n_clusters + 40)
    modes, points = _diffuse(spectrum, panel.counts, _MEAN_COSINE / n_clusters)
    cells = cut_cells(points, panel.counts, np.zeros(len(points)), max(_CELLS, 4 * n_clusters))
    mean, weights = cell_means(cells, panel.counts)
    similarity = _gram(mean @ points) + _FUZZY_HINT * _fuzzy_overlap(panel, sample, cells)
    groups = average_linkage(similarity, weights, n_clusters)
    rival, kept = _without_small_groups(similarity, weights, groups, n_clusters)
    if not kept.all():
        # The more objects a small group has, the cleaner the split that replaces it must be.
        lost = np.bincount(groups, weights)[_is_small(groups, weights, n_clusters)].max()
        if _confusion(panel, spectrum.incidence, rival[cells], kept[cells]) < min(0.5, 2 / lost):
            groups = rival
    groups, centres = _settle(points, panel.counts, groups[cells])
    affinity = np.zeros((len(modes), n_clusters))
    affinity[:, : len(centres)] = modes @ centres.T
    return Guide(groups[panel.row_of], np.split(affinity, cluster_edges(panel.sizes)[1:-1]))


def _gram(points: np.ndarray) -> np.ndarray:
    return points @ points.T


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.sqrt(np.einsum("ij,ij->i", rows, rows)), 1e-300)[:, None]


def _diffuse(spectrum: Spectrum, counts: np.ndarray, aim: float) -> tuple[np.ndarray, np.ndarray]:
    """The modes and the objects' directions after t steps of the walk.

    t is the least in [1, 4096] at which the mean cosine between objects reaches ``aim``.
    """
    points = spectrum.incidence @ spectrum.modes
    squares, shares = points * points, counts / counts.sum()
    low, high = 0.0, 12.0
    for _ in range(10):
        middle = (low + high) / 2
        decay = spectrum.values ** (2**middle)
        mean = shares / np.sqrt(np.maximum(squares @ decay, 1e-300)) @ points
        low, high = (low, middle) if mean * mean @ decay >= aim else (middle, high)
    decay = spectrum.values ** (2**high / 2)
    alive = decay > 1e-4
    return spectrum.modes[:, alive] * decay[alive], _unit(points[:, alive] * decay[alive])


def _fuzzy_overlap(panel: Panel, sample: Sample, cells: np.ndarray) -> np.ndarray | float:
    """The cells' fuzzy co-association. It decides where the hardened members leave a tie."""
    fuzzy = [sample.members[b] for b in panel.chosen if not sample.members[b].is_crisp]
    if not fuzzy:
        return 0.0
    mean = cell_means(cells[panel.row_of], sample.counts)[0]
    return _gram(_unit(np.hstack([mean @ member.values for member in fuzzy])))


def _is_small(groups: np.ndarray, weights: np.ndarray, n_clusters: int) -> np.ndarray:
    return np.bincount(groups, weights) < _SMALL * weights.sum() / n_clusters


def _without_small_groups(
    similarity: np.ndarray, weights: np.ndarray, groups: np.ndarray, n_clusters: int
) -> tuple[np.ndarray, np.ndarray]:
    """K groups formed without any small one, and which items formed them.

    The other items join their nearest group. If too few items are left, ``groups`` stand.
    """
    kept, rest = np.ones(len(groups), bool), groups
    while (small := _is_small(rest, weights[kept], n_clusters)).any():
        kept[kept] = ~small[rest]
        if kept.sum() < n_clusters:
            return groups, np.ones(len(groups), bool)
        rest = average_linkage(similarity[np.ix_(kept, kept)], weights[kept], n_clusters)
    rival = (cell_means(rest, weights[kept])[0] @ similarity[kept]).argmax(axis=0)
    rival[kept] = rest
    return rival, kept


def _confusion(panel: Panel, incidence: csr_array, groups: np.ndarray, kept: np.ndarray) -> float:
    """How badly the members mix up two of ``groups``, judged on the ``kept`` objects.

    A member's ratio of co-association between and within groups is taken at its worst pair. The
    result is the upper quartile over the members with enough clusters to keep all groups apart.
    """
    shares = (cell_means(groups, panel.counts * kept)[0] @ incidence).toarray()
    ratios = [
        np.triu(_gram(_unit(profile)), 1).max()
        for profile in np.split(shares, cluster_edges(panel.sizes)[1:-1], axis=1)
        if np.count_nonzero(profile.any(axis=0)) >= len(profile)
    ]
    return float(np.quantile(ratios, 0.75)) if ratios else 1.0


def _settle(
    points: np.ndarray, counts: np.ndarray, groups: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Spherical k-means from ``groups``, which moves objects that linkage placed too early."""
    rows = np.arange(len(points))
    for _ in range(10):
        members = np.zeros((len(points), groups.max() + 1))
        members[rows, groups] = counts
        centres = _unit(members.T @ points)
        cosine = points @ centres.T
        cosine[rows, groups] += 1e-9  # stay on a tie
        moved = cosine.argmax(axis=1)
        if (moved == groups).all() or np.count_nonzero(np.bincount(moved)) < len(centres):
            break
        groups = moved
    return groups, centres
