"""Hands our callbacks to CasADi's IPOPT, so that CasADi derives nothing and copies little."""

from collections.abc import Callable, Sequence
from typing import Any

import casadi
import numpy as np

from fcesqp_model.errors import SolverError

from .._minimise.engine import Stop
from .callbacks import Callbacks
from .threads import one_thread


class _Function(casadi.Callback):
    """A NumPy function of dense vectors, with one result per output, as a CasADi function."""

    def __init__(
        self,
        name: str,
        sizes: Sequence[int],
        outputs: Sequence[tuple[casadi.Sparsity, Callable[..., Any]]],
    ) -> None:
        super().__init__()
        self.sizes, self.outputs = sizes, outputs
        self.construct(name, {})

    def get_n_in(self) -> int:
        return len(self.sizes)

    def get_n_out(self) -> int:
        return len(self.outputs)

    def get_sparsity_in(self, i: int) -> casadi.Sparsity:
        return casadi.Sparsity.dense(self.sizes[i], 1) if self.sizes[i] else casadi.Sparsity(0, 0)

    def get_sparsity_out(self, i: int) -> casadi.Sparsity:
        return self.outputs[i][0]

    def has_eval_buffer(self) -> bool:
        return True

    def eval_buffer(self, arguments: Sequence[Any], results: Sequence[Any]) -> int:
        inputs = [
            np.frombuffer(argument) if argument else np.zeros(size)
            for argument, size in zip(arguments, self.sizes, strict=True)
        ]
        for result, (_, function) in zip(results, self.outputs, strict=True):
            if result:
                np.frombuffer(result)[:] = function(*inputs)
        return 0


def run_ipopt(run: Callbacks) -> Stop:
    program, dense = run.program, casadi.Sparsity.dense
    n, m = program.n_variables, program.n_constraints
    f = (dense(1, 1), lambda x, _: run.objective(x))
    g = (dense(m, 1), lambda x, _: run.constraints(x))
    gradient = (dense(n, 1), lambda x, _: run.gradient(x))
    jacobian = (_sparsity(m, n, *run.jacobianstructure()), lambda x, _: run.jacobian(x))
    upper = _sparsity(n, n, *reversed(run.hessianstructure()))
    hessian = (upper, lambda x, _, factor, multipliers: run.hessian(x, multipliers, factor))
    halt = (dense(1, 1), lambda *_: not run.intermediate())

    values = _Function("values", [n, 0], [f, g])
    options: dict[str, Any] = {
        "grad_f": _Function("grad_f", [n, 0], [f, gradient]),
        "jac_g": _Function("jac_g", [n, 0], [g, jacobian]),
        "hess_lag": _Function("hess_lag", [n, 0, 1, m], [hessian]),
        "iteration_callback": _Function("halt", [0] * casadi.nlpsol_n_out(), [halt]),
        "no_nlp_grad": True,
        "calc_lam_p": False,
        "print_time": False,
        "show_eval_warnings": False,
        "ipopt": run.defaults | run.options,
    }
    x = casadi.MX.sym("x", n)
    objective, constraints = values(x, casadi.MX(0, 0))
    stated: Any = {"x": x, "f": objective, "g": constraints}
    known = run.centred
    duals = {"lam_g0": known.rows, "lam_x0": known.upper - known.lower} if known else {}
    try:
        ipopt = casadi.nlpsol("ipopt", "ipopt", stated, options)
        with one_thread("casadi"):
            found = ipopt(
                x0=run.start,
                lbx=program.lower,
                ubx=program.upper,
                lbg=program.row_lower,
                ubg=program.row_upper,
                **duals,
            )
    except (RuntimeError, NotImplementedError) as error:
        cause = str(error).strip().splitlines()[-1].split(": ", 1)[-1]
        raise SolverError(
            f"IPOPT failed with the options {dict(run.task.options)}: {cause}"
        ) from error
    point, multipliers = found["x"].full().ravel(), found["lam_g"].full().ravel()
    return run.stop(point, multipliers, ipopt.stats()["return_status"], "CasADi")


def _sparsity(height: int, width: int, rows: np.ndarray, columns: np.ndarray) -> casadi.Sparsity:
    starts = np.searchsorted(columns, np.arange(width + 1))
    return casadi.Sparsity(height, width, starts.tolist(), rows.tolist())
