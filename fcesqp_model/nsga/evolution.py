"""The search itself, on pymoo's NSGA-II. Only this module imports pymoo."""

from typing import Any

import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.problem import Problem
from pymoo.operators.crossover.sbx import SBX
from pymoo.operators.mutation.pm import PM
from pymoo.operators.sampling.rnd import FloatRandomSampling
from pymoo.optimize import minimize

from .._support.progress import progress_bar
from ..clusterers.cmeans import safe_fuzzifier
from .fitness import INFEASIBLE, Fitness, decode_weights

_FUZZIFIERS = (1.01, 5.0)


class _Selection(Problem):
    """Genes are K, m and the D weights. The feature count and the index are minimised."""

    def __init__(self, fitness: Fitness, min_features: int) -> None:
        self.fitness, self.min_features = fitness, min_features
        ones = np.ones(len(fitness.points))
        super().__init__(
            n_var=len(ones) + 2,
            n_obj=2,
            n_ieq_constr=2,
            xl=np.r_[min(fitness.starts), _FUZZIFIERS[0], -ones],
            xu=np.r_[max(fitness.starts) + 1, _FUZZIFIERS[1], ones],
        )

    def decode(self, genes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        n_clusters = np.minimum(genes[:, 0].astype(int), max(self.fitness.starts))
        return n_clusters, genes[:, 1], decode_weights(genes[:, 2:])

    def guesses(self, population: int) -> np.ndarray:
        """For each K, the features that best separate its start: all, then fewer and fewer."""
        points, starts = self.fitness.points, self.fitness.starts
        genes = np.empty((population, self.n_var))
        for first, (k, start) in enumerate(starts.items()):
            between = ((points @ start.T) ** 2 / np.maximum(start.sum(axis=1), 1)).sum(axis=1)
            ranks = np.argsort(-between).argsort()
            rows = genes[first :: len(starts)]
            counts = np.geomspace(len(points), self.min_features, len(rows)).round()
            rows[:, 0] = k + 0.5
            rows[:, 1] = np.clip([safe_fuzzifier(count) for count in counts], *_FUZZIFIERS)
            rows[:, 2:] = np.where(ranks < counts[:, None], 0.75, -0.1)
        return genes

    def _evaluate(self, genes: np.ndarray, out: dict[str, Any], *_: Any, **__: Any) -> None:
        n_clusters, fuzzifiers, weights = self.decode(genes)
        n_features = np.count_nonzero(weights, axis=1)
        indices = self.fitness.indices(n_clusters, fuzzifiers, weights)
        out["F"] = np.column_stack([n_features, indices])
        out["G"] = np.column_stack([self.min_features - n_features, indices == INFEASIBLE])


def evolve(
    fitness: Fitness,
    *,
    guided: bool,
    min_features: int,
    population: int,
    generations: int,
    mutate_genes: bool,
    seed: int,
    progress: bool,
) -> list[tuple[int, float, np.ndarray]]:
    """K, m and the weights of each feasible Pareto point, by rising feature count.

    A ``guided`` search begins with informed guesses, and any other at random, as in the paper.
    """
    problem = _Selection(fitness, min_features)
    algorithm = NSGA2(
        pop_size=population,
        sampling=problem.guesses(population) if guided else FloatRandomSampling(),
        crossover=SBX(prob=0.8, eta=15),
        mutation=PM(prob=1.0, prob_var=0.1, eta=20) if mutate_genes else PM(prob=0.1, eta=20),
        eliminate_duplicates=False,
    )
    with progress_bar("Generations", generations, progress) as bar:
        front = minimize(
            problem, algorithm, ("n_gen", generations), seed=seed, callback=lambda _: bar.update()
        ).opt
    if front is None:
        return []
    _, first = np.unique(front.get("F")[:, 0], return_index=True)
    points = zip(*problem.decode(front.get("X")[first]), strict=True)
    return [(int(k), float(m), weights) for k, m, weights in points]
