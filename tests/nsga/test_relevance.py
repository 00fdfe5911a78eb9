import numpy as np
import pytest
from sklearn.datasets import load_wine, make_blobs

from fcesqp_model.nsga.relevance import relevant_features

N = 300
ANGLES = np.arange(8) * np.pi / 4
NOISE = {
    "uniform": lambda rng, shape: rng.random(shape),
    "skewed": lambda rng, shape: rng.lognormal(size=shape),
    "heavy tails": lambda rng, shape: rng.standard_t(1, shape),
    "codes": lambda rng, shape: rng.choice(3, shape, p=[0.45, 0.1, 0.45]),
    "rare events": lambda rng, shape: rng.random(shape) < 0.01,
    "counts": lambda rng, shape: rng.poisson(12, shape),
    "gaps": lambda rng, shape: np.where(rng.random(shape) < 0.4, np.nan, rng.gamma(1, size=shape)),
}
CENTRES = {
    "correlated": [[0, 0, 0], [2, 2, 2]],
    "independent, each with two modes": [[0, 0], [0, 5], [5, 0], [5, 5]],
    "uncorrelated": 6 * np.column_stack([np.cos(ANGLES), np.sin(ANGLES)]),
    "independent in pairs": 1.5 * np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]]),
    "dependent in spread": 4 * np.vstack([np.eye(3), -np.eye(3)]),
    "a marker for each cluster": 4.5 * np.eye(6),
    "many and faint": [[0] * 40, [0.7] * 40],
}


@pytest.mark.parametrize("kind", NOISE)
def test_noise_of_any_distribution_is_seldom_admitted(kind):
    rng = np.random.default_rng(0)
    tables = (NOISE[kind](rng, (N, 20)).astype(float) for _ in range(10))
    assert sum(relevant_features(table, rng).any() for table in tables) <= 2


@pytest.mark.parametrize("kind", CENTRES)
def test_informative_features_are_told_from_twice_as_much_noise(kind):
    rng, (signal, _) = (
        np.random.default_rng(1),
        make_blobs(N, centers=CENTRES[kind], random_state=0),
    )
    n_real = signal.shape[1]
    found = relevant_features(np.hstack([signal, rng.random((N, 2 * n_real))]), rng)
    assert found[:n_real].mean() > 0.9 and found[n_real:].mean() < 0.05


@pytest.mark.parametrize("n_factors", [1, 3])
def test_correlated_noise_is_left_out_only_beside_features_with_clusters(n_factors):
    rng, signal = np.random.default_rng(2), load_wine().data
    shared = rng.normal(size=(178, n_factors)) @ rng.uniform(0.7, 1.5, (n_factors, 20))
    noise = shared + rng.normal(size=(178, 20))
    assert relevant_features(np.hstack([signal, noise]), rng).tolist() == [True] * 13 + [False] * 20
    assert relevant_features(noise, rng).all()


@pytest.mark.parametrize("shape", [(2, 1), (2, 5), (3, 2), (6, 1500), (30, 1)])
def test_any_shape_of_table_gets_an_answer_for_each_column(shape):
    rng = np.random.default_rng(0)
    assert relevant_features(rng.random(shape), rng).tolist() == [False] * shape[1]


def test_a_copy_in_another_unit_does_not_make_noise_relevant():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 4))
    X[:100, :2] += 5
    copies = np.column_stack([2.54 * X[:, 2], -np.exp(X[:, 3]), X[:, 0]])
    assert np.flatnonzero(relevant_features(np.hstack([X, copies]), rng)).tolist() == [0, 1, 6]
