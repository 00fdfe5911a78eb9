import os
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import fcesqp_model as fc

dd = pytest.importorskip("dask.dataframe")
da = pytest.importorskip("dask.array")
distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def table(blob_ensemble):
    members, _ = blob_ensemble([12_000, 9_000, 6_000, 3_000], spread=2.0)
    frame = fc.Ensemble(members).to_frame().astype(float)
    frame.insert(0, "id", [f"s{i:06}" for i in range(len(frame))])
    return frame


@pytest.fixture(scope="module")
def local(table):
    return fc.consensus(table, 4)


@pytest.fixture
def parquet(table, tmp_path):
    dd.from_pandas(table, npartitions=12).to_parquet(tmp_path / "in", write_index=False)
    return tmp_path / "in"


@pytest.fixture
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, **options) as cluster:
        yield cluster


def test_a_data_frame_gives_the_local_result(table, local):
    result = fc.consensus(dd.from_pandas(table, npartitions=5), 4)
    frame = result.to_frame().compute()
    assert result.route == local.route == "representatives"
    assert frame.index.tolist() == table["id"].tolist()
    assert np.mean(frame["label"] == local.labels) >= 0.999
    assert np.abs(result.membership.compute() - local.membership).mean() < 1e-3
    assert result.sizes.tolist() == np.bincount(frame["label"]).tolist()
    assert result.objective == pytest.approx(local.objective, rel=1e-3)
    np.testing.assert_allclose(result.reliability, local.reliability)


def test_arrays_with_labels_that_only_some_partitions_hold():
    labels = np.repeat([-1, 1, 0, 5], 30)
    fuzzy = np.eye(4)[np.repeat(np.arange(4), 30)] * (labels >= 0)[:, None]
    members = [da.from_array(labels, 60), da.from_array(fuzzy, (25, 2))]
    expected = np.repeat([-1, 0, 1, 2], 30)
    result = fc.consensus(members, 3, solver="native")
    assert result.labels.compute().tolist() == expected.tolist()
    assert result.to_frame().compute().index.tolist() == list(range(120))
    wide = da.from_array(np.column_stack([labels] * 2), (50, 1))
    assert (
        fc.consensus(wide, "auto", solver="native").labels.compute().tolist() == expected.tolist()
    )


@pytest.mark.parametrize(
    ("members", "settings", "cause"),
    [
        (lambda: [da.zeros(4), da.zeros(5)], {}, "differ in length"),
        (lambda: da.zeros((2, 50)), {}, "a row for each object"),
        (lambda: [da.arange(9) / 2], {}, "not a cluster label"),
        (lambda: [da.ones((9, 2))], {}, "member_0"),
        (lambda: [da.arange(9) % 2], {"min_size": 2}, "min_size needs an ensemble in memory"),
    ],
)
def test_bad_collections_are_refused(members, settings, cause):
    with pytest.raises(fc.InputError, match=cause):
        fc.consensus(members(), 2, **settings)


def test_the_output_folder_is_never_an_input_or_an_old_result(parquet, tmp_path):
    from fcesqp_model.cli.dataset import solve_dataset

    (tmp_path / "old").mkdir()
    (tmp_path / "old" / "kept.txt").write_text("not parquet")
    for source, output, cause in [
        (parquet, parquet / "out", "inside the input"),
        (parquet, tmp_path / "old", "never overwritten"),
        (tmp_path / "absent", tmp_path / "new", "no such file"),
        (tmp_path / "old" / "kept.txt", tmp_path / "new", "as Parquet"),
    ]:
        with pytest.raises(fc.InputError, match=cause):
            solve_dataset([source], 4, output)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in", "old"]


@pytest.mark.slow
def test_the_command_on_two_worker_processes(cluster, parquet, table, local, tmp_path):
    command = [sys.executable, "-m", "fcesqp_model", "solve", parquet, "-k", "4"]
    command += ["--scheduler", cluster.scheduler_address, "-o", tmp_path / "out"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    assert len(list((tmp_path / "out").iterdir())) == 12
    written = dd.read_parquet(tmp_path / "out").compute()
    assert written["id"].tolist() == table["id"].tolist()
    assert np.mean(written["label"].to_numpy() == local.labels) >= 0.999


@pytest.mark.slow
def test_a_worker_killed_during_the_run(cluster, parquet, local, tmp_path):
    reads, killed = tmp_path / "reads", tmp_path / "killed"

    def die_in_the_fourth_pass(frame):
        if len(frame) > 100 and not killed.exists():
            with reads.open("a") as log:
                log.write(".")
            if reads.stat().st_size >= 3 * 12 + 6:
                killed.touch()
                os.kill(os.getpid(), signal.SIGKILL)
        return frame

    with distributed.Client(cluster):
        frame = dd.read_parquet(parquet).map_partitions(die_in_the_fourth_pass)
        result = fc.consensus(frame, 4)
        assert killed.exists()
        result.to_parquet(tmp_path / "out")
    written = pd.read_parquet(tmp_path / "out").sort_values("id")
    assert np.mean(written["label"].to_numpy() == local.labels) >= 0.999


@pytest.mark.parametrize("as_files", [False, True])
def test_parts_keep_their_natural_order_and_columns_can_be_chosen(tmp_path, as_files):
    from fcesqp_model.cli.dataset import solve_dataset

    truth, source = np.repeat([0, 1, 2], 40), tmp_path / "in"
    source.mkdir()
    for part, rows in enumerate(np.split(truth, 12)):
        columns = {"res.1": rows, "res.2": 2 - rows, "mass": np.linspace(0.1, 0.9, 10)}
        pd.DataFrame(columns).to_parquet(source / f"part.{part}.parquet", index=False)
    paths = sorted(source.iterdir()) if as_files else [source]
    with pytest.raises(fc.InputError, match=r"--members 'res\.\*'"):
        solve_dataset(paths, 3, tmp_path / "out")
    solve_dataset(paths, 3, tmp_path / "out", members="res.*", solver="native")
    written = dd.read_parquet(tmp_path / "out").compute()
    assert (written.id.tolist(), written.label.tolist()) == ([*range(120)], truth.tolist())
