"""The outputs of ADMIXTURE, fastStructure, STRUCTURE and CLUMPP. Each run is a fuzzy member."""

import re
import warnings
from collections.abc import Callable, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from ..ensemble.ids import own_ids
from ..ensemble.memberships import rows_sum_to_one
from ..errors import FcesqpWarning, InputError
from .cells import to_ids
from .features import refuse_stray_text
from .paths import BINARY_SUFFIXES, TEXT_SUFFIXES, kind_of, read_bytes
from .table import read_table

Q_SUFFIXES = (".q", ".meanq", ".qopt")
POPULATION = "Pop"  # STRUCTURE's name for the column of given populations

_ALLELE_SUFFIXES = (".p", ".meanp", ".varp", ".varq")  # matrices too, but not of memberships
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


def run_reader(path: Path) -> Reader | None:
    """The function that reads a file of runs, or None for any other file.

    These programs let users name their outputs, so the content counts before the name.
    """
    kind = kind_of(path)
    if kind in (*BINARY_SUFFIXES, *_ALLELE_SUFFIXES) or not path.is_file():
        return None
    head = read_bytes(path, _HEAD)
    lines = head.decode("utf-8-sig", "replace").strip().splitlines() or [""]
    first, top = lines[0], lines[: max(2, len(lines) - 1)]  # the last line may be cut short
    # STRUCTURE's log opens with the same banner as its results.
    if _ANCESTRY in head or (
        b"STRUCTURE by Pritchard" in head and (path.name.endswith("_f") or _has_ancestry(path))
    ):
        return read_structure
    if _INDIVIDUAL.fullmatch(first) or _GROUP.fullmatch(first) or kind in (".indivq", ".indfile"):
        return read_clumpp
    if kind in Q_SUFFIXES:
        return read_q if _are_memberships(top) else read_labelled_q
    plausible = kind not in TEXT_SUFFIXES and "." in first and len(top) > 1
    return read_q if plausible and _are_memberships(top) else None


def read_q(path: Path) -> Runs:
    """ADMIXTURE's ``.Q`` and fastStructure's ``.meanQ``: a line of k numbers per individual."""
    return Runs([_matrix(_lines(read_bytes(path)))])


def read_labelled_q(path: Path) -> Runs:
    """A ``.Q`` file to which someone added a header, or ids and populations on the left."""
    table = read_table(path, numeric_ids=True)
    for name, column in table.items():
        refuse_stray_text(name, column)
    numbers = table.select_dtypes("number")
    for first in range(min(3, numbers.shape[1])):
        matrix = numbers.iloc[:, first:].to_numpy(np.float64, na_value=np.nan)
        if numbers.columns[-1] == table.columns[-1] and rows_sum_to_one(matrix):
            return Runs([matrix], own_ids(table.index))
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
