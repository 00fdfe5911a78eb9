"""Pyomo expressions as tables of constant, linear and quadratic terms."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from pyomo.core.expr import (
    LinearExpression,
    MonomialTermExpression,
    NegationExpression,
    ProductExpression,
    SumExpression,
    identify_variables,
    is_fixed,
    value,
)
from pyomo.repn import generate_standard_repn

from ..errors import SolverError
from .state import value_of

Table = list[np.ndarray]

_SUMS = {SumExpression, LinearExpression}
_NUMBERS = {int, float, np.float64}


class Terms:
    """Collects rows of terms in ``variables``, whose positions are the columns.

    Sums of variables and of their products, which is all of Eq. 18, are read directly. That is
    several times as fast as Pyomo's general routine, which takes everything else.

    Attributes:
        constant: Each row's constant.
        rest: The part of a row that is beyond quadratic, if it has one.
    """

    def __init__(self, variables: list[Any]) -> None:
        self.column = {id(variable): i for i, variable in enumerate(variables)}
        self.constant: list[float] = []
        self.rest: dict[int, Any] = {}
        self._linear: list[float] = []
        self._products: list[float] = []
        self._blocks: list[tuple[Table, Table]] = []

    def add_row(self, *parts: tuple[Any, float]) -> bool:
        """Add Σ scale · expression as a new row, and say whether any variable is in it."""
        row, before = len(self.constant), len(self._linear) + len(self._products)
        self.constant.append(0.0)
        for expression, scale in parts:
            self._add(row, expression, scale)
        return len(self._linear) + len(self._products) > before or row in self.rest

    def add_rows(self, constant: np.ndarray, linear: Table, products: Table) -> None:
        """Add rows that are already `tables`, in which they are numbered from 0."""
        first = len(self.constant)
        self.constant += constant.tolist()
        self._blocks.append(
            ([linear[0] + first, *linear[1:]], [products[0] + first, *products[1:]])
        )

    def tables(self) -> tuple[Table, Table]:
        """The terms as [row, column, coefficient] and [row, left, right, coefficient]."""
        read = _table(self._linear, 3), _table(self._products, 4)
        linear, products = zip(read, *self._blocks, strict=True)
        return _joined(linear), _joined(products)

    def _add(self, row: int, expression: Any, scale: float) -> None:
        column, kind = self.column.get, expression.__class__
        for term in expression.args if kind in _SUMS else (expression,):
            kind = term.__class__
            if kind is ProductExpression:
                left, right = term.args
                a, b = column(id(left)), column(id(right))
                if a is not None and b is not None:
                    self._products += (row, a, b, scale)
                elif left.__class__ is MonomialTermExpression and b is not None:
                    factor, variable = left.args
                    self._add(row, ProductExpression((variable, right)), scale * value(factor))
                elif is_fixed(left):
                    self._add(row, right, scale * value(left))
                else:
                    self._add_general(row, term, scale)
            elif kind is MonomialTermExpression:
                factor, variable = term.args
                if factor.__class__ not in _NUMBERS:
                    factor = value(factor)
                if (a := column(id(variable))) is not None:
                    self._linear += (row, a, scale * factor)
                else:
                    self._add(row, variable, scale * factor)
            elif kind in _NUMBERS:
                self.constant[row] += scale * term
            elif (a := column(id(term))) is not None:
                self._linear += (row, a, scale)
            elif kind in _SUMS:
                self._add(row, term, scale)
            elif kind is NegationExpression:
                self._add(row, term.args[0], -scale)
            elif is_fixed(term):
                self.constant[row] += scale * value(term)
            else:
                self._add_general(row, term, scale)

    def _add_general(self, row: int, term: Any, scale: float) -> None:
        for variable in free_variables(term):
            if id(variable) not in self.column:
                raise SolverError(f"the variable {variable.name} is not part of the model")
        try:
            form, column = generate_standard_repn(term, quadratic=True), self.column
        except ValueError:  # a kind of node that it does not know, such as max
            self.rest[row] = self.rest.get(row, 0) + scale * term
            return
        self.constant[row] += scale * form.constant
        for variable, factor in zip(form.linear_vars, form.linear_coefs, strict=True):
            self._linear += (row, column[id(variable)], scale * factor)
        for (left, right), factor in zip(form.quadratic_vars, form.quadratic_coefs, strict=True):
            self._products += (row, column[id(left)], column[id(right)], scale * factor)
        if form.nonlinear_expr is not None:
            self.rest[row] = self.rest.get(row, 0) + scale * form.nonlinear_expr


def evaluate(expression: Any) -> float:
    """`value_of`, several times as fast for the long weighted sum that Eq. 18-1 is."""
    if expression.__class__ not in _SUMS:
        return value_of(SumExpression([expression]))
    total, others = 0.0, []
    for term in expression.args:
        if term.__class__ is MonomialTermExpression:
            factor, variable = term.args
            if factor.__class__ in _NUMBERS and variable._value is not None:
                total += factor * variable._value
                continue
        if term.__class__ in _SUMS:
            total += evaluate(term)
        else:
            others.append(term)
    return float(total) + value_of(SumExpression(others))


def free_variables(expression: Any) -> Iterator[Any]:
    return identify_variables(expression, include_fixed=False)


def _joined(tables: Iterable[Table]) -> Table:
    return [np.concatenate(pieces) for pieces in zip(*tables, strict=True)]


def _table(flat: list[float], width: int) -> Table:
    """The columns of a flat table: indices, and last the coefficients."""
    table = np.fromiter(flat, np.float64, len(flat)).reshape(-1, width).T
    return [*table[:-1].astype(np.intp), table[-1]]
