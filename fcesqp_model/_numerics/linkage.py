"""Agglomerative clustering of weighted rows, for the guide and every pairwise baseline.

SciPy's linkage cannot weigh rows, so it could not merge identical objects first, and it copies
the matrix. This one works in place.
"""

from collections.abc import Callable

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import squareform

from .._support.arguments import check_choice
from .._support.limits import check_limit
from .jit import kernel

MAX_ROWS = 25_000  # their pairs take 2.5 GB
_LINKAGES = ("average", "single", "complete")
_BLOCK_CELLS = 2**16


def average_linkage(similarity: np.ndarray, sizes: np.ndarray, n_clusters: int) -> np.ndarray:
    """`agglomerate` on a matrix of similarities up to about 1. Ties go to the smallest pair."""
    tie = 1e-7 / sizes.sum()
    return agglomerate(lambda i, j: similarity[i:j, i:], sizes, n_clusters, "average", tie)


def merge_tree(similarity: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`average_linkage`'s merges in order, as a row from either side, and their similarities."""
    triangle = squareform(similarity, checks=False).astype(np.float64)
    pairs, heights = _dendrogram(triangle, sizes.astype(np.float64), 0, 1e-7 / sizes.sum())
    order = np.argsort(-heights, kind="stable")
    return pairs[order], heights[order]


def agglomerate(
    similarity: Callable[[int, int], np.ndarray],
    sizes: np.ndarray,
    n_clusters: int,
    linkage: str,
    tie: float = 0.0,
) -> np.ndarray:
    """Each row's cluster, once the last ``n_clusters`` − 1 merges are undone.

    The cut counts merges, because their heights tie.

    Args:
        similarity: Given ``start`` and ``stop``, the block ``[start:stop, start:]`` of the matrix.
        sizes: How many identical objects each row stands for.
        tie: What each object in a pair costs it in similarity, so that small pairs win ties.
    """
    rule = _LINKAGES.index(check_choice(linkage, "linkage", _LINKAGES))
    n = len(sizes)
    remedy = "this method holds all their pairs, but fcesqp, lwgp and the voting methods do not"
    check_limit(n, MAX_ROWS, "distinct objects", remedy)
    pairs, heights = _dendrogram(
        _upper_triangle(similarity, n), sizes.astype(np.float64), rule, tie
    )
    kept = pairs[np.argsort(-heights, kind="stable")[: max(n - n_clusters, 0)]]
    forest = coo_array((np.ones(len(kept)), tuple(kept.T)), shape=(n, n))
    return connected_components(forest, directed=False)[1]


def _upper_triangle(similarity: Callable[[int, int], np.ndarray], n: int) -> np.ndarray:
    triangle = np.empty(n * (n - 1) // 2)
    filled, step = 0, max(16, _BLOCK_CELLS // n)
    for start in range(0, n, step):
        for i, row in enumerate(similarity(start, min(start + step, n)), start=1):
            triangle[filled : filled + len(row) - i] = row[i:]
            filled += len(row) - i
    return triangle


def _dendrogram(
    triangle: np.ndarray, sizes: np.ndarray, rule: int, tie: float
) -> tuple[np.ndarray, np.ndarray]:
    """The merges and their similarities."""
    n = len(sizes)
    rows, pairs, heights = np.arange(n), np.empty((n - 1, 2), np.int32), np.empty(n - 1)
    starts = rows * (2 * n - rows - 3) // 2 - 1  # the pair i < j is at starts[i] + j
    _follow_chains(triangle, starts, sizes, rule, tie, rows, pairs, heights)
    return pairs, heights


@kernel
def _follow_chains(
    triangle: np.ndarray,
    starts: np.ndarray,
    sizes: np.ndarray,
    rule: int,
    tie: float,
    chain: np.ndarray,
    pairs: np.ndarray,
    heights: np.ndarray,
) -> None:
    """Merge the two rows at the end of a ``chain`` of nearest neighbours, until one is left."""
    n, length = len(sizes), 0
    for merge in range(n - 1):
        if length == 0:
            chain[0], length = 0, 1
            while sizes[chain[0]] == 0:
                chain[0] += 1
        while True:
            a = chain[length - 1]
            previous = chain[length - 2] if length > 1 else -1
            # The previous link wins ties, so the chain cannot cycle.
            b, best = previous, -np.inf
            for c in range(n):
                if sizes[c] > 0 and c != a:
                    score = triangle[starts[a] + c if a < c else starts[c] + a]
                    score -= tie * (sizes[a] + sizes[c])
                    if score > best or (score == best and c == previous):
                        b, best = c, score
            if b == previous:
                break
            chain[length] = b
            length += 1
        length -= 2
        if a > b:
            a, b = b, a
        pairs[merge, 0], pairs[merge, 1], heights[merge] = a, b, best
        share = sizes[a] / (sizes[a] + sizes[b])
        sizes[a], sizes[b] = 0.0, sizes[a] + sizes[b]
        for c in range(n):
            if sizes[c] > 0 and c != b:
                at = starts[b] + c if b < c else starts[c] + b
                to_a, to_b = triangle[starts[a] + c if a < c else starts[c] + a], triangle[at]
                if rule == 0:
                    triangle[at] = to_b + share * (to_a - to_b)
                elif (to_a > to_b) == (rule == 1):
                    triangle[at] = to_a
