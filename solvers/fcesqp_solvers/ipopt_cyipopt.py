"""The system's IPOPT, through cyipopt."""

from contextlib import suppress
from typing import Any

from fcesqp_model.errors import SolverError, install_hint
from fcesqp_model.solving.contract import Availability, Task

from ._ipopt.callbacks import RETURN_CODES, Callbacks
from ._ipopt.solver import IpoptSolver
from ._minimise.engine import Run, Stop


class Cyipopt(IpoptSolver):
    name = "cyipopt"

    def availability(self) -> Availability:
        try:
            import cyipopt
        except ImportError as error:
            remedy = (
                f"{error}: run conda install -c conda-forge cyipopt, "
                f"or with a system IPOPT {install_hint('cyipopt')}"
            )
            return Availability(usable=False, remedy=remedy)
        ipopt = ".".join(map(str, cyipopt.IPOPT_VERSION))
        return Availability(usable=True, version=f"cyipopt {cyipopt.__version__}, IPOPT {ipopt}")

    def minimise(self, asked: Run, task: Task) -> Stop:
        import cyipopt

        from ._ipopt.threads import one_thread

        run, program = Callbacks(asked, task), asked.program
        ipopt = cyipopt.Problem(
            n=program.n_variables,
            m=program.n_constraints,
            problem_obj=run,
            lb=program.lower,
            ub=program.upper,
            cl=program.row_lower,
            cu=program.row_upper,
        )
        for name, value in run.defaults.items():
            ipopt.add_option(name, value)
        for name, value in run.options.items():
            _add_option(ipopt, name, value)
        with one_thread("cyipopt"):
            point, found = ipopt.solve(*(run.centred or [run.start]))
        known = RETURN_CODES.get(found["status"])
        verdict = known[0] if known else found["status_msg"].decode()
        return run.stop(point, found["mult_g"], verdict, "cyipopt")


def _add_option(ipopt: Any, name: str, value: Any) -> None:
    """Set a user's option. cyipopt rejects an integer for a real one, and IPOPT prints why."""
    from pyomo.common.tee import capture_output

    with capture_output(capture_fd=True):
        for attempt in (value, float(value)) if isinstance(value, int) else (value,):
            with suppress(TypeError):
                return ipopt.add_option(name, attempt)
    raise SolverError(f"IPOPT has no option {name}, or it cannot be {value!r}")
