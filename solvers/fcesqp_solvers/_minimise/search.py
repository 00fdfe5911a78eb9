"""Running an engine on a program with some splits folded, and keeping the best point seen."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from fcesqp_model.solving.contract import FEASIBILITY_TOLERANCE

from .._program.splits import Splits
from .engine import Engine, Pace, Run, Stop
from .warm_start import fit_multipliers

# At a warm start the barrier is the larger of these two, as its error grows with the residuals.
_BARRIER = 2e-5
_BARRIER_PER_RESIDUAL = 2e-3
_ASTRAY = 0.02  # a run is given up when this many signs have changed per open residual
_QUICK_ITERATIONS = 30  # and a quick one also after this many
_SIGN_TOLERANCE = 1e-7
_LEAST_SLOPE = 1e-4  # an exact fit under squared loss still needs a tolerance above 0


class Search:
    """Keeps the best feasible point of its runs; until there is one, the start.

    Attributes:
        certain: The splits whose residual cannot be negative, which are always folded.
        barrier: IPOPT's barrier parameter at a warm start.
        force: About the most that the residuals can pull on one variable.
    """

    def __init__(self, splits: Splits, x: np.ndarray, engine: Engine) -> None:
        self.splits, self.engine = splits, engine
        self.certain = splits.can_fold & splits.never_negative()
        self.best, self.least = splits.tighten(x), np.inf
        n_splits, is_absolute = max(len(splits.rows), 1), splits.can_fold.any()
        residual = np.abs(splits.residuals(self.best)).sum() / n_splits
        barrier = max(_BARRIER, _BARRIER_PER_RESIDUAL * residual * is_absolute)
        self.barrier = splits.typical_price * barrier
        # A variable is in M of the M²/2 residuals, where |r| has a slope of 1 and r² one of 2r.
        slope = 1.0 if is_absolute else max(2 * residual, _LEAST_SLOPE)
        self.force = splits.typical_price * slope * float(np.sqrt(2 * n_splits))
        self._offer(self.best)

    def run_whole(self, pace: Pace, known: np.ndarray | None = None, **settings: Any) -> Stop:
        """One run that guesses no sign. ``settings`` are fields of its `Run`."""
        guessed = np.zeros(len(self.certain))
        stop = self.run(self.best, pace, guessed, known, lambda run, _: replace(run, **settings))
        return stop if stop.status == "locally_optimal" else self.cut_short(stop)

    def run(
        self,
        start: np.ndarray,
        pace: Pace,
        guessed: np.ndarray,
        known: np.ndarray | None,
        narrow: Callable[[Run, np.ndarray], Run],
    ) -> Stop:
        """One run, with its point and multipliers given for the whole program.

        Args:
            start: A point of the whole program.
            pace: As for `Run`.
            guessed: The sign of each split that is to be folded, and 0 for the others.
            known: The multipliers known at a warm start, with NaN for the rest.
            narrow: Makes the last changes, given which of the program's columns are left.
        """
        reduced, seen = self.splits.fold(self.certain + guessed), 0
        program, x = reduced.program, start[reduced.columns]
        multipliers = reduced.folded_multipliers.copy()
        if not len(x):
            return Stop(start, multipliers, "locally_optimal", "nothing is left to choose", 0)

        def expand(x: np.ndarray) -> np.ndarray:
            whole = start.copy()
            if np.isfinite(x).all():
                whole[reduced.columns] = x
            return self.splits.tighten(whole)

        def watch(x: np.ndarray) -> bool:
            nonlocal seen
            seen += 1
            self._offer(whole := expand(x))
            is_slow = pace == "quick" and seen > _QUICK_ITERATIONS
            return not (self.engine.must_stop() or is_slow or self.is_astray(whole, guessed))

        if program.curved:
            x = program.inside(x, 1e-4 if known is None else 1e-10)
        fitted = None if known is None else fit_multipliers(Splits(program), x, known[reduced.rows])
        asked = Run(program, x, watch, pace, fitted, self.barrier)
        stop = self.engine.minimise(narrow(asked, reduced.columns))
        multipliers[reduced.rows] = stop.multipliers
        return replace(stop, x=expand(stop.x), multipliers=multipliers)

    def changed(self, x: np.ndarray, guessed: np.ndarray) -> np.ndarray:
        """Which residuals have left their ``guessed`` sign."""
        return guessed * self.splits.residuals(x) < -_SIGN_TOLERANCE

    def is_astray(self, x: np.ndarray, guessed: np.ndarray) -> bool:
        n_open = np.sum((guessed == 0) & ~self.certain)
        return bool(self.changed(x, guessed).sum() > _ASTRAY * n_open)

    def cut_short(self, stop: Stop) -> Stop:
        """``stop`` as the end of a search that did not finish: at the best feasible point seen."""
        status = "time_limit" if stop.status == "locally_optimal" else stop.status
        return replace(stop, x=self.best if self.least < np.inf else stop.x, status=status)

    def _offer(self, x: np.ndarray) -> None:
        program = self.splits.program
        values = program.values(x)
        self.engine.report(values[-1])
        if program.violation(x, values) <= FEASIBILITY_TOLERANCE / 10 and values[-1] < self.least:
            self.best, self.least = x, values[-1]
