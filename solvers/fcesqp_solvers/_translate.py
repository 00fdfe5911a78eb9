"""Rebuilding a Pyomo expression in another library's algebra."""

from collections.abc import Callable, Mapping
from typing import Any

import pyomo.environ as pyo
from pyomo.core import expr
from pyomo.core.expr.visitor import StreamBasedExpressionVisitor

from fcesqp_model.errors import SolverError
from fcesqp_model.formulation.checks import ARITHMETIC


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
        if isinstance(node, expr.Expr_ifExpression) and expr.is_fixed(node.args[0]):
            branch = node.args[1 if pyo.value(node.args[0]) else 2]
            return False, translate(branch, symbol, functions, refusal)
        if node.is_expression_type() and not _is_known(node, functions):
            raise SolverError(f"{refusal}, which uses {node.getname()}")
        return (True, None) if node.is_expression_type() else (False, symbol(node))

    def combine(node: Any, operands: list[Any]) -> Any:
        if node.is_named_expression_type():
            return operands[0]
        if isinstance(node, ARITHMETIC):
            return node._apply_operation(operands)
        return functions[node.getname()](*operands)

    walker = StreamBasedExpressionVisitor(beforeChild=leaf, exitNode=combine)
    return walker.walk_expression(expr.SumExpression([expression, 0]))


def _is_known(node: Any, functions: Mapping[str, Any]) -> bool:
    is_function = isinstance(node, expr.UnaryFunctionExpression) and node.getname() in functions
    return is_function or isinstance(node, ARITHMETIC) or node.is_named_expression_type()
