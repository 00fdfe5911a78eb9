"""The outputs of ADMIXTURE, fastStructure, STRUCTURE and CLUMPP, alone and in folders."""

import gzip

import numpy as np
import pandas as pd
import pytest

from fcesqp_model import FcesqpWarning, InputError, consensus, read_ensemble
from fcesqp_model.files import read_classes, read_new_rows, write_table

pytestmark = pytest.mark.filterwarnings("error::fcesqp_model.FcesqpWarning")

Q = np.array([[0.9, 0.1, 0], [0.25, 0.5, 0.25], [0, 0, 1], [0.125, 0.125, 0.75]])
TURNED = np.roll(Q, 1, axis=1)
NAMES = ["ann", "bo", "cy:1", "007"]
BANNER = "\n\n-----\nSTRUCTURE by Pritchard, Stephens and Donnelly (2000)\n-----\n"


def lines(layout, matrix=Q):
    """A line per individual, with its number i, name, population and memberships q."""
    return "".join(
        layout.format(i=i + 1, name=NAMES[i], pop=i // 2 + 1, q=" ".join(f"{p:.3f}" for p in row))
        + "\n"
        for i, row in enumerate(matrix)
    )


def structure(heading, table):
    return (
        f"{BANNER}Input File: C:\\Zoë\n\nRun parameters:\n   4 individuals\n   9 loci\n\n"
        f"{' 1:  0.500 0.250 0.250   2' + chr(10):s}{'-' * 5000}\n"
        f"Inferred ancestry of individuals:\n{heading}\n{table}\n\n"
        "Estimated Allele Frequencies in each cluster\n\nLocus 1 : \n 177   (0.476) 0.467 0.603\n"
    ).encode("cp1252")


INDFILE = "{i} {i} (0) {pop} : {q}"
LABELLED = structure(
    "  Label (%Miss) Pop:  Inferred clusters", lines("{i:3} {name:>8}   (12)   {pop} :  {q} ")
)
FILES = {
    "a.3.Q": (lines("{q}"), None),
    "a.3.Q.gz": (gzip.compress(lines("{q}").encode()), None),
    "a.3.meanQ": (lines("{q}").replace(" ", "  "), None),
    "tabs.qopt": ("\ufeff" + lines("{q} \r").replace(" ", "\t"), None),
    "admixture_01": (lines("{q}"), None),
    "ids.Q": (lines("{name} north{pop} {q}"), NAMES),
    "numbers.Q": (lines("{i} {pop} {q}"), [1, 2, 3, 4]),
    "header.Q": ("V1 V2 V3\n" + lines("{q}"), None),
    "labelled_f": (LABELLED, NAMES),
    "renamed.txt": (LABELLED.replace(b"\n", b"\r\n"), NAMES),
    "bare_f": (structure(" (%Miss) :  Inferred clusters", lines("{i:3}    (0)   :  {q}")), None),
    "pop_f": (structure(" (%Miss) Pop:  Inferred", lines("{i:3}    (0)   {pop} :  {q}")), None),
    "intervals_f": (
        structure(
            "Label (%Miss) :  Inferred clusters (and 90% probability intervals)",
            lines("{i:3} {name} (0)   :  {q}     (0.000,0.950) (0.000,0.500) (0.000,1.000) "),
        ),
        NAMES,
    ),
    "linkage_f": (
        structure(" (%Miss) :   Ind's r Inferred clusters", lines("{i} (0) :   0.0213  {q}")),
        None,
    ),
    "a.indivq": (lines("  {i} {name} (4) {pop} : {q}"), NAMES),
    "ClumppIndFile.output": (lines("{i}      {i}  (14)      1  : {q}"), [1, 2, 3, 4]),
    "merged.txt": (lines("  {i}:   {q}  1"), [1, 2, 3, 4]),
}


@pytest.mark.parametrize("name", FILES)
def test_each_format_gives_the_same_run(save, name):
    content, ids = FILES[name]
    path = save(content, name)
    for source in (path, path.parent):
        ensemble = read_ensemble(source)
        (member,) = ensemble.members
        np.testing.assert_allclose(member.values, Q)
        assert ensemble.index.tolist() == (ids or [0, 1, 2, 3])


def test_prior_populations_give_the_expected_ancestry(save):
    table = (
        "  1 a (0) 1 :  1.000 | Pop 2: 0.000 0.000 0.000  | Pop 3: 0.000 0.000 0.000  |  \n"
        "  2 b (0) 2 :  0.000 | Pop 1: 0.000 1.000 0.000  | Pop 3: 0.000 0.000 0.000  |  ***\n"
        "  3 c (0) 3 :  0.400 | Pop 1: 0.000 0.000 0.400  | Pop 2: 0.200 0.000 0.000  |  *\n"
        "  4 d (0) 3 :  0.200 0.300 0.500 \n"
    )
    heading = "Probability of being from assumed population | prob of other pops\nLabel (%Miss) Pop"
    member = read_ensemble(save(structure(heading, table), "prior_f")).members[0]
    expected = [[1, 0, 0], [0.5, 0.5, 0], [0.1, 0.2, 0.7], [0.2, 0.3, 0.5]]
    np.testing.assert_allclose(member.values, expected)


@pytest.mark.parametrize("gap", ["", "\n  \n"])
@pytest.mark.parametrize("layout", [INDFILE, "{i}: {q} 1"])
def test_clumpp_stacks_runs(save, layout, gap):
    ensemble = read_ensemble(save(lines(layout) + gap + lines(layout, TURNED), "k3.txt"))
    assert ensemble.names == ["k3_0", "k3_1"]
    np.testing.assert_allclose([member.values for member in ensemble.members], [Q, TURNED])


def test_labels_that_structure_cut_short(save):
    with pytest.warns(FcesqpWarning, match="'ann' is given to several"):
        ensemble = read_ensemble(save(LABELLED.replace(b" bo ", b" ann "), "a_f"))
    assert ensemble.index.tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "a.Q", "empty|no individual"),
        (lines("{q}")[:-8], "a.Q", "row 4 has 2"),
        (lines("{q}").replace("0.500", "half"), "a.Q", "half"),
        (lines("{q}", Q * 3), "a.Q", "sum to 1"),
        (BANNER, "a_f", "did the run finish"),
        (LABELLED.partition(b"  4      007")[0], "a_f", "4 individuals, but 3"),
        (lines(INDFILE) + lines(INDFILE, Q[:3]), "a.indfile", "do not all list the 4"),
        (lines(INDFILE) + "the end\n", "a.indivq", "'the end'"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_damaged_runs_are_refused_by_name(save, content, name, message):
    with pytest.raises(InputError, match=message) as caught:
        read_ensemble(save(content, name))
    assert name in str(caught.value)


def test_a_folder_gives_its_runs_and_names_the_rest(save, tmp_path):
    for run in range(1, 12):
        save(lines("{q}"), f"top/run{run}/data.3.Q")
        save("0.5 0.5\n" * 7, f"top/run{run}/data.3.P")
        save(BANNER, f"top/log{run}.out")
    save("N\nN\nS\nS\n", "top/ind2pop.txt")
    save(b"\0\5", "__MACOSX/top/._data.3.Q")
    with pytest.warns(FcesqpWarning) as caught:
        ensemble = read_ensemble(tmp_path)
    assert ensemble.names == [f"run{run}/data.3" for run in range(1, 12)]
    (message,) = [str(warning.message) for warning in caught]
    assert message.endswith("not __MACOSX, ind2pop.txt, *.out (11), data.3.P")


def test_runs_that_clumpak_copied_or_averaged_count_once(save, tmp_path):
    save(lines(INDFILE) + lines(INDFILE, TURNED), "K=3/CLUMPP.files/ClumppIndFile")
    save(lines(INDFILE), "K=3/CLUMPP.files/ClumppIndFile.output")
    save(lines(INDFILE), "K=3/MajorCluster/CLUMPP.files/ClumppIndFile")
    save("1.0000\n", "K=3/MajorCluster/CLUMPP.files/ClumppPairMatrix")
    save("-812.5\n-811.5\n", "K=3/likelihoods")
    save("1:\t0.3 0.2 0.5 \t4\n", "K=3/MajorCluster/CLUMPP.files/ClumppPopFile")
    with pytest.warns(FcesqpWarning, match="ClumppIndFile.output.*ClumppPopFile"):
        assert len(read_ensemble(tmp_path)) == 2
    save(LABELLED, "input/a_f")
    with pytest.warns(FcesqpWarning, match="CLUMPP.files/ClumppIndFile,"):
        assert read_ensemble(tmp_path).names == ["a_f"]


def test_runs_are_chosen_by_name_or_folder(save, tmp_path):
    for name in ("K=1/a.1.Q", "K=3/a.3.Q", "K=3/b.3.Q"):
        save(lines("{q}", Q if "3" in name else np.ones((4, 1))), name)
    save("0.5 0.5\n0.5", "K=3/broken.3.Q")
    assert read_ensemble(tmp_path, members="K=3", ignore="broken*").names == ["a.3", "b.3"]
    assert read_ensemble(tmp_path, members="a.*.Q", ignore="broken.3").names == ["a.1", "a.3"]
    with pytest.warns(FcesqpWarning, match=r"a\.1"):
        result = consensus(read_ensemble(tmp_path, ignore="broken*"), 3, solver="native")
    np.testing.assert_allclose(np.sort(result.membership), np.sort(Q), atol=1e-3)


def test_a_consensus_is_written_as_a_run(tmp_path):
    result = consensus([np.vstack([Q, np.zeros(3)])[::-1]], 3, solver="native")
    write_table(result.to_frame(), tmp_path / "out.Q")
    np.testing.assert_allclose(np.loadtxt(tmp_path / "out.Q"), result.membership, atol=1e-6)
    member = read_ensemble(tmp_path / "out.Q").members[0]
    np.testing.assert_allclose(member.values, result.membership, atol=2e-6)
    with pytest.raises(InputError, match=r"as \.Q"):
        write_table(result.member_table(), tmp_path / "members.Q")
    (tmp_path / "below").mkdir()
    with pytest.raises(InputError, match="input folder"):
        write_table(result.to_frame(), tmp_path / "below/out.Q", [tmp_path])


def test_q_files_are_written_and_read_as_numpy_does(tmp_path):
    shares = np.vstack([np.eye(4), np.random.default_rng(0).dirichlet([0.1] * 4, 70_000)])
    write_table(pd.DataFrame(shares).add_prefix("membership_"), tmp_path / "ours.Q")
    np.savetxt(tmp_path / "theirs.Q", shares, fmt="%.6f")
    assert (tmp_path / "ours.Q").read_bytes() == (tmp_path / "theirs.Q").read_bytes()
    member = read_ensemble(tmp_path / "ours.Q").members[0]
    np.testing.assert_allclose(member.values, shares, atol=3e-6)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("ind2pop.txt", "Mbuti\nHan N\nHan N\nHan S\n"),
        ("ind2pop.txt", "Mbuti\r\nHan N\r\nHan N\r\nHan S\r\n\r\n"),
        ("pops.csv", "population\nMbuti\nHan N\nHan N\nHan S\n"),
        ("pops.csv", "region\nMbuti\nHan N\nHan N\nHan S\n"),
        ("popmap", "ann\tMbuti\n007\tHan S\nbo\tHan N\ncy:1\tHan N\n"),
        ("meta.csv", "sample,sex,Pop\n007,f,Han S\nann,f,Mbuti\nbo,m,Han N\ncy:1,m,Han N\n"),
    ],
)
def test_lists_of_populations(save, name, text):
    populations = read_classes(str(save(text, name)), pd.Index(NAMES))
    assert populations.tolist() == ["Mbuti", "Han N", "Han N", "Han S"]


def test_populations_in_the_runs_and_in_plinks_file(save):
    path = save(LABELLED, "a_f")
    index = read_ensemble(path, ignore="Pop").index
    assert read_classes("Pop", index, [path]).tolist() == list("1122")
    family = save(lines("north{pop} {name} 0 0 1 -9"), "a.fam")
    assert read_classes(str(family), index).tolist() == ["north1"] * 2 + ["north2"] * 2
    with pytest.raises(InputError, match="3 classes for 4 objects"):
        read_classes(str(save("pop\nN\nN\nS\n")), index)


def test_new_individuals_in_runs(save, tmp_path):
    like = read_ensemble([save(lines("{q}"), "a.Q"), save(lines("{q}"), "b.Q")]).members
    new = [save(lines("{q}", TURNED[:1]), "new/b.Q"), save(lines("{q}", Q[:1]), "new/a.Q")]
    np.testing.assert_allclose(
        [m.values[0] for m in read_new_rows(new, like).members], [Q[0], TURNED[0]]
    )
