"""Side constraints in two steps: labels near the free solution, then memberships that keep them."""

import time
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .._numerics.quantisation import cell_means
from .._support.timing import is_past
from ..formulation.constraints import SideConstraints, refuse
from ..formulation.problem import Problem
from .conflict import BOUNDS, describe_conflict, label_conflict
from .driver import solve_instance
from .instance import Instance
from .labels.search import NOT_FOUND, best_labels, one_hot
from .renumbering import bounds_misfit, suitable_order
from .settings import Settings
from .solution import Solution
from .starts import Start

_AFFINITY = 0.1  # its weight beside the free membership, which it should seldom overrule


class Chosen(NamedTuple):
    """Labels for all objects, and the free memberships with their clusters in that ``order``."""

    labels: np.ndarray
    free: np.ndarray
    order: np.ndarray


def solve_objects(
    problem: Problem, asked: SideConstraints | None, settings: Settings, start: Any = None
) -> Solution:
    """Solve a problem that has a row for each object, under any side constraints."""
    if asked is None:
        return solve_instance(Instance(problem), settings, start)[0]
    free, _ = solve_instance(Instance(problem), settings.for_free_solve(), start)
    began, affinity = time.perf_counter(), matrix_affinity(problem, free.membership)
    chosen = choose_labels(asked, free.membership, affinity, settings.deadline)
    seconds = time.perf_counter() - began
    solution = solve_with_labels(problem, asked, np.arange(problem.n_rows), chosen, settings)
    return after_free_solve(solution, free, seconds)


def label_scores(free: np.ndarray, affinity: np.ndarray) -> np.ndarray:
    """What each label is worth to each object: its free membership, and then its ``affinity``.

    An object with no affinity for any other cluster prefers those that border on its own.
    """
    borders = free.T @ affinity / np.maximum(free.sum(axis=0), 1e-12)[:, None]
    return free + affinity @ (_AFFINITY * (np.eye(len(borders)) + 0.1 * borders))


def matrix_affinity(problem: Problem, membership: np.ndarray) -> np.ndarray:
    """Each row's mean co-association with each cluster."""
    weighted = problem.weights[:, None] * membership
    return problem.matrix @ (weighted / np.maximum(weighted.sum(axis=0), 1e-12))


def choose_labels(
    asked: SideConstraints, free: np.ndarray, affinity: np.ndarray, deadline: float | None
) -> Chosen:
    """The labels that obey ``asked`` and keep the most of the ``free`` memberships."""
    (rows, allowed), order = asked.on_labels(), np.arange(asked.n_clusters)
    score = label_scores(free, affinity)
    score *= (asked.weights / asked.weights.mean())[:, None]
    if asked.pins_clusters:
        known = np.reshape(list(asked.known.values()), (-1, len(order)))
        misfit = bounds_misfit(free[list(asked.known)], known, known)
        order = suitable_order(free, rows, misfit, deadline)
        free, score = free[:, order], score[:, order]
    labels, verdict = best_labels(score, rows, allowed, deadline)
    if verdict == "infeasible":
        titles = asked.titles | {BOUNDS: "known"}
        names = label_conflict(score, rows, allowed, deadline)
        refuse(describe_conflict("labels", [titles[name] for name in names]))
    return Chosen(labels, free, order)


def solve_with_labels(
    problem: Problem,
    asked: SideConstraints,
    row_of: np.ndarray,
    chosen: Chosen,
    settings: Settings,
    n_distinct: int = 0,
) -> Solution:
    """Eq. 18 under ``asked`` with the ``chosen`` labels held. Object i is in row ``row_of[i]``."""
    restrictions = asked.on_memberships(row_of, chosen.labels)
    instance = Instance(problem, restrictions, tuple(asked.titles.values()))
    mean = cell_means(row_of, asked.weights)[0]
    start = Start([mean @ chosen.free], settle=True)
    solution, _ = solve_instance(instance, settings, start, n_distinct)
    broken = asked.violations(chosen.labels)
    if not (solution.feasible or broken):
        # The labels themselves are memberships that obey, unless a known row is fuzzy.
        crisp = mean @ one_hot(chosen.labels, asked.n_clusters)
        start = Start([np.clip(crisp, restrictions.low, restrictions.high)])
        again, _ = solve_instance(instance, replace(settings, n_init=1), start, n_distinct)
        solution = again if again.feasible else solution
    if broken:
        solution = without_labels(solution, settings)
    found, sizes = solution.multipliers, problem.weights @ solution.membership
    prices = {t.name: t.prices(found[t.name], sizes) for t in asked.totals if t.name in found}
    violations = tuple(asked.violations(solution.labels[row_of]))
    return replace(solution, multipliers=found | prices, violations=violations)


def without_labels(solution: Solution, settings: Settings) -> Solution:
    """The ending of a solve for which no labels that obey were found, and no proof either."""
    return replace(
        solution,
        solver_status="time_limit" if is_past(settings.deadline) else "locally_infeasible",
        message=NOT_FOUND,
        violation=max(solution.violation, 1.0),
        multipliers={},
    )


def after_free_solve(solution: Solution, free: Solution, label_seconds: float) -> Solution:
    """``solution`` with the time, the notes and any early end of the steps that led to it."""
    timings = {"free": sum(free.timings.values()), "labels": label_seconds, **solution.timings}
    was_cut = free.solver_status == "time_limit" and solution.solver_status == "locally_optimal"
    status = "time_limit" if was_cut else solution.solver_status
    notes = (*free.notes, *solution.notes)
    return replace(solution, timings=timings, notes=notes, solver_status=status)
