"""Which files the paths stand for. Whatever a folder holds besides is named in a warning."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path

from ..ensemble.columns import non_member_kind
from ..errors import InputError
from .cells import is_number
from .originals import choose_runs, is_text_run
from .parquet import find_parts
from .paths import PRIVATE, SUFFIXES, TEXT_SUFFIXES, PathName, kind_of, natural_order, reading
from .runs import top_lines
from .selection import Names, Selection

_LISTS = re.compile(r"readme|licen[cs]e|ind2pop|pop(ulation)?s?([_.-]?(map|order.*|labels))?", re.I)
_LISTED = 8


def list_files(
    paths: PathName | Iterable[PathName], selection: Selection
) -> tuple[dict[Path, Names], list[Names], list[str]]:
    """The files to read with their names, the ignored files' names, and notes on what is left."""
    given = [Path(path) for path in ([paths] if isinstance(paths, str | PathLike) else paths)]
    if not given:
        raise InputError("no input file was given")
    files: list[tuple[Path, Names]] = []
    ignored: list[Names] = []
    notes: list[str] = []
    parts, sure = find_parts(given) if len(given) > 1 else ([], True)
    if len(parts) == len(given):
        if sure:
            raise InputError(f"{given[0]} and the others are parts of one table: give their folder")
        notes.append(
            f"{given[0]} and the others have the same columns, and are read as different members; "
            "if they are parts of one table, give their folder"
        )
    for path in given:
        if path.is_dir() and kind_of(path) != ".parquet":
            chosen, unwanted, said = _list_folder(path, given, selection)
            files, ignored, notes = files + chosen, ignored + unwanted, notes + said
        elif len(given) == 1:  # patterns are about its columns alone
            return {path: []}, [], []
        elif selection.ignores(names := _names(Path(path.name))):
            ignored.append(names)
        else:
            files.append((path, names))
    if len({file.resolve() for file, _ in files}) < len(files):
        raise InputError("the same input file is given twice")
    return dict(files), ignored, notes


def _list_folder(
    folder: Path, given: Sequence[Path], selection: Selection
) -> tuple[list[tuple[Path, Names]], list[Names], list[str]]:
    """The same for one folder. The files that are ``given`` as well are not said to be left."""
    with reading(folder):
        names = {file: _names(file.relative_to(folder)) for file in _walk(folder)}
    found = [file for file in names if not selection.ignores(names[file])]
    public = {file: names[file] for file in found if not file.name.startswith(PRIVATE)}
    chosen, kind = _choose(folder, public, selection)
    files = [(file, names[file]) for file in chosen]
    # Patterns are about a table's columns, and never take some of its parts away.
    if kind == "tables" and (tables := _tables_in_parts(folder, chosen or list(names))):
        chosen, kind = [part for parts in tables.values() for part in parts], "Parquet parts"
        files = [(table, [table.name] * (table != folder)) for table in tables]
    if not chosen:
        held = f", only {_describe(list(public), folder)}" if public else ""
        raise InputError(f"the folder {folder} holds no runs and no table of members{held}")
    notes = []
    if left := sorted(set(found) - {*chosen, *given}, key=natural_order):
        notes.append(f"only the {kind} in {folder} are read, and not {_describe(left, folder)}")
    if not selection.members and (unlike := _unlike(folder, chosen, kind)):
        notes.append(
            f"all the {kind} in {folder} are read, {unlike}; "
            "leave out any lists, copies or averages with --ignore"
        )
    return files, [names[file] for file in sorted(names.keys() - {*found, *chosen})], notes


def _choose(
    folder: Path, files: Mapping[Path, Names], selection: Selection
) -> tuple[list[Path], str]:
    """A folder's runs if it has any, or else its tables, and which of the two they are."""
    runs = choose_runs(folder, files, selection)
    if not all(map(is_text_run, runs)):
        return runs, "runs"
    # Runs saved as text are tables too, and may have other tables beside them.
    tables = [file for file in files if file in runs or not is_text_run(file)]
    return _choose_tables(tables, selection), "tables"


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
        closed = loops or path.name.startswith(PRIVATE) or kind_of(path) == ".parquet"
        if path.is_dir() and not closed:
            yield from _walk(path)
        else:
            yield path


def _choose_tables(files: Sequence[Path], selection: Selection) -> list[Path]:
    """The tables on the highest level that has any. If most are runs, lists of names are not."""
    named = [file for file in files if {file.name, _stem(file)} & {*selection.members}]
    tables = [f for f in files if kind_of(f) in SUFFIXES and (f in named or not _is_list(f))]
    depth = min((len(file.parts) for file in tables), default=0)
    tables = [file for file in tables if len(file.parts) == depth]
    if sum(map(is_text_run, tables)) >= max(2, len(tables) / 2):
        return [file for file in tables if file in named or not _has_only_words(file)]
    return tables


def _has_only_words(file: Path) -> bool:
    if kind_of(file) not in TEXT_SUFFIXES:
        return False
    with reading(file):
        cells = re.split(r"[\s,;|]+", " ".join(top_lines(file)))
    return not any(map(is_number, cells))


def _tables_in_parts(top: Path, files: Sequence[Path]) -> dict[Path, list[Path]]:
    """The folders of ``files`` that hold a Parquet table, and its parts."""
    tables = {}
    for folder in dict.fromkeys(file.parent for file in files):
        parts, sure = find_parts(sorted(folder.iterdir(), key=natural_order))
        if not parts:
            continue
        if "=" in folder.name and folder != top:
            raise InputError(f"if {top} is one partitioned table, end its name in .parquet")
        if not sure:
            raise InputError(
                f"the Parquet files in {folder} have the same columns and no ids: if they are "
                "parts of one table, end the folder's name in .parquet; if each holds other "
                "members, give the files and not their folder"
            )
        tables[folder] = parts
    return tables


def _unlike(folder: Path, files: Sequence[Path], kind: str) -> str:
    """How the chosen files differ, if some of them may be no members."""
    if kind == "runs":
        places = {re.sub(r"\d+", "*", file.parent.relative_to(folder).as_posix()) for file in files}
        return f"from the folders {', '.join(sorted(places))}" * (len(places) > 1)
    others = [file for file in files if not is_text_run(file)]
    return f"with {_describe(others, folder)} beside memberships" * (0 < len(others) < len(files))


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
