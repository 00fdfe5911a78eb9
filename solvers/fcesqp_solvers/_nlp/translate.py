"""Rebuilding a Pyomo expression in another library's algebra."""

from collections.abc import Callable, Mapping
from typing import Any

import pyomo.environ as pyo
from pyomo.core import expr
from pyomo.core.expr.visitor import StreamBasedExpressionVisitor

from fcesqp_model.errors import SolverError

_ARITHMETIC = (
    expr.SumExpression,
    expr.ProductExpression,
    expr.DivisionExpression,
    expr.PowExpression,
    expr.NegationExpression,
)


def translate(
    expression: Any,
    symbol: Callable[[Any], Any],
    functions: Mapping[str, Callable[[Any], Any]],
    refusal: str,
) -> Any:
    """``expression``, with ``symbol(variable)`` for each variable that is not fixed.

    ``functions`` gives the library's log, exp and so on. Any other raises ``refusal``.
    """

    def leaf(_: Any, node: Any, __: int) -> tuple[bool, Any]:
        if type(node) in expr.native_types or node.is_fixed():
            return False, float(pyo.value(node))
        return (True, None) if node.is_expression_type() else (False, symbol(node))

    def combine(node: Any, operands: list[Any]) -> Any:
        if node.is_named_expression_type():
            return operands[0]
        if isinstance(node, _ARITHMETIC):
            return node._apply_operation(operands)
        if isinstance(node, expr.UnaryFunctionExpression) and node.getname() in functions:
            return functions[node.getname()](*operands)
        raise SolverError(f"{refusal}, which uses {node.getname()}")

    walker = StreamBasedExpressionVisitor(beforeChild=leaf, exitNode=combine)
    return walker.walk_expression(expr.SumExpression([expression, 0]))
