"""Choosing the members among columns, variables and files."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from fcesqp_model import Ensemble, FcesqpWarning, InputError, read_ensemble
from fcesqp_model.files import read_classes, read_new_rows

pytestmark = pytest.mark.filterwarnings("error::fcesqp_model.FcesqpWarning")

RNG = np.random.default_rng(0)
COARSE, FINE = np.arange(60) // 20, np.arange(60) // 10
COUNTS, SHARES = RNG.integers(900, 9000, 60), RNG.random(60) * 9
POOL = np.c_[COARSE, FINE, 2 - COARSE] + 1.0
WIDE = "id,km[2],km3,fcm:1,fcm:2,class\na,0,0,1,0,x\nb,0,1,0.5,0.5,x\nc,1,2,0,1,y\n"


def labels(ensemble):
    return np.array([member.labels for member in ensemble.members]).T


@pytest.mark.parametrize(
    ("members", "ignore", "names"),
    [
        ("km*", (), ["km[2]", "km3"]),
        ("km[2]", (), ["km[2]"]),
        (["fcm", "km?"], (), ["km3", "fcm"]),
        ("*", ["km*", "class"], ["fcm"]),
        (None, ["fcm", "c*"], ["km[2]", "km3"]),
        (["km3", "class"], (), ["km3", "class"]),
    ],
)
def test_names_and_patterns(save, members, ignore, names):
    ensemble = read_ensemble(save(WIDE, "km.csv"), members=members, ignore=ignore)
    assert (ensemble.names, ensemble.index.tolist()) == (names, list("abc"))


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"members": ["km3", "ward*"]}, r"'ward\*'.*the names are km\[2\], km3, fcm, class"),
        ({"members": "km3,fcm"}, "an option of its own"),
        ({"members": []}, "members is empty"),
        ({"members": "km3", "ignore": "km*"}, "every member is ignored"),
    ],
)
def test_choices_that_leave_nothing(save, keywords, message):
    with pytest.raises(InputError, match=message):
        read_ensemble(save(WIDE), **keywords)


def test_columns_without_names_keep_their_numbers(save):
    ensemble = read_ensemble(save("1,0,0\n0,0,1\n1,1,1\n0,1,0\n"), ignore="member_1")
    assert ensemble.names == ["member_0", "member_2"]


def test_columns_that_are_not_chosen_may_hold_anything(save):
    path = save('id,reads,ratio,km\na,"1,065",#DIV/0!,0\nb,780,0.5,1\n')
    assert read_ensemble(path, members="km").names == ["km"]


@pytest.mark.parametrize(
    ("others", "clusterings"),
    [
        ({"nCount_RNA": COUNTS, "percent.mt": SHARES}, ["RNA_snn_res.0.4", "RNA_snn_res.1"]),
        ({"nCount_RNA": COUNTS, "seurat_clusters": FINE}, ["SCT_snn_res.0.4", "SCT_snn_res.1.2"]),
        ({"pct_counts_mt": SHARES, "donor1": FINE, "donor2": FINE}, ["leiden_0.5", "leiden_1.0"]),
        ({"n_genes": COUNTS}, ["leiden", "louvain"]),
        ({"Kurtosis": SHARES}, ["K2", "K3"]),
    ],
)
def test_metadata_is_refused_with_a_pattern_that_works(tmp_path, others, clusterings):
    columns = {"orig.ident": ["x", "y"] * 30, **others}
    table = pd.DataFrame(columns | dict(zip(clusterings, (COARSE, FINE), strict=True)))
    table.rename(index="AAC-{}".format).to_csv(tmp_path / "meta.csv")
    with pytest.raises(InputError, match="measurements") as caught:
        read_ensemble(tmp_path / "meta.csv")
    patterns = shlex.split(re.search(r"as with (.*) \(members=", str(caught.value))[1])[1::2]
    ensemble = read_ensemble(tmp_path / "meta.csv", members=patterns)
    assert (ensemble.names, ensemble.index[1]) == (clusterings, "AAC-1")
    with pytest.raises(InputError, match="--members"):
        Ensemble(table)


def test_scattered_labels_are_members_once_they_are_named(tmp_path):
    pd.DataFrame({"km": FINE, "entity": COUNTS}).to_csv(tmp_path / "e.csv", index=False)
    assert len(read_ensemble(tmp_path / "e.csv", members=["km", "entity"])) == 2


def test_memberships_that_leave_room_for_noise(save):
    soft = pd.DataFrame(RNG.dirichlet([1, 1, 1], 60)[:, :2], columns=["a", "b"])
    with pytest.raises(InputError, match="HDBSCAN, divide each row by its sum"):
        read_ensemble(save(soft.to_csv(index=False)))
    with pytest.raises(InputError, match="HDBSCAN"):
        Ensemble([soft.to_numpy()])


def test_several_noise_labels(save):
    ensemble = read_ensemble(save("id,a,b\nr,0,-1\ns,-2,1\nt,?,1\nu,1,-1\n"), noise=[-1, -2, "?"])
    assert labels(ensemble).T.tolist() == [[0, -1, -1, 1], [0, 1, 1, 0]]


def test_lists_beside_tables_are_no_members(save, tmp_path):
    for name in ("top/km.csv", "top/ward.csv", "top/truth.csv", "top/old/km.csv", "README.txt"):
        save("0\n0\n1\n", name)
    with pytest.warns(FcesqpWarning, match="not README.txt, top/old/km.csv, top/truth.csv$"):
        assert read_ensemble(tmp_path).names == ["km", "ward"]
    assert read_ensemble(tmp_path / "top", members="truth", ignore="old").names == ["truth"]


CELLS = np.empty(3, object)
CELLS[:] = list(POOL.T)


@pytest.mark.parametrize("pool", [POOL, POOL.T, POOL.astype(np.uint8), CELLS])
@pytest.mark.parametrize("truth", ["gt", "Y"])
def test_a_matlab_pool_beside_its_classes_and_features(tmp_path, pool, truth):
    path = tmp_path / "pool.mat"
    savemat(path, {"members": pool, truth: FINE, "fea": RNG.random((60, 4)), "k": 3, "by": "me"})
    with pytest.warns(FcesqpWarning, match=f"not read as members: {truth}, fea, k, by;"):
        ensemble = read_ensemble(path)
    assert ensemble.names == ["members_0", "members_1", "members_2"]
    np.testing.assert_array_equal(labels(ensemble), POOL - 1)
    assert read_ensemble(path, members="members_[02]").names == ["members_0", "members_2"]
    assert read_ensemble(path, members=["members", truth]).names[3:] == [truth]
    assert read_classes(truth, ensemble.index, [path]).tolist() == FINE.tolist()


def test_matlab_memberships_in_a_structure(tmp_path):
    soft = RNG.dirichlet([1, 1, 1], (2, 60))
    savemat(tmp_path / "a.mat", {"result": {"U": soft.transpose(1, 2, 0)}})
    ensemble = read_ensemble(tmp_path / "a.mat")
    assert ensemble.names == ["U_0", "U_1"]
    np.testing.assert_allclose([member.values for member in ensemble.members], soft)


def test_matlab_files_that_hold_no_pool(save, tmp_path):
    savemat(tmp_path / "a.mat", {"fea": RNG.random((60, 4)), "gnd": FINE})
    with pytest.raises(InputError, match=r"no variable looks like a pool .*\(fea, gnd\)"):
        read_ensemble(tmp_path / "a.mat")
    with pytest.raises(InputError, match=r"v7\.3.*'-v7'"):
        read_ensemble(save(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM" + bytes(400), "b.mat"))
    whole = (tmp_path / "a.mat").read_bytes()
    for content in (b"", WIDE * 9, whole[:150], whole[:300]):
        with pytest.raises(InputError, match=r"c\.mat"):
            read_ensemble(save(content, "c.mat"))


def test_true_classes_among_numpy_arrays(tmp_path):
    np.savez(tmp_path / "a.npz", km=COARSE, truth=FINE)
    with pytest.warns(FcesqpWarning, match="not read as members: truth"):
        assert read_ensemble(tmp_path / "a.npz").names == ["km"]


@pytest.mark.parametrize(
    ("files", "ids"),
    [
        ({"new.csv": "sample,7,fcm:2,fcm:1\nB,1,0.25,0.75\n"}, [0]),
        ({"new.csv": "id,mass,fcm:1,fcm:2,7,sample\nz,1.5,0.75,0.25,1,B\n"}, ["z"]),
        (
            {"sample.csv": "x\nB\nB\n", "7.csv": "1\n1\n", "fcm.csv": "0.75,0.25\n0.75,0.25\n"},
            [0, 1],
        ),
        (
            {"sample.csv": "id,x\nz,B\n", "7.csv": "id,x\nz,1\n", "fcm.csv": "id,p,q\nz,0.75,0.25"},
            ["z"],
        ),
    ],
)
def test_a_row_or_two_of_new_objects(save, files, ids):
    table = {"sample": list("AAB"), "7": [0, 1, 1], "fcm:1": [1, 0.5, 0], "fcm:2": [0, 0.5, 1]}
    like = Ensemble(pd.DataFrame(table, list("abc"))).members
    rows = read_new_rows([save(text, name) for name, text in files.items()], like)
    assert rows.index.tolist() == ids
    assert [member.values[0].tolist() for member in rows.members] == [1, 1, [0.75, 0.25]]
