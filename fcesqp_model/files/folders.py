"""Which files the paths stand for. Whatever a folder holds besides is named in a warning."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from os import PathLike
from pathlib import Path

from ..ensemble.columns import non_member_kind
from ..errors import InputError
from .parquet import is_part
from .paths import SUFFIXES, PathName, kind_of, natural_order, reading
from .runs import read_clumpp, run_reader
from .selection import Names, Selection

_PRIVATE = (".", "~", "_")  # the starts of hidden files, lock files and Spark's markers
_LISTS = re.compile(r"readme|licen[cs]e|ind2pop|pop(ulation)?s?([_.-]?(map|order.*|labels))?", re.I)
_AVERAGES = re.compile(r"\.out(put|file)$|[._-](merged|aligned|permuted)|perm_datafile", re.I)
_MODE_FOLDER = re.compile(r"(Major|Minor)Cluster\d*")
_POPULATION_MEANS = re.compile(r"pop(file|q)", re.IGNORECASE)
_LISTED = 8


def list_files(
    paths: PathName | Iterable[PathName], selection: Selection
) -> tuple[dict[Path, Names], list[Names], list[str]]:
    """The files to read with their names, the ignored files' names, and notes on what is left."""
    given = [Path(path) for path in ([paths] if isinstance(paths, str | PathLike) else paths)]
    if not given:
        raise InputError("no input file was given")
    if len(given) > 1 and all(map(is_part, given)):
        raise InputError(f"{given[0]} and the others are parts of one table: give their folder")
    files: list[tuple[Path, Names]] = []
    ignored, notes = [], []
    for path in given:
        folder = path.is_dir() and kind_of(path) != ".parquet"
        with reading(path):
            found = list(_walk(path)) if folder else [path]
        names = {file: _names(file.relative_to(path if folder else path.parent)) for file in found}
        if not folder and len(given) == 1:  # patterns are about its columns alone
            return {path: []}, [], []
        unwanted = {file for file in found if selection.ignores(names[file]) and not is_part(file)}
        ignored += [names[file] for file in found if file in unwanted]
        found = [file for file in found if file not in unwanted]
        chosen, kind = _choose(path, found, selection) if folder else (found, "")
        if left := sorted(set(found) - {*chosen, *given}, key=natural_order):
            notes.append(f"only the {kind} in {path} are read, and not {_describe(left, path)}")
        if folder and all(map(is_part, chosen)):
            tables = dict.fromkeys(file.parent for file in chosen)
            if any("=" in table.name for table in tables if table != path):
                raise InputError(f"if {path} is one partitioned table, end its name in .parquet")
            files += [(table, [table.name] * (table != path)) for table in tables]
        else:
            files += [(file, names[file]) for file in chosen]
    if len({file.resolve() for file, _ in files}) < len(files):
        raise InputError("the same input file is given twice")
    return dict(files), ignored, notes


def member_names(files: Sequence[Path]) -> list[str]:
    """A name for each file: its stem, or as much of its path as tells the files apart."""
    names = [_stem(path) for path in files]
    if len(set(names)) == len(names):
        return names
    whole = [Path(os.path.normpath(path.absolute())) for path in files]
    top = os.path.commonpath(whole)
    relative = [path.relative_to(top) for path in whole]
    names = [path.with_name(_stem(path)).as_posix() for path in relative]
    return names if len(set(names)) == len(names) else [path.as_posix() for path in relative]


def _stem(path: Path) -> str:
    """The name without its suffix. The ends of "run.3" and "k3.1_f" are no suffixes."""
    return re.sub(r"(?<=.)(\.[a-z]+)?(\.gz)?$", "", path.name, count=1, flags=re.IGNORECASE)


def _names(relative: Path) -> Names:
    """What a pattern may call a file: by its stem, name or path, or by a folder that holds it."""
    stem = _stem(relative)
    return [stem, *relative.parts, relative.as_posix(), (relative.parent / stem).as_posix()]


def _walk(folder: Path) -> Iterator[Path]:
    """Every file below a folder, and the folders that are private or one Parquet table."""
    for path in sorted(folder.iterdir(), key=natural_order):
        loops = path.is_symlink() and folder.resolve().is_relative_to(path.resolve())
        closed = loops or path.name.startswith(_PRIVATE) or kind_of(path) == ".parquet"
        if path.is_dir() and not closed:
            yield from _walk(path)
        else:
            yield path


def _choose(folder: Path, files: Sequence[Path], selection: Selection) -> tuple[list[Path], str]:
    """A folder's runs if it has any, or else its tables, and which of the two they are."""
    files = [file for file in files if not file.name.startswith(_PRIVATE)]
    ranks = {file: _rank(file, folder) for file in files}
    if best := min(filter(None, ranks.values()), default=0):
        return [file for file in files if ranks[file] == best], "runs"
    tables = [
        file
        for file in files
        if kind_of(file) in SUFFIXES and (not _is_list(file) or _stem(file) in selection.members)
    ]
    if not tables:
        found = f", only {_describe(files, folder)}" if files else ""
        raise InputError(f"the folder {folder} holds no runs and no table of members{found}")
    depth = min(len(file.parts) for file in tables)
    tables = [file for file in tables if len(file.parts) == depth]
    parts = [file for file in tables if is_part(file)]
    return (parts, "Parquet parts") if parts else (tables, "tables of members")


def _rank(file: Path, folder: Path) -> int:
    """How many steps a file is from a program's own run, counting from 1; 0 if it holds no run.

    CLUMPP's and CLUMPAK's files repeat or average the runs, which would then count twice.
    """
    with reading(file):
        reader = run_reader(file)
    if reader is None:
        return 0
    if reader is not read_clumpp or kind_of(file) == ".indivq":
        return 1
    if _POPULATION_MEANS.search(file.name):
        return 5
    if _AVERAGES.search(file.name):
        return 4
    return 3 if any(map(_MODE_FOLDER.fullmatch, file.relative_to(folder).parts)) else 2


def _is_list(file: Path) -> bool:
    """Whether a table's name says that it holds notes, true classes or populations."""
    return bool(_LISTS.fullmatch(_stem(file)) or non_member_kind(_stem(file)))


def _describe(files: Sequence[Path], folder: Path) -> str:
    """The files' names. Where they are many, those that are alike share a pattern."""
    if len(files) <= _LISTED:
        return ", ".join(file.relative_to(folder).as_posix() for file in files)
    groups: dict[str, list[str]] = {}
    for file in files:
        suffix = file.name.removeprefix(_stem(file))
        pattern = f"*{suffix}" if suffix else re.sub(r"\d+", "*", file.name)
        groups.setdefault(pattern, []).append(file.name)
    return ", ".join(
        ", ".join(dict.fromkeys(names)) if len(set(names)) <= 3 else f"{pattern} ({len(names)})"
        for pattern, names in groups.items()
    )
