import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fcesqp_model import baselines

RULES = ["svc", "pvc", "bvc", "cvc", "isc", "ipc", "ibc", "icc"]


@pytest.mark.parametrize("name", RULES)
@given(seed=st.integers(0, 10_000), k=st.integers(2, 6))
def test_permuted_copies_give_their_partition(name, seed, k):
    rng = np.random.default_rng(seed)
    U = rng.dirichlet(np.ones(k), 30)
    result = baselines.run(name, [U[:, rng.permutation(k)] for _ in range(4)], k)
    labels, hard = result.labels, U.argmax(axis=1)
    np.testing.assert_array_equal(labels[:, None] == labels, hard[:, None] == hard)
    if name in ("svc", "isc"):
        by_first_row = result.membership[:, result.membership[0].argsort()]
        np.testing.assert_allclose(by_first_row, U[:, U[0].argsort()])


@pytest.mark.parametrize(
    ("names", "scores"),
    [
        (("svc", "isc"), [1.1, 1.0, 0.9]),
        (("pvc", "ipc"), [0.6 * 0.1 * 0.4, 0.3 * 0.5 * 0.2, 0.1 * 0.4 * 0.4]),
        (("bvc", "ibc"), [3 + 1 + 2.5, 2 + 3 + 1, 1 + 2 + 2.5]),
        # 0 beats 1, 1 beats 2, and 0 and 2 draw, which counts for both.
        (("cvc", "icc"), [2, 1, 1]),
    ],
)
def test_each_rule_by_hand(names, scores):
    # Three certain objects fix the alignment, and a fourth member abstains on the last object.
    votes = [[0.6, 0.3, 0.1], [0.1, 0.5, 0.4], [0.4, 0.2, 0.4], [0, 0, 0]]
    members = [np.roll(np.vstack([np.eye(3), vote]), b, axis=1) for b, vote in enumerate(votes)]
    for name in names:
        membership = baselines.run(name, members, 3).membership
        np.testing.assert_allclose(membership[3], np.array(scores) / sum(scores))


def test_only_iterative_voting_aligns_beyond_the_reference():
    # The last two members share no object with the reference; only the second ties them to it.
    late = np.array([[0, 0], [0, 0], [0, 1], [1, 0]])
    members = [[0, 1, None, None], np.eye(3)[[0, 1, 0, 1]], late, late]
    assert baselines.run("isc", members, 2).labels.tolist() == [0, 1, 0, 1]
    assert baselines.run("svc", members, 2).labels.tolist() == [0, 1, 1, 0]


def test_surplus_clusters_join_their_nearest_and_missing_ones_get_no_vote():
    members = [[0, 1, 2, 2, 3, 4], [0, 0, 1, 1, 2, 2], [0, 0, 0, 0, 0, 1]]
    expected = np.array([[3, 0, 0], [3, 0, 0], [1, 2, 0], [1, 2, 0], [1, 0, 2], [0, 0, 3]]) / 3
    np.testing.assert_allclose(baselines.run("svc", members, 3).membership, expected)


def test_a_reference_with_too_many_clusters_merges_those_that_other_members_confuse():
    reference = np.repeat([0, 2, 1, 3], 4)
    shifted = np.array([0, 0, 1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 4, 4, 5, 5])
    assert baselines.run("svc", [reference, shifted], 2).labels.tolist() == [0] * 8 + [1] * 8
