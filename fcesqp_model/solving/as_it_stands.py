"""Solving a user's model: read its edits, choose any labels, run a solver, and load the answer."""

import time
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..formulation.built import as_built, current_problem
from ..formulation.checks import model_variables
from ..formulation.edits import read_edits
from ..formulation.multipliers import Multipliers, load_multipliers
from ..formulation.problem import Problem
from ..formulation.rows import FEASIBILITY_TOLERANCE
from ..formulation.state import (
    load_labels,
    load_membership,
    load_values,
    read_membership,
)
from ..simplex import project_rows
from .choice import choose_solver
from .conflict import describe_conflict, membership_conflict
from .contract import Solver
from .driver import solve_instance
from .edited import model_instance
from .endings import proved_infeasible
from .instance import Instance
from .labelled import check_tangled, solve_labelled, solve_unheld
from .settings import Settings
from .solution import Solution
from .starts import Start


@dataclass(frozen=True)
class LastSolve:
    """What a model keeps for ``start="current"``: its answer, and that before labels were held."""

    solution: Solution
    multipliers: Multipliers
    unheld: np.ndarray | None
    matrix: np.ndarray


def solve_as_it_stands(model: Any, settings: Settings, start: Any) -> Solution:
    """What `solve_model` does."""
    edits, problem = read_edits(model), current_problem(model)
    instance = model_instance(model, problem, edits)
    check_tangled(edits, instance, settings.solver)
    solver = choose_solver(settings.solver, instance, has_options=bool(settings.solver_options))
    settings, unheld = replace(settings, solver=solver), None
    if isinstance(start, str) and start == "current":
        start, unheld = _current_start(model, problem, solver)

    held = np.nan_to_num(read_membership(model))
    if culprits := _conflict(instance, held, settings.deadline):
        proof = describe_conflict("memberships", culprits)
        solution, point = proved_infeasible(instance, solver, held, proof)
    elif edits.allowed is None:
        solution, point = solve_instance(instance, settings, start)
    else:
        began = time.perf_counter()
        unheld = solve_unheld(instance, edits, settings, start) if unheld is None else unheld
        solution, point = solve_labelled(instance, edits, solver, settings, start, unheld)
        rest = time.perf_counter() - began - sum(solution.timings.values())
        solution = replace(solution, timings={"labels": max(rest, 0.0), **solution.timings})

    if point.values is None:
        load_membership(model, problem, point.membership)
    else:
        load_values(model_variables(model), point.values)
        if edits.allowed is not None:
            load_labels(model, point.membership)
    load_multipliers(model, point.multipliers)
    violations = edits.broken_by(solution.labels)
    solution = replace(solution, index=as_built(model).index, violations=violations)
    multipliers = point.multipliers or Multipliers()
    added = {n: v for n, v in multipliers.constraints.items() if edits.changes.get(n) == "added"}
    solution = replace(solution, multipliers=added) if edits.beyond else solution
    model._last_solve = LastSolve(solution, multipliers, unheld, problem.matrix)
    return solution


def _current_start(model: Any, problem: Problem, solver: Solver) -> tuple[Any, np.ndarray | None]:
    """The model's memberships, and what else the last solve found if they are still its answer."""
    membership, last = read_membership(model), getattr(model, "_last_solve", None)
    if last is None or not np.array_equal(last.solution.membership, membership):
        return membership, None
    start = Start([project_rows(membership)], False, solver.takes_restrictions, last.multipliers)
    return start, last.unheld if np.array_equal(last.matrix, problem.matrix) else None


def _conflict(instance: Instance, membership: np.ndarray, deadline: float | None) -> list[str]:
    """The constraints that linear programming proves to conflict, if no point is readily found."""
    asked = instance.restrictions
    if (
        asked is None
        or asked.excess(instance.nearest(membership, deadline)) <= FEASIBILITY_TOLERANCE
    ):
        return []
    return membership_conflict(asked, deadline)
