"""Any solver that Pyomo can drive, as ``pyomo:NAME``."""

from __future__ import annotations

import io
import logging
import subprocess
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from importlib.metadata import version
from typing import Any

from fcesqp_model.errors import FcesqpError, SolverError
from fcesqp_model.solving.contract import Availability, ModelSolver, Outcome, Task

from ._options import plain_options
from ._pyomo.route import Answer, Route

_LOCK = threading.RLock()  # Pyomo's temporary files, its logger and its redirections are global
# These would relax integers, ignore ordered sets, and call a step in the objective a minimum.
_GRADIENT_METHODS = ("conopt", "ipopt", "loqo", "minos", "snopt")


class PyomoSolver(ModelSolver):
    ADVICE = " (check its licence and its options)"

    def __init__(self, pyomo_name: str = "") -> None:
        self.pyomo_name, self.name = pyomo_name, f"pyomo:{pyomo_name}"
        self.takes_integers = not any(method in pyomo_name for method in _GRADIENT_METHODS)

    def route(self) -> Route:
        from ._pyomo.find import find_route

        if not self.pyomo_name:
            raise SolverError("give the name that Pyomo knows the solver by, as in pyomo:ipopt")
        return find_route(self.pyomo_name)

    def availability(self) -> Availability:
        if not self.pyomo_name:
            return Availability(usable=True, version=f"Pyomo {version('pyomo')}")
        with _quiet():
            try:
                return self.route().availability()
            except Exception as error:  # each of Pyomo's plug-ins raises its own kinds
                return Availability(usable=False, remedy=_one_line(str(error)))

    def solve(self, task: Task) -> Outcome:
        from fcesqp_model.formulation.checks import model_variables
        from fcesqp_model.formulation.state import read_membership

        from ._refusals import (
            SMOOTH_FUNCTIONS,
            refuse_functions,
            refuse_integers,
            refuse_non_algebraic,
        )
        from ._scaling import objective_magnified

        model = task.model
        refuse_non_algebraic(model, self.name, takes_sos=self.takes_integers)
        if not self.takes_integers:
            refuse_integers(model_variables(model), self.name)
            refuse_functions(model, self.name, SMOOTH_FUNCTIONS | _compiled_functions(model))
        with objective_magnified(task) as unit:
            found = self.run(model, plain_options(task.options), task.log, task.seconds_left())
        status, multipliers = found.status, found.multipliers and found.multipliers.times(unit)
        if status == "iteration_limit" and (task.out_of_time() or "time" in found.message.lower()):
            status = "time_limit"  # AMPL's protocol has one code for all limits
        has_duals = multipliers is not None and multipliers.constraints
        return Outcome(
            read_membership(model),
            status,
            found.message,
            found.iterations,
            multipliers.of_row_sums(task.problem.n_rows) if multipliers and has_duals else None,
            found.bound and unit * found.bound,
            multipliers=multipliers,
        )

    def run(
        self, model: Any, options: Mapping[str, Any], log: bool, seconds: float | None
    ) -> Answer:
        """Solve any Pyomo model. Ending with neither a point nor a reason is a `SolverError`."""
        with _quiet(show_output=log) as messages:
            try:
                found = self.route().run(model, options, log, seconds)
            except subprocess.TimeoutExpired:
                return Answer("time_limit", "it was ended at the time limit", has_point=False)
            except FcesqpError:
                raise
            except Exception as error:  # each of Pyomo's plug-ins raises its own kinds
                raise self._failure(model, options, f"{messages.getvalue()} {error}") from error
        if not found.has_point and (found.status == "error" or found.status.endswith("optimal")):
            raise self._failure(model, options, f"{found.message}: it left no solution")
        return found

    def _failure(self, model: Any, options: Mapping[str, Any], text: str) -> SolverError:
        """The error, with whatever the user gave that the solver may not have understood."""
        from fcesqp_model.formulation.checks import functions_used

        suspects = [f"the options {dict(options)}"] if options else []
        suspects += [
            " using ".join(filter(None, [row.name, ", ".join(sorted(functions))]))
            for row, functions in sorted(functions_used(model), key=lambda pair: not pair[1])[:3]
        ]
        given = f" with {'; '.join(suspects)}" if suspects else ""
        return SolverError(f"{self.name} failed{given}: {_one_line(text)}{self.ADVICE}")


def _compiled_functions(model: Any) -> set[str]:
    """The external functions that come from a library, which an AMPL-style solver can load."""
    from pyomo.core.base.external import AMPLExternalFunction, ExternalFunction

    functions = model.component_objects(ExternalFunction)
    return {f.getname() for f in functions if isinstance(f, AMPLExternalFunction)}


def _one_line(text: str) -> str:
    return " ".join(text.split())[-400:]


@contextmanager
def _quiet(show_output: bool = False) -> Iterator[io.StringIO]:
    """Collect what Pyomo logs, for the text of an error, and drop what solvers print."""
    from pyomo.common.log import LoggingIntercept
    from pyomo.common.tee import capture_output

    messages = io.StringIO()
    with (
        _LOCK,
        nullcontext() if show_output else capture_output(capture_fd=True),
        LoggingIntercept(messages, "pyomo", logging.ERROR),
    ):
        yield messages
