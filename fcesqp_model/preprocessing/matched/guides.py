"""The guides: for each resample of the members, a partition of the cells into at most K groups."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse.csgraph import connected_components

from ..._numerics.jit import thread_map
from ..._numerics.linkage import average_linkage, merge_tree
from .resampling import Resamples

# The resamples take these in turn, so that the guides also differ where the method is in doubt.
_MEAN_COSINES = (0.2, 0.15, 1.0, 0.3)  # times 1/K
_POWERS = (1.0, 1.0, 1.0, 0.5)  # of the cosines in the linkage; a root favours compact groups
_MOST_SQUARINGS = 10
_SMALL_GROUP = 0.15  # times M/K
_FEW, _FEW_PENALTY = 5, 0.02


def find_guides(resamples: Resamples, k: int) -> np.ndarray:
    """g × s; each cell's group in each guide. Like groups of different guides share a number."""
    guides = thread_map(lambda g: _guide(resamples, g, k), range(len(resamples.similarity)))
    return _match_groups(np.array(guides), resamples.counts, k)


def count_separate_groups(resamples: Resamples) -> int:
    """How many groups of more than a few objects share no cluster, even in part, with the rest."""
    joined = (resamples.component[:, None] == resamples.component) | (resamples.overlap > 0)
    group = connected_components(joined, directed=False)[1]
    return int(np.count_nonzero(np.bincount(group, resamples.counts) > _FEW))


def _guide(resamples: Resamples, g: int, k: int) -> np.ndarray:
    """Diffuse the similarities, link the cells, cut the tree, and settle the groups' borders."""
    similarity, counts, component = resamples.similarity[g], resamples.counts, resamples.component
    shares = (counts / counts.sum()).astype(np.float32)
    aim = _MEAN_COSINES[g % len(_MEAN_COSINES)] / k
    joined = component[:, None] == component
    cosine = _diffuse(similarity, shares, aim) * joined
    # Cells that are not told apart merge first, and separate components last.
    order = np.where(
        joined, cosine ** _POWERS[g % len(_POWERS)], np.float32(1e-3) * resamples.overlap - 1
    )
    kind = resamples.kinds[g]
    order[joined & (np.abs(kind[:, None] - kind) < 1e-11)] = 2
    pairs, heights = merge_tree(order, counts)
    return _settle(cosine, shares, _cut(pairs, heights, counts, k))


def _cosines(similarity: np.ndarray) -> np.ndarray:
    scale = 1 / np.sqrt(similarity.diagonal() + np.float32(1e-30))
    return similarity * scale * scale[:, None]


def _diffuse(similarity: np.ndarray, shares: np.ndarray, aim: float) -> np.ndarray:
    """The cosines between cells after t steps of the random walk on their similarities.

    t doubles until the mean cosine between objects passes ``aim``, and the last two are blended to
    meet it. Powers of the matrix need no eigenvectors, so there is nothing to converge.
    """
    scale = np.sqrt(shares / (similarity @ shares + np.float32(1e-30)))
    walk, cosine = similarity * scale * scale[:, None], _cosines(similarity)
    mean = shares @ cosine @ shares
    for _ in range(_MOST_SQUARINGS):
        if mean >= aim:
            break
        walk += np.float32(1e-18)  # keeps products clear of subnormal numbers, which are slow
        walk = walk @ walk.T
        longer = _cosines(walk)
        before, mean = mean, shares @ longer @ shares
        cosine = (
            longer
            if mean <= aim
            else cosine + (longer - cosine) * ((aim - before) / (mean - before))
        )
    return cosine


def _cut(pairs: np.ndarray, heights: np.ndarray, counts: np.ndarray, k: int) -> np.ndarray:
    """Each cell's group, once the K − 1 weakest merges are undone.

    A merge is as strong as its similarity, plus a penalty if it takes in a small group, so that
    outliers do not use up the groups. If K allows, separate components always part, unless one is
    just a few objects and the others have a clean split to offer. If it does not, but allows the
    components that even the fuzzy memberships never join, then those part.
    """
    parent, mass, lighter = list(range(len(counts))), counts.tolist(), []
    for light, heavy in pairs.tolist():
        while parent[light] != light:
            light = parent[light]
        while parent[heavy] != heavy:
            heavy = parent[heavy]
        if mass[light] > mass[heavy]:
            light, heavy = heavy, light
        parent[light], mass[heavy] = heavy, mass[heavy] + mass[light]
        lighter.append(light)
    roots, taken = np.array(lighter, np.intp), np.take(mass, lighter)
    strength = np.maximum(heights, 0) + np.maximum(1 - taken * k / counts.sum() / _SMALL_GROUP, 0)
    for separate in (heights < 0, heights < 1e-6 - 1):
        if separate.sum() < k:
            strength[separate] = np.where(taken > _FEW, heights, _FEW_PENALTY)[separate]
            break
    strength[heights > 1.5] = np.inf
    weakest = np.argsort(strength - 1e-9 * np.arange(len(roots)))[: k - 1]  # later ones on a tie
    groups, undone = np.array(parent), roots[weakest[strength[weakest] < np.inf]]
    groups[undone] = undone
    for _ in range(len(counts).bit_length()):
        groups = groups[groups]
    return np.unique(groups, return_inverse=True)[1]


def _settle(cosine: np.ndarray, shares: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Spherical k-means from ``groups``, which moves cells that linkage placed too early."""
    cells, k = np.arange(len(groups)), groups.max() + 1
    for _ in range(8):
        members = np.zeros((len(groups), k), np.float32)
        members[cells, groups] = shares
        pull = cosine @ members
        pull /= np.sqrt((pull * members).sum(axis=0)) + np.float32(1e-30)
        pull[cells, groups] += 1e-6  # stay on a tie
        moved = pull.argmax(axis=1)
        if (moved == groups).all() or not np.bincount(moved, minlength=k).all():
            break
        groups = moved
    return groups


def _match_groups(guides: np.ndarray, counts: np.ndarray, k: int) -> np.ndarray:
    """The guides renumbered, each to overlap most with the mean of all.

    The mean starts as average linkage on how often guides put two cells together. Overlap is
    Dice's, so that a small group counts as much as a large one.
    """
    n_guides, one_hot = len(guides), np.eye(k, dtype=np.float32)
    stacked = one_hot[guides.T].reshape(len(counts), -1)
    mean = one_hot[average_linkage(stacked @ stacked.T / n_guides, counts, k)]
    shares = (counts / counts.sum()).astype(np.float32)
    for _ in range(4):
        overlap = (stacked.T * shares) @ mean
        overlap /= (shares @ stacked)[:, None] + shares @ mean + 1e-20
        numbers = [linear_sum_assignment(o, maximize=True)[1] for o in overlap.reshape(-1, k, k)]
        matched = np.take_along_axis(np.array(numbers), guides, axis=1)
        mean = one_hot[matched].mean(axis=0)
    return matched
