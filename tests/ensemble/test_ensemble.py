"""What `Ensemble` accepts and refuses."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.datasets import load_iris

from fcesqp_model import Ensemble, FcesqpWarning, InputError, read_ensemble

SOFT = np.array([[0.9, 0.1], [0.75, 0.25], [0.0, 1.0]])


def codes(ensemble):
    return [member.labels.tolist() for member in ensemble.members]


@pytest.mark.parametrize(
    "labels",
    [
        ["x", None, "y"],
        ["x", float("nan"), "y"],
        ["x", "", "y"],
        [" x", " ", "y "],
        [3, -1, 7],
        ["3", "-1", "7.0"],
        [-5, -1, 10**12],
        np.array([3, np.nan, 7]),
        np.array([b"x", b"", b"y"]),
        np.array([[3], [-1], [7]], dtype=np.int8),
        np.ma.array([3, 5, 7], mask=[0, 1, 0]),
        pd.Series([3, None, 7], dtype="Int64"),
        pd.Series(["x", None, "y"], dtype="category"),
        pd.Series(["x", None, "y"], dtype="string"),
        [False, None, True],
    ],
)
def test_labels_of_any_type_with_one_object_not_placed(labels):
    ensemble = Ensemble([["a", "a", "b"], labels])
    assert codes(ensemble) == [[0, 0, 1], [0, -1, 1]]
    assert ensemble.members[1].values.dtype == np.int32
    assert ensemble.members[1].n_clusters == 2


def test_spellings_of_a_number_are_one_cluster_but_codes_are_not():
    mixed = np.array([1, 1.0, "1", "1.0", 2], dtype=object)
    ensemble = Ensemble([mixed, ["00", "01", "001", "01", "00"]])
    assert codes(ensemble) == [[0, 0, 0, 0, 1], [0, 2, 1, 2, 0]]


def test_noise_label():
    assert codes(Ensemble([[0, 0, -1, 1, 1, -1]])) == [[0, 0, -1, 1, 1, -1]]
    assert codes(Ensemble([[-1, -1, 1, 1]])) == [[0, 0, 1, 1]]
    assert codes(Ensemble([[0, 1, 2, 1]], noise="0")) == [[-1, 0, 1, 0]]
    assert codes(Ensemble([[-1, 0, 1]], noise=None)) == [[0, 1, 2]]
    assert codes(Ensemble([[1, "?", 2]], noise="?")) == [[0, -1, 1]]


def test_a_stray_word_among_numbers_is_pointed_out():
    with pytest.warns(FcesqpWarning, match=r"'km' has the text '\?'"):
        assert codes(Ensemble({"km": [1, "?", 2]})) == [[0, 2, 1]]


def test_degenerate_members_pass():
    ensemble = Ensemble([[None] * 3, [4, 4, 4], [0, 1, 2], np.full((3, 2), np.nan)])
    assert codes(ensemble) == [[-1] * 3, [0] * 3, [0, 1, 2], [-1] * 3]


@given(st.lists(st.one_of(st.integers(-1, 5), st.integers(0, 2**40)), min_size=1), st.booleans())
def test_labels_survive_as_positions_in_the_vocabulary(labels, as_text):
    (member,) = Ensemble([list(map(str, labels)) if as_text else labels], noise=None).members
    assert [member.clusters[code] for code in member.values] == labels


@pytest.mark.parametrize(
    "matrix",
    [
        SOFT.tolist(),
        SOFT * 100,
        SOFT * [[1.01], [0.99], [1]],
        SOFT.astype(np.float32),
        np.asfortranarray(SOFT),
        sparse.csr_array(SOFT),
        pd.DataFrame(SOFT, columns=["low", "high"]),
        [[0.9, 0.1], [0.75, 0.25], [None, 1]],
        [[0.9, 0.1], [0.75, 0.25], [-1e-12, 1]],
    ],
)
def test_memberships_in_any_form(matrix):
    (member,) = Ensemble([matrix]).members
    np.testing.assert_allclose(member.values, SOFT, atol=1e-7)
    assert member.values.flags.c_contiguous and member.values.dtype == np.float64
    assert member.values.min() >= 0


@given(st.integers(2, 40), st.integers(0, 100), st.sampled_from([1, 100]))
def test_rounded_memberships_are_renormalised_and_the_input_is_untouched(k, seed, scale):
    exact = np.random.default_rng(seed).dirichlet(np.ones(k), 50)
    rounded = exact.round(2) * scale
    before = rounded.copy()
    (member,) = Ensemble([rounded]).members
    np.testing.assert_allclose(member.values.sum(axis=1), 1)
    np.testing.assert_allclose(member.values, exact, atol=0.02)
    np.testing.assert_array_equal(rounded, before)


def test_clean_memberships_are_neither_copied_nor_doubled_in_memory():
    matrix = np.random.default_rng(0).dirichlet(np.ones(10), 200_000)
    matrix[5] = 0
    tracemalloc.start()
    (member,) = Ensemble([matrix]).members
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert member.values is matrix
    assert peak < matrix.nbytes / 20


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"u": [[0.5, 0.5], [1.2, -0.2]]}, "'u' has a negative membership in row 1"),
        ({"u": [[0.5, 0.5], [np.inf, 0]]}, "'u' has an infinite membership in row 1"),
        ({"u": [[0.5, 0.5], [0.5, 0.2]]}, "'u' sum to 0.7 in row 1"),
        ({"u": [[0.5, 0.5], [0.5, np.nan]]}, "'u' sum to 0.5 in row 1"),
        ({"u": [[0.5, 0.5], [0.5, "x"]]}, "'u' has 'x' in row 1"),
        ({"u": [[0.5, 0.5], [1.0]]}, "'u' has rows of unequal length, from row 1"),
        ({"u": pd.DataFrame([[0.5, 0.5], [0.5, 0.2]], ["a", "b"])}, "in row 'b'"),
        ({"a": [0, 1, 1], "b": [0, 1]}, "'a' has 3 rows and 'b' has 2"),
        ([pd.Series([0, 1, 1]), pd.Series([0, 1])], "differ in length"),
        ([SOFT.T, [0, 0, 1]], "transpose it"),
        ([np.tile(np.eye(3) * 0.7 + 0.1, 100)], "transpose it"),  # its rows sum to 100
        (np.zeros((4, 2)), "Ensemble.from_labels"),
        ([0, 0, 1], "list of such members"),
        ("ensemble.csv", "read_ensemble"),
        (None, "list, dict or DataFrame"),
        ([], "no members"),
        ([[], []], "no objects"),
        ([[{"a": 1}, {"b": 2}]], "cannot be labels"),
        (pd.DataFrame([[0.5, 0.5]], columns=["u:1", "u:1"]), "two columns for the same cluster"),
    ],
)
def test_refusals_name_the_cause(members, message):
    with pytest.raises(InputError, match=message) as caught:
        Ensemble(members)
    assert "\n" not in str(caught.value)


def test_feature_tables_are_refused_with_a_pointer():
    iris = load_iris(as_frame=True).data
    counts = pd.DataFrame(np.random.default_rng(0).integers(60, 120, (200, 3)))
    for table in (iris, [iris], [iris.to_numpy()], iris.to_numpy(), counts):
        with pytest.raises(InputError, match="fcesqp cluster"):
            Ensemble(table)


def test_labels_that_are_exemplars_or_many_are_not_taken_for_features():
    rng = np.random.default_rng(0)
    exemplars = rng.choice(np.arange(10, 400), 30, replace=False)[rng.integers(0, 30, (400, 3))]
    assert len(Ensemble.from_labels(exemplars)) == 3
    assert len(Ensemble.from_labels(rng.integers(1, 100, (400, 3)))) == 3


def test_a_frame_laid_out_like_the_files():
    frame = pd.DataFrame(
        {"fcm:a": SOFT[:, 0], "id": list("xyz"), "res:0.5": list("AAB"), "fcm:b": SOFT[:, 1]}
    )
    for table in (frame, frame.set_index("id")):
        ensemble = Ensemble(table)
        assert ensemble.names == ["fcm", "res:0.5"]
        assert ensemble.index.tolist() == ["x", "y", "z"]
        assert ensemble.members[0].clusters == ("a", "b")
        np.testing.assert_array_equal(ensemble.members[0].values, SOFT)
        assert codes(Ensemble(ensemble.to_frame())) == [[0, 0, 1], [0, 0, 1]]


def test_two_level_columns_are_members_and_clusters():
    ensemble = Ensemble(pd.concat({"a": pd.DataFrame(SOFT), "b": pd.DataFrame(1 - SOFT)}, axis=1))
    assert ensemble.names == ["a", "b"]
    assert codes(ensemble) == [[0, 0, 1], [1, 1, 0]]


def test_columns_of_zeros_and_ones_are_crisp_members():
    assert codes(Ensemble(pd.DataFrame({"a": [0, 0, 1], "b": [1, 1, 0]}))) == [[0, 0, 1], [1, 1, 0]]


def test_label_columns_are_not_taken_for_ids():
    frame = pd.DataFrame({"cluster_id": [0, 1, 2, 2], "sample": list("aabb")})
    assert Ensemble(frame).names == ["cluster_id", "sample"]


def test_from_labels_has_objects_in_rows():
    assert codes(Ensemble.from_labels([[0, "a"], [0, None], [1, "b"]])) == [[0, 0, 1], [0, -1, 1]]
    with pytest.raises(InputError, match="2-D array"):
        Ensemble.from_labels([0, 1])


def test_members_that_share_a_name_are_all_kept():
    series = [pd.Series([0, 1], name="cluster"), pd.Series([1, 0], name="cluster")]
    assert Ensemble(series).names == ["cluster_0", "cluster_1"]


@given(st.integers(0, 1000), st.booleans())
def test_shuffled_subsamples_are_joined_on_their_ids(seed, text_ids):
    rng = np.random.default_rng(seed)
    full = pd.DataFrame(rng.integers(0, 3, (20, 3)))
    full.index = [f"s{i}" for i in range(20)] if text_ids else full.index
    parts = [full[b].sample(16, random_state=rng) for b in full]
    ensemble = Ensemble(parts)
    expected = pd.concat(parts, axis=1)
    assert sorted(ensemble.index) == sorted(expected.index)
    joined = ensemble.to_frame().to_numpy(float, na_value=np.nan)
    np.testing.assert_array_equal(joined, expected.loc[ensemble.index].to_numpy())
    assert text_ids or ensemble.index.is_monotonic_increasing


def test_a_default_index_joins_a_sampled_one():
    full = pd.DataFrame(SOFT)
    ensemble = Ensemble([pd.Series([0, 0, 1]), full.iloc[[2, 0]]])
    np.testing.assert_array_equal(ensemble.members[1].values, SOFT * [[1], [0], [1]])


def test_dicts_of_labels_are_joined_on_their_keys():
    ensemble = Ensemble([{"a": 0, "b": 1}, {"c": 5, "a": 6}])
    assert ensemble.index.tolist() == ["a", "b", "c"]
    assert codes(ensemble) == [[0, 1, -1], [1, -1, 0]]


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        (list("aab"), list("abc"), "duplicate id 'a'"),
        (list("aab"), list("aab"), "duplicate id 'a'"),
        (list("abc"), list("ABC"), "shares no id"),
        (["a", None, "c"], list("abc"), "no id for row 1"),
        ([0, 1, 2], [1, 2, 3], "from 0 and others from 1"),
    ],
)
def test_ids_that_cannot_be_joined(first, second, message):
    with pytest.raises(InputError, match=message):
        Ensemble([pd.Series([0, 0, 1], first), pd.Series([0, 0, 1], second)])


def test_a_member_without_ids_needs_the_others_to_agree():
    one = pd.Series([0, 0, 1], list("abc"))
    assert Ensemble([one, [1, 1, 0]]).index.tolist() == list("abc")
    with pytest.raises(InputError, match="'member_2' has no ids"):
        Ensemble([one, one[::-1], [1, 1, 0]])


def test_weights_and_algorithms_follow_the_members():
    members = {"a": [0, 0, 1], "b": SOFT}
    ensemble = Ensemble(
        members, weights={"b": 3, "a": 1}, algorithms=["km", "fcm"], index=[7, 8, 9]
    )
    part = pickle.loads(pickle.dumps(ensemble.take([2, 2, 0])))
    assert part.weights.tolist() == [1, 3]
    assert part.algorithms == ("km", "fcm")
    assert part.index.tolist() == [9, 9, 7]
    assert codes(part) == [[1, 1, 0], [1, 1, 0]]
    assert Ensemble(ensemble, weights=[2, 0]).weights.tolist() == [2, 0]


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1], "each of the 2 members"),
        (1, "each of the 2 members"),
        ([1, -1], "weight of 'b'"),
        ([1, "heavy"], "weight of 'b'"),
        ([np.inf, 1], "weight of 'a'"),
        ([0, 0], "all zero"),
        ({"a": 1}, "no value for member 'b'"),
        ({"a": 1, "b": 1, "c": 1}, "'c', which is not a member"),
    ],
)
def test_bad_weights(weights, message):
    with pytest.raises(InputError, match=message):
        Ensemble({"a": [0, 1], "b": [0, 1]}, weights=weights)


@pytest.mark.parametrize("name", ["class", "True_Label", "notes"])
def test_a_frame_and_its_file_have_the_same_members(name, tmp_path):
    frame = pd.DataFrame(
        {"id": list("wxyz"), "a": [0, 0, 1, 1], name: [1, 1, 1, 2], "b": 2 * [0, 1]}
    )
    frame.to_csv(tmp_path / "e.csv", index=False)
    for read in (lambda: Ensemble(frame), lambda: read_ensemble(tmp_path / "e.csv")):
        with pytest.warns(FcesqpWarning, match=f"'{name}' is left out"):
            ensemble = read()
        assert ensemble.names == ["a", "b"] and list(ensemble.index) == list("wxyz")
