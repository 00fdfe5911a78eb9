"""The user's own licensed SNOPT: an AMPL-style executable named ``snopt`` on the PATH."""

from __future__ import annotations

import re
import shutil
from typing import TYPE_CHECKING

from fcesqp_model.errors import SolverError
from fcesqp_model.solving.contract import Availability

from .pyomo_any import PyomoSolver

if TYPE_CHECKING:
    from ._pyomo.route import Route

_PROBE_SECONDS = 20
_NEARLY_OPTIMAL = 102  # the driver's code for INFO 3, which SNOPT counts among its successes


class Snopt(PyomoSolver):
    def __init__(self) -> None:
        super().__init__("asl:snopt")
        self.name = "snopt"

    def route(self) -> Route:
        from ._pyomo.ampl import Ampl

        return Ampl("snopt", converged=(_NEARLY_OPTIMAL,))

    def availability(self) -> Availability:
        """Only a solve shows whether the executable is licensed, so this solves a tiny model."""
        if shutil.which("snopt") is None:
            remedy = "absent: put a licensed snopt executable on the PATH, or use snopt-drake"
            return Availability(usable=False, remedy=remedy)
        import pyomo.environ as pyo

        probe = pyo.ConcreteModel()
        probe.x = pyo.Var(bounds=(0, 2), initialize=0)
        probe.objective = pyo.Objective(expr=(probe.x - 1) ** 2)
        try:
            found = self.run(probe, {}, False, _PROBE_SECONDS)
            status, said = found.status, found.message
        except SolverError as error:
            status, said = "error", str(error).removesuffix(self.ADVICE)
        if status == "locally_optimal":
            version = re.search(r"SNOPT [\w.-]+", said)
            return Availability(usable=True, version=version[0] if version else "SNOPT")
        if re.search("licen[cs]", said, re.IGNORECASE):
            return Availability(usable=False, remedy=f"unlicensed: renew the licence ({said})")
        return Availability(usable=False, remedy=f"it fails on a tiny model: reinstall it ({said})")
