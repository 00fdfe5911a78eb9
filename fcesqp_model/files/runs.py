"""The outputs of ADMIXTURE, fastStructure, STRUCTURE and CLUMPP. Each run is a fuzzy member."""

import re
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from pandas.api.types import is_numeric_dtype

from ..ensemble.columns import is_id_name
from ..ensemble.memberships import rows_sum_to_one
from ..errors import FcesqpWarning, InputError
from .cells import to_ids, to_values
from .features import refuse_stray_text
from .paths import BINARY_SUFFIXES, TEXT_SUFFIXES, kind_of, read_bytes
from .selection import AS_TEXT
from .table import read_table

Q_SUFFIXES = (".q", ".meanq", ".qopt")
POPULATION = "Pop"  # STRUCTURE's name for the column of given populations

# Allele frequencies, variances and starting values: matrices too, but no runs.
_ALLELES = re.compile(r"\.((p|meanp|varp|varq)|[pq]\.in(it)?)(\.gz)?$", re.IGNORECASE)
_ANCESTRY = b"Inferred ancestry of individuals"
_HEAD = 4096

# "  7  label  (12)  3 :  0.25 0.75": a number, a label, the percentage of missing data and a
# population. STRUCTURE leaves out the label and the population if its input had none.
_INDIVIDUAL = re.compile(
    r"\s*(?P<number>\d+)\s+(?:(?P<label>(?!\(\d+\))\S+)\s+)?(?:\(\S*\)|\d+)"
    r"\s*(?P<population>[^\s:]+)?\s*:\s*(?P<values>[\d.].*)"
)
# "7:  0.25 0.75  12": a population and its size. pophelper writes individuals so, with size 1.
_GROUP = re.compile(r"\s*(?P<number>(?P<label>\d+)):(?P<values>(\s+\d*\.\d\S*)+)\s+\d+\s*")


class Runs(NamedTuple):
    """The M × k matrices in one file, and the individuals' ids and populations if it has them."""

    matrices: list[np.ndarray]
    ids: pd.Index | None = None
    populations: list[str] | None = None


Reader = Callable[[Path], Runs]


def run_reader(path: Path, header: bool | None = None) -> Reader | None:
    """The function that reads a file of runs, or None for any other file.

    These programs let users name their outputs, so the content counts before the name.
    """
    kind = kind_of(path)
    if kind in BINARY_SUFFIXES or _ALLELES.search(path.name) or not path.is_file():
        return None
    head, top = read_bytes(path, _HEAD), top_lines(path)
    first = top[0]
    # STRUCTURE's log opens with the same banner as its results.
    if _ANCESTRY in head or (
        b"STRUCTURE by Pritchard" in head and (path.name.endswith("_f") or _has_ancestry(path))
    ):
        return read_structure
    if _INDIVIDUAL.fullmatch(first) or _GROUP.fullmatch(first) or kind in (".indivq", ".indfile"):
        return read_clumpp
    if kind in Q_SUFFIXES or path.name.endswith("_q"):
        plain = _are_memberships(top) and not (header and "." not in first)
        return read_q if plain else partial(read_labelled_q, header=header)
    return read_q if kind not in TEXT_SUFFIXES and is_plain_q(path) else None


def is_plain_q(path: Path) -> bool:
    """Whether a file's content alone shows a run: rows of two or more decimals that sum to 1."""
    top = top_lines(path)
    return len(top) > 1 and "." in top[0] and len(top[0].split()) > 1 and _are_memberships(top)


def is_stacked(path: Path) -> bool:
    """Whether a file in CLUMPP's format holds several runs, as only its input does."""
    lines = read_bytes(path).decode("utf-8-sig", "replace").splitlines()
    rows = [row for line in lines if (row := _INDIVIDUAL.fullmatch(line) or _GROUP.fullmatch(line))]
    keys = [row["label"] or row["number"] for row in rows]
    return 1 < len(set(keys)) <= len(keys) / 2


def read_q(path: Path) -> Runs:
    """ADMIXTURE's ``.Q`` and fastStructure's ``.meanQ``: a line of k numbers per individual."""
    data = read_bytes(path)
    options = {
        "read_options": pyarrow.csv.ReadOptions(autogenerate_column_names=True, use_threads=False),
        "parse_options": pyarrow.csv.ParseOptions(delimiter=" "),
        "convert_options": pyarrow.csv.ConvertOptions(null_values=[]),
    }
    with suppress(pa.ArrowInvalid):  # Arrow is several times as fast, but needs single spaces
        columns = pyarrow.csv.read_csv(pa.BufferReader(data), **options).columns
        if all(pa.types.is_floating(column.type) for column in columns):
            return Runs([np.column_stack([column.to_numpy() for column in columns])])
    return Runs([_matrix(_lines(data))])


def read_labelled_q(path: Path, header: bool | None = None) -> Runs:
    """A ``.Q`` file with a header, or with ids, populations or a whole ``.fam`` on the left."""
    cells = read_table(path, header=header, selection=AS_TEXT)
    texts = [pa.chunked_array([pa.array(column, pa.string())]) for _, column in cells.items()]
    columns = [to_values(text, name, False) for name, text in zip(cells, texts, strict=True)]
    for name, column in zip(cells, columns, strict=True):
        refuse_stray_text(name, column)
    matrix = _last_memberships(columns)
    left = range(len(columns) - matrix.shape[1])
    named = [j for j in left if is_id_name(cells.columns[j])]
    distinct = [j for j in (*left[:2], *named) if columns[j].is_unique]
    if not distinct:
        return Runs([matrix])
    # A column's name says most, then words before numbers, then PLINK's order: family, individual.
    j = max(distinct, key=lambda j: (j in named, not is_numeric_dtype(columns[j]), j))
    return Runs([matrix], to_ids(texts[j]).rename("id"))


def _last_memberships(columns: Sequence[pd.Series]) -> np.ndarray:
    """The last k columns, for the k at which the most rows sum to 1, or to 100.

    Columns that add nothing tie. They are empty clusters if written as decimals, and otherwise
    the zeros of a ``.fam`` file.
    """
    numbers = list(takewhile(is_numeric_dtype, reversed(columns)))
    if numbers:
        backwards = pd.concat(numbers, axis=1).to_numpy(np.float64, na_value=np.nan)
        sums = np.nancumsum(backwards, axis=1)
        hits = (np.isclose(sums, 1, rtol=0.02) | np.isclose(sums, 100, rtol=0.02)).sum(axis=0)
        ties = np.flatnonzero(hits == hits.max())
        last = max((j for j in ties if numbers[j].dtype.kind == "f"), default=ties[0])
        if rows_sum_to_one(backwards[:, : last + 1]):
            return backwards[:, last::-1]
    raise InputError("expected a row of memberships that sum to 1 for each individual")


def read_structure(path: Path) -> Runs:
    """The table "Inferred ancestry of individuals" in STRUCTURE's ``_f`` file."""
    preamble, _, rest = read_bytes(path).partition(_ANCESTRY)
    if b"(%Miss)" not in rest:
        raise InputError("STRUCTURE's table of inferred ancestry is missing: did the run finish?")
    heading, *lines = _lines(rest.partition(b"(%Miss)")[2].partition(b"Estimated Allele")[0])
    rows = [row for row in takewhile(bool, map(_INDIVIDUAL.fullmatch, lines)) if row]
    stated = re.search(rb"(\d+) individuals", preamble)
    if stated and int(stated[1]) != len(rows):
        raise InputError(f"the run had {int(stated[1])} individuals, but {len(rows)} are listed")
    values = [row["values"] for row in rows]
    if "Ind's r" in heading:  # the linkage model puts a recombination rate first
        values = [text.partition(" ")[2] for text in values]
    # Probability intervals follow the memberships, in brackets.
    values = [_migrant_ancestry(text) if "|" in text else text.partition("(")[0] for text in values]
    return Runs([_matrix(values)], *_individuals(rows))


def read_clumpp(path: Path) -> Runs:
    """CLUMPP's input and output, and distruct's ``.indivq``: runs, one below the other."""
    rows = []
    for line in _lines(read_bytes(path)):
        row = _INDIVIDUAL.fullmatch(line) or _GROUP.fullmatch(line)
        if not row:
            raise InputError(f"expected a line like '1 1 (0) 1 : 0.2 0.8', not {line[:60]!r}")
        rows.append(row)
    matrix = _matrix([row["values"] for row in rows])
    size = _run_length(rows)
    return Runs(np.split(matrix, len(rows) // size), *_individuals(rows[:size]))


def top_lines(path: Path) -> list[str]:
    """A text file's first lines, by which its format is judged."""
    lines = read_bytes(path, _HEAD).decode("utf-8-sig", "replace").strip().splitlines() or [""]
    return lines[: max(2, len(lines) - 1)]  # the last line may be cut short


def _has_ancestry(path: Path) -> bool:
    return _ANCESTRY in read_bytes(path)


def _are_memberships(lines: Sequence[str]) -> bool:
    """Whether the lines are nothing but rows of numbers that sum to 1."""
    try:
        matrix = _matrix(lines)
    except ValueError:
        return False
    return not ((matrix < 0) | (matrix > 1)).any() and rows_sum_to_one(matrix)


def _lines(data: bytes) -> list[str]:
    return [line for line in data.decode("utf-8-sig").splitlines() if line.strip()]


def _matrix(lines: Sequence[str]) -> np.ndarray:
    if not any(lines):
        raise InputError("the file lists no individual")
    try:
        return np.loadtxt(lines, ndmin=2, comments=None)
    except ValueError:
        width = len(lines[0].split())
        for number, line in enumerate(lines, 1):
            if len(line.split()) != width:
                raise InputError(
                    f"row {number} has {len(line.split())} memberships, and the first has {width}"
                ) from None
        raise


def _migrant_ancestry(text: str) -> str:
    """Memberships from a USEPOPINFO line, such as "0.9 | Pop 2: 0.02 0.04 0.04 |".

    The numbers p_g after "Pop j" are the probabilities that the individual (g = 0), a parent
    (g = 1) and so on came from j. Its expected ancestry in j is Σ p_g / 2^g, and the rest is in
    its own population, which is the one not listed.
    """
    shares = {
        int(population): sum(float(p) / 2**g for g, p in enumerate(chances.split()))
        for population, chances in re.findall(r"Pop\s+(\d+):([^|]*)", text)
    }
    own = max(0.0, 1 - sum(shares.values()))
    return " ".join(str(shares.get(j, own)) for j in range(1, len(shares) + 2))


def _run_length(rows: Sequence[re.Match[str]]) -> int:
    """The number of individuals: a new run starts where their numbers or labels start again."""
    for field in ("number", "label"):
        keys = [row[field] for row in rows]
        size = keys.index(keys[0], 1) if keys[0] in keys[1:] else len(keys)
        if 1 < size < len(keys) and keys == keys[:size] * (len(keys) // size):
            return size
        if 1 < size < len(keys) and field == "number":
            raise InputError(f"the runs do not all list the {size} individuals of the first")
    return len(rows)


def _individuals(rows: Sequence[re.Match[str]]) -> tuple[pd.Index | None, list[str] | None]:
    """The ids and the populations, where the rows have them."""
    labels = [row["label"] for row in rows]
    populations = [row.groupdict().get("population") or "" for row in rows]
    ids = to_ids(pa.chunked_array([labels])).rename("id") if all(labels) else None
    if ids is not None and not ids.is_unique:  # STRUCTURE cuts long labels short
        warnings.warn(
            f"the label {ids[ids.duplicated()].tolist()[0]!r} is given to several individuals, "
            "so the runs are matched by position",
            FcesqpWarning,
            stacklevel=2,
        )
        ids = None
    return ids, populations if all(populations) else None
