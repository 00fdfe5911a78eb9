"""The guide: a first, crisp partition into K groups, on which the members are then aligned."""

from dataclasses import dataclass

import numpy as np

from ..._numerics.quantisation import cell_means, cut_cells
from ..coassociation import coassociation, unit_rows
from ..sample import Sample
from ..screening import Panel
from ..similarity import cluster_edges
from .outliers import link_groups
from .spectrum import Spectrum, walk_spectrum

_MEAN_COSINE = 0.5  # times 1/K
_CELLS = 400
_FUZZY_HINT = 1e-3


@dataclass(frozen=True)
class Guide:
    """K groups, or fewer if the members tell fewer kinds of object apart.

    Attributes:
        groups: The group of each sampled object.
        outliers: Whether it is in a small group that had to join a large one.
        affinity: For each member of the panel, a row per cluster and a column per group. The sum
            of the rows of an object's clusters is largest for its group.
    """

    groups: np.ndarray
    outliers: np.ndarray
    affinity: list[np.ndarray]


def find_guide(panel: Panel, sample: Sample, n_clusters: int) -> Guide:
    """Embed the objects by diffusion, link them into K groups, and settle the boundaries."""
    spectrum = walk_spectrum(panel, rank=4 * n_clusters + 40)
    modes, points = _diffuse(spectrum, panel.counts, _MEAN_COSINE / n_clusters)
    cells = cut_cells(points, panel.counts, np.zeros(len(points)), max(_CELLS, 4 * n_clusters))
    mean, weights = cell_means(cells, panel.counts)
    similarity = coassociation(mean @ points) + _FUZZY_HINT * _fuzzy_overlap(panel, sample, cells)
    overlap = (mean @ spectrum.incidence).toarray() * weights[:, None]
    groups, core = link_groups(similarity, weights, overlap, cluster_edges(panel.sizes), n_clusters)
    groups, centres = _settle(points, panel.counts, groups[cells])
    affinity = np.zeros((len(modes), n_clusters))
    affinity[:, : len(centres)] = modes @ centres.T
    by_member = np.split(affinity, cluster_edges(panel.sizes)[1:-1])
    return Guide(groups[panel.row_of], ~core[cells][panel.row_of], by_member)


def _diffuse(spectrum: Spectrum, counts: np.ndarray, aim: float) -> tuple[np.ndarray, np.ndarray]:
    """The modes and the objects' directions after t steps of the walk.

    t is the least in [1, 4096] at which the mean cosine between objects reaches ``aim``.
    """
    points = spectrum.points
    squares, shares = points * points, counts / counts.sum()
    low, high = 0.0, 12.0
    for _ in range(10):
        middle = (low + high) / 2
        decay = spectrum.values ** (2**middle)
        mean = shares / np.sqrt(np.maximum(squares @ decay, 1e-300)) @ points
        low, high = (low, middle) if mean * mean @ decay >= aim else (middle, high)
    decay = spectrum.values ** (2**high / 2)
    alive = decay > 1e-4
    return spectrum.modes[:, alive] * decay[alive], unit_rows(points[:, alive] * decay[alive])


def _fuzzy_overlap(panel: Panel, sample: Sample, cells: np.ndarray) -> np.ndarray | float:
    """The cells' fuzzy co-association. It decides where the hardened members leave a tie."""
    fuzzy = [sample.members[b] for b in panel.chosen if not sample.members[b].is_crisp]
    if not fuzzy:
        return 0.0
    mean = cell_means(cells[panel.row_of], sample.counts)[0]
    return coassociation(unit_rows(np.hstack([mean @ member.values for member in fuzzy])))


def _settle(
    points: np.ndarray, counts: np.ndarray, groups: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Spherical k-means from ``groups``, which moves objects that linkage placed too early."""
    rows = np.arange(len(points))
    for _ in range(10):
        members = np.zeros((len(points), groups.max() + 1))
        members[rows, groups] = counts
        centres = unit_rows(members.T @ points)
        cosine = points @ centres.T
        cosine[rows, groups] += 1e-9  # stay on a tie
        moved = cosine.argmax(axis=1)
        if (moved == groups).all() or np.count_nonzero(np.bincount(moved)) < len(centres):
            break
        groups = moved
    return groups, centres
