"""NumPy and MATLAB files, which hold named arrays."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np

from ..ensemble.columns import non_member_kind
from ..ensemble.memberships import rows_sum_to_one
from ..errors import InputError
from .paths import kind_of

# What MATLAB's benchmark sets call their true classes and their features.
_MATLAB_CLASSES = re.compile(r"y|labels?", re.IGNORECASE)
_MATLAB_FEATURES = re.compile(r"x|fea(tures?)?|data", re.IGNORECASE)


def load_arrays(path: Path) -> dict[str, np.ndarray]:
    """The arrays in a file, by name. Pickled objects are never loaded."""
    if kind_of(path) == ".mat":
        return _load_matlab(path)
    with path.open("rb") as file:
        loaded = np.load(file, allow_pickle=False)
        return {path.stem: loaded} if isinstance(loaded, np.ndarray) else dict(loaded)


def numpy_members(
    arrays: dict[str, np.ndarray], stem: str, named: Collection[str]
) -> dict[str, np.ndarray]:
    """The arrays that hold members. One array takes the file's name, and may be a stack."""
    if len(arrays) == 1:
        (array,) = arrays.values()
        arrays = (
            {f"{stem}_{b}": a for b, a in enumerate(array)} if array.ndim == 3 else {stem: array}
        )
    else:
        arrays = {n: a for n, a in arrays.items() if n in named or not non_member_kind(n)}
    if not arrays or any(array.ndim not in (1, 2) for array in arrays.values()):
        raise InputError("expected vectors of labels or matrices of memberships")
    return arrays


def matlab_members(arrays: dict[str, np.ndarray], named: Collection[str]) -> dict[str, np.ndarray]:
    """The variables that hold members, with objects in rows.

    A pool is often saved beside its true classes, its features and some settings. Those are left
    out, unless they are ``named``. The true classes tell which way round the pool lies.
    """
    usable = {n: a for n, a in arrays.items() if a.dtype.kind in "biuf" and a.ndim in (1, 2)}
    usable = {name: array for name, array in usable.items() if array.size > 1}
    classes = [
        name
        for name, array in usable.items()
        if array.ndim == 1 and (non_member_kind(name) or _MATLAB_CLASSES.fullmatch(name))
    ]
    members = {
        name: array
        for name, array in usable.items()
        if name in named
        or (len(usable) == 1 and _holds_clusterings(array))
        or not (
            name in classes or _MATLAB_FEATURES.fullmatch(name) or not _holds_clusterings(array)
        )
    }
    if not members:
        raise InputError(
            f"no variable looks like a pool of clusterings ({', '.join(arrays) or 'there is none'})"
            ": name it with --members"
        )
    n_objects = len(usable[classes[0]] if classes else max(members.values(), key=np.size))
    fitting = {
        name: array if len(array) == n_objects else array.T
        for name, array in members.items()
        if n_objects in array.shape
    }
    return fitting or members


def _holds_clusterings(array: np.ndarray) -> bool:
    fractions = array.dtype.kind == "f" and (np.modf(array)[0] > 0).any()
    return not fractions or (array.ndim == 2 and any(map(rows_sum_to_one, (array, array.T))))


def _load_matlab(path: Path) -> dict[str, np.ndarray]:
    from scipy.io.matlab import MatReadError, loadmat

    with path.open("rb") as file:
        try:
            variables = loadmat(file)
        except NotImplementedError:
            raise InputError(
                "MATLAB's v7.3 format is not supported: save it again with save(name, '-v7')"
            ) from None
        except (MatReadError, ValueError, TypeError, IndexError):
            raise InputError("it is not a MATLAB file, or it is damaged") from None
    arrays: dict[str, np.ndarray] = {}
    for name, value in variables.items():
        if not name.startswith("__"):
            arrays |= _unpack(name, value)
    return arrays


def _unpack(name: str, value: Any) -> dict[str, np.ndarray]:
    """A variable as vectors and matrices: one for each cell, field or page that it has."""
    array = value.toarray() if hasattr(value, "toarray") else np.asarray(value)
    if array.dtype.names and array.size == 1:
        parts = {field: array.flat[0][field] for field in array.dtype.names}
    elif array.dtype == object and all(np.size(cell) > 1 for cell in array.flat):
        parts = {f"{name}_{b}": cell for b, cell in enumerate(array.ravel("F"))}
    elif array.ndim == 3:
        parts = {f"{name}_{b}": array[:, :, b] for b in range(array.shape[2])}
    else:
        return {name: array.ravel() if 1 in array.shape else array}
    return {n: a for part, cell in parts.items() for n, a in _unpack(part, cell).items()}
