import pickle
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cluster import KMeans
from sklearn.datasets import load_wine, make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale

import fcesqp_model as fc
from fcesqp_model.clusterers import FuzzyCMeans
from fcesqp_model.nsga.fitness import INFEASIBLE, Fitness, Index, decode_weights

pytest.importorskip("pymoo")

SHORT = {"population": 30, "generations": 25}
POINTS = np.random.default_rng(0).random((6, 40))
STARTS = {k: np.random.default_rng(k).dirichlet(np.ones(k), 40).T.copy() for k in (2, 3, 4)}
indices = st.builds(Index, st.booleans(), st.booleans(), st.booleans(), st.just(False))


@pytest.fixture(scope="module")
def wine():
    return load_wine(as_frame=True)


@pytest.fixture(scope="module")
def search(wine):
    return fc.NSGAFuzzyCMeans(3, index_on="all", **SHORT).fit(wine.data)


@given(index=indices, k=st.integers(2, 4), m=st.floats(1.01, 3))
def test_the_index_is_that_of_the_equations(index, k, m):
    weights = np.array([1, 0, 0.5, 0.2, 0, 0.9])
    X = POINTS.T * weights
    fcm = FuzzyCMeans(k, fuzzifier=m, init=STARTS[k].T, max_iter=15, tol=0.01).fit(X)
    mass, centres = fcm.membership_ ** (m if index.exponent_is_m else 2), fcm.cluster_centers_
    if index.on_all:
        X, centres = POINTS.T, (POINTS @ mass / mass.sum(axis=0)).T
    distances = np.linalg.norm(X[:, None] - centres, axis=2)
    gap = np.linalg.norm(centres[:, None] - centres, axis=2)[np.triu_indices(k, 1)].min()
    expected = np.sum(mass * (distances / gap) ** (1 if index.plain else 2)) / 40
    value, membership, _ = Fitness(POINTS, STARTS, index).solve(k, m, weights)
    assert value == pytest.approx(expected)
    np.testing.assert_allclose(membership.T, fcm.membership_, atol=1e-9)


@given(k=st.integers(2, 4), m=st.floats(1.01, 2))
def test_the_wb_index_is_that_of_its_formula(k, m):
    fitness = Fitness(POINTS, STARTS, Index(False, False, on_all=True, wb=True))
    value, membership, _ = fitness.solve(k, m, np.array([1, 0, 0.5, 0.2, 0, 0.9]))
    X, mass = POINTS.T, membership**2
    within = sum(w.sum() * np.trace(np.cov(POINTS, aweights=w, ddof=0)) for w in mass)
    total = mass.sum(axis=0) @ (X - np.average(X, axis=0, weights=mass.sum(axis=0))) ** 2
    penalty = k ** (7 / 6) * 40 / (40 - k)
    assert value == pytest.approx(penalty * within / (total.sum() - within), rel=1e-5)


@given(index=indices, seed=st.integers(0, 99), factor=st.floats(0.01, 100))
def test_a_population_scores_as_its_members_do_at_any_scale_of_weights(index, seed, factor):
    rng, fitness = np.random.default_rng(seed), Fitness(POINTS, STARTS, index)
    population = rng.integers(2, 5, 9), rng.uniform(1.01, 2, 9), rng.random((9, 6))
    singly = [fitness.solve(k, m, w * factor)[0] for k, m, w in zip(*population, strict=True)]
    np.testing.assert_allclose(fitness.indices(*population), singly)


def test_weights_are_relative_and_negligible_ones_are_off():
    genes = np.array([[0.5, -0.9, 0.25, 0.02], [-1, -1, 0, -1]])
    assert decode_weights(genes).tolist() == [[1, 0, 0.5, 0], [0, 0, 0, 0]]


def test_coincident_centres_are_infeasible():
    fitness = Fitness(POINTS, {2: np.full((2, 40), 0.5)}, Index(False, False, False))
    assert fitness.solve(2, 2.0, np.ones(6))[0] == INFEASIBLE
    with pytest.raises(fc.InputError, match="no solution"):
        fc.NSGAFuzzyCMeans(4, **SHORT).fit(np.tile([[0, 1], [1, 0]], (5, 1)))


@pytest.mark.parametrize("index_on", ["relevant", "selected"])
def test_the_features_that_hold_the_clusters_are_found_among_noise(index_on):
    signal, classes = make_blobs(90, centers=[[0, 0], [6, 6]], cluster_std=0.5, random_state=0)
    noise = np.random.default_rng(0).uniform(-5, 5, (90, 8))
    X = pd.DataFrame(np.hstack([noise, signal]), columns=list("abcdefghxy"))
    X.insert(0, "id", range(90))
    with pytest.warns(fc.FcesqpWarning, match="'id'"):
        best = fc.NSGAFuzzyCMeans(index_on=index_on, **SHORT).fit(X).best_
    assert best.n_clusters == 2
    assert best.features[0] == X.columns[best.weights.argmax()] in ("x", "y")
    assert adjusted_rand_score(classes, best.labels) == 1


@pytest.mark.parametrize("n_clusters", [3, None])
@pytest.mark.parametrize("n_noise", [0, 26])
def test_the_default_matches_kmeans_on_the_real_features(wine, n_clusters, n_noise):
    X = np.hstack([wine.data, np.random.default_rng(1).random((178, n_noise))])
    search = fc.NSGAFuzzyCMeans(n_clusters).fit(X)
    kmeans = KMeans(3, n_init=10, random_state=0).fit_predict(scale(wine.data))
    ours, theirs = (adjusted_rand_score(wine.target, found) for found in (search.labels_, kmeans))
    assert ours > theirs - 0.05
    assert search.noise_features_ == list(range(13, 13 + n_noise))
    table = search.pareto_table()
    assert len(table) >= 4 and (np.diff(table.wb_index) < 0).all()
    assert search.plot().axes[0].collections[0].get_offsets()[:, 0].tolist() == [*table.wb_index]


@pytest.mark.parametrize("centres", [[[0], [7]], [[0, 0], [0, 6], [6, 0], [6, 6]]])
def test_k_is_found_on_few_uncorrelated_features_among_discrete_noise(centres):
    signal, classes = make_blobs(240, centers=centres, random_state=0)
    X = np.hstack([np.random.default_rng(1).integers(2, size=(240, 4)), signal])
    best = fc.NSGAFuzzyCMeans(**SHORT).fit(X).best_
    assert (best.n_clusters, min(best.features)) == (len(centres), 4)
    assert adjusted_rand_score(classes, best.labels) > 0.95


def test_a_table_of_noise_is_searched_whole_with_a_warning():
    with pytest.warns(fc.FcesqpWarning, match="no clusters"):
        assert fc.NSGAFuzzyCMeans(2, **SHORT).fit(POINTS.T).noise_features_ == []


def test_the_default_does_not_depend_on_units_or_origins(wine):
    moved = wine.data * 10.0 ** np.arange(-6, 7) + 10.0 ** np.arange(-3, 10)
    moved["ash"] *= 1e-200
    first, second = (fc.NSGAFuzzyCMeans(**SHORT).fit(X) for X in (wine.data, moved))
    np.testing.assert_allclose(first.membership_, second.membership_, atol=1e-6)


def test_a_long_sorted_table_is_searched_on_a_sample_and_labelled_whole():
    X, classes = make_blobs(9000, centers=[[0, 0], [9, 0], [0, 9]], shuffle=False, random_state=0)
    X = np.column_stack([np.random.default_rng(1).random(9000), X])
    search = fc.NSGAFuzzyCMeans(max_clusters=4, population=10, generations=3).fit(X)
    assert adjusted_rand_score(classes, search.labels_) > 0.99
    np.testing.assert_allclose(search.predict_proba(X[-5:]), search.membership_[-5:])


def test_the_set_trades_features_against_the_index(search, wine):
    table = search.pareto_table()
    assert len(table) > 2
    assert (np.diff(table.n_features) > 0).all() and (np.diff(table.xie_beni) < 0).all()
    assert list(table.picked) == list(table.xie_beni == table.xie_beni.min())
    for solution in search.pareto_:
        assert np.count_nonzero(solution.weights) == solution.n_features >= 2
        expected = fc.metrics.xie_beni(wine.data / wine.data.max(), solution.membership)
        assert solution.xie_beni == pytest.approx(expected)


def test_the_set_is_an_ensemble(search, wine):
    result = fc.consensus(search.pareto_, 3, solver="native")
    assert adjusted_rand_score(wine.target, result.labels) > 0.6


def test_a_pickled_search_places_objects_as_it_fitted_them(search, wine):
    copy = pickle.loads(pickle.dumps(search))
    np.testing.assert_allclose(copy.predict_proba(wine.data[:9]), search.membership_[:9])
    np.testing.assert_array_equal(copy.predict(wine.data), search.labels_)


def test_the_seed_decides_the_result(search, wine):
    again, other = (
        fc.NSGAFuzzyCMeans(3, index_on="all", random_state=seed, **SHORT).fit(wine.data)
        for seed in (0, 1)
    )
    assert again.pareto_table().equals(search.pareto_table())
    assert not other.pareto_table().equals(search.pareto_table())


def test_the_printed_exponent_rewards_the_largest_fuzzifier(wine):
    printed, default = (
        fc.NSGAFuzzyCMeans(index_on="selected", exponent=exponent, **SHORT)
        .fit(wine.data)
        .best_.fuzzifier
        for exponent in ("fuzzifier", "two")
    )
    assert printed > 4.5 > 3 > default


def test_the_plot_shows_every_solution(search):
    points = search.plot().axes[0].collections[0].get_offsets()
    assert points.tolist() == [[s.xie_beni, s.n_features] for s in search.pareto_]


@pytest.mark.parametrize(
    "options", [{"distance": "city"}, {"n_clusters": 1}, {"population": 10**9}, {"min_features": 0}]
)
def test_bad_arguments_are_refused_by_name(options):
    with pytest.raises(fc.InputError, match=next(iter(options))):
        fc.NSGAFuzzyCMeans(**options).fit(POINTS.T)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pymoo", None)
    with pytest.raises(fc.FcesqpError, match=r"\.\[nsga\]"):
        fc.NSGAFuzzyCMeans().fit(POINTS.T)


@pytest.mark.filterwarnings("ignore::fcesqp_model.FcesqpWarning")
@pytest.mark.parametrize("n_rows", [15, 21, 24, 30])
def test_plain_clusters_are_found_in_a_short_table(n_rows):
    classes = np.arange(n_rows) % 3
    X = np.random.default_rng(n_rows).normal(size=(n_rows, 4)) + 6 * np.eye(4)[classes]
    assert adjusted_rand_score(classes, fc.NSGAFuzzyCMeans(generations=10).fit_predict(X)) > 0.8


def test_one_correlated_cloud_gets_a_warning():
    rng = np.random.default_rng(0)
    with pytest.warns(fc.FcesqpWarning, match="show no clusters"):
        fc.NSGAFuzzyCMeans(generations=2).fit(rng.normal(size=(150, 4)) + rng.normal(size=(150, 1)))


def test_a_pick_at_the_largest_k_gets_a_warning():
    X = np.random.default_rng(0).normal(size=(150, 6)) + 9 * np.eye(6)[np.arange(150) % 6]
    with pytest.warns(fc.FcesqpWarning, match="largest K searched"):
        fc.NSGAFuzzyCMeans(max_clusters=4, generations=2).fit(X)
