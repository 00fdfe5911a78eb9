"""Eqs. 7-17 against the paper's tables, hand calculation and scikit-learn."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import normalized_mutual_info_score
from sklearn.metrics.cluster import contingency_matrix

import fcesqp_model as fc
from fcesqp_model import preprocessing as pre

TABLE_2 = {
    (0, 1): [[0.10, 0.45, 1.07], [1.92, 0.70, 0.17], [0.77, 1.68, 0.21]],
    (0, 2): [[0.05, 0.80, 0.77], [1.79, 0.26, 0.30], [0.47, 0.89, 0.22]],
    (1, 2): [[1.56, 0.27, 0.29], [0.49, 1.15, 0.23], [0.15, 0.40, 0.75]],
}
TABLE_5 = np.array([0.3072, 0.3072, 0.3012])
TABLE_6 = [
    [0.0478, 0.0555, 0.0458, 0.0286, 0.0192, 0.0153],
    [0.0555, 0.0676, 0.0534, 0.0268, 0.0117, 0.0082],
    [0.0458, 0.0534, 0.0537, 0.0353, 0.0159, 0.0137],
    [0.0286, 0.0268, 0.0353, 0.0517, 0.0327, 0.0214],
    [0.0192, 0.0117, 0.0159, 0.0327, 0.0613, 0.0382],
    [0.0153, 0.0082, 0.0137, 0.0214, 0.0382, 0.0545],
]


def mixed_members(seed, n):
    """Crisp and fuzzy members with different cluster counts and a few gaps."""
    rng = np.random.default_rng(seed)
    members = [
        rng.integers(k, size=n) if k % 2 else rng.dirichlet([0.5] * k, n) for k in (3, 4, 5, 2)
    ]
    members[0][rng.random(n) < 0.2] = -1
    members[0][:3] = [0, 1, 2]
    members[1][rng.random(n) < 0.2] = np.nan
    return fc.Ensemble(members)


def test_table_2_between_members(paper_ensemble):
    similarity = pre.cluster_similarity(paper_ensemble)
    for (a, b), printed in TABLE_2.items():
        np.testing.assert_allclose(
            similarity[3 * a : 3 * a + 3, 3 * b : 3 * b + 3], printed, atol=0.0051
        )
    assert 2 * similarity[1, 2] == pytest.approx(1.35, abs=0.0051)  # printed at twice its value


def test_the_right_values_for_table_1(paper_ensemble):
    fnmi = pre.fnmi(paper_ensemble)
    np.testing.assert_allclose(fnmi[np.triu_indices(3, 1)], [0.2321, 0.2387, 0.2055], atol=5e-5)
    np.testing.assert_allclose(pre.rdfci(paper_ensemble), [0.2354, 0.2188, 0.2221], atol=5e-5)
    first_row = [0.1159, 0.1346, 0.1108, 0.0691, 0.0464, 0.0369]
    np.testing.assert_allclose(pre.rfco(paper_ensemble)[0], first_row, atol=5e-5)


def test_table_6_follows_from_squared_weights(paper_ensemble):
    matrix = pre.rfco(fc.Ensemble(paper_ensemble, weights=TABLE_5**2))
    np.testing.assert_allclose(matrix, TABLE_6, atol=5e-5)


def test_the_targets_when_every_member_has_k_clusters(paper_ensemble):
    rfco = pre.rfco(paper_ensemble)
    np.testing.assert_allclose(pre.target_matrix(paper_ensemble, 3, "paper"), rfco)
    for target in ("normalized", "matched"):
        matrix = pre.target_matrix(paper_ensemble, 3, target)
        np.testing.assert_allclose(matrix, rfco / pre.rdfci(paper_ensemble).mean())


def test_the_optima_of_the_worked_example(paper_ensemble):
    with pytest.warns(fc.FcesqpWarning, match="labels mean nothing.*uniform"):
        literal = fc.consensus(paper_ensemble, 3, target="paper")
    assert literal.objective == pytest.approx(9.14498, abs=1e-5)
    result = fc.consensus(paper_ensemble, 3)
    assert result.objective == pytest.approx(0.55294, rel=1e-4)
    assert result.labels.tolist() == [0, 0, 0, 1, 2, 2]


@given(st.integers(0, 10_000), st.sampled_from([8, 60, 1500]))
def test_similarity_is_eq_7_as_printed(seed, n):
    ensemble = mixed_members(seed, n)
    stacked = np.hstack([member.membership for member in ensemble.members])
    a, b = stacked[:, :, None], stacked[:, None, :]
    ratio = np.minimum(1 - a + b, 1 + a - b) / np.maximum(1 - a + b, 1 + a - b)
    expected = (ratio * np.minimum(a, b)).sum(axis=0)
    np.testing.assert_allclose(pre.cluster_similarity(ensemble), expected, atol=1e-10)


@pytest.mark.parametrize("n", [50, 150_000])
def test_crisp_members_give_the_contingency_table_and_nmi(n):
    rng = np.random.default_rng(0)
    a = rng.integers(4, size=n)
    b = np.where(rng.random(n) < 0.6, a, rng.integers(6, size=n))
    np.testing.assert_array_equal(pre.cluster_similarity([a, b])[:4, 4:], contingency_matrix(a, b))
    nmi = normalized_mutual_info_score(a, b, average_method="max")
    assert pre.fnmi([a, b])[0, 1] == pytest.approx(nmi)


def test_reliability_counts_only_objects_and_members_in_common():
    left, right = [0, 0, 1, 1, None, None, None, None], [None, None, None, None, 0, 0, 1, 1]
    members = [left, right, [0, 0, 1, 1, 2, 2, 3, 3]]
    assert np.isnan(pre.fnmi(members)[0, 1])
    np.testing.assert_allclose(pre.rdfci(members), 1)


def test_wide_crisp_members_give_the_plain_co_association():
    labels = np.random.default_rng(0).integers(40, size=(12, 90))
    expected = (labels[:, :, None] == labels[:, None, :]).mean(axis=0)
    np.testing.assert_allclose(pre.rfco(fc.Ensemble(list(labels), weights=[1] * 12)), expected)


@given(st.integers(0, 10_000), st.integers(2, 6), st.sampled_from(["matched", "normalized"]))
def test_a_target_is_a_co_association(seed, k, target):
    matrix = pre.target_matrix(mixed_members(seed, 20), k, target)
    np.testing.assert_allclose(matrix, matrix.T, atol=1e-12)
    assert matrix.min() >= 0 and matrix.max() <= 1 + 1e-12
    assert np.linalg.eigvalsh(matrix)[0] > -1e-9
    if target == "matched":  # the least that any K-cluster co-association sums to
        assert matrix.sum() >= 20**2 / k - 1e-9
