"""IPOPT by the best route that is installed: cyipopt, or else CasADi's bundled copy."""

import numpy as np

from fcesqp_model.solving.contract import Availability, Task

from ._ipopt.callbacks import IpoptSolver
from ._nlp.program import Program
from ._nlp.rounds import Stop, Watch
from .ipopt_casadi import Casadi
from .ipopt_cyipopt import Cyipopt


class Ipopt(IpoptSolver):
    name = "ipopt"

    def availability(self) -> Availability:
        return _route().availability()

    def minimise(self, program: Program, x: np.ndarray, task: Task, watch: Watch) -> Stop:
        return _route().minimise(program, x, task, watch)


def _route() -> IpoptSolver:
    return Cyipopt() if Cyipopt().availability().usable else Casadi()
