"""What the back ends that take the compiled form share: IPOPT by either route, and Drake."""

import signal
import threading
import time
from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from fcesqp_model.solving.contract import (
    FEASIBILITY_TOLERANCE,
    ModelSolver,
    Outcome,
    Status,
    Task,
)

from .program import Program
from .splits import Reduced, Splits

Watch = Callable[[np.ndarray], bool]
"""To be called with each iterate. It returns whether to go on."""

_LOCK = threading.Lock()  # neither MUMPS nor CasADi's algebra is thread-safe
_KEPT_PER_VARIABLE = 2.0
_ROUNDS = 5
_SIGN_TOLERANCE = 1e-7


@dataclass(frozen=True)
class Stop:
    """Where an engine stopped. The Lagrangian is f + multipliers · g."""

    x: np.ndarray
    multipliers: np.ndarray
    status: Status
    message: str
    iterations: int | None


class CompiledSolver(ModelSolver):
    """Compiles the model, and has an engine minimise it."""

    beyond_quadratic: ClassVar[bool] = True

    @abstractmethod
    def minimise(self, program: Program, x: np.ndarray, task: Task, watch: Watch) -> Stop:
        """Run the engine from ``x``. If ``watch`` stops it, the status is ``"time_limit"``."""

    def solve(self, task: Task) -> Outcome:
        from fcesqp_model.model_state import collector_paused, load_values, read_membership

        from .compiler import compile_model

        model = task.model
        with _LOCK, collector_paused():
            began = time.perf_counter()
            compiled = compile_model(model, self.name, self.beyond_quadratic)
            seconds = time.perf_counter() - began
            if compiled.impossible:
                message = f"no values can satisfy {compiled.impossible[0]}"
                return Outcome(read_membership(model), "infeasible", message, 0)
            x = np.array([variable.value for variable in compiled.variables], dtype=np.float64)
            signed = replace(task, report=lambda value: task.report(compiled.sense * value))
            stop = self._minimise_in_rounds(compiled.program, x, signed)
            load_values(compiled.variables, stop.x.tolist())
            duals = None
            if stop.status == "locally_optimal":
                duals = _row_sum_duals(
                    model, compiled.constraints, -compiled.sense * stop.multipliers
                )
        membership = read_membership(model)
        return Outcome(membership, stop.status, stop.message, stop.iterations, duals, None, seconds)

    def _minimise_in_rounds(self, program: Program, x: np.ndarray, task: Task) -> Stop:
        """Fold away the residuals whose sign looks settled, and bring back any that change it."""
        splits = Splits(program)
        best = _Best(splits, x, task)
        certain = splits.can_fold & splits.never_negative()
        open_ = ~splits.can_fold if task.warm else ~certain
        count = int(_KEPT_PER_VARIABLE * (program.n_variables - 2 * len(splits.rows)))
        iterations = 0
        for remaining in reversed(range(_ROUNDS)):
            residuals = splits.residuals(best.x)
            open_[np.argsort(np.where(certain, np.inf, np.abs(residuals)))[:count]] = True
            open_ |= (residuals == 0) | (remaining == 0)
            signs = np.where(certain, 1, np.where(open_, 0, np.sign(residuals)))
            reduced = splits.fold(signs)
            with _interrupt_deferred() as interrupted:

                def watch(x: np.ndarray, reduced: Reduced = reduced) -> bool:
                    best.offer(best.expand(reduced, x))
                    return not (interrupted() or task.out_of_time())

                stop = self.minimise(reduced.program, best.x[reduced.columns], task, watch)
            iterations += stop.iterations or 0
            x = best.expand(reduced, stop.x)
            changed = signs * splits.residuals(x) < -_SIGN_TOLERANCE
            if stop.status != "locally_optimal" or not changed[~certain].any():
                break
            best.offer(x)
            open_ |= changed
        if stop.status != "locally_optimal" and best.objective < np.inf:
            x = best.x
        multipliers = reduced.folded_multipliers.copy()
        multipliers[reduced.rows] = stop.multipliers
        return replace(stop, x=x, multipliers=multipliers, iterations=iterations)


class _Best:
    """The best feasible point seen so far, with tight auxiliaries; until then, the start."""

    def __init__(self, splits: Splits, x: np.ndarray, task: Task) -> None:
        self.splits, self.task = splits, task
        self.x, self.objective = splits.tighten(x), np.inf
        self.offer(self.x)

    def expand(self, reduced: Reduced, x: np.ndarray) -> np.ndarray:
        whole = self.x.copy()
        if np.isfinite(x).all():
            whole[reduced.columns] = x
        return self.splits.tighten(whole)

    def offer(self, x: np.ndarray) -> None:
        program = self.splits.program
        values = program.values(x)
        self.task.report(values[-1])
        outside = np.maximum(program.lower - x, x - program.upper).max(initial=0)
        feasible = max(program.violation(values), outside) <= FEASIBILITY_TOLERANCE / 10
        if feasible and values[-1] < self.objective:
            self.x, self.objective = x, values[-1]


def _row_sum_duals(model: Any, constraints: list[Any], duals: np.ndarray) -> np.ndarray:
    """The duals of the row sums. All duals go into the suffix ``model.dual``, if there is one."""
    if (suffix := model.component("dual")) is not None:
        suffix.clear()
        suffix.update(zip(constraints, duals.tolist(), strict=True))
    dual_of = dict(zip(map(id, constraints), duals.tolist(), strict=True))
    rows = model.component("row_sum") or {}
    return np.array(
        [dual_of.get(id(rows[i]), np.nan) if i in rows else np.nan for i in model.objects]
    )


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
