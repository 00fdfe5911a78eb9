"""Choosing the number of clusters from the ensemble alone."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, eigsh

from .._support.arguments import check_n_clusters
from .._support.limits import MAX_CONSENSUS_CLUSTERS
from ..errors import InputError
from .matched.guides import find_guides
from .matched.resampling import Resamples
from .panel import Panel, cluster_components
from .sample import Sample
from .summary import CHANCE, EnsembleSummary

LEAST_SCORE = 3  # about the most that admixture runs on one unstructured population reach
_SLACK = 0.01  # a mode this close to 1 counts as a separate cluster
_THETA = 0.6
_CANDIDATES = 5  # how many K, those with the widest gaps, are also tried on resamples
_DOUBT = 0.1  # perfect agreement between the guides multiplies a score by 1 + 1/_DOUBT
_DENSE = 1000  # up to this size, computing all eigenvalues is the quicker way


def choose_k(
    sample: Sample, n_clusters: int | str, weights: np.ndarray | None, n_objects: int
) -> tuple[int, pd.Series | None]:
    """K as it was given, or for ``"auto"`` the best K and the scores of all."""
    if isinstance(n_clusters, str) and n_clusters == "auto":
        scores = score_cluster_counts(EnsembleSummary.of(sample, weights, 2))
        return int(scores.idxmax()), scores
    return check_n_clusters(n_clusters, n_objects), None


def score_cluster_counts(summary: EnsembleSummary) -> pd.Series:
    """The score of each K from 2 up to the most clusters in a member; the largest wins.

    K well-separated clusters give the walk K eigenvalues near 1 and then a drop, so the score
    starts as the gap (1 + slack − λ_(K+1)) / (1 + slack − λ_K). Real clusters also come back from
    every resample of the members, so the widest gaps are multiplied by (1 + doubt)/(1 + doubt − κ),
    where κ is the agreement between the resamples' guides.
    """
    panel, related = summary.panel, summary.is_related
    if panel.agreement.is_chance or panel.sizes[related].max() < 2:
        raise InputError(
            f"no number of clusters is supported: {CHANCE}; "
            "give n_clusters to get a consensus anyway"
        )
    most = min(panel.sizes[related].max(), MAX_CONSENSUS_CLUSTERS)
    gaps = 1 + _SLACK - walk_eigenvalues(panel, summary.trust, most + 1)
    scores = pd.Series(gaps[2:] / gaps[1:-1], pd.RangeIndex(2, most + 1, name="K"), name="score")
    # A gap that perfect agreement could not lift above the widest is not worth the time.
    candidates = scores[scores * (1 + 1 / _DOUBT) > scores.max()].nlargest(_CANDIDATES).index
    resamples = Resamples.of(summary.sample, panel, summary.trust, candidates.max())
    for k in candidates:
        scores[k] *= (1 + _DOUBT) / (1 + _DOUBT - guide_agreement(resamples, k))
    return scores


def guide_agreement(resamples: Resamples, k: int) -> float:
    """Fleiss's κ: how much more often than by chance two guides give an object the same group."""
    votes = np.eye(k)[find_guides(resamples, k)].mean(axis=0)
    shares = resamples.counts / resamples.counts.sum()
    observed, chance = shares @ (votes**2).sum(axis=1), ((shares @ votes) ** 2).sum()
    return float((observed - chance) / max(1 - chance, 1e-12))


def walk_eigenvalues(panel: Panel, weights: np.ndarray, count: int) -> np.ndarray:
    """The ``count`` largest eigenvalues of the walk from object to cluster to object.

    A cluster is taken with odds e = exp(−h/θ)/√size. h is the mean entropy with which members split
    it, where the finer ones count for more, since they have the most chance to.
    """
    incidence = panel.incidence
    size = incidence.T @ panel.counts
    entropy = panel.agreement.mean_split((weights * panel.sizes)[:, None])[:, 0]
    e = np.exp((entropy.min() - entropy) / _THETA) / np.sqrt(size)
    e = np.maximum(e / e.max(), 1e-12) * np.repeat(weights, panel.sizes)
    half = incidence.copy()  # the walk has the eigenvalues of halfᵀ·half
    row_scale = np.sqrt(panel.counts / np.maximum(incidence @ e, 1e-300))
    half.data = np.repeat(row_scale, np.diff(half.indptr)) * np.sqrt(e / size)[half.indices]

    # Each component has the eigenvalue 1, and Lanczos's method can miss a repeated eigenvalue.
    component = cluster_components(incidence)
    if component.max() + 1 >= count:
        return np.ones(count)
    by_cluster = half.T.tocsr()
    parts = [_leading(by_cluster[component == c], count) for c in range(component.max() + 1)]
    return np.clip(np.sort(np.concatenate([*parts, np.zeros(count)]))[::-1][:count], 0, 1)


def _leading(factor: csr_array, count: int) -> np.ndarray:
    """At least the ``count`` largest eigenvalues of factor·factorᵀ that are above 0."""
    factor = factor[:, np.unique(factor.indices)]
    factor = factor.T.tocsr() if factor.shape[0] > factor.shape[1] else factor
    n = factor.shape[0]
    if n <= max(_DENSE, 3 * count):
        return np.linalg.eigvalsh((factor @ factor.T).toarray())
    gram = LinearOperator((n, n), lambda x: factor @ (factor.T @ x), dtype=np.float64)
    start = np.random.default_rng(0).standard_normal(n)
    return eigsh(gram, count, which="LA", v0=start, tol=1e-7, return_eigenvectors=False)
