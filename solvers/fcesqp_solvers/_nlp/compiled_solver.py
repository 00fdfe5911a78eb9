"""What the back ends that take the compiled form share: IPOPT by either route, and Drake."""

from __future__ import annotations

import threading
import time
from abc import abstractmethod
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from fcesqp_model.solving.contract import ModelSolver, Outcome, Task

from .._signals import interrupt_deferred
from .engine import Engine, Round, Stop

if TYPE_CHECKING:
    from .compiler import Compiled

_LOCK = threading.Lock()  # neither MUMPS nor CasADi's algebra is thread-safe


class CompiledSolver(ModelSolver):
    """Compiles the model, and has an engine minimise it."""

    beyond_quadratic: ClassVar[bool] = True

    @abstractmethod
    def minimise(self, asked: Round, task: Task) -> Stop:
        """Run the engine once, with the options and the log of ``task``."""

    def solve(self, task: Task) -> Outcome:
        from fcesqp_model.formulation.state import collector_paused, load_values, read_membership

        from .compiler import compile_model
        from .strategy import minimise_model

        model, unit = task.model, float(task.problem.weights.mean()) ** 2
        with _LOCK, collector_paused():
            began = time.perf_counter()
            compiled = compile_model(model, self.name, self.beyond_quadratic, unit)
            seconds = time.perf_counter() - began
            if compiled.impossible:
                message = f"no values can satisfy {compiled.impossible[0]}"
                return Outcome(read_membership(model), "infeasible", message, 0)
            if not compiled.variables:
                return Outcome(read_membership(model), "globally_optimal", "all is fixed", 0)
            with interrupt_deferred() as interrupted, np.errstate(all="ignore"):
                engine = Engine(
                    lambda asked: self.minimise(asked, task),
                    report=lambda objective: task.report(compiled.unit * objective),
                    must_stop=lambda: interrupted() or task.out_of_time(),
                )
                stop = minimise_model(compiled, task, engine, self.beyond_quadratic)
            load_values(compiled.variables, stop.x.tolist())
            return _outcome(compiled, task, stop, seconds)


def _outcome(compiled: Compiled, task: Task, stop: Stop, seconds: float) -> Outcome:
    from fcesqp_model.formulation.multipliers import Multipliers
    from fcesqp_model.formulation.state import read_membership

    duals = multipliers = None
    if stop.status == "locally_optimal" and stop.costs is not None:
        rows, bounds = -compiled.unit * stop.multipliers, compiled.unit * stop.costs
        multipliers = Multipliers.of(
            zip(compiled.constraints, rows.tolist(), strict=False),  # all but the loss's row
            zip(compiled.variables, bounds.tolist(), strict=True),
        )
        duals = multipliers.of_row_sums(task.problem.n_rows)
    membership, why = read_membership(task.model), (stop.status, stop.message)
    return Outcome(membership, *why, stop.iterations, duals, None, seconds, multipliers)
