"""Checks of the arguments that many public functions share."""

from collections.abc import Collection
from numbers import Integral

import numpy as np

from .errors import InputError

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


def as_generator(random_state: Seed) -> np.random.Generator:
    """A NumPy generator from anything that scikit-learn or NumPy takes as a seed."""
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31))
    if random_state is None or isinstance(random_state, np.random.Generator):
        return np.random.default_rng(random_state)
    return np.random.default_rng(check_count(random_state, "random_state", minimum=0))
