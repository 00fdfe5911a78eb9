"""What a file's name says about it, and opening it."""

import csv
import gzip
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from zipfile import BadZipFile

from ..errors import InputError

PathName = str | PathLike[str]

PRIVATE = (".", "~", "_")  # the starts of hidden files, lock files and Spark's markers
TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
ARRAY_SUFFIXES = (".npy", ".npz", ".mat")
BINARY_SUFFIXES = (".xlsx", ".parquet", *ARRAY_SUFFIXES)
SUFFIXES = (*TEXT_SUFFIXES, *BINARY_SUFFIXES)


def kind_of(path: Path) -> str:
    """The suffix that says what a file holds, in lower case and below any ``.gz``."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def natural_order(path: Path) -> list[str]:
    """A sort key that puts run2 before run10."""
    return [re.sub(r"\d+", lambda number: number[0].zfill(20), part) for part in path.parts]


def read_bytes(path: Path, size: int = -1) -> bytes:
    """A file's content, or its first ``size`` bytes, unzipped if its name ends in ``.gz``."""
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        return file.read(size)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn whatever goes wrong with a file into one line that names it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (OSError, ValueError, EOFError, KeyError, BadZipFile, zlib.error, csv.Error) as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        if isinstance(error, UnicodeError) or "invalid UTF8" in cause:
            cause = "it is not UTF-8 text; save it as CSV UTF-8, xlsx or Parquet"
        raise InputError(f"cannot read {path}: {cause}") from None
