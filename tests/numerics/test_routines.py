import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.optimize import brentq
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import adjusted_rand_score

from fcesqp_model._numerics.kmeans import kmeans
from fcesqp_model._numerics.linkage import average_linkage
from fcesqp_model._numerics.quantisation import cut_cells
from fcesqp_model.simplex import project_rows

seeds = st.integers(0, 10_000)


@given(seeds, st.integers(1, 9))
def test_projection_matches_a_root_finder(seed, k):
    row = np.random.default_rng(seed).normal(0, 2, k)
    shift = brentq(lambda t: np.maximum(row - t, 0).sum() - 1, row.min() - 2, row.max())
    np.testing.assert_allclose(project_rows(row[None])[0], np.maximum(row - shift, 0), atol=1e-9)


@given(seeds, st.integers(1, 8))
def test_weighted_linkage_matches_scipy_on_repeated_points(seed, k):
    rng = np.random.default_rng(seed)
    points, counts = rng.normal(size=(25, 3)), rng.integers(1, 4, 25)
    ours = average_linkage(-squareform(pdist(points)), counts.astype(float), k)
    theirs = fcluster(linkage(np.repeat(points, counts, axis=0), "average"), k, "maxclust")
    assert adjusted_rand_score(np.repeat(ours, counts), theirs) == 1


def test_linkage_merges_the_smallest_pair_on_a_tie():
    assert average_linkage(np.eye(4), np.array([9.0, 1, 5, 2]), 3).tolist() == [0, 1, 2, 1]


def test_kmeans_follows_the_weights():
    points, rng = np.array([[0.0], [1], [3]]), np.random.default_rng(0)
    even = kmeans(points, np.ones(3), 2, rng, n_init=5)
    heavy = kmeans(points, np.array([100.0, 100, 1]), 2, rng, n_init=5)
    assert even[0] == even[1] != even[2]
    assert heavy[0] != heavy[1] == heavy[2]


def test_a_light_far_point_gets_its_own_cell():
    points = np.append(np.random.default_rng(0).normal(size=(2000, 2)), [[30, 30]], axis=0)
    cells = cut_cells(points, np.append(np.full(2000, 1e4), 1), np.zeros(2001), 40)
    assert len(set(cells)) == 40
    assert np.count_nonzero(cells == cells[-1]) == 1
