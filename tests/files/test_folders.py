"""Which of a folder's files are members, and which are parts of one table."""

import numpy as np
import pandas as pd
import pytest

from fcesqp_model import FcesqpWarning, InputError, read_ensemble

pytestmark = pytest.mark.filterwarnings("error::fcesqp_model.FcesqpWarning")

Q = "0.9 0.1\n0.8 0.2\n0.3 0.7\n0.0 1.0\n"
INDIVQ = "".join(f"{i} {i} (0) 1 : {q}\n" for i, q in enumerate(Q.splitlines(), 1))
TABLE = pd.DataFrame({"id": [f"s{i}" for i in range(24)], "a": np.arange(24) // 8, "b": 5})


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("K2.indivq", INDIVQ),
        ("K2.outfile", INDIVQ),
        ("mean.2.Q", Q),
        ("K2_average.Q", Q),
        ("consensus.2.Q", Q),
        ("aligned/run1.2.Q", Q),
        ("modes/K2M1_avg.Q", Q),
        ("data.2.P.in", Q),
        ("data.1.P.in", "1.0\n1.0\n"),
        ("data.2.Q_se", "0.01 0.01\n0.02 0.02\n"),
        ("samples.txt", "a\nb\nc\nd\n"),
        ("sites.csv", "site\nN\nN\nS\nS\n"),
    ],
)
@pytest.mark.parametrize("suffix", [".Q", ".txt"])
def test_what_lies_beside_runs_is_named_and_left_out(save, tmp_path, name, text, suffix):
    for run in (1, 2, 3):
        save(Q, f"run{run}.2{suffix}")
    path = save(text, name)
    with pytest.warns(FcesqpWarning, match=f"not {name}"):
        assert read_ensemble(tmp_path).names == ["run1.2", "run2.2", "run3.2"]
    if text == Q and name.endswith(".Q"):
        assert len(read_ensemble([tmp_path, path])) == 4


def test_copies_in_a_deeper_folder_count_once(save, tmp_path):
    turned = "".join(" ".join(line.split()[::-1]) + "\n" for line in Q.splitlines())
    save(Q, "runs/a.2.Q")
    save(turned, "out/input/1_K2R1.Q")
    with pytest.warns(FcesqpWarning, match="not out/input"):
        assert read_ensemble(tmp_path).names == ["a.2"]


def test_runs_on_several_levels_are_all_read(save, tmp_path):
    for j, name in enumerate(("a.2.Q", "b.2.Q", "more/c.2.Q", "more/d.2.Q")):
        save(Q + f"0.{j} {1 - j / 10}\n", name)
    with pytest.warns(FcesqpWarning, match="from the folders ., more"):
        assert len(read_ensemble(tmp_path)) == 4


def test_labels_beside_memberships_are_members(save, tmp_path):
    for name, text in {"a.txt": Q, "b.txt": Q, "km.csv": "0\n0\n1\n1\n"}.items():
        save(text, name)
    with pytest.warns(FcesqpWarning, match=r"with km\.csv beside"):
        assert read_ensemble(tmp_path).names == ["a", "b", "km"]


def test_runs_may_be_named_like_averages(save, tmp_path):
    for name in ("mean.r1.2.Q", "mean.r2.2.Q", "mean.r3.2.Q"):
        save(Q, name)
    assert len(read_ensemble(tmp_path)) == 3


def test_clumpps_input_outranks_its_average(save, tmp_path):
    save(INDIVQ * 3, "k2.indfile")
    save(INDIVQ, "k2.indivq")
    with pytest.warns(FcesqpWarning, match=r"not k2\.indivq"):
        assert len(read_ensemble(tmp_path)) == 3


def test_structures_q_files(save, tmp_path):
    for run in (1, 2):
        save("".join(f"s{i} 1 {q}\n" for i, q in enumerate(Q.splitlines())), f"run{run}_q")
    ensemble = read_ensemble(tmp_path)
    assert ensemble.names == ["run1_q", "run2_q"] and ensemble.index[0] == "s0"


@pytest.mark.parametrize("name", ["chunk_{}", "{:03}_0", "part.{}"])
def test_parquet_parts_may_have_any_names(tmp_path, name):
    for j in range(12):
        TABLE[2 * j : 2 * j + 2].to_parquet(tmp_path / f"{name.format(j)}.parquet", index=False)
    ensemble = read_ensemble(tmp_path)
    assert ensemble.names == ["a", "b"] and ensemble.index.tolist() == TABLE.id.tolist()
    with pytest.raises(InputError, match="give their folder"):
        read_ensemble(sorted(tmp_path.iterdir()))


def test_parquet_files_without_ids_could_be_parts_or_members(tmp_path):
    for j in range(2):
        TABLE[["a", "b"]][12 * j : 12 * j + 12].to_parquet(tmp_path / f"x{j}.parquet", index=False)
    with pytest.raises(InputError, match="parts of one table"):
        read_ensemble(tmp_path)
    with pytest.warns(FcesqpWarning, match="different members"):
        assert len(read_ensemble(sorted(tmp_path.iterdir()))) == 4
    TABLE[["a", "b"]][:1].to_parquet(tmp_path / "x2.parquet", index=False)
    assert read_ensemble(tmp_path).members[0].values.tolist() == [*TABLE.a, 0]


@pytest.mark.parametrize(
    "table",
    [TABLE[["id", "a"]], TABLE[["a"]], pd.DataFrame({"p": [0.5, 0.1], "q": [0.5, 0.9]})],
)
def test_a_parquet_file_for_each_member(tmp_path, table):
    for name in ("km", "ward"):
        table.to_parquet(tmp_path / f"{name}.parquet")
    ensemble = read_ensemble(tmp_path)
    assert ensemble.names == ["km", "ward"] and ensemble.n_objects == len(table)


@pytest.mark.parametrize("name", ["part.{}", "chunk{}"])
def test_parquet_parts_that_differ_in_their_columns(tmp_path, name):
    TABLE[:12].to_parquet(tmp_path / f"{name.format(0)}.parquet", index=False)
    later = TABLE[12:].assign(c=7, a=[1.0] * 4 + [2.0] * 7 + [np.nan])
    later.to_parquet(tmp_path / f"{name.format(1)}.parquet", index=False)
    with pytest.warns(FcesqpWarning, match="only some parts.* have c"):
        a, _, c = read_ensemble(tmp_path).members
    assert a.values.tolist() == [*TABLE.a[:-1], -1]
    assert c.values.tolist() == [-1] * 12 + [0] * 12
