"""The rows of a program that split a residual into two priced parts: r(x) = over − under.

At a minimum, the parts are those of r. Where r keeps one sign, one part is 0 and the other is
±r, so the row and both variables can go, and their price times ±r can join the objective. As
|r| ≥ ±r, that program is a relaxation. A minimum of it at which the signs still hold is therefore
a minimum of the whole program, with the same multipliers.
"""

from dataclasses import dataclass

import numpy as np

from .program import Linear, Products, Program


@dataclass(frozen=True)
class Reduced:
    """A program with some splits folded into its objective, and the columns and rows it kept."""

    program: Program
    columns: np.ndarray
    rows: np.ndarray
    folded_multipliers: np.ndarray


class Splits:
    """Finds the splits in any program, so that an edit can at worst leave fewer of them."""

    def __init__(self, program: Program) -> None:
        self.program = program
        n, m = program.n_variables, program.n_constraints
        lin, quad = program.linear, program.products
        priced = lin.row == m
        squared = (quad.row == m) & (quad.left == quad.right)
        self.price = np.bincount(lin.column[priced], lin.coefficient[priced], n)
        self.curvature = curvature = np.bincount(quad.left[squared], quad.coefficient[squared], n)

        is_part = (program.lower == 0) & (program.upper == np.inf)
        is_part &= (self.price >= 0) & (curvature >= 0)
        is_part &= np.bincount(lin.column[~priced], minlength=n) == 1
        is_part[quad.left[~squared]] = is_part[quad.right[~squared]] = False
        is_split = np.append(program.row_lower == program.row_upper, False)
        for curved in program.curved:
            is_part[curved.columns] = is_split[curved.rows] = False
        parts = np.zeros((2, m + 1), dtype=np.intp)
        for part, coefficient in zip(parts, (-1, 1), strict=True):
            found = is_part[lin.column] & (lin.coefficient == coefficient)
            is_split &= np.bincount(lin.row[found], minlength=m + 1) == 1
            part[lin.row[found]] = lin.column[found]

        self.rows = np.flatnonzero(is_split)
        self.over, self.under = parts[:, self.rows]
        self.can_fold = (curvature[self.over] == 0) & (curvature[self.under] == 0)

    @property
    def typical_price(self) -> float:
        """What a unit of residual costs, as a multiple of its cost in Eq. 18 without weights."""
        prices = (self.price + self.curvature)[self.over]
        return float(np.median(prices[prices > 0])) / 2 if prices.any() else 1.0

    def tighten(self, x: np.ndarray) -> np.ndarray:
        """``x`` with each residual's two parts set to their best values."""
        x = x.copy()
        x[self.over] = x[self.under] = 0
        residual = self.program.values(x)[self.rows] - self.program.row_lower[self.rows]
        x[self.over], x[self.under] = np.maximum(residual, 0), np.maximum(-residual, 0)
        return x

    def residuals(self, tight: np.ndarray) -> np.ndarray:
        return tight[self.over] - tight[self.under]

    def nearest_kinks(self, tight: np.ndarray, among: np.ndarray, count: int) -> np.ndarray:
        """Of the splits ``among``, the ``count`` that each variable brings to 0 first, each way."""
        program, quad, residuals = self.program, self.program.products, self.residuals(tight)
        split_of_row = np.full(program.n_constraints + 1, -1)
        split_of_row[self.rows[among]] = np.flatnonzero(among)
        terms = split_of_row[quad.row] >= 0
        split = np.tile(split_of_row[quad.row[terms]], 2)
        move = 2 * np.append(quad.left[terms], quad.right[terms]) + (residuals > 0)[split]
        slope = np.abs(tight[np.append(quad.right[terms], quad.left[terms])])
        distance = np.abs(residuals)[split] + 1e-9
        order = np.argsort(move + 0.5 * distance / (distance + slope))
        sizes = np.bincount(move)
        place = np.arange(len(order)) - (np.cumsum(sizes) - sizes).repeat(sizes)
        return split[order[place < count]]

    def never_negative(self) -> np.ndarray:
        """Whether each residual is a sum of non-negative terms, as where R is 0."""
        program, lin, quad = self.program, self.program.linear, self.program.products
        doubtful = (quad.coefficient < 0) | (program.lower[quad.left] < 0)
        doubtful |= program.lower[quad.right] < 0
        size = program.n_constraints + 1
        return (
            (np.bincount(quad.row[doubtful], minlength=size)[self.rows] == 0)
            & (np.bincount(lin.row, minlength=size)[self.rows] == 2)
            & (program.constant[self.rows] >= program.row_lower[self.rows])
        )

    def fold(self, signs: np.ndarray) -> Reduced:
        """The program without the splits whose sign is given; a sign of 0 keeps the split."""
        prices = np.where(signs > 0, self.price[self.over], -self.price[self.under])
        return self.without(signs != 0, prices)

    def without(self, gone: np.ndarray, prices: np.ndarray) -> Reduced:
        """The program without the splits ``gone``, whose residuals cost ``prices`` a unit."""
        program, lin, quad = self.program, self.program.linear, self.program.products
        m = program.n_constraints
        if not gone.any():
            return Reduced(program, np.arange(program.n_variables), np.arange(m), np.zeros(m))
        has_row, has_column = np.ones(m + 1, dtype=bool), np.ones(program.n_variables, dtype=bool)
        has_row[self.rows[gone]] = has_column[self.over[gone]] = has_column[self.under[gone]] = 0
        scale = np.ones(m + 1)
        scale[self.rows[gone]] = prices[gone]
        row = np.where(has_row, np.cumsum(has_row), has_row.sum()) - 1
        column, kept = np.cumsum(has_column) - 1, has_column[lin.column]
        shift = np.where(has_row, 0, np.append(program.row_lower, 0))
        rows, columns = np.flatnonzero(has_row[:-1]), np.flatnonzero(has_column)
        coefficients = scale[lin.row] * lin.coefficient
        priced = (scale[quad.row] != 0) & has_column[quad.left]
        smaller = Program(
            program.lower[columns],
            program.upper[columns],
            program.row_lower[rows],
            program.row_upper[rows],
            np.bincount(row, scale * (program.constant - shift)),
            Linear(row[lin.row[kept]], column[lin.column[kept]], coefficients[kept]),
            Products(
                row[quad.row[priced]],
                column[quad.left[priced]],
                column[quad.right[priced]],
                (scale[quad.row] * quad.coefficient)[priced],
            ),
            tuple(part.moved(row[part.rows], column[part.columns]) for part in program.curved),
        )
        return Reduced(smaller, columns, rows, np.where(has_row, 0, scale)[:-1])
