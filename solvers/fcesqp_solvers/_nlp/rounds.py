"""Minimising a program in rounds, each without the residuals whose sign looks settled.

From a warm start, only the few residuals near 0 can change sign. The rest are folded into the
objective (see `splits`), and brought back for another round if one changes sign after all. The
last round folds nothing on a guess, so the answer is always a minimum of the whole program.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from fcesqp_model.solving.contract import FEASIBILITY_TOLERANCE, Status

from .program import Program
from .splits import Splits

Watch = Callable[[np.ndarray], bool]
"""To be called with each iterate. It returns whether to go on."""

_KINKS_PER_VARIABLE = [16, 32, 64]  # how many residuals stay open, round by round
_ASTRAY = 0.02  # a round is given up when this many signs have changed per open residual
_SIGN_TOLERANCE = 1e-7
_NEGLIGIBLE = 1e-6  # the share of the objective that wrong signs may hide


@dataclass(frozen=True)
class Stop:
    """Where an engine stopped. The Lagrangian is f + multipliers · g."""

    x: np.ndarray
    multipliers: np.ndarray
    status: Status
    message: str
    iterations: int | None


Engine = Callable[[Program, np.ndarray, Watch], Stop]


def minimise_in_rounds(
    program: Program,
    x: np.ndarray,
    engine: Engine,
    warm: bool,
    report: Callable[[float], None],
    must_stop: Callable[[], bool],
) -> Stop:
    """Minimise from ``x``. If that stops early, the point is the best feasible one seen."""
    search = _Search(Splits(program), x, report, must_stop)
    splits, iterations = search.splits, 0
    certain = splits.can_fold & splits.never_negative()
    is_open = ~splits.can_fold
    for count in [*_KINKS_PER_VARIABLE, None] if warm else [None]:
        if count is None:
            is_open = ~certain
        else:
            is_open[splits.nearest_kinks(search.best, ~certain, count)] = True
        guessed = np.where(is_open | certain, 0, np.copysign(1, splits.residuals(search.best)))
        stop = search.run(engine, certain, guessed)
        iterations += stop.iterations or 0
        changed = search.changed(stop.x, guessed)
        hidden = (splits.price[splits.over] + splits.price[splits.under])[changed] @ np.abs(
            splits.residuals(stop.x)[changed]
        )
        settled = stop.status == "locally_optimal"
        settled &= not hidden > _NEGLIGIBLE * abs(program.values(stop.x)[-1])
        if settled or must_stop() or stop.status == "iteration_limit" or not guessed.any():
            break
        is_open |= changed
    if not settled:
        status = "time_limit" if stop.status == "locally_optimal" else stop.status
        stop = replace(stop, x=search.best if search.least < np.inf else stop.x, status=status)
    return replace(stop, iterations=iterations)


class _Search:
    """Runs rounds, and keeps the best feasible point; until there is one, the start."""

    def __init__(
        self,
        splits: Splits,
        x: np.ndarray,
        report: Callable[[float], None],
        must_stop: Callable[[], bool],
    ) -> None:
        self.splits, self.report, self.must_stop = splits, report, must_stop
        self.best, self.least = splits.tighten(x), np.inf
        self._offer(self.best)

    def run(self, engine: Engine, certain: np.ndarray, guessed: np.ndarray) -> Stop:
        """One round, with its point and multipliers given for the whole program."""
        reduced = self.splits.fold(certain + guessed)
        patience = _ASTRAY * np.sum((guessed == 0) & ~certain)

        def expand(x: np.ndarray) -> np.ndarray:
            whole = self.best.copy()
            if np.isfinite(x).all():
                whole[reduced.columns] = x
            return self.splits.tighten(whole)

        def watch(x: np.ndarray) -> bool:
            self._offer(whole := expand(x))
            return not self.must_stop() and bool(self.changed(whole, guessed).sum() <= patience)

        if len(reduced.columns):
            stop = engine(reduced.program, self.best[reduced.columns], watch)
        else:
            stop = Stop(np.empty(0), np.empty(0), "locally_optimal", "nothing is left to choose", 0)
        multipliers = reduced.folded_multipliers.copy()
        multipliers[reduced.rows] = stop.multipliers
        return replace(stop, x=expand(stop.x), multipliers=multipliers)

    def changed(self, x: np.ndarray, guessed: np.ndarray) -> np.ndarray:
        return guessed * self.splits.residuals(x) < -_SIGN_TOLERANCE

    def _offer(self, x: np.ndarray) -> None:
        program = self.splits.program
        values = program.values(x)
        self.report(values[-1])
        outside = np.maximum(program.lower - x, x - program.upper).max()
        feasible = max(program.violation(values), outside) <= FEASIBILITY_TOLERANCE / 10
        if feasible and values[-1] < self.least:
            self.best, self.least = x, values[-1]
