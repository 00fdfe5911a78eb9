"""The IPOPT that is bundled in CasADi's wheel."""

from importlib.metadata import version

from fcesqp_model.solving.contract import Availability, Task

from ._ipopt.callbacks import Callbacks, IpoptSolver
from ._nlp.engine import Round, Stop


class Casadi(IpoptSolver):
    name = "casadi"

    def availability(self) -> Availability:
        return Availability(usable=True, version=f"CasADi {version('casadi')}")

    def minimise(self, asked: Round, task: Task) -> Stop:
        from ._ipopt.casadi_bridge import run_ipopt

        return run_ipopt(Callbacks(asked, task))
