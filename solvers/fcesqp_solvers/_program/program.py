"""The compiled form of a Pyomo model: sparse terms, with their exact derivatives."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Protocol, Self

import numpy as np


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


class Curved(Protocol):
    """Functions of x[columns], beyond quadratic, that are added to ``rows``."""

    @property
    def rows(self) -> np.ndarray: ...

    @property
    def columns(self) -> np.ndarray: ...

    def moved(self, rows: np.ndarray, columns: np.ndarray) -> Self:
        """The same functions in a program that numbers its rows and columns otherwise."""

    def values(self, x: np.ndarray) -> np.ndarray: ...

    def first_entries(self) -> tuple[np.ndarray, np.ndarray]:
        """The row and the column of each of the `first_derivatives`."""

    def first_derivatives(self, x: np.ndarray) -> np.ndarray: ...

    def second_entries(self) -> tuple[np.ndarray, np.ndarray]:
        """The two columns of each of the `second_derivatives`, which fill one triangle."""

    def second_derivatives(self, x: np.ndarray, multipliers: np.ndarray) -> np.ndarray: ...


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
    curved: tuple[Curved, ...] = ()

    @property
    def n_variables(self) -> int:
        return len(self.lower)

    @property
    def n_constraints(self) -> int:
        return len(self.row_lower)

    def inside(self, x: np.ndarray, share: float = 1e-4) -> np.ndarray:
        """``x`` moved off the bounds that it is on, where a term such as log x has no slope."""
        margin = share * np.minimum(self.upper - self.lower, 1)
        return np.clip(x, self.lower + margin, self.upper - margin)

    def anchored(self, columns: np.ndarray, at: np.ndarray, stiffness: float) -> Self:
        """The program with ½ stiffness · |x[columns] − at|² added to its objective."""
        row, half = np.full(len(columns), self.n_constraints), np.full(len(columns), stiffness / 2)
        return replace(
            self,
            constant=np.append(self.constant[:-1], self.constant[-1] + half @ at**2),
            linear=Linear(*map(np.append, self.linear, (row, columns, -stiffness * at))),
            products=Products(*map(np.append, self.products, (row, columns, columns, half))),
        )

    def values(self, x: np.ndarray) -> np.ndarray:
        """g(x), followed by f(x)."""
        lin, quad, size = self.linear, self.products, len(self.constant)
        values = self.constant + np.bincount(lin.row, lin.coefficient * x[lin.column], size)
        values += np.bincount(quad.row, quad.coefficient * x[quad.left] * x[quad.right], size)
        for part in self.curved:
            values[part.rows] += part.values(x)
        return values

    def violation(self, x: np.ndarray, values: np.ndarray) -> float:
        """The most by which ``x`` and its `values` leave their bounds."""
        g = values[:-1]
        beyond = [self.row_lower - g, g - self.row_upper, self.lower - x, x - self.upper]
        return float(np.concatenate(beyond).max(initial=0))

    @cached_property
    def first_pattern(self) -> Pattern:
        lin, quad = self.linear, self.products
        rows, columns = [lin.row, quad.row, quad.row], [lin.column, quad.left, quad.right]
        for part in self.curved:
            row, column = part.first_entries()
            rows, columns = [*rows, row], [*columns, column]
        return Pattern(rows, columns, len(self.constant))

    def first_derivatives(self, x: np.ndarray) -> np.ndarray:
        """The Jacobian of g, with the gradient of f as its last row, on `first_pattern`."""
        quad = self.products
        terms = [quad.coefficient * x[quad.right], quad.coefficient * x[quad.left]]
        for part in self.curved:
            terms.append(part.first_derivatives(x))
        return self.first_pattern.sum([self.linear.coefficient, *terms])

    def reduced_costs(self, x: np.ndarray, multipliers: np.ndarray) -> np.ndarray:
        """∇f + Jᵀ multipliers. At a minimum, that is the multiplier of each variable's bound."""
        lin, quad, n = self.linear, self.products, self.n_variables
        y = np.append(multipliers, 1.0)
        weight = quad.coefficient * y[quad.row]
        costs = np.zeros(n)
        costs += np.bincount(lin.column, lin.coefficient * y[lin.row], n)
        costs += np.bincount(quad.left, weight * x[quad.right], n)
        costs += np.bincount(quad.right, weight * x[quad.left], n)
        for part in self.curved:
            row, column = part.first_entries()
            costs += np.bincount(column, part.first_derivatives(x) * y[row], n)
        return costs

    @cached_property
    def second_pattern(self) -> Pattern:
        quad = self.products
        rows, columns = [np.minimum(quad.left, quad.right)], [np.maximum(quad.left, quad.right)]
        for part in self.curved:
            row, column = part.second_entries()
            rows, columns = [*rows, np.minimum(row, column)], [*columns, np.maximum(row, column)]
        return Pattern(rows, columns, self.n_variables)

    def second_derivatives(self, x: np.ndarray, multipliers: np.ndarray) -> np.ndarray:
        """The upper triangle of the Hessian of multipliers · values(x), on `second_pattern`."""
        quad = self.products
        terms = [quad.coefficient * multipliers[quad.row] * (1 + (quad.left == quad.right))]
        for part in self.curved:
            terms.append(part.second_derivatives(x, multipliers))
        return self.second_pattern.sum(terms)
