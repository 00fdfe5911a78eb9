"""Eqs. 7-17 and the matched target. Nothing here knows of Pyomo or of solvers."""

from .steps import (
    cluster_count_scores,
    cluster_similarity,
    fnmi,
    rdfci,
    rfco,
    target_matrix,
)

__all__ = [
    "cluster_count_scores",
    "cluster_similarity",
    "fnmi",
    "rdfci",
    "rfco",
    "target_matrix",
]
