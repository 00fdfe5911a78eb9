"""Solving a user's model: read its edits, choose any labels, run a solver, and load the answer."""

import time
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyomo.environ as pyo

from .._support.arguments import as_generator
from ..errors import InputError
from ..formulation.built import as_built, current_problem
from ..formulation.checks import model_variables
from ..formulation.edits import Edits, read_edits
from ..formulation.labels import labels_held
from ..formulation.multipliers import Multipliers, load_multipliers
from ..formulation.problem import Problem
from ..formulation.rows import Rows
from ..formulation.state import (
    active_objective,
    load_labels,
    load_membership,
    load_values,
    read_membership,
    value_of,
    violation,
)
from ..simplex import project_rows
from .choice import choose_solver
from .conflict import describe_conflict, label_conflict, membership_conflict
from .constrained import label_scores, matrix_affinity, without_labels
from .contract import FEASIBILITY_TOLERANCE, ModelSolver, Outcome, Solver, Task
from .driver import Run, solve_instance
from .edited import EditedInstance
from .instance import Instance, Point
from .labels.search import best_labels, one_hot
from .registry import get_solver
from .run import report_run, solve_free
from .settings import Settings
from .solution import Solution
from .starts import Start, plan_starts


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
    instance = make_instance(model, problem, edits)
    solver = choose_solver(settings.solver, instance)
    settings, last, unheld = replace(settings, solver=solver), None, None
    if isinstance(start, str) and start == "current":
        start, last = read_membership(model), getattr(model, "_last_solve", None)
        if last is not None and np.array_equal(last.solution.membership, start):
            start = Start(
                [project_rows(start)],
                settle=solver.takes_restrictions,
                multipliers=last.multipliers,
            )
            unheld = last.unheld if np.array_equal(last.matrix, problem.matrix) else None

    if culprits := _conflict(instance, settings):
        solution, point = _infeasible(instance, solver, describe_conflict("memberships", culprits))
    elif edits.allowed is None:
        solution, point = solve_instance(instance, settings, start)
    else:
        began = time.perf_counter()
        unheld = _unheld(instance, edits, settings, start) if unheld is None else unheld
        solution, point = _solve_labelled(instance, edits, solver, settings, start, unheld)
        rest = time.perf_counter() - began - sum(solution.timings.values())
        solution = replace(solution, timings={"labels": max(rest, 0.0), **solution.timings})

    if point.values is None:
        load_membership(model, problem, point.membership)
    else:
        load_values(model_variables(model), point.values)
        if edits.allowed is not None:
            load_labels(model, point.membership)
    load_multipliers(model, point.multipliers)
    multipliers = point.multipliers or Multipliers()
    violations = broken_by_labels(edits, solution.labels)
    solution = replace(solution, index=as_built(model).index, violations=violations)
    model._last_solve = LastSolve(solution, multipliers, unheld, problem.matrix)
    return solution


def account_of_values(model: Any) -> Solution:
    """The values in the model, checked. Their status is known only if `solve_model` left them."""
    edits, problem, membership = read_edits(model), current_problem(model), read_membership(model)
    if not np.isfinite(membership).all():
        raise InputError("the model has memberships without a value: solve it first")
    membership, last = np.maximum(membership, 0), getattr(model, "_last_solve", None)
    labels = None if edits.allowed is None else membership.argmax(axis=1)
    asked = edits.restrictions(labels)
    if asked is None or edits.beyond:
        parts = model.component_data_objects((pyo.Constraint, pyo.Var), active=True)
        objective, breach = value_of(active_objective(model)), max(map(violation, parts))
    else:
        objective = asked.objective.reported(problem.objective(membership), membership)
        breach = asked.excess(membership)
    point = Point(membership, objective, breach)
    if last is not None and np.array_equal(last.solution.membership, membership):
        is_same = np.isclose(last.solution.objective, objective)
        if is_same and last.solution.feasible == point.is_feasible:
            return replace(last.solution, violations=broken_by_labels(edits, last.solution.labels))
    outcome = Outcome(membership, "unknown", "the values that the model holds")
    solution = report_run("outside", point, point, outcome, {}, [(0.0, objective)])
    violations = broken_by_labels(edits, solution.labels)
    return replace(solution, index=as_built(model).index, violations=violations)


def make_instance(
    model: Any, problem: Problem, edits: Edits, labels: np.ndarray | None = None, hold: bool = True
) -> Instance:
    """The model's instance. Unless it is to ``hold`` the ``labels``, they are only a start."""
    changes = edits.changes if edits.allowed is None else {"assigned": "labels"} | edits.changes
    if not changes:
        return Instance(problem, given_model=model)
    named = {name: f"{name} ({how})" for name, how in changes.items()}
    known = (problem, edits.restrictions(labels), tuple(named.values()), model)
    if hold and not edits.beyond:
        return Instance(*known)
    beyond, chooses = (
        tuple(named[name] for name in edits.beyond),
        hold and edits.allowed is not None,
    )
    return EditedInstance(*known, beyond, changes=edits.changes, chooses_labels=chooses)


def broken_by_labels(edits: Edits, labels: np.ndarray) -> tuple[str, ...]:
    """A sentence for each added constraint that fails with the labels in place of P."""
    if edits.unlabelled is None:
        return ()
    rows = edits.unlabelled.rows
    rows = replace(rows, linear=rows.linear + edits.label_terms[:-1])
    broken = rows.breach(one_hot(labels, edits.unlabelled.low.shape[1])) > FEASIBILITY_TOLERANCE
    on_labels = rows.names(np.diff(edits.label_terms.indptr)[:-1] > 0)
    advice = (
        ", which binds only the memberships: to bind labels, write it on assigned (labels=True)"
    )
    return tuple(f"the labels break {n}{advice * (n not in on_labels)}" for n in rows.names(broken))


def _conflict(instance: Instance, settings: Settings) -> list[str]:
    """The constraints that linear programming proves to conflict, if no point is readily found."""
    if (asked := instance.restrictions) is None:
        return []
    near = instance.nearest(np.nan_to_num(read_membership(instance.given_model)), settings.deadline)
    is_met = asked.excess(near) <= FEASIBILITY_TOLERANCE
    return [] if is_met else membership_conflict(asked, settings.deadline)


def _infeasible(instance: Instance, solver: Solver, proof: str) -> Run:
    point = instance.evaluate_start(np.nan_to_num(read_membership(instance.given_model)))
    point = point if not point.is_feasible else replace(point, violation=1.0)
    outcome = Outcome(point.membership, "infeasible", proof, 0)
    return report_run(solver.name, point, point, outcome, {}, [(0.0, point.objective)]), point


def _unheld(instance: Instance, edits: Edits, settings: Settings, start: Any) -> np.ndarray:
    """Native's solution without ``assigned``, numbered to suit the constraints on it as well."""
    assert instance.restrictions is not None and edits.allowed is not None
    deadline, asked = settings.for_free_solve().deadline, instance.restrictions
    first = plan_starts(instance, start, 1, False, as_generator(settings.random_state))[0]
    membership = first.candidates[0]
    if first.free:
        costs = edits.label_terms[-1:]
        costs = costs if asked.objective.added is None else costs + asked.objective.added.linear
        aim = replace(asked.objective, added=Rows.named("costs", costs, 0, 0))
        crisp = replace(asked, rows=edits.on_labels(crisp=True), objective=aim)
        crisp = replace(
            crisp, high=np.where(edits.allowed, asked.high, np.minimum(asked.high, 0.5))
        )
        free = solve_free(instance.problem, first.candidates, deadline, rough=True)
        membership = replace(instance, restrictions=crisp).renumber(free, deadline)
    task = Task(instance.problem, membership, deadline, restrictions=asked)
    return get_solver("native").solve(task).membership


def _solve_labelled(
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
    score = label_scores(unheld, matrix_affinity(problem, unheld))
    score *= (problem.weights / problem.weights.mean())[:, None]
    score -= instance.in_objects(edits.label_terms[-1:].toarray())
    start = start if isinstance(start, Start) else Start([unheld])
    start = start._replace(settle=True)

    def solve(labels: np.ndarray, start: Start) -> Run:
        leaves_labels = isinstance(solver, ModelSolver) and solver.takes_integers
        held = make_instance(model, problem, edits, labels, hold=not leaves_labels)
        if leaves_labels or not isinstance(solver, ModelSolver):
            return solve_instance(held, settings, start)
        assert held.restrictions is not None
        with labels_held(model, held.restrictions):
            return solve_instance(held, settings, start)

    rows = edits.on_labels(crisp=False)
    labels, verdict = best_labels(score, rows, edits.allowed, deadline)
    if verdict == "infeasible":
        culprits = label_conflict(score, rows, edits.allowed, deadline)
        return _infeasible(instance, solver, describe_conflict("labels", culprits))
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
