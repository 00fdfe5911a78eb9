"""Refusing, by name, the parts of a model that no solver could give a meaning to."""

import math
from collections.abc import Iterator
from numbers import Real
from typing import Any

import pyomo.environ as pyo
from pyomo.core import expr
from pyomo.gdp import Disjunct

from ..errors import InputError

ARITHMETIC = (
    expr.SumExpression,
    expr.ProductExpression,
    expr.DivisionExpression,
    expr.PowExpression,
    expr.NegationExpression,
)
_MAX_DEPTH = 200  # Pyomo's own routines recurse, and would overflow the stack
_PLAIN = (type(None), int, float)


class _Meaningless(Exception):
    pass


def model_variables(model: pyo.ConcreteModel) -> list[Any]:
    """All variables, with those that a transformation has left inside disjuncts."""
    components = model.component_objects(pyo.Var, descend_into=(pyo.Block, Disjunct))
    return list({id(v): v for component in components for v in component._data.values()}.values())


def check_model(model: pyo.ConcreteModel) -> None:
    """Refuse missing values, constants that are not finite, and variables of other models."""
    variables = model_variables(model)
    for variable in variables:
        is_plain = type(variable._lb) in _PLAIN and type(variable._ub) in _PLAIN
        if variable.fixed or not is_plain or variable._domain is not pyo.NonNegativeReals:
            _check_variable(variable)
    reader = _Reader(variables)
    for row in _edited_rows(model):
        reader.read(row)


def functions_used(model: pyo.ConcreteModel) -> Iterator[tuple[Any, set[str]]]:
    """Each edited constraint or objective, with the functions that it applies to variables."""
    reader = _Reader(model_variables(model))
    for row in _edited_rows(model):
        yield row, reader.read(row)


def _edited_rows(model: pyo.ConcreteModel) -> Iterator[Any]:
    record = getattr(model, "_as_built", None)
    if record is not None:
        built = {id(e) for expressions in record.expressions.values() for e in expressions}
        rows = model.component_data_objects((pyo.Constraint, pyo.Objective), active=True)
        yield from (row for row in rows if id(row.expr) not in built)


def _check_variable(variable: Any) -> None:
    limits = [
        pyo.value(limit, exception=False)
        for limit in (variable._lb, variable._ub)
        if limit is not None
    ]
    if any(not isinstance(limit, Real) or math.isnan(limit) for limit in limits):
        raise InputError(f"a bound of {variable.name} has no value")
    if (variable.fixed or variable.value is not None) and not _is_finite(variable.value):
        how = "is fixed at" if variable.fixed else "starts at"
        raise InputError(f"{variable.name} {how} {variable.value}, which is not a finite number")
    if not (variable.fixed or variable.is_continuous() or variable.is_integer()):
        raise InputError(f"the domain of {variable.name} must be a range of reals or of integers")


class _Reader:
    """Walks a row's expression, working out whatever in it is constant."""

    def __init__(self, variables: list[Any]) -> None:
        self.free = {id(variable) for variable in variables if not variable.fixed}
        self.functions: set[str] = set()

    def read(self, row: Any) -> set[str]:
        self.functions = set()
        try:
            if row.ctype is pyo.Objective:
                self._constant(row.expr, 0)
            else:
                low, body, high = row.to_bounded_expression()
                for part in (body, *(b for b in (low, high) if not _is_open(b))):
                    self._constant(part, 0)
        except _Meaningless as error:
            raise InputError(f"{row.name} cannot be evaluated: {error}") from None
        except Exception as error:  # Pyomo's nodes and users' own functions raise their own kinds
            cause = " ".join(str(error).split())[:200]
            raise InputError(f"{row.name} cannot be evaluated: {cause}") from error
        return self.functions

    def _constant(self, node: Any, depth: int) -> Any:
        """The value of ``node``, or None if it depends on a variable that is not fixed."""
        is_multiple = type(node) is expr.MonomialTermExpression and _is_finite(node.args[0])
        if id(node.args[1] if is_multiple else node) in self.free:
            return None
        if type(node) in expr.native_types or not node.is_expression_type():
            return _leaf(node)
        if depth > _MAX_DEPTH:
            raise _Meaningless(f"it is nested more than {_MAX_DEPTH} deep")
        operands = [self._constant(operand, depth + 1) for operand in node.args]
        if node.is_named_expression_type():
            return operands[0]
        if isinstance(node, expr.DivisionExpression) and operands[1] == 0:
            raise _Meaningless(f"it divides by {node.args[1]}, which is 0")
        if None in operands:
            if not isinstance(node, ARITHMETIC):
                self.functions.add(node.getname())
            return None
        try:
            value = node._apply_operation(operands)
        except (ValueError, ArithmeticError):
            value = math.nan
        if not _is_finite(value):
            raise _Meaningless(f"{str(node)[:80]} is not a finite number at the fixed values")
        return value


def _leaf(node: Any) -> Any:
    if type(node) not in expr.native_types and node.is_variable_type() and not node.fixed:
        raise _Meaningless(f"the variable {node.name} is not part of the model")
    value = pyo.value(node, exception=False)
    if value is None:
        raise _Meaningless("a part of it has no value" if node is None else f"{node} has no value")
    if not (isinstance(value, str) or _is_finite(value)):  # external functions may take text
        raise _Meaningless(f"it contains {value}, which is not a finite number")
    return value


def _is_open(bound: Any) -> bool:
    return bound is None or pyo.value(bound, exception=False) in (math.inf, -math.inf)


def _is_finite(value: Any) -> bool:
    return (type(value) is float or isinstance(value, Real)) and math.isfinite(value)
