"""Features with no clusters get K = 1, and features with some do not."""

import numpy as np
import pytest
from sklearn.datasets import make_circles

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
