"""Ensembles that break other consensus tools, each with its right result."""

import itertools

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs

import fcesqp_model as fc
from fcesqp_model.clusterers import FuzzyCMeans
from fcesqp_model.metrics import nmi


def native(members, k, **settings):
    return fc.consensus(members, k, solver="native", **settings)


@pytest.mark.parametrize("solver", ["auto", "native", "sqp"])
@pytest.mark.parametrize("softness", [0, 0.9, 0.999])
def test_copies_of_one_fuzzy_partition(solver, softness):
    rng = np.random.default_rng(0)
    partition = (1 - softness) * rng.dirichlet([0.5] * 4, 24) + softness / 4
    result = fc.consensus([partition[:, rng.permutation(4)] for _ in range(3)], 4, solver=solver)
    order = list(dict.fromkeys(partition.argmax(axis=1)))
    np.testing.assert_allclose(result.membership, partition[:, order], atol=1e-6)


@pytest.mark.parametrize(
    ("members", "k"),
    [
        ([[0, 0, 1, 1, 2, 2], [2, 2, 1, 1, 0, 0]], 2),
        ([np.repeat(range(6), 3)] * 2, 3),
        ([[0, 0, 1, 1, 2, 2], [0, 1, 1, 2, 2, 0], [0, 0, 0, 1, 1, 1]], 2),
    ],
)
def test_ties_ignore_member_order_and_cluster_names(members, k):
    rng, expected = np.random.default_rng(0), native(members, k)
    assert len(set(expected.labels)) == k
    for order in list(itertools.permutations(members)) * 3:
        result = native([rng.permutation(list("abcdef"))[member] for member in order], k)
        np.testing.assert_array_equal(result.membership, expected.membership)


@pytest.mark.parametrize("far", [[[60, 60], [61, 60], [60, 61]], [[90, 0], [0, 90], [-90, -90]]])
@pytest.mark.parametrize("seed", range(3))
def test_three_far_points_do_not_take_a_cluster(far, seed):
    points, groups = make_blobs(200, centers=[[0, 0], [7, 0]], random_state=seed)
    points = np.vstack([points, far])
    fewest = 2 if far[0] == [60, 60] else 4
    members = [
        KMeans(k, n_init=3, random_state=seed).fit_predict(points) for k in range(fewest, 12)
    ]
    assert np.mean(native(members, 2).labels[:200] == (groups != groups[0])) >= 0.98


@pytest.mark.parametrize(
    ("n_coarse", "sizes"), [(0, [100, 103]), (1, [100, 103]), (6, [3, 200]), (40, [3, 200])]
)
def test_three_far_points_get_a_cluster_only_from_a_majority_with_k_clusters(n_coarse, sizes):
    fine = np.repeat([0, 1, 2], [100, 100, 3])
    assert sorted(native([fine] * 4 + [fine // 2] * n_coarse, 2).sizes) == sizes


@pytest.mark.parametrize("copies", [(1, 1), (3, 1)])
@pytest.mark.parametrize("size", [2, 50])
def test_two_crossing_splits_give_the_four_cells(size, copies):
    cells = np.repeat(range(4), size)
    members = [cells // 2] * copies[0] + [cells % 2] * copies[1]
    assert fc.consensus(members, 4).labels.tolist() == cells.tolist()


def test_almost_uniform_members_from_50_dimensions():
    points, blobs = make_blobs(300, n_features=50, centers=3, cluster_std=12, random_state=0)
    members = [FuzzyCMeans(k, random_state=k).fit(points).membership_ for k in range(3, 13)]
    assert max(member.shape[1] * member.max(axis=1).mean() for member in members) < 1.5
    hardened = np.mean([nmi(blobs, member.argmax(axis=1)) for member in members])
    assert hardened > 0.4
    assert nmi(blobs, native(members, 3).labels) >= hardened - 0.02


@pytest.mark.parametrize("sizes", [(8, 2), (240, 40, 20), (9997, 3)])
def test_a_unanimous_split_feels_no_pull_toward_equal_sizes(sizes):
    labels = np.repeat(range(len(sizes)), sizes)
    result = fc.consensus([labels] * 4, len(sizes))
    assert result.labels.tolist() == labels.tolist()
    assert result.membership.max(axis=1).min() > 0.999


def test_random_members_change_nothing(blob_ensemble):
    members, _ = blob_ensemble([100, 80, 60], spread=1.5)
    rng = np.random.default_rng(0)
    result = native(members + [rng.integers(k, size=240) for k in range(2, 12)], 3)
    assert np.mean(result.labels == native(members, 3).labels) >= 0.98
    assert result.weights[10:].max() < result.weights[:10].min() / 2
    assert result.weights[10:].sum() < 0.05
    assert result.reliability[10:].max() < result.reliability[:10].min()


def test_one_member_comes_back_and_is_coarsened_if_need_be():
    labels = np.repeat(range(4), [10, 3, 8, 2])
    assert fc.consensus([labels], 4).labels.tolist() == labels.tolist()
    assert fc.consensus([labels], 3).labels.tolist() == np.array([0, 1, 2, 1])[labels].tolist()


def test_one_fuzzy_member_merges_the_clusters_that_overlap():
    rows = np.array([[7, 0, 3, 0], [0, 7, 0, 3], [3, 0, 7, 0], [0, 3, 0, 7]]) / 10
    result = native([np.repeat(rows, [2, 2, 9, 9], axis=0)], 2)
    np.testing.assert_allclose(
        result.membership, np.repeat(np.eye(2)[[0, 1, 0, 1]], [2, 2, 9, 9], 0)
    )


def test_text_labels_and_gaps():
    assert fc.consensus([["a", "a", "b"], ["x", None, "y"]], 2).labels.tolist() == [0, 0, 1]


def test_noise_forms_no_cluster():
    result = fc.consensus([[0, 0, -1, 1, 1, -1]] * 2, 2)
    assert result.labels.tolist() == [0, 0, -1, 1, 1, -1]
    assert not result.membership[[2, 5]].any()
    assert "(label -1): 2" in result.summary()


def test_minus_one_and_one_are_two_clusters():
    assert fc.consensus([[-1, -1, 1, 1]] * 2, 2).labels.tolist() == [0, 0, 1, 1]


def subsampled(members, seed=0):
    rng = np.random.default_rng(seed)
    members = [np.array(member, float) for member in members]
    for member in members:
        member[rng.random(len(member)) < 0.2] = np.nan
    return members


@pytest.mark.parametrize("target", ["matched", "normalized"])
def test_unanimous_members_on_different_samples(target):
    labels = np.repeat(range(3), 40)
    result = fc.consensus(subsampled([labels] * 8), 3, target=target)
    assert result.labels.tolist() == labels.tolist()
    assert result.membership.max(axis=1).min() >= 0.99


def test_members_on_different_samples(blob_ensemble):
    members, _ = blob_ensemble([100, 80, 60], spread=2)
    full, partial = native(members, 3), native(subsampled(members), 3)
    assert np.mean(full.labels == partial.labels) >= 0.97
    assert np.abs(full.membership - partial.membership).mean() < 0.02


@pytest.mark.parametrize("n", [12, 12_000])
@pytest.mark.parametrize(
    ("useless", "cause"),
    [
        (lambda n: [None] * n, "places no object"),
        (lambda n: [7] * n, "has one cluster"),
        (lambda n: np.full((n, 3), 1 / 3), "has one cluster"),
        (np.arange, "its own cluster"),
    ],
)
def test_a_useless_member_is_set_aside_by_name(useless, cause, n):
    labels = np.repeat([0, 1], n // 2)
    with pytest.warns(fc.FcesqpWarning, match=f"'odd'.*{cause}"):
        result = native({"a": labels, "odd": useless(n), "b": labels}, 2)
    assert result.labels.tolist() == labels.tolist()
    assert result.member_table()["weight"].tolist() == [0.5, 0, 0.5]


def test_an_object_placed_only_by_a_member_set_aside_gets_a_membership():
    with pytest.warns(fc.FcesqpWarning, match="has one cluster"):
        result = native([[0, 0, 0, 1, 1, None], [0] * 6], 2)
    np.testing.assert_allclose(result.membership[5], [0.6, 0.4], atol=1e-4)


def test_an_empty_cluster_is_stated_and_breaks_nothing(tmp_path):
    result = fc.consensus([[0, 0, 1, 1]] * 2, 3)
    assert result.sizes.tolist() == [2, 2, 0]
    assert "Cluster 2 is empty" in result.summary()
    assert result.scores([5, 5, 6, 6]) == pytest.approx({"nmi": 1, "ari": 1})
    assert result.plot().axes
    result.save_report(tmp_path / "report.html")
    assert "Cluster 2 is empty" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_cluster_of_one_object():
    result = fc.consensus([[0, 0, 0, 1]] * 2, 2)
    assert "Cluster sizes: 3, 1" in result.summary()
    np.testing.assert_allclose(result.stability, 1)


def test_the_number_of_clusters():
    members = [[0, 0, 1, 1]] * 2
    assert fc.consensus(members, np.int64(2)).labels.tolist() == [0, 0, 1, 1]
    assert fc.consensus(members, 1).membership.tolist() == [[1]] * 4
    for k in (0, -1, 5, 2.5, "two", None, True):
        with pytest.raises(fc.InputError, match="n_clusters"):
            fc.consensus(members, k)


def test_random_labels_support_no_k():
    rng = np.random.default_rng(0)
    with pytest.raises(fc.InputError, match="no number of clusters is supported"):
        fc.consensus([rng.integers(k, size=300) for k in range(2, 12)], "auto")


def test_nothing_placed_is_refused():
    with pytest.raises(fc.InputError, match="no member places any object"):
        fc.consensus([[None, None], [-1, -1]], 1)
