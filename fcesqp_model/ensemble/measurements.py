"""Telling measurements from clusterings, so that features never pass for labels."""

import math
import re
import shlex
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from glob import escape
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_float_dtype, is_integer_dtype

from ..errors import InputError
from .labels import FEATURES_HINT
from .member import Member

_CLUSTERING = re.compile(r"clust|leiden|louvain|means|(?<![a-z])(res|k)(?![a-z])", re.IGNORECASE)
_SAMPLE, _SUGGESTED = 1000, 8


def refuse_measurements(members: Sequence[Member]) -> None:
    """Refuse a table of whole-number features.

    Such a column runs through many neighbouring values far from zero, as cluster numbers do not.
    """
    measured = []
    for member in members:
        if member.is_crisp and member.n_clusters > max(10, math.isqrt(member.n_objects)):
            low, high = member.clusters[0], member.clusters[-1]
            numbers = isinstance(low, int) and isinstance(high, int)
            if numbers and 10 <= low < high < low + 3 * member.n_clusters:  # type: ignore[operator]
                measured.append(member)
    if 2 * len(measured) > len(members):
        first = measured[0]
        raise InputError(
            f"the members look like measurements, not labels ({first.name!r} takes "
            f"{first.n_clusters} values from {first.clusters[0]} to {first.clusters[-1]}): "
            f"{FEATURES_HINT}; if they are labels, number them from 0"
        )


def refuse_metadata(columns: Mapping[str, Any], picked: bool = False) -> None:
    """Refuse a table with measurements beside clusterings, and say how to choose the latter.

    ``columns`` has each would-be member's values. If the user ``picked`` them, whole numbers are
    taken to be labels.
    """
    measured = [
        name
        for name, values in columns.items()
        if values.ndim == 1 and (_has_fractions(values) or (not picked and _holds_counts(values)))
    ]
    others = [name for name in columns if name not in measured]
    if measured and others:
        options = " ".join(f"--members {shlex.quote(p)}" for p in _patterns(others, measured))
        listed = ", ".join(map(repr, measured[:3])) + ", ..." * (len(measured) > 3)
        raise InputError(
            f"the table has measurements ({listed}), which are not cluster labels: choose the "
            f"clusterings, as with {options} (members= in read_ensemble); {FEATURES_HINT}"
        )


def _has_fractions(values: Any) -> bool:
    """Whether there are several fractions. A single one is a slip, which is pointed out later."""
    if not is_float_dtype(values):
        return False
    sample = pd.Series(values[:: max(1, len(values) // _SAMPLE)]).dropna().to_numpy(np.float64)
    return bool(np.count_nonzero(np.modf(sample)[0]) > 1)


def _holds_counts(values: Any) -> bool:
    """Whether whole numbers start far from zero and take many values, many of them only once."""
    if not (is_integer_dtype(values) or is_float_dtype(values)):
        return False
    column = pd.Series(values, copy=False)
    if (column[:_SAMPLE] < 10).any() or (column < 10).any():
        return False
    sizes = column.value_counts()
    return len(sizes) > max(10, math.isqrt(len(column))) and (sizes == 1).mean() > 0.1


def _patterns(names: Sequence[str], measured: Sequence[str]) -> list[str]:
    """Patterns for the likeliest clusterings among ``names``, which match nothing ``measured``.

    A sweep of one algorithm gives names that differ only in a number, such as a resolution.
    """
    likely = [name for name in names if _CLUSTERING.search(name)] or names
    families: dict[str, list[str]] = {}
    for name in likely:
        families.setdefault(re.sub(r"\d+([._]\d+)*", "*", escape(name)), []).append(name)
    sweeps = {pattern: family for pattern, family in families.items() if len(family) > 1}
    patterns = []
    for pattern, family in (sweeps or families).items():
        exact = len(family) == 1 or any(fnmatchcase(name, pattern) for name in measured)
        patterns += family if exact else [pattern]
    return patterns[:_SUGGESTED]
