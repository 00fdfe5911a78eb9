import io

import numpy as np
import pandas as pd
import pytest

import fcesqp_model as fc
from fcesqp_model.baselines import compare_methods, names
from fcesqp_model.cli import main

CLASSES = pd.Series(np.repeat(["p", "q", "r"], 10), index=[f"s{i}" for i in range(30)])
MEMBERS = pd.DataFrame({"a": CLASSES, "b": CLASSES.str.upper(), "c": np.arange(30) // 5})


def test_scores_by_hand_with_classes_matched_by_id():
    table = compare_methods(MEMBERS, 3, ["fcesqp", "lwea"], CLASSES.sample(frac=1, random_state=0))
    assert table["method"].tolist() == ["fcesqp", "lwea"]
    assert table["clusters"].tolist() == [3, 3]
    np.testing.assert_allclose(table[["nmi", "ari", "nmi_to_first"]], 1)
    np.testing.assert_allclose(table["agreement"], (2 + np.log(3) / np.log(6)) / 3)


def test_a_method_that_fails_gets_a_row():
    table = compare_methods(MEMBERS, 13, ["lwgp", "eac"]).set_index("method")
    assert table["status"].tolist() == ["error", "ok"]
    assert "at most as many clusters" in table.loc["lwgp", "message"]
    assert "nmi" not in table


def test_one_automatic_k_serves_all_methods():
    table = compare_methods(MEMBERS[["a", "b"]], "auto", ["eac", "svc"])
    assert table["clusters"].tolist() == [3, 3]


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"methods": ["eca"]}, "unknown method"), ({"classes": [0, 1]}, "labels for")],
)
def test_bad_arguments_are_refused_at_once(options, cause):
    with pytest.raises(fc.InputError, match=cause):
        compare_methods(MEMBERS, 3, **options)


@pytest.mark.parametrize("name", names())
def test_each_method_runs_from_the_command_line(name, tmp_path, capsys):
    MEMBERS.to_csv(tmp_path / "members.csv", index_label="id")
    assert main(["solve", str(tmp_path / "members.csv"), "-k", "3", "--method", name]) == 0
    table = pd.read_csv(io.StringIO(capsys.readouterr().out), index_col="id")
    assert table["label"].to_dict() == {f"s{i}": i // 10 for i in range(30)}
