"""Minimising a program in rounds, each without what looks settled at a warm start.

Only the few residuals near 0 can change sign, so the rest are folded into the objective (see
`splits`). A quick round also holds the variables that are pressed against their lower bound, and
anchors the others to the start by a weak spring. Without it, steps are wasted along the rotations
of P, which leave P Pᵀ as it is.

A round's answer stands only if it meets the first-order conditions of the whole program, with no
folding, holding or spring. The last round has none of them.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from .._program.program import Program
from .._program.splits import Splits
from .engine import Engine, Run, Stop
from .search import Search
from .warm_start import AT_BOUND

# For each round: how many residuals stay open each way of each variable, and the spring's
# stiffness as a share of the force on a variable.
_ROUNDS = [(6, 0.1), (10, 0.01), (16, 0.001), (24, 0.0), (48, 0.0)]
_NEAR = 4e-6  # any residual stays open if it is within this of 0, times that count
_DENSE_WORK_PER_RESIDUAL = 2.5e5  # of (M·K)³, the cost of the dense factorisation
_NEGLIGIBLE = 1e-6  # the share of the objective that wrong signs may hide
_GAP = 1e-5  # the share of the objective that the barrier may hide
_STATIONARY = 5e-4  # the share of the force on a variable that may be left unbalanced
_PRESSED = 0.01  # a variable is held if this share of the force presses it on its bound
_WORTH_HOLDING = 0.3  # with a smaller share held, a wrong guess costs more than the rest save


def minimise_in_rounds(
    program: Program, x: np.ndarray, engine: Engine, known: np.ndarray, quick: bool
) -> Stop:
    """Minimise from a warm start ``x``, with the ``known`` multipliers; NaN stands for unknown."""
    search = Search(Splits(program), x, engine)
    splits, x, iterations = search.splits, search.best, 0
    is_open, is_free = ~splits.can_fold, np.zeros(program.n_variables, dtype=bool)
    is_free[splits.over] = is_free[splits.under] = True
    may_hold = quick
    # Under terms beyond quadratic the start is rougher, and the first round would be wasted.
    for count, stiffness in [*_ROUNDS[bool(program.curved) :], (None, 0.0)]:
        if count is None:
            is_open[:], quick, may_hold = True, False, False
        else:
            is_open[splits.nearest_kinks(x, ~search.certain, count)] = True
            is_open |= ~search.certain & _is_near(splits, x, count)
        guessed = np.copysign(~(is_open | search.certain), splits.residuals(x))
        narrow = partial(_narrow, search.force, stiffness, is_free | (not may_hold))
        stop = search.run(x, "quick" if quick else "careful", guessed, known, narrow)
        iterations += stop.iterations or 0

        changed, converged = search.changed(stop.x, guessed), stop.status == "locally_optimal"
        is_sound = converged and _hides_little(splits, stop.x, changed)
        unbalanced = may_hold & (_imbalance(search, stop) > _STATIONARY * search.force)
        if is_sound and not unbalanced.any():
            return replace(stop, iterations=iterations)
        was_whole = not (may_hold or guessed.any())
        if was_whole or engine.must_stop() or stop.status == "iteration_limit":
            break
        is_open |= changed
        is_free |= unbalanced
        x = stop.x if is_sound else search.best
        known = stop.multipliers if converged else np.full_like(known, np.nan)
        quick &= converged or search.is_astray(stop.x, guessed)
    return replace(search.cut_short(stop), iterations=iterations)


def _hides_little(splits: Splits, x: np.ndarray, changed: np.ndarray) -> bool:
    """Whether the residuals that ``changed`` sign, each miscounted by 2|r|, are negligible.

    Added terms may cancel most of the objective, so the loss alone is a yardstick too.
    """
    costs = splits.price[splits.over] * np.abs(splits.residuals(x))
    size = max(abs(splits.program.values(x)[-1]), costs.sum())
    return bool(2 * costs[changed].sum() <= _NEGLIGIBLE * size)


def _is_near(splits: Splits, x: np.ndarray, count: int) -> np.ndarray:
    """Which residuals are so small that a step of several variables could change their sign.

    Each iteration factorises a dense matrix of order M·K. The more that costs, the more residuals
    can stay open beside it at little extra cost.
    """
    sizes, products = np.abs(splits.residuals(x)), splits.program.products
    order = np.count_nonzero(np.bincount(np.append(products.left, products.right)))
    share = min(order**3 / _DENSE_WORK_PER_RESIDUAL / max(len(sizes), 1), 1)
    return sizes <= max(_NEAR * count, np.quantile(sizes, share) if len(sizes) else 0)


def _imbalance(search: Search, stop: Stop) -> np.ndarray:
    """Each variable's reduced cost, or 0 where moving it would gain less than the barrier.

    It can move as far as its bound, or by cost / curvature. That is tiny for p log p near 0.
    """
    splits, program, x = search.splits, search.splits.program, stop.x
    cost = program.reduced_costs(x, stop.multipliers)
    room = np.where(cost > 0, x - program.lower, program.upper - x)
    curvature = np.zeros(len(x))
    for part in program.curved:
        row, column = part.second_entries()
        second = part.second_derivatives(x, np.append(stop.multipliers, 1))
        curvature += np.bincount(row, second * (row == column), len(x))
    move = np.minimum(room, np.abs(cost) / np.maximum(curvature, np.abs(cost) + 1e-300))
    imbalance = np.abs(cost) * (np.abs(cost) * move > search.barrier)
    imbalance[splits.over] = imbalance[splits.under] = 0
    return imbalance


def _narrow(
    force: float, stiffness: float, is_free: np.ndarray, asked: Run, columns: np.ndarray
) -> Run:
    """``asked`` with variables held and, if it is quick, with a spring and its own tolerances."""
    program, x, lin = asked.program, asked.x, asked.program.linear
    assert asked.multipliers is not None
    is_low = x <= program.lower + AT_BOUND
    held = is_low & (program.reduced_costs(x, asked.multipliers) > _PRESSED * force)
    # An equation must keep a variable that can move either way, or it leaves no interior.
    is_inside = ~is_low & (x < program.upper - AT_BOUND)
    is_rigid = np.bincount(lin.row, is_inside[lin.column], program.n_constraints + 1) == 0
    is_rigid &= np.append(program.row_lower == program.row_upper, False)
    held[lin.column[is_rigid[lin.row]]] = False
    held &= ~is_free[columns]

    factors = np.union1d(program.products.left, program.products.right)
    held &= held.sum() >= _WORTH_HOLDING * len(factors)
    narrowed = replace(program, upper=np.where(held, program.lower, program.upper))
    if asked.pace != "quick":
        return replace(asked, program=narrowed)
    # About as many residuals end on the kink as there are factors, and each hides one gap.
    gap = _GAP * abs(program.values(x)[-1]) / max(len(factors), 1)
    return replace(
        asked,
        program=narrowed.anchored(factors, x[factors], stiffness * force),
        tolerance=_STATIONARY / 2 * force,
        gap=np.clip(gap, asked.barrier / 1e4, asked.barrier / 5),
    )
