"""Files as R, pandas, NumPy and spreadsheets save them."""

import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from fcesqp_model import FcesqpWarning, InputError, read_ensemble
from fcesqp_model.files import read_classes, read_features, read_matrix

pytestmark = pytest.mark.filterwarnings("error::fcesqp_model.FcesqpWarning")

WIDE = "id,km,fcm:1,fcm:2\n007,1,0.9,0.1\n008,NA,0.25,0.75\nNA,2,0,1\n010,2,0.5,0.5\n"
SOFT = np.array([[0.9, 0.1], [0.25, 0.75], [0, 1], [0.5, 0.5]])
FRAME = pd.DataFrame(
    {"km": [1, None, 2, 2], "fcm:1": SOFT[:, 0], "fcm:2": SOFT[:, 1]}, ["007", "008", "NA", "010"]
)
LABELS = np.array([[1, 0, 2], [1, 1, 2], [0, 1, 0], [0, 0, 0], [1, 0, 2]])


def labels(ensemble):
    return [[(*m.clusters, "-")[code] for code in m.labels] for m in ensemble.members]


def assert_is_wide(ensemble):
    assert ensemble.names == ["km", "fcm"]
    assert ensemble.index.tolist() == ["007", "008", "NA", "010"]
    assert ensemble.members[0].clusters == (1, 2)
    assert ensemble.members[0].values.tolist() == [0, -1, 1, 1]
    np.testing.assert_allclose(ensemble.members[1].values, SOFT)


SPELLINGS = {
    "plain": WIDE,
    "byte-order mark and CRLF": "\ufeff" + WIDE.replace("\n", "\r\n"),
    "CR": WIDE.replace("\n", "\r"),
    "tabs": WIDE.replace(",", "\t"),
    "decimal commas": WIDE.replace(",", ";").replace(".", ","),
    "separator line": "sep=;\n" + WIDE.replace(",", ";"),
    "spaces": WIDE.replace(",", " , "),
    "title": "Clusterings, March\n\n" + WIDE,
    "padded title": "Clusterings,,,\nExported:,today,,\n,,,\n" + WIDE,
    "blank rows": WIDE.replace("\n008", "\n\n,,,\n  \n008") + ",,,\n\n",
    "margins": WIDE.replace("\n", ",\n,").replace("id", ",id")[:-1],
    "separators after the data only": WIDE.replace("\n", ",\n").replace(",\n", "\n", 1),
    "percent": WIDE.replace("0.9,0.1", "90%,10%")
    .replace("0.25,0.75", "25%,75%")
    .replace("0,1", "0%,100%")
    .replace("0.5", "50%"),
    "pandas": FRAME.to_csv(),
    "pandas with both index and ids": FRAME.reset_index(names="sample").to_csv(),
    "R write.csv": '"","km","fcm:1","fcm:2"\n"007",1,0.9,0.1\n"008",NA,0.25,0.75\n'
    '"NA",2,0,1\n"010",2,0.5,0.5\n',
    "R write.table": WIDE.removeprefix("id,").replace(",", "\t"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spellings_of_one_table(save, spelling):
    assert_is_wide(read_ensemble(save(SPELLINGS[spelling])))


def test_other_formats(save, tmp_path):
    FRAME.to_parquet(tmp_path / "a.parquet")
    FRAME.reset_index(names="id").to_parquet(tmp_path / "b.parquet")
    FRAME.to_excel(tmp_path / "c.xlsx", startrow=2, startcol=1)
    np.savez(tmp_path / "d.npz", id=FRAME.index.to_numpy(str), km=FRAME["km"], fcm=SOFT)
    save(gzip.compress(WIDE.encode()), "e.CSV.gz")
    save(WIDE.removeprefix("id,").replace(",", "   "), "f.txt")
    assert len(list(tmp_path.iterdir())) == 6
    for path in tmp_path.iterdir():
        assert_is_wide(read_ensemble(path))


def test_a_parquet_table_in_parts(tmp_path):
    FRAME[:2].to_parquet(tmp_path / "part.0.parquet")
    FRAME[2:].to_parquet(tmp_path / "part.1.parquet")
    assert_is_wide(read_ensemble(tmp_path))


def test_a_workbook_with_notes_and_formatted_ids(tmp_path):
    book = Workbook()
    book.active.append(["See the next sheet"])
    sheet = book.create_sheet("runs")
    for row in [["id", "a"], [7, "x"], [8, "y"], [9, "x"]]:
        sheet.append(row)
        sheet.cell(sheet.max_row, 1).number_format = "000"
    book.save(tmp_path / "book.xlsx")
    with pytest.warns(FcesqpWarning, match="only the largest, 'runs'"):
        assert read_ensemble(tmp_path / "book.xlsx").index.tolist() == ["007", "008", "009"]


@pytest.mark.parametrize(
    "write",
    [
        lambda path: np.savetxt(path, LABELS),
        lambda path: np.savetxt(path, LABELS, fmt="%d", delimiter=","),
        lambda path: np.savetxt(path, LABELS, fmt="%d", delimiter=",", header="a,b,c"),
        lambda path: pd.DataFrame(LABELS).to_csv(path),
        lambda path: pd.DataFrame(LABELS, list("vwxyz")).to_csv(path, header=False),
        lambda path: pd.DataFrame(LABELS, [11, 15, 12, 19, 13]).to_csv(path, header=False),
        lambda path: pd.DataFrame(LABELS, list("vwxyz"), [3, 4, 5]).to_csv(path, index_label="id"),
    ],
)
def test_tables_without_names_lose_no_row(tmp_path, write):
    write(tmp_path / "labels.csv")
    assert labels(read_ensemble(tmp_path / "labels.csv")) == LABELS.T.tolist()


def test_a_first_row_in_doubt_is_pointed_out_and_can_be_settled(save):
    path = save(pd.DataFrame(LABELS).to_csv(index=False))
    with pytest.warns(FcesqpWarning, match=r"\(0, 1, 2\) is read as an object.*--header yes"):
        assert read_ensemble(path).n_objects == 6
    assert labels(read_ensemble(path, header=True)) == LABELS.T.tolist()
    with pytest.warns(FcesqpWarning, match="read as the header.*--header no"):
        assert read_ensemble(save("1990,1995\n0,1\n0,0\n1,1\n")).names == ["1990", "1995"]
    with pytest.warns(FcesqpWarning, match="read as an object"):
        assert labels(read_ensemble(save("a,x\na,y\nb,x\n"))) == [list("aab"), list("xyx")]


def test_without_ids_a_blank_row_keeps_its_place(save):
    assert labels(read_ensemble(save("km\n1\n\n2\n2\n\n"))) == [[1, "-", 2, 2]]
    assert labels(read_ensemble(save("a,b\n1,1\n,\n2,1\n"))) == [[1, "-", 2], [1, "-", 1]]


def test_labels_with_spaces_are_not_split(save):
    assert labels(read_ensemble(save("cell type\nT cell\nB cell\nT cell\n"))) == [
        ["T cell", "B cell", "T cell"]
    ]


def test_numpy_files(tmp_path):
    for name, array in {"wide": LABELS, "soft": SOFT, "stack": np.stack([SOFT, 1 - SOFT])}.items():
        np.save(tmp_path / name, array)
    assert labels(read_ensemble(tmp_path / "wide.npy")) == LABELS.T.tolist()
    np.testing.assert_array_equal(read_ensemble(tmp_path / "soft.npy").members[0].values, SOFT)
    assert read_ensemble(tmp_path / "stack.npy").names == ["stack_0", "stack_1"]
    np.save(tmp_path / "turned", LABELS.T)
    with pytest.warns(FcesqpWarning, match="transpose it"):
        read_ensemble(tmp_path / "turned.npy")
    np.save(tmp_path / "pickled", np.array([1, None]))
    with pytest.raises(InputError, match=r"pickled\.npy"):
        read_ensemble(tmp_path / "pickled.npy")


def test_a_folder_of_members_is_joined_on_ids(save, tmp_path):
    save("patient,cluster\n11,1\n12,1\n13,2\n", "runs/run2.csv")
    save('"x"\n"13" 0\n"11" 5\n"14" 5\n', "runs/run10.txt")
    save("id,label,membership_0,membership_1\n12,0,0.9,0.1\n11,1,0.2,0.8\n", "runs/saved.csv")
    save("notes", "runs/README.md")
    pd.DataFrame(SOFT, [14, 13, 12, 11]).to_parquet(tmp_path / "runs/soft.parquet")
    with pytest.warns(FcesqpWarning, match=r"not README\.md$"):
        ensemble = read_ensemble(tmp_path / "runs", noise=0)
    assert ensemble.names == ["run2", "run10", "saved", "soft"]
    assert ensemble.index.tolist() == [11, 12, 13, 14]
    assert [member.labels.tolist() for member in ensemble.members[:3]] == [
        [0, 0, 1, -1],
        [0, -1, -1, 0],
        [1, 0, -1, -1],
    ]
    np.testing.assert_array_equal(ensemble.members[3].values, SOFT[::-1])


def test_a_file_without_ids_is_matched_by_position(save):
    files = [save("id,km\n2,0\n1,0\n3,1\n", "a.csv"), save("0\n1\n1\n", "b.csv")]
    assert labels(read_ensemble(files)) == [[0, 0, 1], [0, 1, 1]]


def test_row_numbers_do_not_hide_unequal_lengths(save):
    files = [save(",x\n1,0\n2,0\n3,1\n", "a.csv"), save(",x\n1,0\n2,1\n", "b.csv")]
    with pytest.warns(FcesqpWarning, match="differ in length"):
        assert labels(read_ensemble(files)) == [[0, 0, 1], [0, 1, "-"]]


def test_a_column_of_notes_is_not_a_member(save):
    with pytest.warns(FcesqpWarning, match="'Remarks' is left out"):
        assert read_ensemble(save("km,Remarks\n0,ok\n0,\n1,check\n")).names == ["km"]


def test_files_with_one_name_stay_apart(save):
    files = [save("0\n0\n1\n", "a/labels.csv"), save("0\n1\n1\n", "b/labels.csv")]
    assert labels(read_ensemble(files)) == [[0, 0, 1], [0, 1, 1]]


@pytest.mark.parametrize(
    "ids", [["1.10", "1.1", "1e3"], ["1" * 25, "1" * 24 + "2", "3"], ["+1", "1", "2"]]
)
def test_ids_that_look_like_numbers_are_not_altered(save, ids):
    path = save("id,km\n" + "".join(f"{name},0\n" for name in ids))
    assert read_ensemble(path).index.tolist() == ids


def test_long_numeric_ids_survive_a_blank_row(save):
    path = save(f"id,km\n{2**60},0\n,\n{2**60 + 1},1\n")
    assert read_ensemble(path).index.tolist() == [2**60, 2**60 + 1]


def test_named_id_and_ignored_columns(save):
    path = save("km,class,code\n1,x,5\n1,y,6\n2,y,4\n")
    ensemble = read_ensemble(path, id_column="code", ignore=["class"])
    assert (ensemble.names, ensemble.index.tolist()) == (["km"], [5, 6, 4])
    assert read_classes("class", ensemble.index, [path], id_column="code").tolist() == list("xyy")
    truth = save("id,species\n4,c\n5,a\n6,b\n7,d\n", "truth.csv")
    assert read_classes(str(truth), ensemble.index).tolist() == list("abc")
    with pytest.raises(InputError, match="no true class for row 8"):
        read_classes(str(truth), pd.Index([4, 8]))
    with pytest.raises(InputError, match="no input file has a column 'klass'"):
        read_ensemble(path, ignore=["class", "klass"])


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "a.csv", "empty"),
        ("\n,,\n", "a.csv", "empty"),
        ("id,km\n", "a.csv", "no data rows"),
        (WIDE + "011,2,0.5\n", "a.csv", "row 6 has 3 fields"),
        ("1,2,3,4\n" + "1,2,3\n" * 3, "a.csv", "row 1 has 4 fields"),
        ("1\n" + "1,2,3\n" * 3, "a.csv", "row 1 has 1 fields"),
        ('id,a\nr,x\ns,"y\nt,x\nu,y\n', "a.csv", "quotation mark in row 3"),
        (WIDE + "007,2,0.5,0.5\n", "a.csv", "duplicate id '007'"),
        (WIDE + ",2,0.5,0.5\n", "a.csv", "no id"),
        (WIDE + "Total,5,1.65,2.35\n", "a.csv", "sums up the others"),
        (WIDE.replace("\n", "\n,-,%,%\n", 1), "a.csv", "keep one header row"),
        (WIDE.replace("0.25", "#DIV/0!"), "a.csv", "'fcm:1' holds the spreadsheet error"),
        (WIDE.replace("0.25", "ca. 0.25"), "a.csv", "'ca. 0.25' in row '008'"),
        ("x,y\n5.1,3.5\n4.9,3.0\n", "a.csv", "fcesqp cluster"),
        (WIDE.encode("utf-16"), "a.csv", "not UTF-8"),
        (b"id,a\n" + b"".join(b"%d,1\n" % i for i in range(9999)) + b"\xe9,1\n", "a.csv", "UTF-8"),
        (WIDE, "a.xlsx", "cannot read"),
        (WIDE, "a.parquet", "cannot read"),
        (WIDE, "a.npy", "cannot read"),
        (gzip.compress(WIDE.encode())[:-9], "a.csv.gz", "cannot read"),
        ("[[0, 1]]", "a.json", "not supported"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals_name_the_file_and_the_cause(save, content, name, message):
    with pytest.raises(InputError, match=message) as caught:
        read_ensemble(save(content, name))
    assert name in str(caught.value)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("name", ["absent.csv", "absent.parquet", "absent.xlsx", "absent.npy"])
def test_a_missing_file(tmp_path, name):
    with pytest.raises(InputError, match=f"{name}: No such file"):
        read_ensemble(tmp_path / name)


@pytest.mark.filterwarnings("ignore::fcesqp_model.FcesqpWarning")
@given(st.lists(st.sampled_from([*',,;\t\n\n\r" 0112.a:', "id", "NA", "0.5"]), max_size=40))
def test_any_text_is_read_or_refused_cleanly(tmp_path_factory, pieces):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes("".join(pieces).encode())
    for read in (read_ensemble, read_matrix, read_features):
        try:
            assert len(read(path).index) > 0
        except InputError as error:
            assert "any.csv" in str(error)


MATRIX = np.array([[1, 0.8, 0], [0.8, 1, 0.25], [0, 0.25, 1]])
NAMED = pd.DataFrame(MATRIX, list("abc"), list("abc"))
COUNTS = np.array([[1, 2, 3], [2, 5, 0], [3, 0, 9]])


@pytest.mark.parametrize(
    ("text", "ids", "values"),
    [
        (NAMED.to_csv(), list("abc"), MATRIX),
        (NAMED.to_csv(index=False), list("abc"), MATRIX),
        (NAMED.to_csv(header=False), list("abc"), MATRIX),
        (NAMED[list("cab")].to_csv(sep=";", decimal=","), list("abc"), MATRIX),
        (NAMED.to_csv(index=False, header=False), [0, 1, 2], MATRIX),
        (pd.DataFrame(MATRIX).to_csv(), [0, 1, 2], MATRIX),
        (pd.DataFrame(MATRIX).to_csv(index=False), [0, 1, 2], MATRIX),
        (pd.DataFrame(MATRIX, [5, 6, 7]).to_csv(header=False), [5, 6, 7], MATRIX),
        (pd.DataFrame(COUNTS).to_csv(index=False, header=False), [0, 1, 2], COUNTS),
    ],
)
def test_matrices(save, text, ids, values):
    matrix = read_matrix(save(text))
    assert matrix.index.tolist() == matrix.columns.tolist() == ids
    np.testing.assert_array_equal(matrix, values)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (NAMED[:2].to_csv(), "square, not 2 × 3"),
        (NAMED.where(np.tri(3) > 0).to_csv(), "missing or infinite entry in column 'b', row 'a'"),
        (NAMED.to_csv().replace("0.25", "low"), "'low' in row 'c'"),
    ],
)
def test_bad_matrices(save, text, message):
    with pytest.raises(InputError, match=message):
        read_matrix(save(text))


def test_features_keep_their_types(save):
    table = read_features(save("sample;n;mass;site\n01;3;1,250;a\n\n02;4;NA;b\n03;9;2,125;a\n"))
    expected = {"n": [3, 4, 9], "mass": [1.25, np.nan, 2.125], "site": list("aba")}
    np.testing.assert_equal(table.to_dict("list"), expected)
    assert table.index.tolist() == ["01", "02", "03"]


def test_a_first_feature_of_distinct_integers_is_not_an_id(save):
    assert read_features(save("age,mass\n31,1.5\n45,2.5\n52,1.5\n")).shape == (3, 2)


def test_doubtful_numbers_in_features(save):
    with pytest.raises(InputError, match="thousands or decimals"):
        read_features(save('a,b\n"1,065",1\n780,2\n'))
    with pytest.raises(InputError, match=r"'<0\.1' in row 2"):
        read_features(save("a,b\n1,1.5\n1,2.5\n2,<0.1\n"))
    with pytest.warns(FcesqpWarning, match="marks thousands"):
        read_features(save("a,b\n1.065,1\n780,2\n"))


def test_a_column_of_true_classes_is_no_member_unless_it_is_alone(save):
    with pytest.warns(FcesqpWarning, match="'Class' is left out as true classes"):
        assert read_ensemble(save("km,ward,Class\n1,a,x\n1,a,y\n2,b,y\n")).names == ["km", "ward"]
    assert len(read_ensemble(save("id,class\na,1\nb,1\nc,2\n"))) == 1


def test_a_column_that_is_no_feature_may_mix_numbers_and_text(save):
    path = save("x,y,note\n1.5,2,0.5\n2.5,3,1.25\n3.5,1,redo\n4.5,0,2.5\n")
    with pytest.raises(InputError, match="'redo'"):
        read_features(path)
    assert read_features(path, unchecked=["note"])["y"].tolist() == [2, 3, 1, 0]
