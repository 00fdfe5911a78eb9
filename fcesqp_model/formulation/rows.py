"""Named constraints on an n × K matrix, as sparse terms in its entries, taken row by row."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

FEASIBILITY_TOLERANCE = 1e-5
"""A point may break a constraint by this much, relatively, and still count as feasible."""

DWARFING = 100
"""A term dwarfs its row if a hundredth of it exceeds both a typical term and the row's room."""


class Products(NamedTuple):
    """Terms coefficient · x[left] · x[right], each added to its row."""

    row: np.ndarray = np.empty(0, np.intp)
    left: np.ndarray = np.empty(0, np.intp)
    right: np.ndarray = np.empty(0, np.intp)
    coefficient: np.ndarray = np.empty(0)


@dataclass(frozen=True, eq=False)
class Rows:
    """lower ≤ linear · x + products(x) ≤ upper.

    Attributes:
        counts: How many consecutive rows each named constraint has.
    """

    linear: sparse.csr_array
    lower: np.ndarray
    upper: np.ndarray
    counts: dict[str, int]
    products: Products = field(default_factory=Products)

    @classmethod
    def named(cls, name: str, linear: Any, lower: Any, upper: Any) -> Rows:
        """The linear rows of one constraint. A limit is one number, or one for each row."""
        linear = sparse.csr_array(linear)
        linear.eliminate_zeros()
        lower, upper = (np.full(linear.shape[0], limit, np.float64) for limit in (lower, upper))
        return cls(linear, lower, upper, {name: len(lower)} if len(lower) else {})

    @classmethod
    def stack(cls, parts: Sequence[Rows], size: int) -> Rows:
        """All ``parts``, on ``size`` entries. Those with one name must follow each other."""
        parts = [cls.named("", sparse.csr_array((0, size)), 0, 0), *parts]
        counts: dict[str, int] = {}
        products = []
        for part in parts:
            products.append(part.products._replace(row=part.products.row + sum(counts.values())))
            counts |= {name: counts.get(name, 0) + count for name, count in part.counts.items()}
        return cls(
            sparse.vstack([part.linear for part in parts], format="csr"),
            np.concatenate([part.lower for part in parts]),
            np.concatenate([part.upper for part in parts]),
            counts,
            Products(*map(np.concatenate, zip(*products, strict=True))),
        )

    def __len__(self) -> int:
        return len(self.lower)

    @cached_property
    def is_quadratic(self) -> np.ndarray:
        return np.bincount(self.products.row, minlength=len(self)) > 0

    @cached_property
    def _sizes(self) -> tuple[np.ndarray, np.ndarray]:
        """The geometric mean and the largest of each row's coefficients, without their signs."""
        sizes = abs(self.linear)
        largest = sizes.max(axis=1).toarray().ravel()
        np.maximum.at(largest, self.products.row, np.abs(self.products.coefficient))
        np.log(sizes.data, out=sizes.data)
        count = np.diff(sizes.indptr)
        typical = np.where(count, np.exp(sizes.sum(axis=1) / np.maximum(count, 1)), largest)
        return typical, largest

    @cached_property
    def units(self) -> np.ndarray:
        """The size of a typical coefficient in each row, but at least a millionth of any."""
        typical, largest = self._sizes
        return np.where(largest, np.maximum(typical, 1e-6 * largest), 1.0)

    def dwarfing_terms(self, helpful: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """The places in ``linear.data`` of the terms that dwarf their rows, and smaller stand-ins.

        For 0 ≤ x ≤ 1, a row's room is its limit less the most that its other terms can take off.
        A stand-in is still too large for that room, so it rules out the same labels.
        With ``helpful``, a row that is open on one side also gives up the terms that more than
        meet its limit on the other. Their stand-ins still meet it.
        """
        (typical, largest), starts = self._sizes, self.linear.indptr
        places, stand_ins = [np.empty(0, np.intp)], [np.empty(0)]
        for row in np.flatnonzero((largest > DWARFING * typical) & ~self.is_quadratic):
            lower, upper = self.lower[row], self.upper[row]
            for sign, limit, other in ((1, upper, lower), (-1, -lower, -upper)):
                limit = other if helpful and limit == np.inf else limit
                terms = sign * self.linear.data[starts[row] : starts[row + 1]]
                room = max(limit - terms[terms < 0].sum(), typical[row])
                places.append(starts[row] + np.flatnonzero(terms > DWARFING * room))
                stand_ins.append(np.full(len(places[-1]), 2 * sign * room))
        return np.concatenate(places), np.concatenate(stand_ins)

    def with_terms(self, places: np.ndarray, coefficients: np.ndarray | float) -> Rows:
        """The same rows, with other ``coefficients`` at these ``places`` in ``linear.data``."""
        if not len(places):
            return self
        linear = self.linear.copy()
        linear.data[places] = coefficients
        linear.eliminate_zeros()
        return replace(self, linear=linear)

    def values(self, x: np.ndarray) -> np.ndarray:
        x, (row, left, right, coefficient) = x.ravel(), self.products
        return self.linear @ x + np.bincount(row, coefficient * x[left] * x[right], len(self))

    def outside(self, values: np.ndarray) -> np.ndarray:
        """How far ``values``, whose last axis has an entry for each row, lie outside the limits."""
        return np.maximum(np.maximum(self.lower - values, values - self.upper), 0)

    def breach(self, x: np.ndarray) -> np.ndarray:
        """How far ``x`` ≥ 0 breaks each row, as a share of the size of the row's terms."""
        outside = self.outside(values := self.values(x))
        if not outside.any():
            return outside
        # A huge term that is not in use must not make light of the limit that the others break.
        limit = np.abs(np.where(values > self.upper, self.upper, self.lower))
        least = np.minimum(self.units, np.where(limit, np.maximum(limit, self._sizes[0]), np.inf))
        return outside / np.maximum(abs(self.linear) @ x.ravel(), least)

    def only(self, kept: np.ndarray) -> Rows:
        """The same rows in the same places, with those not ``kept`` emptied and unlimited."""
        if kept.all():
            return self
        linear = sparse.csr_array(sparse.diags_array(kept.astype(np.float64)) @ self.linear)
        linear.eliminate_zeros()
        return replace(
            self,
            linear=linear,
            lower=np.where(kept, self.lower, -np.inf),
            upper=np.where(kept, self.upper, np.inf),
            products=Products(*(part[kept[self.products.row]] for part in self.products)),
        )

    def among(self, names: Collection[str]) -> np.ndarray:
        """Whether each row belongs to one of these constraints."""
        is_named = np.array([name in names for name in self.counts], dtype=bool)
        return np.repeat(is_named, list(self.counts.values()))

    def split(self, values: np.ndarray) -> dict[str, np.ndarray]:
        """A value for each row, by the name of its constraint."""
        parts = np.split(values, np.cumsum(list(self.counts.values()), dtype=np.intp))
        return dict(zip(self.counts, parts, strict=False))

    def join(self, by_name: Mapping[str, np.ndarray]) -> np.ndarray:
        """The inverse of `split`, with 0 wherever a value is missing."""
        values = np.zeros(len(self))
        for name, part in self.split(values).items():
            if len(by_name.get(name, ())) == len(part):
                part[:] = np.nan_to_num(by_name[name])
        return values

    def names(self, marked: np.ndarray) -> list[str]:
        """The constraints that have a ``marked`` row."""
        return [name for name, part in self.split(marked).items() if part.any()]


def column_sums(coefficients: np.ndarray) -> sparse.csr_array:
    """The K rows Σ_i coefficients[i, j] · x[i, j]."""
    n, k = coefficients.shape
    index = np.int32 if n * k < 2**31 else np.int64
    entries = np.arange(n * k, dtype=index).reshape(n, k).T.ravel()
    starts = np.arange(k + 1, dtype=index) * n
    return sparse.csr_array((coefficients.T.flatten(), entries, starts), shape=(k, n * k))
