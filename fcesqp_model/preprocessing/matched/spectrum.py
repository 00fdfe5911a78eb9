"""The random walk between objects and the clusters that hold them, and its slowest modes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from ..._numerics.jit import thread_map
from ..contingency import entropy_weights
from ..screening import Panel

_MAX_DENSE = 800  # clusters; above this, only the leading modes are computed
_POWER_STEPS = 4
_THETA = 0.6


@dataclass(frozen=True)
class Spectrum:
    """Eigenpairs of the walk, slowest first.

    Attributes:
        values: The eigenvalues, in (0, 1].
        modes: c × r.
        points: n × r; each row has the direction of its row of ``incidence @ modes``.
        incidence: H, n × c.
    """

    values: np.ndarray
    modes: np.ndarray
    points: np.ndarray
    incidence: csr_array


def walk_spectrum(panel: Panel, rank: int) -> Spectrum:
    """Up to ``rank`` modes of W = Aᵀ Dx⁻¹ A, normalised by its row sums, where A = H·diag(e).

    A cluster's weight e is high if other members seldom split it, above all the finer ones, which
    have the most chance to. Dividing by √size keeps a large cluster, which links many more pairs,
    from drowning the small ones.
    """
    incidence = panel.incidence()
    size = incidence.T @ panel.counts
    e = entropy_weights(panel.agreement.split, panel.weights * panel.sizes, _THETA) / np.sqrt(size)
    e = np.maximum(e / e.max(), 1e-12) * np.repeat(panel.weights, panel.sizes)
    row_scale = np.sqrt(panel.counts / np.maximum(incidence @ e, 1e-300))
    column_scale = np.sqrt(e / size)  # e over the root of W's row sums, which are e·size
    half = incidence.copy()  # the normalised W is halfᵀ·half
    half.data = np.repeat(row_scale, np.diff(half.indptr)) * column_scale[half.indices]
    if len(e) <= max(_MAX_DENSE, 2 * rank):
        values, vectors = np.linalg.eigh((half.T @ half).toarray())
        times = half.__matmul__
    else:
        half = half.astype(np.float32)
        values, vectors = _leading_modes(half, np.sqrt(e * size), rank + 16)
        times = partial(_in_halves, half.__matmul__)
    keep = np.flatnonzero(values > 1e-9)[::-1][:rank]
    values = np.minimum(values[keep], 1)
    vectors = vectors[:, keep] / np.sqrt(values)
    return Spectrum(values, vectors * column_scale[:, None], times(vectors), incidence)


def _in_halves(product: Callable[[np.ndarray], np.ndarray], columns: np.ndarray) -> np.ndarray:
    """A sparse ``product`` in float32, on two threads."""
    parts = np.array_split(columns.astype(np.float32), 2, axis=1)
    return np.hstack(thread_map(product, parts), dtype=np.float64)


def _leading_modes(half: csr_array, steady: np.ndarray, rank: int) -> tuple[np.ndarray, np.ndarray]:
    """Subspace iteration, which unlike Lanczos's method finds a repeated eigenvalue in full.

    It starts from the ``steady`` state, whose eigenvalue is exactly 1, and from random vectors.
    """
    walk = partial(_in_halves, lambda part: half.T @ (half @ part))
    image = walk(np.random.default_rng(0).standard_normal((half.shape[1], rank)))
    image[:, 0] = steady / np.linalg.norm(steady)
    for _ in range(_POWER_STEPS):
        lengths, axes = np.linalg.eigh(image.T @ image)
        keep = lengths > 1e-10 * lengths[-1]
        basis = image @ (axes[:, keep] / np.sqrt(lengths[keep]))
        image = walk(basis)
    values, rotation = np.linalg.eigh(basis.T @ image)
    return values, basis @ rotation
