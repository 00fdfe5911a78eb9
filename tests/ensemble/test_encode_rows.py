"""New objects in the vocabulary of fitted members."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fcesqp_model import Ensemble, InputError
from fcesqp_model.ensemble import encode_rows

FITTED = pd.DataFrame(
    {"ward": list("AAB"), "km": [1, 2, 5], "fcm:x": [0.9, 0.8, 0.0], "fcm:y": [0.1, 0.2, 1.0]}
)
LIKE = Ensemble(FITTED).members
ROW = {"fcm:y": 0.75, "km": "5", "ward": "B", "fcm:x": 0.25}


@pytest.mark.parametrize(
    "new",
    [
        ["B", 5, [0.25, 0.75]],
        [["B"], [5.0], [[25, 75]]],
        {"fcm": np.array([0.25, 0.75]), "km": 5, "ward": "B"},
        {"fcm": [[0.25, 0.75]], "km": [5], "ward": ["B"], "unused": [0]},
        pd.Series(ROW),
        pd.DataFrame([ROW | {"note": "new"}]),
        Ensemble(pd.DataFrame([ROW], index=["n"])),
    ],
)
def test_one_object_in_any_form(new):
    ensemble = encode_rows(new, LIKE)
    assert ensemble.names == ["ward", "km", "fcm"]
    assert [m.values.tolist() for m in ensemble.members] == [[1], [2], [[0.25, 0.75]]]
    assert [m.clusters for m in ensemble.members] == [m.clusters for m in LIKE]


def test_ids_are_kept_and_may_repeat():
    new = FITTED.assign(id=["p", "p", "q"])
    assert encode_rows(new, LIKE).index.tolist() == ["p", "p", "q"]
    assert encode_rows(FITTED.iloc[1:], LIKE).index.tolist() == [1, 2]
    assert encode_rows(FITTED.iloc[:0], LIKE).n_objects == 0


def test_unknown_labels_and_noise_are_not_placed():
    like = Ensemble([[0, 1, 2, -1]]).members
    assert encode_rows([[-1, 1, 1, -1]], like).members[0].values.tolist() == [-1, 1, 1, -1]
    assert encode_rows([[9, 0.5, None, 2]], like).members[0].values.tolist() == [-1, -1, -1, 2]


@given(st.integers(0, 1000))
def test_fitted_rows_encode_as_they_were_read(seed):
    rng = np.random.default_rng(seed)
    members = [rng.integers(-1, 9, 30), rng.choice(list("abc"), 30), rng.dirichlet([1, 1, 1], 30)]
    rows = rng.integers(0, 30, rng.integers(1, 5))
    fitted = Ensemble(members)
    encoded = encode_rows([member[rows] for member in members], fitted.members)
    for new, old in zip(encoded.members, fitted.take(rows).members, strict=True):
        np.testing.assert_array_equal(new.values, old.values)


@pytest.mark.parametrize(
    ("new", "message"),
    [
        (FITTED.drop(columns="km"), "lack member 'km'"),
        (FITTED.set_axis(["a", "b", "c:x", "c:y"], axis=1), "lack member 'ward', and have a, b"),
        ([["A"], [1]], "give all 3 members"),
        ([["A"], [1], [[0.2, 0.3, 0.5]]], "'fcm' has 2 clusters"),
        ([["A"], [1], [0]], "'fcm' needs 2 memberships"),
        ([["A"], [1], [[0.2, 0.3]]], "sum to 0.5"),
        ([["A", "B"], [1], [[0.5, 0.5]]], "differ in length"),
    ],
)
def test_rows_that_do_not_fit(new, message):
    with pytest.raises(InputError, match=message):
        encode_rows(new, LIKE)
