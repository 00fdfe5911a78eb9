"""Outputs are whole or absent, spare the inputs, and keep text as text."""

import gc
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import load_workbook

from fcesqp_model import InputError, read_ensemble
from fcesqp_model.files import atomic_output, read_features, write_table

IDS = ["=1+1", "<b>", "007", "@x", "-7", 'a,"b"', "é\nß", "#REF"]
TABLE = pd.DataFrame(
    {"label": range(8), "membership_0": np.arange(8) / 8}, pd.Index(IDS, name="id")
)


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".csv.gz", ".xlsx", ".parquet"])
def test_a_written_table_reads_back(tmp_path, suffix):
    write_table(TABLE, tmp_path / f"out{suffix}")
    pd.testing.assert_frame_equal(read_features(tmp_path / f"out{suffix}"), TABLE)
    assert len(list(tmp_path.iterdir())) == 1


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1))
def test_numbers_lose_no_digit(tmp_path_factory, values):
    path = tmp_path_factory.getbasetemp() / "numbers.csv"
    write_table(pd.DataFrame({"x": values}), path)
    assert [float(line) for line in path.read_text().split()[1:]] == values


def test_formulas_stay_text(tmp_path):
    table = TABLE.rename(columns={"label": "=cmd"})
    write_table(table, tmp_path / "out.csv")
    written = pd.read_csv(tmp_path / "out.csv", dtype=str)
    assert written["id"].tolist()[:5] == ["'=1+1", "<b>", "007", "'@x", "-7"]
    assert written.columns[1] == "'=cmd"
    write_table(table, tmp_path / "out.xlsx")
    sheet = load_workbook(tmp_path / "out.xlsx").active
    assert [cell.value for cell in sheet["A"][1:]] == IDS
    assert {cell.data_type for cell in (*sheet["A"], *sheet[1])} == {"s"}


def test_part_of_a_table_is_written_intact(tmp_path):
    write_table(TABLE.iloc[2:], tmp_path / "out.csv")
    pd.testing.assert_frame_equal(read_features(tmp_path / "out.csv"), TABLE.iloc[2:])


def test_standard_output_is_plain_csv(capsys):
    write_table(pd.DataFrame({"label": [0, -1], "p": [0.5, np.nan]}, ["s1", "s2"]), None)
    write_table(pd.DataFrame({"solver": ["a"], "ok": [True]}), None)
    assert capsys.readouterr().out == "id,label,p\ns1,0,0.5\ns2,-1,\nsolver,ok\na,true\n"


def test_inputs_are_never_replaced(tmp_path):
    source = tmp_path / "in.csv"
    source.write_text("kept")
    (tmp_path / "link.csv").symlink_to(source)
    for path in (source, tmp_path / "link.csv"):
        with pytest.raises(InputError, match="is an input"):
            write_table(TABLE, path, [source])
    with pytest.raises(InputError, match="in an input folder"):
        write_table(TABLE, tmp_path / "new.csv", [tmp_path])
    assert source.read_text() == "kept"


@pytest.mark.parametrize(
    ("name", "message"), [("no/out.csv", "no folder"), (".", "is a folder"), ("a.xls", "use .csv")]
)
def test_paths_that_cannot_be_written(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        write_table(TABLE, tmp_path / name)


@pytest.mark.parametrize("shape", [(2**20, 1), (10**6, 26)])
def test_a_table_too_large_for_a_workbook(tmp_path, shape):
    with pytest.raises(InputError, match=r"write \.csv or \.parquet"):
        write_table(pd.DataFrame(np.zeros(shape, np.int8)), tmp_path / "out.xlsx")
    assert not list(tmp_path.iterdir())


def test_an_interrupted_write_leaves_the_old_file_alone(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_output(path) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.skipif(os.name != "posix", reason="needs file modes")
def test_a_private_file_stays_private(tmp_path):
    path = tmp_path / "out.csv"
    path.touch(0o600)
    write_table(TABLE, path)
    assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("suffix", [".csv", ".csv.gz", ".xlsx", ".parquet"])
def test_a_disk_without_room(tmp_path, suffix):
    resource = pytest.importorskip("resource")
    path = tmp_path / f"out{suffix}"
    path.write_text("old")
    table = pd.DataFrame(np.random.default_rng(0).random((2000, 2)))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, limits[1]))
    try:
        with pytest.raises(InputError, match=r"cannot write .*too large"):
            write_table(table, path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    gc.collect()
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_tables_that_an_earlier_release_wrote_open_whole(suffix):
    ensemble = read_ensemble(Path(__file__).parent / f"stored/table-0.1.0.{suffix}")
    assert ensemble.index.tolist() == ["007", "=1+1", "Zoë", "NA"]
    (member,) = ensemble.members
    np.testing.assert_allclose(member.values, [[1, 0], [0.25, 0.75], [0, 0], [2 / 3, 1 / 3]])


def test_what_a_sheet_cannot_hold_as_it_is(tmp_path):
    path, ids = tmp_path / "out.xlsx", pd.Index([2**60, 2**60 + 1], name="id")
    write_table(pd.DataFrame({"gap": [np.inf, 0.1 + 0.2]}, ids), path)
    assert read_features(path)["gap"].to_dict() == {2**60: np.inf, 2**60 + 1: 0.1 + 0.2}
    with pytest.raises(InputError, match="32,767 characters"):
        write_table(pd.DataFrame({"note": ["x" * 40_000]}), path)
