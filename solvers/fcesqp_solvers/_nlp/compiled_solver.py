"""What the back ends that take the compiled form share: IPOPT by either route, and Drake."""

import signal
import threading
import time
from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

import numpy as np
from threadpoolctl import threadpool_limits

from fcesqp_model.solving.contract import ModelSolver, Outcome, Task

from .program import Program
from .rounds import Stop, Watch, minimise_in_rounds

_LOCK = threading.Lock()  # neither MUMPS nor CasADi's algebra is thread-safe


class CompiledSolver(ModelSolver):
    """Compiles the model, and has an engine minimise it."""

    beyond_quadratic: ClassVar[bool] = True

    @abstractmethod
    def minimise(self, program: Program, x: np.ndarray, task: Task, watch: Watch) -> Stop:
        """Run the engine from ``x``. If ``watch`` stops it, the status is ``"time_limit"``."""

    def solve(self, task: Task) -> Outcome:
        from fcesqp_model.formulation.state import collector_paused, load_values, read_membership

        from .compiler import compile_model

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
            # A MUMPS built on OpenMP adds up in another order on each threaded run.
            with _interrupt_deferred() as interrupted, threadpool_limits(1, "openmp"):
                stop = minimise_in_rounds(
                    compiled.program,
                    np.array([variable.value for variable in compiled.variables], np.float64),
                    engine=lambda program, x, watch: self.minimise(program, x, task, watch),
                    warm=task.warm,
                    report=lambda objective: task.report(compiled.unit * objective),
                    must_stop=lambda: interrupted() or task.out_of_time(),
                )
            load_values(compiled.variables, stop.x.tolist())
            duals = None
            if stop.status == "locally_optimal":
                all_duals = -compiled.unit * stop.multipliers
                duals = _hand_back_duals(model, compiled.constraints, all_duals)
        membership = read_membership(model)
        return Outcome(membership, stop.status, stop.message, stop.iterations, duals, None, seconds)


def _hand_back_duals(model: Any, constraints: list[Any], duals: np.ndarray) -> np.ndarray:
    """The duals of the row sums. All duals go into the suffix ``model.dual``, if there is one."""
    from fcesqp_model.formulation.state import dual_suffix, row_sum_duals

    if (suffix := dual_suffix(model)) is not None:
        suffix.update(zip(constraints, duals.tolist(), strict=True))
    dual_of = dict(zip(map(id, constraints), duals.tolist(), strict=True))
    return row_sum_duals(model, lambda row: dual_of.get(id(row)))


@contextmanager
def _interrupt_deferred() -> Iterator[Callable[[], bool]]:
    """Note a Ctrl-C and act on it afterwards: compiled solvers swallow one raised in a callback."""
    pressed = threading.Event()
    previous = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(previous):
        yield pressed.is_set
        return
    signal.signal(signal.SIGINT, lambda *_: pressed.set())
    try:
        yield pressed.is_set
    finally:
        signal.signal(signal.SIGINT, previous)
        if pressed.is_set():
            previous(signal.SIGINT, None)
