"""Populations for the bar plots, from the tables that PLINK and others write."""

import pandas as pd
import pytest

from fcesqp_model import FcesqpWarning, InputError
from fcesqp_model.files import read_classes

pytestmark = pytest.mark.filterwarnings("error::fcesqp_model.FcesqpWarning")

POPULATIONS = {"ann": "N", "bo": "N", "cy": "S", "di": "E", "ed": "S"}
INDEX = pd.Index(POPULATIONS)


def lines(layout, names=("ed", "di", "ann", "cy", "bo")):
    return "".join(layout.format(name=name, pop=POPULATIONS[name]) + "\n" for name in names)


@pytest.mark.parametrize(
    ("name", "head", "layout"),
    [
        ("a.fam", "", "{pop} {name} 0 0 1 -9"),
        ("a.fam", "", "{pop}\t{name}\t0\t0\t1\t-9"),
        ("a.txt", "", "{pop} {name}"),
        ("a.txt", "", "{name} {pop}"),
        ("a.txt", "pop id\n", "{pop} {name}"),
        ("a.csv", "region,who\n", "{pop},{name}"),
        ("a.txt", "FID IID\n", "{pop} {name}"),
        ("a.txt", "#FID\tIID\n", "{pop}\t{name}"),
        ("a.clst", "", "{name} {name} {pop}"),
        ("a.clst", "", "0 {name} {pop}"),
        ("a.txt", "FID IID CLUSTER\n", "f{name} {name} {pop}"),
        ("a.txt", "FID IID site\n", "{name} {name} {pop}"),
        ("a.txt", "FID IID site\n", "0 {name} {pop}"),
        ("a.tsv", "INDIVIDUALS\tSTRATA\n", "{name}\t{pop}"),
        ("a.tsv", "INDIVIDUALS\tSEX\tSTRATA\n", "{name}\tf\t{pop}"),
        ("a.ind", "", "  {name} U {pop}"),
    ],
)
def test_tables_are_matched_by_id(save, name, head, layout):
    groups = read_classes(str(save(head + lines(layout), name)), INDEX, gaps=True)
    assert groups.to_dict() == POPULATIONS


@pytest.mark.parametrize(
    ("name", "head", "layout"),
    [
        ("a.fam", "", "{pop} {name} 0 0 1 -9"),
        ("a.txt", "", "{pop} {name}"),
        ("a.txt", "pop id\n", "{pop} {name}"),
        ("a.txt", "FID IID\n", "{pop} {name}"),
        ("a.clst", "", "{name} {name} {pop}"),
        ("a.tsv", "INDIVIDUALS\tSTRATA\n", "{name}\t{pop}"),
    ],
)
def test_runs_without_ids_are_matched_by_position(save, name, head, layout):
    path = save(head + lines(layout, INDEX), name)
    assert read_classes(str(path), pd.RangeIndex(5)).tolist() == list(POPULATIONS.values())


def test_numeric_ids_are_not_confused_with_numbered_populations(save):
    path = save("2 4\n1 1\n2 3\n1 2\n", "a.txt")
    assert read_classes(str(path), pd.Index([1, 2, 3, 4])).tolist() == [1, 1, 2, 2]


def test_a_fam_file_with_other_ids(save):
    path = str(save(lines("{pop} x{name} 0 0 1 -9", INDEX), "a.fam"))
    with pytest.raises(InputError, match=r"'xann'.*'ann'"):
        read_classes(path, INDEX, gaps=True)
    # CLUMPP only numbers the individuals, in the order of the data.
    assert read_classes(path, pd.Index(range(1, 6), name="id")).tolist() == list("NNSES")


def test_groups_may_have_gaps_and_classes_may_not(save):
    path = str(save(lines("{name},{pop}", INDEX[:4])))
    with pytest.warns(FcesqpWarning, match="'ed'.* no group"):
        assert read_classes(path, INDEX, gaps=True).isna().tolist() == [False] * 4 + [True]
    with pytest.raises(InputError, match="no true class for row 'ed'"):
        read_classes(path, INDEX)
    with pytest.raises(InputError, match="3 groups for 5 objects"):
        read_classes(str(save("N\nN\nS\n")), INDEX, gaps=True)


@pytest.mark.parametrize("name", ["a.fam", "a.txt"])
def test_an_empty_file(save, name):
    with pytest.raises(InputError, match="empty"):
        read_classes(str(save("\n", name)), INDEX)


def test_na_is_a_code_among_codes(save):
    codes = ["EU", "NA", "AF", "NA", "EU"]
    assert read_classes(str(save("\n".join(codes))), INDEX).tolist() == codes
