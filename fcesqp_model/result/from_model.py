"""The values in a Pyomo model, as a `Consensus`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyomo.environ as pyo

from .._support.labelling import labels_of
from ..ensemble.rows import placed_by_any, take
from ..errors import InputError
from ..formulation.built import as_built, current_problem
from ..formulation.edits import read_edits
from ..formulation.state import active_objective, read_membership, value_of, violation
from ..reduction.merging import ALL_PAIRS
from ..solving.contract import Outcome
from ..solving.driver import certified
from ..solving.edited import model_instance
from ..solving.instance import Point
from ..solving.run import report_run
from ..solving.solution import Solution
from .consensus import Consensus
from .extension import Extension
from .numbering import empty_notes


def as_consensus(model: Any, solve: Callable[..., Consensus]) -> Consensus:
    """What `consensus_from_model` returns. ``solve`` gives each mode its own consensus."""
    built = as_built(model)
    if built.origin is None:
        raise InputError("consensus_from_model needs a model built from an Ensemble, not a matrix")
    (ensemble, target, rows), problem = built.origin, built.problem
    solution = _account_of_values(model)
    membership = np.zeros((ensemble.n_objects, problem.n_clusters))
    membership[placed_by_any(ensemble.members)] = held = solution.membership
    sizes = np.bincount(solution.labels, minlength=problem.n_clusters)
    plain = replace(problem, weights=rows.counts).objective(held)
    job: dict[str, Any] = {"solver": "native", "target": target.kind, "loss": problem.loss}
    return Consensus(
        n_objects=ensemble.n_objects,
        sizes=sizes,
        objective=solution.objective,
        objective_error=None,
        route=ALL_PAIRS,
        weights=target.shares(len(ensemble.members)),
        k_scores=None,
        solution=solution,
        timings=solution.timings,
        notes=[*target.notes, *solution.notes, *empty_notes(sizes)],
        violations=list(solution.violations),
        membership=membership,
        labels=labels_of(membership),
        ensemble=ensemble,
        _extension=Extension.of(target, problem.loss, rows, held, plain),
        _like=take(ensemble.members, np.empty(0, np.intp)),
        _keeps_numbers=False,
        _refit=partial(solve, n_clusters=problem.n_clusters, progress=False, **job),
    )


def _account_of_values(model: Any) -> Solution:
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
            return replace(last.solution, violations=edits.broken_by(last.solution.labels))
    outcome = Outcome(membership, "unknown", "the values that the model holds")
    solution = report_run("outside", point, point, outcome, {}, [(0.0, objective)])
    if point.is_feasible:
        solution = certified(model_instance(model, problem, edits), solution)
    violations = edits.broken_by(solution.labels)
    return replace(solution, index=as_built(model).index, violations=violations)
