"""PWEC (Berikov 2014): every pair of objects has its own weight for each algorithm.

The idea is the paper's. The formulas are a reconstruction from its opening pages, and may differ
from the published ones. Given whether a pair's true classes differ, each of the L runs of an
algorithm is taken to be right about that pair independently, with probability q > ½.
"""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._numerics.linkage import agglomerate
from .._support.arguments import check_choice
from .._support.limits import check_limit
from ..ensemble import Ensemble, as_ensemble
from ..errors import InputError
from .hardened import Hardened, count_placed, count_together

MAX_PAIR_WEIGHTS = 25_000_000  # algorithms × M × M; the work then takes about 2 GB


@dataclass(frozen=True)
class PwecPairs:
    """What PWEC makes of every pair of objects.

    Attributes:
        algorithms: The algorithms' names, in the order of ``weights``.
        weights: Algorithms × M × M. Each pair's weights sum to 1.
        dissimilarity: M × M; the weighted share of runs that separate the pair.
        error_bound: M × M; a bound on the chance that "dissimilarity > ½" misjudges the pair. It
            uses estimates of q, which measure stability, so it cannot see an algorithm that is
            consistently wrong.
    """

    algorithms: list[str]
    weights: np.ndarray
    dissimilarity: np.ndarray
    error_bound: np.ndarray


def pwec(
    ensemble: Ensemble, n_clusters: int, *, rule: str = "bound", linkage: str = "average"
) -> np.ndarray:
    """Linkage on PWEC's dissimilarity (a reconstruction)."""
    hard, groups = Hardened.of(ensemble.members), runs_by_algorithm(ensemble)

    def similarity(start: int, stop: int) -> np.ndarray:
        apart, accuracy, runs = _evidence(hard, groups, start, stop)
        return 1 - np.sum(_weights(accuracy, runs, rule) * apart, axis=0)

    return agglomerate(similarity, hard.sizes, n_clusters, linkage)[hard.row_of_object]


def pwec_pairs(ensemble: Any, rule: str = "bound") -> PwecPairs:
    """PWEC's weights, dissimilarity and error bound for every pair of objects."""
    ensemble = as_ensemble(ensemble)
    groups = runs_by_algorithm(ensemble)
    count, remedy = len(groups) * ensemble.n_objects**2, "pass ensemble.take(rows)"
    check_limit(count, MAX_PAIR_WEIGHTS, "weights (algorithms × M × M)", remedy)
    hard = Hardened.of(ensemble.members)
    cells = np.ix_(hard.row_of_object, hard.row_of_object)
    apart, accuracy, runs = _evidence(hard, groups, 0, len(hard.sizes))
    weights = _weights(accuracy, runs, rule)
    dissimilarity = np.sum(weights * apart, axis=0)[cells]
    np.fill_diagonal(dissimilarity, 0)
    bound = _bound(weights, accuracy, runs)[cells]
    return PwecPairs(list(groups), weights[:, cells[0], cells[1]], dissimilarity, bound)


def pwec_weights(
    accuracy: ArrayLike, runs: ArrayLike, rule: str = "bound"
) -> tuple[np.ndarray, float]:
    """The weights of algorithms with known ``accuracy`` q and ``runs`` L, and the error bound."""
    q, counts = np.asarray(accuracy, np.float64), np.asarray(runs, np.float64)
    if q.ndim != 1 or q.shape != counts.shape or not np.all((q >= 0.5) & (q < 1) & (counts > 0)):
        raise InputError("give each algorithm an accuracy in [0.5, 1) and a positive count of runs")
    weights = _weights(q, counts, rule)
    return weights, float(_bound(weights, q, counts))


def runs_by_algorithm(ensemble: Ensemble) -> dict[str, np.ndarray]:
    """The positions of each algorithm's members.

    Where the ensemble does not say, members whose names differ only in a final number are runs of
    one algorithm, such as kmeans_1 and kmeans_2.
    """
    algorithms = ensemble.algorithms or [re.sub(r"[\W\d_]+$", "", name) for name in ensemble.names]
    return {name: np.flatnonzero(np.equal(algorithms, name)) for name in dict.fromkeys(algorithms)}


def _evidence(
    hard: Hardened, groups: dict[str, np.ndarray], start: int, stop: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each algorithm and pair: p, the share of runs that separate it; the estimate of q; and L.

    Only runs that placed both objects count. With none, p is 1.
    """
    ones = np.ones((len(hard.labels), hard.n_clusters.max()))
    blocks = [hard.labels[group] for group in groups.values()]
    together = np.array([count_together(labels, ones, start, stop) for labels in blocks])
    runs = np.array([count_placed(labels, np.ones(len(labels)), start, stop) for labels in blocks])
    accuracy = (np.maximum(together, runs - together) + 1) / (runs + 2)
    return 1 - together / np.maximum(runs, 1), accuracy, runs


def _weights(accuracy: np.ndarray, runs: np.ndarray, rule: str) -> np.ndarray:
    """Weights along the first axis.

    "bound" minimises the error bound, and "variance" only its numerator. Where all weights vanish,
    the algorithms that saw the pair weigh equally.
    """
    check_choice(rule, "rule", ("bound", "variance", "equal"))
    equal = (runs > 0) | ~runs.any(axis=0)
    weights = equal if rule == "equal" else runs / (accuracy * (1 - accuracy))
    if rule == "bound":
        weights = weights * (2 * accuracy - 1)
    weights = np.where(weights.any(axis=0), weights, equal)
    return weights / weights.sum(axis=0)


def _bound(weights: np.ndarray, accuracy: np.ndarray, runs: np.ndarray) -> np.ndarray:
    """Chebyshev's bound on P(margin ≤ 0): its variance over its squared mean, at most 1."""
    mean = np.sum(weights * (2 * accuracy - 1), axis=0)
    variance = 4 * np.sum(weights**2 * accuracy * (1 - accuracy) / np.maximum(runs, 1), axis=0)
    return variance / np.maximum(mean**2, variance)
