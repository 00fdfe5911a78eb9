import numpy as np
import pandas as pd
import pytest

import fcesqp_model as fc
from fcesqp_model.cli import main
from fcesqp_model.experiment import method_names, run_experiment, runner, trial


def write_set(path, seed, distance=20):
    classes = np.arange(24) % 2
    points = np.random.default_rng(seed).normal(size=(24, 2)) + distance * classes[:, None]
    table = pd.DataFrame(points, columns=["x", "y"]).assign(constant=1.5)
    table.assign(**{"class": np.array(["p", "q"])[classes]}).to_csv(path, index=False)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "data").mkdir()
    write_set(tmp_path / "data" / "far.csv", 0)
    write_set(tmp_path / "data" / "near.csv", 1, distance=1)
    return tmp_path / "data"


@pytest.fixture
def calls(monkeypatch):
    """The arguments of each run of a method."""
    seen, run_method = [], trial.run_method
    monkeypatch.setattr(trial, "run_method", lambda *a: seen.append(a) or run_method(*a))
    return seen


def run(folder, output=None, **options):
    defaults = {"methods": ["eac", "svc"], "repeats": 2, "n_jobs": 1}
    results = run_experiment(folder, output, **defaults | options)
    return results.records.drop(columns="seconds")


def test_scores_are_those_of_the_methods_on_shared_ensembles(folder, calls):
    records = run(folder, sets=["near"])
    table = pd.read_csv(folder / "near.csv")
    for (method, ensemble, k, _), (_, record) in zip(calls, records.iterrows(), strict=True):
        labels = fc.baselines.run(method, ensemble, 2).labels
        assert k == 2 and ensemble.algorithms == ("fcm", "kmeans") * 5
        assert record["nmi"] == pytest.approx(fc.metrics.nmi(labels, table["class"]))
        assert record["dunn"] == pytest.approx(fc.metrics.dunn(table[["x", "y"]], labels))
    assert calls[0][1] is calls[1][1] is not calls[2][1]


def test_all_fcm_ensembles(folder, calls):
    run(folder, ensembles="fcm", repeats=1)
    assert set(calls[0][1].algorithms) == {"fcm"}


def test_classes_change_the_scores_and_nothing_else(folder):
    before = run(folder, sets=["far"])
    table = pd.read_csv(folder / "far.csv")
    table.assign(**{"class": np.arange(24) // 12}).to_csv(folder / "far.csv", index=False)
    after = run(folder, sets=["far"])
    np.testing.assert_allclose(before["nmi"] - after["nmi"], 1)
    np.testing.assert_allclose(before["xie_beni"], after["xie_beni"])


def test_a_choice_of_sets_and_methods_changes_no_record(folder):
    everything = run(folder).query("set == 'near' and method == 'svc'").reset_index(drop=True)
    pd.testing.assert_frame_equal(run(folder, sets=["near"], methods=["svc"]), everything)


def test_an_interrupted_run_resumes(folder, tmp_path, calls, monkeypatch):
    expected, run_method = run(folder), trial.run_method
    calls.clear()

    def interrupted(*arguments):
        if len(calls) == 5:
            raise KeyboardInterrupt
        return run_method(*arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(trial, "run_method", interrupted)
        run(folder, tmp_path / "out")
    calls.clear()
    pd.testing.assert_frame_equal(run(folder, tmp_path / "out"), expected)
    assert len(calls) == 4  # two of the four trials were finished


@pytest.mark.parametrize(
    ("change", "n_runs"),
    [
        ({}, 0),
        ({"repeats": 1}, 0),
        ({"repeats": 3}, 4),
        ({"methods": ["svc", "isc"]}, 4),
        ({"random_state": 1}, 8),
        ({"ensembles": "fcm"}, 8),
    ],
)
def test_only_records_of_the_same_settings_are_reused(folder, tmp_path, calls, change, n_runs):
    run(folder, tmp_path / "out")
    calls.clear()
    resumed = run(folder, tmp_path / "out", **change)
    assert len(calls) == n_runs
    pd.testing.assert_frame_equal(resumed, run(folder, **change))


def test_records_of_other_data_or_code_are_not_reused(folder, tmp_path, calls, monkeypatch):
    run(folder, tmp_path / "out")
    write_set(folder / "far.csv", 5)
    run(folder, tmp_path / "out")
    assert len(calls) == 8 + 4
    monkeypatch.setattr(trial, "_code_fingerprint", lambda: "edited")
    run(folder, tmp_path / "out")
    assert len(calls) == 8 + 4 + 8


def test_a_failure_is_reported_and_tried_again(folder, tmp_path, monkeypatch, capsys):
    command = ["experiment", str(folder), "-o", str(tmp_path / "out"), "--jobs", "1"]
    command += ["--methods", "eac,svc", "--repeats", "2", "--sets", "far"]
    with monkeypatch.context() as patch:
        patch.setattr("fcesqp_model._numerics.linkage.MAX_ROWS", 1)
        assert main(command) == 1
    assert "eac failed on" in capsys.readouterr().err
    assert "Failed runs" in (tmp_path / "out" / "nmi.md").read_text("utf-8")
    assert main(command) == 0
    assert "| eac | 1.000 ± 0.000 |" in capsys.readouterr().out
    assert "Failed runs" not in (tmp_path / "out" / "nmi.md").read_text("utf-8")


@pytest.mark.slow
def test_processes_give_and_reuse_the_same_records(folder, tmp_path, calls):
    parallel = run(folder, tmp_path / "out", n_jobs=2)
    pd.testing.assert_frame_equal(run(folder, tmp_path / "out"), parallel)
    assert not calls
    pd.testing.assert_frame_equal(run(folder), parallel)


@pytest.mark.slow
def test_every_method_runs(folder, tmp_path):
    results = run_experiment(folder, tmp_path / "out", repeats=2, ipopt_repeats=1, n_jobs=1)
    records = results.records
    assert records["error"].tolist() == [""] * len(records)
    assert list(records["method"].unique()) == method_names()
    assert results.table().loc[("far", "fcesqp"), "mean"] == pytest.approx(1)
    assert results.solvers()["repeats"].tolist() == [1, 1]
    near = records.query("set == 'near' and repeat == 0").set_index("method")["objective"].dropna()
    assert near["fcesqp-ipopt"] == pytest.approx(near["fcesqp"], rel=0.02)
    assert near.drop("fcesqp-ipopt").round(6).nunique() == 4  # each ablation fits another matrix
    assert "with 7 degrees of freedom on 2 sets" in (tmp_path / "out/nmi.md").read_text("utf-8")


def test_ipopt_leaves_large_sets_alone(folder, monkeypatch):
    monkeypatch.setattr(runner, "MAX_IPOPT_MEMBERSHIPS", 47)
    assert set(run(folder, methods=["eac", "fcesqp-ipopt"])["method"]) == {"eac"}


def test_the_default_sets_are_scikit_learns():
    records = run(None, sets=["iris", "wine"], methods=["lwgp"], repeats=1)
    assert records["set"].tolist() == ["iris", "wine"]
    assert records["nmi"][0] > 0.7


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"methods": ["best"]}, "unknown method 'best'"),
        ({"methods": []}, "at least one method"),
        ({"sets": ["iris"]}, "choose from far, near"),
        ({"repeats": 0}, "repeats must be"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"ensembles": "crisp"}, "unknown ensembles"),
        ({"class_column": "kind"}, "no column 'kind'"),
        ({"methods": ["fcesqp-ipopt"], "ipopt_repeats": 0}, "nothing to run"),
    ],
)
def test_bad_arguments_are_named(folder, options, cause):
    with pytest.raises(fc.InputError, match=cause):
        run(folder, **options)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x,y,class\n1.5,2,a\n,3,b\n2.5,3,b\n", "'x' .* has missing values"),
        ("x,y,class\n1.5,up,a\n2.5,up,b\n3.5,down,b\n", "'y' .* must hold finite numbers"),
        ("x,class\n1.5,a\n2.5,a\n", "1 classes"),
        ("x,class\n1.5,a\n1.5,b\n1.5,b\n", "no feature that varies"),
    ],
)
def test_bad_sets_are_named(folder, text, cause):
    (folder / "bad.csv").write_text(text)
    with pytest.raises(fc.InputError, match=cause):
        run(folder)


def test_bad_folders_are_named(folder):
    with pytest.raises(fc.InputError, match="holds CSV files"):
        run(folder / "absent")
    with pytest.raises(fc.InputError, match="must not be the folder of data sets"):
        run(folder, folder)
    with pytest.raises(fc.InputError, match="cannot write"):
        run(folder, folder / "far.csv")
