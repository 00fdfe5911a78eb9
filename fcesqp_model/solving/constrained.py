"""Side constraints in two steps: labels near the free solution, then memberships that keep them."""

import time
from dataclasses import replace
from typing import Any, NamedTuple, NoReturn

import numpy as np

from .._numerics.quantisation import cell_means
from .._support.labelling import one_hot
from ..formulation.constraints import SideConstraints
from ..formulation.links import refuse
from ..formulation.problem import Problem
from .conflict import BOUNDS, describe_conflict, label_conflict, membership_conflict
from .driver import solve_instance
from .endings import without_labels
from .instance import Instance
from .labels.scores import label_scores, matrix_affinity
from .labels.search import best_labels
from .renumbering import bounds_misfit, suitable_order
from .settings import Settings
from .solution import Solution
from .starts import Start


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


def choose_labels(
    asked: SideConstraints, free: np.ndarray, affinity: np.ndarray, deadline: float | None
) -> Chosen:
    """The labels that obey ``asked`` and keep the most of the ``free`` memberships."""
    (rows, allowed), order = asked.on_labels(), np.arange(asked.n_clusters)
    score = label_scores(free, affinity, asked.weights)
    if asked.pins_clusters:
        known = np.reshape(list(asked.known.values()), (-1, len(order)))
        misfit = bounds_misfit(free[list(asked.known)], known, known)
        order = suitable_order(free, rows, misfit, deadline)
        free, score = free[:, order], score[:, order]
    labels, verdict = best_labels(score, rows, allowed, deadline)
    if verdict == "infeasible":
        _refuse(asked, "labels", label_conflict(score, rows, allowed, deadline))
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
    restrictions = asked.for_solver(row_of, chosen.labels)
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
        if not solution.feasible and asked.known:
            _refuse_memberships(asked, chosen.labels, settings.deadline)
    if broken:
        solution = without_labels(solution, settings)
    found, sizes = solution.multipliers, problem.weights @ solution.membership
    prices = {t.name: t.prices(found[t.name], sizes) for t in asked.totals if t.name in found}
    violations = tuple(asked.violations(solution.labels[row_of]))
    return replace(solution, multipliers=found | prices, violations=violations)


def after_free_solve(solution: Solution, free: Solution, label_seconds: float) -> Solution:
    """``solution`` with the time, the notes and any early end of the steps that led to it."""
    timings = {"free": sum(free.timings.values()), "labels": label_seconds, **solution.timings}
    was_cut = free.solver_status == "time_limit" and solution.solver_status == "locally_optimal"
    status = "time_limit" if was_cut else solution.solver_status
    notes = (*free.notes, *solution.notes)
    return replace(solution, timings=timings, notes=notes, solver_status=status)


def _refuse_memberships(asked: SideConstraints, labels: np.ndarray, deadline: float | None) -> None:
    """Refuse ``asked`` if linear programming proves that no memberships at all obey."""
    restrictions = asked.on_memberships(np.arange(len(labels)), labels)
    if names := membership_conflict(restrictions, deadline):
        _refuse(asked, "memberships", names)


def _refuse(asked: SideConstraints, what: str, names: list[str]) -> NoReturn:
    # A fuzzy known row also rules out labels for the objects that cannot link to it.
    fuzzy = {i for i, values in asked.fixed.items() if values.max() < 1}
    has_links = what == "labels" and not all(map(fuzzy.isdisjoint, asked.cannot_link))
    titles = asked.titles | {BOUNDS: "known and its links" if has_links else "known"}
    refuse(describe_conflict(what, [titles[name] for name in names]))
