"""Choosing the number of clusters from the ensemble alone."""

import numpy as np
import pandas as pd

from .._support.arguments import check_n_clusters
from .._support.limits import MAX_CONSENSUS_CLUSTERS
from ..errors import InputError
from .matched.spectrum import walk_spectrum
from .sample import Sample
from .screening import Panel, informative_members, unrelated_members

_SLACK = 0.01  # a mode this close to 1 counts as a separate cluster


def choose_k(
    sample: Sample, n_clusters: int | str, weights: np.ndarray | None, n_objects: int
) -> tuple[int, pd.Series | None]:
    """K as it was given, or for ``"auto"`` the best K and the scores of all."""
    if isinstance(n_clusters, str) and n_clusters == "auto":
        scores = score_cluster_counts(sample, weights)
        return int(scores.idxmax()), scores
    return check_n_clusters(n_clusters, n_objects), None


def score_cluster_counts(sample: Sample, weights: np.ndarray | None) -> pd.Series:
    """The score of each K from 2 up to the most clusters in a member; the largest wins.

    K well-separated clusters give the walk K eigenvalues near 1 and then a drop, so the score is
    (1 + slack − λ_(K+1)) / (1 + slack − λ_K). Only the members with at least the median number of
    clusters take part, since the coarser ones bridge real gaps.
    """
    chosen, _ = informative_members(sample, weights, n_clusters=2)
    panel = Panel.of(sample, chosen, weights)
    unrelated = unrelated_members(panel, sample)
    k_of = {b: k for b, k in zip(panel.chosen, panel.sizes, strict=True) if b not in unrelated}
    if len(k_of) < min(len(chosen) / 2, 4) or max(k_of.values()) < 2:
        raise InputError(
            "no number of clusters is supported: the members agree no more than random labels "
            "would; give n_clusters to get a consensus anyway"
        )
    median = np.median(list(k_of.values()))
    panel = Panel.of(sample, [b for b, k in k_of.items() if k >= median], weights)
    most = min(max(panel.sizes), MAX_CONSENSUS_CLUSTERS)
    values = walk_spectrum(panel, most + 1).values
    gaps = 1 + _SLACK - np.pad(values, (0, most + 1 - len(values)))
    return pd.Series(gaps[2:] / gaps[1:-1], pd.RangeIndex(2, most + 1, name="K"), name="score")
