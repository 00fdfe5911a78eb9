"""Folders of runs, chosen members and clean exits, from the command line."""

import io
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fcesqp_model.cli import main

Q = np.random.default_rng(0).dirichlet([0.4] * 3, 30)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.csv").write_text(
        "id,a,b,c\nZoë,0,0,0\nr,0,0,1\ns,1,1,0\nt,1,1,1\nu,-1,-2,0\n", "utf-8"
    )


def solve(line, capsys):
    assert main(f"solve {line} --solver native".split()) == 0
    return capsys.readouterr()


def test_groups_are_no_member_and_may_have_gaps(capsys):
    Path("g.csv").write_text("id,a,b,site\nq,0,0,N\nr,0,0,\ns,1,1,S\nt,1,1,S\n")
    assert "Members: a, b\n" in solve("g.csv -k 2 --groups site --report r.html", capsys).err
    assert "Memberships by group" in Path("r.html").read_text("utf-8")


def test_from_a_folder_of_runs_to_a_q_file(capsys):
    Path("runs").mkdir()
    for run in range(3):
        np.savetxt(f"runs/run{run}.3.Q", np.roll(Q, run, axis=1), fmt="%.6f")
    Path("runs/run0.log").write_text("Loglikelihood: -1\n")
    Path("runs/sites.txt").write_text("".join(f"site {j}\n" for j in Q.argmax(axis=1)))
    err = solve("runs -k 3 --classes runs/sites.txt -o out.Q", capsys).err
    assert "and not run0.log\n" in err and "1.000" in err.splitlines()[-1]
    np.testing.assert_allclose(np.sort(np.loadtxt("out.Q")), np.sort(Q), atol=1e-3)


@pytest.mark.parametrize("noise", ["--noise -1 --noise -2", "--noise=-1,-2"])
def test_members_and_noise_labels(noise, capsys):
    out = solve(f"in.csv -k 2 --members [ab] {noise}", capsys).out
    assert pd.read_csv(io.StringIO(out)).label.tolist() == [0, 0, 1, 1, -1]


def test_standard_output_is_utf_8_whatever_the_locale():
    command = [
        sys.executable,
        "-m",
        "fcesqp_model",
        "solve",
        "in.csv",
        "-k",
        "2",
        "--solver=native",
    ]
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    assert "Zoë".encode() in subprocess.run(command, capture_output=True, env=environment).stdout


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_sigterm_during_a_write_leaves_nothing_behind(capsys, monkeypatch, tmp_path):
    def write_half(table, path):
        path.write_text("half")
        signal.raise_signal(signal.SIGTERM)

    monkeypatch.setattr("fcesqp_model.files.output.write_sheet", write_half)
    before = signal.getsignal(signal.SIGTERM)
    assert main(["solve", "in.csv", "-k", "2", "--solver=native", "-o", "out.xlsx"]) == 143
    assert capsys.readouterr().err.endswith("fcesqp: terminated\n")
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]
    assert signal.getsignal(signal.SIGTERM) is before
