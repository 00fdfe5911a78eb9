"""Terms beyond quadratic, which users add. CasADi's algebra differentiates them exactly."""

from dataclasses import dataclass
from typing import Any

import casadi
import numpy as np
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
_FUNCTIONS = {"abs": casadi.fabs} | {
    name: getattr(casadi, name)
    for root in ("sin", "cos", "tan")
    for name in (root, f"a{root}", f"{root}h", f"a{root}h", "exp", "log", "log10", "sqrt")
}


@dataclass(frozen=True)
class Nonlinear:
    """Functions of x[columns] that are added to ``rows``, with their derivatives."""

    rows: np.ndarray
    columns: np.ndarray
    function: casadi.Function
    jacobian: casadi.Function
    hessian: casadi.Function

    def values(self, x: np.ndarray) -> np.ndarray:
        return self.function(x[self.columns]).full().ravel()

    def first_entries(self) -> tuple[np.ndarray, np.ndarray]:
        row, column = self.jacobian.sparsity_out(0).get_triplet()
        return self.rows[row], self.columns[column]

    def first_derivatives(self, x: np.ndarray) -> np.ndarray:
        return np.array(self.jacobian(x[self.columns]).nonzeros())

    def second_entries(self) -> tuple[np.ndarray, np.ndarray]:
        row, column = self.hessian.sparsity_out(0).get_triplet()
        return self.columns[row], self.columns[column]

    def second_derivatives(self, x: np.ndarray, multipliers: np.ndarray) -> np.ndarray:
        return np.array(self.hessian(x[self.columns], multipliers[self.rows]).nonzeros())


def differentiate(terms: dict[int, Any], names: dict[int, str], variables: list[Any]) -> Nonlinear:
    """Translate each row's Pyomo expression. ``names`` gives the row's component, for refusals."""
    column = {id(variable): i for i, variable in enumerate(variables)}
    symbols: dict[int, casadi.SX] = {}

    def translate(term: Any, name: str) -> casadi.SX:
        def leaf(_: Any, node: Any, __: int) -> tuple[bool, Any]:
            if (i := column.get(id(node))) is not None:
                return False, symbols.setdefault(i, casadi.SX.sym(f"x{i}"))
            if type(node) in expr.native_types or not node.is_expression_type():
                return False, casadi.SX(float(pyo.value(node)))
            return True, None

        def combine(node: Any, operands: list[casadi.SX]) -> casadi.SX:
            if node.is_named_expression_type():
                return operands[0]
            if isinstance(node, _ARITHMETIC):
                return node._apply_operation(operands)
            if isinstance(node, expr.UnaryFunctionExpression) and node.getname() in _FUNCTIONS:
                return _FUNCTIONS[node.getname()](*operands)
            raise SolverError(f"IPOPT cannot honour {name}: {node.getname()} has no derivative")

        walker = StreamBasedExpressionVisitor(beforeChild=leaf, exitNode=combine)
        return walker.walk_expression(expr.SumExpression([term, 0]))

    value = casadi.vertcat(*(translate(term, names[row]) for row, term in terms.items()))
    x, multipliers = casadi.vertcat(*symbols.values()), casadi.SX.sym("y", len(terms))
    hessian = casadi.triu(casadi.hessian(casadi.dot(multipliers, value), x)[0])
    return Nonlinear(
        np.array(list(terms), dtype=np.intp),
        np.array(list(symbols), dtype=np.intp),
        casadi.Function("value", [x], [value]),
        casadi.Function("jacobian", [x], [casadi.jacobian(value, x)]),
        casadi.Function("hessian", [x, multipliers], [hessian]),
    )
