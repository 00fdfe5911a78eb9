import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_info, threadpool_limits

import fcesqp_model as fc
from fcesqp_model.metrics import nmi


@pytest.fixture(scope="module")
def members(blob_ensemble):
    return blob_ensemble([120, 90, 60], spread=1.5)[0]


@pytest.fixture(scope="module")
def result(members):
    return fc.consensus(members, 3)


@pytest.mark.filterwarnings("ignore::fcesqp_model.FcesqpWarning")
@given(
    st.integers(0, 10_000),
    st.integers(1, 5),
    st.sampled_from(["matched", "normalized", "paper"]),
    st.sampled_from(["absolute", "squared"]),
)
def test_any_small_ensemble_gives_a_valid_result(seed, k, target, loss):
    rng = np.random.default_rng(seed)
    n = rng.integers(5, 40)
    members = [
        np.append(0, rng.integers(-1, rng.integers(1, 7), n - 1)) for _ in range(rng.integers(1, 4))
    ]
    members += [rng.dirichlet(np.ones(rng.integers(2, 7)), n) for _ in range(rng.integers(2))]
    result = fc.consensus(members, k, solver="native", target=target, loss=loss)
    p, placed = result.membership, result.labels >= 0
    assert placed.tolist() == np.any([m.labels >= 0 for m in result.ensemble.members], 0).tolist()
    assert p.min() >= 0
    np.testing.assert_allclose(p.sum(axis=1), placed)
    assert result.labels[placed].tolist() == p[placed].argmax(axis=1).tolist()
    assert pd.unique(result.labels[placed]).tolist() == list(range(result.labels.max() + 1))
    residual = np.abs(fc.preprocessing.target_matrix(members, k, target) - p @ p.T)
    assert result.objective == pytest.approx(
        (residual ** (1 + (loss == "squared"))).sum(), abs=1e-9
    )
    assert result.weights.sum() == pytest.approx(1)


def test_auto_is_ipopt_on_few_distinct_objects_and_native_on_many(members, result):
    assert (result.solver, result.route, result.objective_error) == ("native", "all pairs", None)
    small = fc.consensus([np.tile(member[:30], 50) for member in members[::2]], 3)
    assert (small.solver, small.status, small.feasible) == ("ipopt", "locally_optimal", True)
    assert "ipopt" in small.summary()


def test_the_same_seed_gives_the_same_result_in_parallel_threads(members):
    def solve(seed):
        return fc.consensus(members, 3, start="random", n_init=2, random_state=seed).membership

    with ThreadPoolExecutor(4) as pool:
        first, second, third, other = pool.map(solve, [1, 1, 1, 2])
    assert np.array_equal(first, second) and np.array_equal(first, third)
    assert not np.array_equal(first, other)


def test_the_users_weights_decide():
    members = {"a": [0, 0, 1, 1, 1, 1], "b": [0, 0, 0, 0, 1, 1], "c": [0, 0, 0, 0, 1, 1]}
    assert fc.consensus(members, 2).labels.tolist() == members["b"]
    result = fc.consensus(members, 2, weights={"a": 9, "b": 1, "c": 0})
    assert result.labels.tolist() == members["a"]
    np.testing.assert_allclose(result.weights, [0.9, 0.1, 0])


def test_a_start_is_given_by_object(members, result):
    stopped = fc.consensus(members, 3, start=result.membership, solver_options={"max_iter": 0})
    assert stopped.status == "iteration_limit"
    assert stopped.solution.start_objective == pytest.approx(result.objective)
    with pytest.raises(fc.InputError, match=r"shape \(270, 3\)"):
        fc.consensus(members, 3, start=np.eye(3))


def test_predict_returns_the_fitted_objects_and_places_new_ones(members, result):
    np.testing.assert_array_equal(result.predict_proba(members), result.membership)
    part = fc.consensus([member[:210] for member in members], 3)
    predicted = part.predict_proba([member[210:] for member in members])
    assert np.mean(predicted.argmax(axis=1) == result.labels[210:]) >= 0.95
    np.testing.assert_allclose(predicted.sum(axis=1), 1)


def test_predict_with_gaps_and_unseen_labels():
    result = fc.consensus({"a": list("xxyy"), "b": [0, 0, 1, 1]}, 2)
    new = {"a": ["y", None, "new", None], "b": [None, 0, 1, 7]}
    assert result.predict(new).tolist() == [1, 0, 1, -1]


def test_a_result_survives_pickling(members, result):
    copy = pickle.loads(pickle.dumps(result))
    assert copy.summary() == result.summary()
    assert copy.member_table().equals(result.member_table())
    assert copy.predict(members).tolist() == result.labels.tolist()


def test_explanations_by_hand():
    ids = list("pqrstu")
    members = [[0, 0, 0, 1, 1, 1], [0, 0, 0, 1, 1, 1], [0, 0, 1, 1, 1, 1]]
    result = fc.consensus(fc.Ensemble(members, index=ids, weights=[2, 1, 1]), 2)
    assert result.to_frame().index.tolist() == result.object_table().index.tolist() == ids
    # The third member parts four of the first cluster's nine pairs, with a quarter of the weight.
    np.testing.assert_allclose(result.cluster_table()["stability"], [1 - 4 / 9 / 4, 1])
    np.testing.assert_allclose(result.agreement, [1, 1, 0.4591], atol=1e-4)
    np.testing.assert_allclose(result.reliability, [0.7296, 0.7296, 0.4591], atol=1e-4)
    np.testing.assert_allclose(result.uncertainty, [0, 0, 0.8113, 0, 0, 0], atol=1e-3)
    classes = pd.Series(list("aaabbb"), index=ids).iloc[[3, 0, 4, 1, 5, 2]]
    assert result.scores(classes) == pytest.approx({"nmi": 1, "ari": 1})


@pytest.mark.parametrize("sizes", [(150, 40), (90, 60, 30, 120), (40, 80, 60, 30, 90, 50, 70)])
def test_automatic_k_on_separated_blobs(blob_ensemble, sizes):
    members, classes = blob_ensemble(sizes, spread=8, dimensions=6, most=16)
    result = fc.consensus(members, "auto", solver="native")
    assert result.n_clusters == result.k_scores.idxmax() == len(sizes)
    assert nmi(classes, result.labels) > 0.99


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"target": "best"}, "matched, normalized, paper"),
        ({"loss": "huber"}, "absolute, squared"),
        ({"time_limit": -1}, "time_limit"),
        ({"random_state": "seed"}, "random_state"),
        ({"solver": "native", "solver_options": {"tol": "small"}}, "tol"),
        ({"solver": "native", "solver_options": {"mu": 1}}, "no option 'mu'"),
    ],
)
def test_bad_settings_name_their_cause(settings, cause):
    with pytest.raises(fc.FcesqpError, match=cause):
        fc.consensus([[0, 0, 1, 1]], 2, **settings)


@pytest.mark.parametrize("solver", ["ipopt", "native"])
@pytest.mark.parametrize("start", [None, "random"])
@pytest.mark.parametrize(
    ("k", "loss", "expected"),
    [
        (2, "squared", 4.3425),
        (3, "squared", 2.2195),
        (2, "absolute", 30.7891),
        (3, "absolute", 17.0115),
    ],
)
def test_gordon_and_vichi(data_folder, solver, start, k, loss, expected):
    """The squared losses are those of clue's GV3, and the absolute ones the best of 30 starts."""
    stacked = pd.read_csv(data_folder / "gvme" / "gvme.csv", index_col=0).to_numpy()
    solution = fc.solve_matrix(stacked @ stacked.T / 5, k, solver=solver, loss=loss, start=start)
    assert solution.status.endswith("_optimal")
    assert solution.objective == pytest.approx(expected, rel=1e-4)


def test_blas_gets_its_threads_back_after_overlapping_calls(members):
    with threadpool_limits(2, "blas"):
        before = threadpool_info()
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(lambda k: fc.consensus(members, k), range(2, 8)))
        assert threadpool_info() == before
