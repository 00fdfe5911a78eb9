"""Features with no clusters get K = 1, and features with some do not."""

import numpy as np
import pytest
from sklearn.datasets import make_circles
from sklearn.preprocessing import scale

import fcesqp_model as fc
from fcesqp_model.ensemble.tendency import has_clusters


@pytest.mark.parametrize("shape", [(40, 2), (300, 2), (200, 7), (150, 20), (30, 200)])
def test_one_cloud_has_none_and_two_have(shape):
    rng = np.random.default_rng(sum(shape))
    cloud = rng.normal(size=shape)
    assert not has_clusters(cloud)
    assert not has_clusters(cloud @ rng.normal(size=(shape[1], shape[1])))
    assert not has_clusters(np.round(1.5 * cloud))
    assert not has_clusters(rng.random(shape))
    assert has_clusters(cloud + 6 * (np.arange(shape[0]) % 2)[:, None])


def test_two_modes_in_one_feature_among_many_are_clusters():
    X = np.random.default_rng(0).normal(size=(200, 30))
    X[:100, 0] += 6
    assert has_clusters(X / X.std(axis=0))


def test_rings_and_repeated_points_are_clusters():
    assert has_clusters(make_circles(400, noise=0.05, factor=0.4, random_state=0)[0])
    assert has_clusters(np.repeat(np.eye(3), 20, axis=0))


def test_every_route_answers_one_with_a_note():
    X = np.random.default_rng(1).normal(size=(250, 3))
    ensemble = fc.make_ensemble(X)
    fitted = fc.FCESQP("auto").fit(X)
    for result in (fitted.result_, fc.consensus(ensemble, "auto", weights=[1] * 20)):
        assert result.n_clusters == 1 and "no clusters" in result.notes[0]
    assert fitted.predict(X[:3]).tolist() == [0, 0, 0]
    assert fc.consensus_range(ensemble, [2, 3], solver="native").best is None
    assert fc.consensus(ensemble, 3).n_clusters == 3


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.exponential(size=(200, 3)),
        lambda rng: np.exp((rng.normal(size=(200, 4)) + rng.normal(size=(200, 1))) / 2),
        lambda rng: rng.negative_binomial(2, 0.2, (200, 5)),
        lambda rng: rng.integers(2, size=(200, 9)),
    ],
)
def test_a_cloud_of_skewed_features_counts_or_coins_has_none(draw):
    assert not has_clusters(scale(draw(np.random.default_rng(0))))


def test_groups_in_skewed_or_binary_features_are_clusters():
    rng, marked = np.random.default_rng(0), np.tile(np.eye(3)[np.arange(240) % 3], 3)
    assert has_clusters(scale(np.exp((rng.normal(size=marked.shape) + 4 * marked) / 2)))
    assert has_clusters(scale(rng.random(marked.shape) < 0.1 + 0.8 * marked))
    assert has_clusters(scale(np.repeat([[0], [1], [2], [20], [21], [22]], [30] * 3 + [4] * 3, 0)))
