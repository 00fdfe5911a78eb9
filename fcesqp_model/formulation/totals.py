"""Limits on what each cluster holds: its size, its total of a number, or its mean of one."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .._support.arguments import by_object, check_count
from ..errors import ConstraintError, InputError
from .rows import DWARFING, Rows, column_sums

ROUNDING = 1e-11
"""Labels obey a limit if they break it by no more than this share of the terms that are summed."""


@dataclass(frozen=True, eq=False)
class _Limited:
    values: Any = field(repr=False)
    low: Any = None
    high: Any = None
    name: str | None = None


class Capacity(_Limited):
    """low ≤ Σ_i values_i P_ij ≤ high in each cluster j, and the same for the labels.

    Attributes:
        values: A number for each object, in an array by position or a Series by id.
        low, high: One number, a number for each cluster, or None for no limit.
        name: What messages call it; by default the name of the Series.
    """


class Share(_Limited):
    """low ≤ Σ_i values_i P_ij / Σ_i P_ij ≤ high in each cluster j, and the same for the labels.

    An empty cluster has no mean, so a cluster with a limit gets at least one object.
    The attributes are those of `Capacity`.
    """


@dataclass(frozen=True, eq=False)
class Total:
    """A checked `Capacity`, `Share` or limit on sizes. Absent limits are infinite.

    Attributes:
        name: Its key among multipliers and in a Pyomo model.
        title: What messages call it.
    """

    name: str
    title: str
    values: np.ndarray
    low: np.ndarray
    high: np.ndarray
    is_mean: bool = False

    @property
    def differs_by_cluster(self) -> bool:
        return len(set(zip(self.low, self.high, strict=True))) > 1

    @property
    def is_limited(self) -> np.ndarray:
        return np.isfinite(self.low) | np.isfinite(self.high)

    @cached_property
    def scale(self) -> float:
        """A power of 1024 that brings the rows' terms near 1, where solvers' tolerances apply."""
        return float(1024.0 ** np.round(np.log(np.median(self._sizes)) / np.log(1024)))

    @property
    def has_outliers(self) -> bool:
        return bool(self._sizes.max() > DWARFING * np.median(self._sizes))

    @property
    def _sizes(self) -> np.ndarray:
        """The sizes of the values, or for a mean of their distances from the middle, without 0."""
        sizes = np.abs(self.values - (np.median(self.values) if self.is_mean else 0))
        return sizes[sizes > 0] if sizes.any() else np.ones(1)

    def rows(self, merge: Any) -> list[Rows]:
        """The limits as rows, on the matrix whose rows stand for ``merge`` @ objects."""
        k, merge = len(self.low), merge / self.scale
        if not self.is_mean:
            sums = column_sums(np.broadcast_to((merge @ self.values)[:, None], (merge.shape[0], k)))
            kept = self.is_limited
            limits = self.low[kept] / self.scale, self.high[kept] / self.scale
            return [Rows.named(self.name, sums[kept], *limits)]
        # A mean of at least m is a sum of (value − m) of at least 0.
        parts = []
        for limit, kept, lower, upper in self._sides():
            sums = column_sums(merge @ (self.values[:, None] - np.where(kept, limit, 0)))
            parts.append(Rows.named(self.name, sums[kept], lower, upper))
        return parts

    def prices(self, multipliers: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """The objective's rate of change with each cluster's limit, from those of `rows`."""
        masks = [side[1] for side in self._sides()] if self.is_mean else [self.is_limited]
        clusters = np.concatenate([np.flatnonzero(mask) for mask in masks])
        rates = np.bincount(clusters, multipliers, len(sizes)) / self.scale
        return rates * sizes if self.is_mean else rates

    def contradiction(self, weights: np.ndarray) -> str | None:
        """Why no clusters can obey this, if simple arithmetic shows it."""
        low, high, k = self.low, self.high, len(self.low)
        if (low > high).any():
            j = int(np.argmax(low > high))
            return f"{self.title} asks for at least {low[j]:.10g}, but at most {high[j]:.10g}"
        whole, slack = weights @ self.values, ROUNDING * (weights @ np.abs(self.values))
        if self.is_mean:
            mean, slack = whole / weights.sum(), slack / weights.sum()
            if not low.min() - slack <= mean <= high.max() + slack:
                span = _span(low.min(), high.max())
                return f"{self.title} asks for means of {span}, but that of all objects is {mean:g}"
        elif not low.sum() - slack <= whole <= high.sum() + slack:
            span = _span(low.sum(), high.sum())
            return f"under {self.title}, {k} clusters total {span} and cannot hold {whole:.10g}"
        return None

    def violations(self, labels: np.ndarray, weights: np.ndarray) -> list[str]:
        """A sentence for each cluster whose labelled objects break a limit."""
        k = len(self.low)
        parts = (self.values, 2 * np.abs(self.values))
        level, slack = np.array([np.bincount(labels, weights * v, k) for v in parts], np.float64)
        if self.is_mean:
            sizes = np.bincount(labels, weights, k)
            level, slack = (part / np.where(sizes > 0, sizes, np.nan) for part in (level, slack))
        obeys = (level >= self.low - ROUNDING * slack) & (level <= self.high + ROUNDING * slack)
        return [
            f"cluster {j} has {'no objects' if np.isnan(level[j]) else f'{level[j]:.10g}'} "
            f"under {self.title}, which asks for {_span(self.low[j], self.high[j])}"
            for j in np.flatnonzero(self.is_limited & ~obeys)
        ]

    def _sides(self) -> list[tuple[np.ndarray, np.ndarray, Any, Any]]:
        """For a mean's low and high limits: the clusters that have a row, and the row's limits."""
        has_low, is_exact = np.isfinite(self.low), self.low == self.high
        return [
            (self.low, has_low, 0, np.where(is_exact, 0, np.inf)[has_low]),
            (self.high, np.isfinite(self.high) & ~is_exact, -np.inf, 0),
        ]


def check_totals(
    index: pd.Index, placed: np.ndarray, k: int, min_size: Any, max_size: Any, constraints: Any
) -> list[Total]:
    """Validate the arguments of `consensus`, and keep the values of the ``placed`` objects."""
    sizes = {"min_size": min_size, "max_size": max_size}
    sizes = {name: limit for name, limit in sizes.items() if limit is not None}
    for name, limit in sizes.items():
        for count in _by_cluster(limit, k, name):
            check_count(0 if count is None else count, name, 0)
    low, high = _limit(min_size, k, -np.inf, "min_size"), _limit(max_size, k, np.inf, "max_size")
    low[low == 0] = -np.inf
    totals = [Total("cluster_size", " and ".join(sizes), np.ones(placed.sum()), low, high)]

    is_list = isinstance(constraints, list | tuple)
    for asked in constraints if is_list else [] if constraints is None else [constraints]:
        if not isinstance(asked, Capacity | Share):
            raise InputError(
                f"constraints must list Capacity and Share, not {type(asked).__name__}"
            )
        kind = "Share" if isinstance(asked, Share) else "Capacity"
        own = asked.name if asked.name is not None else getattr(asked.values, "name", None)
        name = stem = kind.lower() if own is None else re.sub(r"\W", "_", f"{kind.lower()}_{own}")
        while name in (total.name for total in totals):
            name = f"{stem}_{len(totals)}" if name == stem else f"{name}_"
        title = f"{kind} {own!r}" if own is not None else kind if name == stem else name
        if asked.low is None and asked.high is None:
            raise InputError(f"{title} needs a limit: give low, high or both")
        low = _limit(asked.low, k, -np.inf, f"low of {title}")
        high = _limit(asked.high, k, np.inf, f"high of {title}")
        values = _values(asked.values, index, placed, title)
        totals.append(Total(name, title, values, low, high, kind == "Share"))
    return [total for total in totals if total.is_limited.any()]


def _values(values: Any, index: pd.Index, placed: np.ndarray, title: str) -> np.ndarray:
    given = by_object(values, index, f"the values of {title}")[placed]
    numbers = pd.to_numeric(given, errors="coerce").to_numpy(np.float64, na_value=np.nan)
    if not np.isfinite(numbers).all():
        row = int(np.isfinite(numbers).argmin())
        raise InputError(
            f"{title} needs a finite number for every object, "
            f"but object {given.index[row]} has {given.iloc[row]}"
        )
    return numbers


def _by_cluster(limit: Any, k: int, name: str) -> list[Any]:
    """The limits in the clusters' order. A dict or a Series may give them by cluster number."""
    is_numbered = isinstance(limit, pd.Series) and pd.api.types.is_numeric_dtype(limit.index)
    if not (is_numbered or isinstance(limit, Mapping)):
        return list(limit) if np.ndim(limit) else [limit] * k
    given = dict(limit.items())
    if len(given) < len(limit) or not given.keys() <= set(range(k)):
        raise ConstraintError(f"{name} must name clusters by the numbers 0 to {k - 1}, each once")
    return [given.get(j) for j in range(k)]


def _limit(limit: Any, k: int, absent: float, name: str) -> np.ndarray:
    listed = _by_cluster(limit, k, name)
    try:
        limits = np.array([absent if value is None else value for value in listed], np.float64)
    except (TypeError, ValueError):
        limits = np.empty(0)
    if limits.shape != (k,) or not (np.isfinite(limits) | (limits == absent)).all():
        raise ConstraintError(f"{name} must be one number, or one for each of the {k} clusters")
    return limits


def _span(low: float, high: float) -> str:
    if np.isinf(low) or np.isinf(high):
        return f"at most {high:.10g}" if np.isinf(low) else f"at least {low:.10g}"
    return f"{low:.10g} to {high:.10g}"
