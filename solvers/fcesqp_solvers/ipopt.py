"""IPOPT by the best route that is installed: cyipopt, or else CasADi's bundled copy."""

from fcesqp_model.solving.contract import Availability, Task

from ._ipopt.solver import IpoptSolver
from ._minimise.engine import Run, Stop
from .ipopt_casadi import Casadi
from .ipopt_cyipopt import Cyipopt


class Ipopt(IpoptSolver):
    name = "ipopt"

    def availability(self) -> Availability:
        return _route().availability()

    def minimise(self, asked: Run, task: Task) -> Stop:
        return _route().minimise(asked, task)


def _route() -> IpoptSolver:
    return Cyipopt() if Cyipopt().availability().usable else Casadi()
