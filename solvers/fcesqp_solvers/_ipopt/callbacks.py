"""IPOPT's options, return codes and callbacks, which are the same by either route."""

from typing import Any

import numpy as np

from fcesqp_model.errors import SolverError
from fcesqp_model.solving.contract import Status, Task

from .._nlp.centring import centre
from .._nlp.compiled_solver import CompiledSolver
from .._nlp.program import Program
from .._nlp.rounds import Stop, Watch

_MAX_MEMBERSHIPS = 6000  # M·K; each iteration factorises a dense matrix of this order

# IPOPT's ApplicationReturnStatus. Any other code is an error.
RETURN_CODES: dict[int, tuple[str, Status]] = {
    0: ("Solve_Succeeded", "locally_optimal"),
    1: ("Solved_To_Acceptable_Level", "locally_optimal"),
    2: ("Infeasible_Problem_Detected", "locally_infeasible"),
    5: ("User_Requested_Stop", "time_limit"),
    6: ("Feasible_Point_Found", "locally_optimal"),
    -1: ("Maximum_Iterations_Exceeded", "iteration_limit"),
    -4: ("Maximum_CpuTime_Exceeded", "time_limit"),
    -5: ("Maximum_WallTime_Exceeded", "time_limit"),
    -12: ("Invalid_Option", "error"),
}
_STATUS = dict(RETURN_CODES.values())

_ALWAYS = {
    "sb": "yes",  # no banner
    "option_file_name": "",  # a stray ipopt.opt must not change the answer
    "constr_viol_tol": 1e-7,
    "acceptable_constr_viol_tol": 1e-6,
}
_COLD = {"mu_strategy": "adaptive", "tol": 1e-7}
_WARM: dict[str, Any] = {
    "mu_init": 1e-5,
    "mu_superlinear_decrease_power": 1.7,  # from there, one reduction reaches the tolerance
    "tol": 1e-7,
    "nlp_scaling_method": "none",
    "mumps_pivot_order": 6,  # QAMD, which expects dense rows
    "mumps_scaling": 0,
    "mumps_permuting_scaling": 0,
    "mumps_pivtol": 1e-10,
    "fast_step_computation": "yes",
    "warm_start_init_point": "yes",
    "warm_start_bound_push": 1e-12,
    "warm_start_bound_frac": 1e-12,
    "warm_start_mult_bound_push": 1e-12,
}


class IpoptSolver(CompiledSolver):
    def row_limit(self, n_clusters: int) -> int:
        return min(super().row_limit(n_clusters), _MAX_MEMBERSHIPS // n_clusters)


class Callbacks:
    """One run of IPOPT on a program. The method names are the ones that cyipopt calls."""

    def __init__(self, program: Program, x: np.ndarray, task: Task, watch: Watch) -> None:
        self.program, self.task, self.watch, self.iterations = program, task, watch, -1
        if program.nonlinear is not None:  # IPOPT scales by the slopes here, and log has none at 0
            margin = 1e-4 * np.minimum(program.upper - program.lower, 1)
            x = np.clip(x, program.lower + margin, program.upper - margin)
        self.centred = centre(program, x, _WARM["mu_init"]) if task.warm else None
        self.start = x if self.centred is None else self.centred.x
        self._in_jacobian = program.first_pattern.rows < program.n_constraints
        self._valued = self._differentiated = np.full_like(x, np.nan)

    def defaults(self) -> dict[str, Any]:
        """Our options. The user's own take precedence."""
        return {
            **_ALWAYS,
            **(_WARM if self.task.warm else _COLD),
            "print_level": 5 if self.task.log else 0,
            # Terms such as log P are undefined just outside the bounds.
            "bound_relax_factor": 1e-10 if self.program.nonlinear is None else 0.0,
        }

    def stop(self, x: np.ndarray, multipliers: np.ndarray, verdict: str, route: str) -> Stop:
        if verdict == "Invalid_Option":
            raise SolverError(f"IPOPT refused one of the options {dict(self.task.options)}")
        status = _STATUS.get(verdict, "error")
        verdict = "stopped at the time limit" if verdict == "User_Requested_Stop" else verdict
        return Stop(x, multipliers, status, f"{verdict}, through {route}", max(self.iterations, 0))

    def objective(self, x: np.ndarray) -> float:
        return self._values(x)[-1]

    def constraints(self, x: np.ndarray) -> np.ndarray:
        return self._values(x)[:-1]

    def gradient(self, x: np.ndarray) -> np.ndarray:
        gradient, in_gradient = np.zeros(len(x)), ~self._in_jacobian
        gradient[self.program.first_pattern.columns[in_gradient]] = self._slopes(x)[in_gradient]
        return gradient

    def jacobianstructure(self) -> tuple[np.ndarray, np.ndarray]:
        pattern = self.program.first_pattern
        return pattern.rows[self._in_jacobian], pattern.columns[self._in_jacobian]

    def jacobian(self, x: np.ndarray) -> np.ndarray:
        return self._slopes(x)[self._in_jacobian]

    def hessianstructure(self) -> tuple[np.ndarray, np.ndarray]:
        """The lower triangle."""
        return self.program.second_pattern.columns, self.program.second_pattern.rows

    def hessian(self, x: np.ndarray, multipliers: np.ndarray, factor: Any) -> np.ndarray:
        return self.program.second_derivatives(x, np.append(multipliers, factor))

    def intermediate(self, *_: Any) -> bool:
        """After each iteration. IPOPT asks for derivatives only at the points that it accepts."""
        self.iterations += 1  # the first call is for the start
        return self.watch(self._differentiated)

    def _values(self, x: np.ndarray) -> np.ndarray:
        if not np.array_equal(x, self._valued):
            self._valued, self._last_values = x.copy(), self.program.values(x)
        return self._last_values

    def _slopes(self, x: np.ndarray) -> np.ndarray:
        if not np.array_equal(x, self._differentiated):
            self._differentiated, self._last_slopes = x.copy(), self.program.first_derivatives(x)
        return self._last_slopes
