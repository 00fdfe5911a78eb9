"""Telling a folder's runs from their copies and averages, which would make them count twice."""

import re
from collections.abc import Mapping, Sequence
from enum import IntEnum, auto
from pathlib import Path

import numpy as np

from .paths import kind_of, reading
from .runs import is_plain_q, is_stacked, read_clumpp, read_q, run_reader
from .selection import Names, Selection

_DERIVED = re.compile(
    r"(?<![a-z])(means?|avg|averaged?|consensus|aligned|permuted|modes?)(?![a-z])", re.IGNORECASE
)
_CLUMPP_OUTPUT = re.compile(r"\.(out(put|file)|indivq)$|[._-]merged|perm_datafile", re.IGNORECASE)
_MODE_FOLDER = re.compile(r"(Major|Minor)Cluster\d*")
_POPULATION_MEANS = re.compile(r"pop(file|q)", re.IGNORECASE)
_COMPARED = 100  # rows


class Source(IntEnum):
    """What a file of runs is, from the nearest to a program's own run to the furthest."""

    RUN = auto()
    STRUCTURE_Q = auto()  # repeats the _f file
    CLUMPP_INPUT = auto()
    TEXT = auto()
    CLUMPP_SINGLE = auto()
    CLUMPAK_MODE = auto()
    CLUMPP_OUTPUT = auto()
    POPULATION_MEANS = auto()


def choose_runs(folder: Path, files: Mapping[Path, Names], selection: Selection) -> list[Path]:
    """The files nearest to a program's own runs, among all and among those that a pattern picks."""
    sources = {file: source for file in files if (source := _source(file, folder))}
    chosen = _originals(sources, folder)
    for pattern in selection.members:
        picks = Selection((pattern,)).picks
        chosen += _originals({f: s for f, s in sources.items() if picks(files[f])}, folder)
    return sorted(set(chosen), key={file: place for place, file in enumerate(files)}.__getitem__)


def is_text_run(file: Path) -> bool:
    """Whether a table is a bare matrix of memberships, as a ``.Q`` file saved as ``.txt`` is."""
    with reading(file):
        return kind_of(file) == ".txt" and is_plain_q(file)


def _originals(sources: Mapping[Path, Source], folder: Path) -> list[Path]:
    """The files whose paths have the fewest words such as "mean", and of those the best source."""
    ranks = {}
    for file, source in sources.items():
        words = len(_DERIVED.findall(file.relative_to(folder).as_posix()))
        ranks[file] = (words + (source >= Source.CLUMPP_OUTPUT), source)
    best = min(ranks.values(), default=None)
    return _without_copies([file for file, rank in ranks.items() if rank == best])


def _source(file: Path, folder: Path) -> Source | None:
    with reading(file):
        reader = run_reader(file)
        if reader is read_clumpp:
            return _clumpp_source(file, folder)
    if reader:
        return Source.STRUCTURE_Q if file.name.endswith("_q") else Source.RUN
    return Source.TEXT if is_text_run(file) else None


def _clumpp_source(file: Path, folder: Path) -> Source:
    if _POPULATION_MEANS.search(file.name):
        return Source.POPULATION_MEANS
    if _CLUMPP_OUTPUT.search(file.name):
        return Source.CLUMPP_OUTPUT
    if any(map(_MODE_FOLDER.fullmatch, file.relative_to(folder).parts)):
        return Source.CLUMPAK_MODE
    is_input = file.name.lower().endswith("indfile") or is_stacked(file)
    return Source.CLUMPP_INPUT if is_input else Source.CLUMPP_SINGLE


def _without_copies(files: Sequence[Path]) -> list[Path]:
    """The files, less each deeper folder that only repeats the highest, in any order of clusters.

    Programs that align runs keep such copies among their outputs.
    """
    top = min((len(file.parts) for file in files), default=0)
    deeper = [file for file in files if len(file.parts) > top]
    if not deeper:
        return list(files)
    known = [_sorted_rows(file) for file in files if len(file.parts) == top]

    def is_copy(file: Path) -> bool:
        rows = _sorted_rows(file)
        return any(rows.shape == k.shape and np.allclose(rows, k, 0, 1e-5) for k in known)

    fresh: set[Path] = set()
    for file in deeper:
        if file.parent not in fresh and not is_copy(file):
            fresh.add(file.parent)
    return [file for file in files if len(file.parts) == top or file.parent in fresh]


def _sorted_rows(file: Path) -> np.ndarray:
    with reading(file):
        return np.sort((run_reader(file) or read_q)(file).matrices[0][:_COMPARED], axis=1)
