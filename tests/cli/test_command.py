"""The frame of the command, and `fcesqp solve` and `fcesqp demo` from end to end."""

import io
import json
import os
import signal
import subprocess
import sys
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import fcesqp_model as fc
from fcesqp_model.cli import COMMANDS, main

SAMPLE = Path(__file__).parents[2] / "examples" / "ensemble.csv"
PROGRAM = [sys.executable, "-m", "fcesqp_model"]
UNANIMOUS = "id,a,b,species\n=1+1,0,x,p\n007,0,x,p\nc,1,y,p\nd,1,y,q\ne,-1,,q\n"


@pytest.fixture
def fcesqp(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.csv").write_text(UNANIMOUS)

    def run(line):
        status = main([str(SAMPLE) if word == "SAMPLE" else word for word in line.split()])
        return status, *capsys.readouterr()

    return run


def test_help_and_version_load_no_heavy_library():
    code = (
        "import sys; from fcesqp_model.cli import main; main(['--help']); main(['--version']);"
        "assert not {'numpy', 'pandas', 'pyomo', 'numba', 'pyarrow'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert all(command in done.stdout for command in COMMANDS)
    assert done.stdout.endswith(f"fcesqp {version('fcesqp')}\n")


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help(fcesqp, command):
    status, out, _ = fcesqp(f"{command} --help")
    assert status == 0 and out.startswith(f"usage: fcesqp {command}")


def test_the_table_goes_to_stdout_and_the_summary_to_stderr(fcesqp):
    status, out, err = fcesqp("solve SAMPLE -k 3 --solver native")
    expected = fc.consensus(pd.read_csv(SAMPLE), 3, solver="native")
    assert status == 0
    assert out.startswith("id,label,membership_0,membership_1,membership_2\ns01,0,")
    table = pd.read_csv(io.StringIO(out), index_col="id")
    np.testing.assert_allclose(table.iloc[:, 1:], expected.membership, atol=1e-6)
    assert "native" in err and "membership_0" not in err


def test_output_json_and_report_together(fcesqp):
    status, out, _ = fcesqp("solve SAMPLE -k auto --solver native -o t.xlsx --json --report r.html")
    result, table = json.loads(out), pd.read_excel("t.xlsx")
    assert status == 0
    assert result["labels"] == table["label"].tolist()
    assert result["ids"] == table["id"].tolist()
    assert result["members"] == ["kmeans", "ward", "dbscan", "fcm3", "fcm4"]
    assert str(result["n_clusters"]) in result["k_scores"]
    assert Path("r.html").read_text(encoding="utf-8").count("<img") == 4


@pytest.mark.parametrize("method", ["--solver native", "--method eac"])
def test_classes_are_scored_and_never_reach_the_method(fcesqp, method):
    _, out, err = fcesqp(f"solve in.csv -k 2 {method} --classes species --json")
    scored = json.loads(out)
    plain = json.loads(fcesqp(f"solve in.csv -k 2 {method} --ignore species --json")[1])
    assert scored["labels"] == [0, 0, 1, 1, -1]
    assert scored["membership"] == plain["membership"]
    expected = adjusted_rand_score(list("pppqq"), scored["labels"])
    assert scored["scores"]["ari"] == pytest.approx(expected)
    assert "Against the true classes" in err


def test_noise_and_weights_reach_the_ensemble(fcesqp):
    Path("r.csv").write_text("a,b\n1,1\n1,2\n2,1\n2,2\n0,0\n")
    for weights, labels in (("1,0", [0, 0, 1, 1, -1]), ("b=1,a=0", [0, 1, 0, 1, -1])):
        _, out, _ = fcesqp(f"solve r.csv -k 2 --solver native --noise 0 --weights {weights} --json")
        assert json.loads(out)["labels"] == labels


def test_a_matrix(fcesqp):
    pd.DataFrame(np.kron(np.eye(2), np.ones((2, 2))), list("wxyz"), list("wxyz")).to_csv("m.csv")
    result = json.loads(fcesqp("solve --matrix m.csv -k 2 --solver native --json")[1])
    assert result["ids"] == list("wxyz")
    assert adjusted_rand_score(result["labels"], [0, 0, 1, 1]) == 1
    assert result["objective"] == pytest.approx(0, abs=1e-3)


@pytest.mark.slow
def test_a_parquet_data_set_on_dask(fcesqp):
    pytest.importorskip("dask.dataframe")
    pd.DataFrame({"a": [1, 1, 2, 2, 0], "b": [1, 2, 1, 2, 0]}).to_parquet("in.parquet")
    options = "--solver native --noise 0 --weights a=1,b=0"
    status, _, err = fcesqp(f"solve in.parquet -k 2 {options} --scheduler local -o parts")
    assert status == 0, err
    assert pd.read_parquet("parts")["label"].tolist() == [0, 0, 1, 1, -1]


def test_a_warning_is_one_line(fcesqp):
    Path("w.csv").write_text("a,b\n1,1\n1,1\n2,2\n?,2\n")
    status, _, err = fcesqp("solve w.csv -k 2 --method eac")
    assert status == 0
    assert err.splitlines()[0].startswith("fcesqp: warning: member 'a' has the text '?'")
    assert ".py" not in err


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("sovle", "invalid choice"),
        ("solve in.csv", "-k"),
        ("solve in.csv -k two", "whole number"),
        ("solve in.csv -k 0", "at least 1"),
        ("solve in.csv -k 9", "only"),
        ("solve in.csv -k 2 --bogus", "--bogus"),
        ("solve -k 2", "either ensemble files or --matrix"),
        ("solve absent.csv -k 2", "absent.csv: No such file"),
        ("solve in.csv -k 2 --solver ipotp", "native"),
        ("solve in.csv -k 2 --method lewa", "lwea"),
        ("solve in.csv -k 2 --method eac --min-size 2", "--min-size cannot be used"),
        ("solve in.csv -k 2 --weights 1,2", "each of the 3 members"),
        ("solve in.csv -k 2 --weights a=1,2,x", "give numbers"),
        ("solve in.csv -k 2 --classes klass", "klass"),
        ("solve in.csv -k 2 -o in.csv", "is an input"),
        ("solve in.csv -k 2 --report ./in.csv", "is an input"),
        ("solve in.csv -k 2 -o a.csv --report a.csv", "same file"),
        ("solve in.csv -k 2 -o no/out.csv", "no folder"),
        ("solve --matrix in.csv -k 2", "where a number should be"),
        ("solve --matrix in.csv -k auto", "need an ensemble"),
        ("solve in.csv -k 2 --scheduler local", "-o FOLDER"),
    ],
)
def test_bad_input_exits_with_2_and_one_line(fcesqp, line, cause):
    status, out, err = fcesqp(line)
    assert (status, out) == (2, "")
    assert err.startswith("fcesqp: error: ") and err.count("\n") == 1
    assert cause in err
    assert [path.read_text() for path in Path().iterdir()] == [UNANIMOUS]


def test_a_result_that_breaks_its_constraints_is_written_and_exits_with_1(fcesqp, monkeypatch):
    result = fc.consensus([[0, 0, 1]], 2, solver="native")
    broken = replace(result, solution=replace(result.solution, violation=0.5))
    monkeypatch.setattr("fcesqp_model.pipeline.consensus", lambda *_, **__: broken)
    status, _, err = fcesqp("solve in.csv -k 2 -o out.csv")
    assert status == 1 and "feasible" in err
    assert pd.read_csv("out.csv")["label"].tolist() == [0, 0, 1]


@pytest.mark.slow
def test_the_demo_is_solved_by_ipopt(fcesqp):
    status, out, _ = fcesqp("demo")
    assert status == 0
    assert "ipopt" in out and "optimal" in out
    assert ["setosa", "50", "0", "0"] in [line.split() for line in out.splitlines()]


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="needs POSIX pipes")
def test_a_closed_pipe_is_quiet():
    reader, writer = os.pipe()
    os.close(reader)
    command = [*PROGRAM, "solve", SAMPLE, "-k", "3", "--method", "eac"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_ctrl_c_during_a_solve_leaves_nothing_behind(tmp_path):
    options = ["-k", "3", "--solver", "ipopt", "--n-init", "10000", "--log", "-o", "out.csv"]
    with subprocess.Popen(
        [*PROGRAM, "solve", SAMPLE, *options],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            next(line for line in process.stderr if line.startswith("iter"))
            process.send_signal(signal.SIGINT)
            err = process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert process.returncode == 130
    assert err.endswith("fcesqp: interrupted\n") and "Traceback" not in err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "command",
    ["model", "solve --method eac", "compare --methods eac", "compare --solvers native"],
)
def test_every_command_can_choose_k(fcesqp, command):
    status, _, err = fcesqp(f"{command} SAMPLE -k auto")
    assert status == 0
    assert "K = 3 (chosen automatically)" in err


@pytest.mark.parametrize("suffix", ["lp", "nl", "gms"])
def test_an_export_is_silent(fcesqp, suffix, caplog):
    assert fcesqp(f"model SAMPLE -k 3 -o model.{suffix}") == (0, "", "")
    assert not caplog.records


def test_a_comparison_is_aligned_on_a_terminal(fcesqp, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    _, out, _ = fcesqp("compare SAMPLE -k 3 --solvers native,sqp --seeds 1")
    assert "," not in out and out.endswith("successfully\n")
