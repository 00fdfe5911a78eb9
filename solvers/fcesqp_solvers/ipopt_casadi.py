"""The IPOPT that is bundled in CasADi's wheel."""

from importlib.metadata import version
from importlib.util import find_spec

from fcesqp_model.solving.contract import Availability, Task

from ._ipopt.callbacks import Callbacks
from ._ipopt.solver import IpoptSolver
from ._minimise.engine import Run, Stop


class Casadi(IpoptSolver):
    name = "casadi"

    def availability(self) -> Availability:
        if find_spec("casadi") is None:
            remedy = "run pip install casadi, or conda install -c conda-forge cyipopt"
            return Availability(usable=False, remedy=f"CasADi is not installed: {remedy}")
        return Availability(usable=True, version=f"CasADi {version('casadi')}")

    def minimise(self, asked: Run, task: Task) -> Stop:
        from ._ipopt.casadi_bridge import run_ipopt

        return run_ipopt(Callbacks(asked, task))
