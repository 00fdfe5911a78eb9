"""The paper's Algorithm 1: active-set SQP with a quasi-Newton Hessian, by SciPy's SLSQP.

It works on x, the M·K memberships flattened row by row (Eq. 20), under A x = 1 (Eqs. 19 and 21).
A quasi-Newton method needs a smooth objective, so |r| becomes √(r² + ε²) for ever smaller ε.
"""

from importlib.metadata import version

import numpy as np
from scipy.optimize import minimize

from fcesqp_model.formulation.problem import Problem
from fcesqp_model.solving.contract import Availability, Outcome, Solver, Status, Task

_MAX_MEMBERSHIPS = 600  # SLSQP's matrices are dense, and each iteration is cubic in M·K
_WIDTHS = (1e-1, 1e-2, 1e-3, 1e-4, 1e-5)
_STATUS: dict[int, Status] = {0: "locally_optimal", 9: "iteration_limit"}


class _OutOfTime(Exception):
    pass


class Sqp(Solver):
    name = "sqp"

    def availability(self) -> Availability:
        return Availability(usable=True, version=f"SciPy {version('scipy')}")

    def row_limit(self, n_clusters: int) -> int:
        return _MAX_MEMBERSHIPS // n_clusters

    def solve(self, task: Task) -> Outcome:
        problem, (n, k) = task.problem, task.start.shape
        row_sums = np.kron(np.eye(n), np.ones(k))
        best, least, iterations = task.start, problem.objective(task.start), 0

        def after_iteration(x: np.ndarray) -> None:
            nonlocal best, least, iterations
            iterations += 1
            task.report(objective := problem.objective(x.reshape(n, k)))
            if task.log:
                print(f"iteration {iterations}: objective {objective:.8g}")
            if objective < least:
                best, least = x.reshape(n, k).copy(), objective
            if task.out_of_time():
                raise _OutOfTime

        widths = _WIDTHS[-2:] if task.warm else _WIDTHS
        x = task.start.ravel()
        for width in widths if problem.loss == "absolute" else (None,):
            try:
                found = minimize(
                    _smoothed,
                    x,
                    args=(problem, width),
                    method="SLSQP",
                    jac=True,
                    bounds=[(0, None)] * len(x),  # with the row sums, x ≤ 1 follows
                    constraints={
                        "type": "eq",
                        "fun": lambda x: row_sums @ x - 1,
                        "jac": lambda _: row_sums,
                    },
                    callback=after_iteration,
                    options={"maxiter": 2000, "ftol": 1e-9, **task.options},
                )
            except _OutOfTime:
                return Outcome(best, "time_limit", "stopped at the time limit", iterations)
            x, status = found.x, _STATUS.get(found.status, "error")
            if status != "locally_optimal":
                return Outcome(best, status, found.message, iterations)
        duals = found.get("multipliers")  # SciPy has them from version 1.16
        duals = None if duals is None else duals[:n] / _scale(problem)
        return Outcome(x.reshape(n, k), status, found.message, iterations, duals)


def _scale(problem: Problem) -> float:
    """What brings the gradient to about 1, where SLSQP's first Hessian, the identity, fits."""
    return problem.n_rows / problem.weights.sum() ** 2


def _smoothed(x: np.ndarray, problem: Problem, width: float | None) -> tuple[float, np.ndarray]:
    """The scaled objective and its gradient; a width of None gives the squared loss."""
    p, w = x.reshape(problem.n_rows, -1), problem.weights
    residual = p @ p.T - problem.matrix
    loss = np.square(residual) if width is None else np.hypot(residual, width)
    slope = 2 * residual if width is None else residual / loss
    gradient = 2 * w[:, None] * (slope @ (w[:, None] * p))
    return _scale(problem) * (w @ loss @ w), _scale(problem) * gradient.ravel()
