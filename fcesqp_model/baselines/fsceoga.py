"""A stand-in for FSCEOGA1 (Alizadeh, Minaei-Bidgoli and Parvin 2013).

Only that paper's abstract was available. This follows its outline, a genetic algorithm on
membership matrices, with an objective and operators chosen here. Its results are not that paper's.

A population is an array of individuals × K × M: each individual is a transposed membership matrix.
"""

import numpy as np

from .._numerics.jit import kernel
from .._support.arguments import check_choice
from .._support.limits import check_limit
from ..ensemble import Ensemble, Member
from .hardened import Hardened
from .relabelling import best_match

MAX_GENES = 1_000_000  # M × K; parents and children then take 0.8 GB
_POPULATION = 50
_GENERATIONS = 200
_CROSSOVER_RATE = 0.8


def fsceoga(
    ensemble: Ensemble, n_clusters: int, rng: np.random.Generator, *, crossover: str = "rows"
) -> np.ndarray:
    """The fittest membership matrix that the stand-in's genetic algorithm finds."""
    cross = CROSSOVERS[check_choice(crossover, "crossover", CROSSOVERS)]
    genes = ensemble.n_objects * n_clusters
    check_limit(genes, MAX_GENES, "memberships (M × K) for fsceoga", "use another method")
    score = Fitness(ensemble)
    population = rng.dirichlet(np.ones(n_clusters), (_POPULATION, ensemble.n_objects))
    population = np.ascontiguousarray(population.swapaxes(1, 2))
    for individual, member in zip(population, ensemble.members, strict=False):
        individual[:] = _from_member(member, n_clusters)
    fitness = score(population)
    for _ in range(_GENERATIONS):
        first, second = rng.integers(_POPULATION, size=(2, _POPULATION))
        children = population[np.where(fitness[first] >= fitness[second], first, second)]
        for pair in 2 * np.flatnonzero(rng.random(_POPULATION // 2) < _CROSSOVER_RATE):
            mother, father = children[pair], children[pair + 1]
            father[:] = father[best_match(father @ mother.T)]
            cross(mother, father, rng)
        mutate(children, rng)
        children[0] = population[fitness.argmax()]
        population, fitness = children, score(children)
    return population[fitness.argmax()].T


class Fitness:
    """F = (1/M) Σ_ik a_ik [u_ik − (1 − u_ik)/(K − 1)] of each individual.

    a_ik is the membership-weighted share of cluster k's objects that a member groups with object
    i, averaged over the members. So F rewards joining such clusters and penalises avoiding them.
    """

    def __init__(self, ensemble: Ensemble) -> None:
        hard = Hardened.of(ensemble.members)
        self._clusters = hard.incidence()[hard.row_of_object].T.tocsr()
        self._n_members = len(ensemble)

    def __call__(self, population: np.ndarray) -> np.ndarray:
        k, n_objects = population.shape[1:]
        objects = self._clusters.indices.astype(np.uint32)
        totals = _fitness(population, self._clusters.indptr, objects)
        return totals / ((k - 1) * self._n_members * n_objects)


@kernel
def _fitness(population: np.ndarray, starts: np.ndarray, objects: np.ndarray) -> np.ndarray:
    """With t_kc the mass of cluster k in base cluster c, F ∝ Σ_kc t_kc (K t_kc − |c|) / |k|."""
    n_individuals, k, _ = population.shape
    totals = np.zeros(n_individuals)
    for p in range(n_individuals):
        for shares in population[p]:
            total = 0.0
            for c in range(len(starts) - 1):
                mass = 0.0
                for i in objects[starts[c] : starts[c + 1]]:
                    mass += shares[i]
                total += mass * (k * mass - (starts[c + 1] - starts[c]))
            totals[p] += total / max(shares.sum(), 1e-12)
    return totals


def _from_member(member: Member, n_clusters: int) -> np.ndarray:
    """The member's K largest clusters, softened so that no membership is zero."""
    individual = np.full((n_clusters, len(member.labels)), 0.01)
    largest = np.argsort(-np.bincount(member.labels + 1)[1:], kind="stable")[:n_clusters]
    individual[: len(largest)] += member.labels == largest[:, None]
    return individual / individual.sum(axis=0)


def _swap_rows(mother: np.ndarray, father: np.ndarray, rng: np.random.Generator) -> None:
    """Exchange the memberships of the objects between two random cuts."""
    cut = slice(*sorted(int(u * (mother.shape[1] + 1)) for u in rng.random(2)))
    mother[:, cut], father[:, cut] = father[:, cut], mother[:, cut].copy()


def _swap_column(mother: np.ndarray, father: np.ndarray, rng: np.random.Generator) -> None:
    """Exchange one cluster, and renormalise. The floor keeps an object from losing everything."""
    k = rng.integers(len(mother))
    mother[k], father[k] = father[k] + 1e-12, mother[k] + 1e-12
    mother /= mother.sum(axis=0)
    father /= father.sum(axis=0)


CROSSOVERS = {"rows": _swap_rows, "column": _swap_column}


def mutate(population: np.ndarray, rng: np.random.Generator) -> None:
    """With probability 1/M each, put objects wholly into a random cluster."""
    n_individuals, k, n_objects = population.shape
    rows = n_individuals * n_objects
    chosen = rng.choice(rows, rng.binomial(rows, 1 / n_objects), replace=False)
    individual, row = np.divmod(chosen, n_objects)
    population[individual, :, row] = np.eye(k)[rng.integers(k, size=len(chosen))]
