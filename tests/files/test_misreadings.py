"""Ordinary files that are easy to read wrongly without noticing."""

from zipfile import ZipFile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from fcesqp_model import Ensemble, FcesqpWarning, InputError, read_ensemble
from fcesqp_model.files import read_classes, read_features

pytestmark = pytest.mark.filterwarnings("error::fcesqp_model.FcesqpWarning")


@pytest.mark.parametrize("layout", ["t/part.{}.parquet", "t/part-{}.parquet", "t.parquet/{}.pq"])
def test_parquet_parts_keep_their_natural_order(tmp_path, layout):
    paths = [tmp_path / layout.format(part) for part in range(12)]
    paths[0].parent.mkdir()
    for part, path in enumerate(paths):
        pd.DataFrame({"km": [part] * 2}).to_parquet(path)
    assert read_ensemble(paths[0].parent).members[0].labels.tolist() == sorted([*range(12)] * 2)


def test_parquet_parts_are_never_members(save, tmp_path):
    paths = [tmp_path / f"part.{part}.parquet" for part in range(2)]
    for path in paths:
        pd.DataFrame({"km": [0, 1]}).to_parquet(path)
    with pytest.raises(InputError, match="give their folder"):
        read_ensemble(paths)
    save("a,b\n1,2\n", "log.csv")
    with pytest.warns(FcesqpWarning, match=r"not log\.csv"):
        assert read_ensemble(tmp_path).n_objects == 4


def test_each_folder_of_parts_is_a_table_of_its_own(tmp_path):
    for name in ("km", "ward", "ward/_temporary"):
        (tmp_path / name).mkdir()
        for part in range(2):
            table = pd.DataFrame({"label": [0, 1], "p": 0.5})
            table.to_parquet(tmp_path / name / f"part.{part}.parquet")
    with pytest.warns(FcesqpWarning, match="not ward/_temporary"):
        ensemble = read_ensemble(tmp_path, ignore="p*")
    assert (ensemble.names, ensemble.n_objects) == (["km", "ward"], 4)


@given(
    separator=st.sampled_from(",;\t"),
    newline=st.sampled_from(["\n", "\r\n"]),
    title=st.sampled_from(["", "Runs\n\n", '"Runs of\nMarch"\n']),
    broken=st.sets(st.integers(0, 2), min_size=1),
    n_rows=st.integers(2, 70),
)
def test_line_breaks_in_header_cells(tmp_path_factory, separator, newline, title, broken, n_rows):
    names = [f"run{j}" + "\n(k = 2)" * (j in broken) for j in range(3)]
    table = pd.DataFrame(np.arange(3 * n_rows).reshape(-1, 3) % 2, columns=names)
    text = title + table.rename(index="s{}".format).to_csv(sep=separator, lineterminator="\n")
    path = tmp_path_factory.getbasetemp() / "breaks.csv"
    path.write_bytes(text.replace("\n", newline).encode())
    ensemble = read_ensemble(path)
    assert ensemble.names == [name.replace("\n", " ") for name in names]
    assert ensemble.n_objects == n_rows


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("counts", [[2, 3, 4], [5, 4, 3], [2, 2, 3, 3]])
def test_a_header_of_cluster_counts(save, counts, first):
    labels = first + np.random.default_rng(0).integers(counts, size=(50, len(counts)))
    path = save(pd.DataFrame(labels, columns=counts).to_csv(index=False))
    with pytest.warns(FcesqpWarning, match="read as the header"):
        assert read_ensemble(path).n_objects == 50


@pytest.mark.parametrize("header", ["3,3,3", "1,2,3"])
def test_a_header_that_could_well_be_an_object_is_pointed_out(save, header):
    with pytest.warns(FcesqpWarning, match="read as an object"):
        read_ensemble(save(f"{header}\n1,1,1\n2,2,2\n3,3,3\n1,1,1\n"))


@pytest.mark.parametrize("base", [2**53, -(2**60), 2**63, 10**40])
def test_long_labels_stay_apart(save, base):
    path = save(f"id,a\nr,{base}\ns,\nt,{base + 1}\nu,{base}\n")
    assert read_ensemble(path).members[0].labels.tolist() == [0, -1, 1, 0]


def test_long_labels_in_parquet_and_as_floats(tmp_path):
    labels = [2**60, None, 2**60 + 1, 2**60]
    pq.write_table(pa.table({"a": labels}), tmp_path / "a.parquet")
    assert read_ensemble(tmp_path / "a.parquet").members[0].labels.tolist() == [0, -1, 1, 0]
    with pytest.raises(InputError, match="lost their last digits"):
        Ensemble(pd.DataFrame({"a": labels}, dtype=float))


def workbook(path, cells, calculated):
    """A sheet with the columns ``id`` and ``km``, whose cells B2 to B4 are given as XML."""
    book = Workbook()
    for row in [["id", "km"], ["a", 101], ["b", 102], ["c", 103]]:
        book.active.append(row)
    book.calculation.fullCalcOnLoad = not calculated
    book.save(path)
    with ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    with ZipFile(path, "w") as archive:
        for name, xml in parts.items():
            for number, cell in enumerate(cells, 101):
                xml = xml.replace(f' t="n"><v>{number}</v>', cell)
            archive.writestr(name, xml)
    return path


@pytest.mark.parametrize(
    ("cells", "calculated", "labels"),
    [
        (["><f>1</f><v>1</v>", "><f>0</f><v>0</v>", ' t="str"><f>""</f><v></v>'], True, [1, 0, -1]),
        (["><f>0</f><v>0</v>"] * 3, True, [0, 0, 0]),
        ([f"><v>{2**53 + b}</v>" for b in (0, 1, 0)], False, [0, 1, 0]),
        (["><v>1</v>", "><v>2</v>", ' t="e"><v>#N/A</v>'], False, [0, 1, -1]),
    ],
)
def test_cells_whose_values_are_stored(tmp_path, cells, calculated, labels):
    path = workbook(tmp_path / "a.xlsx", cells, calculated)
    assert read_ensemble(path).members[0].labels.tolist() == labels


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("><f>1</f><v></v>", "B3 has a formula"),
        ("><f>1</f><v />", "B3 has a formula"),
        ("><f>1</f>", "B3 has a formula"),
        ("><f>1</f><v>0</v>", "B3 has a formula"),
        (' t="e"><f>1/0</f><v>#DIV/0!</v>', "#DIV/0!"),
    ],
)
def test_formulas_without_a_value(tmp_path, cell, message):
    with pytest.raises(InputError, match=message):
        read_ensemble(workbook(tmp_path / "a.xlsx", ["><v>1</v>", cell], calculated=False))


def test_one_label_in_two_spellings(save):
    composed, apart = "Z\u00fcrich", "Zu\u0308rich"
    ensemble = read_ensemble(save(f"id,a\nr,{composed}\ns,{apart}\nt,a\nu,A\n"))
    assert ensemble.members[0].clusters == ("A", composed, "a")
    for other in ("North", "north.", "ｎｏｒｔｈ"):
        path = save(f"id,a\nr,north\ns,{other}\n")
        with pytest.warns(FcesqpWarning, match="which stay apart"):
            ensemble = read_ensemble(path)
        with pytest.warns(FcesqpWarning, match="which stay apart"):
            read_classes(str(path), ensemble.index)


def test_thousands_between_no_break_spaces(save):
    table = read_features(save("income;mass\n6\u00a0495;1\u202f234,5\n942;inf\n"))
    assert table.to_dict("list") == {"income": [6495, 942], "mass": [1234.5, np.inf]}


def test_a_long_sheet_reads_as_its_csv_does(tmp_path):
    rng = np.random.default_rng(0)
    columns = {"id": 10**12 + np.arange(120), "n": rng.integers(9, size=120), "x": rng.random(120)}
    table = pd.DataFrame(columns).assign(mixed=[1] * 119 + ["b"], flag=[True, False] * 60)
    table.loc[100, "x"] = np.nan
    table.to_excel(tmp_path / "a.xlsx", index=False)
    table.to_csv(tmp_path / "a.csv", index=False)
    pd.testing.assert_frame_equal(*(read_features(tmp_path / f"a.{s}") for s in ("xlsx", "csv")))
