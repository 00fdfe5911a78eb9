import tracemalloc

import numpy as np
import pytest

import fcesqp_model as fc
from fcesqp_model.metrics import nmi
from fcesqp_model.result import objective as estimate


@pytest.fixture(scope="module")
def fuzzy(blob_ensemble):
    return blob_ensemble([1000, 700, 500, 300], spread=1.5)[0]


@pytest.fixture(scope="module")
def result(fuzzy):
    return fc.consensus(fuzzy, 4)


@pytest.mark.parametrize("loss", ["absolute", "squared"])
def test_representatives_come_close_to_all_pairs(fuzzy, loss):
    result, matrix = fc.consensus(fuzzy, 4, loss=loss), fc.preprocessing.target_matrix(fuzzy, 4)
    assert (result.route, result.objective_error) == ("representatives", None)
    best = fc.solve_matrix(matrix, 4, loss=loss, start=result.membership)
    assert result.objective == pytest.approx(best.start_objective)
    assert result.objective <= 1.01 * best.objective
    assert np.mean(result.labels == best.labels) > 0.995


def test_the_estimated_objective_is_within_its_error(fuzzy, result, monkeypatch):
    monkeypatch.setattr(estimate, "EXACT_OBJECTS", 0)
    estimated = fc.consensus(fuzzy, 4)
    assert 0 < estimated.objective_error < 0.1 * result.objective
    assert abs(estimated.objective - result.objective) < 3 * estimated.objective_error
    assert "estimated" in estimated.summary()


def test_predict_repeats_the_placing(fuzzy, result):
    np.testing.assert_allclose(result.predict_proba(fuzzy), result.membership, atol=1e-4)


def test_two_long_label_vectors_take_linear_memory():
    rng, n = np.random.default_rng(0), 200_000
    first = rng.integers(5, size=n)
    members = [first, np.where(rng.random(n) < 0.9, first, rng.integers(8, size=n))]
    fc.consensus([member[:100] for member in members], 5, solver="native")
    tracemalloc.start()
    result = fc.consensus(members, 5, solver="native")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 400 * n
    assert result.labels.min() == 0 and result.route == "all pairs"
    assert nmi(first, result.labels) > 0.8


@pytest.mark.slow
@pytest.mark.parametrize(("n", "is_fuzzy"), [(1_000_000, False), (1_000_000, True)])
def test_twenty_objects_among_a_million_keep_their_cluster(blob_ensemble, n, is_fuzzy):
    members, _ = blob_ensemble([n // 5] * 5, fuzzy=lambda b: is_fuzzy, spread=2, dimensions=8)
    rare = np.random.default_rng(1).choice(n, 20, replace=False)
    for b, member in enumerate(members):
        if is_fuzzy:
            members[b] = np.pad(member, [(0, 0), (0, 1)])
            members[b][rare] = np.eye(member.shape[1] + 1)[-1]
        else:
            member[rare] = 99
    labels = fc.consensus(members, 6).labels
    assert set(np.flatnonzero(labels == labels[rare[0]])) == set(rare)


def test_a_thousand_bootstrap_members():
    rng, classes = np.random.default_rng(0), np.repeat(range(3), 100)
    labels = np.where(rng.random((1000, 300)) < 0.6, classes, rng.integers(4, size=(1000, 300)))
    labels[rng.random(labels.shape) < 0.37] = -1
    assert fc.consensus(list(labels), 3).labels.tolist() == classes.tolist()


@pytest.mark.slow
def test_a_hundred_members_with_thousands_of_clusters(data_folder):
    table = np.loadtxt(data_folder / "pools" / "pd.csv.gz", int, delimiter=",", skiprows=1)
    result = fc.consensus(fc.Ensemble.from_labels(table[:, :-1]), 10)
    members = np.mean([nmi(table[:, -1], member) for member in table.T[:-1]])
    assert nmi(table[:, -1], result.labels) > members + 0.05


@pytest.mark.slow
def test_links_hold_on_the_representative_route(fuzzy, result):
    a, b = np.flatnonzero(result.labels == 0)[:2].tolist()
    c = int(np.flatnonzero(result.labels == 1)[0])
    linked = fc.consensus(fuzzy, 4, must_link=[(a, c)], cannot_link=[(a, b)], known={b: 3})
    assert (linked.route, linked.feasible, linked.violations) == ("representatives", True, [])
    assert linked.labels[a] == linked.labels[c] != linked.labels[b] == 3
    assert nmi(linked.labels, result.labels) > 0.95


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda m: fc.consensus(m, 4, solver="ipopt"), "too many for ipopt.*native"),
        (lambda m: fc.consensus(m, 501), "501 consensus clusters are past the limit of 500"),
        (lambda m: fc.consensus([np.arange(12_000) // 2], 2), "6,000 clusters in member"),
        (lambda m: fc.preprocessing.rfco([np.arange(20_001) % 2]), "M × M"),
        (lambda m: fc.preprocessing.target_matrix([np.arange(20_001) % 2], 2), "M × M"),
    ],
)
def test_input_past_a_limit_is_refused(fuzzy, call, cause):
    with pytest.raises(fc.FcesqpError, match=cause):
        call(fuzzy)


def test_far_more_separate_clusters_than_modes_still_give_k():
    fine = np.random.default_rng(0).integers(1000, size=10_000)
    result = fc.consensus([fine, fine // 2], 10)
    assert result.sizes.min() > 0
    assert nmi(fine // 2, result.labels) > 0.95 * np.sqrt(np.log(10) / np.log(500))  # if nested
