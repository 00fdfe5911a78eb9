import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import cluster
from sklearn.datasets import load_wine, make_blobs
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline

import fcesqp_model as fc

WINE = load_wine(as_frame=True)
CORNERS = [[0, 0], [10, 0], [0, 10]]
BLOBS, CLASSES = make_blobs(90, centers=CORNERS, cluster_std=0.3, random_state=0)


def same(first, second, tolerance=0):
    pairs = zip(first.members, second.members, strict=True)
    return all(
        a.values.shape == b.values.shape and np.abs(a.values - b.values).max() <= tolerance
        for a, b in pairs
    )


def test_the_papers_protocol():
    ensemble = fc.make_ensemble(WINE.data, protocol="paper")
    assert ensemble.algorithms == ("fcm", "kmeans") * 5
    assert [member.is_crisp for member in ensemble.members] == [False, True] * 5
    X, fcm = WINE.data.to_numpy(), ensemble.members[0].values
    centres = (fcm**2).T @ X / (fcm**2).sum(axis=0)[:, None]
    closeness = 1 / ((X[:, None] - centres) ** 2).sum(axis=2)
    np.testing.assert_allclose(fcm, closeness / closeness.sum(axis=1)[:, None], atol=1e-3)


@pytest.mark.parametrize(
    ("options", "counts"),
    [
        ({"protocol": "paper", "n_clusters": 4}, range(2, 10)),
        ({"n_clusters": "auto"}, range(2, 10)),
        ({"n_clusters": 4}, range(4, 10)),
        ({"n_clusters": 7}, range(7, 15)),
        ({"k_range": (3, 4)}, range(3, 5)),
    ],
)
def test_cluster_counts_cover_their_range(options, counts):
    ensemble = fc.make_ensemble(BLOBS, members=["fcm"], n_members=60, **options)
    assert {member.n_clusters for member in ensemble.members} == set(counts)


@given(seed=st.integers(0, 99))
def test_the_default_does_not_depend_on_units(seed):
    units = 2.0 ** np.random.default_rng(seed).integers(-40, 40, 13)
    options = {"n_members": 3, "random_state": seed}
    assert same(*(fc.make_ensemble(X, **options) for X in (WINE.data, WINE.data * units)))


@pytest.mark.parametrize(("n_features", "third"), [(40, "gk"), (41, "fcm")])
def test_the_default_fits_covariances_only_on_few_features(n_features, third):
    X, _ = make_blobs(50, n_features, random_state=0)
    assert fc.make_ensemble(X, n_members=3).algorithms == ("fcm", "kmeans", third)


def test_default_fcm_members_do_not_go_flat_on_many_features():
    X, _ = make_blobs(200, 100, centers=4, cluster_std=20, random_state=0)
    for protocol, is_flat in (("paper", True), ("default", False)):
        (member,) = fc.make_ensemble(X, protocol=protocol, n_members=1, k_range=(4, 4)).members
        assert (member.values.max(axis=1).mean() < 0.26) == is_flat


def test_the_result_depends_on_the_seed_and_not_on_n_jobs():
    options = {"members": ["fcm", "kmeans", "gk", "gg", "kfcm"], "n_members": 5}
    serial = fc.make_ensemble(WINE.data, **options)
    assert same(serial, fc.make_ensemble(WINE.data, n_jobs=3, **options))
    assert not same(serial, fc.make_ensemble(WINE.data, random_state=1, **options))


@pytest.mark.parametrize(
    "member",
    [
        "gk",
        "gg",
        "kfcm",
        cluster.AffinityPropagation(damping=0.9, preference=-5),
        cluster.AgglomerativeClustering(),
        cluster.AgglomerativeClustering(None, distance_threshold=3),
        cluster.Birch(),
        cluster.BisectingKMeans(),
        cluster.DBSCAN(),
        cluster.MeanShift(bandwidth=1),
        cluster.MiniBatchKMeans(),
        cluster.OPTICS(min_samples=20),
        cluster.SpectralClustering(),
        GaussianMixture(),
        make_pipeline(PCA(2), cluster.KMeans()),
        make_pipeline(PCA(2), cluster.DBSCAN()),
    ],
    ids=str,
)
def test_any_clusterer_is_a_member(member):
    before = repr(member)
    (made,) = fc.make_ensemble(BLOBS, members=[member], n_members=1, k_range=(3, 3)).members
    assert adjusted_rand_score(CLASSES, made.labels) == 1
    assert repr(member) == before


def test_noise_is_not_placed():
    X = np.vstack([BLOBS, [10, 10]])
    (made,) = fc.make_ensemble(X, members=[cluster.DBSCAN()], n_members=1).members
    assert np.flatnonzero(made.labels < 0).tolist() == [90]


def test_large_inputs_are_fitted_on_samples_and_placed_whole():
    sizes = []

    class Watched(cluster.KMeans):
        def fit_predict(self, X):
            sizes.append(len(X))
            return super().fit_predict(X)

    X, classes = make_blobs([20_000] * 3, centers=CORNERS, shuffle=False, random_state=0)
    members = [Watched(), "fcm", cluster.DBSCAN(0.1)]
    ensemble = fc.make_ensemble(X, members=members, n_members=3, k_range=(3, 3))
    assert sizes == [10_000]
    assert min(adjusted_rand_score(classes, m.labels) for m in ensemble.members) > 0.98


def test_members_have_no_more_clusters_than_there_are_distinct_objects():
    ensemble = fc.make_ensemble(np.tile(CORNERS, (40, 1)), 3)
    assert {member.n_clusters for member in ensemble.members} == {3}


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("batch", 7.0, "constant"),
        ("empty", np.nan, "constant"),
        ("PatientID", np.arange(178) * 7, "named like ids"),
        ("sample_id", [f"s{n}" for n in range(178)], "named like ids"),
        ("n", np.arange(1, 179), "row numbers"),
        ("target", WINE.target, "named like classes"),
        ("Class", WINE.target + 0.5, "named like classes"),
        ("true_label", WINE.target.map("abc".__getitem__).astype("category"), "named like classes"),
    ],
)
def test_columns_that_are_not_features_are_left_out_by_name(name, values, reason):
    with pytest.warns(fc.FcesqpWarning, match=f"column '{name}' \\({reason}\\)"):
        ensemble = fc.make_ensemble(WINE.data.assign(**{name: values}), n_members=2)
    assert same(ensemble, fc.make_ensemble(WINE.data, n_members=2))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["distance_to_target", "acid", "y"])
def test_measurements_with_similar_names_are_kept(name):
    table = pd.DataFrame(BLOBS, columns=["x", name])
    assert same(fc.make_ensemble(table, n_members=2), fc.make_ensemble(BLOBS, n_members=2))


def test_gaps_take_the_median_and_a_blank_row_is_not_placed():
    table = pd.DataFrame(BLOBS, columns=["x", "y"], dtype="Float64")
    table.loc[3, "x"] = table.loc[5] = pd.NA
    with pytest.warns(fc.FcesqpWarning, match="columns 'x', 'y' \\(3 in all\\)"):
        gappy = fc.make_ensemble(table, n_members=2, protocol="paper")
    assert [member.labels[5] for member in gappy.members] == [-1, -1]
    filled = table.drop(5).fillna(table.median())
    whole = fc.make_ensemble(filled, n_members=2, protocol="paper")
    assert same(gappy.take(filled.index), whole)
    assert whole.index.equals(filled.index)


@pytest.mark.parametrize(
    ("X", "options", "cause"),
    [
        (WINE.data.assign(colour="red"), {}, "column 'colour': not numeric"),
        (WINE.data.assign(day=pd.Timestamp(0)), {}, "column 'day': not numeric"),
        (WINE.data.assign(ash=np.inf), {}, "column 'ash': holds inf"),
        (np.ones((9, 2)), {}, "no feature is left without columns 0, 1"),
        (BLOBS[:1], {}, "at least 2 objects"),
        (BLOBS, {"n_clusters": 91}, "only 90 objects"),
        (BLOBS, {"protocol": "best"}, "unknown protocol"),
        (BLOBS, {"members": "fcm"}, "must be a list"),
        (BLOBS, {"members": ["fmc"]}, "unknown member 'fmc'"),
        (BLOBS, {"members": [cluster.KMeans]}, "clusterer object"),
        (BLOBS, {"members": [cluster.DBSCAN(eps=-1)]}, "member DBSCAN_0 failed"),
        (BLOBS, {"n_members": 10**9}, "past the limit"),
        (BLOBS, {"k_range": (5, 3)}, "end of k_range"),
        (BLOBS, {"n_jobs": 0}, "n_jobs"),
        (np.arange(10.0**6)[:, None], {"protocol": "paper"}, "memberships in the members"),
    ],
)
def test_bad_input_is_refused_by_name(X, options, cause):
    with pytest.raises(fc.InputError, match=cause):
        fc.make_ensemble(X, **options)


@pytest.mark.parametrize(
    ("sizes", "n_features"), [([100, 100], 10), ([100, 100], 100), ([170, 30], 10), ([60] * 4, 20)]
)
def test_one_separating_feature_among_many_gives_its_groups(sizes, n_features):
    classes = np.repeat(range(len(sizes)), sizes)
    X = np.random.default_rng(2).normal(size=(len(classes), n_features))
    X[:, 0] += 10 * classes
    fitted = fc.FCESQP("auto", solver="native").fit(X)
    assert fc.metrics.adjusted_rand(classes, fitted.labels_) > 0.97


def test_only_a_feature_with_groups_is_stretched_and_never_past_the_spread_within_them():
    rng = np.random.default_rng(3)
    single = [rng.normal(size=300), rng.random(300), rng.lognormal(size=300), np.arange(300) % 2]
    grouped = [rng.normal(size=300) + gap * (np.arange(300) % g) for g in (2, 5) for gap in (9, 99)]
    X = np.column_stack(single + grouped)
    spreads = fc.make_ensemble(X, n_members=2).feature_sample.std(axis=0)
    assert (spreads**2).sum() == pytest.approx(8)
    spreads /= spreads[0]
    np.testing.assert_allclose(spreads[:4], 1)
    assert (spreads[4:] > 2).all() and (spreads[4:] < X[:, 4:].std(axis=0)).all()


@pytest.mark.filterwarnings("ignore:wild values")
def test_logged_counts_and_a_far_outlier_are_no_groups():
    rng = np.random.default_rng(4)
    logged = np.log1p(rng.negative_binomial(1, 0.25, 1000))
    X = np.column_stack([rng.normal(size=1000), logged, np.r_[-1e99, rng.normal(size=999)]])
    np.testing.assert_allclose(fc.make_ensemble(X, n_members=2).feature_sample.std(axis=0), 1)


def test_deferred_members_equal_stored_ones_and_a_consensus_never_stores_them(monkeypatch):
    X = make_blobs(40_000, centers=CORNERS, random_state=0)[0]
    X[7] = np.nan
    options = {"members": ["fcm", "gk", "kmeans"], "n_members": 6, "k_range": (6, 8)}
    with pytest.warns(fc.FcesqpWarning, match="missing"):
        stored = fc.make_ensemble(X, **options)
        monkeypatch.setattr("fcesqp_model.clusterers.generate._MAX_STORED", 0)
        deferred = fc.make_ensemble(X, **options)
    results = [fc.consensus(ensemble, 3, solver="native") for ensemble in (stored, deferred)]
    np.testing.assert_allclose(results[0].membership, results[1].membership, atol=1e-6)
    pd.testing.assert_frame_equal(results[0].member_table(), results[1].member_table())
    new = stored.take([3, 7, 9])
    np.testing.assert_allclose(*(result.predict_proba(new) for result in results), atol=1e-6)
    held = ["values" in vars(member) for member in deferred.members]
    assert held[1:] == [False, True, False, False, True]
    assert same(stored, pickle.loads(pickle.dumps(deferred)), 1e-12)
    assert fc.Ensemble({"renamed": deferred.members[1]}).members[0].labels[7] == -1


def test_a_few_wild_cells_do_not_hide_the_clusters():
    classes = np.arange(240) % 3
    X = np.random.default_rng(0).normal(size=(240, 3)) + 6 * np.eye(3)[classes]
    X[[0, 1, 2], [0, 1, 2]] = 999, -999, 1e9
    with pytest.warns(fc.FcesqpWarning, match=r"wild values in columns 0, 1, 2 \(3 in all\)"):
        model = fc.FCESQP(3, solver="native").fit(X)
        assert np.array_equal(model.predict(X[:9]), model.labels_[:9])
    assert fc.metrics.adjusted_rand(classes[3:], model.labels_[3:]) == 1


def test_a_rare_group_far_away_stays_a_cluster():
    X = np.random.default_rng(0).normal(size=(400, 3))
    X[:6, 0] += 200
    with pytest.warns(fc.FcesqpWarning, match="wild values"):
        assert fc.FCESQP(2, solver="native").fit_predict(X).tolist() == [0] * 6 + [1] * 394
