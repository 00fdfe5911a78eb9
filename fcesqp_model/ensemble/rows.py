"""Rows of an ensemble: selecting them, joining them, and merging identical ones."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from .._numerics.jit import kernel
from . import Member
from .blocks import Members


def take(members: Members, rows: np.ndarray | slice) -> list[Member]:
    return [member.take(rows) for member in members]


def chunks(n: int, size: int = 2048) -> list[slice]:
    return [slice(start, min(start + size, n)) for start in range(0, n, size)]


def concatenate(parts: Sequence[Members]) -> list[Member]:
    """The objects of several blocks, one after the other."""
    return [
        replace(pieces[0], values=np.concatenate([piece.values for piece in pieces]))
        for pieces in zip(*parts, strict=True)
    ]


def placed_by_any(members: Members) -> np.ndarray:
    placed = members[0].labels >= 0
    for member in members[1:]:
        if placed.all():
            break
        placed |= member.labels >= 0
    return placed


def row_keys(columns: Sequence[np.ndarray]) -> np.ndarray:
    """A 64-bit hash of each object's labels or memberships in all ``columns``."""
    keys = np.zeros(len(columns[0]), np.uint64)
    for values in columns:
        words = values.view(np.uint64) if values.dtype.kind == "f" else values
        _absorb(keys, words[:, None] if words.ndim == 1 else words)
    return keys


def distinct(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each distinct key first appears, and each key's number in that order."""
    inverse, unique = pd.factorize(keys)
    first = np.empty(len(unique), np.intp)
    first[inverse[::-1]] = np.arange(len(keys) - 1, -1, -1)
    return first, inverse


@kernel
def _absorb(keys: np.ndarray, words: np.ndarray) -> None:
    for j in range(words.shape[1]):
        for i in range(len(keys)):
            # The SplitMix64 mixing function.
            z = keys[i] + np.uint64(words[i, j]) + np.uint64(0x9E3779B97F4A7C15)
            z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
            z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
            keys[i] = z ^ (z >> np.uint64(31))
