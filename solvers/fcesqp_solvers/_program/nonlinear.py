"""Terms beyond quadratic, which users add. CasADi's algebra differentiates them exactly."""

from dataclasses import dataclass, replace
from typing import Any, Self

import casadi
import numpy as np

from .._refusals import SMOOTH_FUNCTIONS
from .._translate import translate

_FUNCTIONS = {name: getattr(casadi, "fabs" if name == "abs" else name) for name in SMOOTH_FUNCTIONS}


@dataclass(frozen=True)
class Nonlinear:
    """The `Curved` part that holds users' terms."""

    rows: np.ndarray
    columns: np.ndarray
    function: casadi.Function
    jacobian: casadi.Function
    hessian: casadi.Function

    def moved(self, rows: np.ndarray, columns: np.ndarray) -> Self:
        return replace(self, rows=rows, columns=columns)

    def values(self, x: np.ndarray) -> np.ndarray:
        return _nonzeros(self.function, x[self.columns])

    def first_entries(self) -> tuple[np.ndarray, np.ndarray]:
        row, column = self.jacobian.sparsity_out(0).get_triplet()
        return self.rows[row], self.columns[column]

    def first_derivatives(self, x: np.ndarray) -> np.ndarray:
        return _nonzeros(self.jacobian, x[self.columns])

    def second_entries(self) -> tuple[np.ndarray, np.ndarray]:
        row, column = self.hessian.sparsity_out(0).get_triplet()
        return self.columns[row], self.columns[column]

    def second_derivatives(self, x: np.ndarray, multipliers: np.ndarray) -> np.ndarray:
        return _nonzeros(self.hessian, x[self.columns], multipliers[self.rows])


def _nonzeros(function: Any, *arguments: np.ndarray) -> np.ndarray:
    """The entries of the function's result. A plain call spends its time on converting arrays."""
    inputs = [np.ascontiguousarray(argument, np.float64) for argument in arguments]
    result = np.empty(function.nnz_out(0))
    buffer, run = function.buffer()
    for i, values in enumerate(inputs):
        buffer.set_arg(i, values.data)
    buffer.set_res(0, result.data)
    run()
    return result


def differentiate(terms: dict[int, Any], names: dict[int, str], variables: list[Any]) -> Nonlinear:
    """Translate each row's Pyomo expression. ``names`` gives the row's component, for refusals."""
    column = {id(variable): i for i, variable in enumerate(variables)}
    symbols: dict[int, casadi.SX] = {}

    def symbol(variable: Any) -> casadi.SX:
        i = column[id(variable)]
        if i not in symbols:
            symbols[i] = casadi.SX.sym(f"x{i}")
        return symbols[i]

    refusals = (f"IPOPT cannot honour {names[row]}" for row in terms)
    pairs = zip(terms.values(), refusals, strict=True)
    value = casadi.vertcat(*(translate(term, symbol, _FUNCTIONS, why) for term, why in pairs))
    x, multipliers = casadi.vertcat(*symbols.values()), casadi.SX.sym("y", len(terms))
    hessian = casadi.triu(casadi.hessian(casadi.dot(multipliers, value), x)[0])
    return Nonlinear(
        np.array(list(terms), dtype=np.intp),
        np.array(list(symbols), dtype=np.intp),
        casadi.Function("value", [x], [casadi.densify(value)]),
        casadi.Function("jacobian", [x], [casadi.jacobian(value, x)]),
        casadi.Function("hessian", [x, multipliers], [hessian]),
    )
