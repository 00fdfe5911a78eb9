"""A model with ``assigned``: solve it without, choose the labels, and solve with those held."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._support.arguments import as_generator
from .._support.labelling import one_hot
from ..errors import SolverError
from ..formulation.edits import Edits
from ..formulation.labels import labels_held
from ..formulation.rows import Rows
from .conflict import describe_conflict, label_conflict
from .contract import ModelSolver, Solver, Task
from .driver import Run, solve_instance
from .edited import model_instance
from .endings import proved_infeasible, without_labels
from .instance import Instance
from .labels.scores import label_scores, matrix_affinity
from .labels.search import best_labels
from .registry import get_solver
from .run import solve_free
from .settings import Settings
from .starts import Start, plan_starts


def check_tangled(edits: Edits, instance: Instance, solver: str | Solver) -> None:
    """Refuse edits on ``assigned`` that the integer step cannot read, unless the solver can."""
    if not edits.tangled:
        return
    back_end = get_solver("scip" if solver == "auto" else solver)
    n, k = instance.problem.n_rows, instance.problem.n_clusters
    if instance.is_compact or not _takes_integers(back_end) or n > (back_end.row_limit(k) or n):
        raise SolverError(
            f"the labels cannot be chosen under {', '.join(edits.tangled)}: a constraint or "
            "objective on assigned must be linear, with no variables but assigned and membership. "
            "Make any other variable a mutable Param, or give a small full model to scip"
        )


def _takes_integers(solver: Solver) -> bool:
    return isinstance(solver, ModelSolver) and solver.takes_integers


def solve_unheld(instance: Instance, edits: Edits, settings: Settings, start: Any) -> np.ndarray:
    """Native's solution without ``assigned``, numbered to suit the constraints on it as well."""
    assert instance.restrictions is not None and edits.allowed is not None
    deadline, asked = settings.for_free_solve().deadline, instance.restrictions
    first = next(plan_starts(instance, start, 1, False, as_generator(settings.random_state))[1])
    membership = first.candidates[0]
    if first.free:
        costs = edits.label_terms[-1:]
        costs = costs if asked.objective.added is None else costs + asked.objective.added.linear
        aim = replace(asked.objective, added=Rows.named("costs", costs, 0, 0))
        high = np.where(edits.allowed, asked.high, np.minimum(asked.high, 0.5))
        crisp = replace(asked, rows=edits.on_labels(crisp=True), high=high, objective=aim)
        free = solve_free(instance.problem, first.candidates, deadline, rough=True)
        membership = replace(instance, restrictions=crisp).renumber(free, deadline)
    task = Task(instance.problem, membership, deadline, restrictions=asked)
    return get_solver("native").solve(task).membership


def solve_labelled(
    instance: Instance,
    edits: Edits,
    solver: Solver,
    settings: Settings,
    start: Any,
    unheld: np.ndarray,
) -> Run:
    """Choose the labels that obey and keep the most of ``unheld``, and solve with them held."""
    assert edits.allowed is not None
    model, problem, deadline = instance.given_model, instance.problem, settings.deadline
    score = label_scores(unheld, matrix_affinity(problem, unheld), problem.weights)
    score -= instance.in_objects(edits.label_terms[-1:].toarray())
    start = start if isinstance(start, Start) else Start([unheld])
    start = start._replace(settle=True)

    def solve(labels: np.ndarray, start: Start) -> Run:
        leaves_labels = _takes_integers(solver)
        held = model_instance(model, problem, edits, labels, hold=not leaves_labels)
        if leaves_labels or not isinstance(solver, ModelSolver):
            return solve_instance(held, settings, start)
        assert held.restrictions is not None
        with labels_held(model, held.restrictions):
            return solve_instance(held, settings, start)

    rows = edits.on_labels(crisp=False)
    labels, verdict = best_labels(score, rows, edits.allowed, deadline)
    if verdict == "infeasible":
        culprits = label_conflict(score, rows, edits.allowed, deadline)
        return proved_infeasible(instance, solver, unheld, describe_conflict("labels", culprits))
    solution, point = solve(labels, start)
    if point.is_feasible:
        return solution, point
    if verdict == "not found":
        return without_labels(solution, settings), point
    # These labels leave no memberships. Labels that obey every linear edit are some themselves.
    labels, verdict = best_labels(score, edits.on_labels(crisp=True), edits.allowed, deadline)
    if verdict == "found":
        return solve(labels, Start([one_hot(labels, problem.n_clusters)], settle=True))
    return solution, point
