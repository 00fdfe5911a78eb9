"""A range of K, groups, and saved results, from the command line."""

import io
import json

import numpy as np
import pandas as pd
import pytest

from fcesqp_model.cli import main

FINE = np.repeat([0, 1, 2], [10, 6, 4])


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = pd.DataFrame({"a": FINE > 0, "b": FINE == 0, "c": FINE, "d": 2 - FINE}).astype(int)
    table.assign(pop=list("NS") * 10).rename(index="s{}".format).to_csv("e.csv", index_label="id")


def run(line, capsys, status=0):
    assert main(line.split()) == status
    return capsys.readouterr()


def test_a_range_gives_a_table_a_summary_and_a_report(capsys, tmp_path):
    printed = run("solve e.csv -k 2-3 --own-runs --groups pop --report r.html", capsys)
    table = pd.read_csv(io.StringIO(printed.out))
    assert table["label_3"].tolist() == FINE.tolist() and table["k2:1"].round().sum() == 10
    assert "Members: a, b, c, d\n" in printed.err and (tmp_path / "r.html").exists()


def test_a_range_as_json_and_as_q_files(capsys):
    found = json.loads(run("solve e.csv -k 3,2 --own-runs --json -o out.Q", capsys).out)
    assert found["results"]["3"]["modes"] == [["c", "d"]]
    assert np.loadtxt("out.3.Q").argmax(axis=1).tolist() == FINE.tolist()
    assert np.loadtxt("out.2.Q").shape == (20, 2)


def test_a_range_from_features(capsys):
    X = np.random.default_rng(0).normal(size=(90, 2)) + 9 * np.eye(3)[np.arange(90) % 3, :2]
    pd.DataFrame(X, columns=["x", "y"]).assign(site=list("NS") * 45).to_csv("x.csv", index=False)
    printed = run("cluster x.csv -k 2-4 --groups site --report r.html --solver native", capsys)
    assert "Best supported K: 3" in printed.err


def test_predict_reads_few_rows_by_name(capsys, tmp_path):
    run("solve e.csv -k 3 --ignore pop --save fit.npz", capsys)
    (tmp_path / "new.csv").write_text("c,d,a,b\n2,0,1,0\n0,2,0,1\n")
    assert pd.read_csv(io.StringIO(run("predict fit.npz new.csv", capsys).out)).label.tolist() == [
        2,
        0,
    ]
    again = pd.read_csv(io.StringIO(run("predict fit.npz e.csv", capsys).out))
    assert again.label.tolist() == FINE.tolist() and again.id[0] == "s0"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("solve e.csv -k 3-2", "runs upward"),
        ("solve e.csv -k 2-3 --save f.npz", "one K"),
        ("solve e.csv -k 2-3 --method lwea", "range of K"),
        ("solve e.csv -k 2 --groups pop", "--report"),
        ("solve e.csv -k 2 --save e.csv", "is an input"),
        ("solve e.csv -k auto --own-runs", "needs a K"),
        ("predict e.csv e.csv", "not a saved consensus"),
    ],
)
def test_what_cannot_be_done_is_refused(line, cause, capsys):
    assert cause in run(line, capsys, 2).err


def test_each_mode_of_a_folder_of_runs_can_be_written(capsys, tmp_path):
    ancestry = 0.9 * np.eye(3)[FINE] + 0.1 / 3
    major, minor = ancestry @ np.eye(2)[[0, 1, 1]], ancestry @ np.eye(2)[[0, 0, 1]]
    (tmp_path / "runs").mkdir()
    for number, found in enumerate([major] * 3 + [minor] * 2 + [ancestry] * 5):
        np.savetxt(f"runs/r{number}.{found.shape[1]}.Q", found[:, ::-1], "%.6f")
    assert "--own-runs" in run("solve runs -k 3", capsys).err
    assert "--modes" in run("solve runs -k 2 --own-runs -o out.Q", capsys).err
    run("solve runs -k 2-3 --own-runs --modes -o out.Q", capsys)
    for name, truth in {"2.mode0": major, "2.mode1": minor, "3.mode0": ancestry}.items():
        written = np.loadtxt(f"out.{name}.Q")
        assert written @ written.T == pytest.approx(truth @ truth.T, abs=1e-3)  # in any order
    run("solve runs -k 2 --own-runs --modes -o out.csv.gz", capsys)
    assert len(pd.read_csv("out.2.mode1.csv.gz")) == 20
    assert "give -o" in run("solve runs -k 2 --modes", capsys, 2).err
