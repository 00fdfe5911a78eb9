import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

import fcesqp_model as fc
from fcesqp_model.cli import main

IRIS = load_iris()
FEATURES = pd.DataFrame(IRIS.data, pd.Index([f"{n:03}" for n in range(150)], name="id"), [*"abcd"])
CLUSTER = "cluster iris.csv -k 3 --solver native"
SELECT = "select-features iris.csv -k 3 --population 20 --generations 10 --index-on all"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command beside iris.csv, which holds the features and any further columns."""
    monkeypatch.chdir(tmp_path)

    def run(command, status=0, **columns):
        FEATURES.assign(**columns).to_csv("iris.csv")
        assert main(command.split()) == status
        return capsys.readouterr()

    return run


def test_cluster_gives_the_estimators_result_under_the_files_ids(run):
    out, err = run(f"{CLUSTER} --members gk,kmeans --n-members 4 --k-range 3 6 --seed 2")
    options = {"members": ["gk", "kmeans"], "n_members": 4, "k_range": (3, 6), "random_state": 2}
    expected = fc.FCESQP(3, solver="native", **options).fit(FEATURES)
    table = pd.read_csv(io.StringIO(out), dtype={"id": str}, index_col="id")
    assert list(table.index) == list(FEATURES.index)
    np.testing.assert_allclose(table.filter(like="membership"), expected.membership_, atol=1e-5)
    assert "Features: columns 'a', 'b', 'c', 'd'." in err


@pytest.mark.parametrize(
    ("option", "columns", "message"),
    [
        ("--classes kind", {"kind": IRIS.target}, "Against the true classes"),
        ("--ignore kind --ignore no*", {"kind": IRIS.target, "note": "x"}, "Features"),
        ("", {"class": IRIS.target}, "left out column 'class'"),
        ("", {"species": IRIS.target_names[IRIS.target]}, "left out column 'species'"),
    ],
)
def test_other_columns_do_not_change_the_result(run, option, columns, message):
    out, err = run(f"{CLUSTER} {option}", **columns)
    assert message in err
    assert out == run(CLUSTER).out


def test_classes_under_an_unknown_name_are_pointed_out(run):
    assert "Few whole values in column 'kind'" in run(CLUSTER, kind=IRIS.target).err
    assert "Few whole values" not in run(CLUSTER).err


def test_classes_from_a_file_are_joined_on_ids(run):
    pd.Series(IRIS.target, FEATURES.index, name="class")[::-1].to_csv("truth.csv")
    result = json.loads(run(f"{CLUSTER} --classes truth.csv --json").out)
    assert result["scores"]["nmi"] == pytest.approx(fc.metrics.nmi(IRIS.target, result["labels"]))


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (CLUSTER, "column 'note': not numeric"),
        (f"{CLUSTER} --classes kind", "no column 'kind'"),
        (f"{CLUSTER} --ignore note --members fmc", "unknown member 'fmc'"),
        (f"{CLUSTER} -o iris.csv", "never overwritten"),
        (f"{SELECT} --ensemble iris.csv", "never overwritten"),
        (f"{SELECT} -o a.csv --ensemble a.csv", "same file"),
        (f"{SELECT} --plot front.doc", "use .png"),
    ],
)
def test_bad_input_exits_with_one_line(run, command, cause):
    out, err = run(command, status=2, note="x")
    assert cause in err
    assert (out, err.count("\n")) == ("", 1)


def test_select_features_names_the_noise_that_it_left_out(run):
    pytest.importorskip("pymoo")
    noise = np.random.default_rng(1).random(150)
    out, err = run("select-features iris.csv --ignore note*", dice=noise, note1="x", note2="y")
    assert "Left out as noise: column 'dice'." in err
    assert "dice" not in out


def test_select_features_writes_the_set_a_plot_and_an_ensemble(run):
    pytest.importorskip("pymoo")
    out, _ = run(f"{SELECT} --classes kind --plot front.png --ensemble set.csv", kind=IRIS.target)
    search = fc.NSGAFuzzyCMeans(3, population=20, generations=10, index_on="all").fit(FEATURES)
    table = pd.read_csv(io.StringIO(out))
    assert list(table.features) == list(search.pareto_table().features)
    assert table.ari.max() > 0.8
    assert Path("front.png").read_bytes().startswith(b"\x89PNG")
    ensemble = fc.read_ensemble("set.csv")
    assert list(ensemble.index) == list(FEATURES.index)
    np.testing.assert_allclose(ensemble.members[-1].values, search.membership_, atol=1e-9)
