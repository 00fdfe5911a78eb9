"""The compiled form of a Pyomo model: sparse terms, with their exact derivatives."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from .nonlinear import Nonlinear


class Linear(NamedTuple):
    """Terms coefficient · x[column], each added to its row."""

    row: np.ndarray
    column: np.ndarray
    coefficient: np.ndarray


class Products(NamedTuple):
    """Terms coefficient · x[left] · x[right], each added to its row."""

    row: np.ndarray
    left: np.ndarray
    right: np.ndarray
    coefficient: np.ndarray


class Pattern:
    """Where a sparse matrix has entries, in column-major order, and how terms add up to them."""

    def __init__(self, rows: list[np.ndarray], columns: list[np.ndarray], height: int) -> None:
        keys = np.concatenate(columns) * height + np.concatenate(rows)
        entries, self._entry_of_term = np.unique(keys, return_inverse=True)
        self.columns, self.rows = np.divmod(entries, height)

    def sum(self, terms: list[np.ndarray]) -> np.ndarray:
        return np.bincount(self._entry_of_term, np.concatenate(terms), len(self.rows))


@dataclass(frozen=True, eq=False)
class Program:
    """Minimise f(x) subject to row_lower ≤ g(x) ≤ row_upper and lower ≤ x ≤ upper.

    Rows 0 to m − 1 of the terms are g, and row m is f.
    """

    lower: np.ndarray
    upper: np.ndarray
    row_lower: np.ndarray
    row_upper: np.ndarray
    constant: np.ndarray
    linear: Linear
    products: Products
    nonlinear: Nonlinear | None = None

    @property
    def n_variables(self) -> int:
        return len(self.lower)

    @property
    def n_constraints(self) -> int:
        return len(self.row_lower)

    def values(self, x: np.ndarray) -> np.ndarray:
        """g(x), followed by f(x)."""
        lin, quad, size = self.linear, self.products, len(self.constant)
        values = self.constant + np.bincount(lin.row, lin.coefficient * x[lin.column], size)
        values += np.bincount(quad.row, quad.coefficient * x[quad.left] * x[quad.right], size)
        if self.nonlinear is not None:
            values[self.nonlinear.rows] += self.nonlinear.values(x)
        return values

    def violation(self, values: np.ndarray) -> float:
        """The most by which these `values` leave the bounds on g."""
        g = values[:-1]
        return float(np.maximum(self.row_lower - g, g - self.row_upper).max(initial=0))

    @cached_property
    def first_pattern(self) -> Pattern:
        lin, quad = self.linear, self.products
        rows, columns = [lin.row, quad.row, quad.row], [lin.column, quad.left, quad.right]
        if self.nonlinear is not None:
            row, column = self.nonlinear.first_entries()
            rows, columns = [*rows, row], [*columns, column]
        return Pattern(rows, columns, len(self.constant))

    def first_derivatives(self, x: np.ndarray) -> np.ndarray:
        """The Jacobian of g, with the gradient of f as its last row, on `first_pattern`."""
        quad = self.products
        terms = [quad.coefficient * x[quad.right], quad.coefficient * x[quad.left]]
        if self.nonlinear is not None:
            terms.append(self.nonlinear.first_derivatives(x))
        return self.first_pattern.sum([self.linear.coefficient, *terms])

    @cached_property
    def second_pattern(self) -> Pattern:
        quad = self.products
        rows, columns = [np.minimum(quad.left, quad.right)], [np.maximum(quad.left, quad.right)]
        if self.nonlinear is not None:
            row, column = self.nonlinear.second_entries()
            rows, columns = [*rows, np.minimum(row, column)], [*columns, np.maximum(row, column)]
        return Pattern(rows, columns, self.n_variables)

    def second_derivatives(self, x: np.ndarray, multipliers: np.ndarray) -> np.ndarray:
        """The upper triangle of the Hessian of multipliers · values(x), on `second_pattern`."""
        quad = self.products
        terms = [quad.coefficient * multipliers[quad.row] * (1 + (quad.left == quad.right))]
        if self.nonlinear is not None:
            terms.append(self.nonlinear.second_derivatives(x, multipliers))
        return self.second_pattern.sum(terms)
