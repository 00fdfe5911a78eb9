"""Which way a compiled model is minimised, by its form and by how good its start is."""

from dataclasses import replace

import numpy as np

from fcesqp_model.errors import SolverError
from fcesqp_model.formulation.state import read_membership
from fcesqp_model.solving.contract import Task

from .._program.compiler import Compiled
from .._program.smooth_loss import SmoothLoss
from .._program.splits import Splits
from ..native import Native
from .engine import Engine, Stop
from .rounds import minimise_in_rounds
from .search import Search
from .smoothing import find_warm_start, solve_compact

_POLISH = {"tol": 3e-7, "max_iter": 4000}
_FEW_MEMBERSHIPS = 120  # up to here, the plain ways are as fast as any


def minimise_model(compiled: Compiled, task: Task, engine: Engine, has_paces: bool) -> Stop:
    """Minimise from the model's values."""
    program, loss = compiled.program, _loss(compiled, task)
    x = np.array([variable.value for variable in compiled.variables], np.float64)
    _refuse_undefined(compiled, x)
    known = _known_multipliers(compiled, task) if task.warm else None
    if compiled.loss_row is not None:
        return solve_compact(program, x, loss, engine, known)

    iterations, is_large = 0, has_paces and task.start.size > _FEW_MEMBERSHIPS
    if task.warm and not task.edited:
        x[loss.columns] = _polish(task).ravel()
    elif not task.warm and task.edited and is_large:
        near = find_warm_start(program, x, loss, engine) if len(loss.columns) else None
        if near is not None and engine.must_stop():
            return replace(near, status="time_limit")
        if near is not None and near.status == "locally_optimal":
            x, known, iterations = near.x, near.multipliers, near.iterations or 0
    if known is None:
        stop = Search(Splits(program), x, engine).run_whole("cold")
    else:
        # Quick rounds set their own tolerance, so they are not for a user who names one.
        stop = minimise_in_rounds(program, x, engine, known, is_large and "tol" not in task.options)
    costs = program.reduced_costs(stop.x, stop.multipliers)
    return replace(stop, iterations=iterations + (stop.iterations or 0), costs=costs)


def _loss(compiled: Compiled, task: Task) -> SmoothLoss:
    """Eq. 18-1 as a function of the program's columns, for the loss's row or the objective."""
    cells = task.model.membership.values()
    column_of = dict(zip(map(id, compiled.variables), range(len(compiled.variables)), strict=True))
    columns = np.array([column_of.get(id(cell), -1) for cell in cells]).reshape(task.start.shape)
    row = compiled.program.n_constraints if compiled.loss_row is None else compiled.loss_row
    free, membership = columns >= 0, read_membership(task.model)
    return SmoothLoss(np.array([row]), columns[free], task.problem, membership, free)


def _polish(task: Task) -> np.ndarray:
    """A hundred more of native's steps cost less than one of IPOPT's, and save several."""
    closer = Native().solve(Task(task.problem, task.start, task.deadline, _POLISH)).membership
    return min(task.start, closer, key=task.problem.objective)


def _known_multipliers(compiled: Compiled, task: Task) -> np.ndarray:
    """Those of the task, for the program's rows; NaN where it has none."""
    known = np.full(compiled.program.n_constraints, np.nan)
    if task.multipliers is not None:
        given = {id(part): value for part, value in task.multipliers.items(task.model)}
        found = [given.get(id(constraint)) for constraint in compiled.constraints]
        known[: len(found)] = np.array(found, np.float64) / -compiled.unit
    return known


def _refuse_undefined(compiled: Compiled, x: np.ndarray) -> None:
    """Name a term that has no value even just inside the bounds, where the solver will start."""
    program = compiled.program
    for part in program.curved:
        for row in part.rows[~np.isfinite(part.values(program.inside(x)))]:
            raise SolverError(
                f"{compiled.rows[row].name} is not a finite number at the start: "
                "bound its variables, or give them values at which it is"
            )
