"""The IPOPT that is bundled in CasADi's wheel."""

from importlib.metadata import version

import numpy as np

from fcesqp_model.solving.contract import Availability, Task

from ._ipopt.callbacks import Callbacks, IpoptSolver
from ._nlp.program import Program
from ._nlp.rounds import Stop, Watch


class Casadi(IpoptSolver):
    name = "casadi"

    def availability(self) -> Availability:
        return Availability(usable=True, version=f"CasADi {version('casadi')}")

    def minimise(self, program: Program, x: np.ndarray, task: Task, watch: Watch) -> Stop:
        from ._ipopt.casadi_bridge import run_ipopt

        return run_ipopt(Callbacks(program, x, task, watch))
