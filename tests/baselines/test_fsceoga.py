import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fcesqp_model as fc
from fcesqp_model.baselines.fsceoga import CROSSOVERS, Fitness, mutate


def individuals(*memberships):
    return np.ascontiguousarray(np.swapaxes(memberships, 1, 2))


def test_a_unanimous_ensemble_scores_one_at_its_partition_and_zero_at_uniform():
    labels = np.repeat([0, 1, 2], [5, 3, 2])
    fitness = Fitness(fc.Ensemble([labels, 2 - labels]))
    scores = fitness(individuals(np.eye(3)[labels], np.full((10, 3), 1 / 3)))
    np.testing.assert_allclose(scores, [1, 0], atol=1e-12)


@given(st.integers(0, 10_000))
def test_fitness_equals_its_definition(seed):
    rng = np.random.default_rng(seed)
    members, U = list(rng.integers(4, size=(3, 20))), rng.dirichlet(np.ones(3), 20)
    B = np.hstack([np.eye(4)[m] for m in members])
    a = B @ (B.T @ U / U.sum(axis=0)) / 3
    expected = np.sum(a * (U - (1 - U) / 2)) / 20
    assert Fitness(fc.Ensemble(members))(individuals(U))[0] == pytest.approx(expected)


@pytest.mark.parametrize("name", CROSSOVERS)
@given(st.integers(0, 10_000))
def test_operators_change_individuals_and_keep_row_sums(name, seed):
    rng = np.random.default_rng(seed)
    population = individuals(*rng.dirichlet(np.ones(3), (20, 6)))
    population[:10] = population[:10] == population[:10].max(axis=1, keepdims=True)
    parents = population.copy()
    for mother, father in population.reshape(10, 2, 3, 6):
        CROSSOVERS[name](mother, father, rng)
    crossed = population.copy()
    mutate(population, rng)
    assert not np.allclose(parents, crossed) and not np.allclose(crossed, population)
    np.testing.assert_allclose([crossed.sum(axis=1), population.sum(axis=1)], 1)


@pytest.mark.parametrize("crossover", CROSSOVERS)
def test_evolution_ends_fitter_than_every_member(crossover):
    rng = np.random.default_rng(0)
    truth = np.arange(45) % 3
    members = [np.where(rng.random(45) < 0.3, rng.integers(3, size=45), truth) for _ in range(7)]
    best = fc.baselines.run("fsceoga", members, 3, crossover=crossover).membership
    scores = Fitness(fc.Ensemble(members))(individuals(best, *np.eye(3)[members]))
    assert scores[0] > scores[1:].max()
