import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits, load_iris, load_wine, make_blobs
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import fcesqp_model as fc

WINE = load_wine(as_frame=True)
TABLE = WINE.data.rename(index="wine {}".format)


@pytest.fixture(scope="module")
def fitted():
    return fc.FCESQP(3, solver="native").fit(TABLE)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::fcesqp_model.FcesqpWarning")
@pytest.mark.parametrize("solver", ["auto", "native"])
def test_scikit_learns_checks_pass(solver):
    results = check_estimator(fc.FCESQP(solver=solver), on_skip=None, on_fail=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


def test_it_finds_the_cultivars():
    fits = (fc.FCESQP(3, solver="native", random_state=seed).fit(TABLE) for seed in range(10))
    assert np.mean([adjusted_rand_score(WINE.target, fit.labels_) for fit in fits]) > 0.8


def test_it_keeps_the_index(fitted):
    np.testing.assert_allclose(fitted.membership_.sum(axis=1), 1)
    assert fitted.result_.to_frame().index.equals(TABLE.index)
    assert fitted.features_ == list(TABLE.columns)


def test_it_is_make_ensemble_then_consensus():
    making = {"protocol": "paper", "members": ["gk", "kmeans"], "n_members": 4, "k_range": (3, 5)}
    solving = {"solver": "native", "loss": "squared", "target": "normalized", "n_init": 2}
    ensemble = fc.make_ensemble(TABLE, 3, random_state=5, **making)
    expected = fc.consensus(ensemble, 3, random_state=5, **solving)
    model = fc.FCESQP(3, random_state=5, **making, **solving).fit(TABLE)
    np.testing.assert_array_equal(model.membership_, expected.membership)


@pytest.mark.parametrize(("load", "k"), [(load_iris, 3), (load_wine, 3), (load_digits, 10)])
@pytest.mark.filterwarnings("ignore:left out")
def test_predict_returns_the_fitted_labels(load, k):
    X = load().data[:600]
    model = fc.FCESQP(k, solver="native").fit(X)
    assert np.mean(model.predict(X) == model.labels_) >= 0.99


def test_new_objects_are_placed_one_by_one_as_all_at_once():
    X, classes = make_blobs(400, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
    model = fc.FCESQP(3, solver="native").fit(X[:300])
    membership = model.predict_proba(X[300:])
    labels = np.r_[model.labels_, membership.argmax(axis=1)]
    assert adjusted_rand_score(classes, labels) == 1
    np.testing.assert_allclose(model.predict_proba(X[-1:]), membership[-1:], atol=1e-5)  # float32


def test_automatic_k():
    X, _ = make_blobs([90, 60, 40, 30], centers=9 * np.eye(4), random_state=0)
    model = fc.FCESQP("auto", solver="native").fit(X)
    assert model.n_clusters_ == model.result_.k_scores.idxmax() == 4


def test_it_survives_pickling(fitted):
    copy = pickle.loads(pickle.dumps(fitted))
    np.testing.assert_array_equal(copy.predict_proba(TABLE[:5]), fitted.predict_proba(TABLE[:5]))


def test_it_works_in_a_pipeline():
    X, classes = make_blobs(150, 6, random_state=1)
    pipeline = make_pipeline(PCA(2), fc.FCESQP(3, solver="native"))
    assert adjusted_rand_score(classes, pipeline.fit_predict(X)) == 1
    assert adjusted_rand_score(classes, pipeline.predict(X)) == 1


def test_classes_reach_nothing_as_a_column_or_as_y(fitted):
    table = TABLE.assign(target=WINE.target.to_numpy())
    with pytest.warns(fc.FcesqpWarning, match="'target'"):
        model = fc.FCESQP(3, solver="native").fit(table, WINE.target)
    np.testing.assert_array_equal(model.membership_, fitted.membership_)
    np.testing.assert_array_equal(model.predict(table.assign(target=0)), fitted.predict(TABLE))


def test_a_row_without_values_gets_no_cluster(fitted):
    rows = pd.concat([TABLE[:1], TABLE[:1] * np.nan])
    with pytest.warns(fc.FcesqpWarning, match="missing values"):
        assert fitted.predict(rows).tolist() == [fitted.labels_[0], -1]


def test_other_columns_are_refused(fitted):
    with pytest.raises(fc.InputError, match=r"^The feature names .* ash$"):
        fitted.predict(TABLE.drop(columns="ash"))


def test_fits_in_parallel_threads_agree(fitted):
    with ThreadPoolExecutor(3) as pool:
        models = list(pool.map(lambda _: fc.FCESQP(3, solver="native").fit(TABLE), range(3)))
    for model in models:
        np.testing.assert_allclose(model.membership_, fitted.membership_, atol=1e-6)
