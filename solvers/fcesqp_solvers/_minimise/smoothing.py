"""Minimising a program in which Eq. 18-1 is a `SmoothLoss`, in stages of ever smaller width.

That solves a compact model. For a full model with terms that native cannot take, it finds the
warm start.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fcesqp_model.formulation.problem import Problem

from .._program.program import Program
from .._program.smooth_loss import SmoothLoss
from .._program.splits import Splits
from .engine import Engine, Stop
from .search import Search

_WIDTHS = (1.0, 0.1, 0.01, 0.001)  # as shares of the mean residual, where the stage starts
_MOST_REPEATS = 8
_DRIFT = 1e-6


def solve_compact(
    program: Program, x: np.ndarray, loss: SmoothLoss, engine: Engine, known: np.ndarray | None
) -> Stop:
    """Minimise a program whose row ``loss.rows`` is −loss = 0 and lacks Eq. 18-1.

    With ``known`` multipliers, the start is warm.
    """
    lin, m, row = program.linear, program.n_constraints, loss.rows[0]
    variable = lin.column[lin.row == row]  # none, if it is fixed
    uses = np.isin(lin.column, variable) & (lin.row != row)
    others = [program.products.left, program.products.right, *(c.columns for c in program.curved)]
    is_only_a_cost = (
        len(variable) == 1
        and (lin.row[uses] == m).all()
        and not np.isin(variable, np.concatenate(others)).any()
        and program.lower[variable] <= 0
        and program.upper[variable] == np.inf
    )
    if is_only_a_cost:
        # Eq. 18-1 joins the objective, where line searches see it, and its row keeps loss at 0.
        loss = replace(loss, rows=np.array([m]), scale=lin.coefficient[uses].sum())
        lower, x = program.lower.copy(), x.copy()
        lower[variable], x[variable] = -np.inf, 0
        program = replace(program, lower=lower)
    else:
        # The row is divided by the size of the loss, so that its tolerance is a relative one.
        scale = np.ones(m + 1)
        scale[row] = 1 / (1 + loss.problem.objective(loss.membership_at(x)))
        scaled = lin._replace(coefficient=scale[lin.row] * lin.coefficient)
        program = replace(program, linear=scaled, constant=scale * program.constant)
        loss = replace(loss, scale=scale[row])
    return _run_stages(program, x, loss, engine, known, _WIDTHS[0 if known is None else 1 :])


def find_warm_start(
    program: Program, x: np.ndarray, loss: SmoothLoss, engine: Engine
) -> Stop | None:
    """A point near a minimum of a full model, or None if its residuals have been edited."""
    splits, problem, m = Splits(program), loss.problem, program.n_constraints
    # Eq. 18's rows come first among the splits, and users may have added more.
    is_pair = np.arange(len(splits.rows)) < problem.n_rows * (problem.n_rows + 1) // 2
    x = splits.tighten(x)
    parts = np.append(splits.over[is_pair], splits.under[is_pair])
    prices = (splits.price + splits.curvature)[parts]
    scale = prices.sum() / (2 * problem.weights.sum() ** 2)
    stated = splits.price[parts] @ x[parts] + splits.curvature[parts] @ x[parts] ** 2
    if not (scale > 0 and np.isclose(stated, scale * problem.objective(loss.membership_at(x)))):
        return None
    reduced = splits.without(is_pair, np.zeros(len(is_pair)))
    columns = np.searchsorted(reduced.columns, loss.columns)
    loss = replace(loss, rows=np.array([len(reduced.rows)]), columns=columns, scale=scale)
    stop = _run_stages(reduced.program, x[reduced.columns], loss, engine, None, _WIDTHS)
    multipliers = np.full(m, np.nan)
    x[reduced.columns], multipliers[reduced.rows] = stop.x, stop.multipliers
    return replace(stop, x=splits.tighten(x), multipliers=multipliers)


def _run_stages(
    program: Program,
    x: np.ndarray,
    loss: SmoothLoss,
    engine: Engine,
    known: np.ndarray | None,
    widths: Sequence[float],
) -> Stop:
    """Each stage's loss is shifted so that it equals Eq. 18-1 where the stage starts."""
    problem, row, iterations = loss.problem, loss.rows[0], 0
    is_cost = row == program.n_constraints
    shares = list(widths) if problem.loss == "absolute" else [widths[-1]]
    exact = problem.objective(loss.membership_at(x))
    for stage, share in enumerate(shares + shares[-1:] * _MOST_REPEATS):
        smooth = replace(loss, width=share * _mean_residual(problem, exact))
        constant = program.constant.copy()
        constant[row] += (shift := loss.scale * exact - smooth.values(x)[0])
        staged = replace(program, constant=constant, curved=(*program.curved, smooth))
        price = abs(loss.scale) if is_cost and loss.scale else 1.0
        barrier = price * min(0.01 * smooth.width * problem.n_rows / problem.n_clusters, 0.1)
        magnify = max(1.0, 100 / (price * max(exact, 1e-2))) if is_cost else 1.0
        search = Search(Splits(staged), x, engine)
        stop = search.run_whole("smoothed", known, barrier=barrier, magnify=magnify)
        x, known, iterations = stop.x, stop.multipliers, iterations + (stop.iterations or 0)
        exact = problem.objective(loss.membership_at(x))
        # Where the loss is constrained, the last stage is repeated until it is the exact one.
        drift = abs(smooth.values(x)[0] + shift - loss.scale * exact)
        is_exact = is_cost or drift <= _DRIFT
        if stop.status != "locally_optimal" or (stage >= len(shares) - 1 and is_exact):
            break
    return replace(stop, iterations=iterations, costs=staged.reduced_costs(x, stop.multipliers))


def _mean_residual(problem: Problem, objective: float) -> float:
    return max(objective / problem.weights.sum() ** 2, 1e-5)
