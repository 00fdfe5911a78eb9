"""What the first row and each column of a table are taken to be, in files and DataFrames alike."""

import io

import numpy as np
import pandas as pd
import pytest

from fcesqp_model import Ensemble, FcesqpWarning, InputError, consensus, read_ensemble
from fcesqp_model.files import read_new_rows

pytestmark = pytest.mark.filterwarnings("error::fcesqp_model.FcesqpWarning")

NAMES = ["ann", "bo", "cy", "di", "ed", "flo"]
LABELS = [0, 0, 1, 1, 2, 2]
Q = np.array([[0.9, 0.1], [0.8, 0.2], [0.7, 0.3], [0.4, 0.6], [0, 1], [0.25, 0.75]])


def lines(layout):
    """A line per object, with its number i, name, population, label and memberships q."""
    return "".join(
        layout.format(
            i=i + 1,
            name=NAMES[i],
            pop="NNNSSS"[i],
            label=LABELS[i],
            q=" ".join(f"{p:.2f}" for p in Q[i]),
        )
        + "\n"
        for i in range(len(Q))
    )


@pytest.mark.parametrize("name", ["run.Q", "run.txt"])
@pytest.mark.parametrize("header", [None, False])
@pytest.mark.parametrize("left", ["{name}", "{i} {name}", "{name} {name}"])
def test_memberships_without_a_header_keep_their_first_row(save, name, header, left):
    ensemble = read_ensemble(save(lines(left + " {q}"), name), header=header)
    assert ensemble.index.tolist() == NAMES
    np.testing.assert_allclose(ensemble.members[0].values, Q)


@pytest.mark.parametrize("title", ["", "Runs of May,,,\n,,,\n"])
def test_labels_without_a_header_keep_their_first_row(save, title):
    ensemble = read_ensemble(save(title + lines("{i},{name},{label},{label}")))
    assert ensemble.index.tolist() == NAMES
    assert [member.values.tolist() for member in ensemble.members] == [LABELS] * 2


@pytest.mark.parametrize("layout", ["{name} {q}", "{name} {label} {label}"])
def test_a_first_object_that_is_alone_in_its_population(save, layout):
    text = "Mbuti" + lines("{pop} " + layout)[1:]
    name = "run.Q" if "{q}" in layout else "table.txt"
    assert read_ensemble(save(text, name)).index.tolist() == NAMES


def test_the_header_option_reaches_q_files(save):
    path = save("first 0 1\n" + lines("{name} {q}"), "run.Q")
    assert read_ensemble(path, header=False).index.tolist() == ["first", *NAMES]
    assert read_ensemble(path, header=True).index.tolist() == NAMES
    path = save("0 1\n" + lines("{q}"), "run.Q")
    assert read_ensemble(path, header=False).n_objects == 7
    assert read_ensemble(path, header=True).n_objects == 6


@pytest.mark.parametrize(
    ("head", "left", "ids"),
    [
        ("", "{pop} {name}", NAMES),
        ("", "{name} {pop}", NAMES),
        ("", "{label} {name}", NAMES),
        ("", "{pop} 10{i}", list(range(101, 107))),
        ("", "{pop}{name} {name}", NAMES),
        ("", "{pop} {name} 0 0 1 -9", NAMES),
        ("", "{pop} {name} 0 0 0 0", NAMES),
        ("", "{name} {name} 0 0 {label} -9", NAMES),
        ("", "{pop}{name} {name} 0 0 2 1", NAMES),
        ("", "{i} {name} 0 0 0 -9", NAMES),
        ("", "{pop}", list(range(6))),
        ("pop ind q1 q2\n", "{pop} {name}", NAMES),
        ("FID IID q1 q2\n", "{pop}{name} {name}", NAMES),
    ],
)
def test_what_stands_left_of_a_run(save, head, left, ids):
    ensemble = read_ensemble(save(head + lines(left + " {q}"), "run.Q"))
    assert ensemble.index.tolist() == ids
    np.testing.assert_allclose(ensemble.members[0].values, Q)


def test_runs_in_another_order_are_joined_on_their_ids(save):
    text = lines("{pop} {name} {q}")
    paths = [save(text, "a.Q"), save("".join(reversed(text.splitlines(True))), "b.Q")]
    np.testing.assert_allclose([m.values for m in read_ensemble(paths).members], [Q, Q])


@pytest.mark.parametrize(
    ("head", "layout", "ids", "n_members"),
    [
        ("plot,a,b\n", "{i}0,{label},{pop}", [10, 20, 30, 40, 50, 60], 2),
        ("", "{i}0,{label},{label}", [10, 20, 30, 40, 50, 60], 2),
        ("n,who,a\n", "{i},{name},{label}", NAMES, 1),
        ("n,who,a\n", "{i}.0,{name},{label}", NAMES, 1),
        ("a,who,b\n", "{label},{name},{pop}", NAMES, 2),
        ("a,b\n", "{label},{pop}", list(range(6)), 2),
        ("a,b\n", "{label},{i}", list(range(6)), 2),
    ],
)
def test_files_and_data_frames_find_the_same_ids(save, tmp_path, head, layout, ids, n_members):
    text = head + lines(layout)
    frame = pd.read_csv(io.StringIO(text), header=0 if head else None)
    ensembles = [read_ensemble(save(text)), Ensemble(frame)]
    if head:
        frame.to_parquet(tmp_path / "table.parquet")
        ensembles.append(read_ensemble(tmp_path / "table.parquet"))
    for ensemble in ensembles:
        assert (ensemble.index.tolist(), len(ensemble)) == (ids, n_members)
        assert ensemble.names == ensembles[0].names


def test_distinct_integers_that_may_be_a_member(save):
    frame = pd.DataFrame({"k3": [0, 1, 2], "k2": [0, 0, 1]})
    path = save(frame.to_csv(index=False))
    for read in (lambda: Ensemble(frame), lambda: read_ensemble(path)):
        with pytest.warns(FcesqpWarning, match="'k3'.*read as the ids"):
            assert read().names == ["k2"]
    assert Ensemble.from_labels(frame).names == ["k3", "k2"]
    assert read_ensemble(path, members=["k3", "k2"]).names == ["k3", "k2"]


@pytest.mark.parametrize("rows", [[[1, 0], [0, 1]], [[90, 10], [20, 80], [45, 54], [0, 100]]])
def test_whole_memberships_are_no_ids(rows):
    (member,) = Ensemble({"a": pd.DataFrame(rows)}).members
    np.testing.assert_allclose(member.values, rows / np.sum(rows, axis=1, keepdims=True))


@pytest.mark.parametrize(
    ("labels", "separator"),
    [
        *((["0", "0", "1,0", "1,1", "1,10", "2"], separator) for separator in ",\t;"),
        (["0", "1,0,0", "1,0,1", "1,1", "2", "2"], ","),
        (["0,0", "0,1", "1,0", "1,1", "1,1", "0,0"], ","),
    ],
)
def test_scanpys_subclusters_are_labels(save, labels, separator):
    frame = pd.DataFrame({"leiden": LABELS, "leiden_R": labels}, NAMES)
    member = read_ensemble(save(frame.to_csv(sep=separator))).members[1]
    assert [str(member.clusters[j]) for j in member.values] == labels
    like = Ensemble(frame).members
    new = read_new_rows(save(frame.iloc[[3]].to_csv(sep=separator), "new.csv"), like)
    assert new.members[1].values.tolist() == [like[1].values[3]]


@pytest.mark.parametrize("separator", ["\t", ";"])
@pytest.mark.parametrize("columns", [["p", "q"], ["fcm:1", "fcm:2"]])
def test_decimal_commas_are_still_read(save, columns, separator):
    shares = Q.round(1)
    frame = pd.DataFrame(shares, NAMES, columns)
    (member,) = read_ensemble(save(frame.to_csv(sep=separator, decimal=","))).members
    np.testing.assert_allclose(member.values, shares)
    frame = pd.DataFrame({"a": np.array(LABELS, float), "b": LABELS}, NAMES)
    ensemble = read_ensemble(save(frame.to_csv(sep=separator, decimal=",")), noise=0)
    assert [member.clusters for member in ensemble.members] == [(1, 2)] * 2


@pytest.mark.parametrize("second", [LABELS, [2, 2, 0, 3, 1, 1], list("aaabbb")])
def test_labels_under_names_with_a_colon(save, second):
    frame = pd.DataFrame({"res:0.1": [0, 0, 0, 0, 1, 1], "res:0.5": second}, NAMES)
    path = save(frame.to_csv())
    for ensemble in (Ensemble(frame), read_ensemble(path)):
        assert ensemble.names == ["res:0.1", "res:0.5"]
        assert all(member.is_crisp for member in ensemble.members)
    new = read_new_rows(save(frame.iloc[[4]].to_csv(), "new.csv"), ensemble.members)
    assert [m.values[0] for m in new.members] == [m.values[4] for m in ensemble.members]


def test_one_hot_columns_with_a_colon_stay_one_member():
    frame = pd.get_dummies(pd.Series(LABELS), "km", ":", dtype=int)
    assert Ensemble(frame).names == ["km"]


def test_a_saved_result_is_no_ensemble(tmp_path):
    consensus([LABELS, LABELS], 3, solver="native").save(tmp_path / "fit.npz")
    with pytest.raises(InputError, match="fcesqp predict"):
        read_ensemble(tmp_path / "fit.npz")


FITTED = pd.DataFrame({"km": LABELS, "ward": LABELS[::-1], "fcm:x": Q[:, 0], "fcm:y": Q[:, 1]})


@pytest.mark.parametrize(
    "text",
    [
        "id,km,ward,fcm:x,fcm:y\nn,0,2,0.25,0.75\n",
        "fcm:y,ward,fcm:x,km\n0.75,2,0.25,0\n",
        "id,Ward,KM,FCM:Y,FCM:X\nn,2,0,0.75,0.25\n",
    ],
)
def test_new_rows_are_matched_by_name(save, text):
    new = read_new_rows(save(text), Ensemble(FITTED).members)
    assert [member.values.tolist() for member in new.members] == [[0], [2], [[0.25, 0.75]]]


def test_new_rows_without_names_are_matched_by_position(save):
    new = read_new_rows(save("0,2\n"), Ensemble(FITTED[["km", "ward"]]).members)
    assert [member.values.tolist() for member in new.members] == [[0], [2]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,hier,kmeans,fcm:x,fcm:y\nn,2,0,0.25,0.75\n", "lack member 'km'"),
        ("id,hier,kmeans,c:x,c:y\nn,2,0,0.25,0.75\n", "lack member 'km', and have hier"),
        ("id,km,ward,fcm:u,fcm:v\nn,0,2,0.25,0.75\n", "clusters"),
    ],
)
def test_new_rows_under_other_names_are_refused(save, text, message):
    with pytest.raises(InputError, match=message):
        read_new_rows(save(text), Ensemble(FITTED).members)


def test_new_runs_under_other_names_are_refused(save):
    like = read_ensemble([save(lines("{q}"), f"{name}.Q") for name in "ab"]).members
    with pytest.raises(InputError, match="lack member 'a'"):
        read_new_rows([save(lines("{q}"), f"{name}.Q") for name in "xy"], like)
