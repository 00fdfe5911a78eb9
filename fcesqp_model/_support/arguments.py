"""Checks of the arguments that many public functions share."""

from collections.abc import Collection, Mapping
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError

Seed = int | np.random.Generator | np.random.RandomState | None


def check_count(value: object, name: str, minimum: int = 1) -> int:
    """``value`` as a whole number of at least ``minimum``."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise InputError(f"{name} must be a whole number of at least {minimum}, not {value!r}")
    return int(value)


def check_n_clusters(n_clusters: object, n_objects: int) -> int:
    """K as a whole number in [1, M]."""
    k = check_count(n_clusters, "n_clusters")
    if k > n_objects:
        raise InputError(f"n_clusters is {k}, but there are only {n_objects} objects to cluster")
    return k


def check_choice(value: object, name: str, choices: Collection[str]) -> str:
    """``value`` as one of the named ``choices``."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"unknown {name} {value!r}: choose from {', '.join(choices)}")
    return value


def as_numbers(values: Any, name: str) -> np.ndarray:
    """``values`` as a float64 array."""
    try:
        return np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a dense array of numbers") from None


def by_object(values: Any, index: pd.Index, name: str, gaps: bool = False) -> pd.Series:
    """A value for each object: by id from a dict or a Series with ids, or else by position.

    With ``gaps``, the ids that it lacks get missing values.
    """
    if isinstance(values, Mapping):
        values = pd.Series(values)
    if isinstance(values, pd.Series):
        listed, counter = index.isin(values.index), pd.RangeIndex(len(values))
        some = gaps and listed.any() and not values.index.equals(counter)
        if values.index.is_unique and (listed.all() or some):
            return values.reindex(index)
        if not (values.index.equals(counter) or index.equals(counter)):
            raise InputError(f"{name} must have exactly one value for the id of every object")
    if np.shape(values) != (len(index),):
        raise InputError(f"{name} must have one value for each of the {len(index):,} objects")
    return pd.Series(values).set_axis(index)


def check_start(
    start: Any, shape: tuple[int, int], rows: np.ndarray | slice = slice(None)
) -> np.ndarray:
    """The ``rows`` of a user's start, which must be memberships up to rounding."""
    membership = np.empty(0) if isinstance(start, str) else as_numbers(start, "start")
    if membership.shape != shape:
        raise InputError(f'start must be "random" or a membership matrix of shape {shape}')
    membership = membership[rows]
    valid = (membership.min(axis=1) > -1e-6) & (np.abs(membership.sum(axis=1) - 1) < 0.05)
    if not valid.all():
        row = np.arange(shape[0])[rows][valid.argmin()]
        raise InputError(f"row {row} of start must be non-negative and sum to 1")
    return membership


def as_generator(random_state: Seed) -> np.random.Generator:
    """A NumPy generator from anything that scikit-learn or NumPy takes as a seed."""
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31))
    if random_state is None or isinstance(random_state, np.random.Generator):
        return np.random.default_rng(random_state)
    return np.random.default_rng(check_count(random_state, "random_state", minimum=0))
