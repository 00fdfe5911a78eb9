import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from sklearn.cluster import KMeans
from sklearn.datasets import load_iris

from fcesqp_model import InputError, metrics

LINE = np.array([[0.0], [2.0], [10.0], [14.0]])


def test_nmi_divides_by_the_geometric_mean_of_the_entropies():
    # 1 bit shared, between labellings of 1 and 2 bits.
    assert metrics.nmi(["a", "a", "b", "b"], [0, 1, 2, 3]) == pytest.approx(1 / np.sqrt(2))


def test_adjusted_rand_by_hand():
    # Pairs together: 1 in both, 2 and 1 in each, of 6.
    expected = (1 - 2 / 6) / (1.5 - 2 / 6)
    assert metrics.adjusted_rand([0, 0, 1, 1], pd.Series(list("xxyz"))) == pytest.approx(expected)


def test_labels_of_mixed_types_stay_apart():
    assert metrics.nmi([1, 1, "1", "1"], [0, 0, 1, 1]) == pytest.approx(1)


def test_indices_by_hand():
    labels = np.array([0, 0, 1, 1])
    assert metrics.dunn(LINE, labels) == 8 / 4
    assert metrics.dunn_centroid(LINE, labels) == 11 / 2
    assert metrics.xie_beni(LINE, np.eye(3)[labels]) == pytest.approx(10 / (4 * 11**2))


def test_fuzzy_xie_beni_by_hand():
    # The weights u² are 0.5625 and 0.0625, so the centres are 1 and 9.
    membership = [[0.75, 0.25], [0.25, 0.75]]
    expected = 2 * (0.5625 * 1 + 0.0625 * 81) / (2 * 64)
    assert metrics.xie_beni([[0], [10]], membership) == pytest.approx(expected)
    assert metrics.xie_beni([[0], [10]], membership, fuzzifier=1) == pytest.approx(37.5 / 50)


def test_only_the_centroid_dunn_index_is_near_table_11_on_iris():
    X = load_iris().data
    labels = KMeans(3, n_init=20, random_state=0).fit_predict(X)
    assert metrics.dunn(X, labels) == pytest.approx(0.099, abs=5e-4)
    assert metrics.dunn_centroid(X, labels) == pytest.approx(2.435, abs=5e-4)


@given(st.integers(0, 1000), st.sampled_from([7, 40, 1500]))
def test_dunn_in_blocks_equals_dunn_on_all_distances(seed, n):
    rng = np.random.default_rng(seed)
    X, labels = rng.normal(size=(n, 2)), rng.permutation(n) % 3
    distances, apart = pdist(X), pdist(labels[:, None]) > 0
    expected = distances[apart].min() / distances[~apart].max()
    assert metrics.dunn(X, labels) == pytest.approx(expected)


@pytest.mark.parametrize("index", [metrics.dunn, metrics.dunn_centroid])
def test_degenerate_partitions(index):
    assert np.isnan(index(LINE, [0, 0, 0, 0]))
    assert index(LINE, [0, 1, 2, 3]) == np.inf
    assert index(np.zeros((4, 1)), [0, 0, 1, 1]) == 0


def test_degenerate_memberships():
    assert np.isnan(metrics.xie_beni(LINE, np.ones((4, 1))))
    assert metrics.xie_beni(LINE, np.full((4, 2), 0.5)) == np.inf


@pytest.mark.parametrize(
    ("score", "arguments", "cause"),
    [
        (metrics.nmi, ([0, 1], [0, 1, 1]), "3 labels for 2 objects"),
        (metrics.nmi, ([0, 1], [0, None]), "position 1 is missing"),
        (metrics.adjusted_rand, (np.eye(2), [0, 1]), "one value per object"),
        (metrics.dunn, ([["a"], ["b"]], [0, 1]), "table of numbers"),
        (metrics.dunn_centroid, ([[0], [np.nan]], [0, 1]), "finite"),
        (metrics.xie_beni, (LINE, np.eye(2)), "2 rows for 4 objects"),
        (metrics.xie_beni, (LINE, -np.eye(4)), "negative"),
    ],
)
def test_bad_input_is_named(score, arguments, cause):
    with pytest.raises(InputError, match=cause):
        score(*arguments)
