"""Writing outputs: whole or not at all, never over an input, and with text that stays text."""

import csv
import gzip
import io
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ..ensemble.ids import own_ids
from ..ensemble.layout import flat_names
from ..errors import InputError
from .cells import FORMULA_START
from .paths import SUFFIXES, TEXT_SUFFIXES, PathName, kind_of
from .workbook import write_sheet

_BATCH = 65_536


def check_output(path: PathName, inputs: Iterable[PathName] = ()) -> None:
    """Refuse a path that cannot or must not be written, before any work is spent on it."""
    path = Path(path)
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")
    for source in filter(Path.exists, map(Path, inputs)):
        if path.is_file() and path.samefile(source):
            raise InputError(f"{path} is an input, and is never overwritten: choose another name")
        beside = kind_of(path) in SUFFIXES and path.parent.samefile(source)
        below = kind_of(path) == ".q" and path.resolve().is_relative_to(source.resolve())
        if beside or below:
            raise InputError(
                f"{path} is in an input folder, where it would be read as a member: "
                "choose another folder"
            )


def check_table_output(
    path: PathName, inputs: Iterable[PathName] = (), *, memberships: bool = False
) -> None:
    """`check_output`, and that the suffix names a format for tables, or for ``memberships``."""
    check_output(path, inputs)
    path = Path(path)
    others = [".xlsx", ".parquet"] + [".Q"] * memberships
    if kind_of(path) not in ("", *TEXT_SUFFIXES) and path.suffix.lower() not in map(
        str.lower, others
    ):
        raise InputError(
            f"cannot write this table as {path.suffix}: "
            f"use .csv, .tsv, .csv.gz, {', '.join(others)}"
        )


@contextmanager
def atomic_output(path: PathName, inputs: Iterable[PathName] = ()) -> Iterator[Path]:
    """A temporary path with the same name, which replaces ``path`` if the block succeeds."""
    check_output(path, inputs)
    path = Path(path)
    try:
        if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
            yield path
            return
        target = path.resolve()
        with TemporaryDirectory(prefix=".fcesqp-", dir=target.parent) as folder:
            draft = Path(folder, path.name)
            yield draft
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from None


def write_table(
    frame: pd.DataFrame, path: PathName | None, inputs: Iterable[PathName] = ()
) -> None:
    """Write a table in the format of the path's suffix, or as CSV to standard output for None.

    The index is written first, unless it is only pandas' row counter.
    """
    table = _to_arrow(frame)
    if path is None:
        for text in _delimited(table, ","):
            sys.stdout.write(text.decode())
        sys.stdout.flush()
        return
    check_table_output(path, inputs, memberships=bool(_membership_columns(frame)))
    with atomic_output(path) as draft:
        kind = kind_of(draft)
        if kind == ".parquet":
            from pyarrow.parquet import write_table as write_parquet

            write_parquet(table, draft)
        elif kind == ".xlsx":
            write_sheet(table, draft)
        elif kind == ".q":
            _write_q(frame, draft)
        else:
            zipped = draft.suffix.lower() == ".gz"
            with gzip.GzipFile(draft, "wb", 1, mtime=0) if zipped else draft.open("wb") as file:
                file.writelines(_delimited(table, "\t" if kind == ".tsv" else ","))


def _to_arrow(frame: pd.DataFrame) -> pa.Table:
    names, columns = flat_names(frame), [column for _, column in frame.items()]
    if own_ids(frame.index) is not None:
        names = [str(name or "id") for name in frame.index.names] + names
        columns = [column for _, column in frame.index.to_frame().items()] + columns
    return pa.Table.from_arrays([_plain(column) for column in columns], names)


def _plain(column: pd.Series) -> pa.Array:
    """Numbers as they are, and anything else as text."""
    if column.dtype in (object, "category"):
        column = column.astype(object).infer_objects()
    if column.dtype.kind not in "biuf":
        return pa.array(column.astype("string"), from_pandas=True).cast(pa.large_string())
    return pa.array(column, from_pandas=True)


def _delimited(table: pa.Table, separator: str) -> Iterator[bytes]:
    header = io.StringIO()
    names = _disarm(pa.array(table.column_names)).to_pylist()
    csv.writer(header, delimiter=separator, lineterminator="\n").writerow(names)
    yield header.getvalue().encode()
    columns, quoted = list(table.columns), table.num_columns == 1
    for j, column in enumerate(columns):
        if pa.types.is_large_string(column.type):
            columns[j] = _disarm(column)
            quoted |= bool(pc.any(pc.match_substring_regex(column, '[,;|\t"\r\n]')).as_py())
    # Arrow quotes every text cell or none.
    options = pyarrow.csv.WriteOptions(
        include_header=False, delimiter=separator, quoting_style="needed" if quoted else "none"
    )
    for batch in pa.Table.from_arrays(columns, names).to_batches(_BATCH):
        sink = io.BytesIO()
        pyarrow.csv.write_csv(batch, sink, options)
        yield sink.getvalue()


def _disarm(text: pa.Array) -> pa.Array:
    """Text with an apostrophe before whatever a spreadsheet would run as a formula."""
    formula = pc.match_substring_regex(text, f"^{FORMULA_START}")
    if not pc.any(formula).as_py():
        return text
    formula = pc.and_not(formula, pc.match_substring_regex(text, r"^-[0-9.]*$"))
    return pc.if_else(formula, pc.utf8_replace_slice(text, 0, 0, "'"), text)


def _write_q(frame: pd.DataFrame, path: Path) -> None:
    """ADMIXTURE's layout: the memberships alone, with no header and no ids."""
    matrix = frame[_membership_columns(frame)].to_numpy(np.float64)
    with path.open("wb") as file:
        for first in range(0, len(matrix), _BATCH):
            file.write(_six_decimals(matrix[first : first + _BATCH]))


def _six_decimals(shares: np.ndarray) -> bytes:
    """Lines of numbers from 0 to 1 as "%.6f" writes them, built a digit at a time for speed."""
    rest = np.rint(shares.clip(0, 1) * 1e6).astype(np.uint32)
    text = np.tile(np.frombuffer(b"0.000000 ", np.uint8), (*shares.shape, 1))
    for place in (7, 6, 5, 4, 3, 2, 0):
        rest, digit = np.divmod(rest, 10)
        text[:, :, place] += digit.astype(np.uint8)
    text[:, -1, -1] = ord("\n")
    return text.tobytes()


def _membership_columns(frame: pd.DataFrame) -> list[str]:
    return [name for name in frame.columns if str(name).startswith("membership_")]
