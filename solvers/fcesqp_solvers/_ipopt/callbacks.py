"""IPOPT's return codes and callbacks, which are the same by either route."""

from typing import Any

import numpy as np

from fcesqp_model.errors import SolverError
from fcesqp_model.solving.contract import Status, Task

from .._minimise.engine import Run, Stop
from .._options import plain_options
from .options import default_options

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


class Callbacks:
    """One run of IPOPT on a program. The method names are the ones that cyipopt calls."""

    def __init__(self, asked: Run, task: Task) -> None:
        from .._minimise.warm_start import centre

        self.program, self.task, self.watch, self.iterations = asked.program, task, asked.watch, -1
        self.defaults = plain_options(default_options(asked, task.log))
        self.options = plain_options(task.options)
        self.centred, self.start = None, asked.x
        if asked.multipliers is not None:
            self.centred = centre(asked.program, asked.x, asked.multipliers, asked.barrier)
            self.start = self.centred.x
        self._in_jacobian = asked.program.first_pattern.rows < asked.program.n_constraints
        self._valued = self._differentiated = np.full_like(asked.x, np.nan)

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
