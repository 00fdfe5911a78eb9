"""Fuzzy members: membership matrices are checked, and renormalised when they were rounded."""

from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from .ids import describe_row
from .labels import FEATURES_HINT

_EXACT = 1e-6
_BLOCK = 1 << 16  # cells checked at a time, so that a block is read from memory once


def check_memberships(name: str, matrix: Any, ids: pd.Index | None) -> np.ndarray:
    """``matrix`` as C-ordered float64 rows that sum to 1 or 0; itself, if it is that already."""
    values = _as_floats(name, matrix, ids)
    if values.shape[1] == 0:
        raise InputError(f"member {name!r} has no columns")
    if _is_exact(values):
        return values
    if np.may_share_memory(values, matrix) or not values.flags.writeable:
        values = values.copy()
    np.copyto(values, 0.0, where=np.isnan(values))
    for wrong, found in (
        ("an infinite", np.isinf(values).any(axis=1)),
        ("a negative", (values < -_EXACT).any(axis=1)),
    ):
        if found.any():
            row = describe_row(int(found.argmax()), ids)
            raise InputError(f"member {name!r} has {wrong} membership in {row}")
    np.maximum(values, 0.0, out=values)
    sums = values.sum(axis=1)
    _check_sums(name, values, sums, ids)
    values /= np.where(sums > 0, sums, 1.0)[:, None]
    return values


def rows_sum_to_one(values: np.ndarray) -> bool:
    """Whether nearly all the rows that hold anything sum to 1, or to 100."""
    sums = np.nansum(values, axis=1)
    sums = sums[sums != 0]
    return len(sums) > 0 and _near(sums / _total(sums), values.shape[1]).mean() > 0.8


def rows_fall_short(values: np.ndarray) -> bool:
    """Whether the rows are memberships but for summing to less than 1."""
    sums = np.nansum(values, axis=1)
    return not (values < 0).any() and bool(((sums < 1) | _near(sums, values.shape[1])).all())


def _as_floats(name: str, matrix: np.ndarray, ids: pd.Index | None) -> np.ndarray:
    if matrix.dtype.kind in "biuf":
        return np.ascontiguousarray(matrix, dtype=np.float64)
    cells = pd.Series(matrix.ravel(), dtype=object).replace("", None)
    numbers = pd.to_numeric(cells, errors="coerce")
    wrong = (numbers.isna() & cells.notna()).to_numpy()
    if wrong.any() or numbers.dtype.kind == "c":
        cell = int(wrong.argmax())
        raise InputError(
            f"member {name!r} has {cells[cell]!r} in "
            f"{describe_row(cell // matrix.shape[1], ids)}, where a membership should be"
        )
    return numbers.to_numpy(np.float64).reshape(matrix.shape)


def _is_exact(values: np.ndarray) -> bool:
    ones = np.ones(values.shape[1])
    step = max(1, _BLOCK // len(ones))
    for first in range(0, len(values), step):
        block = values[first : first + step]
        if not block.min() >= 0:  # also when it is NaN
            return False
        sums = block @ ones
        if sums.max() > 1 + _EXACT or (sums.min() < 1 - _EXACT and sums[sums < 1 - _EXACT].any()):
            return False
    return True


def _check_sums(name: str, values: np.ndarray, sums: np.ndarray, ids: pd.Index | None) -> None:
    n_rows, n_columns = values.shape
    placed = sums > 0
    if _near(sums[placed], n_columns).all():
        return
    # Before percent is considered: the rows of a balanced 3 × 300 matrix sum to about 100.
    if n_columns > n_rows > 1 and rows_sum_to_one(values.T):
        raise InputError(
            f"member {name!r} is {n_rows} × {n_columns} and its columns sum to 1: transpose it, "
            "so that each object has a row"
        )
    total = _total(sums[placed])
    wrong = placed & ~_near(sums / total, n_columns)
    if wrong.any():
        row = int(wrong.argmax())
        hint = f"; {FEATURES_HINT}" if wrong.mean() > 0.5 and sums[row] > total else ""
        if rows_fall_short(values) and wrong.sum() > 1:
            hint = (
                "; if the rest is the chance of being noise, as in HDBSCAN, divide each row by "
                "its sum, and set the rows of noise to 0"
            )
        if not np.modf(values)[0].any():
            hint = "; if these are labels, give each column as a member, with no colon in its name"
        raise InputError(
            f"the memberships of member {name!r} sum to {sums[row]:.4g} in "
            f"{describe_row(row, ids)}, and each row must sum to {total}{hint}"
        )


def _total(sums: np.ndarray) -> int:
    return 100 if np.median(sums) > 50 else 1


def _near(sums: np.ndarray, n_columns: int) -> np.ndarray:
    """Whether each sum is 1, allowing for cells that were rounded to two decimals."""
    return np.abs(sums - 1) <= np.clip(0.005 * n_columns, 0.02, 0.25) + _EXACT
