"""Nested records of arrays in one ``.npz`` file, with no pickle. docs/keeping.md has the format."""

import hashlib
import json
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import fields
from os import PathLike
from pathlib import Path
from tokenize import TokenError
from typing import Any
from zipfile import BadZipFile

import numpy as np

from ..errors import InputError
from .output import atomic_output

FORMAT, VERSION = "fcesqp consensus", 1


def write_archive(record: Any, types: Iterable[type], path: str | PathLike[str]) -> None:
    """Write a ``record`` of the dataclasses in ``types``, arrays, sequences and JSON's scalars."""
    arrays: dict[str, Any] = {}
    known = set(types)

    def encode(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            arrays[name := f"array_{len(arrays)}"] = value
            return {"array": name}
        if type(value) in known:
            parts = {field.name: encode(getattr(value, field.name)) for field in fields(value)}
            return {"record": type(value).__name__, "fields": parts}
        if isinstance(value, list | tuple):
            items = [encode(item) for item in value]
            return items if isinstance(value, list) else {"tuple": items}
        value = value.item() if isinstance(value, np.generic) else value
        if value is None or isinstance(value, str | int | float):
            return value
        raise InputError(f"cannot save {value!r}: ids and labels must be text or numbers")

    content = encode(record)
    header = {"format": FORMAT, "version": VERSION, "sha256": _digest(content, arrays)}
    arrays["header"] = np.frombuffer(json.dumps(header | {"content": content}).encode(), np.uint8)
    with atomic_output(path) as draft, draft.open("wb") as file:
        np.savez(file, **arrays)


def read_archive(path: str | PathLike[str], types: Iterable[type]) -> Any:
    """The record that `write_archive` wrote. Only the ``types`` given are ever made."""
    known = {kind.__name__: kind for kind in types}

    def decode(value: Any) -> Any:
        if isinstance(value, list):
            return [decode(item) for item in value]
        if not isinstance(value, dict):
            return value
        if "array" in value:
            return arrays[value["array"]]
        if "tuple" in value:
            return tuple(decode(value["tuple"]))
        return known[value["record"]](**{n: decode(v) for n, v in value["fields"].items()})

    try:
        with Path(path).open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            header = json.loads(archive["header"].tobytes()) if "header" in archive else {}
            _check_header(header, path)
            arrays = {name: archive[name] for name in archive if name != "header"}
        if header["sha256"] == _digest(header["content"], arrays):
            return decode(header["content"])
    except InputError:
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except _DAMAGE as error:
        raise InputError(f"{path} is damaged, or is not a saved consensus: {error}") from None
    raise InputError(f"{path} is damaged: its contents do not match their checksum")


# What zipfile, NumPy and json raise on arbitrary bytes.
_DAMAGE = (
    *(AttributeError, BadZipFile, EOFError, KeyError, OSError, RuntimeError, TypeError, ValueError),
    *(SyntaxError, TokenError, zlib.error),
)


def _check_header(header: Mapping[str, Any], path: str | PathLike[str]) -> None:
    if header.get("format") != FORMAT:
        raise InputError(f"{path} is not a saved consensus: write one with save or solve --save")
    if header["version"] > VERSION:
        raise InputError(
            f"{path} has format version {header['version']}, from a newer fcesqp, and this one "
            f"reads up to version {VERSION}: upgrade fcesqp"
        )


def _digest(content: Any, arrays: Mapping[str, np.ndarray]) -> str:
    """The kernels trust shapes and positions, so a file is checked as a whole before it is used."""
    digest = hashlib.sha256(json.dumps(content, sort_keys=True).encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.str} {array.shape}".encode())
        digest.update(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
    return digest.hexdigest()
