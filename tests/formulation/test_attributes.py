"""Joining a table of attributes to the objects."""

import numpy as np
import pandas as pd
import pytest

import fcesqp_model as fc
from fcesqp_model.files.attributes import read_attributes

LOAD = np.arange(12) + 0.5


def read(tmp_path, table, ids):
    table.to_csv(path := tmp_path / "about.csv", index=False)
    return read_attributes(str(path), ["load"], pd.Index(ids, name="id"))["load"]


@pytest.mark.parametrize("ids", [np.arange(12) + 1001, [f"c{i}" for i in range(12)]])
@pytest.mark.parametrize("columns", [["customer", "load", "age"], ["age", "load", "customer"]])
def test_ids_are_found_under_any_heading(tmp_path, ids, columns):
    table = pd.DataFrame({"customer": ids, "load": LOAD, "age": 30})[columns][::-1]
    assert read(tmp_path, table, ids).tolist() == LOAD.tolist()
    assert read(tmp_path, table[1:], ids).isna().tolist() == [False] * 11 + [True]
    assert read(tmp_path, table[["age", "load"]], ids).tolist() == LOAD[::-1].tolist()


def test_a_column_that_could_be_ids_or_ranks_is_not_guessed_at(tmp_path):
    ids = np.arange(1, 13)
    table = pd.DataFrame({"load": LOAD, "place": ids})
    assert read(tmp_path, table, ids).tolist() == LOAD.tolist()
    with pytest.raises(fc.InputError, match="'place' may or may not hold the ids"):
        read(tmp_path, table[::-1], ids)
