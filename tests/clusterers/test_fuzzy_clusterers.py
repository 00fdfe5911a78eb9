import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.sparse import csr_array
from scipy.stats import multivariate_normal
from sklearn.datasets import load_iris
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import check_estimator

from fcesqp_model import InputError
from fcesqp_model.clusterers import FuzzyCMeans, GathGeva, GustafsonKessel, KernelFuzzyCMeans
from fcesqp_model.clusterers.kernels import power

IRIS = load_iris().data
every_clusterer = pytest.mark.parametrize(
    "kind", [FuzzyCMeans, GustafsonKessel, GathGeva, KernelFuzzyCMeans]
)


def random_start(n_objects, n_clusters):
    return np.random.default_rng(0).dirichlet(np.ones(n_clusters), n_objects)


def covariances(model, X):
    weights = model.membership_**model.fuzzifier
    return [np.cov(X.T, aweights=w, ddof=0) for w in weights.T]


@pytest.mark.parametrize("fuzzifier", [1.3, 2, 3.5])
@pytest.mark.parametrize("X", [IRIS, np.random.default_rng(0).random((2500, 2))], ids=len)
def test_fcm_takes_the_same_steps_as_scikit_fuzzy(X, fuzzifier):
    skfuzzy = pytest.importorskip("skfuzzy")
    start = random_start(len(X), 3)
    centres, membership, *_ = skfuzzy.cmeans(X.T, 3, fuzzifier, 0, 12, init=start.T)
    ours = FuzzyCMeans(3, fuzzifier=fuzzifier, init=start, max_iter=12, tol=1e-30).fit(X)
    np.testing.assert_allclose(ours.cluster_centers_, centres, atol=1e-9)
    np.testing.assert_allclose(ours.membership_, membership.T, atol=1e-9)
    assert (ours.n_iter_, ours.converged_) == (12, False)


@given(exponent=st.floats(0.01, 1000))
def test_the_fast_power_agrees_with_numpy(exponent):
    values = np.r_[np.linspace(0, 1, 1000), np.logspace(-299, 0, 1000)].reshape(2, -1)
    np.testing.assert_allclose(power(values, exponent), values**exponent, 1e-12, 1e-299)


def test_fcm_finds_the_known_optimum_of_iris():
    model = FuzzyCMeans(3).fit(IRIS)
    assert model.converged_
    assert model.objective_ == pytest.approx(60.5057, abs=1e-3)


@pytest.mark.parametrize("kind", [FuzzyCMeans, KernelFuzzyCMeans])
@given(seed=st.integers(0, 1000), fuzzifier=st.floats(1.1, 4))
def test_the_objective_never_increases(kind, seed, fuzzifier):
    X, start = np.random.default_rng(seed).normal(size=(30, 3)), random_start(30, 4)
    objectives = [
        kind(4, fuzzifier=fuzzifier, init=start, max_iter=n, tol=1e-30).fit(X).objective_
        for n in range(1, 9)
    ]
    assert np.diff(objectives).max() <= 1e-12
    assert objectives[-1] < objectives[0]


def test_gustafson_kessel_is_a_fixed_point_of_its_equations():
    model = GustafsonKessel(3, tol=1e-9).fit(IRIS)
    norms = [np.linalg.det(F) ** 0.25 * np.linalg.inv(F) for F in covariances(model, IRIS)]
    np.testing.assert_allclose(np.linalg.det(model.norm_matrices_), 1)
    np.testing.assert_allclose(model.norm_matrices_, norms, atol=2e-3)
    offsets = IRIS[:, None] - model.cluster_centers_
    closeness = 1 / np.einsum("ikf,kfg,ikg->ik", offsets, norms, offsets)
    np.testing.assert_allclose(model.membership_, closeness / closeness.sum(1)[:, None], atol=1e-3)


def test_gath_geva_gives_the_posteriors_of_its_gaussians():
    model = GathGeva(3, tol=1e-9).fit(IRIS)
    parts = zip(model.cluster_centers_, covariances(model, IRIS), strict=True)
    joint = np.column_stack([multivariate_normal(v, F).pdf(IRIS) for v, F in parts])
    joint *= model.membership_.mean(axis=0)
    np.testing.assert_allclose(model.membership_, joint / joint.sum(1)[:, None], atol=1e-3)


def test_gustafson_kessel_separates_strips_that_fcm_cuts_across():
    rng, strips = np.random.default_rng(0), np.repeat([0, 1], 100)
    X = np.column_stack([rng.normal(3 * strips, 3), rng.normal(2 * strips, 0.1)])
    assert adjusted_rand_score(strips, FuzzyCMeans(2).fit_predict(X)) < 0.5
    assert adjusted_rand_score(strips, GustafsonKessel(2).fit_predict(X)) == 1


def test_kernel_fcm_tends_to_fcm_as_sigma_grows():
    options = {"init": random_start(150, 3), "tol": 1e-10}
    fcm = FuzzyCMeans(3, **options).fit(IRIS).membership_
    gaps = [
        np.abs(KernelFuzzyCMeans(3, sigma=sigma, **options).fit(IRIS).membership_ - fcm).max()
        for sigma in (3, 30, 1e9)
    ]
    assert gaps[0] > 0.05 > gaps[1] > 1e-8 > gaps[2]


@every_clusterer
@pytest.mark.parametrize(
    "X",
    [
        np.vstack([IRIS, np.full(4, 1e9)]),
        np.column_stack([IRIS, np.ones(150), IRIS[:, 0]]),
        np.random.default_rng(0).normal(size=(6, 40)),
        np.ones((5, 2)),
        IRIS * 1e90,
        IRIS * 1e-90,
    ],
    ids=["outlier", "constant and repeated", "wide", "identical", "huge", "tiny"],
)
def test_hard_inputs_give_finite_memberships(kind, X):
    model = kind(3).fit(X)
    np.testing.assert_allclose(model.membership_.sum(axis=1), 1)
    assert np.isfinite(model.objective_)


@every_clusterer
@given(
    X=arrays(float, (8, 2), elements=st.integers(-2, 2)),
    k=st.integers(1, 8),
    fuzzifier=st.sampled_from([1.001, 2, 50]),
)
def test_memberships_lie_on_the_simplex_and_are_predicted_again(kind, X, k, fuzzifier):
    model = kind(k, fuzzifier=fuzzifier, max_iter=20).fit(X)
    assert model.membership_.min() >= 0
    np.testing.assert_allclose(model.membership_.sum(axis=1), 1)
    np.testing.assert_allclose(model.predict_proba(X), model.membership_, atol=1e-12)


@every_clusterer
def test_moving_and_scaling_the_data_changes_nothing(kind):
    moved = kind(3).fit(IRIS * 1000 + 1e11).membership_
    np.testing.assert_allclose(moved, kind(3).fit(IRIS).membership_, atol=1e-4)


def test_an_object_on_two_centres_is_shared_and_an_empty_cluster_keeps_its_centre():
    start = [[0.5, 0.5, 0, 0], [0, 0, 1, 0], [0, 0, 1, 0], [0, 0, 1, 0]]
    model = FuzzyCMeans(4, init=start).fit([[0], [4], [4], [4]])
    assert model.membership_[:2].tolist() == start[:2]
    assert model.cluster_centers_.ravel().tolist() == [0, 0, 4, 3]


@every_clusterer
def test_scikit_learns_checks_pass(kind):
    results = check_estimator(kind(), on_skip=None, on_fail=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


@pytest.mark.parametrize(
    ("model", "X", "cause"),
    [
        (FuzzyCMeans(fuzzifier=1), IRIS, "fuzzifier must be a number above 1"),
        (FuzzyCMeans(151), IRIS, "only 150 objects"),
        (FuzzyCMeans(init=np.ones((2, 150))), IRIS, "150 × 2 membership matrix"),
        (KernelFuzzyCMeans(sigma=0), IRIS, "sigma must be"),
        (GathGeva(), np.eye(2, 10_000), "too large"),
        (FuzzyCMeans(), IRIS * 1e200, "values past 1e"),
        (FuzzyCMeans(), IRIS * 1e-200, "rescale"),
        (FuzzyCMeans(), csr_array(IRIS), "dense data is required"),
        (FuzzyCMeans(), pd.DataFrame({"a": [1, 2], "b": [1, np.nan]}), "column 'b': holds NaN"),
        (FuzzyCMeans(), IRIS[:, 0], "Expected 2D array"),
    ],
)
def test_bad_input_is_refused_in_one_line(model, X, cause):
    with pytest.raises(InputError, match=cause) as error:
        model.fit(X)
    assert "\n" not in str(error.value)
