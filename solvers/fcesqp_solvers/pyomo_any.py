"""Any solver that Pyomo can drive, as ``pyomo:NAME``."""

import io
import logging
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any

from fcesqp_model.errors import SolverError
from fcesqp_model.solving.contract import Availability, ModelSolver, Outcome, Status, Task

_LOCK = threading.RLock()  # Pyomo's temporary files and its logger are global
_CONTINUOUS = ("conopt", "ipopt", "minos", "snopt")  # these relax integer variables silently

# By Pyomo's TerminationCondition. It does not say whether "optimal" or "infeasible" is global.
_STATUS: dict[str, Status] = {
    "optimal": "locally_optimal",
    "locallyOptimal": "locally_optimal",
    "globallyOptimal": "globally_optimal",
    "maxTimeLimit": "time_limit",
    "maxIterations": "iteration_limit",
    "maxEvaluations": "iteration_limit",
    "infeasible": "locally_infeasible",
}


class PyomoSolver(ModelSolver):
    ADVICE = " (check its licence and its options)"

    def __init__(self, pyomo_name: str = "") -> None:
        self.pyomo_name, self.name = pyomo_name, f"pyomo:{pyomo_name}"

    def make(self) -> Any:
        """Pyomo's solver object."""
        import pyomo.environ as pyo

        if not self.pyomo_name:
            raise SolverError("give the name that Pyomo knows the solver by, as in pyomo:ipopt")
        return pyo.SolverFactory(self.pyomo_name)

    def availability(self) -> Availability:
        if not self.pyomo_name:
            return Availability(usable=True, version=f"Pyomo {version('pyomo')}")
        with _pyomo_messages():
            solver = self.make()
            if not solver.available(exception_flag=False):
                remedy = f"Pyomo cannot find {self.pyomo_name}: install it, or put it on the PATH"
            elif not solver.license_is_valid():
                remedy = f"{self.pyomo_name} is unlicensed: install its licence"
            else:
                return Availability(True, ".".join(map(str, solver.version() or ())))
        return Availability(usable=False, remedy=remedy)

    def solve(self, task: Task) -> Outcome:
        import pyomo.environ as pyo

        from fcesqp_model.formulation.state import dual_suffix, read_membership, row_sum_duals

        from ._nlp.compiler import refuse_integers

        if self.pyomo_name.rpartition(":")[2] in _CONTINUOUS:
            refuse_integers(task.model.component_data_objects(pyo.Var), self.name)
        options, seconds = dict(task.options), task.seconds_left()
        if seconds is not None and self.pyomo_name == "ipopt":  # Pyomo would only kill it
            options.setdefault("max_cpu_time", max(seconds, 1e-3))
        with self._dual_suffix(task.model):
            status, message = self.run(task.model, options, task.log, seconds)
            suffix = dual_suffix(task.model) if status == "locally_optimal" else None
            duals = row_sum_duals(task.model, suffix.get) if suffix else None
        if status == "iteration_limit" and (task.out_of_time() or "time" in message.lower()):
            status = "time_limit"  # AMPL's protocol has one code for all limits
        return Outcome(read_membership(task.model), status, message, duals=duals)

    def run(
        self, model: Any, options: dict[str, Any], log: bool, seconds: float | None
    ) -> tuple[Status, str]:
        """Solve any Pyomo model and load the answer. No answer is a `SolverError`."""
        from pyomo.common.tempfiles import TempfileManager

        with _pyomo_messages() as messages, TempfileManager:
            solver = self.make()
            solver.options.update(options)
            try:
                results = solver.solve(model, tee=log, load_solutions=False, timelimit=seconds)
            except subprocess.TimeoutExpired:
                return "time_limit", "it was ended at the time limit"
            except FileNotFoundError as error:
                raise self._no_solution(solver) from error
            except Exception as error:  # each of Pyomo's plug-ins raises its own kinds
                raise self._failure(f"{messages.getvalue()} {error}") from error
            verdict = results.solver
            status = _STATUS.get(str(verdict.termination_condition), "error")
            code = getattr(verdict, "id", None)
            if isinstance(code, int) and 100 <= code < 200:  # AMPL's "solved?", Pyomo's "optimal"
                status = "error"
            said = verdict.message if isinstance(verdict.message, str) else ""
            if len(results.solution):
                model.solutions.load_from(results)
            elif status.endswith("optimal") or (status == "error" and not said):
                raise self._no_solution(solver)
        return status, said.replace("\\x3a", ":") or str(verdict.termination_condition)

    @contextmanager
    def _dual_suffix(self, model: Any) -> Iterator[None]:
        """Ask AMPL-style solvers for duals. Others would raise if they had none."""
        import pyomo.environ as pyo
        from pyomo.opt import ProblemFormat

        writes = getattr(self.make(), "problem_format", lambda: None)()
        if writes != ProblemFormat.nl or model.component("dual") is not None:
            yield
            return
        model.dual = pyo.Suffix(direction=pyo.Suffix.IMPORT)
        try:
            yield
        finally:
            model.del_component("dual")

    def _no_solution(self, solver: Any) -> SolverError:
        return self._failure(f"{getattr(solver, '_log', None) or ''} it left no solution")

    def _failure(self, text: str) -> SolverError:
        cause = " ".join(text.split())[-400:]
        return SolverError(f"{self.name} failed: {cause}{self.ADVICE}")


@contextmanager
def _pyomo_messages() -> Iterator[io.StringIO]:
    """Collect what Pyomo would log to the screen, for the text of an error."""
    from pyomo.common.log import LoggingIntercept

    messages = io.StringIO()
    with _LOCK, LoggingIntercept(messages, "pyomo", logging.ERROR):
        yield messages
