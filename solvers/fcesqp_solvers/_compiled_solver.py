"""What the back ends that take the compiled form share: IPOPT by either route, and Drake."""

from __future__ import annotations

import threading
import time
from abc import abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from fcesqp_model.solving.contract import ModelSolver, Outcome, Task

from ._minimise.engine import Engine, Run, Stop
from ._signals import interrupt_deferred

if TYPE_CHECKING:
    from ._program.compiler import Compiled

_LOCK = threading.Lock()  # neither MUMPS nor CasADi's algebra is thread-safe


class CompiledSolver(ModelSolver):
    """Compiles the model, and has an engine minimise it.

    Attributes:
        beyond_quadratic: Whether the engine takes any smooth term.
        has_paces: Whether it adapts to a run's `Pace`, as the shortcuts for large models need.
    """

    beyond_quadratic: ClassVar[bool] = False
    has_paces: ClassVar[bool] = False

    @abstractmethod
    def minimise(self, asked: Run, task: Task) -> Stop:
        """Run the engine once, with the options and the log of ``task``."""

    def solve(self, task: Task) -> Outcome:
        from fcesqp_model.formulation.state import collector_paused, load_values, read_membership

        from ._minimise.strategy import minimise_model
        from ._program.compiler import compile_model
        from ._scaling import objective_unit

        model = task.model
        with _LOCK, collector_paused():
            began = time.perf_counter()
            unit = objective_unit(task)
            compiled = compile_model(model, self.name, self.beyond_quadratic, task.problem, unit)
            seconds = time.perf_counter() - began
            if compiled.impossible:
                message = f"no values can satisfy {compiled.impossible[0]}"
                return Outcome(read_membership(model), "infeasible", message, 0)
            if not compiled.variables:
                return Outcome(read_membership(model), "globally_optimal", "all is fixed", 0)
            next_step_is_late = _step_clock(task)
            with interrupt_deferred() as interrupted, np.errstate(all="ignore"):
                engine = Engine(
                    lambda asked: self.minimise(asked, task),
                    report=lambda objective: task.report(compiled.unit * objective),
                    must_stop=lambda: interrupted() or next_step_is_late(),
                )
                stop = minimise_model(compiled, task, engine, self.has_paces)
            load_values(compiled.variables, stop.x.tolist())
            return _outcome(compiled, task, stop, seconds)


def _step_clock(task: Task) -> Callable[[], bool]:
    """Asked between steps, it says whether one as long as the longest so far would end too late."""
    last, longest = time.monotonic(), 0.0

    def is_late() -> bool:
        nonlocal last, longest
        now = time.monotonic()
        last, longest = now, max(longest, now - last)
        return task.deadline is not None and now + longest > task.deadline

    return is_late


def _outcome(compiled: Compiled, task: Task, stop: Stop, seconds: float) -> Outcome:
    from fcesqp_model.formulation.multipliers import Multipliers
    from fcesqp_model.formulation.state import read_membership

    duals = multipliers = None
    if stop.status == "locally_optimal" and stop.costs is not None:
        rows, bounds = -compiled.unit * stop.multipliers, compiled.unit * stop.costs
        multipliers = Multipliers.of(
            zip(compiled.constraints, rows.tolist(), strict=False),
            zip(compiled.variables, bounds.tolist(), strict=True),
        )
        duals = multipliers.of_row_sums(task.problem.n_rows)
    membership, why = read_membership(task.model), (stop.status, stop.message)
    return Outcome(membership, *why, stop.iterations, duals, None, seconds, multipliers)
