"""What every baseline promises."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fcesqp_model as fc
from fcesqp_model import baselines

every_method = pytest.mark.parametrize("name", baselines.names())
TRUTH = np.repeat([0, 1, 2], [24, 20, 16])


def noisy_members(seed=0):
    """Relabelled copies of TRUTH, each wrong on other objects. Every second one is fuzzy."""
    rng, members = np.random.default_rng(seed), []
    for b, wrong in enumerate(rng.permutation(60)[:24].reshape(8, 3)):
        labels = TRUTH.copy()
        labels[wrong] = (labels[wrong] + 1) % 3
        labels = rng.permutation(3)[labels]
        soft = 0.7 * np.eye(3)[labels] + 0.3 * rng.dirichlet(np.ones(3), 60)
        members.append(soft if b % 2 else labels)
    return members


def test_all_the_papers_methods_are_there():
    paper = {"gp-mgla", "svc", "pvc", "bvc", "isc", "berikov", "fsceoga"}
    others = {"cvc", "ipc", "ibc", "icc", "eac", "weac", "lwea", "lwgp", "pwec"}
    assert set(baselines.names()) == paper | others


@every_method
def test_relabelled_copies_give_their_partition(name):
    copies = [np.array(order)[TRUTH] for order in ([2, 0, 1], [1, 2, 0], [0, 2, 1])]
    assert baselines.run(name, copies, 3).labels.tolist() == TRUTH.tolist()


@every_method
def test_the_consensus_is_at_least_as_good_as_any_member(name):
    members = noisy_members()
    result = baselines.run(name, fc.Ensemble(members, algorithms=["a", "b"] * 4), 3)
    # Each member is wrong on three objects. A crisp member's zero is a veto under the product rule.
    assert np.sum(result.labels != TRUTH) <= (3 if name in ("pvc", "ipc", "fsceoga") else 0)


@every_method
def test_members_on_subsamples(name):
    rng = np.random.default_rng(1)
    members = [rng.permutation(3)[TRUTH] for _ in range(8)]
    for member in members:
        member[rng.random(60) < 0.2] = -1
        member[5] = -1
    members = [np.full(60, -1), *members[:-1], np.eye(4)[members[-1], :3]]
    ensemble = fc.Ensemble(members, algorithms=["a", "b", "b"] * 3)
    result = baselines.run(name, ensemble, 3)
    assert result.labels.tolist() == np.where(np.arange(60) == 5, -1, TRUTH).tolist()
    assert not result.membership[5].any()
    assert "No member placed 1 of the objects" in result.summary()


@every_method
@given(seed=st.integers(0, 10_000))
def test_any_ensemble_gives_a_valid_result(name, seed):
    rng = np.random.default_rng(seed)
    n, members = int(rng.integers(2, 12)), []
    for b in range(rng.integers(1, 5)):
        k = int(rng.integers(1, 6))
        values = rng.dirichlet(np.ones(k + 1), n) if b % 2 else rng.integers(k, size=n)
        values[2:][rng.random(n - 2) < 0.2] = 0 if b % 2 else -1
        members.append(fc.ensemble.Member(f"m{b}", *as_member(values, k)))
    ensemble = fc.Ensemble(members, algorithms=["a", "b", "a", "a"][: len(members)])
    placed = np.any([member.labels >= 0 for member in members], axis=0)
    k = int(rng.integers(1, placed.sum() + 1))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        try:
            result = baselines.run(name, ensemble, k, seed)
        except fc.InputError as error:
            assert name in ("lwgp", "gp-mgla") and "at most as many clusters" in str(error)
            return
    assert result.membership.shape == (n, k) and result.membership.min() >= 0
    np.testing.assert_allclose(result.membership.sum(axis=1), placed)
    assert (result.labels[~placed] == -1).all()
    np.testing.assert_array_equal(result.labels[placed], result.membership[placed].argmax(axis=1))
    np.testing.assert_array_equal(pd.factorize(result.labels[placed])[0], result.labels[placed])


def as_member(values, k):
    crisp = values.ndim == 1
    return values.astype(np.int32) if crisp else values, tuple(range(k if crisp else k + 1))


@every_method
def test_a_seed_repeats_and_the_input_is_untouched(name):
    members = list(np.random.default_rng(0).dirichlet(np.ones(4), (4, 30)))
    before = np.copy(members)
    first, second = (baselines.run(name, members, 4, random_state=7) for _ in range(2))
    np.testing.assert_array_equal(first.membership, second.membership)
    np.testing.assert_array_equal(members, before)


def test_the_result_keeps_ids_and_pickles():
    frame = pd.DataFrame({"a": list("xxyy"), "b": [5, 5, 2, 2]}, index=list("pqrs"))
    table = pickle.loads(pickle.dumps(baselines.run("eac", frame, 2))).to_frame()
    assert list(table.columns) == ["label", "membership_0", "membership_1"]
    assert table["label"].to_dict() == {"p": 0, "q": 0, "r": 1, "s": 1}


@pytest.mark.parametrize(
    ("name", "k", "weights", "note"),
    [
        ("eac", 4, None, "Only 3 of the 4 clusters"),
        ("lwea", 3, [1, 2], "does not use the member weights"),
        ("pwec", 3, None, "count as runs of one"),
        ("fsceoga", 3, None, "stand-in"),
    ],
)
def test_the_summary_has_what_the_user_should_know(name, k, weights, note):
    assert note in baselines.run(name, fc.Ensemble([TRUTH, TRUTH], weights=weights), k).summary()


@pytest.mark.parametrize(
    ("name", "k", "options", "cause"),
    [
        ("lwae", 3, {}, "unknown method 'lwae'"),
        ("eac", 61, {}, "only 60 objects"),
        ("eac", "auto", {}, "whole number"),
        ("eac", 3, {"linkage": "ward"}, "unknown linkage"),
        ("eac", 3, {"rule": "bound"}, "no option 'rule': it takes linkage"),
        ("svc", 3, {"iterative": True}, "it takes none"),
        ("weac", 3, {"beta": -1}, "beta"),
        ("pwec", 3, {"rule": "best"}, "unknown rule"),
        ("fsceoga", 3, {"crossover": "none"}, "unknown crossover"),
        ("lwgp", 7, {}, "which is 6"),
    ],
)
def test_bad_arguments_are_named(name, k, options, cause):
    with pytest.raises(fc.InputError, match=cause):
        baselines.run(name, [TRUTH, TRUTH], k, **options)


@pytest.mark.parametrize(
    ("name", "k", "limit"),
    [
        *[
            (name, 3, "distinct objects are past the limit of 25,000")
            for name in ("eac", "weac", "lwea", "pwec", "berikov")
        ],
        ("fsceoga", 20, "limit of 1,000,000:"),
        ("cvc", 70, "Copeland counts"),
        ("svc", 5_000, "memberships .* limit of 250,000,000"),
    ],
)
def test_too_many_objects_are_refused(name, k, limit):
    members = list(np.random.default_rng(0).integers(70, size=(4, 60_000)))
    with pytest.raises(fc.InputError, match=limit):
        baselines.run(name, members, k)


@pytest.mark.parametrize(
    ("name", "limit"), [("lwgp", "8,000"), ("gp-mgla", "8,000"), ("svc", "1,000")]
)
def test_too_many_base_clusters_are_refused(name, limit):
    with pytest.raises(fc.InputError, match=f"limit of {limit}"):
        baselines.run(name, [np.arange(15_000) // 3, np.arange(15_000) % 5_000], 3)


def test_a_member_with_too_many_clusters_is_refused():
    with pytest.raises(fc.InputError, match="clusters in one member"):
        baselines.run("lwea", [np.arange(18_000) // 3, np.arange(18_000) % 2], 3)


@pytest.mark.parametrize("name", ["eac", "weac", "lwea", "pwec", "lwgp", "gp-mgla", "isc"])
def test_identical_objects_do_not_count_against_the_limit(name):
    labels = np.repeat(TRUTH, 1_000)
    np.testing.assert_array_equal(baselines.run(name, [labels, 2 - labels], 3).labels, labels)
