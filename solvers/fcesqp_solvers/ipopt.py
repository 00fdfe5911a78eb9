"""IPOPT by the best route that is installed: cyipopt, or else CasADi's bundled copy."""

import numpy as np

from fcesqp_model.solving.contract import Availability, Task

from .ipopt_casadi import Casadi
from .ipopt_common import IpoptSolver
from .ipopt_cyipopt import Cyipopt
from .program import Program
from .rounds import Stop, Watch


class Ipopt(IpoptSolver):
    name = "ipopt"

    def availability(self) -> Availability:
        return _route().availability()

    def minimise(self, program: Program, x: np.ndarray, task: Task, watch: Watch) -> Stop:
        return _route().minimise(program, x, task, watch)


def _route() -> IpoptSolver:
    return Cyipopt() if Cyipopt().availability().usable else Casadi()
